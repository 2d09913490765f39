//! When one signal changes, and when it is lost.

use super::Unseen;
use crate::kernels::{NEVER, Symbol, View};

/// Follows a signal's samples.
#[derive(Debug)]
pub(super) struct Signal {
    pub(super) name: String,
    /// Its lane in the source, once it has one.
    pub(super) lane: Option<usize>,
    /// Whether it has had a sample or an initial value.
    pub(super) exists: bool,
    /// The first instant at which it has a value, or [`NEVER`] so far.
    pub(super) first_known: i64,
    /// The first instant at which it turns unknown, or [`NEVER`] so far.
    pub(super) first_loss: i64,
    /// The samples before this instant are not all there, so the two above are recalled.
    pub(super) recalled_until: i64,
    /// The stretches ahead from which samples are missing, as they were judged elsewhere.
    pub(super) unseen: Vec<Unseen>,
    known: bool,
    /// When its latest sample goes stale.
    stale_at: i64,
    /// Its last known value, or NaN: after the latest round, and before it.
    latest: f64,
    earlier: f64,
}

impl Signal {
    pub(super) fn new(name: String, init: Option<f64>) -> Self {
        let latest = init.unwrap_or(f64::NAN);
        let known = Symbol::is_known(latest);
        Self {
            name,
            lane: None,
            exists: init.is_some(),
            first_known: if known { 0 } else { NEVER },
            first_loss: NEVER,
            recalled_until: 0,
            unseen: Vec::new(),
            known,
            stale_at: NEVER,
            latest,
            earlier: latest,
        }
    }

    /// Takes a round's samples, and appends the instants up to `now` at which it turns unknown.
    pub(super) fn step(
        &mut self,
        samples: View<f64>,
        now: i64,
        stale_after: Option<i64>,
        losses: &mut Vec<i64>,
    ) {
        if samples.times.first() == Some(&0) {
            // The initial value never applies.
            (self.known, self.latest) = (false, f64::NAN);
            self.first_known = if self.recalled_until > 0 { self.first_known } else { NEVER };
        }
        self.exists |= !samples.times.is_empty();
        self.earlier = self.latest;
        let stale_at = |time: i64| stale_after.map_or(NEVER, |good_for| good_for.saturating_add(time + 1));

        let count = samples.times.len();
        let read = if count > 2 && is_unbroken(samples, stale_after) { 1 } else { count };
        for (&time, &value) in samples.times[..read].iter().zip(samples.values) {
            if self.stale_at < time {
                self.lose(self.stale_at, losses);
            }
            if Symbol::is_known(value) {
                (self.known, self.latest, self.first_known) = (true, value, self.first_known.min(time));
            } else {
                self.lose(time, losses);
            }
            self.stale_at = stale_at(time);
        }
        if read < count {
            (self.latest, self.stale_at) = (samples.values[count - 1], stale_at(samples.times[count - 1]));
        }
        if self.stale_at <= now {
            self.lose(self.stale_at, losses);
        }
        self.unseen.retain(|unseen| {
            self.first_known = self.first_known.min(unseen.first_known);
            self.first_loss = self.first_loss.min(unseen.first_loss);
            unseen.to > now
        });
    }

    fn lose(&mut self, time: i64, losses: &mut Vec<i64>) {
        if std::mem::take(&mut self.known)
            && time >= self.recalled_until
            && !self.unseen.iter().any(|unseen| unseen.covers(time))
        {
            self.first_loss = self.first_loss.min(time);
            losses.push(time);
        }
    }

    /// Appends the instants at which the latest round's samples differ from the last known value.
    pub(super) fn changes(&self, samples: View<f64>, changes: &mut Vec<i64>) {
        const BLOCK: usize = 64;
        let mut last_known = self.earlier;
        for (times, values) in samples.times.chunks(BLOCK).zip(samples.values.chunks(BLOCK)) {
            // Most blocks of numbers change at every sample, or at none.
            let (mut moves, mut rests) = (0, 0);
            for (a, b) in values.iter().zip(&values[1..]) {
                (moves, rests) = (moves + usize::from((a < b) | (a > b)), rests + usize::from(a == b));
            }
            let read = if moves.max(rests) == values.len() - 1 { 1 } else { values.len() };
            for (&time, &value) in times[..read].iter().zip(values) {
                if Symbol::is_known(value) && !Symbol::same(value, std::mem::replace(&mut last_known, value))
                {
                    changes.push(time);
                }
            }
            if read < values.len() {
                changes.extend_from_slice(&times[1..][..moves]);
                last_known = values[values.len() - 1];
            }
        }
    }
}

/// Whether the signal is known from the first of some samples to the last.
fn is_unbroken(samples: View<f64>, stale_after: Option<i64>) -> bool {
    // Folds, which have no early exit, become vector code.
    let numbers = || samples.values.iter().fold(true, |all, value| all & !value.is_nan());
    let gaps = samples.times.iter().zip(&samples.times[1..]).map(|(earlier, later)| later - earlier);
    (numbers() || samples.values.iter().all(|&value| Symbol::is_known(value)))
        && stale_after.is_none_or(|good_for| gaps.fold(true, |all, gap| all & (gap - 1 <= good_for)))
}
