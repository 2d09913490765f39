//! From values to a formula.

mod tick;

use multiversion::multiversion;

use super::expression::BLOCK;
use super::rows::Rows;
use super::steps::fill;
use super::{Bounds, Chunk, Clock, Expression, Inputs, Interval, Kernel, Margin, Symbol, Tick, Ticks};
use crate::Comparison;

/// What is asked of the terms of an [`Expression`], given by their positions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    /// A comparison of numbers.
    Compare(Comparison, usize, usize),
    /// Equality of text or Booleans, with infinite robustness.
    Same(usize, usize),
    /// The same, but with the robustness of `==` wherever both are numbers.
    SameOrNear(usize, usize),
    /// A bare value.
    NonZero(usize),
    /// Whether it has a value.
    Known(usize),
    /// The number itself, to be compared with a threshold further on.
    Level(usize),
}

/// How much of a formula's value is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Detail {
    /// If not, margins are infinite and only changes are given, which makes all that follows cheap.
    pub robustness: bool,
    /// Whether there is a [tail](Chunk::tail).
    pub eager: bool,
}

/// The signed robustness of `a >= b`, or NaN.
#[inline(always)]
pub(crate) fn at_least(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { a - b }
}

/// The robustness, with the truth as its sign, or NaN.
#[inline(always)]
pub(crate) fn compare(comparison: Comparison, a: f64, b: f64) -> f64 {
    let equal = || if a == b { 0.0 } else { -(a - b).abs() };
    match comparison {
        Comparison::AtLeast => at_least(a, b),
        Comparison::AtMost => at_least(b, a),
        Comparison::Less => -at_least(a, b),
        Comparison::Greater => -at_least(b, a),
        Comparison::Equal => equal(),
        Comparison::NotEqual => -equal(),
    }
}

impl Test {
    fn operands(self) -> (usize, usize) {
        match self {
            Self::Compare(_, a, b) | Self::Same(a, b) | Self::SameOrNear(a, b) => (a, b),
            Self::NonZero(a) | Self::Known(a) | Self::Level(a) => (a, a),
        }
    }

    /// As [`compare`].
    #[inline(always)]
    fn apply(self, a: f64, b: f64) -> f64 {
        let infinite = |truth: bool| if truth { f64::INFINITY } else { f64::NEG_INFINITY };
        match self {
            Self::Compare(comparison, ..) => compare(comparison, a, b),
            Self::Level(_) => a,
            Self::Known(_) => infinite(Symbol::is_known(a)),
            _ if !(Symbol::is_known(a) && Symbol::is_known(b)) => f64::NAN,
            Self::SameOrNear(..) if !(a.is_nan() || b.is_nan()) => compare(Comparison::Equal, a, b),
            Self::Same(..) | Self::SameOrNear(..) => infinite(Symbol::same(a, b)),
            Self::NonZero(_) => infinite(!Symbol::same(a, 0.0)),
        }
    }
}

/// A test of values that hold between their samples. It holds what one input is ahead of another.
#[derive(Clone, Debug)]
pub struct Predicate {
    expression: Expression,
    test: Test,
    detail: Detail,
    rows: Rows,
    /// What was last given, if only changes are.
    given: Interval,
    /// What it is after its inputs' latest instant, if it is eager.
    tail: Option<Interval>,
    signed: Vec<f64>,
    /// If it compares its one input with a number, which most do.
    plain: Option<(Comparison, f64)>,
}

/// Fewer rows than this are quicker to test than to bound.
const FEWEST_BOUNDED: usize = 4;

pub(crate) const NOTHING_GIVEN: Interval = Interval { lower: Margin::NONE, upper: Margin::NONE };

impl Predicate {
    /// Its inputs are those of the expression.
    pub fn new(expression: Expression, test: Test, detail: Detail) -> Self {
        let rows = Rows::new(expression.inputs());
        let (a, b) = test.operands();
        let tail = detail.eager.then(|| match expression.constant(a).zip(expression.constant(b)) {
            Some((a, b)) if !matches!(test, Test::Known(_)) => {
                let signed = test.apply(a, b);
                interval(if detail.robustness { signed } else { truth_of(signed) })
            }
            _ => Interval::UNKNOWN,
        });
        let plain = match test {
            Test::Compare(comparison, a, b) if expression.is_input(a) && expression.inputs() == 1 => {
                expression.constant(b).map(|number| (comparison, number))
            }
            _ => None,
        };
        Self { expression, test, detail, rows, given: NOTHING_GIVEN, tail, signed: Vec::new(), plain }
    }

    /// Lets a round go by at next to no cost. Its inputs must be equally far along. The next round
    /// that is not skipped begins with a step.
    pub fn skip(&mut self, inputs: Inputs, clock: Clock) {
        self.rows.skip(inputs, clock);
        self.given = NOTHING_GIVEN;
    }

    #[inline(never)]
    fn step_rows(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        if self.expression.note_float32(inputs)
            && let Test::Compare(_, a, b) = &mut self.test
        {
            (*a, *b) = self.expression.rounded_sides(*a, *b);
            self.plain = None;
        }
        out.is_float32 = matches!(self.test, Test::Level(level) if self.expression.is_float32(level));
        let table = self.rows.feed(inputs, clock);
        let ((a, b), bounds) = (self.test.operands(), &mut out.settled);
        if let [time] = *table.times {
            let terms = self.expression.evaluate_row(|index| table.column(index)[0]);
            give_row(time, self.test.apply(terms(a), terms(b)), self.detail, &mut self.given, bounds);
        } else {
            let is_borrowed = out.may_borrow && std::ptr::eq(table.times, &*inputs.get(0).numbers.times);
            let own_times = if is_borrowed { &[] } else { table.times };
            if self.detail.robustness {
                bounds.lower.times.extend_from_slice(own_times);
                bounds.lower.values.reserve(table.times.len());
            }
            for from in (0..table.times.len()).step_by(BLOCK) {
                let rows = from..table.times.len().min(from + BLOCK);
                if let (Test::Compare(comparison, ..), false) = (self.test, self.detail.robustness)
                    && rows.len() >= FEWEST_BOUNDED
                    && let Some(ranges) = self.expression.bound(table, from / BLOCK)
                    && let Some(truth) = ranges[a].compare(comparison, ranges[b])
                {
                    give_truth(table.times[from], if truth { 1.0 } else { -1.0 }, &mut self.given, bounds);
                    continue;
                }
                let terms = self.expression.evaluate(table, rows.clone());
                if self.detail.robustness {
                    give_margins(self.test, terms(a), terms(b), own_times, bounds);
                } else {
                    self.signed.clear();
                    test(self.test, terms(a), terms(b), &mut self.signed);
                    give_truths(&table.times[rows], &self.signed, &mut self.given, bounds);
                }
            }
        }
        finish(inputs.start(), table.through, self.tail, clock, out);
    }
}

impl Kernel for Predicate {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        if let Some((comparison, number)) = self.plain
            && let Chunk { numbers, start, is_float32: false, .. } = inputs.get(0)
            && let ([time], [value]) = (&*numbers.times, &*numbers.values)
            && self.rows.pass_one(*value, numbers.through)
        {
            let signed = compare(comparison, *value, number);
            give_row(*time, signed, self.detail, &mut self.given, &mut out.settled);
            return finish(*start, numbers.through, self.tail, clock, out);
        }
        self.step_rows(inputs, clock, out);
    }

    #[inline(always)]
    fn tick(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        self.tick_row(inputs, out)
    }

    #[inline]
    fn foresee(&mut self, _: Inputs, _: Clock, out: &mut Chunk) {
        self.tail.into_iter().for_each(|tail| out.add_tail(tail));
    }

    fn held(&self) -> usize {
        self.rows.held()
    }
}

/// Completes a chunk whose steps have been given.
#[inline(always)]
pub(crate) fn finish(start: i64, through: i64, tail: Option<Interval>, clock: Clock, out: &mut Chunk) {
    (out.start, out.settled.lower.through, out.settled.upper.through) = (start, through, through);
    if let Some(tail) = tail.filter(|_| !clock.closed) {
        out.add_tail(tail);
    }
}

/// Appends `map` of the test of each pair, in a loop of its own for each comparison.
#[inline(always)]
fn test_into<V: Copy>(test: Test, a: &[f64], b: &[f64], out: &mut Vec<V>, map: impl Fn(f64) -> V) {
    macro_rules! each {
        ($($comparison:ident),*) => {
            match test {
                $(Test::Compare(Comparison::$comparison, ..) => {
                    fill(out, a.iter().zip(b).map(|(&a, &b)| map(compare(Comparison::$comparison, a, b))))
                })*
                Test::Level(_) => fill(out, a.iter().map(|&a| map(a))),
                _ => fill(out, a.iter().zip(b).map(|(&a, &b)| map(test.apply(a, b)))),
            }
        };
    }
    each!(Less, AtMost, Greater, AtLeast, Equal, NotEqual)
}

#[multiversion(targets = "simd")]
fn test(test: Test, a: &[f64], b: &[f64], out: &mut Vec<f64>) {
    test_into(test, a, b, out, std::convert::identity);
}

#[inline(always)]
fn interval(signed: f64) -> Interval {
    if signed.is_nan() {
        Interval::UNKNOWN
    } else {
        Interval { lower: Margin::new(signed), upper: Margin::new(signed) }
    }
}

#[inline(always)]
fn give(time: i64, value: Interval, out: &mut Bounds) {
    if !out.split && value.lower != value.upper {
        out.upper.append(out.lower.view());
        out.split = true;
    }
    out.lower.push(time, value.lower);
    if out.split {
        out.upper.push(time, value.upper);
    }
}

#[inline(always)]
fn give_row(time: i64, signed: f64, detail: Detail, given: &mut Interval, out: &mut Bounds) {
    if detail.robustness { give(time, interval(signed), out) } else { give_truth(time, signed, given, out) }
}

#[inline(always)]
fn truth_of(signed: f64) -> f64 {
    if signed.is_nan() { signed } else { f64::INFINITY.copysign(signed) }
}

#[inline(always)]
pub(crate) fn give_truth(time: i64, signed: f64, given: &mut Interval, out: &mut Bounds) {
    let value = interval(truth_of(signed));
    if value != *given {
        *given = value;
        give(time, value, out);
    }
}

/// Appends the next values to bounds whose lower one already has all of `times`.
#[multiversion(targets = "simd")]
fn give_margins(test: Test, a: &[f64], b: &[f64], times: &[i64], out: &mut Bounds) {
    let from = out.lower.values.len();
    // Until the passes below, a NaN is a margin that lies beyond the infinities.
    test_into(test, a, b, &mut out.lower.values, Margin::new);
    let fresh = &out.lower.values[from..];
    if !out.split && Margin::any_is_nan(fresh) {
        out.upper.times.extend_from_slice(times);
        out.upper.values.extend_from_slice(&out.lower.values[..from]);
        out.split = true;
    }
    if out.split {
        let (fresh, known) = (&mut out.lower.values[from..], Margin::FALSE..=Margin::TRUE);
        fill(
            &mut out.upper.values,
            fresh.iter().map(|it| if known.contains(it) { *it } else { Margin::TRUE }),
        );
        fresh.iter_mut().for_each(|it| *it = if known.contains(it) { *it } else { Margin::FALSE });
    }
}

#[multiversion(targets = "simd")]
fn give_truths(times: &[i64], signed: &[f64], given: &mut Interval, out: &mut Bounds) {
    let class = |signed: f64| if signed.is_nan() { 2 } else { signed.to_bits() >> 63 };
    for (times, signed) in times.chunks(32).zip(signed.chunks(32)) {
        let first = class(signed[0]);
        let steady = signed.iter().fold(0, |changed, &signed| changed | (class(signed) ^ first)) == 0;
        for (&time, &signed) in times.iter().zip(signed).take(if steady { 1 } else { 32 }) {
            give_truth(time, signed, given, out);
        }
    }
}
