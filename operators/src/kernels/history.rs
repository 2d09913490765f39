//! Functions of a signal's own latest samples.

use super::moments::Moments;
use super::{Chunk, Clock, Inputs, Kernel};
use crate::Aggregate;
use crate::math::Binary;

/// A function that gives a sample for each sample of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum History {
    /// The sample before.
    Prev,
    /// The slope per second from the sample before.
    Rate,
    /// An aggregate of this many samples, or of as many as have come.
    Last(Aggregate, usize),
}

impl History {
    pub(crate) fn kernel(self) -> Box<dyn Kernel> {
        match self {
            Self::Prev | Self::Rate => Box::new(Neighbour { rate: self == Self::Rate, last: (0, f64::NAN) }),
            Self::Last(aggregate @ (Aggregate::Min | Aggregate::Max), size) => {
                let pick = if aggregate == Aggregate::Min { Binary::Min } else { Binary::Max };
                Box::new(Last {
                    selects: true,
                    ..Last::new(
                        size,
                        |sample, _| sample,
                        move |a, b| pick.apply(a, b),
                        |extreme, _, _| extreme,
                    )
                })
            }
            Self::Last(aggregate, size) => {
                Box::new(Last::new(size, Moments::of, Moments::merge, move |moments, count, pivot| {
                    match aggregate {
                        Aggregate::Sum => moments.sum(count, pivot, 1.0),
                        Aggregate::Mean => moments.sum(count, pivot, count),
                        Aggregate::Var => moments.variance(count),
                        _ => moments.variance(count).sqrt(),
                    }
                }))
            }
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
        (out.start, out.numbers.through) = (inputs.start(), samples.through);
    }
}

/// Slides a monoid over the latest `size` samples, in constant amortised time.
///
/// Samples come in blocks of `size`, counted from the first, so no result depends on where a batch
/// ends. A window is the end of the last block and the beginning of this one, whose first sample is
/// thus in every window, and serves as the pivot.
struct Last<S, Lift, Merge, Finish> {
    size: usize,
    /// Whether the result is always one of the samples.
    selects: bool,
    block: Vec<f64>,
    /// This block so far.
    beginning: Option<S>,
    /// The ends of the last block, the longest last.
    ends: Vec<S>,
    /// The summary of a sample, given the pivot.
    lift: Lift,
    merge: Merge,
    /// The result, given a summary, its count and the pivot.
    finish: Finish,
}

impl<S, Lift, Merge, Finish> Last<S, Lift, Merge, Finish>
where
    S: Copy + Send + Sync + 'static,
    Lift: Fn(f64, f64) -> S + Send + Sync + 'static,
    Merge: Fn(S, S) -> S + Send + Sync + 'static,
    Finish: Fn(S, f64, f64) -> f64 + Send + Sync + 'static,
{
    fn new(size: usize, lift: Lift, merge: Merge, finish: Finish) -> Self {
        Self {
            size,
            selects: false,
            block: Vec::new(),
            beginning: None,
            ends: Vec::new(),
            lift,
            merge,
            finish,
        }
    }

    fn push(&mut self, sample: f64) -> f64 {
        let join =
            |earlier: Option<S>, later: S| earlier.map_or(later, |earlier| (self.merge)(earlier, later));
        if self.block.len() == self.size {
            for older in self.block.drain(..).rev() {
                let older = (self.lift)(older, sample);
                self.ends.push(self.ends.last().map_or(older, |&later| (self.merge)(older, later)));
            }
            self.beginning = None;
        }
        self.ends.pop();
        self.block.push(sample);
        let pivot = self.block[0];
        let beginning = join(self.beginning, (self.lift)(sample, pivot));
        self.beginning = Some(beginning);
        let count = (self.ends.len() + self.block.len()) as f64;
        (self.finish)(join(self.ends.last().copied(), beginning), count, pivot)
    }
}

impl<S, Lift, Merge, Finish> Kernel for Last<S, Lift, Merge, Finish>
where
    S: Copy + Send + Sync + 'static,
    Lift: Fn(f64, f64) -> S + Send + Sync + 'static,
    Merge: Fn(S, S) -> S + Send + Sync + 'static,
    Finish: Fn(S, f64, f64) -> f64 + Send + Sync + 'static,
{
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        let samples = &inputs.get(0).numbers;
        out.numbers.times.extend_from_slice(&samples.times);
        out.numbers.values.extend(samples.values.iter().map(|&sample| self.push(sample)));
        out.is_float32 = self.selects && inputs.get(0).is_float32;
        (out.start, out.numbers.through) = (inputs.start(), samples.through);
    }

    fn held(&self) -> usize {
        self.block.len() + self.ends.len()
    }
}
