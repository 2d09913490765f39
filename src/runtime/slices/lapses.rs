//! When the functions of history that an explanation reads are unknown in a slice.
//!
//! An explanation says when such a value is known again, so the rows up to then must be kept. The rows
//! alone do not show it: `rate(x)` needs two known samples in a row, and `prev(x / y)` a quotient.

use tracegate_operators::dataflow::{Part, Round};
use tracegate_operators::kernels::Symbol;

use crate::plan::NodeId;
use crate::runtime::kernels::{Outputs, last};
use crate::runtime::{Graph, Output};

/// Of one value. Its instants count from the slice's first.
#[derive(Clone, Debug, Default)]
pub(in crate::runtime) struct Lapses {
    /// Where it becomes unknown and known again, in turn.
    changes: Vec<i64>,
    /// How far it has been followed.
    through: Option<i64>,
}

impl Lapses {
    /// Adds those of the next round.
    pub(super) fn extend(&mut self, later: Self) {
        self.changes.extend(later.changes);
        self.through = later.through;
    }

    /// The first instant from `time` on at which it is known, if that has come.
    pub(super) fn known_from(&self, time: i64) -> Option<i64> {
        match self.changes.partition_point(|&change| change <= time) {
            count if count % 2 == 1 => self.changes.get(count).copied(),
            _ => Some(time).filter(|_| self.through >= Some(time)),
        }
    }
}

/// Gives in every round the new lapses of a node, under the number `index`.
pub(super) fn follow<'scope>(graph: &Graph<'scope, u64>, index: usize, node: NodeId) -> Outputs<'scope> {
    let step = move |is_known: &mut bool, parts: &[Part], out: &mut Vec<_>| {
        let (steps, mut changes) = (&parts[0].lanes[0].numbers, Vec::new());
        for (&time, &number) in steps.times.iter().zip(&steps.values) {
            if Symbol::is_known(number) != *is_known {
                *is_known = !*is_known;
                changes.push(time);
            }
        }
        out.push((
            parts[0].round.key,
            Output::Lapses(index, Lapses { changes, through: Some(steps.through) }),
        ));
    };
    last("Lapses", vec![graph.stream(node)], |_: &Round| true, step)
}
