//! Adds the masks' columns to batches, and finds from when the rows after an excerpt are right.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, RecordBatch, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::take::take;

use super::demands::Reach;

pub(super) fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

pub(super) struct Columns {
    /// The place of the first mask, after the time and the spec's signals, and their number.
    first: usize,
    masks: usize,
    /// The layout of the latest batch, and the same with the masks.
    schemas: Option<(SchemaRef, SchemaRef)>,
    nulls: ArrayRef,
}

impl Columns {
    pub(super) fn new(signals: usize, masks: usize) -> Self {
        Self { first: 1 + signals, masks, schemas: None, nulls: new_null_array(&DataType::Float64, 0) }
    }

    fn schema(&mut self, plain: &SchemaRef) -> SchemaRef {
        let widen = || {
            let mut fields = plain.fields().to_vec();
            let masks = (0..self.masks)
                .map(|mask| Arc::new(Field::new(format!("\0{mask}"), DataType::Float64, true)));
            fields.splice(self.first..self.first, masks);
            (plain.clone(), Arc::new(Schema::new(fields)))
        };
        let schemas = self.schemas.take().filter(|(known, _)| known == plain).unwrap_or_else(widen);
        self.schemas.insert(schemas).1.clone()
    }

    /// A batch with the masks. Each of `samples` is the instant of one, and its position.
    pub(super) fn widen(&mut self, batch: &RecordBatch, samples: &[(i64, usize)]) -> RecordBatch {
        let mut columns = batch.columns().to_vec();
        if !samples.is_empty() {
            let (old, mut all) = (times(batch), Vec::from_iter(samples.iter().map(|sample| sample.0)));
            all.extend(old);
            all.sort_unstable();
            all.dedup();
            let rows = UInt32Array::from_iter(
                all.iter().map(|time| old.binary_search(time).ok().map(|row| row as u32)),
            );
            columns
                .iter_mut()
                .skip(1)
                .for_each(|column| *column = take(column, &rows, None).expect("the rows are its own"));
            columns[0] = Arc::new(Int64Array::from(all));
        }
        let (times, rows) = (columns[0].as_primitive::<Int64Type>().clone(), columns[0].len());
        if self.nulls.len() < rows {
            self.nulls = new_null_array(&DataType::Float64, rows);
        }
        let mut masks = vec![self.nulls.slice(0, rows); self.masks];
        for &(time, mask) in samples {
            masks[mask] = Arc::new(Float64Array::from_iter(
                times.values().iter().map(|&it| (it == time).then_some(f64::NAN)),
            ));
        }
        columns.splice(self.first..self.first, masks);
        RecordBatch::try_new(self.schema(batch.schema_ref()), columns).expect("its columns are of one length")
    }

    /// A row with only the sample of the last mask. There has been a batch before.
    pub(super) fn last_row(&mut self, time: i64) -> RecordBatch {
        let schema = self.schemas.as_ref().expect("a trace has a row before its end").0.clone();
        let nulls = schema.fields().iter().skip(1).map(|field| new_null_array(field.data_type(), 1));
        let columns = [Arc::new(Int64Array::from(vec![time])) as ArrayRef].into_iter().chain(nulls).collect();
        self.widen(
            &RecordBatch::try_new(schema, columns).expect("its columns are of one length"),
            &[(time, self.masks - 1)],
        )
    }
}

/// Waits until some signals have had all the samples that a check can read back to.
pub(super) struct Wait {
    reach: Reach,
    /// Only samples after this instant count. The latest that has is at `reached`.
    after: i64,
    reached: i64,
    /// Each signal, with the samples that it has had in this round.
    signals: Vec<(usize, usize)>,
}

impl Wait {
    pub(super) fn new(reach: Reach, after: i64, signals: impl Iterator<Item = usize>) -> Self {
        Self { reach, after, reached: after, signals: signals.map(|signal| (signal, 0)).collect() }
    }

    /// Takes the next rows, and gives the instant from which the check can be judged, once that is known.
    pub(super) fn take(&mut self, batch: &RecordBatch) -> Option<i64> {
        let times = times(batch);
        while self.reach.rounds > 0 {
            for (signal, count) in &mut self.signals {
                let (column, first) =
                    (batch.column(*signal + 1), times.partition_point(|&time| time <= self.after));
                for row in
                    (first..times.len()).filter(|&row| column.is_valid(row)).take(self.reach.samples - *count)
                {
                    (*count, self.reached) = (*count + 1, self.reached.max(times[row]));
                }
            }
            if self.signals.iter().any(|&(_, count)| count < self.reach.samples) {
                return None;
            }
            self.signals.iter_mut().for_each(|(_, count)| *count = 0);
            self.after = self.reached.saturating_add(self.reach.behind);
            (self.reached, self.reach.rounds) = (self.after, self.reach.rounds - 1);
        }
        Some(self.after)
    }
}
