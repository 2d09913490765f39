//! From a signal's samples to its value at every instant.

mod tick;

use super::{Chunk, Clock, FOREVER, Inputs, Kernel, NEVER, Tick, Ticks, View};
use crate::AtEnd;

/// What a signal is where it has no sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Holding {
    /// Its value before the first sample.
    pub init: Option<f64>,
    /// For how many nanoseconds after its instant a sample is good.
    pub stale_after: Option<i64>,
    /// What it is after the last instant.
    pub at_end: AtEnd,
}

/// Finds the instant by which a signal has had enough samples.
pub(crate) struct Start {
    missing: usize,
    time: i64,
}

impl Start {
    pub(crate) fn new(samples: usize) -> Self {
        Self { missing: samples, time: if samples == 0 { 0 } else { NEVER } }
    }

    #[inline]
    fn step(&mut self, samples: &Chunk) -> i64 {
        if self.missing > 0 {
            self.time = samples.numbers.times.get(self.missing - 1).copied().unwrap_or(NEVER);
            self.missing = self.missing.saturating_sub(samples.numbers.times.len());
        }
        self.time.max(samples.start)
    }
}

impl Kernel for Start {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        out.start = Start::step(self, inputs.get(0));
    }
}

/// Passes the samples on, with their start.
pub(crate) struct Samples(pub(crate) Start);

impl Kernel for Samples {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        out.start = self.0.step(inputs.get(0));
        out.is_float32 = inputs.get(0).is_float32;
        out.numbers.append(inputs.get(0).numbers.view());
    }
}

/// Holds each sample until the next, or until it is stale. It has no delay.
///
/// At the close, its input must be known up to the last instant.
pub(crate) struct Hold {
    holding: Holding,
    start: Start,
    begun: bool,
    first_sample: i64,
    /// The first instant at which the latest sample is stale, until that has been given.
    stale_at: i64,
}

impl Hold {
    pub(crate) fn new(holding: Holding, start: Start) -> Self {
        Self { holding, start, begun: false, first_sample: NEVER, stale_at: NEVER }
    }
}

impl Kernel for Hold {
    /// A signal that has a sample at the first instant, and is never stale, is its own value.
    fn passes(&mut self, inputs: Inputs, clock: Clock) -> bool {
        let input = inputs.get(0);
        let is_plain = self.holding.stale_after.is_none() && input.first_sample == 0;
        if !is_plain || clock.closed || input.numbers.through > clock.now {
            return false;
        }
        if input.numbers.times.first() == Some(&0) && self.start.missing <= 1 {
            (self.first_sample, self.begun) = (0, true);
            self.start.step(input);
        }
        self.first_sample == 0 && self.start.missing == 0 && self.start.time <= input.start
    }

    fn step(&mut self, inputs: Inputs, clock: Clock, chunk: &mut Chunk) {
        let input = inputs.get(0);
        if self.first_sample == NEVER || self.holding.stale_after.is_some() || clock.closed {
            return self.fill_gaps(inputs, clock, chunk);
        }
        (chunk.start, chunk.first_sample) = (self.start.step(input), self.first_sample);
        (chunk.is_float32, chunk.is_every_row) = (input.is_float32, input.is_every_row);
        chunk.numbers.append(View { through: input.numbers.through.min(clock.now), ..input.numbers.view() });
    }

    #[inline(always)]
    fn tick(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        self.tick_held(inputs.get(0), out)
    }
}

impl Hold {
    /// A step in which it may add values of its own.
    #[inline(never)]
    fn fill_gaps(&mut self, inputs: Inputs, clock: Clock, chunk: &mut Chunk) {
        let (mut samples, out) = (inputs.get(0).numbers.view(), &mut chunk.numbers);
        samples.through = samples.through.min(clock.now);
        chunk.start = self.start.step(inputs.get(0));
        if self.first_sample == NEVER {
            self.first_sample = samples.times.first().copied().unwrap_or(NEVER);
            if !self.begun && samples.through >= 0 && self.first_sample > 0 {
                out.push(0, self.holding.init.unwrap_or(f64::NAN));
            }
            self.begun = samples.through >= 0;
        }
        (chunk.first_sample, chunk.is_float32) = (self.first_sample, inputs.get(0).is_float32);

        if let Some(stale_after) = self.holding.stale_after {
            for (&time, &value) in samples.times.iter().zip(samples.values) {
                if self.stale_at < time {
                    out.push(self.stale_at, f64::NAN);
                }
                out.push(time, value);
                self.stale_at = time.saturating_add(stale_after).saturating_add(1);
            }
            if self.stale_at <= samples.through {
                out.push(std::mem::replace(&mut self.stale_at, NEVER), f64::NAN);
            }
            out.through = samples.through;
        } else {
            out.append(samples);
        }

        if clock.closed {
            if self.holding.at_end == AtEnd::Unknown {
                out.push(clock.now + 1, f64::NAN);
            }
            out.through = FOREVER;
        }
        chunk.is_every_row = inputs.get(0).is_every_row && out.times.len() == samples.times.len();
    }
}
