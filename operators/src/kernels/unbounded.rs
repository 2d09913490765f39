//! `G`, `F` and `U` with no upper bound, inside another operator.

use super::bounds::{Context, Monotone};
use super::clamp::{Clamp, extend_to_end, zip_clamps};
use super::nested::{Beside, Nested, thin};
use super::pair::Pair;
use super::shift::Advance;
use super::steps::Queue;
use super::{Extreme, FOREVER, Margin, Steps, View};
use crate::{AtEnd, UntilMode};

/// The most steps that are held for the sake of an explanation.
const MOST_FOR_EXPLAINING: usize = if cfg!(test) { 20 } else { 1 << 19 };

/// At t, the operator over [t + a, the last instant], and unknown if that is empty. Under
/// [`AtEnd::Hold`] the window never ends.
///
/// An instant is given once nothing later can change it. Until then it is held, except that
/// neighbours that must end up equal are held as one. If it is [`Nested`], most are made equal.
#[derive(Clone, Debug)]
pub(crate) struct Unbounded {
    /// `None` for `G` and `F`.
    until: Option<(Pair, UntilMode)>,
    /// `Max` for `U`.
    extreme: Extreme,
    at_end: AtEnd,
    beside: Option<Box<Beside>>,
    needed: Needed,
    /// The stretches since the last pass.
    fresh: Queue<Clamp>,
    /// What each earlier step is, given the operator's value where `fresh` begins.
    undecided: Steps<Clamp>,
    /// How many were left by the last pass. The next comes when there are twice as many.
    kept: usize,
    through: i64,
    advance: Advance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Needed {
    Everything,
    /// Its truth, and this extreme in the terms of [`Clamp::alone`].
    Extreme(Extreme),
    /// What is decided soon enough for an explanation to read it.
    Recent,
}

impl Unbounded {
    pub(crate) fn new(extreme: Extreme, from: i64, at_end: AtEnd) -> Self {
        Self {
            until: None,
            extreme,
            at_end,
            beside: None,
            needed: Needed::Everything,
            fresh: Queue::default(),
            undecided: Steps::default(),
            kept: 0,
            through: -1,
            advance: Advance::new(from),
        }
    }

    pub(crate) fn until(from: i64, mode: UntilMode, at_end: AtEnd) -> Self {
        Self { until: Some((Pair::default(), mode)), ..Self::new(Extreme::Max, from, at_end) }
    }

    pub(crate) fn nested(Nested { extreme, until, beside, outer }: Nested, at_end: AtEnd) -> Self {
        let turn = |other| if other == extreme { Extreme::Max } else { Extreme::Min };
        Self {
            until: until.map(|mode| (Pair::default(), mode)),
            beside: beside.map(|connective| Box::new(Beside::new(turn(connective)))),
            needed: outer.map_or(Needed::Recent, |outer| Needed::Extreme(turn(outer))),
            ..Self::new(extreme, 0, at_end)
        }
    }

    /// From the terms of [`Clamp::alone`], and back.
    fn turn(&self, margin: Margin) -> Margin {
        !margin.turn(self.extreme)
    }

    fn is_overfull(&self) -> bool {
        self.needed == Needed::Recent && self.undecided.times.len() > MOST_FOR_EXPLAINING
    }

    /// Moves the fresh stretches up to `limit` among the undecided.
    fn take_in(&mut self, limit: i64) {
        let count = self.fresh.view().take(limit).times.len();
        extend_to_end(&mut self.fresh.values_mut()[..count]);
        let fresh = self.fresh.view().take(limit);
        if let Some(&all) = fresh.values.first() {
            self.undecided.values.iter_mut().for_each(|earlier| *earlier = earlier.then(all));
        }
        match &mut self.beside {
            Some(beside) => beside.join(fresh, &mut self.undecided),
            None => self.undecided.append(fresh),
        }
        self.fresh.pop(count);
    }

    fn give_decided(&mut self, start: i64, out: &mut Steps) {
        let mut rest = self.undecided.view();
        let decided = rest.take_first(rest.values.iter().take_while(|it| it.is_decided()).count(), 0);
        out.append_map(decided, |stretch| self.turn(stretch.witness));
        self.through = rest.times.first().map_or(rest.through, |time| time - 1);

        self.undecided.drop_first(decided.times.len());
        if let Needed::Extreme(outer) = self.needed {
            thin(&mut self.undecided, outer, start);
        }
        self.undecided.join_equals();
        self.kept = self.undecided.times.len();
    }

    /// Gives all that is undecided, as if the operator were `after` where that ends.
    fn give_undecided(&mut self, after: Margin, out: &mut Steps) {
        out.append_map(self.undecided.view(), |stretch| self.turn(stretch.apply(after)));
        (self.through, self.kept) = (self.undecided.through, 0);
        self.undecided.clear();
    }

    fn give_all(&mut self, context: Context, out: &mut Steps) {
        let ends = self.at_end == AtEnd::Unknown;
        let last = if ends { context.clock.now } else { FOREVER };
        self.take_in(last);
        let after = if ends && context.provisional { self.turn(context.unknown) } else { Margin::FALSE };
        self.give_undecided(after, out);
        if ends {
            out.push(last + 1, context.unknown);
        }
        (self.fresh, self.through) = (Queue::default(), FOREVER);
    }
}

impl Monotone for Unbounded {
    fn binary(&self) -> bool {
        self.until.is_some()
    }

    fn ternary(&self) -> bool {
        self.beside.is_some()
    }

    fn take_third(&mut self, third: View) {
        let extreme = self.extreme;
        if let Some(beside) = &mut self.beside {
            beside.waiting.back().append_map(third, |margin| !margin.turn(extreme));
        }
    }

    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        if self.is_overfull() {
            self.give_undecided(self.turn(context.unknown), out);
        }
        let extreme = self.extreme;
        match &mut self.until {
            Some((pair, mode)) => zip_clamps(pair, p, q, *mode, self.fresh.back()),
            None => self.fresh.back().append_map(p, |p| Clamp::alone(p, extreme)),
        }
        let of_third = self.beside.as_ref().map_or(FOREVER, |beside| beside.waiting.view().through);
        let known = self.fresh.view().through.min(of_third);
        if known == FOREVER {
            self.give_all(context, out);
        } else if self.kept < 16 || self.held() >= 2 * self.kept {
            self.take_in(known);
            self.give_decided(context.start, out);
        }
        out.through = self.through;
        self.advance.step(out);
    }

    fn adds_unknown(&self, context: Context) -> bool {
        context.clock.closed || self.is_overfull()
    }

    fn held(&self) -> usize {
        let waiting = self.until.as_ref().map_or(0, |(pair, _)| pair.held())
            + self.beside.as_ref().map_or(0, |beside| beside.waiting.len());
        self.undecided.times.len() + self.fresh.len() + waiting
    }
}
