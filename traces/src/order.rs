//! One trace's rows, made strictly increasing in time.
//!
//! The next rows may continue the last instant of these, so rows are held until the next arrive.
//! When they begin later, as they nearly always do, the held rows go on untouched.

mod gather;
mod sort;
mod spill;
mod ties;

use multiversion::multiversion;

pub(crate) use gather::Gatherer;
pub(crate) use sort::{SortedRows, Sorter};
pub(crate) use spill::{Sorted, Spill};

use crate::limits::MAX_SPAN_NANOS;
use crate::rows::Rows;
use crate::{Aside, Event, Problem, Ties, time};

/// The rows of one instant that `--ties each` holds, since the last of them may belong first.
pub(crate) const MAX_TIED_ROWS: usize = 1_000_000;
/// So many of the instants with a replaced sample are remembered.
const TIED_INSTANTS: usize = 32;

/// What becomes of rows that share an instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tied {
    /// They are merged, and the samples that this replaces are set aside.
    #[default]
    Doubted,
    /// They are merged.
    Merged,
    /// Those that share a signal too are moved a nanosecond apart.
    Spread,
    /// They stay as they are, for a later [`Order`] to deal with.
    Kept,
}

impl From<Option<Ties>> for Tied {
    fn from(ties: Option<Ties>) -> Self {
        match ties {
            None => Self::Doubted,
            Some(Ties::Last) => Self::Merged,
            Some(Ties::Each) => Self::Spread,
            Some(_) => unreachable!("every rule for ties is named above"),
        }
    }
}

/// Refuses time that goes backwards, and leaves one row for each instant.
#[derive(Default)]
pub(crate) struct Order {
    tied: Tied,
    /// Not empty. Rows that are to be spread are held as they came, and others as they will leave.
    held: Option<Rows>,
    first: Option<i64>,
    /// The latest instant to which a row has been spread.
    spread_to: Option<i64>,
    /// Replaced samples that have not been given out yet.
    aside: Vec<Rows>,
    /// The samples that a later one of the same signal and instant replaced.
    pub(crate) replaced: u64,
    /// The first few instants at which that happened, if it puts them in doubt.
    pub(crate) tied_instants: Vec<i64>,
}

impl Order {
    pub(crate) fn new(tied: impl Into<Tied>) -> Self {
        Self { tied: tied.into(), ..Self::default() }
    }

    /// Takes at least one row, and gives rows that are final. A refusal has the row's index.
    pub(crate) fn push(&mut self, rows: Rows) -> Result<Option<Rows>, (usize, Problem)> {
        let times = &rows.times;
        let last = self.held.as_ref().map(|held| held.times[held.len() - 1]);
        let increasing = is_increasing(times);
        if !increasing || last > Some(times[0]) {
            let before = [last.unwrap_or(i64::MIN)].into_iter().chain(times.iter().copied());
            if let Some((row, (a, b))) = before.zip(times.iter()).enumerate().find(|(_, (a, b))| a > b) {
                return Err((row, Problem::Backwards(time::seconds(a.abs_diff(*b)))));
            }
        }
        let first = *self.first.get_or_insert(times[0]);
        let within_span = times.partition_point(|time| time.abs_diff(first) <= MAX_SPAN_NANOS);
        if within_span < times.len() {
            return Err((within_span, too_long()));
        }
        let (continues, given) = (last == Some(times[0]), rows.len());
        let (done, rows) = match self.held.take() {
            Some(held) if continues || held.len() == 1 => {
                let (done, last) = self.split_last(&held);
                (done, Rows::concat(vec![last, rows]))
            }
            held => (held, rows),
        };
        self.held = Some(match self.tied {
            Tied::Doubted | Tied::Merged if continues || !increasing => self.merge_instants(&rows),
            Tied::Spread if rows.times.get(MAX_TIED_ROWS) == rows.times.first() => {
                let remedy = "check the time column, or use --ties last";
                let row = MAX_TIED_ROWS.saturating_sub(rows.len() - given);
                return Err((row, Problem::limit(MAX_TIED_ROWS, "rows at one instant", remedy)));
            }
            _ => rows,
        });
        Ok(done.map(|done| self.spread(done)))
    }

    /// Refuses a row at `time` as [`Self::push`] would, given the trace's first and latest instants.
    #[inline]
    pub(crate) fn check(first: i64, latest: i64, time: i64) -> Result<(), Problem> {
        if time < latest {
            return Err(Problem::Backwards(time::seconds(latest.abs_diff(time))));
        }
        if time.abs_diff(first) > MAX_SPAN_NANOS { Err(too_long()) } else { Ok(()) }
    }

    /// Gives all that is final, and keeps a copy of the last instant alone.
    pub(crate) fn release(&mut self) -> Option<Rows> {
        let (done, last) = self.split_last(self.held.as_ref()?);
        self.held = Some(Rows::concat(vec![last]));
        done.map(|done| self.spread(done))
    }

    /// Gives the rest.
    pub(crate) fn finish(&mut self) -> Option<Rows> {
        self.held.take().map(|rest| self.spread(rest))
    }

    /// Adds samples to those that were replaced, without counting them.
    pub(crate) fn set_aside(&mut self, samples: Rows) {
        self.aside.push(samples);
    }

    /// The events for `rows`, which were just given out: first the samples replaced so far.
    pub(crate) fn events(
        &mut self,
        trace: usize,
        rows: Option<Rows>,
        batch_rows: usize,
    ) -> impl Iterator<Item = Event> + use<> {
        let batches = move |rows: Rows| rows.into_batches(batch_rows);
        let replaced = std::mem::take(&mut self.aside).into_iter().flat_map(batches);
        let replaced = replaced.map(move |batch| Event::Aside { trace, aside: Aside::Replaced(batch) });
        replaced.chain(rows.into_iter().flat_map(batches).map(move |batch| Event::Rows { trace, batch }))
    }

    /// The rows that no later one can change, and the rest.
    fn split_last(&self, rows: &Rows) -> (Option<Rows>, Rows) {
        let last = rows.len() - 1;
        let before = match self.tied {
            Tied::Spread => rows.times.partition_point(|&time| time < rows.times[last]),
            _ => last,
        };
        ((before > 0).then(|| rows.slice(0, before)), rows.slice(before, rows.len() - before))
    }

    fn spread(&mut self, rows: Rows) -> Rows {
        if self.tied != Tied::Spread {
            return rows;
        }
        let is_apart = self.spread_to < Some(rows.times[0]) && is_increasing(&rows.times);
        let rows = if is_apart { rows } else { self.merge_instants(&ties::spread(&rows, self.spread_to)) };
        self.spread_to = rows.times.last().copied();
        rows
    }

    fn merge_instants(&mut self, rows: &Rows) -> Rows {
        let (merged, replaced) = ties::merged(rows);
        self.replaced += replaced;
        if replaced > 0 && self.tied != Tied::Merged {
            let replaced = ties::replaced(rows);
            for instant in replaced.times.chunk_by(|a, b| a == b).take(TIED_INSTANTS) {
                if self.tied_instants.len() < TIED_INSTANTS && self.tied_instants.last() != instant.first() {
                    self.tied_instants.push(instant[0]);
                }
            }
            self.aside.push(replaced);
        }
        merged
    }
}

fn too_long() -> Problem {
    Problem::limit(100, "years after the first row", "check the time and its unit")
}

/// It has no early exit, so that it compiles to vector code.
#[multiversion(targets = "simd")]
pub(crate) fn is_increasing(times: &[i64]) -> bool {
    times.iter().zip(&times[1..]).fold(-1, |all, (a, b)| all & -i64::from(a < b)) != 0
}
