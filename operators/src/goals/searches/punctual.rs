//! The `deadline` and `latency` goals, which want something to happen by a certain instant.

use super::{Scene, Search};
use crate::goals::{Ending, Progress};

/// Wants a condition to be true in `[after, by]`.
pub(super) struct Appointment {
    pub(super) when: usize,
    pub(super) after: i64,
    pub(super) by: i64,
}

impl Search for Appointment {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        if self.by < *cursor {
            // The goal started too late.
            return Some(Ending::decided(false, *cursor, Progress::Unseen));
        }
        let to = self.by.min(limit);
        *cursor = self.after.min(to + 1).max(*cursor);
        match scene.seek(self.when, cursor, to) {
            Some(time) => Some(Ending::decided(true, time, Progress::None)),
            None => (*cursor > self.by).then(|| Ending::decided(false, self.by, Progress::None)),
        }
    }

    fn appointment(&self, cursor: i64) -> Option<i64> {
        Some(if cursor <= self.after { self.after.min(self.by) } else { self.by })
    }

    fn progress(&self) -> Progress {
        Progress::None
    }
}

/// Makes an appointment at the first trigger.
pub(super) struct Latency {
    pub(super) trigger: usize,
    pub(super) response: usize,
    pub(super) max_latency: i64,
    pub(super) triggered: Option<i64>,
}

impl Search for Latency {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        self.triggered = self.triggered.or_else(|| scene.seek(self.trigger, cursor, limit));
        let after = self.triggered?;
        let mut response = Appointment { when: self.response, after, by: after + self.max_latency };
        Some(Ending { progress: self.progress(), ..response.advance(scene, cursor, limit)? })
    }

    fn appointment(&self, _: i64) -> Option<i64> {
        self.triggered.map(|after| after + self.max_latency)
    }

    fn progress(&self) -> Progress {
        self.triggered.map_or(Progress::None, Progress::Triggered)
    }
}
