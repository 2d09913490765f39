//! Plans an unbounded operator under an outermost one, as in `G(p -> F q)`, so that it holds no samples.

use tracegate_operators::kernels::{Extreme, Nested};

use super::{Mode, NodeId, Planner, Task};
use crate::program::{Bounds, Formula, FormulaId, Length};

pub(super) const ENDLESS: Bounds = Bounds { from: Length::Nanos(0), to: None };

impl Planner {
    /// The node that gives all that an outermost operator reads of its operand `p`, if `p` is such a
    /// formula. With it comes the unbounded operator. `starts` are those of the whole property.
    pub(super) fn nested(
        &mut self,
        (outer, bounds, p): (Extreme, Bounds, FormulaId),
        starts: &[NodeId],
        mode: Mode,
    ) -> Option<(NodeId, FormulaId)> {
        if bounds != ENDLESS || !mode.detail.robustness || mode.detail.eager {
            return None;
        }
        let is_endless = |id: FormulaId| self.program().terms[id].future() == Some(ENDLESS);
        // The other operand comes with its connective, and with whether it is negated.
        let (inner, other) = match self.program().terms[p] {
            _ if is_endless(p) => (p, None),
            Formula::Implies(a, b) if is_endless(b) => (b, Some((Extreme::Max, a, true))),
            Formula::Or(a, b) | Formula::Or(b, a) if is_endless(b) => (b, Some((Extreme::Max, a, false))),
            Formula::And(a, b) | Formula::And(b, a) if is_endless(b) => (b, Some((Extreme::Min, a, false))),
            _ => return None,
        };
        let third =
            other.map(|(_, a, negated)| if negated { self.negation(a, mode) } else { self.formula(a, mode) });
        let (nested, mut inputs) = self.endless(inner, mode);
        inputs.extend(third.iter().chain(starts));
        let nested = Nested { beside: other.map(|it| it.0), outer: Some(outer), ..nested };
        Some((self.node(Task::Nested(nested, mode.settings.at_end), inputs), inner))
    }

    /// The node from which an explanation reads the unbounded operator of such a formula.
    pub(super) fn nested_alone(&mut self, inner: FormulaId, mode: Mode) -> NodeId {
        let (nested, inputs) = self.endless(inner, mode);
        self.node(Task::Nested(nested, mode.settings.at_end), inputs)
    }

    /// An unbounded operator and its two inputs, which are the same unless it is an until.
    fn endless(&mut self, id: FormulaId, mode: Mode) -> (Nested, Vec<NodeId>) {
        let (extreme, until, operands) = match self.program().terms[id] {
            Formula::Always(_, q) => (Extreme::Min, None, [q, q]),
            Formula::Eventually(_, q) => (Extreme::Max, None, [q, q]),
            Formula::Until(_, q, r) => (Extreme::Max, Some(mode.settings.until), [q, r]),
            formula => unreachable!("{formula:?} does not look ahead"),
        };
        (Nested { extreme, until, beside: None, outer: None }, operands.map(|q| self.formula(q, mode)).into())
    }
}
