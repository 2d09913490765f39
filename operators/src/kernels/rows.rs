//! Brings any number of values onto one time axis.

mod tick;

use super::ranges::Range;
use super::steps::Queue;
use super::{Chunk, Clock, FOREVER, Inputs, Kernel};

/// Holds back the values that are ahead of the others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    waiting: Vec<Queue<f64>>,
    /// Each value at `through`.
    current: Vec<f64>,
    /// The inputs before this one are read, but their steps make no rows.
    first_driver: usize,
    /// Whether the next round makes a row at its first instant, steps or none.
    restate: bool,
    through: i64,
    times: Vec<i64>,
    columns: Vec<Vec<f64>>,
}

/// Some values at the same times.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub(crate) times: &'a [i64],
    pub(crate) through: i64,
    columns: Columns<'a>,
}

#[derive(Clone, Copy)]
enum Columns<'a> {
    Borrowed(Inputs<'a>),
    Merged(&'a [Vec<f64>]),
}

impl<'a> Table<'a> {
    #[inline(always)]
    pub(crate) fn column(&self, index: usize) -> &'a [f64] {
        match self.columns {
            Columns::Borrowed(inputs) => &inputs.get(index).numbers.values,
            Columns::Merged(columns) => &columns[index],
        }
    }

    /// The range of a block of a column, if that is at hand.
    #[inline]
    pub(crate) fn range(&self, index: usize, block: usize) -> Option<Range> {
        match self.columns {
            Columns::Borrowed(inputs) => inputs.get(index).ranges()[block],
            Columns::Merged(_) => None,
        }
    }
}

impl Rows {
    pub(crate) fn new(inputs: usize) -> Self {
        Self {
            waiting: vec![Queue::default(); inputs],
            current: vec![f64::NAN; inputs],
            columns: vec![Vec::new(); inputs],
            // With no input there is no first step to make the first row.
            restate: inputs == 0,
            through: -1,
            ..Self::default()
        }
    }

    /// A row for each instant at which an input has a step, as far as all are known.
    #[inline(always)]
    pub(crate) fn feed<'a>(&'a mut self, inputs: Inputs<'a>, clock: Clock) -> Table<'a> {
        if !self.restate && inputs.len() > 0 && self.first_driver == 0 {
            let Chunk { numbers: first, is_every_row, .. } = inputs.get(0);
            let alike = |other: &Chunk| {
                other.numbers.through == first.through
                    && (*is_every_row && other.is_every_row || other.numbers.times == first.times)
            };
            if inputs.len() == 1 || (self.held() == 0 && inputs.iter().skip(1).all(alike)) {
                self.pass(inputs);
                return Table {
                    times: &first.times,
                    through: first.through,
                    columns: Columns::Borrowed(inputs),
                };
            }
        }
        self.merge(inputs, clock);
        Table { times: &self.times, through: self.through, columns: Columns::Merged(&self.columns) }
    }

    /// In place of [`Self::feed`], for one step of the only input, unless it says no.
    #[inline(always)]
    pub(crate) fn pass_one(&mut self, value: f64, through: i64) -> bool {
        if !self.restate {
            (self.current[0], self.through) = (value, through);
        }
        !self.restate
    }

    /// Lets a round go by unread. The inputs must be equally far along.
    pub(crate) fn skip(&mut self, inputs: Inputs, clock: Clock) {
        self.through = clock.now;
        self.pass(inputs);
        self.restate = true;
    }

    #[inline]
    fn pass(&mut self, inputs: Inputs) {
        for (current, input) in self.current.iter_mut().zip(inputs.iter()) {
            *current = input.numbers.view().last_or(*current);
            self.through = input.numbers.through;
        }
    }

    #[inline(never)]
    fn merge(&mut self, inputs: Inputs, clock: Clock) {
        let known = if clock.closed { FOREVER } else { clock.now };
        let through = inputs.iter().fold(known, |through, input| through.min(input.numbers.through));
        for (waiting, input) in self.waiting.iter_mut().zip(inputs.iter()) {
            waiting.back().append(input.numbers.view());
        }

        self.times.clear();
        if through > self.through && std::mem::take(&mut self.restate) {
            self.times.push(self.through + 1);
        }
        for waiting in &self.waiting[self.first_driver..] {
            self.times.extend_from_slice(waiting.view().take(through).times);
        }
        // The stable sort finds the sorted runs, and only merges them.
        self.times.sort();
        self.times.dedup();

        for ((waiting, current), column) in
            self.waiting.iter_mut().zip(&mut self.current).zip(&mut self.columns)
        {
            let (steps, mut next) = (waiting.view().take(through), 0);
            column.clear();
            column.extend(self.times.iter().map(|&time| {
                while steps.times.get(next).is_some_and(|&step| step <= time) {
                    *current = steps.values[next];
                    next += 1;
                }
                *current
            }));
            *current = steps.last_or(*current);
            waiting.pop(steps.times.len());
        }
        self.through = through;
    }

    pub(crate) fn held(&self) -> usize {
        self.waiting.iter().map(Queue::len).sum()
    }
}

/// Samples its first input, a value, wherever any of the other inputs has a sample, from the value's
/// start on.
pub(crate) struct Resample(Rows);

impl Resample {
    pub(crate) fn new(inputs: usize) -> Self {
        Self(Rows { first_driver: 1, ..Rows::new(inputs) })
    }
}

impl Kernel for Resample {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let table = self.0.feed(inputs, clock);
        (out.start, out.is_float32) = (inputs.get(0).start, inputs.get(0).is_float32);
        let early = table.times.partition_point(|&time| time < out.start);
        out.numbers.append(super::View {
            times: &table.times[early..],
            values: &table.column(0)[early..],
            through: table.through,
        });
    }

    fn held(&self) -> usize {
        self.0.held()
    }
}
