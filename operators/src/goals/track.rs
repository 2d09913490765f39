//! Run-length truth.

use crate::Truth;

/// How many runs a search reads at a go. A search that is stopped has then wasted little.
const STRIDE: usize = 64;

/// A stretch of equal truth, both ends included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub(super) first: i64,
    pub(super) last: i64,
    pub(super) truth: Truth,
}

/// A condition's truth, from the earliest instant that a goal may still ask about.
#[derive(Debug)]
pub(super) struct Track {
    /// Where each run begins. Neighbours differ.
    runs: Vec<(i64, Truth)>,
    /// The last instant that is known.
    pub(super) through: i64,
}

impl Track {
    pub(super) fn new() -> Self {
        Self { runs: Vec::new(), through: -1 }
    }

    pub(super) fn push(&mut self, time: i64, truth: Truth) {
        if self.runs.last().is_none_or(|&(_, last)| last != truth) {
            self.runs.push((time, truth));
        }
    }

    /// The position of the run that `time` lies in.
    fn position(&self, time: i64) -> usize {
        self.runs.partition_point(|&(first, _)| first <= time).saturating_sub(1)
    }

    /// The last instant of a stride from `from`, which is before it if nothing more is known.
    pub(super) fn stride(&self, from: i64) -> i64 {
        self.runs
            .get(self.position(from) + STRIDE)
            .map_or(self.through, |&(next, _)| self.through.min(next - 1))
    }

    /// The stretches that make up `[from, to]`, all of which is known.
    pub(super) fn stretches(&self, from: i64, to: i64) -> impl Iterator<Item = Stretch> {
        let runs = if from <= to { &self.runs[self.position(from)..] } else { &[] };
        runs.iter().take_while(move |&&(first, _)| first <= to).enumerate().map(
            move |(i, &(first, truth))| {
                let last = runs.get(i + 1).map_or(to, |&(next, _)| to.min(next - 1));
                Stretch { first: first.max(from), last, truth }
            },
        )
    }

    /// The stretch from a known instant on.
    pub(super) fn at(&self, time: i64) -> Stretch {
        self.stretches(time, self.through).next().expect("the instant is known")
    }

    /// Where the first run from `time` on begins.
    pub(super) fn first_from(&self, time: i64) -> Option<i64> {
        self.runs.get(self.runs.partition_point(|&(first, _)| first < time)).map(|&(first, _)| first)
    }

    /// Lets go of what is before `time`, once that is half of all.
    pub(super) fn forget_before(&mut self, time: i64) {
        let past = self.position(time);
        if 2 * past >= self.runs.len() {
            self.runs.drain(..past);
        }
    }

    /// Leaves out everything up to `time`.
    pub(super) fn skip_through(&mut self, time: i64) {
        self.runs.clear();
        self.through = time;
    }

    #[cfg(test)]
    pub(super) fn held(&self) -> usize {
        self.runs.len()
    }
}
