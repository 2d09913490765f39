//! What one entity of one trace has said about time.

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
