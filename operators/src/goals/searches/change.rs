//! The `change` goal.

use super::{Scene, Search};
use crate::goals::subject::stride;
use crate::goals::{Ending, Progress};
use crate::kernels::count_through;

/// Waits for a change that is followed by a quiet spell.
pub(super) struct Quiet {
    subject: usize,
    duration: i64,
    start: i64,
    /// The latest change, unless a loss has followed it.
    candidate: Option<i64>,
    changed: bool,
}

impl Quiet {
    pub(super) fn new(subject: usize, duration: i64, start: i64) -> Self {
        Self { subject, duration, start, candidate: None, changed: false }
    }
}

impl Search for Quiet {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        let (changes, losses) = scene.changes(self.subject);
        let (changes, to) = stride(changes.within((*cursor).max(self.start + 1), limit), limit);
        let is_whole = |change: i64, to: i64| losses.within(change + 1, to).is_empty();
        let is_settled = |change: i64, quiet_to: i64| {
            change + self.duration <= quiet_to && is_whole(change, change + self.duration)
        };
        let mut candidate = self.candidate;
        // A stretch that is shorter than the quiet spell cannot hold one.
        let mut rest = changes;
        while let [next, later @ ..] = rest {
            let next = *next;
            if candidate.is_some_and(|change| is_settled(change, next - 1)) {
                break;
            }
            let soon = count_through(later, next + self.duration - 1);
            (candidate, rest) = (Some(rest[soon]), &later[soon..]);
        }
        // After a break the quiet spell lies before the next change, and so within the stride.
        if let Some(change) = candidate.filter(|&change| is_settled(change, to)) {
            return Some(Ending::decided(true, change + self.duration, Progress::None));
        }
        self.changed |= candidate.is_some();
        self.candidate = candidate.filter(|&change| is_whole(change, to));
        *cursor = to + 1;
        None
    }

    fn appointment(&self, _: i64) -> Option<i64> {
        self.candidate.map(|change| change + self.duration)
    }

    fn progress(&self) -> Progress {
        if self.changed { Progress::Begun } else { Progress::None }
    }
}
