//! Replaces stretches of a formula with what was found for them elsewhere.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::{Bounds, Chunk, Interval, Margin, Steps, View};

/// A short step function that stands in for a long stretch of one bound.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Patch {
    /// Not empty. The first is at the stretch's first instant.
    steps: Vec<(i64, Margin)>,
    /// Its last instant.
    to: i64,
    /// For a fold with many thresholds: its value at each, in place of the steps'.
    by_threshold: Vec<Margin>,
}

impl Patch {
    /// With one value throughout.
    pub fn constant(from: i64, to: i64, value: Margin) -> Self {
        Self { steps: vec![(from, value)], to, by_threshold: Vec::new() }
    }

    /// For each bound of a fold that was confined to these instants, from its last chunk.
    pub fn of_fold(chunk: &Chunk, from: i64, to: i64) -> [Self; 2] {
        let value = chunk.settled.at(0, Interval::UNKNOWN);
        let mut patches = [value.lower, value.upper].map(|value| Self::constant(from, to, value));
        for (patch, [first, _]) in patches.iter_mut().zip(chunk.folds.iter().flat_map(|it| &it.values)) {
            patch.by_threshold.clone_from(first);
        }
        patches
    }

    /// As [`Self::as_constant`], for a fold with many thresholds.
    pub(crate) fn by_threshold(&self, later: i64) -> (i64, i64, Vec<Margin>) {
        let (from, to, _) = self.as_constant(later);
        (from, to, self.by_threshold.clone())
    }

    /// The arguments of [`Self::constant`], moved `later`.
    pub(crate) fn as_constant(&self, later: i64) -> (i64, i64, Margin) {
        (self.steps[0].0 + later, self.to + later, self.steps[0].1)
    }

    /// Gives it `value` from `time` on, which is no earlier than its last step.
    pub(crate) fn set(&mut self, time: i64, value: Margin) {
        self.steps.pop_if(|step| step.0 == time);
        if time <= self.to && self.steps.last().is_none_or(|step| step.1 != value) {
            self.steps.push((time, value));
        }
    }
}

/// Applies patches to both bounds of a formula, as its chunks come. It holds only those still ahead.
#[derive(Clone, Debug, Default)]
pub struct Splice([Bound; 2]);

#[derive(Clone, Debug, Default)]
struct Bound {
    patches: VecDeque<Patch>,
    /// The formula's own latest value.
    current: Margin,
    /// Whether the first patch has begun. Its steps leave it as they are given.
    is_within: bool,
}

impl Splice {
    /// Adds a patch for each bound, moved `later`. They lie beyond all that has come, and do not
    /// touch the ones before.
    pub fn add(&mut self, patches: &[Patch; 2], later: i64) {
        for (bound, Patch { steps, to, .. }) in self.0.iter_mut().zip(patches) {
            let steps = steps.iter().map(|&(time, value)| (time + later, value)).collect();
            bound.patches.push_back(Patch { steps, to: to + later, by_threshold: Vec::new() });
        }
    }

    /// Takes the formula's next chunk.
    pub fn apply<'a>(&mut self, chunk: &'a Chunk) -> Cow<'a, Chunk> {
        let ([lower, upper], given) = (&mut self.0, &chunk.settled);
        if lower.patches.is_empty() && upper.patches.is_empty() {
            lower.current = given.lower().last_or(lower.current);
            upper.current = given.upper().last_or(upper.current);
            return Cow::Borrowed(chunk);
        }
        let mut spliced = Chunk::default();
        spliced.start = chunk.start;
        spliced.settled = Bounds::apart(lower.apply(given.lower()), upper.apply(given.upper()));
        Cow::Owned(spliced)
    }
}

impl Bound {
    fn apply(&mut self, mut rest: View) -> Steps {
        let (mut out, through) = (Steps::default(), rest.through);
        while let Some(patch) = self.patches.front_mut() {
            if let Some(&(first, _)) = patch.steps.first().filter(|step| step.0 <= through) {
                // Once a patch has begun, the formula's steps are passed over and not copied.
                let before = rest.take(first - 1);
                self.current = before.last_or(self.current);
                if !self.is_within {
                    out.append(before);
                }
                self.is_within = true;
                let due = patch.steps.partition_point(|step| step.0 <= through);
                patch.steps.drain(..due).for_each(|(time, value)| out.push(time, value));
            }
            if !self.is_within {
                break;
            }
            self.current = rest.take(patch.to + 1).last_or(self.current);
            if through <= patch.to {
                break;
            }
            out.push(patch.to + 1, self.current);
            self.patches.pop_front();
            self.is_within = false;
        }
        self.current = rest.last_or(self.current);
        out.append(rest);
        out
    }
}
