//! A test of values, a sample at a time.

use super::{NOTHING_GIVEN, Predicate, compare, interval, truth_of};
use crate::kernels::{Tick, Ticks};

impl Predicate {
    #[inline(always)]
    pub(super) fn tick_row(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        if let Some((comparison, number)) = self.plain
            && let Tick { through, number: Some(value), .. } = *inputs.get(0)
            && self.rows.pass_one(value, through)
        {
            self.give_tick(through, compare(comparison, value, number), out);
            return true;
        }
        self.tick_terms(inputs.0, inputs.1, out)
    }

    /// It takes the parts of the inputs, which then need not be put in memory for the plain case.
    #[inline(never)]
    fn tick_terms(&mut self, ticks: &[Tick], positions: &[usize], out: &mut Tick) -> bool {
        let Some((through, row)) = self.rows.tick(Ticks(ticks, positions)) else { return false };
        let Some(row) = row else {
            (out.through, out.bounds) = (through, NOTHING_GIVEN);
            return true;
        };
        let signed = {
            let ((a, b), terms) = (self.test.operands(), self.expression.evaluate_row(|index| row[index]));
            self.test.apply(terms(a), terms(b))
        };
        self.give_tick(through, signed, out);
        true
    }

    #[inline(always)]
    fn give_tick(&mut self, through: i64, signed: f64, out: &mut Tick) {
        out.through = through;
        out.bounds = if self.detail.robustness {
            interval(signed)
        } else {
            let value = interval(truth_of(signed));
            if std::mem::replace(&mut self.given, value) == value { NOTHING_GIVEN } else { value }
        };
    }
}
