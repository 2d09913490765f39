//! An outermost operator, whose value is needed only where a property is judged.

use multiversion::multiversion;

use super::bounds::{Context, Monotone};
use super::clamp::Clamp;
use super::pair::{Piece, merge};
use super::zones::{Stretch, Zones};
use super::{Extreme, FOREVER, Margin, NEVER, Steps, View};
use crate::{AtEnd, UntilMode, Window};

/// What a fold runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Folded {
    /// `G p` or `F p`.
    One(Extreme),
    /// `G(p || q)` or `F(p && q)`, without ever writing the operand out.
    Two(Extreme),
    /// `p U q`, whose window must begin at 0.
    Until(UntilMode),
}

impl Folded {
    fn extreme(self) -> Extreme {
        match self {
            Self::One(extreme) | Self::Two(extreme) => extreme,
            Self::Until(_) => Extreme::Max,
        }
    }
}

/// A running fold of the window as placed at the trace's first instant, and as placed at the start.
///
/// Its output, which comes at the close, is right at those two instants only. It holds nothing but
/// what one operand is ahead of the other.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    folded: Folded,
    zones: Zones,
    /// By zone.
    found: [Clamp; 3],
}

impl Fold {
    pub(crate) fn new(folded: Folded, window: Window, at_end: AtEnd) -> Self {
        Self { folded, zones: Zones::new(window, at_end), found: [Clamp::EMPTY; 3] }
    }

    fn value(&self, at: i64, stretch: Clamp, context: Context) -> Margin {
        let turn = |margin: Margin| !margin.turn(self.folded.extreme());
        if self.zones.begins_after_end(at, context) {
            context.unknown
        } else if self.zones.ends_with_trace() && context.provisional {
            turn(stretch.apply(turn(context.unknown)))
        } else {
            turn(stretch.witness)
        }
    }
}

impl Monotone for Fold {
    fn binary(&self) -> bool {
        !matches!(self.folded, Folded::One(_))
    }

    fn step(&mut self, p: View, q: View, context: Context, out: &mut Steps) {
        let (found, folded) = (&mut self.found, self.folded);
        let through = self.zones.feed(p, q, context, |zone, stretch| {
            found[zone] = match stretch {
                Stretch::Patched(&value) => found[zone].then(Clamp::alone(value, folded.extreme())),
                Stretch::Own(p, q) => fold(found[zone], folded, p, q),
            }
        });
        out.through = -1;
        if through == FOREVER {
            debug_assert!(context.clock.closed || context.provisional, "its readers may wait for the close");
            let [first, both, second] = self.found;
            out.push(0, self.value(0, first.then(both), context));
            if context.start > 0 && context.start != NEVER {
                out.push(context.start, self.value(context.start, both.then(second), context));
            }
            out.through = FOREVER;
        }
    }

    fn patch(&mut self, patch: (i64, i64, Margin)) {
        self.zones.patch(patch);
    }

    fn confine(&mut self, from: i64, to: i64) {
        self.zones.window = Window::of_nanos(from, Some(to));
    }

    fn held(&self) -> usize {
        self.zones.held()
    }
}

/// `so_far`, followed by the two pieces, whose `before` values count.
#[multiversion(targets = "simd")]
fn fold(so_far: Clamp, folded: Folded, p: Piece, q: Piece) -> Clamp {
    let least = match folded {
        Folded::One(extreme) if !p.dips_below(!so_far.witness, extreme) => return so_far,
        Folded::One(extreme) => extreme.least(p.steps.values).min(p.before.turn(extreme)),
        Folded::Two(extreme) if p.steps.times.len() > q.steps.times.len() => {
            least_max(q, p, extreme, !so_far.witness)
        }
        Folded::Two(extreme) => least_max(p, q, extreme, !so_far.witness),
        Folded::Until(_) if so_far.is_decided() => return so_far,
        Folded::Until(mode) => {
            let mut stretches = Steps::default();
            stretches.push(0, Clamp::new(p.before, q.before, mode));
            merge(p, q, &|p, q| Clamp::new(p, q, mode), &mut stretches);
            return stretches.values.iter().fold(so_far, |so_far, &next| so_far.then(next));
        }
    };
    so_far.then(Clamp::alone(least, Extreme::Min))
}

/// The least, over time, of the greater of two turned pieces, or `least` if that is less.
///
/// A block in which either stays at or above the least so far cannot lower it, and most do.
#[inline(always)]
fn least_max(sparse: Piece, dense: Piece, extreme: Extreme, least: Margin) -> Margin {
    let greater = |a: Margin, b: Margin| a.turn(extreme).max(b.turn(extreme));
    let (mut least, mut merged) = (least.min(greater(sparse.before, dense.before)), Steps::default());
    let mut of_sparse = Dips::new(sparse, dense);
    while let Some((sparse, dense)) = of_sparse.next(least, extreme) {
        let mut of_both = Dips::new(dense, sparse);
        while let Some((dense, sparse)) = of_both.next(least, extreme) {
            if sparse.dips_below(least, extreme) {
                merged.clear();
                merge(dense, sparse, &greater, &mut merged);
                least = least.min(Extreme::Min.least(&merged.values));
            }
        }
    }
    least
}

/// Goes through one piece in blocks, and keeps another in step.
struct Dips<'a> {
    own: Piece<'a>,
    other: Piece<'a>,
    is_done: bool,
}

impl<'a> Dips<'a> {
    #[inline(always)]
    fn new(own: Piece<'a>, other: Piece<'a>) -> Self {
        Self { own, other, is_done: false }
    }

    /// The next block that dips below `level`, and the same time in the other piece.
    #[inline(always)]
    fn next(&mut self, level: Margin, extreme: Extreme) -> Option<(Piece<'a>, Piece<'a>)> {
        const BLOCK: usize = 64;
        let (own, mut has_skipped) = (&mut self.own, false);
        while !self.is_done {
            let count = own.steps.times.len().min(BLOCK);
            let block = Piece { before: own.before, steps: own.steps.take_first(count, 0) };
            (own.before, self.is_done) = (block.steps.last_or(own.before), own.steps.times.is_empty());
            if block.dips_below(level, extreme) {
                if has_skipped {
                    self.other.take(block.steps.times[0] - 1);
                }
                return Some((
                    block,
                    self.other.take(own.steps.times.first().map_or(FOREVER, |next| next - 1)),
                ));
            }
            has_skipped = true;
        }
        None
    }
}
