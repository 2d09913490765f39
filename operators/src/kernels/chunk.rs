//! What kernels pass to one another.

use std::sync::{Arc, OnceLock};

use super::ranges::{self, Range};
use super::thresholds::Folds;
use super::{Interval, Margin, Patch, Steps, Tick, Ticks, View};

/// How far a trace has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// The latest instant up to which any signal is known. Until the trace closes, nothing is
    /// settled beyond it.
    pub now: i64,
    /// Whether `now` is the trace's last instant. Every kernel then completes its output.
    pub closed: bool,
}

/// The next piece of a formula's two bounds, which need not be equally far along.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub(crate) lower: Steps,
    /// In use only if `split`. Otherwise the upper bound is the lower.
    pub(crate) upper: Steps,
    pub(crate) split: bool,
    /// If present, its numbers' times are those of both bounds, which then have only values.
    pub(crate) axis: Option<Arc<Chunk>>,
}

impl Bounds {
    pub(crate) fn apart(lower: Steps, upper: Steps) -> Self {
        Self { lower, upper, split: true, axis: None }
    }

    #[inline(always)]
    fn view<'a>(&'a self, bound: &'a Steps) -> View<'a> {
        View { times: self.axis.as_ref().map_or(&bound.times, |axis| &axis.numbers.times), ..bound.view() }
    }

    /// The lower bound.
    #[inline(always)]
    pub fn lower(&self) -> View<'_> {
        self.view(&self.lower)
    }

    /// The upper bound.
    #[inline(always)]
    pub fn upper(&self) -> View<'_> {
        self.view(if self.split { &self.upper } else { &self.lower })
    }

    /// Whether the two may differ in this piece.
    pub fn is_split(&self) -> bool {
        self.split
    }

    /// The value at `time`, given the value before this piece.
    pub fn at(&self, time: i64, before: Interval) -> Interval {
        let at = |mut bound: View, before: Margin| bound.take(time).last_or(before);
        Interval { lower: at(self.lower(), before.lower), upper: at(self.upper(), before.upper) }
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.lower.clear();
        self.upper.clear();
        self.split = false;
    }
}

/// What one kernel gives in one round: `numbers` if it is a value, and otherwise the bounds.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    /// The start of the value or formula, or [`NEVER`](super::NEVER) so far. While it has not come,
    /// it is later than all that is settled.
    pub start: i64,
    /// A value over time, or a signal's samples. NaN is unknown, unless it is a
    /// [`Symbol`](super::Symbol).
    pub numbers: Steps<f64>,
    /// Whether `numbers` has a step for each row of the round, and no other. All such have the same times.
    pub is_every_row: bool,
    /// Whether its numbers are 32-bit floats, widened. This is set by the round of the first of them.
    pub is_float32: bool,
    /// Of each block of `numbers`, once a reader has asked.
    ranges: OnceLock<Vec<Option<Range>>>,
    /// A signal's first sample. Before it, the signal has its initial value.
    pub(crate) first_sample: i64,
    /// Of a measure: the next instant at which it may change although no sample comes.
    pub next_change: Option<i64>,
    /// What no later sample can change.
    pub settled: Bounds,
    pub(crate) tail: Bounds,
    pub(crate) has_tail: bool,
    /// Whether the kernel that fills it may leave out its bounds' times, where they are those of its
    /// first input's numbers. Such a chunk is filled only once.
    pub(crate) may_borrow: bool,
    /// In place of bounds, at the close of a fold with many thresholds.
    pub(crate) folds: Option<Box<Folds>>,
}

impl Chunk {
    /// The next chunk of a kernel, whose first input is `first`. It shares what it can with that.
    pub(crate) fn next(
        kernel: &mut dyn Kernel,
        inputs: Inputs,
        first: Option<&Arc<Self>>,
        clock: Clock,
    ) -> Arc<Self> {
        if let Some(first) = first.filter(|_| kernel.passes(inputs, clock)) {
            return first.clone();
        }
        let mut chunk = Self { may_borrow: first.is_some(), ..Self::default() };
        kernel.step(inputs, clock, &mut chunk);
        let Bounds { lower, axis, .. } = &mut chunk.settled;
        *axis = first.filter(|_| lower.times.len() < lower.values.len()).cloned();
        Arc::new(chunk)
    }

    /// If the formula is evaluated eagerly and the trace is open: what is certain so far of all the
    /// time after the settled part. The next round's tail replaces it.
    #[inline(always)]
    pub fn tail(&self) -> Option<&Bounds> {
        self.has_tail.then_some(&self.tail)
    }

    pub(crate) fn ranges(&self) -> &[Option<Range>] {
        self.ranges.get_or_init(|| ranges::of_blocks(&self.numbers.values))
    }

    /// A copy of its numbers and settled bounds after `time`.
    #[must_use]
    pub fn after(&self, time: i64) -> Self {
        fn after<V: Copy>(mut rest: View<V>, time: i64) -> Steps<V> {
            rest.take(time);
            Steps { times: rest.times.to_vec(), values: rest.values.to_vec(), through: rest.through }
        }
        let (lower, split) = (after(self.settled.lower(), time), self.settled.split);
        let upper = if split { after(self.settled.upper(), time) } else { Steps::default() };
        let settled = Bounds { lower, upper, split, axis: None };
        Self { start: self.start, numbers: after(self.numbers.view(), time), settled, ..Self::default() }
    }

    /// Empties it for the next round, keeping its room.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.numbers.clear();
        if self.ranges.get().is_some() {
            self.ranges.take();
        }
        self.settled.clear();
        if self.has_tail {
            self.tail.clear();
            self.has_tail = false;
        }
    }

    /// Gives it a tail that has one value throughout.
    #[inline]
    pub(crate) fn add_tail(&mut self, value: Interval) {
        let from = self.settled.lower.through + 1;
        for (bound, value) in [(&mut self.tail.lower, value.lower), (&mut self.tail.upper, value.upper)] {
            bound.push(from, value);
            bound.through = super::FOREVER;
        }
        (self.tail.split, self.has_tail) = (true, true);
    }
}

/// The chunks that a kernel reads in one round, picked from wherever they lie.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    /// These.
    All(&'a [&'a Chunk]),
    /// Those at these positions.
    Picked(&'a [Chunk], &'a [usize]),
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::All(chunks) => chunks.len(),
            Self::Picked(_, positions) => positions.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> &'a Chunk {
        match self {
            Self::All(chunks) => chunks[index],
            Self::Picked(chunks, positions) => &chunks[positions[index]],
        }
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> impl Iterator<Item = &'a Chunk> {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// The start of something that reads them all.
    #[inline(always)]
    pub(crate) fn start(self) -> i64 {
        self.iter().fold(0, |start, input| start.max(input.start))
    }
}

/// The state of one operator on one trace.
pub trait Kernel: Send + Sync {
    /// Takes the next chunk of each input, and fills `out`, which has been cleared.
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk);

    /// In place of a step, if that would give just its first input. If it says no, it has not changed.
    fn passes(&mut self, _: Inputs, _: Clock) -> bool {
        false
    }

    /// In place of a step, while the trace is open and once all starts have come. If what it would
    /// give may not be a tick, it changes nothing and says so, and must then be given the step.
    fn tick(&mut self, _: Ticks, _out: &mut Tick) -> bool {
        false
    }

    /// After a tick that has been written to `out`: adds the tail, if a step would have.
    fn foresee(&mut self, _: Inputs, _: Clock, _out: &mut Chunk) {}

    /// Only for a fold: takes its two bounds over a stretch that was judged elsewhere, moved `later`.
    /// The stretch lies beyond all that has come, and its inputs do not count there.
    fn patch(&mut self, _: &[Patch; 2], _later: i64) {}

    /// Only for a fold: makes this its window. Its end may be moved on until the inputs have passed it.
    fn confine(&mut self, _from: i64, _to: i64) {}

    /// Before the close of a slice: the kernel for a later slice of the same trace, if what this one has
    /// found spares it work.
    fn heir(&self) -> Option<Box<dyn Kernel>> {
        None
    }

    /// How many steps or samples it is holding on to.
    fn held(&self) -> usize {
        0
    }
}
