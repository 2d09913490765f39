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
}

impl Future {
    pub(crate) fn new(extreme: Extreme, from: i64, to: i64) -> Self {
        Self { window: Trailing::new(extreme, Some(to - from)), advance: Advance::new(to) }
    }
}

impl Monotone for Future {
    fn step(&mut self, p: View, _: View, _: Context, out: &mut Steps) {
        self.window.step(p, out);
        self.advance.step(out);
    }

    fn held(&self) -> usize {
        self.window.held()
    }
}
