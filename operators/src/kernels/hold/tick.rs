//! A held signal, a sample at a time.

use super::Hold;
use crate::kernels::{NEVER, Tick};

impl Hold {
    #[inline(always)]
    pub(super) fn tick_held(&mut self, sample: &Tick, out: &mut Tick) -> bool {
        if self.first_sample == NEVER || self.stale_at <= sample.through {
            return false;
        }
        if let (Some(stale_after), Some(_)) = (self.holding.stale_after, sample.number) {
            self.stale_at = sample.through.saturating_add(stale_after).saturating_add(1);
        }
        (out.through, out.number) = (sample.through, sample.number);
        true
    }
}
