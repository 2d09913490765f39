//! Reads a formula's two bounds as one step function of intervals.

use super::pair::Pair;
use super::{Bounds, Interval, Steps, View};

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

    /// In place of [`Self::step`], if the two bounds are one.
    #[inline]
    pub fn exact<'a>(&mut self, bounds: &'a Bounds) -> Option<View<'a>> {
        (!bounds.split && self.pair.held() == 0).then(|| bounds.lower()).inspect(|&both| self.pair.pass(both))
    }
}
