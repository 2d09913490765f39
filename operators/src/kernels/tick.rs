//! Rounds of one sample, which need no vectors.
//!
//! In such a round, what a kernel gives mostly has at most one step, at its last instant. That is a
//! [`Tick`]. A kernel [ticks](super::Kernel::tick) on the same state that it steps on, so the two can
//! alternate freely, and whatever is rare is left to the step.

use super::{Chunk, Interval, Margin};

/// A [`Chunk`] with no step before its last instant. Its start is that of the chunk before, and its
/// numbers are not 32-bit floats.
#[derive(Clone, Copy, Debug)]
pub struct Tick {
    /// The last instant that it covers.
    pub through: i64,
    /// The step of a value, or a signal's sample.
    pub number: Option<f64>,
    /// The steps of a formula. A bound that has none is [`Margin::NONE`].
    pub(crate) bounds: Interval,
}

impl Default for Tick {
    fn default() -> Self {
        Self { through: -1, number: None, bounds: Margin::NONE.into() }
    }
}

impl Tick {
    /// Fills a chunk that has been cleared.
    #[inline(always)]
    pub fn write(&self, Chunk { numbers, settled, is_every_row, .. }: &mut Chunk) {
        *is_every_row = false;
        (numbers.through, settled.lower.through, settled.upper.through) = [self.through; 3].into();
        if let Some(number) = self.number {
            numbers.push(self.through, number);
        }
        if let Some(lower) = self.lower().step() {
            settled.lower.push(self.through, lower);
        }
        settled.split = self.is_split();
        if let Some(upper) = self.upper().step().filter(|_| settled.split) {
            settled.upper.push(self.through, upper);
        }
    }

    #[inline(always)]
    pub(crate) fn is_split(&self) -> bool {
        self.bounds.lower != self.bounds.upper
    }

    #[inline(always)]
    pub(crate) fn lower(&self) -> BoundTick {
        BoundTick { through: self.through, value: self.bounds.lower }
    }

    #[inline(always)]
    pub(crate) fn upper(&self) -> BoundTick {
        BoundTick { through: self.through, value: self.bounds.upper }
    }
}

/// One bound of a formula's [`Tick`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundTick {
    pub(crate) through: i64,
    /// [`Margin::NONE`] if there is no step.
    pub(crate) value: Margin,
}

impl BoundTick {
    #[inline(always)]
    pub(crate) fn new(through: i64, step: Option<Margin>) -> Self {
        Self { through, value: step.unwrap_or(Margin::NONE) }
    }

    #[inline(always)]
    pub(crate) fn step(self) -> Option<Margin> {
        (self.value != Margin::NONE).then_some(self.value)
    }
}

/// The ticks that a kernel reads: those of the first slice at the positions in the second.
#[derive(Clone, Copy)]
pub struct Ticks<'a>(pub &'a [Tick], pub &'a [usize]);

impl<'a> Ticks<'a> {
    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> &'a Tick {
        &self.0[self.1[index]]
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> impl Iterator<Item = &'a Tick> {
        self.1.iter().map(move |&position| &self.0[position])
    }
}
