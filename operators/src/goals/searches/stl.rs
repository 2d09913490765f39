//! The `stl` goal.

use super::{Scene, Search};
use crate::Truth;
use crate::goals::{Cause, Ending, Progress, State};

/// Waits out a formula's horizon, and then reads its truth at the start.
pub(super) struct Answer {
    pub(super) formula: usize,
    pub(super) start: i64,
    /// The start plus the horizon.
    pub(super) end: i64,
    pub(super) deadline: i64,
}

impl Search for Answer {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        *cursor = self.end.min(limit + 1);
        let cut_short = self.end > limit;
        if cut_short && !(scene.clock.closed && self.deadline > limit) {
            return None;
        }
        let cause = if cut_short { Cause::Closed } else { Cause::Decided };
        if self.deadline < self.end {
            return Some(Ending { cause, ..Ending::decided(false, *cursor, Progress::None) });
        }
        if scene.stride(&[self.formula], self.start, self.start) < self.start {
            return None;
        }
        let truth = scene.track(self.formula).at(self.start).truth;
        let state = match truth {
            Truth::True => State::Completed,
            Truth::Unknown if cut_short => State::Terminated,
            _ => State::Failed,
        };
        Some(Ending { state, time: *cursor, cause, progress: Progress::Truth(truth) })
    }

    fn appointment(&self, _: i64) -> Option<i64> {
        Some(self.end)
    }

    fn progress(&self) -> Progress {
        Progress::None
    }
}
