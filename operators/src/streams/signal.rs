//! A number over time, and its comparisons.

use std::collections::BTreeSet;

use timely::progress::Timestamp;

use super::{Formula, apply};
use crate::dataflow::Parts;
use crate::kernels::{Detail, Expression, Holding, Op, Term, Test};
use crate::{AtEnd, Comparison};

/// A number at every instant of every trace. It is unknown before its first sample.
#[derive(Clone)]
pub struct Signal<'scope, T: Timestamp> {
    pub(super) parts: Parts<'scope, T>,
    /// The samples of all signals, and those among them that it reads.
    pub(super) source: Parts<'scope, T>,
    pub(super) signals: BTreeSet<usize>,
    pub(super) at_end: AtEnd,
}

impl<'scope, T: Timestamp> Signal<'scope, T> {
    pub(super) fn new(samples: Parts<'scope, T>, lane: usize, at_end: AtEnd) -> Self {
        let hold = Op::Hold(Holding { at_end, ..Holding::default() }, 1);
        Self {
            parts: apply("Hold", hold, vec![(samples.clone(), lane)]),
            source: samples,
            signals: [lane].into(),
            at_end,
        }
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
        self.predicate(expression, test, other)
    }

    pub(super) fn predicate(
        self,
        expression: Expression,
        test: Test,
        other: Option<Self>,
    ) -> Formula<'scope, T> {
        let op = Op::Predicate(expression, test, Detail { robustness: true, eager: false });
        let Self { parts, source, signals, at_end } = self.then("Compare", op, other);
        Formula { parts, source, at_end, reach: 0, horizon: None, signals }
    }

    pub(super) fn then(mut self, name: &str, op: Op, others: impl IntoIterator<Item = Self>) -> Self {
        let mut inputs = vec![(self.parts, 0)];
        for other in others {
            self.signals.extend(other.signals);
            inputs.push((other.parts, 0));
        }
        Self { parts: apply(name, op, inputs), ..self }
    }
}
