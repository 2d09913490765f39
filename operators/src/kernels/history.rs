//! Functions of a signal's own latest samples.

use multiversion::multiversion;

use super::gaps::Gaps;
use super::integral::Integral;
use super::sliding::Sliding;
use super::summaries::{Spread, Summary, Utmost, Wide};
use super::{Chunk, Clock, Inputs, Kernel};
use crate::Aggregate;

/// A function that gives a sample for each sample of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// The sample before.
    Prev,
    /// The slope per second from the sample before.
    Rate,
    /// An aggregate of this many samples, or of as many as have come.
    Last(Aggregate, usize),
    /// An aggregate of the samples in (t − width, t], which it holds.
    Past(Aggregate, Lookback),
    /// The area under the held samples from t − width to t.
    Integral(Lookback),
}

/// A span of time that ends at a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lookback {
    /// With none, it begins at the first sample.
    pub width: Option<i64>,
    /// If it is given, the inputs after the first are the samples of the signals under that one. A
    /// span in which any of them was stale gives unknown.
    pub stale_after: Option<i64>,
}

impl History {
    pub(crate) fn kernel(self) -> Box<dyn Kernel> {
        let (aggregate, counts, lookback) = match self {
            Self::Prev | Self::Rate => {
                return Box::new(Neighbour { rate: self == Self::Rate, last: (0, f64::NAN) });
            }
            Self::Integral(lookback) => return Box::new(Integral::new(lookback)),
            Self::Last(aggregate, size) => {
                (aggregate, true, Lookback { width: Some(size as i64), stale_after: None })
            }
            Self::Past(aggregate, lookback) => (aggregate, false, lookback),
        };
        match aggregate {
            Aggregate::Min => Windowed::<Utmost<false>>::boxed(aggregate, counts, lookback),
            Aggregate::Max => Windowed::<Utmost<true>>::boxed(aggregate, counts, lookback),
            Aggregate::Std | Aggregate::Var => Windowed::<Spread>::boxed(aggregate, counts, lookback),
            _ => Windowed::<Wide>::boxed(aggregate, counts, lookback),
        }
    }
}

struct Neighbour {
    rate: bool,
    last: (i64, f64),
}

impl Kernel for Neighbour {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        let samples = &inputs.get(0).numbers;
        out.numbers.times.extend_from_slice(&samples.times);
        out.numbers.values.extend(samples.times.iter().zip(&samples.values).map(|(&time, &value)| {
            let (then, before) = std::mem::replace(&mut self.last, (time, value));
            if self.rate { (value - before) / ((time - then) as f64 / 1e9) } else { before }
        }));
        out.is_float32 = !self.rate && inputs.get(0).is_float32;
        (out.start, out.numbers.through) = (inputs.get(0).start, samples.through);
    }
}

/// A summary from which some aggregates follow.
trait Aggregated: Summary {
    fn value(self, aggregate: Aggregate, count: f64) -> f64;
}

impl<const IS_MAX: bool> Aggregated for Utmost<IS_MAX> {
    #[inline(always)]
    fn value(self, _: Aggregate, _: f64) -> f64 {
        self.0
    }
}

impl Aggregated for Spread {
    #[inline(always)]
    fn value(self, aggregate: Aggregate, count: f64) -> f64 {
        let variance = self.variance(count);
        if aggregate == Aggregate::Std { variance.sqrt() } else { variance }
    }
}

impl Aggregated for Wide {
    #[inline(always)]
    fn value(self, aggregate: Aggregate, count: f64) -> f64 {
        let mean = self.over(if aggregate == Aggregate::Sum { 1.0 } else { count });
        if aggregate == Aggregate::Rms { mean.sqrt() } else { mean }
    }
}

struct Windowed<S> {
    aggregate: Aggregate,
    window: Sliding<S>,
    width: Option<i64>,
    /// How many samples have come, if the window counts them.
    seen: Option<i64>,
    /// With the first sample's instant.
    gaps: Option<(Gaps, Option<i64>)>,
}

impl<S: Aggregated> Windowed<S> {
    fn boxed(
        aggregate: Aggregate,
        counts: bool,
        Lookback { width, stale_after }: Lookback,
    ) -> Box<dyn Kernel> {
        let gaps = stale_after.map(|limit| (Gaps::new(limit), None));
        Box::new(Self { aggregate, window: Sliding::new(width), width, seen: counts.then_some(0), gaps })
    }
}

#[multiversion(targets = "simd")]
fn slide<S: Aggregated>(kernel: &mut Windowed<S>, times: &[i64], values: &[f64], out: &mut [f64]) {
    // On the stack, its sums can stay in registers.
    let (mut window, aggregate) =
        (std::mem::replace(&mut kernel.window, Sliding::new(None)), kernel.aggregate);
    for (index, ((&time, &value), out)) in (0..).zip(times.iter().zip(values).zip(out)) {
        let place = if let Some(seen) = kernel.seen { seen + index } else { time };
        let sample = if aggregate == Aggregate::Rms { Wide::product(value, value) } else { Wide(value, 0.0) };
        if let Some((summary, count)) = window.push(place, sample, place) {
            *out = summary.value(aggregate, count);
        }
    }
    (kernel.window, kernel.seen) = (window, kernel.seen.map(|seen| seen + times.len() as i64));
}

impl<S: Aggregated> Kernel for Windowed<S> {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        let Chunk { numbers: samples, start, is_float32, .. } = inputs.get(0);
        out.numbers.times.extend_from_slice(&samples.times);
        out.numbers.values.resize(samples.times.len(), f64::NAN);
        slide(self, &samples.times, &samples.values, &mut out.numbers.values);
        if let Some((gaps, first)) = &mut self.gaps {
            gaps.note(inputs);
            for (&time, value) in samples.times.iter().zip(&mut out.numbers.values) {
                let from = self.width.map_or(0, |width| time - width + 1).max(*first.get_or_insert(time));
                *value = if gaps.any(from, time) { f64::NAN } else { *value };
            }
        }
        out.is_float32 = *is_float32 && matches!(self.aggregate, Aggregate::Min | Aggregate::Max);
        (out.start, out.numbers.through) = (*start, samples.through);
    }

    fn held(&self) -> usize {
        self.window.held()
    }
}
