//! An outermost `G(p || q)` or `F(p && q)` at many thresholds in `p`, by way of [fronts](super::fronts).
//!
//! One kernel folds at all the thresholds, and has only a number for each. So a threshold costs
//! nothing in a round that changes no result, and next to nothing in a slice.

use std::sync::Arc;

use super::bounds::Context;
use super::fronts::{Front, Point, Sieve, Test};
use super::zones::{BOTH, Stretch, Zones};
use super::{Chunk, Clock, Extreme, FOREVER, Inputs, Kernel, Margin, NEVER, Patch, Threshold, View};
use crate::{AtEnd, Window};

/// Bringing so many thresholds and their sieve up to date costs about as much as letting one point through.
const THRESHOLDS_PER_POINT: usize = if cfg!(test) { 1 } else { 8 };

/// What [`FoldFronts`] gives at the close.
#[derive(Clone, Debug)]
pub(crate) struct Folds {
    /// In order.
    thresholds: Arc<[Threshold]>,
    /// By bound, then at the first instant and at the start, and then by threshold.
    pub(super) values: [[Vec<Margin>; 2]; 2],
}

/// Its inputs are the level, `q` and the level's test, and any others lend their starts. It holds what
/// one operand is ahead of the other.
pub(crate) struct FoldFronts {
    all: Tests,
    lower: Bound,
    /// `None` for as long as the bounds have been equal.
    upper: Option<Bound>,
}

#[derive(Clone)]
struct Tests {
    thresholds: Arc<[Threshold]>,
    extreme: Extreme,
    is_float32: bool,
}

#[derive(Clone)]
struct Bound {
    zones: Zones<Vec<Margin>>,
    /// By zone and threshold, the least turned value. A zone has none until it has something to say.
    found: [Vec<Margin>; 3],
    /// From the zone that is in both windows. An old one lets more through, and is never wrong.
    sieve: Sieve,
    /// By zone, what it has let through that is not yet in `found`.
    sifted: [Vec<Point>; 3],
}

impl Tests {
    fn each(&self) -> impl ExactSizeIterator<Item = Test> {
        let Self { extreme, is_float32, .. } = *self;
        self.thresholds.iter().map(move |&threshold| Test { threshold, extreme, is_float32 })
    }
}

impl FoldFronts {
    pub(crate) fn new(
        mut thresholds: Vec<Threshold>,
        extreme: Extreme,
        window: Window,
        at_end: AtEnd,
    ) -> Self {
        thresholds.sort_by_key(key);
        thresholds.dedup_by_key(|it| key(it));
        let all = Tests { thresholds: thresholds.into(), extreme, is_float32: false };
        let (zones, sieve) = (Zones::new(window, at_end), Sieve::open());
        let lower = Bound { zones, found: Default::default(), sieve, sifted: Default::default() };
        Self { all, lower, upper: None }
    }

    fn bounds(&mut self) -> impl Iterator<Item = &mut Bound> {
        std::iter::once(&mut self.lower).chain(&mut self.upper)
    }

    fn split(&mut self) {
        self.upper.get_or_insert_with(|| self.lower.clone());
    }
}

fn key(it: &Threshold) -> (i64, bool) {
    (Margin::new(it.threshold).0, it.strict)
}

impl Kernel for FoldFronts {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (level, q, is_float32) =
            (&inputs.get(0).settled, &inputs.get(1).settled, inputs.get(2).is_float32);
        out.start = inputs.start();
        // Thresholds are rounded from now on, which moves the levels that can matter.
        if self.all.is_float32 != is_float32 {
            let before = self.all.clone();
            self.all.is_float32 = is_float32;
            for bound in self.bounds() {
                bound.fold_sifted(&before);
                bound.sieve = Sieve::open();
            }
        }
        if level.split || q.split {
            self.split();
        }
        let context = |unknown| Context { clock, start: out.start, unknown, provisional: false };
        let Self { all, lower, upper } = self;
        lower.step(all, level.lower(), q.lower(), context(Margin::FALSE));
        upper.iter_mut().for_each(|upper| upper.step(all, level.upper(), q.upper(), context(Margin::TRUE)));
        out.folds = clock.closed.then(|| {
            let bounds = [(&*lower, Margin::FALSE), (upper.as_ref().unwrap_or(lower), Margin::TRUE)];
            let values = bounds.map(|(bound, unknown)| bound.values(all, context(unknown)));
            Box::new(Folds { thresholds: all.thresholds.clone(), values })
        });
    }

    fn patch(&mut self, patches: &[Patch; 2], later: i64) {
        if patches[0] != patches[1] {
            self.split();
        }
        self.bounds().zip(patches).for_each(|(bound, patch)| bound.zones.patch(patch.by_threshold(later)));
    }

    fn confine(&mut self, from: i64, to: i64) {
        self.bounds().for_each(|bound| bound.zones.window = Window::of_nanos(from, Some(to)));
    }

    fn heir(&self) -> Option<Box<dyn Kernel>> {
        let upper = self.upper.as_ref().map(Bound::heir);
        Some(Box::new(Self { all: self.all.clone(), lower: self.lower.heir(), upper }))
    }

    fn held(&self) -> usize {
        [&self.lower].into_iter().chain(&self.upper).map(|it| it.zones.held()).sum()
    }
}

impl Bound {
    fn step(&mut self, all: &Tests, level: View, q: View, context: Context) {
        let (Self { zones, found, sieve, sifted }, extreme) = (&mut *self, all.extreme);
        zones.feed(level, q, context, |zone, stretch| match stretch {
            Stretch::Patched(values) => lower(&mut found[zone], values.iter().map(|it| it.turn(extreme))),
            Stretch::Own(level, q) => sifted[zone].append(&mut sieve.sift(level, q, extreme)),
        });
        if context.clock.closed {
            self.fold_sifted(all);
        } else if sifted.iter().any(|it| it.len() > all.thresholds.len() / THRESHOLDS_PER_POINT) {
            self.fold_sifted(all);
            if !self.found[BOTH].is_empty() {
                self.sieve = Sieve::of(all.each().zip(self.found[BOTH].iter().copied()));
            }
        }
    }

    fn fold_sifted(&mut self, all: &Tests) {
        for (found, points) in self.found.iter_mut().zip(&mut self.sifted).filter(|it| !it.1.is_empty()) {
            let front = Front::of(std::mem::take(points));
            lower(found, all.each().map(|test| front.least(test)));
        }
    }

    /// For a later slice. What this one has found counts there again, which changes no least value.
    fn heir(&self) -> Self {
        let (mut found, mut sifted): ([Vec<_>; 3], [Vec<_>; 3]) = Default::default();
        found[BOTH].clone_from(&self.found[BOTH]);
        sifted[BOTH].clone_from(&self.sifted[BOTH]);
        Self { zones: self.zones.anew(), found, sieve: self.sieve.clone(), sifted }
    }

    /// At the first instant and at the start.
    fn values(&self, all: &Tests, context: Context) -> [Vec<Margin>; 2] {
        let start = if context.start == NEVER { 0 } else { context.start };
        [(0, &self.found[..=BOTH]), (start, &self.found[BOTH..])].map(|(at, zones)| {
            if self.zones.begins_after_end(at, context) {
                return vec![context.unknown; all.thresholds.len()];
            }
            let mut least = vec![Margin::TRUE; all.thresholds.len()];
            zones.iter().for_each(|zone| least.iter_mut().zip(zone).for_each(|(a, &b)| *a = a.min(b)));
            least.into_iter().map(|it| it.turn(all.extreme)).collect()
        })
    }
}

fn lower(least: &mut Vec<Margin>, values: impl ExactSizeIterator<Item = Margin>) {
    least.resize(values.len(), Margin::TRUE);
    least.iter_mut().zip(values).for_each(|(least, value)| *least = least.min(value));
}

/// Gives what a [fold](super::fold) at one threshold would, from a [`FoldFronts`] that has it. It holds nothing.
pub(crate) struct Pick(pub(crate) Threshold);

impl Kernel for Pick {
    fn step(&mut self, inputs: Inputs, _: Clock, out: &mut Chunk) {
        out.start = inputs.start();
        let Some(Folds { thresholds, values }) = inputs.get(0).folds.as_deref() else { return };
        let at = thresholds.binary_search_by_key(&key(&self.0), key).expect("the threshold has been folded");
        for ([first, at_start], steps) in values.iter().zip([&mut out.settled.lower, &mut out.settled.upper])
        {
            steps.push(0, first[at]);
            if out.start > 0 && out.start != NEVER {
                steps.push(out.start, at_start[at]);
            }
            steps.through = FOREVER;
        }
        out.settled.split = true;
    }

    /// Until the close, its input has only a start too.
    fn passes(&mut self, _: Inputs, clock: Clock) -> bool {
        !clock.closed
    }
}
