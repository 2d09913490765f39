//! Values that sum up the past of a signal or of a formula.

use foldhash::HashMap;
use tracegate_vocabulary::{Aggregate, Comparison};

use super::{Formula, FormulaId, Length, Program, Value, ValueId};

/// A value that has a state, and can change at any instant. Each is unknown before its start and
/// after the trace. An operand called `p` is a [`Value::Truth`], and a missing length means "so far".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Ago(ValueId, Length),
    /// Of `x`, and then `p`.
    Latch(ValueId, ValueId),
    Count(ValueId, Option<Length>),
    /// Seconds, or unknown if its bounds differ. It grows between samples, and is right only at the
    /// samples of its own signals, where its slope changes, and at the last instant.
    Duration(ValueId, Option<Length>),
    /// 1 or 0: a [`Self::Duration`] compared with a number, exactly at every instant.
    Lasts(Comparison, ValueId, ValueId),
}

impl Measure {
    pub(super) fn operands(self) -> Vec<ValueId> {
        match self {
            Self::Ago(a, _) | Self::Count(a, _) | Self::Duration(a, _) => vec![a],
            Self::Latch(a, b) | Self::Lasts(_, a, b) => vec![a, b],
        }
    }
}

impl Value {
    /// Whether it has a sample for each of its operand's, which then holds.
    pub fn is_history(&self) -> bool {
        matches!(self, Self::Prev(_) | Self::Rate(_) | Self::Last(..) | Self::Past(..) | Self::Integral(..))
    }

    /// Whether it has no value until its operand has had two samples.
    pub fn needs_pairs(&self) -> bool {
        match self {
            Self::Last(aggregate, ..) | Self::Past(aggregate, ..) => {
                matches!(aggregate, Aggregate::Std | Aggregate::Var)
            }
            _ => matches!(self, Self::Prev(_) | Self::Rate(_)),
        }
    }

    /// Whether it follows from more than some number of its signals' latest samples.
    pub fn is_measure(&self) -> bool {
        matches!(self, Self::Past(..) | Self::Integral(..) | Self::Measure(_) | Self::Truth(..))
    }

    /// How far back it looks itself, if that is a time. `Some(None)` has no bound.
    pub fn span(&self) -> Option<Option<Length>> {
        match *self {
            Self::Past(_, _, length)
            | Self::Integral(_, length)
            | Self::Measure(Measure::Count(_, length) | Measure::Duration(_, length)) => Some(length),
            Self::Measure(Measure::Ago(_, length)) => Some(Some(length)),
            Self::Measure(Measure::Latch(..)) => Some(None),
            _ => None,
        }
    }
}

impl Program {
    /// The value that is a formula's truth.
    pub fn truth_of(&self, formula: FormulaId) -> Value {
        Value::Truth(formula, self.read_by(formula))
    }

    /// Whether any value that a formula reads is a [measure](Value::is_measure).
    pub fn has_measure(&self, formula: FormulaId) -> bool {
        self.values_under(&self.read_by(formula)).iter().any(|&(id, _)| self.terms[id].is_measure())
    }

    /// How long before an instant the windows under some values begin, at most. The time for which
    /// a sample holds is not counted. It is `i64::MAX` if there is no bound.
    pub fn looks_back(&self, roots: &[ValueId], point: &[f64]) -> i64 {
        let mut reaches = HashMap::<ValueId, i64>::default();
        let nanos = |length: Option<Length>| length.map_or(i64::MAX, |length| length.nanos(point));
        for (id, _) in self.values_under(roots).into_iter().rev() {
            let own = match self.terms[id] {
                Value::Truth(p, _) => (self.formulas_of(p).into_iter().map(|id| self.terms[id]))
                    .map(|it| it.past().map_or(matches!(it, Formula::Rise(_)).into(), |it| nanos(it.to)))
                    .fold(0, i64::saturating_add),
                ref value => value.span().map_or(0, nanos),
            };
            let below = self.terms[id].operands().iter().map(|operand| reaches[operand]).max();
            reaches.insert(id, own.saturating_add(below.unwrap_or(0)));
        }
        reaches.into_values().max().unwrap_or(0)
    }
}
