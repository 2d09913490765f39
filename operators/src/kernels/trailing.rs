//! The min or max over a sliding window, which serves `G`, `F`, `H` and `O`.
//!
//! Two stacks slide the window. The *back* has the steps that came lately, and their running
//! minimum. The *front* has, of the older steps, only those that are less than all after them. When
//! the oldest step of the back is due to leave, one pass turns the back into a front. Every step is
//! looked at twice, whatever the width and the spacing.
//!
//! On a regular grid the turns come every so many samples, and the same idea runs as plain loops
//! over blocks (van Herk's algorithm), whose output stays on the grid.

use multiversion::multiversion;

use super::steps::{CROWD, FEW, count_through};
use super::{Extreme, FOREVER, Margin, Steps, View};

/// How many steps one vector test can pass over.
const BLOCK: usize = 16;
/// On a grid, wider windows than this many samples go by the two stacks all the same. Their extreme
/// changes seldom, so most blocks are passed over, and the few steps that come out are cheap to use.
const WIDEST_BY_BLOCKS: usize = 256;

/// At t, the extreme of its input over [t − width, t], cut at the input's first step.
///
/// It has no delay, and holds the steps of one window. Of a crowded one, it holds only those that are
/// more extreme than all after them.
#[derive(Clone, Debug)]
pub(crate) struct Trailing {
    extreme: Extreme,
    /// [`FOREVER`] if the window has no far end.
    width: i64,
    /// (the first instant at which it is out of the window, its turned value), the next to leave last.
    front: Vec<(i64, Margin)>,
    /// Not turned. Its last step has not ended.
    back: Steps,
    /// The least turned value in the back.
    least: Margin,
    /// The turned value that was last given.
    given: Margin,
    /// The back is pruned once it has more steps.
    room: usize,
}

impl Trailing {
    pub(crate) fn new(extreme: Extreme, width: Option<i64>) -> Self {
        let (width, back) = (width.unwrap_or(FOREVER), Steps::default());
        Self {
            extreme,
            width,
            front: Vec::new(),
            back,
            least: Margin::NONE,
            given: Margin::NONE,
            room: CROWD,
        }
    }

    #[inline(always)]
    pub(crate) fn step(&mut self, input: View, out: &mut Steps) {
        if self.width == 0 {
            out.append(input);
        } else if input.times.len() <= FEW && self.due(input) > input.through {
            self.absorb_few(input, out);
        } else if input.times.len() < 32 {
            self.step_some(input, out);
        } else {
            step_many(self, input, out);
        }
        if self.back.times.len() > self.room {
            prune(&mut self.back, self.extreme);
            self.room = CROWD.max(2 * self.back.times.len());
        }
    }

    /// The value that is the extreme of any window that has it.
    pub(crate) fn absorbing(&self) -> Margin {
        !self.extreme.identity()
    }

    pub(crate) fn held(&self) -> usize {
        self.front.len() + self.back.times.len()
    }

    /// When the oldest step of the back leaves: a window's width after its successor came.
    #[inline(always)]
    fn due(&self, input: View) -> i64 {
        let successor = self.back.times.get(1).or(input.times.get(1 - self.back.times.len().min(1)));
        successor.map_or(FOREVER, |time| time.saturating_add(self.width))
    }

    #[inline(never)]
    fn step_some(&mut self, input: View, out: &mut Steps) {
        self.slide(input, out);
    }

    /// As [`Self::absorb`], a step at a time.
    #[inline(always)]
    fn absorb_few(&mut self, input: View, out: &mut Steps) {
        for (&time, &value) in input.times.iter().zip(input.values) {
            self.leave_by(time - 1, out);
            self.front.pop_if(|step| step.0 == time);
            self.least = self.least.min(value.turn(self.extreme));
            self.give(time, out);
            if self.width != FOREVER {
                self.back.push(time, value);
            }
        }
        self.leave_by(input.through, out);
        out.through = input.through;
    }

    #[inline(always)]
    fn leave_by(&mut self, time: i64, out: &mut Steps) {
        while let Some((leaves, _)) = self.front.pop_if(|step| step.0 <= time) {
            self.give(leaves, out);
        }
    }

    #[inline(always)]
    fn slide(&mut self, mut input: View, out: &mut Steps) {
        out.through = input.through;
        loop {
            let due = self.due(input);
            if due > input.through || due == FOREVER {
                return self.absorb(input, out);
            }
            self.absorb(input.take(due - 1), out);
            self.back.append(input.take(due));
            self.turn_over(due, out);
        }
    }

    /// Takes in steps during which nothing leaves the back.
    #[inline(always)]
    fn absorb(&mut self, input: View, out: &mut Steps) {
        if self.width != FOREVER {
            self.back.append(input);
        }
        let (extreme, mut rest) = (self.extreme, input);
        // While the front holds the minimum, it changes only when a step leaves.
        while let Some(&(leaves, _)) = self.front.last() {
            let before = rest.take(leaves - 1);
            self.lower(before, out);
            if leaves > input.through || self.front.pop().is_none() {
                break;
            }
            self.least = self.least.min(extreme.least(rest.take(leaves).values));
            self.give(leaves, out);
        }
        self.lower(rest, out);
    }

    /// Takes in steps during which nothing leaves at all.
    #[inline(always)]
    fn lower(&mut self, input: View, out: &mut Steps) {
        for (times, values) in input.times.chunks(BLOCK).zip(input.values.chunks(BLOCK)) {
            if is_idle(values, self.least, self.extreme) {
                continue;
            }
            for (&time, value) in times.iter().zip(values) {
                let value = value.turn(self.extreme);
                self.least = self.least.min(value);
                if value.below(self.given) {
                    self.front.clear();
                    self.given = value;
                    out.push(time, value.turn(self.extreme));
                }
            }
        }
    }

    #[inline(always)]
    fn give(&mut self, time: i64, out: &mut Steps) {
        let value = match self.front.last() {
            Some(&(_, value)) if value.below(self.least) => value,
            _ => {
                self.front.clear();
                self.least
            }
        };
        if value != self.given {
            self.given = value;
            out.push(time, value.turn(self.extreme));
        }
    }

    /// Makes a front of the back, less its oldest step, which leaves `now`, and its open one.
    #[inline(always)]
    fn turn_over(&mut self, now: i64, out: &mut Steps) {
        let Steps { times, values, .. } = &self.back;
        let open = times.len() - 1;
        let (time, value) = (times[open], values[open]);
        self.least = value.turn(self.extreme);

        self.front.clear();
        let (mut least, extreme, width) = (self.least, self.extreme, self.width);
        for (ends, values) in times[2..].rchunks(BLOCK).zip(values[1..open].rchunks(BLOCK)) {
            if is_idle(values, least, extreme) {
                continue;
            }
            let mut kept = self.front.len();
            self.front.resize(kept + values.len(), (0, Margin::NONE));
            for (end, value) in ends.iter().zip(values).rev() {
                // Always written and only sometimes kept, for noise defeats a branch predictor.
                let value = value.turn(extreme);
                self.front[kept] = (end.saturating_add(width), value);
                kept += usize::from(value.below(least));
                least = least.min(value);
            }
            self.front.truncate(kept);
        }

        self.back.clear();
        self.back.push(time, value);
        self.give(now, out);
    }
}

/// Whether `values` is a whole block, none of which would lower `least`.
#[inline(always)]
fn is_idle(values: &[Margin], least: Margin, extreme: Extreme) -> bool {
    values.as_array::<BLOCK>().is_some_and(|block| !extreme.any_below(block, least))
}

/// Gives each step the extreme from there on, which is all that a later window sees of it.
#[multiversion(targets = "simd")]
fn prune(back: &mut Steps, extreme: Extreme) {
    let open = back.times.len() - 1;
    let (mut kept, mut least) =
        (Steps { through: back.through, ..Steps::default() }, back.values[open].turn(extreme));
    for (ends, values) in back.times[1..].rchunks(BLOCK).zip(back.values[..open].rchunks(BLOCK)) {
        if is_idle(values, least, extreme) {
            continue;
        }
        for (&end, value) in ends.iter().zip(values).rev() {
            if value.turn(extreme).below(least) {
                kept.push(end, std::mem::replace(&mut least, value.turn(extreme)).turn(extreme));
            }
        }
    }
    kept.push(back.times[0], least.turn(extreme));
    kept.times.reverse();
    kept.values.reverse();
    back.clear();
    back.append(kept.view());
}

#[multiversion(targets = "simd")]
fn step_many(window: &mut Trailing, mut input: View, out: &mut Steps) {
    if let Some(span) = samples_per_window(input.times, window.width) {
        let whole = input;
        window.slide(input.take(whole.times[span] - 1), out);
        out.times.extend_from_slice(input.times);
        by_blocks(whole.values, span + 1, window.extreme, &mut out.values);

        // The state is the last window, as if all of it had come since the last turn.
        let mut last = whole;
        last.take_first(whole.times.len() - span - 1, 0);
        window.front.clear();
        window.back.clear();
        window.back.append(last);
        window.least = window.extreme.least(last.values);
        window.given = window.least;
        input.take(FOREVER);
    }
    window.slide(input, out);
}

/// The number of sampling periods in `width`, if `times` is a grid on which that is a whole number,
/// and is long enough for most windows to lie within it.
#[inline(always)]
fn samples_per_window(times: &[i64], width: i64) -> Option<usize> {
    let period = times[1] - times[0];
    let span =
        usize::try_from(width / period).ok().filter(|&span| span <= WIDEST_BY_BLOCKS.min(times.len() / 3))?;
    let plausible = width % period == 0 && count_through(times, times[0].saturating_add(width)) == span + 1;
    let uneven = || times.iter().zip(&times[1..]).fold(0, |uneven, (a, b)| uneven | ((b - a) ^ period));
    (plausible && uneven() == 0).then_some(span)
}

/// Appends the extreme of every `size` neighbouring values. Such a window is the end of one block of
/// that size and the beginning of the next.
#[inline(always)]
fn by_blocks(values: &[Margin], size: usize, extreme: Extreme, out: &mut Vec<Margin>) {
    let (first, windows) = (out.len(), values.len() + 1 - size);
    out.resize(first + windows, Margin::NONE);
    for (block, out) in out[first..].chunks_mut(size).enumerate() {
        let (own, next) = values[block * size..].split_at(size);
        let mut end = extreme.least(&own[out.len()..]);
        for (out, value) in out.iter_mut().zip(own).rev() {
            end = end.min(value.turn(extreme));
            *out = end;
        }
        let mut beginning = Margin::TRUE;
        out[0] = out[0].turn(extreme);
        for (out, value) in out[1..].iter_mut().zip(next) {
            beginning = beginning.min(value.turn(extreme));
            *out = beginning.min(*out).turn(extreme);
        }
    }
}
