//! What scenarios saw of a trace up to some instant, from which they can be run again without its samples.
//!
//! Goals read only the truth of their conditions, and whether watched signals were in sight. So these
//! facts stand for any state that the goals may have had.

use super::track::Track;
use crate::Truth;

/// A condition's truth: the instants at which it changes, in order. It is unknown before the first.
pub type Truths = Vec<(i64, Truth)>;

/// When a watched signal first had a value, and when it first turned unknown, or else `NEVER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Its name.
    pub signal: String,
    /// The first of these.
    pub first_known: i64,
    /// The second.
    pub first_loss: i64,
}

/// A condition whose early truth is given.
#[derive(Clone, Debug, Default)]
pub struct Recalled {
    /// The condition that gives it from `until` on.
    pub operand: usize,
    /// The first instant that is not recalled.
    pub until: i64,
    /// Its truth before that.
    pub before: Truths,
    /// If it is wanted: its truth so far, recalled or not.
    pub log: Option<Truths>,
}

impl Recalled {
    /// Brings `track` as far as the operand's.
    pub(super) fn follow(&mut self, operand: &Track, track: &mut Track) {
        let (from, to) = (track.through + 1, operand.through);
        let mut push = |time, truth| {
            track.push(time, truth);
            if let Some(log) = self.log.as_mut().filter(|log| log.last().is_none_or(|last| last.1 != truth)) {
                log.push((time, truth));
            }
        };
        if from < self.until && from <= to {
            let (earlier, later) =
                self.before.split_at(self.before.partition_point(|change| change.0 <= from));
            push(from, earlier.last().map_or(Truth::Unknown, |change| change.1));
            later
                .iter()
                .take_while(|change| change.0 <= to.min(self.until - 1))
                .for_each(|change| push(change.0, change.1));
        }
        operand.stretches(from.max(self.until), to).for_each(|stretch| push(stretch.first, stretch.truth));
        track.through = track.through.max(to);
    }
}
