//! Stamps that are too far from their clock to be believed at once.
//!
//! Such a message is a *suspect*. It waits for its entity's next message, which either follows it
//! or shows that it has no usable time. A clock's first stamp is always one.

use std::collections::BTreeMap;

use super::Stamped;
use super::clock::Clock;
use crate::Cause;
use crate::messages::update::{Target, Update};

pub(super) struct Suspect {
    pub(super) message: Stamped,
    pub(super) update: Update,
    /// The losses of its entity that came after it, each with when its broker was last heard.
    pub(super) losses: Vec<(Update, i64)>,
    /// Whether it is later than the suspect before it, which was not believed.
    is_rising: bool,
}

/// What a message shows about the suspects before it.
#[derive(Default)]
pub(super) struct Ruling {
    /// In order of arrival.
    pub(super) believed: Vec<Suspect>,
    pub(super) refused: Option<Suspect>,
}

#[derive(Default)]
pub(super) struct Jumps {
    suspects: BTreeMap<(Target, usize), Suspect>,
}

/// How far apart two stamps may be that arrived at these instants.
fn allowance(max_jump: i64, arrivals: (i64, i64)) -> u64 {
    max_jump.unsigned_abs().saturating_add(arrivals.0.abs_diff(arrivals.1))
}

fn are_near(a: &Stamped, b: &Stamped, max_jump: i64) -> bool {
    a.time.abs_diff(b.time) <= allowance(max_jump, (a.arrival, b.arrival))
}

pub(super) fn is_ahead(message: &Stamped, clock: &Clock, max_jump: i64) -> bool {
    message.time > clock.latest
        && message.time.abs_diff(clock.latest) > allowance(max_jump, (message.arrival, clock.arrival))
}

impl Suspect {
    fn is_followed_by(&self, next: &Stamped, clock: Option<&Clock>, max_jump: i64) -> bool {
        let own = self.message.time;
        match clock {
            // A little disorder is no reason to doubt it, but a step back towards the clock is.
            Some(clock) if own > clock.latest => {
                next.time >= own.saturating_sub((own.saturating_sub(clock.latest) / 2).min(max_jump))
            }
            _ => are_near(&self.message, next, max_jump) || (self.is_rising && next.time > own),
        }
    }
}

impl Jumps {
    pub(super) fn is_empty(&self) -> bool {
        self.suspects.is_empty()
    }

    pub(super) fn rule(&mut self, message: &Stamped, clock: Option<&Clock>, max_jump: i64) -> Ruling {
        let mut ruling = Ruling::default();
        match self.suspects.remove(&(message.target, message.source)) {
            Some(suspect) if suspect.is_followed_by(message, clock, max_jump) => {
                ruling.believed.push(suspect)
            }
            refused => ruling.refused = refused,
        }
        // Entities that jumped together go together, or the first would make the others late.
        let witness =
            ruling.believed.first().map(|suspect| suspect.message).or(clock.is_none().then_some(*message));
        if let Some(witness) = witness {
            let near =
                self.suspects.extract_if(.., |_, suspect| are_near(&suspect.message, &witness, max_jump));
            ruling.believed.extend(near.map(|(_, suspect)| suspect));
            ruling.believed.sort_by_key(|suspect| suspect.message.arrival);
        }
        ruling
    }

    /// `refused` is the time of the suspect that this message did not follow.
    pub(super) fn suspect(&mut self, message: Stamped, update: &Update, refused: Option<i64>) {
        let is_rising = refused.is_some_and(|refused| refused < message.time);
        let suspect = Suspect { message, update: update.clone(), losses: Vec::new(), is_rising };
        self.suspects.insert((message.target, message.source), suspect);
    }

    /// Has a loss wait behind its entity's suspect, if there is one.
    pub(super) fn queue(&mut self, target: Target, update: &Update, heard: i64) -> bool {
        let suspect = update.source.and_then(|source| self.suspects.get_mut(&(target, source)));
        let (Some(suspect), Some(loss)) = (suspect, &update.loss) else { return false };
        let cause = |update: &Update| -> Option<Cause> { update.loss.as_ref().map(|loss| loss.cause) };
        if suspect.losses.iter().all(|(earlier, _)| cause(earlier) != Some(loss.cause)) {
            suspect.losses.push((update.clone(), heard));
        }
        true
    }

    /// Takes out those of one trace, in order of arrival.
    pub(super) fn take_of(&mut self, index: usize) -> Vec<Suspect> {
        Self { suspects: self.suspects.extract_if(.., |key, _| key.0 == Some(index)).collect() }.take()
    }

    /// Notes that a trace has moved.
    pub(super) fn move_trace(&mut self, from: usize, to: usize) {
        for mut suspect in self.take_of(from) {
            suspect.message.target = Some(to);
            self.suspects.insert((Some(to), suspect.message.source), suspect);
        }
    }

    /// Those that no message followed, in order of arrival.
    pub(super) fn take(&mut self) -> Vec<Suspect> {
        let mut suspects = Vec::from_iter(std::mem::take(&mut self.suspects).into_values());
        suspects.sort_by_key(|suspect| suspect.message.arrival);
        suspects
    }
}
