//! `integral(past(x, d))`.

use std::collections::VecDeque;

use multiversion::multiversion;

use super::gaps::Gaps;
use super::sliding::Sliding;
use super::summaries::{Summary, Wide};
use super::{Chunk, Clock, Inputs, Kernel, Lookback, Steps, View};

/// At each sample and at the last instant, the area under the held samples over [t − d, t).
///
/// Any instant may turn out to be the last, so one with no sample comes a nanosecond late. It holds
/// the samples of one window.
pub(super) struct Integral {
    lookback: Lookback,
    /// The areas from each sample to the next, in units × nanoseconds.
    whole: Sliding<Wide>,
    /// From the sample that holds where the window begins, or with no width only the latest.
    samples: VecDeque<(i64, f64)>,
    first: i64,
    gaps: Option<Gaps>,
}

impl Integral {
    pub(super) fn new(lookback: Lookback) -> Self {
        let gaps = lookback.stale_after.map(Gaps::new);
        Self { lookback, whole: Sliding::new(lookback.width), samples: VecDeque::new(), first: 0, gaps }
    }

    #[inline(always)]
    fn push(&mut self, time: i64, sample: f64) -> f64 {
        let latest = self.samples.back().copied();
        self.samples.push_back((time, sample));
        let Some((then, held)) = latest else {
            self.first = time;
            return 0.0;
        };
        let area = Wide::product(held, (time - then) as f64);
        let mut area =
            if let Some((sum, _)) = self.whole.push(then, area, time) { sum } else { Wide::default() };
        let from = if let Some(width) = self.lookback.width { time - width } else { -1 };
        while self.samples.len() > 1 && (self.samples[1].0 <= from || self.lookback.width.is_none()) {
            self.samples.pop_front();
        }
        if self.samples[0].0 <= from {
            area = Wide::product(self.samples[0].1, (self.samples[1].0 - from) as f64).join(area);
        }
        let has_gap = self.gaps.as_mut().is_some_and(|gaps| gaps.any(from.max(self.first), time - 1));
        if has_gap { f64::NAN } else { area.over(1e9) }
    }
}

#[multiversion(targets = "simd")]
fn add_up(integral: &mut Integral, samples: View<f64>, out: &mut Steps<f64>) {
    for (&time, &sample) in samples.times.iter().zip(samples.values) {
        out.push(time, integral.push(time, sample));
    }
}

impl Kernel for Integral {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let samples = inputs.get(0).numbers.view();
        self.gaps.iter_mut().for_each(|gaps| gaps.note(inputs));
        add_up(self, samples, &mut out.numbers);
        (out.start, out.numbers.through) = (inputs.get(0).start, samples.through);
        match self.samples.back().map(|&(latest, _)| clock.now - latest) {
            Some(1..) if !clock.closed => out.numbers.through = samples.through.min(clock.now - 1),
            Some(age @ 1..) if self.lookback.stale_after.is_none_or(|limit| age <= limit) => {
                out.numbers.push(clock.now, self.push(clock.now, f64::NAN));
            }
            _ => {}
        }
    }

    fn held(&self) -> usize {
        self.whole.held() + self.samples.len()
    }
}
