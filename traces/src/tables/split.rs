//! A table's rows, dealt out to its traces and put in order.
//!
//! Each trace that is open costs its reader some memory, so with [`Keys::InTurn`] only a few may be.
//! Once there are more, all further rows are gathered, and given a trace at a time at the end.

use std::collections::VecDeque;

use arrow_array::ArrayRef;

use super::convert::Fault;
use super::keys::{Numbers, is_consecutive};
use crate::order::{Gatherer, Order, SortedRows, Sorter, Tied};
use crate::rows::Rows;
use crate::{Aside, Cause, Event, Gap, Keys, Options, Problem, Request, Summary};

/// The traces that are open at a time, with [`Keys::InTurn`].
const MOST_OPEN: usize = 16;
/// So many of the first traces never end early. A table with only a few keys may well return to them.
const LASTING: usize = 2;

pub(crate) struct Split {
    batch_rows: usize,
    tied: Tied,
    numbers: Numbers,
    has_keys: bool,
    traces: Vec<Trace>,
    /// The requested signals that are stored as 32-bit floats.
    float32: Vec<usize>,
    ended_early: usize,
    most_open: usize,
    /// The first trace that may end early.
    lasting: usize,
    shares: usize,
    gatherer: Option<Gatherer>,
    /// With `--sort`, the first holds all the rows until the last has come, and then the second.
    sorter: Option<Sorter>,
    sorted: Option<SortedRows>,
    /// The samples in a last row that was cut short, and its key if that is known.
    left_out: Option<(Rows, Option<Vec<u8>>)>,
    /// The traces that have had their last end.
    ended: usize,
    /// The first instants with a replaced sample in the first trace to end with any.
    pub(super) tied_instants: Vec<i64>,
}

#[derive(Default)]
struct Trace {
    /// Its first and latest instants.
    span: Option<(i64, i64)>,
    has_ended: bool,
    rows: u64,
    order: Order,
    /// How many of the 32-bit signals it has been told of.
    float32: usize,
}

impl Trace {
    /// Counts its next rows. Gathered rows lose their places, so their faults are found here.
    #[inline]
    fn admit(&mut self, times: &[i64], is_gathered: bool) -> Result<(), Fault> {
        if self.has_ended {
            return Err((0, Problem::KeyReturns));
        }
        self.rows += times.len() as u64;
        let (first, latest) = self.span.get_or_insert((times[0], times[0]));
        for (row, &time) in times.iter().enumerate().take_while(|_| is_gathered) {
            Order::check(*first, std::mem::replace(latest, time), time).map_err(|problem| (row, problem))?;
        }
        *latest = times[times.len() - 1];
        Ok(())
    }
}

impl Split {
    pub(crate) fn new(options: &Options, request: &Request) -> Self {
        let keys = if request.keeps_ties { Keys::Together } else { request.keys };
        Self {
            batch_rows: request.batch_rows,
            tied: if request.keeps_ties { Tied::Kept } else { options.ties.into() },
            numbers: Numbers::default(),
            has_keys: false,
            traces: Vec::new(),
            float32: Vec::new(),
            ended_early: 0,
            most_open: if keys == Keys::Together { usize::MAX } else { MOST_OPEN },
            lasting: if keys == Keys::EndingEarly { LASTING } else { usize::MAX },
            shares: 1,
            gatherer: None,
            sorter: options.sort.then(Sorter::default),
            sorted: None,
            left_out: None,
            ended: 0,
            tied_instants: Vec::new(),
        }
    }

    /// Makes it one of several, each of which gets a share of the keys.
    pub(super) fn share(&mut self, shares: usize) {
        self.shares = shares;
        self.numbers.most = self.numbers.most.min(2 * self.numbers.most / shares);
        self.lasting = if self.lasting == LASTING { LASTING / shares } else { self.lasting };
    }

    pub(super) fn is_empty(&self) -> bool {
        self.traces.is_empty()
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
        self.push_run(number, rows, false, ready)
    }

    /// Counts rows of the only trace that it will not be given.
    pub(super) fn count_unseen(&mut self, rows: u64) {
        self.traces[0].rows += rows;
    }

    pub(super) fn number(&mut self, key: Option<&[u8]>) -> Result<usize, Problem> {
        let number = self.numbers.of(key.unwrap_or_default())?;
        self.make_room(key.is_some());
        Ok(number)
    }

    /// The trace of each row, by its cell in the `--by` column `name`.
    pub(super) fn numbers(&mut self, name: &str, keys: &ArrayRef) -> Result<Vec<usize>, Fault> {
        self.numbers.of_rows(name, keys).inspect(|_| self.make_room(true))
    }

    fn make_room(&mut self, has_keys: bool) {
        let new = || Trace { order: Order::new(self.tied), ..Trace::default() };
        self.traces.resize_with(self.numbers.keys.len(), new);
        self.has_keys = has_keys;
    }

    /// Takes rows, each of the trace that [`Self::numbers`] gave it. Of several faults it names the first.
    pub(super) fn deal(
        &mut self,
        rows: &Rows,
        numbers: &[usize],
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        if is_consecutive(numbers) {
            let mut from = 0;
            for run in numbers.chunk_by(|a, b| a == b) {
                self.push_run(run[0], rows.slice(from, run.len()), true, ready)
                    .map_err(|(row, problem)| (from + row, problem))?;
                from += run.len();
            }
            return Ok(());
        }
        if let Some(sorter) = &mut self.sorter {
            numbers.iter().for_each(|&number| self.traces[number].rows += 1);
            return sorter.push(rows, |row| numbers[row]).map_err(|problem| (0, problem));
        }
        for (row, (&number, &time)) in numbers.iter().zip(&rows.times).enumerate() {
            self.traces[number].admit(&[time], true).map_err(|(_, problem)| (row, problem))?;
        }
        if let Some(gatherer) = self.gatherer(self.traces.len()) {
            return gatherer.push(rows.clone(), numbers.iter().copied()).map_err(|problem| (0, problem));
        }
        let mut dealt = Vec::from_iter(0..rows.len() as u32);
        dealt.sort_by_key(|&row| numbers[row as usize]);
        for own in dealt.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            self.push_in_order(numbers[own[0] as usize], rows.take(own), ready)
                .map_err(|(row, problem)| (own[row] as usize, problem))?;
        }
        Ok(())
    }

    /// Takes rows of one trace. If the table `is_consecutive` there, a new trace ends the one before.
    pub(super) fn push_run(
        &mut self,
        number: usize,
        rows: Rows,
        is_consecutive: bool,
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        if let Some(sorter) = &mut self.sorter {
            self.traces[number].rows += rows.len() as u64;
            return sorter.push(&rows, |_| number).map_err(|problem| (0, problem));
        }
        if is_consecutive && self.gatherer.is_none() && number > self.lasting && self.traces[number].rows == 0
        {
            let rest = self.traces[number - 1].order.finish();
            self.end(number - 1, rest, Summary { is_early: true, ..Summary::default() }, ready);
            (self.traces[number - 1].has_ended, self.ended_early) = (true, self.ended_early + 1);
        }
        let is_gathered = self.gatherer(number + 1).is_some();
        self.traces[number].admit(&rows.times, is_gathered)?;
        let numbers = std::iter::repeat_n(number, rows.len());
        match &mut self.gatherer {
            Some(gatherer) => gatherer.push(rows, numbers).map_err(|problem| (0, problem)),
            None => self.push_in_order(number, rows, ready),
        }
    }

    /// There is one from the time when so many `traces` have begun that too many would be open.
    fn gatherer(&mut self, traces: usize) -> Option<&mut Gatherer> {
        if traces.saturating_sub(self.ended_early) > self.most_open {
            self.gatherer.get_or_insert_with(|| Gatherer::new(self.shares));
        }
        self.gatherer.as_mut()
    }

    /// Takes the samples of an incomplete last row. They are not judged, but they were seen, so they
    /// are set aside at the last instant, where they put in doubt what they could have changed.
    pub(super) fn leave_out(&mut self, samples: Rows, key: Option<Vec<u8>>) {
        if samples.columns().any(|(_, column)| column.null_count() == 0) {
            self.left_out = Some((samples, key));
        }
    }

    fn push_in_order(&mut self, number: usize, rows: Rows, ready: &mut VecDeque<Event>) -> Result<(), Fault> {
        let done = self.traces[number].order.push(rows)?;
        self.emit(number, done, ready);
        // A key may never come again, so it must not keep a whole chunk alive.
        if self.has_keys && self.sorted.is_none() && self.gatherer.is_none() {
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
        let waiting = match (&mut self.sorted, &mut self.gatherer) {
            (Some(sorted), _) => sorted.next_of(number)?,
            (_, Some(gatherer)) => gatherer.next_of(number)?,
            _ => None,
        };
        if let Some(rows) = waiting {
            self.push_in_order(number, rows, ready).map_err(|(_, problem)| problem)?;
            return Ok(true);
        }
        let rest = self.traces[number].order.finish();
        if let Some((samples, key)) = &self.left_out
            && key.as_ref().is_none_or(|key| key[..] == self.numbers.keys[number][..])
        {
            let last = rest.as_ref().map(|rest| rest.times[rest.len() - 1]).ok_or(Problem::KeyReturns)?;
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
        self.end(number, rest, common.clone(), ready);
        self.ended += 1;
        Ok(true)
    }

    fn end(&mut self, number: usize, rest: Option<Rows>, common: Summary, ready: &mut VecDeque<Event>) {
        if rest.is_some() {
            self.emit(number, rest, ready);
        }
        let Trace { rows, order, .. } = &mut self.traces[number];
        let key = self.has_keys.then(|| String::from_utf8_lossy(&self.numbers.keys[number]).into());
        let tied_instants = std::mem::take(&mut order.tied_instants);
        if self.tied_instants.is_empty() {
            self.tied_instants = tied_instants;
        }
        let summary = Summary { key, rows: *rows, replaced: order.replaced, ..common };
        ready.push_back(Event::End { trace: number, summary });
    }

    fn emit(&mut self, number: usize, rows: Option<Rows>, ready: &mut VecDeque<Event>) {
        let trace = &mut self.traces[number];
        let untold = &self.float32[std::mem::replace(&mut trace.float32, self.float32.len())..];
        ready.extend(untold.iter().map(|&at| Event::Aside { trace: number, aside: Aside::Float32(at) }));
        ready.extend(trace.order.events(number, rows, self.batch_rows));
    }
}
