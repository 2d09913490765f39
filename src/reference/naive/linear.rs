//! Comparisons under linear interpolation.
//!
//! The difference of the two sides is taken at the knots and joined by straight lines. Along one
//! line its sign moves one way only, so bisection finds the very instants at which that changes.

use std::collections::{BTreeMap, BTreeSet};

use tracegate_operators::math::choose;
use tracegate_operators::{Comparison, Truth};

use super::answer::{Answer, difference};
use super::steps::{FOR_EVER, Memo, Steps};
use super::values::Values;
use crate::program::{Value, ValueId};

/// A number at an instant.
type Point = (i64, f64);

pub(super) fn compare(values: &Values, comparison: Comparison, a: ValueId, b: ValueId) -> Steps<Answer> {
    let sides = Sides::new(values, a, b);
    let knots = values.over_time(a).zip(&values.over_time(b), |_, _| ());
    let mut differences = BTreeMap::new();
    for (first, last, ()) in knots.pieces(0, FOR_EVER) {
        let from = (first, sides.difference(first, first));
        let to =
            if last == FOR_EVER { (last, from.1) } else { (last + 1, sides.difference(first, last + 1)) };
        let sign = |t| along(from, to, t).partial_cmp(&0.0);
        let mut t = first;
        differences.insert(t, from.1);
        while sign(t) != sign(last) {
            t = first_in(t, last, |u| sign(u) != sign(t));
            differences.insert(t, along(from, to, t));
        }
    }
    let answers = Steps::tabulate(differences.keys().copied(), |t| {
        match Answer::compare(comparison, differences[&t], 0.0).truth {
            Truth::Unknown => Answer::UNKNOWN,
            truth => Answer::certain(truth == Truth::True),
        }
    });
    answers.after(drawn_until(values, a, b), Answer::UNKNOWN)
}

/// The instant after which a comparison waits: a line cannot be drawn until both of its ends are known.
pub(super) fn drawn_until(values: &Values, a: ValueId, b: ValueId) -> i64 {
    let sides = Sides::new(values, a, b);
    if values.trace.is_closed() || sides.signals.is_empty() {
        return FOR_EVER;
    }
    let (knots, known) = (values.over_time(a).zip(&values.over_time(b), |_, _| ()), sides.known_until());
    knots.pieces(0, FOR_EVER).rfind(|&(knot, ..)| knot <= known).map_or(-1, |(knot, last, ())| {
        let is_flat = !sides.difference(knot, knot).is_finite() || sides.all_hold(knot);
        if is_flat { last.min(sides.through()) } else { knot }
    })
}

/// The line between two points, or the first of them held if either is not finite.
fn along((t0, v0): Point, (t1, v1): Point, t: i64) -> f64 {
    match t {
        _ if t == t0 || !v0.is_finite() || !v1.is_finite() => v0,
        _ if t == t1 => v1,
        _ => v0 + (v1 - v0) * ((t - t0) as f64) / ((t1 - t0) as f64),
    }
}

/// The first instant in `(before, at]` that passes a test which `before` fails and `at` passes.
pub(super) fn first_in(mut before: i64, mut at: i64, passes: impl Fn(i64) -> bool) -> i64 {
    while at - before > 1 {
        let middle = before.midpoint(at);
        *(if passes(middle) { &mut at } else { &mut before }) = middle;
    }
    at
}

/// The two sides of a comparison.
struct Sides<'v, 'a> {
    values: &'v Values<'a>,
    a: ValueId,
    b: ValueId,
    /// The samples of the signals that are interpolated: those not under `prev`, `rate`, `last` or a measure.
    signals: BTreeMap<&'a str, Vec<Point>>,
}

impl<'v, 'a> Sides<'v, 'a> {
    fn new(values: &'v Values<'a>, a: ValueId, b: ValueId) -> Self {
        let mut signals = BTreeMap::new();
        let mut unvisited = BTreeSet::from([a, b]);
        while let Some(id) = unvisited.pop_last() {
            match &values.program.terms[id] {
                Value::Signal(signal) => {
                    let name = values.name(*signal);
                    signals.insert(name, values.trace.samples(name).map(|(t, x)| (t, x.number())).collect());
                }
                value @ (Value::Unary(..) | Value::Binary(..) | Value::If(..) | Value::Distance(..)) => {
                    unvisited.extend(value.operands())
                }
                _ => {}
            }
        }
        Self { values, a, b, signals }
    }

    /// The difference that the sides reach at `t` by going on as they do from `knot`.
    fn difference(&self, knot: i64, t: i64) -> f64 {
        let memo = Memo::default();
        let [a, b] = [self.a, self.b].map(|side| (side, self.number(side, knot, t, &memo)));
        let (a, b) = self.values.rounding.sides(a, b);
        difference(a, b)
    }

    fn number(&self, id: ValueId, knot: i64, t: i64, memo: &Memo<ValueId, f64>) -> f64 {
        let operand = |id| self.number(id, knot, t, memo);
        let held = || self.values.over_time(id).at(knot).number();
        memo.get(id, || match self.values.program.terms[id] {
            Value::Unary(f, a) => f.apply(operand(a)),
            Value::Binary(f, a, b) => self.values.rounding.function(f, a, b).apply(operand(a), operand(b)),
            Value::If(p, a, b) => choose(operand(p), operand(a), operand(b)),
            Value::Distance(region, x, y) => {
                self.values.program.regions[region.0].1.plain_distance(operand(x), operand(y))
            }
            Value::Signal(signal) => {
                let samples = &self.signals[self.values.name(signal)];
                match samples.split_at(samples.partition_point(|&(at, _)| at <= knot)) {
                    ([.., from], [to, ..]) if to.0 <= self.values.stale_at(from.0) => along(*from, *to, t),
                    _ => held(),
                }
            }
            _ => held(),
        })
    }

    fn through(&self) -> i64 {
        self.values.through(self.a).min(self.values.through(self.b))
    }

    /// Whether no signal is on its way anywhere from `knot`, whatever samples come.
    fn all_hold(&self, knot: i64) -> bool {
        self.signals.values().all(|samples| {
            let latest = samples.iter().rfind(|&&(at, _)| at <= knot);
            latest.is_none_or(|&(at, x)| !x.is_finite() || self.values.stale_at(at) <= knot)
        })
    }

    /// The instant up to which both sides are known in an open trace. After its latest sample, a
    /// signal is on its way to one that has not come, unless it is sure to be held.
    fn known_until(&self) -> i64 {
        let values = self.values;
        let on_its_way = self.signals.iter().filter_map(|(name, samples)| {
            let &(t, x) = samples.last()?;
            (x.is_finite() && values.trace.known_until(name) < values.stale_at(t)).then_some(t)
        });
        on_its_way.fold(self.through(), i64::min)
    }
}
