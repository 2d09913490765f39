//! Moves a step function along the time axis.

use super::steps::{Queue, count_through, fill};
use super::tick::BoundTick;
use super::{FOREVER, Margin, Steps, View};

/// At t, its input at t + `by`. It holds one value.
#[derive(Clone, Debug)]
pub(crate) struct Advance {
    by: i64,
    /// The input's latest value, until the output has begun.
    early: Option<Margin>,
}

impl Advance {
    pub(crate) fn new(by: i64) -> Self {
        Self { by, early: (by > 0).then_some(Margin::NONE) }
    }

    /// Moves the next piece in place.
    #[inline(always)]
    pub(crate) fn step(&mut self, steps: &mut Steps) {
        if self.by == 0 {
            return;
        }
        if let Some(early) = self.early {
            self.begin(early, steps);
        }
        if steps.times.len() > MANY {
            bring_forward(&mut steps.times, self.by);
        } else {
            steps.times.iter_mut().for_each(|time| *time -= self.by);
        }
        if steps.through != FOREVER {
            steps.through = (steps.through - self.by).max(-1);
        }
    }

    /// How far its output comes, unless this is where that begins.
    #[inline(always)]
    pub(crate) fn fits(&self, through: i64) -> Option<i64> {
        (self.early.is_none() || through < self.by).then_some((through - self.by).max(-1))
    }

    #[inline(always)]
    pub(crate) fn tick(&mut self, input: BoundTick) -> BoundTick {
        let Some(early) = &mut self.early else {
            return BoundTick { through: input.through - self.by, ..input };
        };
        *early = input.step().unwrap_or(*early);
        BoundTick::new(-1, None)
    }

    #[cold]
    fn begin(&mut self, early: Margin, steps: &mut Steps) {
        let passed = count_through(&steps.times, self.by);
        let value = steps.values[..passed].last().copied().unwrap_or(early);
        let begun = steps.through >= self.by;
        steps.times.splice(..passed, begun.then_some(self.by));
        steps.values.splice(..passed, begun.then_some(value));
        self.early = (!begun).then_some(value);
    }
}

/// With more steps, it pays to choose vector instructions.
const MANY: usize = 64;

#[multiversion::multiversion(targets = "simd")]
fn bring_forward(times: &mut [i64], by: i64) {
    for time in times {
        *time -= by;
    }
}

/// At t, its input at t − `by`, or `empty` if that is before the input's first step.
///
/// It gives nothing beyond its input's `through`, and so holds the steps of the last `by`.
#[derive(Clone, Debug)]
pub(crate) struct Delay {
    by: i64,
    /// Until the output has begun.
    empty: Option<Margin>,
    waiting: Queue,
}

impl Delay {
    pub(crate) fn new(by: i64, empty: Margin) -> Self {
        Self { by, empty: Some(empty), waiting: Queue::default() }
    }

    pub(crate) fn step(&mut self, input: View, out: &mut Steps) {
        if self.by == 0 {
            return out.append(input);
        }
        if let Some(&first) = input.times.first()
            && let Some(empty) = self.empty.take()
        {
            out.push(first, empty);
        }
        let back = self.waiting.back();
        fill(&mut back.times, input.times.iter().map(|time| time.saturating_add(self.by)));
        back.values.extend_from_slice(input.values);
        back.through = input.through;

        let due = self.waiting.view().take(input.through);
        out.append(due);
        self.waiting.pop(due.times.len());
    }

    #[inline(always)]
    pub(crate) fn fits(&self, through: i64) -> bool {
        self.by == 0 || (self.empty.is_none() && self.waiting.waits_until(through))
    }

    #[inline(always)]
    pub(crate) fn tick(&mut self, input: BoundTick) -> BoundTick {
        let mut out = BoundTick::new(input.through, None);
        self.waiting.tick(input.through.saturating_add(self.by), input.step(), input.through, &mut out.value);
        out
    }

    pub(crate) fn held(&self) -> usize {
        self.waiting.len()
    }
}
