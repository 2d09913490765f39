//! One trace's rows as they come, kept sparse until they are wanted as a batch.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};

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
}

/// A column, and its value.
pub(super) type Sample = (usize, Cell);

/// About how many bytes a message's samples take.
pub(super) fn weight(samples: &[Sample]) -> usize {
    let text = |(_, cell): &Sample| if let Cell::Text(text) = cell { text.len() } else { 0 };
    size_of::<Sample>() + size_of_val(samples) + samples.iter().map(text).sum::<usize>()
}

#[derive(Default)]
pub(super) struct Buffer {
    times: Vec<i64>,
    /// Each with its row, in the order of rows.
    samples: Vec<(usize, Sample)>,
    /// The samples that a later one of the same instant replaced, in the rows taken so far.
    pub(super) replaced: u64,
}

impl Buffer {
    pub(super) fn len(&self) -> usize {
        self.times.len()
    }

    /// Adds to the last row if `time` is its own, and otherwise starts one.
    pub(super) fn push(&mut self, time: i64, samples: &[Sample]) {
        if self.times.last() != Some(&time) {
            self.times.push(time);
        }
        let row = self.times.len() - 1;
        self.samples.extend(samples.iter().map(|sample| (row, sample.clone())));
    }

    /// Empties it. Its memory goes too, or a large fleet would keep the most that each key ever had.
    pub(super) fn take(&mut self, columns: &Columns) -> Rows {
        let (times, samples) = (std::mem::take(&mut self.times), std::mem::take(&mut self.samples));
        let mut signals = vec![vec![None; times.len()]; columns.signals];
        let mut others = BTreeMap::new();
        for (row, (column, cell)) in &samples {
            match signals.get_mut(*column) {
                Some(cells) => self.replaced += u64::from(cells[*row].replace(cell).is_some()),
                None => others.entry(*column).or_insert_with(|| vec![None; times.len()])[*row] = Some(cell),
            }
        }
        let named = |(column, cells): (usize, Vec<Option<&Cell>>)| {
            (Arc::clone(&columns.all[column].name), array(&cells, columns.all[column].kind))
        };
        Rows {
            signals: signals.into_iter().enumerate().map(named).collect(),
            others: others.into_iter().map(named).collect(),
            times: times.into(),
        }
    }
}

fn array(cells: &[Option<&Cell>], kind: Kind) -> ArrayRef {
    let has_text = || cells.iter().any(|cell| matches!(cell, Some(Cell::Text(_))));
    if kind != Kind::Text && !(kind == Kind::Any && has_text()) {
        let number =
            |cell: &Option<&Cell>| if let Some(Cell::Number(number)) = cell { Some(*number) } else { None };
        return Arc::new(cells.iter().map(number).collect::<Float64Array>());
    }
    let mut texts = Texts::default();
    for cell in cells {
        match cell {
            Some(Cell::Text(text)) => texts.push(text),
            Some(Cell::Number(number)) => texts.push_number(*number),
            None => texts.skip(1),
        }
    }
    texts.finish()
}
