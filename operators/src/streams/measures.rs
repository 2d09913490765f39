//! Measures: numbers that sum up the past of a signal or of a formula.

use timely::progress::Timestamp;

use super::{Formula, Signal, apply};
use crate::kernels::{Expression, History, Holding, Lookback, Measure, Op, Term, Test};
use crate::math::Binary;
use crate::{Aggregate, Comparison, Region, Time};

fn nanos(length: Time) -> i64 {
    assert!(
        Time::ZERO < length && length <= Time::LONGEST,
        "a length must be above zero, and at most 100 years"
    );
    length.nanos()
}

/// With no `width`, a measure goes over all the time so far. Its cost for each sample does not
/// depend on the width.
///
/// # Panics
///
/// If a length is not above zero or is more than 100 years, or a condition has a future operator.
impl<'scope, T: Timestamp> Signal<'scope, T> {
    /// At each of its samples, the aggregate of those in (t − `width`, t].
    pub fn past(self, aggregate: Aggregate, width: Option<Time>) -> Self {
        let needed = 1 + usize::from(matches!(aggregate, Aggregate::Std | Aggregate::Var));
        self.history(
            History::Past(aggregate, Lookback { width: width.map(nanos), stale_after: None }),
            needed,
        )
    }

    /// At each of its samples and at the last instant, the area under it since t − `width`, in its
    /// units times seconds.
    pub fn integral(self, width: Option<Time>) -> Self {
        self.history(History::Integral(Lookback { width: width.map(nanos), stale_after: None }), 1)
    }

    /// Its value so long before, or at its start if that is later.
    pub fn ago(self, delay: Time) -> Self {
        self.measure(Measure::Ago(nanos(delay)), None)
    }

    /// Its value at the latest instant at which `trigger` was true.
    pub fn latch(self, trigger: Formula<'scope, T>) -> Self {
        self.measure(Measure::Latch, Some(trigger.truths()))
    }

    /// The distance from the point (`self`, `y`) to a region, which is negative inside a polygon.
    pub fn distance(self, y: Self, region: &Region) -> Self {
        self.compute(vec![y], Term::Distance(region.clone(), 0, 1))
    }

    /// Whether it is one of these numbers. The robustness is infinite.
    pub fn among(self, members: &[f64]) -> Formula<'scope, T> {
        let mut expression = Expression::default();
        let (x, mut least) = (expression.push(Term::Input(0)), expression.push(Term::Constant(1.0)));
        for &member in [f64::MAX].iter().take(usize::from(members.is_empty())).chain(members) {
            let member = expression.push(Term::Constant(member));
            let difference = expression.push(Term::Binary(Binary::Subtract, x, member));
            let gap = expression.push(Term::Unary(crate::math::Unary::Abs, difference));
            least = expression.push(Term::Binary(Binary::Min, least, gap));
        }
        !self.predicate(expression, Test::NonZero(least), None)
    }

    /// Whether it is a whole number with this bit set. The robustness is infinite.
    pub fn bit(self, position: u8) -> Formula<'scope, T> {
        let mut expression = Expression::default();
        let (x, position) =
            (expression.push(Term::Input(0)), expression.push(Term::Constant(position.into())));
        let bit = expression.push(Term::Binary(Binary::Bit, x, position));
        self.predicate(expression, Test::NonZero(bit), None)
    }

    fn history(self, history: History, needed: usize) -> Self {
        let signals = self.signals.iter().map(|&signal| (self.source.clone(), signal));
        let inputs = Vec::from_iter([(self.parts.clone(), 0)].into_iter().chain(signals));
        let mut parts = apply("Resample", Op::Resample(inputs.len()), inputs);
        let hold = Op::Hold(Holding { at_end: self.at_end, ..Holding::default() }, 0);
        for (name, op) in
            [("Samples", Op::Samples(needed)), ("History", Op::History(history)), ("Hold", hold)]
        {
            parts = apply(name, op, vec![(parts, 0)]);
        }
        Self { parts, ..self }
    }

    fn measure(self, measure: Measure, other: Option<Self>) -> Self {
        let op = Op::Measure(measure, 1 + usize::from(other.is_some()), self.at_end);
        self.then("Measure", op, other)
    }

    /// `term` reads this and the `others` by their positions.
    fn compute(self, others: Vec<Self>, term: Term) -> Self {
        let mut expression = Expression::default();
        (0..=others.len()).map(Term::Input).chain([term]).for_each(|term| _ = expression.push(term));
        self.then("Compute", Op::Compute(expression), others)
    }
}

/// These take a formula that has no future operator, and panic as the measures of a [`Signal`] do.
impl<'scope, T: Timestamp> Formula<'scope, T> {
    /// How often it became true in (t − `width`, t].
    pub fn count(self, width: Option<Time>) -> Signal<'scope, T> {
        self.truths().measure(Measure::Count(width.map(nanos)), None)
    }

    /// Whether the time for which it was true in [t − `width`, t) compares so with `limit`.
    pub fn duration(self, width: Option<Time>, comparison: Comparison, limit: Time) -> Self {
        if let Comparison::Equal | Comparison::NotEqual = comparison {
            let [least, most] =
                [Comparison::AtLeast, Comparison::AtMost].map(|it| self.clone().duration(width, it, limit));
            return if comparison == Comparison::Equal { least.and(most) } else { !least.and(most) };
        }
        let truths = self.truths();
        let limit = truths.clone().compute(Vec::new(), Term::Constant(limit.seconds()));
        let mut expression = Expression::default();
        let test = Test::NonZero(expression.push(Term::Input(0)));
        truths
            .measure(Measure::Lasts(comparison, width.map(nanos)), Some(limit))
            .predicate(expression, test, None)
    }

    /// `a` where it is true, and `b` where it is false.
    pub fn choose(self, a: Signal<'scope, T>, b: Signal<'scope, T>) -> Signal<'scope, T> {
        self.truths().compute(vec![a, b], Term::If(0, 1, 2))
    }

    fn truths(self) -> Signal<'scope, T> {
        assert!(self.horizon.is_none(), "a measure's condition cannot have a future operator");
        let Self { parts, source, at_end, signals, .. } = self;
        Signal { parts: apply("Truths", Op::Truths, vec![(parts, 0)]), source, at_end, signals }
    }
}
