//! The few instants that can decide `G(p || q)` or `F(p && q)`, where `p` is a level above any threshold.
//!
//! Take `G`, of which `F` is the [turned](Margin::turn) form. Its value is the least, over time, of
//! the greater of `p` and `q`. If one instant has a level and a `q` that are both as low as another's,
//! that other cannot matter, whatever the threshold. The pairs that are left form a staircase, the
//! *front*. It is found once, and each threshold then needs only a binary search in it.

use std::cmp::Reverse;

use multiversion::multiversion;

use super::pair::{Piece, merge};
use super::{Extreme, FOREVER, Margin, Steps, Threshold};

/// A level and a `q`, both turned.
pub(super) type Point = (i64, i64);

/// How many steps one test can pass over.
const BLOCK: usize = if cfg!(test) { 3 } else { 128 };

/// The comparison in `p`, at one threshold.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) threshold: Threshold,
    pub(super) extreme: Extreme,
    pub(super) is_float32: bool,
}

impl Test {
    /// `p` at a level. Both are turned, so it never falls as the level rises.
    fn at(self, level: i64) -> i64 {
        self.threshold.apply(Margin(level).turn(self.extreme), self.is_float32).turn(self.extreme).0
    }

    /// The least level at which `p` reaches `value`.
    fn level_for(self, value: Margin) -> i64 {
        let (mut below, mut reached) = (Margin::FALSE.0 - 1, Margin::TRUE.0 + 1);
        // But for rounding, `p` is the level plus a constant. So the search begins there, with growing strides.
        let guess = value.value() - Margin(self.at(0)).value();
        let (mut next, mut stride) = (if guess.is_nan() { 0 } else { Margin::new(guess).0 }, 1_i64);
        while below + 1 < reached {
            if next <= below || next >= reached {
                (next, stride) = (below.midpoint(reached), 0);
            }
            if self.at(next) < value.0 {
                (below, next) = (next, next.saturating_add(stride));
            } else {
                (reached, next) = (next, next.saturating_sub(stride));
            }
            stride = stride.saturating_mul(4);
        }
        reached
    }
}

/// Its levels rise and its `q`s fall.
pub(super) struct Front(Vec<Point>);

impl Front {
    pub(super) fn of(mut points: Vec<Point>) -> Self {
        // The stable sort is quick on the long runs of a smooth signal.
        points.sort();
        points.dedup_by(|next, kept| next.1 >= kept.1);
        Self(points)
    }

    /// The least, over its points, of the greater of `p` and `q`.
    pub(super) fn least(&self, test: Test) -> Margin {
        // Before this point `q` is the greater, and from it on `p` is.
        let (before, after) = self.0.split_at(self.0.partition_point(|point| test.at(point.0) < point.1));
        let of_q = before.last().map_or(Margin::TRUE, |point| Margin(point.1));
        after.first().map_or(Margin::TRUE, |point| Margin(test.at(point.0))).min(of_q)
    }
}

/// Tells which instants could lower the least value so far at some threshold: those that are below one of
/// its corners in both level and `q`. The corners' levels rise and their `q`s fall.
#[derive(Clone, Debug)]
pub(super) struct Sieve(Vec<Point>);

impl Sieve {
    /// It lets everything through.
    pub(super) fn open() -> Self {
        Self(vec![(i64::MAX, i64::MAX)])
    }

    /// From the least value so far at each threshold.
    pub(super) fn of(least: impl Iterator<Item = (Test, Margin)>) -> Self {
        let mut corners = Vec::from_iter(least.map(|(test, value)| (test.level_for(value), value.0)));
        corners.sort_by_key(|&(level, q)| Reverse((q, level)));
        corners.dedup_by(|next, kept| next.0 <= kept.0);
        Self(corners)
    }

    /// The points of two pieces that it lets through. Of neighbours with one `q`, only the lowest counts.
    pub(super) fn sift(&self, level: Piece, q: Piece, extreme: Extreme) -> Vec<Point> {
        sift(&self.0, level, q, extreme)
    }
}

/// The level below which a point with this `q` is let through.
#[inline(always)]
fn bar(corners: &[Point], q: i64) -> i64 {
    corners[..corners.partition_point(|corner| corner.1 > q)].last().map_or(i64::MIN, |corner| corner.0)
}

#[multiversion(targets = "simd")]
fn sift(corners: &[Point], mut level: Piece, mut q: Piece, extreme: Extreme) -> Vec<Point> {
    let (mut points, mut merged, point) = (Vec::<Point>::new(), Steps::default(), turned(extreme));
    let (mut barred, mut below) = (i64::MAX, bar(corners, i64::MAX));
    loop {
        let end = |piece: &Piece| piece.steps.times.get(BLOCK).map_or(FOREVER, |time| time - 1);
        let end = end(&level).min(end(&q));
        let (level, q) = (take_block(&mut level, end), take_block(&mut q, end));
        let least_q = extreme.least(q.steps.values).min(q.before.turn(extreme));
        let highest = bar(corners, least_q.0);
        if highest > i64::MIN && level.dips_below(Margin(highest), extreme) {
            merged.clear();
            merged.push(0, point(level.before, q.before));
            merge(level, q, &point, &mut merged);
            for run in merged.values.chunk_by(|a, b| a.1 == b.1) {
                let (level, q) = (run.iter().fold(i64::MAX, |least, it| least.min(it.0)), run[0].1);
                if q != barred {
                    (barred, below) = (q, bar(corners, q));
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

/// As [`Piece::take`]. Searching would cost more than sifting, and on a shared clock it is just one block.
#[inline(always)]
fn take_block<'a>(piece: &mut Piece<'a>, end: i64) -> Piece<'a> {
    match piece.steps.times.get(BLOCK - 1..=BLOCK) {
        Some(&[last, next]) if last <= end && end < next => piece.take_first(BLOCK, end),
        _ => piece.take(end),
    }
}

/// A closure that is written inside a `multiversion` function cannot be inlined into an iterator.
#[inline(always)]
fn turned(extreme: Extreme) -> impl Fn(Margin, Margin) -> Point {
    move |level, q| (level.turn(extreme).0, q.turn(extreme).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_for_a_value_is_the_first_that_reaches_it() {
        let sizes = [0.0, 5e-324, 1e-9, 0.1, 0.3, 1.0, 1e17, 1e39, f64::MAX, f64::INFINITY];
        let numbers = sizes.map(|size| [size, -size]).concat();
        for (&threshold, kind) in numbers.iter().flat_map(|it| (0..8).map(move |kind| (it, kind))) {
            let extreme = if kind & 1 == 0 { Extreme::Min } else { Extreme::Max };
            let threshold = Threshold { threshold, strict: kind & 2 == 0 };
            let test = Test { threshold, extreme, is_float32: kind & 4 == 0 };
            for value in numbers.iter().copied().map(Margin::new) {
                let level = test.level_for(value);
                let is_first = level == Margin::FALSE.0 || test.at(level - 1) < value.0;
                let reaches = level > Margin::TRUE.0 || test.at(level) >= value.0;
                assert!(is_first && reaches, "{value:?} at {threshold:?}, of kind {kind}");
            }
        }
    }
}
