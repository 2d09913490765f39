//! `G`, `F` and `U` with no upper bound, where their value is needed at every instant.

use super::bounds::{Context, Monotone};
use super::clamp::{Clamp, extend_to_end, zip_clamps};
use super::pair::Pair;
use super::shift::Advance;
use super::{Extreme, FOREVER, Margin, Steps, View};
use crate::{AtEnd, UntilMode};

/// At t, the operator over [t + a, the last instant], and unknown if that is empty. Under
/// [`AtEnd::Hold`] the window never ends.
///
/// An instant is given once nothing later can change it. Until then it is held, except that
/// neighbours that must end up equal are held as one.
#[derive(Clone, Debug)]
pub(crate) struct Unbounded {
    /// `None` for `G` and `F`.
    until: Option<(Pair, UntilMode)>,
    /// `Max` for `U`.
    extreme: Extreme,
    at_end: AtEnd,
    undecided: Steps<Clamp>,
    /// How many were left by the last pass. The next comes when there are twice as many.
    kept: usize,
    through: i64,
    advance: Advance,
}

impl Unbounded {
    pub(crate) fn new(extreme: Extreme, from: i64, at_end: AtEnd) -> Self {
        let (undecided, advance) = (Steps::default(), Advance::new(from));
        Self { until: None, extreme, at_end, undecided, kept: 0, through: -1, advance }
    }

    pub(crate) fn until(from: i64, mode: UntilMode, at_end: AtEnd) -> Self {
        Self { until: Some((Pair::default(), mode)), ..Self::new(Extreme::Max, from, at_end) }
    }

    /// From the terms of [`Clamp::alone`], and back.
    fn turn(&self, margin: Margin) -> Margin {
        !margin.turn(self.extreme)
    }

    fn give_decided(&mut self, out: &mut Steps) {
        extend_to_end(&mut self.undecided.values);
        let mut rest = self.undecided.view();
        let decided = rest.take_first(rest.values.partition_point(|stretch| stretch.is_decided()), 0);
        out.append_map(decided, |stretch| self.turn(stretch.witness));
        self.through = rest.times.first().map_or(rest.through, |time| time - 1);

        let (mut kept, mut last) = (Steps { through: rest.through, ..Steps::default() }, None);
        for (&time, &stretch) in rest.times.iter().zip(rest.values) {
            if last.replace(stretch) != Some(stretch) {
                kept.push(time, stretch);
            }
        }
        (self.kept, self.undecided) = (kept.times.len(), kept);
    }

    fn give_all(&mut self, context: Context, out: &mut Steps) {
        let ends = self.at_end == AtEnd::Unknown;
        let last = if ends { context.clock.now } else { FOREVER };
        let count = self.undecided.view().take(last).times.len();
        extend_to_end(&mut self.undecided.values[..count]);
        let after = if ends && context.provisional { self.turn(context.unknown) } else { Margin::FALSE };
        out.append_map(self.undecided.view().take(last), |stretch| self.turn(stretch.apply(after)));
        if ends {
            out.push(last + 1, context.unknown);
        }
        (self.undecided, self.through) = (Steps::default(), FOREVER);
    }
}

impl Monotone for Unbounded {
    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        match &mut self.until {
            Some((pair, mode)) => zip_clamps(pair, p, q, *mode, &mut self.undecided),
            None => self.undecided.append_map(p, |p| Clamp::alone(p, self.extreme)),
        }
        if self.undecided.through == FOREVER {
            self.give_all(context, out);
        } else if self.kept < 16 || self.undecided.times.len() >= 2 * self.kept {
            self.give_decided(out);
        }
        out.through = self.through;
        self.advance.step(out);
    }

    fn held(&self) -> usize {
        self.undecided.times.len() + self.until.as_ref().map_or(0, |(pair, _)| pair.held())
    }
}
