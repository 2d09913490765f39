//! A column of dates and a column of times of day, read as one.

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{ArrayRef, cast::AsArray};

use super::convert::{self, Fault};
use super::{Chunk, Chunks, Column, Pace, Table, Wish, first_cell};
use crate::cell::DecimalMark;
use crate::error::{Result, quote};
use crate::{Options, time};

/// Two columns of a table, with their first cells.
pub(super) struct Pair {
    date: usize,
    time: usize,
    first_date: Vec<u8>,
    /// The first date and time together.
    pub(super) first: Vec<u8>,
}

impl Pair {
    /// `None` unless `time` begins with a time of day, and `date` with something that has none.
    pub(super) fn new(table: &mut dyn Table, date: usize, time: usize) -> Option<Self> {
        let (first_date, first_time) = (first_cell(table, date)?, first_cell(table, time)?);
        let hours = first_time.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_time = (1..=2).contains(&hours) && first_time.get(hours) == Some(&b':');
        let is_date = !day(&first_date).contains(&b':') && first_date.iter().any(u8::is_ascii_digit);
        let first = [day(&first_date), b" ", &first_time].concat();
        (is_time && is_date).then_some(Self { date, time, first_date, first })
    }

    /// Whether the flags say how to read the two together.
    pub(super) fn is_readable(&self, options: &Options) -> bool {
        match &options.time_format {
            Some(pattern) => time::formatted(&self.first, pattern).is_some(),
            None => time::moment(&self.first).is_some(),
        }
    }
}

/// A date without the midnight that spreadsheets and pandas give it.
fn day(date: &[u8]) -> &[u8] {
    let date = date.trim_ascii();
    [&b" 00:00:00"[..], b"T00:00:00"].iter().find_map(|midnight| date.strip_suffix(*midnight)).unwrap_or(date)
}

/// A table whose time column has the date before each time.
pub(super) struct Dated {
    pub(super) table: Box<dyn Table>,
    pub(super) pair: Pair,
    /// If not, the times stay as they are, and a change of date is only reported.
    pub(super) is_joined: bool,
}

impl Table for Dated {
    fn columns(&self) -> &[Column] {
        self.table.columns()
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        self.table.discover(wish)
    }

    fn extent(&self, columns: &[usize]) -> Option<crate::slices::Extent> {
        self.table.extent(&[columns, &[self.pair.date]].concat())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        if columns.first() != Some(&self.pair.time) {
            return self.table.scan(columns, pace);
        }
        let names = [self.pair.date, self.pair.time].map(|at| self.columns()[at].name.clone());
        let (is_joined, first_date) = (self.is_joined, self.pair.first_date.clone());
        let join = move |chunk: &mut Chunk| -> Result<(), Fault> {
            let dates = convert::text_of(&chunk.columns.pop().expect("the dates are scanned"), &names[0])?;
            if is_joined {
                chunk.columns[0] = joined(&dates, &convert::text_of(&chunk.columns[0], &names[1])?);
            } else if dates.as_binary::<i32>().iter().flatten().any(|date| date.trim_ascii() != first_date) {
                chunk.warnings.push(format!(
                    "The date in column {} changes, and only the time of day was read. To read both, give their \
                     pattern, as in --time-format \"%d/%m/%Y %H:%M:%S\".",
                    quote(&names[0])
                ));
            }
            Ok(())
        };
        Ok(Box::new(self.table.scan(&[columns, &[self.pair.date]].concat(), pace)?.map(move |chunk| {
            let mut chunk = chunk?;
            join(&mut chunk).map_err(|fault| fault.1)?;
            Ok(chunk)
        })))
    }

    fn decimal_mark(&self) -> DecimalMark {
        self.table.decimal_mark()
    }

    fn warnings(&self) -> Vec<String> {
        self.table.warnings()
    }
}

/// A row that lacks either part is empty, so that a date alone never passes for its midnight.
fn joined(dates: &ArrayRef, times: &ArrayRef) -> ArrayRef {
    let (mut both, mut text) = (BinaryBuilder::new(), Vec::new());
    for (date, time) in dates.as_binary::<i32>().iter().zip(times.as_binary::<i32>()) {
        let parts = [day(date.unwrap_or_default()), b" ", time.unwrap_or_default().trim_ascii()];
        text.clear();
        parts.iter().for_each(|part| text.extend_from_slice(part));
        both.append_option(parts.iter().all(|part| !part.is_empty()).then_some(&text));
    }
    Arc::new(both.finish())
}
