//! A table's rows, dealt out to its traces and put in order.
//!
//! Each trace that is open costs its reader some memory, so with [`Keys::InTurn`] only the first few
//! are given as they come. The rows of the others are gathered on disk, and given a trace at a time.

use std::collections::VecDeque;

use arrow_array::ArrayRef;

use super::convert::Fault;
use super::keys::{Numbers, is_consecutive};
use crate::order::{Order, SortedRows, Sorter, Tied};
use crate::rows::Rows;
use crate::{Aside, Cause, Event, Gap, Keys, Options, Problem, Request, Summary, time};

/// The traces that are open at a time, with [`Keys::InTurn`].
const MOST_OPEN: usize = 256;
/// With more than so many open, batches have at most so many rows, since each trace keeps its latest.
const MANY_OPEN: (usize, usize) = (16, 2_048);
/// So many of the first traces never end early. A table with only a few keys may well return to them.
const LASTING: usize = 4;

pub(crate) struct Split {
    batch_rows: usize,
    tied: Tied,
    numbers: Numbers,
    has_keys: bool,
    traces: Vec<Trace>,
    /// The requested signals that are stored as 32-bit floats.
    float32: Vec<usize>,
    sorts_all: bool,
    open: usize,
    most_open: usize,
    /// The first trace that may end early.
    lasting: usize,
    /// The first holds the gathered rows until the last has come, and then the second.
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
    state: State,
    rows: u64,
    order: Order,
    /// How many of the 32-bit signals it has been told of.
    float32: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    New,
    Open,
    /// With its latest instant.
    Gathered(i64),
    EndedEarly,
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
            sorts_all: options.sort,
            open: 0,
            most_open: if keys == Keys::Together { usize::MAX } else { MOST_OPEN },
            lasting: if keys == Keys::EndingEarly { LASTING } else { usize::MAX },
            sorter: None,
            sorted: None,
            left_out: None,
            ended: 0,
            tied_instants: Vec::new(),
        }
    }

    /// Makes it one of several, each of which gets a share of the keys.
    pub(super) fn share(&mut self, shares: usize) {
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
        let (mut dealt, mut gathered, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for (row, (&number, &time)) in numbers.iter().zip(&rows.times).enumerate() {
            match self.admit(number, &[time]) {
                Ok(true) => dealt.push(row as u32),
                Ok(false) => gathered.push(row as u32),
                Err((_, problem)) => {
                    faults.push((row, problem));
                    break;
                }
            }
        }
        dealt.sort_by_key(|&row| numbers[row as usize]);
        for own in dealt.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            let outcome = self.push_in_order(numbers[own[0] as usize], rows.take(own), ready);
            faults.extend(outcome.err().map(|(row, problem)| (own[row] as usize, problem)));
        }
        if !gathered.is_empty() {
            let number = |row: usize| numbers[gathered[row] as usize];
            self.sorter.get_or_insert_default().push(&rows.take(&gathered), number).map_err(|it| (0, it))?;
        }
        faults.into_iter().min_by_key(|(row, _)| *row).map_or(Ok(()), Err)
    }

    /// Takes rows of one trace. If the table `is_consecutive` there, a new trace ends the one before.
    pub(super) fn push_run(
        &mut self,
        number: usize,
        rows: Rows,
        is_consecutive: bool,
        ready: &mut VecDeque<Event>,
    ) -> Result<(), Fault> {
        if is_consecutive
            && number > self.lasting
            && (self.traces[number - 1].state, self.traces[number].state) == (State::Open, State::New)
        {
            let rest = self.traces[number - 1].order.finish();
            self.end(number - 1, rest, Summary { is_early: true, ..Summary::default() }, ready);
            (self.traces[number - 1].state, self.open) = (State::EndedEarly, self.open - 1);
        }
        match self.admit(number, &rows.times)? {
            true => self.push_in_order(number, rows, ready),
            false => self.sorter.get_or_insert_default().push(&rows, |_| number).map_err(|it| (0, it)),
        }
    }

    /// Counts a trace's next rows, and says whether they are given at once.
    #[inline]
    fn admit(&mut self, number: usize, times: &[i64]) -> Result<bool, Fault> {
        let trace = &mut self.traces[number];
        trace.rows += times.len() as u64;
        if trace.state == State::New {
            let has_room = !self.sorts_all && self.open < self.most_open;
            trace.state = if has_room { State::Open } else { State::Gathered(i64::MIN) };
            self.open += usize::from(has_room);
        }
        match &mut trace.state {
            State::EndedEarly => Err((0, Problem::KeyReturns)),
            State::Gathered(_) if self.sorts_all => Ok(false),
            State::Gathered(latest) => {
                for (row, &time) in times.iter().enumerate() {
                    if time < *latest {
                        return Err((row, Problem::Backwards(time::seconds(latest.abs_diff(time)))));
                    }
                    *latest = time;
                }
                Ok(false)
            }
            State::New | State::Open => Ok(true),
        }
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
        if self.has_keys && self.sorted.is_none() {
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
        self.open -= usize::from(self.traces[number].state == State::Open);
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
        let most = if self.open > MANY_OPEN.0 { MANY_OPEN.1 } else { usize::MAX };
        ready.extend(trace.order.events(number, rows, self.batch_rows.min(most)));
    }
}
