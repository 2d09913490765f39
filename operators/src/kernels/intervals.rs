//! Reads a formula's two bounds as one step function of intervals.

use super::pair::Pair;
use super::{Bounds, Interval, Margin, Steps};

/// Holds back the bound that is ahead of the other.
#[derive(Clone, Debug, Default)]
pub struct Intervals {
    pair: Pair,
}

impl Intervals {
    /// Appends what both bounds have reached to `out`.
    #[inline]
    pub fn step(&mut self, bounds: &Bounds, out: &mut Steps<Interval>) {
        let interval = |lower: Margin, upper: Margin| Interval { lower, upper };
        if !bounds.split && self.pair.held() == 0 {
            out.append_map(bounds.lower(), |margin| interval(margin, margin));
            self.pair.pass(bounds.lower());
        } else {
            self.pair.zip(bounds.lower(), bounds.upper(), interval, out);
        }
    }
}
