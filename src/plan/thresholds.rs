//! Moves a swept threshold out through min and max.
//!
//! `G(x < $c)` has the robustness c − max x, so the window is slid once, for all values of `$c`.

use tracegate_operators::Comparison;
use tracegate_operators::kernels::{Extreme, Threshold};
use tracegate_operators::math::Unary;

use super::formulas::temporal;
use super::{Atom, Mode, NodeId, Planner, Task};
use crate::program::{Bounds, Formula, FormulaId, ParamId, Value, ValueId};

/// A threshold that is a parameter, or its negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Limit {
    pub(super) param: ParamId,
    pub(super) negated: bool,
    pub(super) strict: bool,
}

impl Limit {
    pub(super) fn at(self, point: &[f64]) -> Threshold {
        let value = point[self.param.0];
        Threshold { threshold: if self.negated { -value } else { value }, strict: self.strict }
    }
}

/// A formula as `level > threshold`, or as `level >= threshold` unless it is strict.
#[derive(Clone, Copy)]
pub(super) struct Hoist {
    pub(super) level: NodeId,
    /// The level before any operator.
    atom: NodeId,
    limit: Limit,
}

impl Planner {
    /// The node for a formula whose threshold can be applied last, if that saves anything.
    pub(super) fn hoisted(&mut self, id: FormulaId, mode: Mode) -> Option<NodeId> {
        temporal(self.program().terms[id], mode)?;
        let hoist = self.hoist(id, mode)?;
        Some(self.apply(hoist))
    }

    pub(super) fn apply(&mut self, Hoist { level, atom, limit }: Hoist) -> NodeId {
        self.node(Task::Threshold(limit), vec![level, atom])
    }

    /// The fold of `G(p || q)` or `F(p && q)`, if one side has a swept threshold. Each side
    /// says whether it is negated.
    pub(super) fn fold_fronts(
        &mut self,
        (extreme, bounds): (Extreme, Bounds),
        [p, q]: [(FormulaId, bool); 2],
        starts: &[NodeId],
        mode: Mode,
    ) -> Option<NodeId> {
        // The side with more values gains more.
        let values = |side: FormulaId| self.threshold_of(side).map(|param| self.counts[param.0]);
        let ((side, is_negated), other) = if values(q.0) > values(p.0) { (q, p) } else { (p, q) };
        values(side)?;
        let hoist = self.hoist(side, mode)?;
        let Hoist { level, atom, limit } = if is_negated { self.negate(hoist) } else { hoist };
        let other = self.signed(other.0, other.1, mode);
        let at_end = mode.settings.at_end;
        let fronts = self
            .node(Task::FoldFronts(limit, extreme, bounds, at_end), [&[level, other, atom], starts].concat());
        Some(self.node(Task::Pick(limit), vec![fronts]))
    }

    /// The parameter that [`Self::hoist`] would move out, found without planning anything.
    fn threshold_of(&self, id: FormulaId) -> Option<ParamId> {
        match self.program().terms[id] {
            Formula::Compare(_, a, b) => self.swept_threshold(b).or(self.swept_threshold(a)).map(|it| it.0),
            Formula::Not(p)
            | Formula::Always(_, p)
            | Formula::Eventually(_, p)
            | Formula::Historically(_, p)
            | Formula::Once(_, p) => self.threshold_of(p),
            _ => None,
        }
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
                let hoist =
                    Hoist { level, atom: level, limit: Limit { param, negated, strict: strict == above } };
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
        let Limit { param, negated, strict } = hoist.limit;
        Hoist { level, limit: Limit { param, negated: !negated, strict: !strict }, ..hoist }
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
