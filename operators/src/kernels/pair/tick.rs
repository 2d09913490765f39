//! Two step functions on one time axis, a sample at a time, and what follows if they go on.

use super::Pair;
use crate::kernels::tick::BoundTick;
use crate::kernels::{Margin, View};

impl Pair {
    /// How far both have come, if each has come so far and no step that waits lies before that.
    #[inline(always)]
    pub(crate) fn fits(&self, p: i64, q: i64) -> Option<i64> {
        let through = p.min(q);
        (self.waiting[0].waits_until(through) && self.waiting[1].waits_until(through)).then_some(through)
    }

    /// How far both have come, and their values there if either has a step.
    #[inline(always)]
    pub(crate) fn tick(&mut self, p: BoundTick, q: BoundTick) -> (i64, Option<[Margin; 2]>) {
        let (through, [a, b]) = (p.through.min(q.through), &mut self.current);
        let of_p = self.waiting[0].tick(p.through, p.step(), through, a);
        let of_q = self.waiting[1].tick(q.through, q.step(), through, b);
        (through, (of_p | of_q).then_some(self.current))
    }

    /// Gives `each` the values at each step of either up to `last`, if they went on with these pieces.
    #[inline(always)]
    pub(crate) fn foresee(&self, p: View, q: View, last: i64, mut each: impl FnMut(i64, Margin, Margin)) {
        let [a, b] = self.current;
        if self.waiting[1].len() == 0 {
            walk((a, [self.waiting[0].view(), p]), (b, q), last, each);
        } else {
            walk(
                (b, [self.waiting[1].view(), q]),
                (a, p),
                last,
                #[inline(always)]
                |time, b, a| each(time, a, b),
            );
        }
    }
}

/// Goes through the steps of two functions up to `last`. Each comes with its value before them.
#[inline(always)]
fn walk(
    (mut a, pieces): (Margin, [View; 2]),
    (mut b, q): (Margin, View),
    last: i64,
    mut each: impl FnMut(i64, Margin, Margin),
) {
    let (values, mut next) = (&q.values[..q.times.len()], 0);
    for p in &pieces {
        for (&time, &value) in p.times.iter().zip(p.values).take_while(|step| *step.0 <= last) {
            while next < values.len() && q.times[next] <= time {
                b = values[next];
                if q.times[next] < time {
                    each(q.times[next], a, b);
                }
                next += 1;
            }
            a = value;
            each(time, a, b);
        }
    }
    while next < values.len() && q.times[next] <= last {
        each(q.times[next], a, values[next]);
        next += 1;
    }
}
