//! Operators on a formula that need no state.

use multiversion::multiversion;

use super::predicate::at_least;
use super::{Bounds, Chunk, Clock, Extreme, Inputs, Interval, Kernel, Margin, Steps, Tick, Ticks, View};
use crate::math::Binary;

/// `!p`.
pub(crate) struct Not;

impl Kernel for Not {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        map_chunk(inputs.get(0), out, negate_both);
    }

    fn tick(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        let p = inputs.get(0);
        let [lower, upper] = [p.upper(), p.lower()].map(|bound| bound.step().map_or(Margin::NONE, |it| !it));
        (out.through, out.bounds) = (p.through, Interval { lower, upper });
        true
    }

    fn foresee(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        map_tail(inputs.get(0), out, negate_both);
    }
}

fn negate_both(p: &Bounds, out: &mut Bounds) {
    negate(p.upper(), &mut out.lower);
    if p.split {
        negate(p.lower(), &mut out.upper);
    }
}

#[multiversion(targets = "simd")]
fn negate(p: View, out: &mut Steps) {
    out.append_map(p, |margin| !margin);
}

/// Compares a [`Test::Level`](super::Test::Level), or its extremes over any windows, with a finite
/// threshold. Subtracting is monotone, even when it rounds, so it commutes with min and max.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// The number.
    pub threshold: f64,
    /// `>` and not `>=`.
    pub strict: bool,
}

impl Threshold {
    #[inline(always)]
    pub(crate) fn apply(self, level: Margin, is_float32: bool) -> Margin {
        // `x > c` is `!(-x >= -c)`.
        let (sign, turn) = if self.strict { (-1.0, Extreme::Max) } else { (1.0, Extreme::Min) };
        let (a, b) = (sign * level.value(), sign * self.threshold);
        Margin::new(if is_float32 { Binary::SubtractRounded.apply(a, b) } else { at_least(a, b) }).turn(turn)
    }
}

impl Kernel for Threshold {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        let is_float32 = inputs.get(1).is_float32;
        map_chunk(inputs.get(0), out, |p, out| {
            exceed(p.lower(), self, is_float32, &mut out.lower);
            if p.split {
                exceed(p.upper(), self, is_float32, &mut out.upper);
            }
        });
    }
}

#[multiversion(targets = "simd")]
fn exceed(level: View, test: &Threshold, is_float32: bool, out: &mut Steps) {
    let test = *test;
    if is_float32 {
        out.append_map(level, |level| test.apply(level, true));
    } else {
        out.append_map(level, |level| test.apply(level, false));
    }
}

fn map_chunk(p: &Chunk, out: &mut Chunk, map: impl Fn(&Bounds, &mut Bounds)) {
    map(&p.settled, &mut out.settled);
    (out.start, out.settled.split) = (p.start, p.settled.split);
    map_tail(p, out, map);
}

fn map_tail(p: &Chunk, out: &mut Chunk, map: impl Fn(&Bounds, &mut Bounds)) {
    if let Some(tail) = p.tail() {
        map(tail, &mut out.tail);
        (out.has_tail, out.tail.split) = (true, tail.split);
    }
}
