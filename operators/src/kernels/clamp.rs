//! The monoid behind `U` and `S`.

use multiversion::multiversion;

use super::pair::Pair;
use super::steps::FEW;
use super::{Extreme, Margin, Steps, View};
use crate::UntilMode;

/// What a stretch of time means to `p U q`: if the formula is `r` just after the stretch, then at
/// its beginning it is `max(witness, min(hold, r))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clamp {
    /// The least `p` in the stretch.
    pub(crate) hold: Margin,
    /// The best `q` in it, given `p` up to there.
    pub(crate) witness: Margin,
}

impl Clamp {
    /// No time at all.
    pub(crate) const EMPTY: Self = Self { hold: Margin::TRUE, witness: Margin::FALSE };

    /// A stretch in which `p` and `q` do not change.
    #[inline(always)]
    pub(crate) fn new(p: Margin, q: Margin, mode: UntilMode) -> Self {
        Self { hold: p, witness: if mode == UntilMode::Inclusive { p.min(q) } else { q } }
    }

    /// The same for `F p`, which is `true U p`, or for `G p` as `!F !p`.
    #[inline(always)]
    pub(crate) fn alone(p: Margin, extreme: Extreme) -> Self {
        Self { hold: Margin::TRUE, witness: !p.turn(extreme) }
    }

    #[inline(always)]
    pub(crate) fn apply(self, after: Margin) -> Margin {
        self.witness.max(self.hold.min(after))
    }

    /// This stretch followed by `next`. They may overlap, if `next` ends no earlier.
    #[inline(always)]
    pub(crate) fn then(self, next: Self) -> Self {
        Self { hold: self.hold.min(next.hold), witness: self.apply(next.witness) }
    }

    /// Whether nothing after the stretch can matter.
    pub(crate) fn is_decided(self) -> bool {
        !self.witness.below(self.hold)
    }
}

/// Extends each of consecutive stretches to the end of the last.
#[inline]
pub(crate) fn extend_to_end(stretches: &mut [Clamp]) {
    let mut rest = Clamp::EMPTY;
    for stretch in stretches.iter_mut().rev() {
        rest = stretch.then(rest);
        *stretch = rest;
    }
}

/// Appends the formula's value at the beginning of each stretch, given its value `after` their end.
#[inline]
pub(crate) fn append_values(stretches: View<Clamp>, after: Margin, out: &mut Steps) {
    if stretches.times.len() > FEW {
        append_many(stretches, after, out)
    } else {
        out.append_map(stretches, value(after))
    }
}

#[multiversion(targets = "simd")]
fn append_many(stretches: View<Clamp>, after: Margin, out: &mut Steps) {
    out.append_map(stretches, value(after));
}

#[inline(always)]
fn value(after: Margin) -> impl Fn(Clamp) -> Margin {
    move |stretch| stretch.apply(after)
}

/// Appends the stretches of `p` and `q`, as far as both are known.
#[inline]
pub(crate) fn zip_clamps(pair: &mut Pair, p: View, q: View, mode: UntilMode, out: &mut Steps<Clamp>) {
    if !pair.zip_few(p, q, stretch(mode), out) {
        zip_many(pair, p, q, mode, out);
    }
}

#[multiversion(targets = "simd")]
fn zip_many(pair: &mut Pair, p: View, q: View, mode: UntilMode, out: &mut Steps<Clamp>) {
    pair.zip(p, q, stretch(mode), out);
}

/// A closure that is written inside a `multiversion` function cannot be inlined into an iterator.
#[inline(always)]
fn stretch(mode: UntilMode) -> impl Fn(Margin, Margin) -> Clamp {
    let exclusive = if mode == UntilMode::Inclusive { Margin::FALSE } else { Margin::TRUE };
    move |p, q| Clamp { hold: p, witness: p.max(exclusive).min(q) }
}
