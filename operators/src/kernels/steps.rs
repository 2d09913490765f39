//! Step functions, in pieces.

use super::Margin;

/// The `through` of a step function that is complete.
pub const FOREVER: i64 = i64::MAX;

/// The start of a formula while it has not come.
pub const NEVER: i64 = i64::MAX;

/// So many steps, as a `Monitor` has in a round, are quickest taken one by one.
pub(crate) const FEW: usize = 3;

/// A window that holds more steps than this lets go of those that cannot matter.
pub(crate) const CROWD: usize = if cfg!(test) { 20 } else { 2048 };

/// The next piece of a step function: each value holds from its time until the next time.
///
/// Times increase strictly, lie after the previous piece's `through`, and reach at most this one's.
/// The first time of all is 0. Neighbouring values may be equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps<V = Margin> {
    /// Where the steps begin.
    pub times: Vec<i64>,
    /// Their values.
    pub values: Vec<V>,
    /// The function is now known up to and including this instant; −1 before anything is.
    pub through: i64,
}

impl<V> Default for Steps<V> {
    fn default() -> Self {
        Self { times: Vec::new(), values: Vec::new(), through: -1 }
    }
}

impl<V: Copy> Steps<V> {
    /// Adds a step.
    #[inline(always)]
    pub fn push(&mut self, time: i64, value: V) {
        self.times.push(time);
        self.values.push(value);
    }

    /// Makes room for so many more.
    pub(crate) fn reserve(&mut self, steps: usize) {
        self.times.reserve(steps);
        self.values.reserve(steps);
    }

    /// Drops the steps and keeps their room.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.times.clear();
        self.values.clear();
    }

    /// Borrows all of it.
    #[inline(always)]
    pub fn view(&self) -> View<'_, V> {
        View { times: &self.times, values: &self.values, through: self.through }
    }

    /// Adds the next piece.
    #[inline(always)]
    pub fn append(&mut self, piece: View<V>) {
        match *piece.times {
            [] => {}
            // Spares a `Monitor` two calls of memcpy for each sample.
            [time] => self.push(time, piece.values[0]),
            _ => {
                self.times.extend_from_slice(piece.times);
                self.values.extend_from_slice(piece.values);
            }
        }
        self.through = piece.through;
    }

    /// Adds the next piece, with `map` applied to its values.
    #[inline(always)]
    pub(crate) fn append_map<U: Copy>(&mut self, piece: View<U>, map: impl Fn(U) -> V) {
        match *piece.times {
            [] => {}
            [time] => self.push(time, map(piece.values[0])),
            _ => {
                self.times.extend_from_slice(piece.times);
                fill(&mut self.values, piece.values.iter().map(|&value| map(value)));
            }
        }
        self.through = piece.through;
    }

    pub(crate) fn drop_first(&mut self, count: usize) {
        self.times.drain(..count);
        self.values.drain(..count);
    }

    /// Drops each step that repeats the one before.
    pub(crate) fn join_equals(&mut self)
    where
        V: PartialEq,
    {
        let mut kept = self.times.len().min(1);
        for at in 1..self.times.len() {
            let is_new = self.values[at] != self.values[kept - 1];
            (self.times[kept], self.values[kept]) = (self.times[at], self.values[at]);
            kept += usize::from(is_new);
        }
        self.times.truncate(kept);
        self.values.truncate(kept);
    }

    /// Adds a step unless it repeats `last`, which it updates.
    #[inline(always)]
    pub(crate) fn change(&mut self, time: i64, value: V, last: &mut V)
    where
        V: PartialEq,
    {
        if value != *last {
            *last = value;
            self.push(time, value);
        }
    }
}

/// `Vec::extend`, always inlined, so that the loop gets the vector instructions of its caller.
#[inline(always)]
pub(crate) fn fill<V: Copy>(into: &mut Vec<V>, values: impl ExactSizeIterator<Item = V>) {
    into.reserve(values.len());
    let mut written = 0;
    for (slot, value) in into.spare_capacity_mut().iter_mut().zip(values) {
        slot.write(value);
        written += 1;
    }
    // SAFETY: the loop has initialised the first `written` spare slots.
    unsafe { into.set_len(into.len() + written) }
}

/// Borrowed [`Steps`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a, V = Margin> {
    /// Where the steps begin.
    pub times: &'a [i64],
    /// Their values.
    pub values: &'a [V],
    /// The last instant that it covers.
    pub through: i64,
}

impl<V: Copy> View<'_, V> {
    /// Splits off the part up to and including `limit`.
    #[inline(always)]
    pub fn take(&mut self, limit: i64) -> Self {
        self.take_first(count_through(self.times, limit), limit.min(self.through))
    }

    #[inline(always)]
    pub(crate) fn take_first(&mut self, count: usize, through: i64) -> Self {
        let head = Self { times: &self.times[..count], values: &self.values[..count], through };
        (self.times, self.values) = (&self.times[count..], &self.values[count..]);
        head
    }

    /// The value at its end, given the value before it.
    #[inline(always)]
    pub fn last_or(&self, before: V) -> V {
        self.values.last().copied().unwrap_or(before)
    }
}

/// How many of `times` are at most `limit`, in time logarithmic in the answer.
#[inline(always)]
pub(crate) fn count_through(times: &[i64], limit: i64) -> usize {
    if times.last().is_none_or(|&last| last <= limit) {
        return times.len();
    }
    let mut reach = 1;
    while reach < times.len() && times[reach - 1] <= limit {
        reach *= 2;
    }
    reach / 2 + times[reach / 2..reach.min(times.len())].partition_point(|&time| time <= limit)
}

/// Steps that wait their turn.
#[derive(Clone, Debug)]
pub(crate) struct Queue<V = Margin> {
    steps: Steps<V>,
    /// The steps before this one have left.
    head: usize,
}

impl<V> Default for Queue<V> {
    fn default() -> Self {
        Self { steps: Steps::default(), head: 0 }
    }
}

impl<V: Copy> Queue<V> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.steps.times.len() - self.head
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, V> {
        let Steps { times, values, through } = &self.steps;
        View { times: &times[self.head..], values: &values[self.head..], through: *through }
    }

    pub(crate) fn values_mut(&mut self) -> &mut [V] {
        &mut self.steps.values[self.head..]
    }

    /// Where to add steps.
    #[inline(always)]
    pub(crate) fn back(&mut self) -> &mut Steps<V> {
        &mut self.steps
    }

    /// Whether none of its steps lies before `time`.
    #[inline(always)]
    pub(crate) fn waits_until(&self, time: i64) -> bool {
        self.steps.times.get(self.head).is_none_or(|&first| first >= time)
    }

    /// Takes a step at `time`, if there is one. Then says whether it has one at `due`, and moves that
    /// to `current`. None lies before `due`.
    #[inline(always)]
    pub(crate) fn tick(&mut self, time: i64, step: Option<V>, due: i64, current: &mut V) -> bool {
        self.steps.through = time;
        match step {
            Some(value) if time == due => {
                *current = value;
                return true;
            }
            Some(value) => self.steps.push(time, value),
            None => {}
        }
        let is_due = self.steps.times.get(self.head) == Some(&due);
        if is_due {
            *current = self.steps.values[self.head];
            self.pop(1);
        }
        is_due
    }

    /// Lets the first `count` steps go. Their room is reused once it is a third of all.
    #[inline(always)]
    pub(crate) fn pop(&mut self, count: usize) {
        self.head += count;
        if self.len() == 0 {
            self.steps.clear();
            self.head = 0;
        } else if self.head > (self.len() / 2).max(32) {
            self.steps.drop_first(std::mem::take(&mut self.head));
        }
    }

    /// Gives up the room of a large round, which the next kernel can use while it is in the cache.
    pub(crate) fn shrink(&mut self) {
        if self.steps.times.capacity() > CROWD.max(4 * self.len()) {
            let mut steps = Steps::default();
            steps.append(self.view());
            *self = Self { steps, head: 0 };
        }
    }

    pub(crate) fn join_equals(&mut self)
    where
        V: PartialEq,
    {
        self.steps.drop_first(std::mem::take(&mut self.head));
        self.steps.join_equals();
    }
}
