//! What is known of each broker's connection, kept under one lock with the inbox.
//!
//! The invariant: from a link's latest message or answer on, its broker may already be gone. So the
//! clock passes that instant only with another broker's message, and an outage dates from it.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Error;
use crate::inbox::{Inbox, News};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Connecting,
    Refused(Error),
    Up,
    /// Connected, but its messages are being dropped.
    Overloaded,
    Down,
    Ended,
}

pub(crate) struct Link {
    pub(crate) phase: Phase,
    /// The instant of its latest message or answer.
    pub(crate) heard: i64,
    /// Whether it has passed on all that its broker held when the listener began to close.
    pub(crate) is_drained: bool,
    /// Whether its thread has a subscription that it has yet to take leave of.
    pub(crate) is_subscribed: bool,
}

pub(crate) struct State {
    pub(crate) inbox: Inbox,
    pub(crate) links: Vec<Link>,
    /// The link that is standard input. A pipe that is open is known to be there.
    pub(crate) stdin: Option<usize>,
    /// The last instant of the run, once that is settled. Later messages are no part of it.
    pub(crate) end: Option<i64>,
    /// Whether `Listener::take` is waiting. Waking nobody would still cost a system call.
    pub(crate) asleep: bool,
    /// Whether the next `take` is not to wait.
    pub(crate) woken: bool,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    pub(crate) changed: Condvar,
}

impl Shared {
    pub(crate) fn new(links: usize, stdin: Option<usize>) -> Self {
        let inbox = Inbox::new();
        let links = (0..links).map(|_| Link::new(inbox.now())).collect();
        let state = State { inbox, links, stdin, end: None, asleep: false, woken: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn wait_while(
        &self,
        limit: Duration,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        self.changed
            .wait_timeout_while(self.lock(), limit, condition)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }
}

impl Link {
    pub(crate) fn new(heard: i64) -> Self {
        Self { phase: Phase::Connecting, heard, is_drained: false, is_subscribed: false }
    }

    pub(crate) fn is_connected(&self) -> bool {
        matches!(self.phase, Phase::Up | Phase::Overloaded)
    }
}

impl State {
    /// Moves a link on, and tells the reader if that begins or ends an outage.
    pub(crate) fn set(&mut self, broker: usize, phase: Phase, cause: &str) {
        match (&self.links[broker].phase, &phase) {
            (Phase::Ended, _) => return,
            (Phase::Down | Phase::Overloaded, Phase::Up) if self.end.is_some() => return,
            (Phase::Up | Phase::Connecting, Phase::Down | Phase::Overloaded) => {
                self.lose(broker, cause, self.heard(broker));
            }
            (Phase::Down | Phase::Overloaded, Phase::Up) => {
                self.links[broker].heard = self.inbox.push(broker, News::Restored);
            }
            _ => {}
        }
        self.links[broker].phase = phase;
    }

    /// Says that messages may have been missed after `heard`, if that is within the run.
    pub(crate) fn lose(&mut self, broker: usize, cause: &str, heard: i64) {
        if self.end.is_none_or(|end| heard < end) {
            self.inbox.lose(broker, cause, heard);
        }
    }

    pub(crate) fn heard(&self, broker: usize) -> i64 {
        if self.stdin == Some(broker) { self.inbox.now() } else { self.links[broker].heard }
    }

    /// The instant up to which each broker is known to have been there, or to have been lost.
    pub(crate) fn horizon(&self) -> i64 {
        let up = (0..self.links.len()).filter(|&broker| self.links[broker].phase == Phase::Up);
        up.map(|broker| self.heard(broker)).fold(self.end.unwrap_or_else(|| self.inbox.now()), i64::min)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.links.iter().all(|link| matches!(link.phase, Phase::Ended | Phase::Refused(_)))
    }
}
