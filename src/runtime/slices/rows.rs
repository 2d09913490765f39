//! Finds rows in a slice, by their times and by the samples that they have.

use std::cell::OnceCell;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_select::concat::concat_batches;
use tracegate_operators::Time;
use tracegate_traces::Event;

use crate::plan::Reach;

/// The latest rows of a slice, numbered from its first.
pub(super) struct Rows {
    batches: Vec<RecordBatch>,
    /// By batch and column: whether any cell is known, once a search has asked.
    known: Vec<Vec<OnceCell<bool>>>,
    /// The first row of each batch, and then the number of rows.
    starts: Vec<usize>,
    /// The columns of the signals that are read.
    columns: Vec<usize>,
    reach: Reach,
    /// The slice's first instant, and its latest.
    span: Option<(i64, i64)>,
}

/// Some neighbouring rows, after the number of the first.
pub(super) struct Excerpt(usize, Vec<RecordBatch>);

/// The first and last instants of an event that has rows.
pub(super) fn span(event: &Event) -> Option<(i64, i64)> {
    let Event::Rows { batch, .. } = event else { return None };
    Some((*times(batch).first()?, *times(batch).last()?))
}

/// Copies them into as few batches as their columns allow.
fn joined(batches: &[RecordBatch]) -> Vec<RecordBatch> {
    // With one batch alone, Arrow would not copy.
    let join = |alike: &[RecordBatch]| match concat_batches(
        alike[0].schema_ref(),
        alike.iter().chain([&alike[0].slice(0, 0)]),
    ) {
        Ok(batch) => vec![batch],
        Err(_) => alike.to_vec(),
    };
    batches.chunk_by(|a, b| a.schema_ref() == b.schema_ref()).flat_map(join).collect()
}

impl Excerpt {
    /// The rows that are in any of them, in order.
    pub(super) fn union(mut all: Vec<Self>) -> Vec<RecordBatch> {
        all.sort_by_key(|excerpt| excerpt.0);
        let (mut kept, mut next) = (Vec::new(), 0usize);
        for Self(mut start, batches) in all {
            for batch in batches {
                let (had, rows) = (next.saturating_sub(start), batch.num_rows());
                kept.extend((had < rows).then(|| batch.slice(had, rows - had)));
                start += rows;
                next = next.max(start);
            }
        }
        joined(&kept)
    }
}

fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

/// Tells whether a row has a sample, or a `known` one.
fn has_sample(column: &dyn Array, known: bool) -> impl Fn(&usize) -> bool {
    let (given, numbers) = (column.nulls(), column.as_primitive_opt::<Float64Type>());
    let texts = column.as_dictionary_opt::<Int32Type>();
    let is_unknown = move |row| {
        numbers.is_some_and(|it| it.value(row).is_nan())
            || texts.is_some_and(|it| it.key(row).is_none_or(|key| it.values().is_null(key)))
    };
    move |&row| given.is_none_or(|it| it.is_valid(row)) && !(known && is_unknown(row))
}

impl Rows {
    pub(super) fn new(reads: &[bool], reach: Reach) -> Self {
        let columns = (0..reads.len()).filter(|&signal| reads[signal]).map(|signal| signal + 1).collect();
        Self { batches: Vec::new(), known: Vec::new(), starts: vec![0], columns, reach, span: None }
    }

    /// Whether the rows of a plain piece come after these, and make the slice neither too long nor
    /// reach across any of `seams`.
    pub(super) fn may_go_on(&self, events: &[Event], seams: &[i64]) -> bool {
        let Some((first, last)) = events.iter().filter_map(span).reduce(|a, b| (a.0, b.1)) else {
            return true;
        };
        let origin = self.span.map_or(first, |span| span.0);
        let length = last.checked_sub(origin);
        self.span.is_none_or(|span| span.1 < first)
            && !seams.iter().any(|&seam| origin < seam && seam < last)
            && length.is_some_and(|it| it <= Time::LONGEST.nanos())
    }

    pub(super) fn extend(&mut self, events: &[Event]) {
        for event in events {
            if let (Event::Rows { batch, .. }, Some((first, last))) = (event, span(event)) {
                self.span = Some((self.span.map_or(first, |span| span.0), last));
                self.starts.push(self.len() + batch.num_rows());
                self.batches.push(batch.clone());
                self.known.push(vec![OnceCell::new(); batch.num_columns()]);
            }
        }
    }

    /// Lets go of the batches that end before a row.
    pub(super) fn drop_before(&mut self, row: usize) {
        let count = self.batch_of(row);
        self.batches.drain(..count);
        self.known.drain(..count);
        self.starts.drain(..count);
        #[cfg(test)]
        super::ABRIDGED[1].fetch_add(count, std::sync::atomic::Ordering::Relaxed);
    }

    /// How many batches it holds.
    pub(super) fn held(&self) -> usize {
        self.batches.len()
    }

    pub(super) fn origin(&self) -> i64 {
        self.span.expect("there are rows").0
    }

    /// The first instant of the interior, if there are so many rows that some could be left out.
    pub(super) fn first_inner(&self) -> Option<i64> {
        let to = self.last_inner()?;
        // The first and last rows may yet be merged with those of the neighbours.
        let from = self.time(self.after(0, self.reach.samples, false)?).checked_add(self.reach.behind)?;
        (from < to && self.around(from).end < self.first_for(to)).then_some(from)
    }

    /// Its last instant, if no more rows come.
    pub(super) fn last_inner(&self) -> Option<i64> {
        self.span?.1.checked_sub(self.reach.ahead)?.checked_sub(1)
    }

    /// The rows that decide the values at an instant. One more sample serves the search for ties,
    /// and those that follow tell an explanation when an unknown signal is known again.
    pub(super) fn around(&self, time: i64) -> Range<usize> {
        let last = self.after(self.at(time + self.reach.ahead), self.reach.samples, true);
        self.first_for(time)..last.map_or(self.len(), |row| row + 1)
    }

    /// The same, and all up to the instant that `later` makes of the last which is read. If it makes
    /// none, they go on to the end.
    pub(super) fn around_until(&self, time: i64, later: impl FnOnce(i64) -> Option<i64>) -> Range<usize> {
        let Range { start, end } = self.around(time);
        let until = later(time + self.reach.ahead).map_or(self.len(), |time| self.at(time) + 2);
        start..end.max(until).min(self.len())
    }

    /// The first of the rows [around](Self::around) an instant.
    pub(super) fn first_for(&self, time: i64) -> usize {
        let Reach { behind, samples, .. } = self.reach;
        self.before(self.at(time.saturating_sub(behind)), samples + 1).unwrap_or(self.starts[0])
    }

    pub(super) fn len(&self) -> usize {
        self.starts[self.batches.len()]
    }

    fn batch_of(&self, row: usize) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }

    pub(super) fn time(&self, row: usize) -> i64 {
        let batch = self.batch_of(row);
        times(&self.batches[batch])[row - self.starts[batch]]
    }

    /// The last row that is no later than `time`, or else the first.
    fn at(&self, time: i64) -> usize {
        let batch = self.batches.partition_point(|batch| times(batch)[0] <= time).saturating_sub(1);
        self.starts[batch] + times(&self.batches[batch]).partition_point(|&it| it <= time).saturating_sub(1)
    }

    /// The rows within `range` at which a column has a sample, or a `known` one.
    fn samples(
        &self,
        column: usize,
        range: Range<usize>,
        known: bool,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let first = self.batch_of(range.start.max(self.starts[0]));
        let batches = first..self.starts.partition_point(|&start| start < range.end);
        batches.flat_map(move |batch| {
            let (cells, start) = (self.batches[batch].column(column), self.starts[batch]);
            let is_sample = has_sample(cells, known);
            let any = || (0..cells.len()).any(|row| is_sample(&row));
            let has_any =
                cells.null_count() < cells.len() && (!known || *self.known[batch][column].get_or_init(any));
            let rows = range.start.saturating_sub(start)..(range.end - start).min(cells.len());
            (if has_any { rows } else { 0..0 }).filter(is_sample).map(move |row| start + row)
        })
    }

    /// The first row by which every signal has had `count` more samples than at `row`.
    fn after(&self, row: usize, count: usize, known: bool) -> Option<usize> {
        let nth = |column| self.samples(column, row + 1..self.len(), known).nth(count.saturating_sub(1));
        self.columns
            .iter()
            .try_fold((row + 1).min(self.len() - 1), |latest, &column| Some(latest.max(nth(column)?)))
    }

    /// The last row from which every signal has `count` samples up to `row`.
    fn before(&self, row: usize, count: usize) -> Option<usize> {
        let nth = |column| self.samples(column, 0..row + 1, false).nth_back(count - 1);
        self.columns.iter().try_fold(row, |earliest, &column| Some(earliest.min(nth(column)?)))
    }

    /// A copy does not keep the other rows in memory.
    pub(super) fn copy(&self, range: Range<usize>) -> Excerpt {
        let (mut parts, mut next) = (Vec::new(), range.start);
        while next < range.end {
            let batch = self.batch_of(next);
            let end = range.end.min(self.starts[batch + 1]);
            parts.push(self.batches[batch].slice(next - self.starts[batch], end - next));
            next = end;
        }
        Excerpt(range.start, joined(&parts))
    }
}
