//! A bounded until, a sample at a time.

use super::{Reach, Search, Until};
use crate::kernels::Margin;
use crate::kernels::bounds::Monotone;
use crate::kernels::clamp::{Clamp, extend_to_end};
use crate::kernels::tick::BoundTick;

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
}
