//! The min or max over a sliding window, which serves `G`, `F`, `H` and `O`.
//!
//! Two stacks slide the window. The *back* has the steps that came lately, and their running
//! minimum. The *front* has, of the older steps, only those that are less than all after them. When
//! the oldest step of the back is due to leave, one pass turns the back into a front. Every step is
//! looked at twice, whatever the width and the spacing.
//!
//! On a regular grid, a narrow window is slid by vector loops instead, whose output stays on the grid:
//! the extreme of 2 neighbours, then of 4 from two of those, and so on.

mod tick;

use multiversion::multiversion;

use super::steps::{CROWD, FEW, count_through, fill};
use super::{Extreme, FOREVER, Margin, Steps, View};

/// How many steps one vector test can pass over.
const BLOCK: usize = 16;
/// On a grid, wider windows than this many samples go by the two stacks all the same. Their extreme
/// changes seldom, so most blocks are passed over, and the few steps that come out are cheap to use.
const WIDEST_BY_DOUBLING: usize = 256;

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
        // Once the back begins at a step of the input, it is read where it lies.
        let (whole, mut begins) = (input, None::<usize>);
        loop {
            let due = match begins {
                Some(first) => {
                    whole.times.get(first + 1).map_or(FOREVER, |time| time.saturating_add(self.width))
                }
                None => self.due(input),
            };
            let since = |to: usize| {
                let steps = begins.unwrap_or(0)..to;
                View { times: &whole.times[steps.clone()], values: &whole.values[steps], ..whole }
            };
            if due > input.through || due == FOREVER {
                if self.width != FOREVER {
                    self.back.append(since(whole.times.len()));
                }
                return self.absorb(input, out);
            }
            self.absorb(input.take(due - 1), out);
            input.take(due);
            let taken = whole.times.len() - input.times.len();
            if begins.is_some() {
                self.make_front(since(taken), due, out);
            } else {
                self.back.append(since(taken));
                self.turn_over(due, out);
            }
            if taken > 0 {
                self.back.clear();
                begins = Some(taken - 1);
            }
        }
    }

    /// Takes in steps during which nothing leaves the back. The caller adds them to that.
    #[inline(always)]
    fn absorb(&mut self, input: View, out: &mut Steps) {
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
        let mut back = std::mem::take(&mut self.back);
        self.make_front(back.view(), now, out);
        back.drop_first(back.times.len() - 1);
        self.back = back;
    }

    #[inline(always)]
    fn make_front(&mut self, View { times, values, .. }: View, now: i64, out: &mut Steps) {
        let open = times.len() - 1;
        self.least = values[open].turn(self.extreme);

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
        match window.extreme {
            Extreme::Min => by_doubling(whole.values, span + 1, Margin::min, &mut out.values),
            Extreme::Max => by_doubling(whole.values, span + 1, Margin::max, &mut out.values),
        }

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
    let span = usize::try_from(width / period)
        .ok()
        .filter(|&span| span <= WIDEST_BY_DOUBLING.min(times.len() / 3))?;
    let plausible = width % period == 0 && count_through(times, times[0].saturating_add(width)) == span + 1;
    let uneven = || times.iter().zip(&times[1..]).fold(0, |uneven, (a, b)| uneven | ((b - a) ^ period));
    (plausible && uneven() == 0).then_some(span)
}

/// Appends the extreme of every `size` neighbouring values, where `size` is at least 2.
#[inline(always)]
fn by_doubling(
    values: &[Margin],
    size: usize,
    extreme: impl Fn(Margin, Margin) -> Margin,
    out: &mut Vec<Margin>,
) {
    /// So many windows at a time, with what they need, stay in the nearest cache.
    const WINDOWS: usize = 1024;
    let (mut narrow, mut wide) = (Vec::new(), Vec::new());
    out.reserve(values.len() + 1 - size);
    for first in (0..=values.len() - size).step_by(WINDOWS) {
        // Each of these is the extreme of `reach` values.
        let (mut extremes, mut reach) = (&values[first..values.len().min(first + WINDOWS + size - 1)], 1);
        while 2 * reach < size {
            wide.clear();
            fill(&mut wide, extremes.iter().zip(&extremes[reach..]).map(|(&a, &b)| extreme(a, b)));
            std::mem::swap(&mut narrow, &mut wide);
            (extremes, reach) = (&narrow, 2 * reach);
        }
        fill(out, extremes.iter().zip(&extremes[size - reach..]).map(|(&a, &b)| extreme(a, b)));
    }
}
