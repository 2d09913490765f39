//! `G[a,b]` and `F[a,b]`.

use super::bounds::{Context, Monotone, step_copy};
use super::shift::Advance;
use super::tick::BoundTick;
use super::trailing::Trailing;
use super::{Extreme, Steps, View};

/// At t, the extreme over [t + a, t + b], both ends included.
///
/// It comes `b` late, and holds the steps of b − a.
#[derive(Clone, Debug)]
pub(crate) struct Future {
    window: Trailing,
    advance: Advance,
    /// How far its operand has come.
    through: i64,
}

impl Future {
    pub(crate) fn new(extreme: Extreme, from: i64, to: i64) -> Self {
        Self { window: Trailing::new(extreme, Some(to - from)), advance: Advance::new(to), through: -1 }
    }
}

impl Monotone for Future {
    #[inline]
    fn step(&mut self, p: View, _: View, _: Context, out: &mut Steps) {
        self.window.step(p, out);
        self.advance.step(out);
        self.through = p.through;
    }

    #[inline(always)]
    fn fits(&self, p: i64, _: i64) -> Option<i64> {
        self.advance.fits(p).filter(|_| self.window.fits(p))
    }

    #[inline(always)]
    fn tick(&mut self, p: BoundTick, _: BoundTick) -> BoundTick {
        let out = self.advance.tick(self.window.tick(p));
        self.through = p.through;
        out
    }

    #[inline(always)]
    fn foresee(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        if p.times != [self.through + 1] {
            return step_copy(self, p, q, context, out);
        }
        self.window.foresee(self.through + 1, p.values[0], out);
        self.advance.clone().step(out);
    }

    fn held(&self) -> usize {
        self.window.held()
    }
}
