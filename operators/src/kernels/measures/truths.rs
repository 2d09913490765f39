//! A formula's truth as a value.

use crate::Truth;
use crate::kernels::{Chunk, Clock, Inputs, Interval, Intervals, Kernel, Steps};

/// 1, 0 or unknown, with a step at each change. It holds what one bound is ahead of the other.
#[derive(Default)]
pub(in crate::kernels) struct Truths {
    intervals: Intervals,
    steps: Steps<Interval>,
    given: Option<Truth>,
}

impl Kernel for Truths {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        self.intervals.step(&inputs.get(0).settled, &mut self.steps);
        for (&time, truth) in self.steps.times.iter().zip(self.steps.values.iter().map(|it| it.truth())) {
            if self.given.replace(truth) != Some(truth) {
                out.numbers.push(time, [0.0, f64::NAN, 1.0][truth as usize]);
            }
        }
        (out.start, out.numbers.through) = (inputs.start(), self.steps.through);
        self.steps.clear();
    }
}
