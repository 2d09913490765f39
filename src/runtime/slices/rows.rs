//! Finds rows in a slice, by their times and by the samples that they have.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_select::concat::concat_batches;
use tracegate_traces::Event;

/// The rows of a slice, numbered across its batches. There is at least one.
pub(super) struct Rows {
    batches: Vec<RecordBatch>,
    /// The first row of each batch, and then the number of rows.
    starts: Vec<usize>,
    /// The columns of the signals that are read.
    columns: Vec<usize>,
}

fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

fn is_known(column: &dyn Array, row: usize) -> bool {
    match column.as_dictionary_opt::<Int32Type>() {
        Some(texts) => texts.key(row).is_some_and(|key| texts.values().is_valid(key)),
        None => column.is_valid(row) && !column.as_primitive::<Float64Type>().value(row).is_nan(),
    }
}

impl Rows {
    pub(super) fn new(events: &[Event], reads: &[bool]) -> Option<Self> {
        let batch =
            |event: &Event| if let Event::Rows { batch, .. } = event { Some(batch.clone()) } else { None };
        let (batches, mut starts) = (Vec::from_iter(events.iter().filter_map(batch)), vec![0]);
        batches.iter().for_each(|batch| starts.push(starts[starts.len() - 1] + batch.num_rows()));
        let columns = (0..reads.len()).filter(|&signal| reads[signal]).map(|signal| signal + 1).collect();
        (!batches.is_empty()).then_some(Self { batches, starts, columns })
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
    pub(super) fn at(&self, time: i64) -> usize {
        let batch = self.batches.partition_point(|batch| times(batch)[0] <= time).saturating_sub(1);
        self.starts[batch] + times(&self.batches[batch]).partition_point(|&it| it <= time).saturating_sub(1)
    }

    /// The rows within `range` at which a column has a sample, or one that `is_known`.
    fn samples(
        &self,
        column: usize,
        range: Range<usize>,
        known: bool,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let batches =
            self.batches.iter().zip(&self.starts).map(move |(batch, &start)| (batch.column(column), start));
        batches.filter(|(cells, _)| cells.null_count() < cells.len()).flat_map(move |(cells, start)| {
            let has_sample =
                move |&row: &usize| cells.is_valid(row - start) && (!known || is_known(cells, row - start));
            (range.start.max(start)..range.end.min(start + cells.len())).filter(has_sample)
        })
    }

    /// The first row by which every signal has had `count` more samples than at `row`.
    pub(super) fn after(&self, row: usize, count: usize, known: bool) -> Option<usize> {
        let nth = |column| self.samples(column, row + 1..self.len(), known).nth(count.saturating_sub(1));
        self.columns
            .iter()
            .try_fold((row + 1).min(self.len() - 1), |latest, &column| Some(latest.max(nth(column)?)))
    }

    /// The last row from which every signal has `count` samples up to `row`.
    pub(super) fn before(&self, row: usize, count: usize) -> Option<usize> {
        let nth = |column| self.samples(column, 0..row + 1, false).nth_back(count - 1);
        self.columns.iter().try_fold(row, |earliest, &column| Some(earliest.min(nth(column)?)))
    }

    /// The rows that are in any of `ranges`. They are copied, so that they do not keep the others in memory.
    pub(super) fn keep(self, mut ranges: Vec<Range<usize>>) -> Vec<RecordBatch> {
        ranges.sort_by_key(|range| range.start);
        let (mut kept, mut next) = (Vec::new(), 0);
        for range in ranges {
            next = next.max(range.start);
            while next < range.end {
                let batch = self.batch_of(next);
                let end = range.end.min(self.starts[batch + 1]);
                kept.push(self.batches[batch].slice(next - self.starts[batch], end - next));
                next = end;
            }
        }
        let joined = |alike: &[RecordBatch]| match concat_batches(alike[0].schema_ref(), alike) {
            Ok(batch) => vec![batch],
            Err(_) => alike.to_vec(),
        };
        kept.chunk_by(|a, b| a.schema_ref() == b.schema_ref()).flat_map(joined).collect()
    }
}
