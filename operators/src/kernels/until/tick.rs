//! A bounded until, a sample at a time, and what follows if its operands go on with their tails.

use super::{Reach, Search, Until};
use crate::kernels::bounds::{Context, Monotone, step_copy};
use crate::kernels::clamp::{Clamp, extend_to_end};
use crate::kernels::tick::BoundTick;
use crate::kernels::{FOREVER, Margin, Steps, View};

impl Until {
    #[inline(always)]
    pub(super) fn parts_fit(&self, p: i64, q: i64) -> Option<i64> {
        let Search::Within(parts) = &self.search else { return None };
        let (reach, witness, and) = &**parts;
        let found = and.fits(reach.fits(p, q)?, witness.window.fits(q, q)?)?;
        match &self.lead {
            _ if witness.waived.is_some() => None,
            Some((lead, and)) => and.fits(found, lead.fits(p, p)?),
            None => Some(found),
        }
    }

    #[inline(always)]
    pub(super) fn tick_parts(&mut self, p: BoundTick, q: BoundTick) -> BoundTick {
        let Search::Within(parts) = &mut self.search else { unreachable!("it does not fit") };
        let (reach, witness, and) = &mut **parts;
        let best = witness.window.tick(q, q);
        witness.current = best.step().unwrap_or(witness.current);
        let found = and.tick(reach.tick(p, q), best);
        match &mut self.lead {
            Some((lead, and)) => and.tick(found, lead.tick(p, p)),
            None => found,
        }
    }

    pub(super) fn foresee_parts(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        let (reach, witness, and) = match &mut self.search {
            Search::Within(parts) if parts.1.waived.is_none() => &mut **parts,
            _ => return step_copy(self, p, q, context, out),
        };
        let [first, second] = &mut self.scratch;
        reach.foresee(p, q, first);
        witness.window.foresee(q, q, context, second);
        and.foresee(first.view(), second.view(), context, out);
        if let Some((lead, and)) = &mut self.lead {
            first.clear();
            second.clear();
            std::mem::swap(first, out);
            lead.foresee(p, p, context, second);
            and.foresee(first.view(), second.view(), context, out);
        }
        self.scratch.iter_mut().for_each(Steps::clear);
    }
}

impl Reach {
    #[inline(always)]
    fn fits(&self, p: i64, q: i64) -> Option<i64> {
        let through = (self.pair.fits(p, q)? - self.width).max(self.through);
        let times = self.stretches.view().times;
        let begins = self.through < 0 && through >= 0;
        let fits = !begins && times.len() <= self.room && times.get(1).is_none_or(|&next| next >= through);
        self.advance.fits(through).filter(|_| fits)
    }

    /// What was last given looked as far as the instant before this tick's, so it holds until then.
    #[inline(always)]
    fn tick(&mut self, p: BoundTick, q: BoundTick) -> BoundTick {
        let (known, both) = self.pair.tick(p, q);
        self.stretches.back().through = known;
        if let Some([p, q]) = both {
            let stretch = Clamp::new(p, q, self.mode);
            self.stretches.back().push(known, stretch);
            self.rest = self.rest.then(stretch);
        }
        let mut step = None::<Margin>;
        if known - self.width > self.through {
            self.through = known - self.width;
            let ended = usize::from(self.stretches.view().times.get(1) == Some(&self.through));
            if ended >= self.extended {
                extend_to_end(self.stretches.values_mut());
                (self.extended, self.rest) = (self.stretches.len(), Clamp::EMPTY);
            }
            let value = self.stretches.view().values[ended].apply(self.rest.witness);
            step = (std::mem::replace(&mut self.given, value) != value).then_some(value);
            self.stretches.pop(ended);
            self.extended -= ended;
        }
        self.advance.tick(BoundTick::new(self.through, step))
    }

    /// Goes back from the end of the tails, and notes the changes in `out`, which is empty.
    fn foresee(&self, p: View, q: View, out: &mut Steps) {
        let mut later = Steps::default();
        self.pair.foresee(p, q, FOREVER, |time, p, q| later.push(time, Clamp::new(p, q, self.mode)));
        let (from, mut since, mut value) = (self.through + 1, FOREVER, Margin::FALSE);
        for View { times, values, .. } in [later.view(), self.stretches.view()] {
            for (&time, stretch) in times.iter().zip(values).rev() {
                if since <= from {
                    break;
                }
                let earlier = stretch.apply(value);
                if earlier != value && since != FOREVER {
                    out.push(since, value);
                }
                (since, value) = (time, earlier);
            }
        }
        out.push(from, value);
        out.times.reverse();
        out.values.reverse();
        out.through = FOREVER;
        self.advance.clone().step(out);
    }
}
