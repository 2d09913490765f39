//! How the messages of a run are coming.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::Counts;
use super::standing::marks::Sender;

/// How often the traffic is shown.
pub(super) const PUBLISHING: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub(crate) struct Traffic {
    pub(crate) counts: Counts,
    /// Each with its number of messages.
    pub(crate) entities: Vec<(String, u64)>,
    pub(crate) outages: u64,
    /// The broker of each connection that is in an outage.
    pub(crate) down: Vec<String>,
    /// How long the latest messages waited to be judged.
    pub(crate) lag: Duration,
    pub(crate) silent: BTreeSet<Sender>,
    pub(crate) expected: Vec<String>,
    pub(crate) is_reloading: bool,
    pub(crate) has_reload_failed: bool,
    /// When all this was so, also on the clock of arrival.
    pub(crate) taken: (Instant, i64),
    /// How soon it is shown again, at the latest, unless the run is held up.
    pub(crate) period: Duration,
}

impl Traffic {
    pub(super) fn new(start: i64, tick: Duration) -> Self {
        Self {
            counts: Counts::default(),
            entities: Vec::new(),
            outages: 0,
            down: Vec::new(),
            lag: Duration::ZERO,
            silent: BTreeSet::new(),
            expected: Vec::new(),
            is_reloading: false,
            has_reload_failed: false,
            taken: (Instant::now(), start),
            period: PUBLISHING + tick,
        }
    }

    pub(super) fn lose(&mut self, broker: &str) {
        self.down.push(broker.into());
    }

    pub(super) fn restore(&mut self, broker: &str) {
        if let Some(position) = self.down.iter().position(|it| it == broker) {
            self.down.remove(position);
        }
    }
}
