//! One broker's thread, and its way into the inbox.
//!
//! The thread never waits for the inbox to drain. If it did, the broker would start to drop
//! messages, and MQTT does so without a word. It drops them itself, and reports that as an outage.

use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Broker;
use crate::closing::Closing;
use crate::inbox::{BATCH_BYTES, MAX_WAITING_BYTES, News};
use crate::joining::Covered;
use crate::links::{Phase, Shared, State};
use crate::protocol::back_off;
use crate::topic::Topic;

pub(crate) const OVERLOAD: &str = "messages came faster than they could be judged, and some were dropped";

pub(crate) struct Outlet {
    pub(crate) shared: Arc<Shared>,
    pub(crate) closing: Arc<Closing>,
    pub(crate) index: usize,
    /// The silence after which the broker is asked whether it is there.
    pub(crate) pace: Duration,
    /// How many connections have got as far as subscribing.
    pub(crate) subscriptions: u64,
    pub(crate) covered: Covered,
}

impl Outlet {
    /// Listens, and connects again whenever that fails, until the listener closes.
    pub(crate) fn serve(mut self, broker: &Broker, topics: &[Topic]) {
        let mut failures = 0;
        while !self.is_closing() {
            let before = self.subscriptions;
            let outcome = broker.protocol.listen(broker, topics, &mut self);
            self.change(|state, index| state.links[index].is_subscribed = false);
            let Err(cause) = outcome else {
                // Input that ends while other brokers go on says no more about its signals.
                if !self.is_closing() && self.shared.lock().links.len() > 1 {
                    self.set(Phase::Down, "the input ended");
                }
                return self.set(Phase::Ended, "");
            };
            if self.subscriptions == 0 {
                return self.set(Phase::Refused(broker.unusable(&cause)), "");
            }
            self.set(Phase::Down, &broker.describe(&cause));
            failures = if self.subscriptions > before { 0 } else { failures + 1 };
            drop(self.shared.wait_while(back_off(failures), |_| !self.is_closing()));
        }
    }

    fn change(&self, change: impl FnOnce(&mut State, usize)) {
        change(&mut self.shared.lock(), self.index);
        self.shared.changed.notify_all();
    }

    fn set(&self, phase: Phase, cause: &str) {
        self.change(|state, index| state.set(index, phase, cause));
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.is_raised()
    }

    /// Whether the listener has no more use for it.
    pub(crate) fn has_ended(&self) -> bool {
        self.is_closing() && self.shared.lock().links[self.index].phase == Phase::Ended
    }

    pub(crate) fn subscribed(&mut self) {
        self.subscriptions += 1;
        self.change(|state, index| {
            state.links[index].is_subscribed = state.stdin != Some(index);
            if state.links[index].phase != Phase::Overloaded {
                state.set(index, Phase::Up, "");
            }
        });
    }

    /// Queues a message, or drops it if too much is waiting. A [`Self::wake`] must follow.
    pub(crate) fn add(&self, topic: &str, payload: &[u8], retained: bool) {
        let mut state = self.shared.lock();
        let waiting = state.inbox.waiting() + payload.len();
        match state.links[self.index].phase {
            _ if state.end.is_some() || self.is_covered(&state, topic) => {
                self.hear(state);
                return;
            }
            Phase::Ended => return,
            _ if waiting > MAX_WAITING_BYTES => return state.set(self.index, Phase::Overloaded, OVERLOAD),
            // Waiting for real room makes one outage of what would be thousands.
            Phase::Overloaded if waiting > MAX_WAITING_BYTES / 2 => return,
            // A message makes its signals known, so losing this connection must be a new outage.
            Phase::Overloaded | Phase::Down => state.set(self.index, Phase::Up, ""),
            _ => {}
        }
        state.links[self.index].heard =
            state.inbox.push(self.index, News::Message { topic, payload, retained });
    }

    /// Whether an earlier connection gives this message, or else has an outage to answer for it.
    fn is_covered(&self, state: &State, topic: &str) -> bool {
        let has_subscribed = |phase: &Phase| matches!(phase, Phase::Up | Phase::Overloaded | Phase::Down);
        self.covered.links(topic).any(|link| has_subscribed(&state.links[link].phase))
    }

    /// Notes a message that is not wanted. It still shows that the broker is there.
    pub(crate) fn pass_over(&self) {
        self.hear(self.shared.lock());
    }

    /// Notes an answer to a request, which lets the reader's clock move on, and gives its instant.
    pub(crate) fn answered(&self, is_drained: bool) -> i64 {
        let mut state = self.shared.lock();
        state.links[self.index].is_drained |= is_drained;
        state.woken = true;
        let now = self.hear(state);
        self.shared.changed.notify_all();
        now
    }

    fn hear(&self, mut state: MutexGuard<'_, State>) -> i64 {
        let now = state.inbox.now();
        state.links[self.index].heard = now;
        now
    }

    /// Reports that the broker, which is still there, may have dropped messages after `since`.
    pub(crate) fn missed(&self, cause: &str, since: i64) {
        self.change(|state, index| {
            if matches!(state.links[index].phase, Phase::Up | Phase::Connecting) {
                state.lose(index, cause, since);
                if state.end.is_none() {
                    state.links[index].heard = state.inbox.push(index, News::Restored);
                }
            }
        });
    }

    /// Passes a line on, waiting for room: a pipe holds its writer back, and loses nothing.
    pub(crate) fn line(&self, line: &[u8]) {
        let ended = |state: &State| state.links[self.index].phase == Phase::Ended || state.end.is_some();
        let full = |state: &mut State| state.inbox.waiting() >= 2 * BATCH_BYTES && !ended(state);
        let mut state =
            self.shared.changed.wait_while(self.shared.lock(), full).unwrap_or_else(PoisonError::into_inner);
        if !ended(&state) {
            state.inbox.push(self.index, News::Line(line));
            drop(state);
            self.wake();
        }
    }

    /// Tells the reader of what has been queued.
    pub(crate) fn wake(&self) {
        let mut state = self.shared.lock();
        if state.inbox.waiting() > 0 && std::mem::take(&mut state.asleep) {
            drop(state);
            self.shared.changed.notify_all();
        }
    }
}

impl Drop for Outlet {
    /// A client library that panics must not look like a quiet broker.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.set(Phase::Down, "its client failed");
        }
    }
}
