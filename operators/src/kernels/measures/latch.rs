//! `latch(x, p)`.

use super::Machine;
use crate::math::choose;

/// At t, x at the latest instant at which p was true, unless p has been unknown since. It has no
/// delay, and holds one value.
pub(super) struct Latch(f64);

impl Latch {
    pub(super) fn new() -> Self {
        Self(f64::NAN)
    }
}

impl Machine for Latch {
    const SELECTS: bool = true;

    #[inline]
    fn at(&mut self, _: i64, [x, p]: [f64; 2], _: bool) -> f64 {
        self.0 = choose(p, x, self.0);
        self.0
    }
}
