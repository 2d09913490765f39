//! Reads a formula's two bounds as one step function of intervals.

use super::pair::Pair;

use super::{Bounds, Interval, Margin, Steps, Tick, View};

/// Holds back the bound that is ahead of the other.
#[derive(Clone, Debug, Default)]
pub struct Intervals {
    pair: Pair,
}

impl Intervals {
    /// Appends what both bounds have reached to `out`.
    #[inline]
    pub fn step(&mut self, bounds: &Bounds, out: &mut Steps<Interval>) {
        match self.exact(bounds) {
            Some(both) => out.append_map(both, Interval::from),
            None => {
                self.pair.zip(bounds.lower(), bounds.upper(), |lower, upper| Interval { lower, upper }, out)
            }
        }
    }

    /// In place of [`Self::step`], if the two bounds are one: the tick's step, if it has one.
    #[inline(always)]
    pub fn tick(&mut self, tick: &Tick) -> Option<Option<Margin>> {
        let both = (!tick.is_split() && self.pair.held() == 0).then(|| tick.lower().step())?;
        self.pair.pass(View { times: &[], values: both.as_slice(), through: tick.through });
        Some(both)
    }

    /// Gives `each` the steps up to `last` that follow if the formula goes on with `tail`.
    #[inline(always)]
    pub fn foresee(&self, tail: &Bounds, last: i64, mut each: impl FnMut(i64, Interval)) {
        self.pair.foresee(
            tail.lower(),
            tail.upper(),
            last,
            #[inline(always)]
            |time, lower, upper| each(time, Interval { lower, upper }),
        );
    }

    /// In place of [`Self::step`], if the two bounds are one.
    #[inline]
    pub fn exact<'a>(&mut self, bounds: &'a Bounds) -> Option<View<'a>> {
        (!bounds.split && self.pair.held() == 0).then(|| bounds.lower()).inspect(|&both| self.pair.pass(both))
    }
}
