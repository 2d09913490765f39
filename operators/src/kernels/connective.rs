//! `&&` and `||`.

use multiversion::multiversion;

use super::bounds::{Context, Monotone};
use super::pair::Pair;
use super::{Extreme, Margin, Steps, View};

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
        let combine = |a: Margin, b: Margin| a.turn(extreme).min(b.turn(extreme)).turn(extreme);
        match self.pair.lone(p, q) {
            Some((time, a, b)) => {
                out.push(time, combine(a, b));
                out.through = p.through;
            }
            None if self.pair.zip_few(p, q, combine, out) => {}
            None => connect(&mut self.pair, extreme, p, q, out),
        }
    }

    fn held(&self) -> usize {
        self.pair.held()
    }
}

#[multiversion(targets = "simd")]
fn connect(pair: &mut Pair, extreme: Extreme, p: View, q: View, out: &mut Steps) {
    pair.zip(p, q, move |a, b| a.turn(extreme).min(b.turn(extreme)).turn(extreme), out);
}
