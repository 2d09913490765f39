//! Any input as messages again, to be published.

mod body;
mod kept;
mod rows;

use self::kept::Kept;
use self::rows::Rows;
use super::Timing;
use super::log::{InOrder, Logged, in_order};
use super::routes::{dotted, placeholder};
use crate::error::Result;
use crate::{Entity, Input, Options};

/// The messages of an input: each one's time in nanoseconds, its topic, and its payload.
///
/// A recording or a JSON Lines log gives its own, as they came. Any other trace gives one object for
/// each topic at each instant.
pub struct Stored {
    name: String,
    messages: Messages,
    /// The topics that entities write with dots, if the broker does so too.
    dotted_topics: Vec<String>,
    warnings: Vec<String>,
}

enum Messages {
    Kept(Box<Kept>),
    Rows(Box<Rows>),
    Sorted(InOrder),
}

impl Messages {
    fn next(&mut self, warnings: &mut Vec<String>) -> Result<Option<Logged>> {
        match self {
            Self::Kept(kept) => kept.next(warnings),
            Self::Rows(rows) => rows.next(warnings),
            Self::Sorted(sorted) => sorted.next().transpose(),
        }
    }
}

impl Stored {
    /// Opens `input`. A table's signal goes to the entity that it is under, or else to the only
    /// entity, or else to the topic that begins its name. `timing` says which field holds the time.
    pub fn open(input: &Input, options: &Options, entities: &[Entity], timing: &Timing) -> Result<Self> {
        Self::open_for(input, options, entities, timing, '.')
    }

    /// The same, for a broker that has `separator` where entities' topics have dots.
    pub fn open_for(
        input: &Input,
        options: &Options,
        entities: &[Entity],
        timing: &Timing,
        separator: char,
    ) -> Result<Self> {
        let (name, mut warnings) = (input.name(), Vec::new());
        let mut open = || -> Result<Messages> {
            let (is_in_order, mut messages) = match Kept::open(input, options, &mut warnings)? {
                Some(kept) => (kept.is_in_order(), Messages::Kept(kept.into())),
                None => {
                    let rows = Rows::open(input, options, entities, timing, separator, &mut warnings)?;
                    (rows.is_in_order(), Messages::Rows(rows.into()))
                }
            };
            Ok(if is_in_order {
                messages
            } else {
                Messages::Sorted(in_order(|| messages.next(&mut warnings))?)
            })
        };
        let messages = open().map_err(|error| error.within(&name))?;
        let topics = entities.iter().flat_map(|entity| entity.topic.clone());
        let dotted_topics = topics.filter(|topic| separator == '.' && !topic.contains('/')).collect();
        Ok(Self { name, messages, dotted_topics, warnings })
    }

    /// How what has been given so far differs from the input, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// `lab/a/pose` from MQTT is `lab.a.pose` if an entity would listen for it under that name.
    fn respelt(&self, topic: String) -> String {
        if self.dotted_topics.is_empty() || topic.contains('.') {
            return topic;
        }
        let name = dotted(&topic);
        let fits = |wanted: &String| match placeholder(wanted) {
            Some((head, _, tail)) => name.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail)),
            None => *wanted == name,
        };
        if self.dotted_topics.iter().any(fits) { name } else { topic }
    }
}

impl Iterator for Stored {
    type Item = Result<(i64, String, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let message =
            self.messages.next(&mut self.warnings).map_err(|error| error.within(&self.name)).transpose()?;
        Some(message.map(|Logged { time, topic, payload }| (time, self.respelt(topic), payload)))
    }
}
