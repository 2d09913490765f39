//! A sliding extreme, a sample at a time, and what follows if its input stays at one value.

use multiversion::multiversion;

use super::Trailing;

use crate::kernels::tick::BoundTick;
use crate::kernels::{FOREVER, Margin, Steps};

impl Trailing {
    /// Whether no step leaves the window before `through`, and there is room for another.
    #[inline(always)]
    pub(crate) fn fits(&self, through: i64) -> bool {
        self.oldest().0 >= through && self.slack(through) >= 0 && self.back.times.len() < self.room
    }

    /// The next step of the front to leave.
    #[inline(always)]
    fn oldest(&self) -> (i64, Margin) {
        if let [.., oldest] = *self.front { oldest } else { (FOREVER, Margin::NONE) }
    }

    /// How long after `now` the oldest step of the back leaves.
    #[inline(always)]
    fn slack(&self, now: i64) -> i64 {
        if let [_, successor, ..] = *self.back.times { self.width - (now - successor) } else { FOREVER }
    }

    #[inline(always)]
    pub(crate) fn tick(&mut self, input: BoundTick) -> BoundTick {
        let BoundTick { through, value } = input;
        let (slack, (leaves, _)) = (self.slack(through), self.oldest());
        if input.step().is_some() {
            if self.width == 0 {
                return input;
            }
            self.least = self.least.min(value.turn(self.extreme));
            if self.width != FOREVER {
                self.back.push(through, value);
            }
        }
        if slack == 0 {
            return BoundTick::new(through, turn_over(self, through));
        }
        if leaves == through {
            self.front.pop();
        } else if !self.least.below(self.given) {
            return BoundTick::new(through, None);
        }
        let of_front = self.oldest().1;
        if !of_front.below(self.least) {
            self.front.clear();
        }
        let least = of_front.min(self.least);
        let is_new = std::mem::replace(&mut self.given, least) != least;
        BoundTick::new(through, is_new.then_some(least.turn(self.extreme)))
    }

    /// Appends its output from `from` on, if the input is `value` for ever from there. `from` is the
    /// first instant that the input has not reached, and the window has a far end.
    #[inline(always)]
    pub(crate) fn foresee(&mut self, from: i64, value: Margin, out: &mut Steps) {
        out.times.push(from);
        if self.given.below(value.turn(self.extreme)) {
            self.list_extremes(from, value.turn(self.extreme), out);
        }
        out.values.push(value);
        out.through = FOREVER;
    }

    /// Appends each extreme to come that is below `level` once turned, and when it leaves.
    #[inline(never)]
    fn list_extremes(&mut self, from: i64, level: Margin, out: &mut Steps) {
        self.empty_back();
        let extreme = self.extreme;
        let staying = &self.front[..self.front.len() - usize::from(self.oldest().0 == from)];
        let staying = &staying[staying.iter().take_while(|step| !step.1.below(level)).count()..];
        out.times.extend(staying.iter().rev().map(|step| step.0));
        out.values.extend(staying.iter().rev().map(|step| step.1.turn(extreme)));
        if self.least.below(level) {
            out.push(from.saturating_add(self.width), self.least.turn(extreme));
        }
    }

    /// Moves the steps that have ended to the front, which then lists all the extremes to come.
    #[inline(always)]
    fn empty_back(&mut self) {
        let Steps { times, values, .. } = &self.back;
        let (open, older) = (times.len() - 1, self.front.len());
        let (time, value) = (times[open], values[open]);
        self.least = value.turn(self.extreme);
        let mut least = self.least;
        for (end, value) in times[1..].iter().zip(&values[..open]).rev() {
            if value.turn(self.extreme).below(least) {
                least = value.turn(self.extreme);
                self.front.push((end.saturating_add(self.width), least));
            }
        }
        let added = self.front.len() - older;
        let hidden = self.front[..older].iter().take_while(|step| !step.1.below(least)).count();
        if hidden > 0 {
            self.front.drain(..hidden);
        }
        match self.front.pop_if(|_| added == 1) {
            Some(newest) => self.front.insert(0, newest),
            None if added > 0 => self.front.rotate_right(added),
            None => {}
        }
        self.back.clear();
        self.back.push(time, value);
    }
}

/// Gives the step at `now`, if there is one.
#[multiversion(targets = "simd")]
fn turn_over(window: &mut Trailing, now: i64) -> Option<Margin> {
    let mut out = Steps::default();
    window.turn_over(now, &mut out);
    out.values.pop()
}
