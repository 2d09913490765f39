//! Values with a state that are defined at every instant: `ago`, `latch`, `count` and `duration`.
//!
//! Each is a [`Machine`], which is shown its inputs wherever they have a step, and says when it
//! next changes without one. A formula comes to them as a [`Truths`] value.

mod ago;
mod count;
mod duration;
mod latch;
mod truths;

pub(super) use truths::Truths;

use super::rows::Rows;
use super::{Chunk, Clock, FOREVER, Inputs, Kernel, NEVER, Steps};
use crate::{AtEnd, Comparison};

/// A measure with its length in nanoseconds. With none, it goes over all the time so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Of a value.
    Ago(i64),
    /// Of a value and a truth.
    Latch,
    /// Of a truth.
    Count(Option<i64>),
    /// Of a truth. It is brought up to date wherever any input has a step, and at the last instant.
    Duration(Option<i64>),
    /// Of a truth and a number of seconds: 1 or 0, as the duration compares with that number.
    Lasts(Comparison, Option<i64>),
}

impl Measure {
    pub(super) fn kernel(self, inputs: usize, at_end: AtEnd) -> Box<dyn Kernel> {
        match self {
            Self::Ago(delay) => Driver::boxed(ago::Ago::new(delay), inputs, at_end),
            Self::Latch => Driver::boxed(latch::Latch::new(), inputs, at_end),
            Self::Count(width) => Driver::boxed(count::Count::new(width), inputs, at_end),
            Self::Duration(width) => Driver::boxed(duration::Duration::new(width), inputs, at_end),
            Self::Lasts(comparison, width) => {
                Driver::boxed(duration::Lasts::new(comparison, width), inputs, at_end)
            }
        }
    }
}

trait Machine: Send + Sync + 'static {
    /// Whether its value is always one of its first input's.
    const SELECTS: bool = false;
    /// Whether its value moves between the instants at which it is asked.
    const GROWS: bool = false;

    /// Its value at an instant, given its first and last inputs from then on, and whether the first
    /// has started. Instants increase, and none passes [`Self::next_change`].
    fn at(&mut self, time: i64, inputs: [f64; 2], has_started: bool) -> f64;

    /// The next instant at which it must be asked even if no input has a step, or [`NEVER`].
    fn next_change(&self) -> i64 {
        NEVER
    }

    fn held(&self) -> usize {
        0
    }
}

/// Gives a machine's changes, from its start to the last instant.
struct Driver<M> {
    rows: Rows,
    at_end: AtEnd,
    cursor: Cursor<M>,
}

struct Cursor<M> {
    machine: M,
    /// The latest instant at which it was asked, and its inputs there.
    time: i64,
    inputs: [f64; 2],
    /// The start of the first input, and of all.
    starts: [i64; 2],
    given: Option<u64>,
}

impl<M: Machine> Driver<M> {
    fn boxed(machine: M, inputs: usize, at_end: AtEnd) -> Box<dyn Kernel> {
        let cursor = Cursor { machine, time: -1, inputs: [f64::NAN; 2], starts: [NEVER; 2], given: None };
        Box::new(Self { rows: Rows::new(inputs), at_end, cursor })
    }
}

impl<M: Machine> Cursor<M> {
    #[inline(always)]
    fn next_change(&self) -> i64 {
        let ahead = |start: i64| if start > self.time { start } else { NEVER };
        self.machine.next_change().min(ahead(self.starts[0])).min(ahead(self.starts[1]))
    }

    #[inline(always)]
    fn run_through(&mut self, limit: i64, out: &mut Steps<f64>) {
        while self.next_change() <= limit {
            self.visit(self.next_change(), out);
        }
    }

    #[inline(always)]
    fn visit(&mut self, time: i64, out: &mut Steps<f64>) {
        let value = self.machine.at(time, self.inputs, time >= self.starts[0]);
        self.give(time, if time >= self.starts[1] { value } else { f64::NAN }, out);
    }

    #[inline(always)]
    fn give(&mut self, time: i64, value: f64, out: &mut Steps<f64>) {
        // Arithmetic leaves NaNs of several kinds, and only a symbol's bits mean anything.
        let value = if super::Symbol::is_known(value) { value } else { f64::NAN };
        self.time = time;
        if self.given.replace(value.to_bits()) != Some(value.to_bits()) {
            out.push(time, value);
        }
    }
}

impl<M: Machine> Kernel for Driver<M> {
    fn step(&mut self, inputs: Inputs, clock: Clock, chunk: &mut Chunk) {
        let (table, cursor, out) = (self.rows.feed(inputs, clock), &mut self.cursor, &mut chunk.numbers);
        let (last, columns) =
            (table.through.min(clock.now), [0, inputs.len() - 1].map(|at| table.column(at)));
        cursor.starts = [inputs.get(0).start, inputs.start()];
        for (row, &time) in table.times.iter().enumerate().take_while(|(_, time)| **time <= last) {
            cursor.run_through(time - 1, out);
            cursor.inputs = columns.map(|column| column[row]);
            cursor.visit(time, out);
        }
        cursor.run_through(last, out);
        out.through = if clock.closed { FOREVER } else { last };
        match M::GROWS && cursor.time < clock.now {
            true if clock.closed => cursor.visit(clock.now, out),
            true => out.through = last.min(clock.now - 1),
            false => {}
        }
        if clock.closed && self.at_end == AtEnd::Unknown {
            cursor.give(clock.now + 1, f64::NAN, out);
        }
        (chunk.start, chunk.is_float32) = (inputs.start(), M::SELECTS && inputs.get(0).is_float32);
        chunk.next_change = Some(cursor.next_change()).filter(|&time| time != NEVER);
    }

    fn held(&self) -> usize {
        self.rows.held() + self.cursor.machine.held()
    }
}
