//! `&&` and `||`.

use multiversion::multiversion;

use super::bounds::{Context, Monotone};
use super::pair::Pair;
use super::tick::BoundTick;
use super::{Extreme, FOREVER, Margin, Steps, View};

/// The min or max of two formulas. It holds what one of them is ahead of the other.
#[derive(Clone, Debug)]
pub(crate) struct Connective {
    extreme: Extreme,
    pair: Pair,
}

impl Connective {
    pub(crate) fn new(extreme: Extreme) -> Self {
        Self { extreme, pair: Pair::default() }
    }

    pub(crate) fn and() -> Self {
        Self::new(Extreme::Min)
    }
}

impl Monotone for Connective {
    fn binary(&self) -> bool {
        true
    }

    #[inline]
    fn step(&mut self, p: View, q: View, _: Context, out: &mut Steps) {
        let extreme = self.extreme;
        if !self.pair.zip_few(p, q, |a, b| combine(extreme, [a, b]), out) {
            connect(&mut self.pair, extreme, p, q, out);
        }
    }

    #[inline(always)]
    fn fits(&self, p: i64, q: i64) -> Option<i64> {
        self.pair.fits(p, q)
    }

    #[inline(always)]
    fn tick(&mut self, p: BoundTick, q: BoundTick) -> BoundTick {
        let (through, both) = self.pair.tick(p, q);
        BoundTick::new(through, both.map(|both| combine(self.extreme, both)))
    }

    #[inline(always)]
    fn foresee(&mut self, p: View, q: View, _: Context, out: &mut Steps) {
        let (extreme, mut given) = (self.extreme, Margin::NONE);
        // A tail that ends on the extreme itself hides the other from there on.
        let hides_from = |tail: View| match (tail.times, tail.values) {
            (&[.., time], &[.., value]) if value == !extreme.identity() => time,
            _ => FOREVER,
        };
        self.pair.foresee(
            p,
            q,
            hides_from(p).min(hides_from(q)),
            #[inline(always)]
            |time, a, b| out.change(time, combine(extreme, [a, b]), &mut given),
        );
        out.through = FOREVER;
    }

    fn held(&self) -> usize {
        self.pair.held()
    }
}

#[inline(always)]
fn combine(extreme: Extreme, [a, b]: [Margin; 2]) -> Margin {
    a.turn(extreme).min(b.turn(extreme)).turn(extreme)
}

#[multiversion(targets = "simd")]
fn connect(pair: &mut Pair, extreme: Extreme, p: View, q: View, out: &mut Steps) {
    pair.zip(p, q, move |a, b| combine(extreme, [a, b]), out);
}
