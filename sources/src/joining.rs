//! Subscriptions that are added while a listener runs.
//!
//! They get a connection of their own, so that the others lose nothing. It passes over whatever an
//! earlier connection to the same broker delivers too.

use std::sync::Arc;

use crate::links::{Phase, Shared};
use crate::listener::LONGEST_OPENING;
use crate::protocol::SILENT;
use crate::topic::Topic;
use crate::{Broker, Error};

/// A connection whose subscriptions have yet to be confirmed.
#[derive(Clone)]
pub struct Joining {
    pub(crate) shared: Arc<Shared>,
    pub(crate) index: usize,
    pub(crate) broker: Broker,
}

impl Joining {
    /// Waits until they are. If they are not, the connection is given up.
    pub fn wait(self) -> Result<(), Error> {
        let is_connecting = |phase: &Phase| *phase == Phase::Connecting;
        let mut state =
            self.shared.wait_while(LONGEST_OPENING, |it| is_connecting(&it.links[self.index].phase));
        let error = match &state.links[self.index].phase {
            Phase::Connecting | Phase::Ended => self.broker.unusable(&SILENT.into()),
            Phase::Refused(error) => error.clone(),
            _ => return Ok(()),
        };
        state.links[self.index].phase = Phase::Ended;
        Err(error)
    }

    /// Whether it will never deliver anything more.
    pub fn has_failed(&self) -> bool {
        matches!(self.shared.lock().links[self.index].phase, Phase::Refused(_) | Phase::Ended)
    }
}

/// The topics of earlier connections, as their broker spells them.
#[derive(Default)]
pub(crate) struct Covered {
    /// Each with its link.
    topics: Vec<(usize, Topic)>,
    /// What the broker lets no placeholder take, unless it takes several segments.
    separator: Option<char>,
}

impl Covered {
    pub(crate) fn new(broker: &Broker, earlier: impl Iterator<Item = (usize, Topic)>) -> Self {
        let spellings = |(link, topic): (usize, Topic)| match broker.separator() {
            '/' => topic.with_slashes().into_iter().map(|topic| (link, topic)).collect(),
            _ => vec![(link, topic)],
        };
        let separator = Some(broker.separator()).filter(|_| !broker.url.scheme().starts_with("redis"));
        Self { topics: earlier.flat_map(spellings).collect(), separator }
    }

    /// The links that are sure to be sent a message on `name`.
    pub(crate) fn links<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        let delivers = move |topic: &Topic| {
            let tail = topic.tail.as_ref().map_or(0, String::len);
            let is_split = |separator| name[topic.head.len()..name.len() - tail].contains(separator);
            topic.matches(name) && (topic.takes_several || !self.separator.is_some_and(is_split))
        };
        self.topics.iter().filter(move |(_, topic)| delivers(topic)).map(|(link, _)| *link)
    }
}
