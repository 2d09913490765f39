//! Stamps of zero in a log. They may be the start of its time, or a field that was never set.

use super::Stamped;
use crate::messages::update::Update;

/// So many zeros may wait for the log's first other stamp.
const MAX_WAITING: usize = 10_000;
/// A zero is a time only if the other stamps begin within so many nanoseconds: if it is a number,
/// and if it has seconds and nanoseconds, where ROS takes zero for "not set".
const NEAR_NANOS: [u64; 2] = [3_600_000_000_000, 10_000_000_000];

#[derive(Default)]
pub(super) struct Zeros {
    /// The least distance of any other stamp from zero.
    nearest: Option<u64>,
    waiting: Vec<(Stamped, Update)>,
}

impl Zeros {
    /// Whether a zero is a time, or `None` if it now waits.
    pub(super) fn judge(&mut self, message: Stamped, update: &Update) -> Option<bool> {
        match self.nearest {
            Some(nearest) => Some(!message.has_parts && nearest <= NEAR_NANOS[0]),
            None if self.waiting.len() == MAX_WAITING => Some(false),
            None => {
                self.waiting.push((message, update.clone()));
                None
            }
        }
    }

    /// Notes another stamp, and says whether any zeros waited for it.
    #[inline]
    pub(super) fn see(&mut self, time: i64) -> bool {
        self.nearest = Some(self.nearest.unwrap_or(u64::MAX).min(time.unsigned_abs()));
        !self.waiting.is_empty()
    }

    /// Those that waited, each with whether it is a time.
    pub(super) fn take(&mut self) -> Vec<(Stamped, Update, bool)> {
        let is_time = |message: &Stamped| match self.nearest {
            Some(nearest) => nearest <= NEAR_NANOS[usize::from(message.has_parts)],
            None => !message.has_parts,
        };
        let judged = |(message, update)| (message, update, is_time(&message));
        std::mem::take(&mut self.waiting).into_iter().map(judged).collect()
    }
}
