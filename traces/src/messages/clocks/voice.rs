//! What one entity of one trace has said about time, and whether its clock was reset.

use super::{Clocks, Stamped, slot};
use crate::error::quote;
use crate::messages::traces::Traces;
use crate::time::seconds;

/// Stamps that are this far behind their entity's latest, beyond the lateness, may be of a clock
/// that was reset.
const RESET_NANOS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Voice {
    /// Its latest stamp that was judged.
    pub(super) latest: Option<i64>,
    /// When it was last heard: the arrival, and the run's odometer.
    pub(super) heard: Option<(i64, i64)>,
    /// If its last stamps were all far behind and rising: how many, the first and the last.
    behind: Option<(u32, i64, i64)>,
}

impl Voice {
    /// Takes any stamp. If `count` in a row have run on from far behind, it gives how far they went back.
    #[inline]
    pub(super) fn step_back(&mut self, time: i64, lateness: i64, count: u32) -> Option<u64> {
        let latest = self.latest?;
        if latest.saturating_sub(time).saturating_sub(lateness) <= RESET_NANOS {
            self.behind = None;
            return None;
        }
        let (seen, first, _) = *self.behind.insert(match self.behind {
            Some((seen, first, last)) if last <= time => {
                (seen.saturating_add(u32::from(last < time)), first, time)
            }
            _ => (1, time, time),
        });
        (seen >= count).then(|| latest.abs_diff(first))
    }
}

impl Clocks {
    /// Warns each trace once, and the run once.
    #[cold]
    pub(super) fn report_reset(&mut self, traces: &mut Traces, message: &Stamped, step: u64) {
        self.news.is_after_reset = true;
        if std::mem::replace(&mut self.lines[slot(message.target)].has_reset, true) {
            return;
        }
        let (name, step) = (quote(&traces.routes.sources[message.source].name), seconds(step));
        let key = message.target.and_then(|index| traces.all[index].key.as_ref());
        let id = key.map(|key| format!(" (id {})", quote(key))).unwrap_or_default();
        let consequence = if self.is_sorted {
            "Its messages from before and after are mixed in order of that clock; check each part by itself"
        } else {
            "Its messages are late until it has caught up; start a new run after each reset, or take `time` \
            out of [live] to go by arrival"
        };
        let reset = format!(
            "The clock of {name}{id} seems to have been reset: it went back by {step} s, and ran on from there. \
            {consequence}."
        );
        for index in traces.indices(message.target) {
            traces.all[index].tally.reset.get_or_insert_with(|| reset.clone());
        }
        if !std::mem::replace(&mut self.has_reset, true) {
            self.news.reset = Some(reset);
        }
    }
}
