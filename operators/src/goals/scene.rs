//! What goals can see in one round.

use super::conditions::Conditions;
use super::subject::{Followed, Instants};
use super::track::Track;
use crate::Truth;
use crate::dataflow::Part;
use crate::kernels::Clock;

/// The conditions and subjects, with the round that they are loaded from on demand.
pub(super) struct Scene<'a> {
    pub(super) clock: Clock,
    /// The source comes first.
    pub(super) parts: &'a [Part],
    pub(super) conditions: &'a mut Conditions,
    pub(super) subjects: &'a mut [Followed],
}

impl Scene<'_> {
    /// Loads conditions, and says how far from `from`, and at most to `limit`, to read them now.
    pub(super) fn stride(&mut self, conditions: &[usize], from: i64, limit: i64) -> i64 {
        let to = conditions.iter().fold(limit, |to, &id| {
            self.conditions.load(id, self.parts);
            to.min(self.track(id).stride(from))
        });
        to.max(from - 1)
    }

    /// The track of a condition that has been loaded.
    pub(super) fn track(&self, condition: usize) -> &Track {
        self.conditions.track(condition)
    }

    /// Moves `cursor` on by a stride, or to the first instant at which a condition is true, which
    /// it then returns.
    pub(super) fn seek(&mut self, condition: usize, cursor: &mut i64, limit: i64) -> Option<i64> {
        if *cursor > limit {
            return None;
        }
        let to = self.stride(&[condition], *cursor, limit);
        let found = self.track(condition).stretches(*cursor, to).find(|stretch| stretch.truth == Truth::True);
        *cursor = found.map_or(to + 1, |stretch| stretch.first);
        found.map(|stretch| stretch.first)
    }

    /// A subject's changes and losses.
    pub(super) fn changes(&mut self, subject: usize) -> (&Instants, &Instants) {
        let subject = &mut self.subjects[subject];
        subject.load_changes(&self.parts[0]);
        (&subject.changes, &subject.losses)
    }

    pub(super) fn messages(&mut self, subject: usize) -> &Instants {
        self.subjects[subject].load_messages(&self.parts[0]);
        &self.subjects[subject].messages
    }
}
