//! Moves a swept threshold out through min and max.
//!
//! `G(x < $c)` has the robustness c − max x, so the window is slid once, for all values of `$c`.

use tracegate_operators::Comparison;
use tracegate_operators::math::Unary;

use super::formulas::temporal;
use super::{Atom, Mode, NodeId, Planner, Task};
use crate::program::{Formula, FormulaId, ParamId, Value, ValueId};

/// A formula as `level > threshold`, or as `level >= threshold` unless it is strict.
#[derive(Clone, Copy)]
pub(super) struct Hoist {
    pub(super) level: NodeId,
    /// The level before any operator.
    atom: NodeId,
    /// The threshold is this parameter, or its negative.
    param: ParamId,
    negated: bool,
    strict: bool,
}

impl Planner {
    /// The node for a formula whose threshold can be applied last, if that saves anything.
    pub(super) fn hoisted(&mut self, id: FormulaId, mode: Mode) -> Option<NodeId> {
        temporal(self.program().terms[id], mode)?;
        let hoist = self.hoist(id, mode)?;
        Some(self.apply(hoist))
    }

    pub(super) fn apply(&mut self, Hoist { level, atom, param, negated, strict }: Hoist) -> NodeId {
        self.node(Task::Threshold { param, negated, strict }, vec![level, atom])
    }

    /// Plans the level of a formula that is one swept comparison under `!`, `G`, `F`, `H` and `O`.
    pub(super) fn hoist(&mut self, id: FormulaId, mode: Mode) -> Option<Hoist> {
        match self.program().terms[id] {
            _ if !mode.detail.robustness => None,
            Formula::Compare(comparison, a, b) => {
                let (above, strict) = match comparison {
                    Comparison::Greater => (true, true),
                    Comparison::AtLeast => (true, false),
                    Comparison::Less => (false, true),
                    Comparison::AtMost => (false, false),
                    Comparison::Equal | Comparison::NotEqual => return None,
                };
                let on_the_right = self.swept_threshold(b).map(|threshold| (a, above, threshold));
                let (value, above, (param, negated)) =
                    on_the_right.or(self.swept_threshold(a).map(|threshold| (b, !above, threshold)))?;
                let level = self.atom(Atom::Level(value), mode);
                // `x < c` is `!(x >= c)`.
                let hoist = Hoist { level, atom: level, param, negated, strict: strict == above };
                Some(if above { hoist } else { self.negate(hoist) })
            }
            Formula::Not(p) => self.hoist(p, mode).map(|hoist| self.negate(hoist)),
            formula @ (Formula::Always(_, p)
            | Formula::Eventually(_, p)
            | Formula::Historically(_, p)
            | Formula::Once(_, p)) => {
                let hoist = self.hoist(p, mode)?;
                Some(Hoist { level: self.node(temporal(formula, mode)?, vec![hoist.level]), ..hoist })
            }
            _ => None,
        }
    }

    /// `!(x > c)` is `-x >= -c`.
    fn negate(&mut self, hoist: Hoist) -> Hoist {
        let level = self.node(Task::Not, vec![hoist.level]);
        Hoist { level, negated: !hoist.negated, strict: !hoist.strict, ..hoist }
    }

    fn swept_threshold(&self, id: ValueId) -> Option<(ParamId, bool)> {
        match self.program().terms[id] {
            Value::Param(param) if self.swept[param.0] => Some((param, false)),
            Value::Unary(Unary::Negate, operand) => {
                self.swept_threshold(operand).map(|(param, negated)| (param, !negated))
            }
            _ => None,
        }
    }
}
