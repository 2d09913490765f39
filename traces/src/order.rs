//! One trace's rows, made strictly increasing in time.
//!
//! The next rows may continue the last instant of these, so rows are held until the next arrive.
//! When they begin later, as they nearly always do, the held rows go on untouched.

use arrow_array::{UInt32Array, cast::AsArray};
use multiversion::multiversion;
use rayon::slice::ParallelSliceMut;

use crate::limits::MAX_SPAN_NANOS;
use crate::rows::{Named, Rows, take};
use crate::{Problem, time};

/// Refuses time that goes backwards, and merges the rows of each instant.
#[derive(Default)]
pub(crate) struct Order {
    /// Strictly increasing, and not empty.
    held: Option<Rows>,
    first: Option<i64>,
    /// The samples that a later one of the same signal and instant replaced.
    pub(crate) replaced: u64,
}

impl Order {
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
            return Err((
                within_span,
                Problem::limit(100, "years after the first row", "check the time and its unit"),
            ));
        }
        let continues = last == Some(times[0]);
        let (done, rows) = match self.held.take() {
            Some(held) if continues || held.len() == 1 => {
                let (done, last) = split_last(&held);
                (done, Rows::concat(vec![last, rows]))
            }
            held => (held, rows),
        };
        self.held = Some(if increasing && !continues { rows } else { self.merge_instants(&rows) });
        Ok(done)
    }

    /// Gives all that is final, and keeps a copy of the last instant alone.
    pub(crate) fn release(&mut self) -> Option<Rows> {
        let (done, last) = split_last(self.held.as_ref()?);
        self.held = Some(Rows::concat(vec![last]));
        done
    }

    /// Gives the rest.
    pub(crate) fn finish(&mut self) -> Option<Rows> {
        self.held.take()
    }

    fn merge_instants(&mut self, rows: &Rows) -> Rows {
        let instants = || rows.times.chunk_by(|a, b| a == b);
        rows.map(instants().map(|instant| instant[0]).collect(), |column| {
            let (nulls, mut end) = (column.nulls(), 0);
            let latest: UInt32Array = instants()
                .map(|instant| {
                    end += instant.len();
                    let mut rows = end - instant.len()..end;
                    rows.rfind(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row))).map(|row| row as u32)
                })
                .collect();
            let merged = take(column, &latest);
            self.replaced +=
                ((column.len() - column.null_count()) - (merged.len() - merged.null_count())) as u64;
            merged
        })
    }
}

/// It has no early exit, so that it compiles to vector code.
#[multiversion(targets = "simd")]
fn is_increasing(times: &[i64]) -> bool {
    times.iter().zip(&times[1..]).fold(-1, |all, (a, b)| all & -i64::from(a < b)) != 0
}

fn split_last(rows: &Rows) -> (Option<Rows>, Rows) {
    let before = rows.len() - 1;
    ((before > 0).then(|| rows.slice(0, before)), rows.slice(before, 1))
}

/// Keeps `rows` for [`sorted`], and gives about the bytes that this takes. Short parts are joined,
/// so that many interleaved traces cost little more than their samples.
pub(crate) fn set_aside(parts: &mut Vec<Rows>, rows: Rows) -> usize {
    let bytes = |(_, column): &Named| match column.as_any_dictionary_opt() {
        Some(texts) => {
            8 * column.len()
                + texts.values().get_buffer_memory_size() * column.len()
                    / texts.values().len().max(column.len())
        }
        None => 8 * column.len(),
    };
    let added = 8 * rows.len() + rows.signals.iter().chain(&rows.others).map(bytes).sum::<usize>();
    parts.push(rows);
    while let [.., before, last] = &parts[..]
        && before.len() <= last.len()
        && last.len() < 1024
    {
        let pair = parts.split_off(parts.len() - 2);
        parts.push(Rows::concat(pair));
    }
    added
}

/// The rows of `parts` in order of time, `chunk_rows` at a time. Rows of one instant keep their order.
pub(crate) fn sorted(parts: Vec<Rows>, chunk_rows: usize) -> impl Iterator<Item = Rows> {
    let rows = Rows::concat(parts);
    let (mut order, times): (Vec<_>, &[i64]) = ((0..rows.len() as u32).collect(), &rows.times);
    order.par_sort_by_key(|&row| times[row as usize]);
    (0..order.len())
        .step_by(chunk_rows)
        .map(move |from| rows.take(&order[from..order.len().min(from + chunk_rows)]))
}
