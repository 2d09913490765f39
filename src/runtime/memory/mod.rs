//! Stops a run that is about to outgrow memory, and says which check is the cause.
//!
//! Each worker counts the steps that its kernels hold, and its open traces. Only when those are large
//! and have grown does it ask how much [room] is left, so an ordinary run never does.

mod blame;
mod room;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::rc::Rc;

use room::Room;

use super::JobPlan;
use crate::error::{Error, Result};

/// About what a step takes, and what a node takes for each open trace, in bytes.
const STEP_BYTES: u64 = 16;
const NODE_BYTES: u64 = 600;

/// A worker that holds fewer bytes is not what fills any memory.
const NEGLIGIBLE: u64 = 4 << 20;

/// The most steps that a sweep holds on one worker, unless one combination needs more.
pub(super) const MOST_HELD: usize = if cfg!(test) { 1 << 12 } else { 1 << 23 };

/// What one node holds on one worker, in steps.
#[derive(Debug, Default)]
pub(crate) struct Held {
    all: Cell<usize>,
    /// No one trace has more.
    most: Cell<usize>,
}

impl Held {
    /// Notes what it held of a trace before a round, and what it does now.
    pub(super) fn change(&self, before: usize, now: usize) {
        self.all.set(self.all.get() + now - before);
        self.most.set(self.most.get().max(now).min(self.all.get()));
    }
}

/// Watches one worker.
#[derive(Default)]
pub(super) struct Guard {
    /// By node.
    pub(super) held: Rc<[Held]>,
    /// The fewest bytes since it last asked.
    least: u64,
}

impl Guard {
    pub(super) fn steps(&self) -> usize {
        self.held.iter().map(|held| held.all.get()).sum()
    }

    /// Fails if the `traces` that are open, of the input called `name`, have too little room to go on.
    pub(super) fn check(&mut self, planned: &JobPlan, name: &str, traces: usize) -> Result<()> {
        self.check_in(planned, traces, Room::now)
            .map_err(|problem| Error::Invalid(format!("{name}: {problem}")))
    }

    fn check_in(
        &mut self,
        planned: &JobPlan,
        traces: usize,
        rooms: impl Fn() -> Vec<Room>,
    ) -> Result<(), String> {
        let bytes =
            |steps: fn(&Held) -> usize| self.held.iter().map(steps).sum::<usize>() as u64 * STEP_BYTES;
        let (of_steps, of_traces) =
            (bytes(|it| it.all.get()), (traces * self.held.len()) as u64 * NODE_BYTES);
        let own = of_steps + of_traces;
        self.least = self.least.min(own);
        if own < NEGLIGIBLE || own < self.least + self.least / 16 {
            return Ok(());
        }
        self.least = own;
        // All workers may grow before the next look, and a trace's state is copied when it closes.
        let is_tight = |room: &Room| {
            let copies = if room.counts_unused { 5 } else { 3 };
            room.free < (room.used / 6).min(8 * own) + copies * bytes(|it| it.most.get())
        };
        let Some(Room { used, free, limit, .. }) = rooms().into_iter().find(is_tight) else { return Ok(()) };
        let cause = if of_steps >= of_traces {
            blame::steps(planned, &Vec::from_iter(self.held.iter().map(|it| it.all.get())))
        } else {
            blame::keys(planned)
        };
        let [used, free] = [used, free].map(|bytes| bytes / 1_000_000);
        Err(format!(
            "stopped before memory runs out, with {used} MB in use and {free} MB left by {limit}: {cause}"
        ))
    }
}
