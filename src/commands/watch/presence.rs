//! Who has fallen silent, and who has gone. This goes by the clock of arrival, whatever the traces go by.

use std::collections::BTreeMap;

use tracegate_language::Live;
use tracegate_traces::messages::{Decoder, Speaker};

use super::Event;
use super::board::Word;
use super::standing::marks::{Line, Sender, Silence};
use crate::Time;

/// After an outage, everyone gets at most so many nanoseconds to be heard again.
const GRACE: i64 = 60_000_000_000;

pub(super) struct Presence {
    pub(super) live: Live,
    /// Those that have been announced as silent.
    pub(super) silences: BTreeMap<Sender, Silence>,
    /// When this process began to listen, and the end of the latest outage.
    pub(super) start: i64,
    pub(super) restored: i64,
}

fn sender(speaker: Speaker<'_>) -> Sender {
    match speaker {
        Speaker::Entity(name) => Sender::Entity(name.into()),
        Speaker::Key(key, _) => Sender::Key(key.into()),
    }
}

impl Presence {
    fn has_passed(&self, limit: Option<Time>, heard: Option<i64>, now: i64) -> bool {
        let since = heard.unwrap_or(self.start);
        limit
            .map(Time::nanos)
            .is_some_and(|limit| now - since > limit && now - self.restored > limit.min(GRACE))
    }

    /// The events that are due at `now`. Nothing is taken to be silent unless every broker `is_heard`.
    pub(super) fn review(&mut self, decoder: &Decoder, now: i64, is_heard: bool) -> Vec<Word> {
        let expected = self.live.expect.iter().filter(|id| !decoder.has_key(id));
        let mut changes = Vec::new();
        for (speaker, heard) in decoder.speakers().chain(expected.map(|id| (Speaker::Key(id, None), None))) {
            let is_silent = is_heard && self.has_passed(self.live.silent_after, heard, now);
            if !is_silent && self.silences.is_empty() {
                continue;
            }
            let sender = sender(speaker);
            match self.silences.get(&sender) {
                Some(silence) if heard > silence.heard => changes.push((sender, heard, false)),
                None if is_silent => changes.push((sender, heard, true)),
                _ => {}
            }
        }
        let word = |(sender, heard, is_silent): (Sender, Option<i64>, bool)| {
            let (key, entity) = match sender.clone() {
                Sender::Key(key) => (Some(key), None),
                Sender::Entity(entity) => (None, Some(entity)),
            };
            let event = if is_silent {
                self.silences.insert(sender.clone(), Silence { heard });
                Event::Silent { key, entity, at: Time::from_nanos(now), since: heard.map(Time::from_nanos) }
            } else {
                let since = self.silences.remove(&sender).and_then(|it| it.heard).map(Time::from_nanos);
                Event::Heard { key, entity, at: Time::from_nanos(heard.unwrap_or(now)), since }
            };
            Word::Event(event, Some(Line::Silence(sender, is_silent.then_some(Silence { heard }))))
        };
        changes.into_iter().map(word).collect()
    }

    /// The ids that are to be forgotten at `now`.
    pub(super) fn gone(&self, decoder: &Decoder, now: i64) -> Vec<String> {
        let speakers = decoder.speakers().take_while(|_| self.live.forget_after.is_some());
        let gone = speakers.filter(|&(_, heard)| self.has_passed(self.live.forget_after, heard, now));
        gone.filter_map(
            |(speaker, _)| if let Speaker::Key(key, _) = speaker { Some(key.into()) } else { None },
        )
        .collect()
    }

    /// What is said when an id is forgotten. One that is expected stays silent, and any other is let go.
    pub(super) fn forget(&mut self, key: String, now: i64) -> Word {
        let sender = Sender::Key(key.clone());
        let is_let_go = !self.live.expect.contains(&key) && self.silences.remove(&sender).is_some();
        Word::Event(
            Event::Forgotten { key, at: Time::from_nanos(now) },
            is_let_go.then_some(Line::Silence(sender, None)),
        )
    }
}
