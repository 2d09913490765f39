//! A number over time, and its comparisons.

use timely::progress::Timestamp;

use super::{Formula, apply};
use crate::dataflow::Parts;
use crate::kernels::{Detail, Expression, Holding, Op, Term, Test};
use crate::{AtEnd, Comparison};

/// A number at every instant of every trace. It is unknown before its first sample.
#[derive(Clone)]
pub struct Signal<'scope, T: Timestamp> {
    parts: Parts<'scope, T>,
    at_end: AtEnd,
    number: usize,
}

impl<'scope, T: Timestamp> Signal<'scope, T> {
    pub(super) fn new(samples: Parts<'scope, T>, lane: usize, at_end: AtEnd) -> Self {
        let hold = Op::Hold(Holding { at_end, ..Holding::default() }, 1);
        Self { parts: apply("Hold", hold, vec![(samples, lane)]), at_end, number: lane }
    }

    /// `self < number`.
    pub fn less(self, number: f64) -> Formula<'scope, T> {
        self.test(Comparison::Less, Term::Constant(number), None)
    }

    /// `self <= number`.
    pub fn at_most(self, number: f64) -> Formula<'scope, T> {
        self.test(Comparison::AtMost, Term::Constant(number), None)
    }

    /// `self > number`.
    pub fn greater(self, number: f64) -> Formula<'scope, T> {
        self.test(Comparison::Greater, Term::Constant(number), None)
    }

    /// `self >= number`.
    pub fn at_least(self, number: f64) -> Formula<'scope, T> {
        self.test(Comparison::AtLeast, Term::Constant(number), None)
    }

    /// `self == number`.
    pub fn equal(self, number: f64) -> Formula<'scope, T> {
        self.test(Comparison::Equal, Term::Constant(number), None)
    }

    /// Any comparison with another signal of the same [`Traces`](crate::Traces).
    pub fn compare(self, comparison: Comparison, other: Self) -> Formula<'scope, T> {
        self.test(comparison, Term::Input(1), Some(other))
    }

    fn test(self, comparison: Comparison, right: Term, other: Option<Self>) -> Formula<'scope, T> {
        let mut expression = Expression::default();
        let test = Test::Compare(comparison, expression.push(Term::Input(0)), expression.push(right));
        let op = Op::Predicate(expression, test, Detail { robustness: true, eager: false });
        let signals = [self.number].into_iter().chain(other.as_ref().map(|it| it.number)).collect();
        let inputs = [self.parts].into_iter().chain(other.map(|it| it.parts)).map(|parts| (parts, 0));
        Formula {
            parts: apply("Compare", op, inputs.collect()),
            at_end: self.at_end,
            reach: 0,
            horizon: None,
            signals,
        }
    }
}
