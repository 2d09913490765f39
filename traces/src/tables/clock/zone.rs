//! Local times, and what the order of the rows says about them.
//!
//! When the clocks go back, an hour is shown twice. Only the rows before can tell which is meant.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::Problem;
use crate::error::quote;

const SECOND: i64 = 1_000_000_000;
pub(super) const HOUR: i64 = 3_600 * SECOND;
/// Under `--sort`, a row that is this far out of its place does not begin the repeated hour.
const JITTER: i64 = 60 * SECOND;

const SKIPPED: &str = "does not exist in the zone of --time-zone, whose clocks went forward then; check the \
    zone, and whether the logger follows daylight saving";
const UNPLACED: &str = "is in the hour that the zone repeats, and the rows are too far out of order to tell \
    which is meant; write the times with their offsets, or in UTC";

pub(crate) fn named(name: &str) -> Result<TimeZone, Problem> {
    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        let name = quote(name);
        Problem::Unsupported(format!(
            "--time-zone {name} is unknown; name one such as Europe/Berlin or +02:00"
        ))
    })
}

/// The times of one trace so far, in the file's order.
#[derive(Clone, Default)]
pub(super) struct Passage {
    last: Option<i64>,
    /// The last step that was not zero.
    step: i64,
    /// The rows at the last instant, and at the one before.
    rows: [u64; 2],
    forward_steps: u64,
    backward_steps: u64,
    /// In a repeated hour: whether the rows have begun it for the second time.
    has_repeated: Option<bool>,
    /// Whether the rows have left a repeated hour that they showed only once.
    has_guessed: bool,
    /// Whether time has gone back within one hour of the night, as it does when the clocks change.
    pub(super) has_fallen_back: bool,
    /// Whether time has gone back by more than half a day.
    pub(super) has_wrapped: bool,
}

impl Passage {
    /// The instant at which the clocks of `zone` showed `local`, or why there is none.
    pub(super) fn place(
        &mut self,
        local: i64,
        zone: &TimeZone,
        is_sorted: bool,
    ) -> Result<i64, &'static str> {
        let shown = Timestamp::from_nanosecond(local.into()).map_err(|_| super::OUT_OF_RANGE)?;
        let at = |offset: Offset| {
            local.checked_sub(i64::from(offset.seconds()) * SECOND).ok_or(super::OUT_OF_RANGE)
        };
        match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(shown)).offset() {
            AmbiguousOffset::Unambiguous { offset } => {
                self.has_guessed |= self.has_repeated.take() == Some(false);
                at(offset)
            }
            AmbiguousOffset::Gap { .. } => Err(SKIPPED),
            AmbiguousOffset::Fold { before, after } => self.choose(at(before)?, at(after)?, is_sorted),
        }
    }

    /// The first of the two that does not turn the rows around. With `--sort` they may run backwards.
    fn choose(&mut self, earlier: i64, later: i64, is_sorted: bool) -> Result<i64, &'static str> {
        let (forward, backward) = (self.forward_steps, self.backward_steps);
        if forward.min(backward) >= 4 && 3 * forward.min(backward) > forward.max(backward) {
            return Err(UNPLACED);
        }
        let (first, second, sign) =
            if backward > forward { (later, earlier, -1) } else { (earlier, later, 1) };
        let ahead = |time: i64| self.last.map_or(1, |last| time.saturating_sub(last).saturating_mul(sign));
        let slack = if is_sorted { -JITTER } else { 0 };
        // A table with a row an hour shows one time twice, and never steps back.
        let is_next_hour = ahead(first) == 0 && self.step == second - first && self.rows[0] >= self.rows[1];
        let is_second = is_next_hour || ahead(first) < slack;
        if is_sorted && is_second && ahead(second) < slack {
            return Err(UNPLACED);
        }
        self.has_repeated = Some(is_second || self.has_repeated == Some(true));
        Ok(if is_second { second } else { first })
    }

    /// Notes the next row's time.
    pub(super) fn follow(&mut self, time: i64) {
        let last = self.last.replace(time).unwrap_or(time);
        if time == last {
            self.rows[0] += 1;
            return;
        }
        (self.step, self.rows) = (time.saturating_sub(last), [1, self.rows[0]]);
        if time > last {
            self.forward_steps += 1;
            return;
        }
        let hour = time.div_euclid(HOUR);
        let is_night = matches!(hour.rem_euclid(24), 23 | 0..=3);
        // The steps of a file that runs backwards say nothing.
        if self.forward_steps > self.backward_steps {
            self.has_fallen_back |= is_night && hour == last.div_euclid(HOUR) && self.step < -JITTER;
            self.has_wrapped |= self.step < -12 * HOUR;
        }
        self.backward_steps += 1;
    }

    /// Whether a repeated hour was shown once, so that it could have been either.
    pub(super) fn has_guessed(&self) -> bool {
        self.has_guessed || self.has_repeated == Some(false)
    }
}
