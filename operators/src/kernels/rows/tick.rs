//! Values on one time axis, a sample at a time.

use super::Rows;
use crate::kernels::Ticks;

impl Rows {
    /// In place of [`Self::feed`], unless there is a row before the last instant that all inputs
    /// reach. It gives that instant, and the row there if there is one.
    #[inline(always)]
    pub(crate) fn tick(&mut self, inputs: Ticks) -> Option<(i64, Option<&[f64]>)> {
        let through = inputs.iter().map(|input| input.through).min()?;
        if self.restate || !self.waiting.iter().all(|waiting| waiting.waits_until(through)) {
            return None;
        }
        let mut has_row = false;
        for ((waiting, current), input) in self.waiting.iter_mut().zip(&mut self.current).zip(inputs.iter()) {
            has_row |= waiting.tick(input.through, input.number, through, current);
        }
        self.through = through;
        Some((through, has_row.then_some(&self.current)))
    }
}
