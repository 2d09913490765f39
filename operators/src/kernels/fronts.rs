//! `G(p || q)` and `F(p && q)` for many thresholds at once, where `p` is a level above a threshold.
//!
//! Take `G`, of which `F` is the [turned](Margin::turn) form. Its value is the least, over time, of
//! the greater of `p` and `q`. If one instant has a level and a `q` that are both as low as another's,
//! that other cannot matter, whatever the threshold. The pairs that are left form a staircase, the
//! *front*. It is found once, and each threshold then needs only a binary search in it.

use multiversion::multiversion;

use super::bounds::{BothBounds, Context};
use super::fold::Fold;
use super::pair::{Piece, merge};
use super::pointwise::Threshold;
use super::zones::{BOTH, Stretch, Zones};
use super::{Chunk, Clock, Extreme, FOREVER, Folded, Inputs, Kernel, Margin, Patch, Steps, View};
use crate::{AtEnd, Window};

/// A level and a `q`, both turned. In a front, the levels rise and the `q`s fall.
type Point = (i64, i64);

/// The most points that are remembered. They only spare work, so any may be forgotten.
const REMEMBERED: usize = if cfg!(test) { 4 } else { 512 };

/// How many steps one test can pass over.
const BLOCK: usize = if cfg!(test) { 3 } else { 128 };

/// One bound's fronts in one round.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fronts {
    /// Each after the instant from which it stands for the operands.
    stretches: Vec<(i64, Vec<Point>)>,
    through: i64,
}

/// Finds the fronts of a level and `q`. Its third input is the level's test, and any others lend their
/// starts. It holds what one operand is ahead of the other.
pub(crate) struct FindFronts {
    extreme: Extreme,
    lower: Finder,
    /// `None` for as long as the bounds have been equal.
    upper: Option<Finder>,
    is_float32: bool,
}

#[derive(Clone)]
struct Finder {
    zones: Zones,
    /// Part of the front so far, of the zone that is in both windows.
    known: Vec<Point>,
}

impl FindFronts {
    pub(crate) fn new(extreme: Extreme, window: Window, at_end: AtEnd) -> Self {
        let lower = Finder { zones: Zones::new(window, at_end), known: Vec::new() };
        Self { extreme, lower, upper: None, is_float32: false }
    }

    fn finders(&mut self) -> impl Iterator<Item = &mut Finder> {
        std::iter::once(&mut self.lower).chain(&mut self.upper)
    }
}

impl Kernel for FindFronts {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (level, q, extreme) = (&inputs.get(0).settled, &inputs.get(1).settled, self.extreme);
        (out.start, out.is_float32) = (inputs.start(), inputs.get(2).is_float32);
        // Thresholds are rounded from now on, so earlier levels cannot stand for later ones.
        if std::mem::replace(&mut self.is_float32, out.is_float32) != out.is_float32 {
            self.finders().for_each(|finder| finder.known.clear());
        }
        if self.upper.is_none() && (level.split || q.split) {
            self.upper = Some(self.lower.clone());
        }
        let context = Context { clock, start: out.start, unknown: Margin::FALSE, provisional: false };
        let bounds = [(level.lower(), q.lower()), (level.upper(), q.upper())];
        out.fronts =
            self.finders().zip(bounds).map(|(it, (level, q))| it.step(level, q, extreme, context)).collect();
    }

    /// What was found there is for the folds. Here the stretch is only left out.
    fn patch(&mut self, [lower, _]: &[Patch; 2], later: i64) {
        self.finders().for_each(|finder| finder.zones.patch(lower.as_constant(later)));
    }

    fn confine(&mut self, from: i64, to: i64) {
        self.finders().for_each(|finder| finder.zones.window = Window::of_nanos(from, Some(to)));
    }

    fn heir(&self) -> Option<Box<dyn Kernel>> {
        let heir = |it: &Finder| Finder { zones: it.zones.anew(), known: it.known.clone() };
        Some(Box::new(Self { lower: heir(&self.lower), upper: self.upper.as_ref().map(heir), ..*self }))
    }

    fn held(&self) -> usize {
        [&self.lower].into_iter().chain(&self.upper).map(|it| it.zones.held() + it.known.len()).sum()
    }
}

impl Finder {
    fn step(&mut self, level: View, q: View, extreme: Extreme, context: Context) -> Fronts {
        let (mut stretches, known) = (Vec::new(), &mut self.known);
        let through = self.zones.feed(level, q, context, |zone, stretch| {
            let Stretch::Own(first, level, q) = stretch else { return };
            let mut front = beyond(known, level, q, extreme);
            keep_front(&mut front);
            if zone == BOTH && !front.is_empty() {
                known.extend(&front);
                keep_front(known);
                *known = known.iter().copied().step_by(known.len().div_ceil(REMEMBERED)).collect();
            }
            stretches.push((first, front));
        });
        Fronts { stretches, through }
    }
}

fn keep_front(points: &mut Vec<Point>) {
    // The stable sort is quick on the long runs of a smooth signal.
    points.sort();
    points.dedup_by(|next, kept| next.1 >= kept.1);
}

/// The level below which a point with this `q` lies beyond `front`.
#[inline(always)]
fn bar(front: &[Point], q: i64) -> i64 {
    front.get(front.partition_point(|point| point.1 > q)).map_or(i64::MAX, |point| point.0)
}

/// The points of two pieces that lie beyond `known`. Of neighbours with one `q`, only the lowest counts.
#[multiversion(targets = "simd")]
fn beyond(known: &[Point], mut level: Piece, mut q: Piece, extreme: Extreme) -> Vec<Point> {
    let (mut points, mut merged, point) = (Vec::<Point>::new(), Steps::default(), turned(extreme));
    let (mut barred, mut below) = (i64::MAX, bar(known, i64::MAX));
    loop {
        let end = |piece: &Piece| piece.steps.times.get(BLOCK).map_or(FOREVER, |time| time - 1);
        let end = end(&level).min(end(&q));
        let (level, q) = (level.take(end), q.take(end));
        let least_q = extreme.least(q.steps.values).min(q.before.turn(extreme));
        if level.dips_below(Margin(bar(known, least_q.0)), extreme) {
            merged.clear();
            merged.push(0, point(level.before, q.before));
            merge(level, q, &point, &mut merged);
            for run in merged.values.chunk_by(|a, b| a.1 == b.1) {
                let (level, q) = (run.iter().fold(i64::MAX, |least, it| least.min(it.0)), run[0].1);
                if q != barred {
                    (barred, below) = (q, bar(known, q));
                }
                if level < below {
                    points.push((level, q));
                }
            }
        }
        if end == FOREVER {
            return points;
        }
    }
}

/// A closure that is written inside a `multiversion` function cannot be inlined into an iterator.
#[inline(always)]
fn turned(extreme: Extreme) -> impl Fn(Margin, Margin) -> Point {
    move |level, q| (level.turn(extreme).0, q.turn(extreme).0)
}

/// The fold at one threshold, from fronts that were found for the same window. It holds nothing.
pub(crate) struct FoldFronts {
    threshold: Threshold,
    extreme: Extreme,
    fold: Box<dyn Kernel>,
    /// Whether the operand that the fold was last given cannot matter, so that it may go on unchanged.
    is_idle: bool,
    /// What the fold is confined to at its next step. Most rounds pass it by, and need not fetch it from memory.
    confined: Option<(i64, i64)>,
}

impl FoldFronts {
    pub(crate) fn new(threshold: Threshold, extreme: Extreme, window: Window, at_end: AtEnd) -> Self {
        Self {
            threshold,
            extreme,
            fold: BothBounds::boxed(Fold::new(Folded::One(extreme), window, at_end)),
            is_idle: false,
            confined: None,
        }
    }

    /// The extreme of the operand over a stretch that has this front.
    fn value(&self, front: &[Point], is_float32: bool) -> Margin {
        let p = |&(level, _): &Point| {
            self.threshold.apply(Margin(level).turn(self.extreme), is_float32).turn(self.extreme)
        };
        // Before this point `q` is the greater, and from it on `p` is.
        let (before, after) = front.split_at(front.partition_point(|point| p(point).0 < point.1));
        let of_q = before.last().map_or(Margin::TRUE, |point| Margin(point.1));
        after.first().map_or(Margin::TRUE, p).min(of_q).turn(self.extreme)
    }
}

impl Kernel for FoldFronts {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let (found, mut operand) = (inputs.get(0), Chunk::default());
        (operand.start, operand.settled.split) = (found.start, found.fronts.len() > 1);
        for (fronts, steps) in
            found.fronts.iter().zip([&mut operand.settled.lower, &mut operand.settled.upper])
        {
            fronts
                .stretches
                .iter()
                .for_each(|(first, front)| steps.push(*first, self.value(front, found.is_float32)));
            steps.through = fronts.through;
        }
        let ends_empty = |it: &Fronts| it.stretches.last().is_some_and(|(_, front)| front.is_empty());
        self.is_idle = found.fronts.iter().all(ends_empty);
        if let Some((from, to)) = self.confined {
            self.fold.confine(from, to);
        }
        self.fold.step(Inputs::All(&[&operand]), clock, out);
    }

    /// Like a fold that has not ended, its input has a start and no steps.
    fn passes(&mut self, inputs: Inputs, clock: Clock) -> bool {
        let is_empty =
            |it: &Fronts| it.through != FOREVER && it.stretches.iter().all(|(_, front)| front.is_empty());
        self.is_idle && !clock.closed && inputs.get(0).fronts.iter().all(is_empty)
    }

    fn patch(&mut self, patches: &[Patch; 2], later: i64) {
        self.fold.patch(patches, later);
    }

    fn confine(&mut self, from: i64, to: i64) {
        self.confined = Some((from, to));
    }
}
