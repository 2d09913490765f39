//! Splits a property into the parts that each violate it alone.
//!
//! `G(a && b)` is violated wherever `a` is false, whatever is in doubt about `b`.

use std::collections::BTreeSet;

use tracegate_operators::kernels::Detail;

use super::{Mode, NodeId, Planner};
use crate::program::{Bounds, Formula, FormulaId, Property};

/// Something that must be true throughout a window, placed as its property's is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obligation {
    /// It, or its negation.
    pub(crate) formula: FormulaId,
    pub(crate) bounds: Bounds,
    /// Its truth at every instant.
    pub(crate) node: NodeId,
}

impl Planner {
    pub(crate) fn obligations(&mut self, property: &Property, eager: bool) -> Vec<Obligation> {
        let mode = Mode { settings: &property.settings, detail: Detail { robustness: false, eager } };
        // Each formula with whether it is negated, and the operator whose window it is under.
        let mut pending = vec![(property.formula, false, None::<FormulaId>)];
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        while let Some(part @ (id, negated, under)) = pending.pop() {
            match (self.program().terms[id], negated) {
                _ if !seen.insert(part) => {}
                (Formula::Not(p), _) => pending.push((p, !negated, under)),
                (Formula::And(p, q), false) | (Formula::Or(p, q), true) => {
                    pending.extend([(p, negated, under), (q, negated, under)]);
                }
                (Formula::Implies(p, q), true) => pending.extend([(p, false, under), (q, true, under)]),
                (Formula::Always(_, p), false) | (Formula::Eventually(_, p), true) if under.is_none() => {
                    pending.push((p, negated, Some(id)));
                }
                _ => {
                    let bounds =
                        under.and_then(|id| self.program().terms[id].future()).unwrap_or(Bounds::NOW);
                    let node = if negated { self.negation(id, mode) } else { self.formula(id, mode) };
                    found.push(Obligation { formula: id, bounds, node });
                }
            }
        }
        found
    }
}
