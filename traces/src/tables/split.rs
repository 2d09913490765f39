//! A table's rows, dealt out to its traces and put in order.

use std::collections::VecDeque;

use arrow_array::{ArrayRef, cast::AsArray};
use foldhash::HashMap;

use super::convert::{self, Fault};
use crate::error::quote;
use crate::limits::{MAX_KEY_BYTES, MAX_KEYS};
use crate::order::{Order, SortedRows, Sorter, Tied};
use crate::rows::Rows;
use crate::{Aside, Cause, Event, Gap, Options, Problem, Request, Summary};

pub(crate) struct Split {
    batch_rows: usize,
    tied: Tied,
    numbers: HashMap<Box<[u8]>, usize>,
    traces: Vec<Trace>,
    /// The requested signals that are stored as 32-bit floats.
    float32: Vec<usize>,
    /// With `--sort`, the first holds all the rows until the last has come, and then the second.
    sorter: Option<Sorter>,
    sorted: Option<SortedRows>,
    /// The samples in a last row that was cut short, and its key if that is known.
    left_out: Option<(Rows, Option<Vec<u8>>)>,
    /// The traces that have ended.
    ended: usize,
    /// The first instants with a replaced sample in the first trace to end with any.
    pub(super) tied_instants: Vec<i64>,
}

#[derive(Default)]
struct Trace {
    key: Option<String>,
    rows: u64,
    order: Order,
    /// How many of the 32-bit signals it has been told of.
    float32: usize,
}

impl Split {
    pub(crate) fn new(options: &Options, request: &Request) -> Self {
        Self {
            batch_rows: request.batch_rows,
            tied: if request.keeps_ties { Tied::Kept } else { options.ties.into() },
            numbers: HashMap::default(),
            traces: Vec::new(),
            float32: Vec::new(),
            sorter: options.sort.then(Sorter::default),
            sorted: None,
            left_out: None,
            ended: 0,
            tied_instants: Vec::new(),
        }
    }

    /// Has every trace told, before its next rows, that this signal is stored as 32-bit floats.
    pub(crate) fn mark_float32(&mut self, signal: usize) {
        if !self.float32.contains(&signal) {
            self.float32.push(signal);
        }
    }

    /// Takes at least one row of the trace with this key. Either all rows have a key, or none.
    pub(crate) fn push(
        &mut self,
        rows: Rows,
        key: Option<&str>,
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        let number = self.number(key.map(str::as_bytes)).map_err(|problem| (0, problem))?;
        self.traces[number].rows += rows.len() as u64;
        match &mut self.sorter {
            Some(sorter) => sorter.push(&rows, |_| number).map_err(|problem| (0, problem)),
            None => self.push_in_order(number, rows, ready),
        }
    }

    /// The trace of each row, by its cell in the `--by` column `name`.
    pub(super) fn numbers(&mut self, name: &str, keys: &ArrayRef) -> Result<Vec<usize>, Fault> {
        let keys = convert::text_of(keys, name)?;
        let number = |(row, key): (usize, Option<&[u8]>)| {
            let key = key.ok_or_else(|| Problem::Empty(quote(name)));
            key.and_then(|key| self.number(Some(key))).map_err(|problem| (row, problem))
        };
        keys.as_binary::<i32>().iter().enumerate().map(number).collect()
    }

    /// Takes rows, each of the trace that [`Self::numbers`] gave it.
    pub(super) fn deal(
        &mut self,
        rows: &Rows,
        numbers: &[usize],
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        numbers.iter().for_each(|&number| self.traces[number].rows += 1);
        if let Some(sorter) = &mut self.sorter {
            return sorter.push(rows, |row| numbers[row]).map_err(|problem| (0, problem));
        }
        let mut dealt: Vec<u32> = (0..rows.len() as u32).collect();
        dealt.sort_by_key(|&row| numbers[row as usize]);
        for own in dealt.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            self.push_in_order(numbers[own[0] as usize], rows.take(own), ready)
                .map_err(|(row, problem)| (own[row] as usize, problem))?;
        }
        Ok(())
    }

    /// Takes the samples of an incomplete last row. They are not judged, but they were seen, so they
    /// are set aside at the last instant, where they put in doubt what they could have changed.
    pub(super) fn leave_out(&mut self, samples: Rows, key: Option<Vec<u8>>) {
        if samples.columns().any(|(_, column)| column.null_count() == 0) {
            self.left_out = Some((samples, key));
        }
    }

    fn number(&mut self, key: Option<&[u8]>) -> Result<usize, Problem> {
        let bytes = key.unwrap_or_default();
        if let Some(&number) = self.numbers.get(bytes) {
            return Ok(number);
        }
        let remedy = "check that it names the column that tells runs apart";
        if self.traces.len() == MAX_KEYS {
            return Err(Problem::limit(MAX_KEYS, "values of --by", remedy));
        }
        if bytes.len() > MAX_KEY_BYTES {
            return Err(Problem::limit(MAX_KEY_BYTES, "bytes in a value of --by", remedy));
        }
        self.numbers.insert(bytes.into(), self.traces.len());
        let key = key.map(|key| String::from_utf8_lossy(key).into());
        self.traces.push(Trace { key, order: Order::new(self.tied), ..Trace::default() });
        Ok(self.traces.len() - 1)
    }

    fn push_in_order(&mut self, number: usize, rows: Rows, ready: &mut VecDeque<Event>) -> Result<(), Fault> {
        let done = self.traces[number].order.push(rows)?;
        self.emit(number, done, ready);
        // A key may never come again, so it must not keep a whole chunk alive.
        if self.traces[number].key.is_some() && self.sorted.is_none() {
            let released = self.traces[number].order.release();
            self.emit(number, released, ready);
        }
        Ok(())
    }

    /// After the last row: adds some of the remaining events, and says whether there were any.
    pub(crate) fn finish_some(
        &mut self,
        common: &Summary,
        ready: &mut VecDeque<Event>,
    ) -> Result<bool, Problem> {
        let number = self.ended;
        if number == self.traces.len() {
            return if number == 0 { Err(Problem::NoRows) } else { Ok(false) };
        }
        if let Some(sorter) = self.sorter.take() {
            self.sorted = Some(sorter.sorted()?);
        }
        if let Some(sorted) = &mut self.sorted
            && let Some(rows) = sorted.next_of(number)?
        {
            self.push_in_order(number, rows, ready).map_err(|(_, problem)| problem)?;
            return Ok(true);
        }
        let rest = self.traces[number].order.finish();
        if let (Some((samples, key)), Some(rest)) = (&self.left_out, &rest)
            && key.as_ref().is_none_or(|key| self.numbers.get(&key[..]) == Some(&number))
        {
            let last = rest.times[rest.len() - 1];
            if self.tied == Tied::Kept {
                // The trace goes on in another file, so these samples have no instant to stand at.
                let seen = samples.columns().filter(|(_, column)| column.null_count() == 0);
                let gaps = seen.map(|(name, _)| Gap {
                    cause: Cause::Untimed,
                    name: name.clone(),
                    from: last,
                    to: last,
                });
                ready.extend(gaps.map(|gap| Event::Aside { trace: number, aside: Aside::Gap(gap) }));
            } else {
                self.traces[number].order.set_aside(Rows { times: vec![last].into(), ..samples.clone() });
            }
        }
        self.emit(number, rest, ready);
        let Trace { key, rows, order, .. } = std::mem::take(&mut self.traces[number]);
        let summary = Summary { key, rows, replaced: order.replaced, ..common.clone() };
        if self.tied_instants.is_empty() {
            self.tied_instants = order.tied_instants;
        }
        ready.push_back(Event::End { trace: number, summary });
        self.ended += 1;
        Ok(true)
    }

    fn emit(&mut self, number: usize, rows: Option<Rows>, ready: &mut VecDeque<Event>) {
        let trace = &mut self.traces[number];
        let untold = &self.float32[std::mem::replace(&mut trace.float32, self.float32.len())..];
        ready.extend(untold.iter().map(|&at| Event::Aside { trace: number, aside: Aside::Float32(at) }));
        ready.extend(trace.order.events(number, rows, self.batch_rows));
    }
}
