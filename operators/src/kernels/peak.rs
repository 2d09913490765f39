//! Where a bound is at its extreme.

use multiversion::multiversion;

use super::pair::Piece;
use super::{Extreme, Margin, Patch, View};

/// The first instant, within some stretch, at which a step function is least or greatest.
#[derive(Clone, Debug, PartialEq)]
pub struct Peak {
    extreme: Extreme,
    /// The instant, once the stretch has begun.
    pub time: Option<i64>,
    /// The turned value there.
    least: Margin,
    current: Margin,
    through: i64,
}

impl Peak {
    /// With nothing seen.
    pub fn new(extreme: Extreme) -> Self {
        Self { extreme, time: None, least: Margin::NONE, current: Margin::NONE, through: -1 }
    }

    /// The extreme and its instant, once the stretch has begun.
    pub fn found(&self) -> Option<(Margin, i64)> {
        self.time.map(|time| (self.least.turn(self.extreme), time))
    }

    /// A stretch from `from` to `to`, which it has seen, that has the same peak and nothing else.
    pub fn patch(&self, from: i64, to: i64) -> Patch {
        let mut patch = Patch::constant(from, to, self.extreme.identity());
        if let Some((value, time)) = self.found() {
            patch.set(time, value);
            patch.set(time + 1, self.extreme.identity());
        }
        patch
    }

    /// Takes the next piece, of which the instants from `first` to `last` count.
    pub fn step(&mut self, steps: View, first: i64, last: i64) {
        let (first, last) = (first.max(self.through.saturating_add(1)), last.min(steps.through));
        if first <= last {
            let mut piece = Piece { before: self.current, steps };
            piece.take(first);
            lower(self, first, piece.take(last));
        }
        (self.current, self.through) = (steps.last_or(self.current), steps.through);
    }
}

#[multiversion(targets = "simd")]
fn lower(peak: &mut Peak, first: i64, piece: Piece) {
    let (extreme, Piece { before, steps }) = (peak.extreme, piece);
    if piece.dips_below(peak.least, extreme) {
        let least = extreme.least(steps.values).min(before.turn(extreme));
        let later = || steps.values.iter().position(|value| value.turn(extreme) == least);
        let position = if before.turn(extreme) == least { None } else { later() };
        (peak.time, peak.least) = (Some(position.map_or(first, |position| steps.times[position])), least);
    }
}
