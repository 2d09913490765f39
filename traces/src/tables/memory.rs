//! Arrow batches that are already in memory.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::Pace;
use super::nested::{Batches, Columnar, Leaf};
use crate::Problem;
use crate::error::Result;

pub(crate) struct InMemory(Arc<[RecordBatch]>);

impl InMemory {
    pub(crate) fn new(batches: &Arc<[RecordBatch]>) -> Result<Self> {
        let first = batches.first().ok_or(Problem::NoRows)?;
        if batches.iter().any(|batch| batch.schema_ref().fields() != first.schema_ref().fields()) {
            Err(Problem::Malformed("its batches have different columns; give them one schema".to_owned()))?;
        }
        Ok(Self(batches.clone()))
    }
}

impl Columnar for InMemory {
    fn schema(&self) -> SchemaRef {
        self.0[0].schema()
    }

    fn batches(&self, _: &[Leaf], pace: &Pace) -> Result<Batches> {
        let Pace { rows, progress, slice, .. } = pace.clone();
        let (start, end) = slice.map_or((0, usize::MAX), |slice| (slice.start as usize, slice.end as usize));
        let mut before = 0;
        let batches = Vec::from_iter(self.0.iter().filter_map(|batch| {
            let (from, to) = (start.saturating_sub(before), end.saturating_sub(before).min(batch.num_rows()));
            before += batch.num_rows();
            (from < to).then(|| batch.slice(from, to - from))
        }));
        progress.expect(batches.iter().map(|batch| batch.num_rows() as u64).sum());
        let slices = batches.into_iter().flat_map(move |batch| slices(batch, rows));
        Ok(Box::new(slices.inspect(move |slice| progress.advance(slice.num_rows() as u64)).map(Ok)))
    }

    fn edges(&self, _: &[Leaf]) -> Option<Vec<u64>> {
        Some(vec![0, self.0.iter().map(|batch| batch.num_rows() as u64).sum()])
    }
}

/// A batch in parts of at most `rows`, without copying.
pub(super) fn slices(batch: RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    (0..batch.num_rows()).step_by(rows).map(move |from| batch.slice(from, rows.min(batch.num_rows() - from)))
}
