//! When a log began and ended, by stamps of which some are not to be believed.
//!
//! A controller republishes old samples with their old stamps, which may be from an earlier boot,
//! and a companion computer may stamp a topic by its own clock. Were the latest stamp taken for the
//! log's end, every signal would hold its last value for minutes or years that were never logged.

use std::collections::BTreeMap;

use super::Scalar;
use crate::limits::MAX_SPAN_NANOS;
use crate::{Problem, time};

/// Stamps that are further apart than this are a jump, and not the usual disorder.
pub(super) const JUMP: i64 = 10_000_000_000;
/// A longer jump leads to another clock, and is no pause in logging.
const MAX_PAUSE: u64 = 86_400_000_000_000;
/// The periods of [`JUMP`] that have a stamp.
const MAX_PERIODS: usize = 1_000_000;
/// So many of the latest stamps tell the time at a place in the file.
const RECENT: usize = 16;

/// The field of a message that says when it was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp {
    pub(crate) offset: usize,
    pub(crate) scalar: Scalar,
    /// The nanoseconds in its unit.
    pub(crate) unit: i64,
}

impl Stamp {
    /// A stamp that is no instant gives one after the end of any log.
    #[inline]
    pub(crate) fn read(self, message: &[u8]) -> i64 {
        let bytes = &message[self.offset..];
        let nanos = match (self.scalar, bytes.first_chunk()) {
            (Scalar::U64, Some(&count)) => {
                i64::try_from(u64::from_le_bytes(count)).ok().and_then(|count| count.checked_mul(self.unit))
            }
            _ => self.read_other(bytes),
        };
        nanos.unwrap_or(i64::MAX)
    }

    fn read_other(self, bytes: &[u8]) -> Option<i64> {
        match self.scalar.whole(bytes) {
            Some(count) => i64::try_from(count * i128::from(self.unit)).ok(),
            None => time::float(self.scalar.number(bytes), self.unit),
        }
    }
}

/// Stamps with no jump among them.
#[derive(Clone, Copy)]
struct Period {
    earliest: i64,
    latest: i64,
    stamps: u64,
    /// The offsets of the first and the last of their messages.
    first: u64,
    last: u64,
}

impl Period {
    const EMPTY: Self = Self { earliest: i64::MAX, latest: i64::MIN, stamps: 0, first: u64::MAX, last: 0 };

    fn absorb(&mut self, other: Self) {
        (self.earliest, self.latest) = (self.earliest.min(other.earliest), self.latest.max(other.latest));
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        self.stamps += other.stamps;
    }
}

/// A log's first and last instants.
pub(super) struct Span {
    pub(super) begin: i64,
    pub(super) end: i64,
    /// Where a busy log has nothing at all for longer than a [`JUMP`].
    pub(super) pauses: Vec<(i64, i64)>,
}

/// The stamps of a log, as they come.
pub(super) struct Clock {
    /// By the multiple of [`JUMP`] at which they start.
    periods: BTreeMap<i64, Period>,
    /// The stamps since one last fell outside the period that starts at `start`.
    current: Period,
    start: i64,
    /// The latest stamp and its offset, which count once they can no longer be taken back.
    last_seen: Option<(i64, u64)>,
    recent: [i64; RECENT],
    seen: usize,
    /// The offset of the message with the last of them.
    ticked_at: u64,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self {
            periods: BTreeMap::new(),
            current: Period::EMPTY,
            start: 0,
            last_seen: None,
            recent: [i64::MIN; RECENT],
            seen: 0,
            ticked_at: 0,
        }
    }

    /// Notes the stamp of the message at `offset`.
    #[inline]
    pub(super) fn see(&mut self, stamp: i64, offset: u64) -> Result<(), Problem> {
        self.last_seen.replace((stamp, offset)).map_or(Ok(()), |(stamp, offset)| self.count(stamp, offset))
    }

    #[inline]
    fn count(&mut self, stamp: i64, offset: u64) -> Result<(), Problem> {
        if stamp.wrapping_sub(self.start) as u64 >= JUMP as u64 {
            self.turn_to(stamp)?;
        }
        self.current.absorb(Period {
            earliest: stamp,
            latest: stamp,
            stamps: 1,
            first: offset,
            last: offset,
        });
        Ok(())
    }

    fn turn_to(&mut self, stamp: i64) -> Result<(), Problem> {
        let done = std::mem::replace(&mut self.current, Period::EMPTY);
        if done.stamps > 0 {
            self.periods.entry(self.start).or_insert(Period::EMPTY).absorb(done);
        }
        self.start = stamp.saturating_sub(stamp.rem_euclid(JUMP));
        if self.periods.len() > MAX_PERIODS {
            let what = "periods of 10 s that hold a message";
            return Err(Problem::limit(MAX_PERIODS, what, "check --time and its unit, or split the log"));
        }
        Ok(())
    }

    /// Notes a stamp that tells the time.
    #[inline]
    pub(super) fn tick(&mut self, stamp: i64, offset: u64) {
        (self.seen, self.ticked_at) = (self.seen + 1, offset);
        self.recent[self.seen % RECENT] = stamp;
    }

    /// Forgets the latest stamp, if it is of the message at `offset`.
    pub(super) fn take_back(&mut self, offset: u64) {
        self.last_seen.take_if(|last| last.1 == offset);
        if self.ticked_at == offset {
            self.recent[self.seen % RECENT] = i64::MIN;
        }
    }

    /// The time at this place in the file: the latest of the recent stamps, unless it jumped ahead
    /// and was not followed. Before the first stamp it is earlier than any instant.
    pub(super) fn now(&self) -> i64 {
        let mut stamps = self.recent;
        stamps.sort_unstable();
        let [.., second, latest] = stamps;
        let is_alone = second > i64::MIN && latest.abs_diff(second) > JUMP as u64;
        if is_alone && latest != self.recent[self.seen % RECENT] { second } else { latest }
    }

    /// The log holds the stretch of time with the most stamps since it began, and each later one that the file
    /// goes on to. It begins when its header says that it `began`, or at its first stamp if that is later.
    pub(super) fn span(&mut self, began: Option<i64>) -> Result<Span, Problem> {
        if let Some((stamp, offset)) = self.last_seen.take() {
            self.count(stamp, offset)?;
        }
        self.turn_to(0)?;
        let mut stretches: Vec<Period> = Vec::new();
        for &period in self.periods.values().filter(|period| period.earliest < i64::MAX / 2) {
            match stretches.last_mut() {
                Some(last) if period.earliest.abs_diff(last.latest) <= JUMP as u64 => last.absorb(period),
                _ => stretches.push(period),
            }
        }
        let rank = |it: &Period| (began.is_none_or(|began| it.latest >= began), it.stamps);
        let busiest = (0..stretches.len()).rev().max_by_key(|&index| rank(&stretches[index]));
        let busiest = busiest.ok_or(Problem::NoRows)?;
        let is_near = |earlier: i64, later: i64| later.abs_diff(earlier) <= MAX_PAUSE;
        let mut first = busiest;
        while first > 0 && is_near(stretches[first - 1].latest, stretches[first].earliest) {
            first -= 1;
        }
        let mut held = stretches[first..=busiest].to_vec();
        let mut last = stretches[busiest];
        for &later in &stretches[busiest + 1..] {
            if later.last > last.last && is_near(last.latest, later.earliest) {
                last = later;
                held.push(later);
            }
        }
        let (earliest, end) = (held[0].earliest, last.latest);
        let begin =
            match began.filter(|&began| began <= end && (began >= earliest || is_near(began, earliest))) {
                Some(began) => began.max(stretches[0].earliest),
                None => held.iter().min_by_key(|stretch| stretch.first).map_or(earliest, |it| it.earliest),
            };
        if end.abs_diff(begin) > MAX_SPAN_NANOS {
            return Err(Problem::limit(100, "years from the first message", "check the unit of time"));
        }
        let is_busy = |it: &Period| {
            it.latest > begin && it.stamps > 10 + it.latest.abs_diff(it.earliest) / 1_000_000_000
        };
        let pauses = held.windows(2).filter(|pair| is_busy(&pair[0]));
        Ok(Span { begin, end, pauses: pauses.map(|pair| (pair[0].latest, pair[1].earliest)).collect() })
    }
}
