//! A comparison under linear interpolation.
//!
//! The *knots* are the instants at which any input has a step. The difference of the two sides runs
//! straight from its value at one knot to its value on arriving at the next. Rounding keeps that
//! line monotone, so a bisection finds the exact instant at which its sign changes.

use super::predicate::{NOTHING_GIVEN, at_least, compare, finish, give_truth};
use super::steps::Queue;
use super::{Bounds, Chunk, Clock, Expression, FOREVER, Inputs, Interval, Kernel};
use crate::Comparison;

/// It waits for each signal's next sample, and holds the other signals' samples meanwhile.
pub(crate) struct Linear {
    expression: Expression,
    sides: (usize, usize),
    comparison: Comparison,
    eager: bool,
    inputs: Vec<Input>,
    /// The latest knot. All before it has been given.
    knot: i64,
    through: i64,
    given: Interval,
    row: Vec<f64>,
}

struct Input {
    /// If not, it holds.
    runs: bool,
    first_sample: i64,
    /// From the step that the knot lies in.
    steps: Queue<f64>,
}

/// The value at `time` on the line between two points, or the first value if there is no such line.
fn between((t0, v0): (i64, f64), (t1, v1): (i64, f64), time: i64) -> f64 {
    match time {
        _ if !(v0.is_finite() && v1.is_finite()) || time == t0 => v0,
        _ if time == t1 => v1,
        _ => v0 + (v1 - v0) * ((time - t0) as f64) / ((t1 - t0) as f64),
    }
}

impl Input {
    fn holds(&self) -> bool {
        let steps = self.steps.view();
        !self.runs || !steps.values[0].is_finite() || steps.times[0] < self.first_sample
    }

    /// Its value at `time`, or on arriving there if that is its next step; `None` if it is too early
    /// to tell.
    fn at(&self, time: i64) -> Option<f64> {
        let steps = self.steps.view();
        let first = (*steps.times.first()?, steps.values[0]);
        match steps.times.get(1) {
            _ if steps.through < time => None,
            _ if time == first.0 || self.holds() => Some(first.1),
            Some(&next) => Some(between(first, (next, steps.values[1]), time)),
            None => (steps.through == FOREVER).then_some(first.1),
        }
    }
}

impl Linear {
    /// `runs` says of each input whether it is interpolated.
    pub(crate) fn new(
        expression: Expression,
        comparison: Comparison,
        sides: (usize, usize),
        runs: &[bool],
        eager: bool,
    ) -> Self {
        let inputs =
            runs.iter().map(|&runs| Input { runs, first_sample: 0, steps: Queue::default() }).collect();
        Self {
            expression,
            sides,
            comparison,
            eager,
            inputs,
            knot: 0,
            through: -1,
            given: NOTHING_GIVEN,
            row: Vec::new(),
        }
    }

    fn difference(&mut self, time: i64) -> Option<f64> {
        self.row.clear();
        for input in &self.inputs {
            self.row.push(input.at(time)?);
        }
        let terms = self.expression.evaluate_row(|index| self.row[index]);
        Some(at_least(terms(self.sides.0), terms(self.sides.1)))
    }

    fn give(&mut self, time: i64, difference: f64, out: &mut Bounds) {
        give_truth(time, compare(self.comparison, difference, 0.0), &mut self.given, out);
    }

    /// Gives the changes strictly between two knots.
    fn give_crossings(&mut self, from: (i64, f64), to: (i64, f64), out: &mut Bounds) {
        let sign = |time| between(from, to, time).partial_cmp(&0.0);
        let (mut same, last) = (from.0, to.0 - 1);
        while sign(same) != sign(last) {
            let (before, mut other) = (sign(same), last);
            while other - same > 1 {
                let middle = same + (other - same) / 2;
                *(if sign(middle) == before { &mut same } else { &mut other }) = middle;
            }
            self.give(other, between(from, to, other), out);
            same = other;
        }
    }
}

impl Kernel for Linear {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        if self.expression.note_float32(inputs) {
            self.sides = self.expression.rounded_sides(self.sides.0, self.sides.1);
        }
        let mut known = FOREVER;
        for (input, chunk) in self.inputs.iter_mut().zip(inputs.iter()) {
            input.steps.back().append(chunk.numbers.view());
            input.first_sample = chunk.first_sample;
            known = known.min(chunk.numbers.through);
        }
        while let Some(here) = self.difference(self.knot) {
            self.give(self.knot, here, &mut out.settled);
            self.through = self.through.max(self.knot);
            let next = self.inputs.iter().filter_map(|input| input.steps.view().times.get(1).copied()).min();
            let Some((next, arriving)) = next.and_then(|next| Some((next, self.difference(next)?))) else {
                if known == FOREVER || !here.is_finite() || self.inputs.iter().all(Input::holds) {
                    self.through = known.min(next.map_or(FOREVER, |next| next - 1));
                }
                break;
            };
            self.give_crossings((self.knot, here), (next, arriving), &mut out.settled);
            (self.knot, self.through) = (next, next - 1);
            for input in &mut self.inputs {
                input.steps.pop(usize::from(input.steps.view().times.get(1) == Some(&next)));
            }
        }
        finish(inputs.start(), self.through, self.eager.then_some(Interval::UNKNOWN), clock, out);
    }

    fn held(&self) -> usize {
        self.inputs.iter().map(|input| input.steps.len()).sum()
    }
}
