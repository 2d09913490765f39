//! A table's rows, dealt out to its traces and put in order.

use std::collections::VecDeque;

use arrow_array::{ArrayRef, cast::AsArray};
use foldhash::HashMap;

use super::CHUNK_ROWS;
use super::convert::{self, Fault};
use crate::error::quote;
use crate::limits::{MAX_KEY_BYTES, MAX_KEYS, MAX_SORTED_BYTES};
use crate::order::{self, Order};
use crate::rows::Rows;
use crate::{Event, Problem, Summary};

pub(super) struct Split {
    batch_rows: usize,
    numbers: HashMap<Box<[u8]>, usize>,
    traces: Vec<Trace>,
    /// With `--sort`: the bytes held so far.
    held: Option<usize>,
    /// The traces that have ended.
    ended: usize,
    /// The rest of the sorted rows of the next trace to end.
    sorted: Option<Box<dyn Iterator<Item = Rows> + Send>>,
}

#[derive(Default)]
struct Trace {
    key: Option<String>,
    rows: u64,
    order: Order,
    unsorted: Vec<Rows>,
}

impl Split {
    pub(super) fn new(sort: bool, batch_rows: usize) -> Self {
        let held = sort.then_some(0);
        Self { batch_rows, numbers: HashMap::default(), traces: Vec::new(), held, ended: 0, sorted: None }
    }

    /// Takes at least one row, with the name and the cells of the `--by` column if there is one.
    pub(super) fn push(
        &mut self,
        rows: Rows,
        keys: Option<(&str, &ArrayRef)>,
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        let Some((name, keys)) = keys else {
            self.traces.resize_with(1, Trace::default);
            return self.push_to(0, rows, ready);
        };
        let numbers = self.number(name, keys)?;
        let mut dealt: Vec<u32> = (0..rows.len() as u32).collect();
        dealt.sort_by_key(|&row| numbers[row as usize]);
        for own in dealt.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            let trace = numbers[own[0] as usize];
            self.push_to(trace, rows.take(own), ready)
                .map_err(|(row, problem)| (own[row] as usize, problem))?;
            // A key may never come again, so it must not keep a whole chunk alive.
            let released = self.traces[trace].order.release();
            self.emit(trace, released, ready);
        }
        Ok(())
    }

    /// The trace of each row.
    fn number(&mut self, name: &str, keys: &ArrayRef) -> Result<Vec<usize>, Fault> {
        let keys = convert::as_text(&convert::plain(keys, name)?, name)?;
        let number = |(row, key): (usize, Option<&[u8]>)| {
            let key = key.ok_or_else(|| (row, Problem::Empty(quote(name))))?;
            if let Some(&number) = self.numbers.get(key) {
                return Ok(number);
            }
            let remedy = "check that it names the column that tells runs apart";
            if self.traces.len() == MAX_KEYS {
                return Err((row, Problem::limit(MAX_KEYS, "values of --by", remedy)));
            }
            if key.len() > MAX_KEY_BYTES {
                return Err((row, Problem::limit(MAX_KEY_BYTES, "bytes in a value of --by", remedy)));
            }
            self.numbers.insert(key.into(), self.traces.len());
            self.traces.push(Trace { key: Some(String::from_utf8_lossy(key).into()), ..Trace::default() });
            Ok(self.traces.len() - 1)
        };
        keys.as_binary::<i32>().iter().enumerate().map(number).collect()
    }

    fn push_to(&mut self, number: usize, rows: Rows, ready: &mut VecDeque<Event>) -> Result<(), Fault> {
        let trace = &mut self.traces[number];
        trace.rows += rows.len() as u64;
        if let Some(held) = &mut self.held {
            *held += order::set_aside(&mut trace.unsorted, rows);
            if *held > MAX_SORTED_BYTES {
                let remedy = "sort the file beforehand, or split it";
                return Err((0, Problem::limit(MAX_SORTED_BYTES, "bytes of samples to --sort", remedy)));
            }
            return Ok(());
        }
        let done = trace.order.push(rows)?;
        self.emit(number, done, ready);
        Ok(())
    }

    /// After the last row: adds some of the remaining events, and says whether there were any.
    pub(super) fn finish_some(
        &mut self,
        common: &Summary,
        ready: &mut VecDeque<Event>,
    ) -> Result<bool, Problem> {
        let number = self.ended;
        let Some(trace) = self.traces.get_mut(number) else {
            return if number == 0 { Err(Problem::NoRows) } else { Ok(false) };
        };
        if !trace.unsorted.is_empty() {
            self.sorted = Some(Box::new(order::sorted(std::mem::take(&mut trace.unsorted), CHUNK_ROWS)));
        }
        if let Some(rows) = self.sorted.as_mut().and_then(Iterator::next) {
            let done = trace.order.push(rows).map_err(|(_, problem)| problem)?;
            self.emit(number, done, ready);
            return Ok(true);
        }
        let Trace { key, rows, mut order, .. } = std::mem::take(trace);
        self.emit(number, order.finish(), ready);
        let summary = Summary { key, rows, replaced: order.replaced, ..common.clone() };
        ready.push_back(Event::End { trace: number, summary });
        self.ended += 1;
        Ok(true)
    }

    fn emit(&self, trace: usize, rows: Option<Rows>, ready: &mut VecDeque<Event>) {
        let batches = rows.into_iter().flat_map(|rows| rows.into_batches(self.batch_rows));
        ready.extend(batches.map(|batch| Event::Rows { trace, batch }));
    }
}
