//! Rows that share an instant. All the rows given here are in order of time.

use std::ops::Range;

use arrow_array::{Array, UInt32Array};

use crate::rows::{Rows, take};

/// The rows of each instant.
fn instants(times: &[i64]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    times.chunk_by(|a, b| a == b).map(move |instant| {
        end += instant.len();
        end - instant.len()..end
    })
}

/// One row for each instant, with each signal's last sample, and how many samples that leaves out.
pub(super) fn merged(rows: &Rows) -> (Rows, u64) {
    let mut replaced = 0;
    let times = instants(&rows.times).map(|instant| rows.times[instant.start]).collect();
    let merged = rows.map(times, |column| {
        let nulls = column.nulls();
        let has_sample = |&row: &usize| nulls.is_none_or(|nulls| nulls.is_valid(row));
        let latest = instants(&rows.times).map(|mut instant| instant.rfind(has_sample).map(|row| row as u32));
        let merged = take(column, &latest.collect());
        replaced += (column.len() - column.null_count()) - (merged.len() - merged.null_count());
        merged
    });
    (merged, replaced as u64)
}

/// For each row that replaces samples, a row of the samples that it replaces. This is the same
/// whether or not the rows before it were merged first, and so for every size of batch.
pub(super) fn replaced(rows: &Rows) -> Rows {
    let mut replaces = vec![false; rows.len()];
    for (_, column) in rows.columns() {
        successions(&rows.times, column).for_each(|(_, later)| replaces[later] = true);
    }
    let replacing = Vec::from_iter((0..rows.len()).filter(|&row| replaces[row]));
    rows.map(replacing.iter().map(|&row| rows.times[row]).collect(), |column| {
        let mut pairs = successions(&rows.times, column).peekable();
        let earlier = replacing.iter().map(|&row| pairs.next_if(|pair| pair.1 == row));
        take(column, &UInt32Array::from_iter(earlier.map(|pair| pair.map(|pair| pair.0 as u32))))
    })
}

/// The rows of each two successive samples that share an instant.
fn successions(times: &[i64], column: &dyn Array) -> impl Iterator<Item = (usize, usize)> {
    let (nulls, mut before) = (column.nulls(), None);
    let samples = (0..times.len()).filter(move |&row| nulls.is_none_or(|nulls| nulls.is_valid(row)));
    samples.filter_map(move |row| Some((before.replace(row)?, row))).filter(|&(a, b)| times[a] == times[b])
}

/// Whole instants, with each row moved to the first nanosecond that comes after the earlier
/// samples of its signals, after the rows of all earlier instants, and after `taken`.
///
/// A row is never taken apart, and rows with no signal in common stay together.
pub(super) fn spread(rows: &Rows, mut taken: Option<i64>) -> Rows {
    let nulls = Vec::from_iter(rows.columns().map(|(_, column)| column.nulls()));
    let mut free = vec![i64::MIN; nulls.len()];
    let mut times = Vec::with_capacity(rows.len());
    for instant in instants(&rows.times) {
        let start = rows.times[instant.start].max(taken.map_or(i64::MIN, |taken| taken.saturating_add(1)));
        for row in instant {
            let own = || (0..nulls.len()).filter(|&at| nulls[at].is_none_or(|nulls| nulls.is_valid(row)));
            let time = own().map(|signal| free[signal]).fold(start, i64::max);
            own().for_each(|signal| free[signal] = time.saturating_add(1));
            taken = taken.max(Some(time));
            times.push(time);
        }
    }
    let mut order = Vec::from_iter(0..rows.len() as u32);
    order.sort_by_key(|&row| times[row as usize]);
    Rows { times: times.into(), ..rows.clone() }.take(&order)
}
