//! One trace's rows as they come, a column at a time, kept sparse until they are wanted as a batch.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::columns::Columns;
use crate::Kind;
use crate::column::Texts;
use crate::rows::Rows;

/// A sample's value. NaN is unknown, for text as well.
#[derive(Clone, Debug)]
pub(super) enum Cell {
    Number(f64),
    Text(Arc<str>),
}

impl Cell {
    pub(super) const UNKNOWN: Self = Self::Number(f64::NAN);

    pub(super) fn is_known(&self) -> bool {
        !matches!(self, Self::Number(number) if number.is_nan())
    }

    /// The bytes of its text.
    pub(super) fn length(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 0 }
    }
}

/// A column, and its value.
pub(super) type Sample = (usize, Cell);

/// About how many bytes a message's samples take.
pub(super) fn weight(samples: &[Sample]) -> usize {
    size_of_val(samples) + samples.iter().map(|(_, cell)| cell.length()).sum::<usize>()
}

/// What a cell of the last row is, which decides what another of that instant does to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Standing {
    /// A message's own.
    #[default]
    Sample,
    /// A value to start from, or an outage's unknown. A sample takes its place.
    Filler,
    /// The unknown of a message that was dropped.
    Dropped,
}

/// The cells of one column.
#[derive(Default)]
struct Cells {
    rows: Vec<u32>,
    /// One for each of `rows`.
    numbers: Vec<f64>,
    /// Those that are text, each with its position in `rows`.
    texts: Vec<(usize, Arc<str>)>,
    /// Of the last.
    standing: Standing,
}

#[derive(Default)]
pub(super) struct Buffer {
    times: Vec<i64>,
    /// By column, for the requested signals. Those at the end may be absent.
    signals: Vec<Cells>,
    others: BTreeMap<usize, Cells>,
}

impl Buffer {
    pub(super) fn len(&self) -> usize {
        self.times.len()
    }

    /// Starts a row at `time`, unless the last row is there.
    #[inline]
    pub(super) fn reach(&mut self, time: i64) {
        if self.times.last() != Some(&time) {
            self.times.push(time);
        }
    }

    #[inline]
    fn cells(&mut self, column: usize, columns: &Columns) -> &mut Cells {
        if column >= columns.signals {
            return self.others.entry(column).or_default();
        }
        if self.signals.is_empty() {
            self.signals.resize_with(columns.signals, Cells::default);
        }
        &mut self.signals[column]
    }

    /// What the last row has in `column`.
    pub(super) fn standing(&mut self, column: usize, columns: &Columns) -> Option<Standing> {
        let row = self.times.len().checked_sub(1)? as u32;
        let cells = self.cells(column, columns);
        (cells.rows.last() == Some(&row)).then_some(cells.standing)
    }

    /// Puts a cell in the last row, and gives what was there.
    #[inline]
    pub(super) fn put(
        &mut self,
        (column, cell): &Sample,
        standing: Standing,
        columns: &Columns,
    ) -> Option<(Cell, Standing)> {
        let row = (self.times.len() - 1) as u32;
        let cells = self.cells(*column, columns);
        let before = (cells.rows.last() == Some(&row)).then(|| (cells.pop(), cells.standing));
        cells.numbers.push(match cell {
            Cell::Number(number) => *number,
            Cell::Text(text) => {
                cells.texts.push((cells.rows.len(), Arc::clone(text)));
                f64::NAN
            }
        });
        cells.rows.push(row);
        cells.standing = standing;
        before
    }

    /// Adds a sample at `time`, in a further row of that time if the last one has its column.
    pub(super) fn add(&mut self, time: i64, sample: &Sample, columns: &Columns) {
        if self.times.last() != Some(&time) || self.standing(sample.0, columns).is_some() {
            self.times.push(time);
        }
        self.put(sample, Standing::Sample, columns);
    }

    /// Empties it. Its memory goes too, or a large fleet would keep the most that each key ever had.
    pub(super) fn take(&mut self, columns: &Columns) -> Rows {
        let Self { times, mut signals, others } = std::mem::take(self);
        signals.resize_with(columns.signals, Cells::default);
        let named = |(column, cells): (usize, Cells)| {
            (Arc::clone(&columns.all[column].name), cells.array(times.len(), columns.all[column].kind))
        };
        Rows {
            signals: signals.into_iter().enumerate().map(named).collect(),
            others: others.into_iter().filter(|(_, cells)| !cells.rows.is_empty()).map(named).collect(),
            times: times.into(),
        }
    }
}

impl Cells {
    #[cold]
    fn pop(&mut self) -> Cell {
        self.rows.pop();
        let number = self.numbers.pop().expect("a number for each row");
        match self.texts.pop_if(|(position, _)| *position == self.rows.len()) {
            Some((_, text)) => Cell::Text(text),
            None => Cell::Number(number),
        }
    }

    fn array(self, rows: usize, kind: Kind) -> ArrayRef {
        if kind == Kind::Text || (kind == Kind::Any && !self.texts.is_empty()) {
            return self.text_array(rows);
        }
        if self.rows.len() == rows {
            return Arc::new(Float64Array::from(self.numbers));
        }
        let (mut numbers, mut valid) = (vec![0.0; rows], BooleanBufferBuilder::new(rows));
        valid.append_n(rows, false);
        for (row, number) in self.rows.into_iter().zip(self.numbers) {
            numbers[row as usize] = number;
            valid.set_bit(row as usize, true);
        }
        Arc::new(Float64Array::new(numbers.into(), Some(NullBuffer::new(valid.finish()))))
    }

    fn text_array(self, rows: usize) -> ArrayRef {
        let (mut array, mut texts, mut filled) = (Texts::default(), self.texts.iter().peekable(), 0);
        for (position, (row, number)) in self.rows.into_iter().zip(self.numbers).enumerate() {
            array.skip(row as usize - filled);
            match texts.next_if(|text| text.0 == position) {
                Some((_, text)) => array.push(text),
                None => array.push_number(number),
            }
            filled = row as usize + 1;
        }
        array.skip(rows - filled);
        array.finish()
    }
}
