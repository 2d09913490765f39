//! Rows on their way to becoming a batch.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, UInt32Array, cast::AsArray, types::Int64Type};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{Field, Schema};

use crate::column;

/// A column with its name.
pub(crate) type Named = (Arc<str>, ArrayRef);

/// Columns in their final layouts, whose times may not be in order yet.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub(crate) times: ScalarBuffer<i64>,
    /// The same signals in all rows of a trace, in the same order.
    pub(crate) signals: Vec<Named>,
    /// The signals under a prefix, which may come and go.
    pub(crate) others: Vec<Named>,
}

impl Rows {
    /// Takes apart a batch that has `signals` requested signals.
    pub(crate) fn from_batch(batch: &RecordBatch, signals: usize) -> Self {
        let names = batch.schema_ref().fields().iter().map(|field| field.name().as_str().into());
        let mut columns = names.zip(batch.columns().iter().cloned()).skip(1);
        Self {
            times: times(batch).clone(),
            signals: columns.by_ref().take(signals).collect(),
            others: columns.collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.times.len()
    }

    /// The requested signals, and then the others.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &Named> {
        self.signals.iter().chain(&self.others)
    }

    /// The rows at `times`, with each column passed through `change`.
    pub(crate) fn map(
        &self,
        times: ScalarBuffer<i64>,
        mut change: impl FnMut(&ArrayRef) -> ArrayRef,
    ) -> Self {
        let mut map =
            |columns: &[Named]| columns.iter().map(|(name, column)| (name.clone(), change(column))).collect();
        Self { times, signals: map(&self.signals), others: map(&self.others) }
    }

    pub(crate) fn slice(&self, from: usize, rows: usize) -> Self {
        self.map(self.times.slice(from, rows), |column| column.slice(from, rows))
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Self {
        let indices = UInt32Array::from(rows.to_vec());
        self.map(rows.iter().map(|&row| self.times[row as usize]).collect(), |column| take(column, &indices))
    }

    /// Copies at least one part, end to end. Each column is freed as soon as it is copied.
    pub(crate) fn concat(parts: Vec<Self>) -> Self {
        let lengths: Vec<_> = parts.iter().map(Self::len).collect();
        let absent = || lengths.iter().map(|&rows| (None, rows)).collect::<Vec<_>>();
        let mut times = Vec::with_capacity(lengths.iter().sum());
        let mut columns: Vec<_> = parts[0].signals.iter().map(|(name, _)| (name.clone(), absent())).collect();
        let (signals, mut positions) = (columns.len(), foldhash::HashMap::default());
        for (index, part) in parts.into_iter().enumerate() {
            times.extend_from_slice(&part.times);
            for (position, (_, column)) in part.signals.into_iter().enumerate() {
                columns[position].1[index].0 = Some(column);
            }
            for (name, column) in part.others {
                let position = *positions.entry(name.clone()).or_insert_with(|| {
                    columns.push((name, absent()));
                    columns.len() - 1
                });
                columns[position].1[index].0 = Some(column);
            }
        }
        let mut columns = columns.into_iter().map(|(name, parts)| (name, column::concat(&parts)));
        Self {
            times: times.into(),
            signals: columns.by_ref().take(signals).collect(),
            others: columns.collect(),
        }
    }

    /// The rows as batches of at most `batch_rows`, without copying.
    pub(crate) fn into_batches(self, batch_rows: usize) -> impl Iterator<Item = RecordBatch> {
        let (rows, step) = (self.len(), batch_rows.max(1));
        let time: Named = ("time".into(), Arc::new(Int64Array::new(self.times, None)));
        let (fields, columns): (Vec<_>, _) = ([time].into_iter().chain(self.signals).chain(self.others))
            .enumerate()
            .map(|(index, (name, column))| {
                (Field::new(&*name, column.data_type().clone(), index > 0), column)
            })
            .unzip();
        let batch =
            RecordBatch::try_new(Arc::new(Schema::new(fields)), columns).expect("columns of one length");
        (0..rows).step_by(step).map(move |from| batch.slice(from, step.min(rows - from)))
    }
}

/// The given rows of a column. A null index gives a null.
pub(crate) fn take(column: &dyn Array, rows: &UInt32Array) -> ArrayRef {
    arrow_select::take::take(column, rows, None).expect("rows within the column")
}

/// The first column of a batch in the layout of [`Event::Rows`](crate::Event::Rows).
pub(crate) fn times(batch: &RecordBatch) -> &ScalarBuffer<i64> {
    batch.column(0).as_primitive::<Int64Type>().values()
}
