//! `G[a,b]` and `F[a,b]`.

use super::bounds::{Context, Monotone};
use super::shift::Advance;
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

    fn foresee(&self, p: View, q: View, context: Context, out: &mut Steps) {
        // In one of the two bounds, an unknown future hides all that the window holds.
        if p.times == [self.through + 1] && p.values == [self.window.absorbing()] {
            out.append(p);
            self.advance.clone().step(out);
        } else {
            self.clone().step(p, q, context, out);
        }
    }

    fn held(&self) -> usize {
        self.window.held()
    }
}
