//! Rows as they come, kept sparse until they are wanted as a batch.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::columns::Columns;
use crate::column::Texts;
use crate::rows::Rows;

/// A batch has at most so many slots for samples, or bytes of text.
const BATCH_WEIGHT: usize = 1 << 20;

/// A sample's value. NaN is unknown, for text as well.
pub(super) enum Cell {
    Number(f64),
    Text(Box<str>),
}

impl Cell {
    pub(super) const UNKNOWN: Self = Self::Number(f64::NAN);
}

pub(super) struct Table {
    times: Vec<i64>,
    /// By column: each sample with its row.
    cells: Vec<Vec<(usize, Cell)>>,
    most_rows: usize,
    text_bytes: usize,
}

impl Table {
    pub(super) fn new(columns: usize, batch_rows: usize) -> Self {
        let cells = (0..columns).map(|_| Vec::new()).collect();
        let most_rows = batch_rows.min(BATCH_WEIGHT / columns.max(1)).max(1);
        Self { times: Vec::new(), cells, most_rows, text_bytes: 0 }
    }

    pub(super) fn is_full(&self) -> bool {
        self.times.len() >= self.most_rows || self.text_bytes >= BATCH_WEIGHT
    }

    pub(super) fn start_row(&mut self, time: i64) {
        self.times.push(time);
    }

    /// Puts a sample in the last row, and gives the one that was there.
    #[inline]
    pub(super) fn put(&mut self, column: usize, cell: Cell) -> Option<Cell> {
        if let Cell::Text(text) = &cell {
            self.text_bytes += text.len();
        }
        let (row, cells) = (self.times.len() - 1, &mut self.cells[column]);
        if let Some((_, earlier)) = cells.last_mut().filter(|last| last.0 == row) {
            return Some(std::mem::replace(earlier, cell));
        }
        cells.push((row, cell));
        None
    }

    /// Empties it, and gives its rows if it had any.
    pub(super) fn take(&mut self, columns: &Columns) -> Option<RecordBatch> {
        let rows = self.times.len();
        let (mut signals, mut others) = (Vec::new(), Vec::new());
        for (index, (cells, column)) in self.cells.iter_mut().zip(&columns.all).enumerate() {
            let is_signal = index < columns.signals;
            if is_signal || !cells.is_empty() {
                let array = if column.is_text { texts(cells, rows) } else { numbers(cells, rows) };
                (if is_signal { &mut signals } else { &mut others }).push((Arc::clone(&column.name), array));
                cells.clear();
            }
        }
        self.text_bytes = 0;
        let times = std::mem::replace(&mut self.times, Vec::with_capacity(rows)).into();
        Rows { times, signals, others }.into_batches(rows).next()
    }
}

fn numbers(cells: &[(usize, Cell)], rows: usize) -> ArrayRef {
    let (mut values, mut valid) = (vec![0.0; rows], BooleanBufferBuilder::new(rows));
    valid.append_n(rows, false);
    for (row, cell) in cells {
        values[*row] = if let Cell::Number(number) = cell { *number } else { f64::NAN };
        valid.set_bit(*row, true);
    }
    Arc::new(Float64Array::new(values.into(), (cells.len() < rows).then(|| NullBuffer::new(valid.finish()))))
}

fn texts(cells: &[(usize, Cell)], rows: usize) -> ArrayRef {
    let (mut texts, mut done) = (Texts::default(), 0);
    for (row, cell) in cells {
        texts.skip(row - done);
        match cell {
            Cell::Text(text) => texts.push(text),
            Cell::Number(number) => texts.push_number(*number),
        }
        done = row + 1;
    }
    texts.skip(rows - done);
    texts.finish()
}
