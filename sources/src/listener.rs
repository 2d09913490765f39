//! Listening on several brokers at once, with a thread for each that only reads and reconnects.
//!
//! A broker's thread never waits for the inbox to drain. If it did, the broker would start to drop
//! messages, and MQTT does so without a word. It drops them itself, and reports that as an outage.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use crate::inbox::{BATCH_BYTES, Batch, Inbox, MAX_WAITING_BYTES, News};
use crate::protocol::{PATIENCE, SILENT, back_off};
use crate::topic::Topic;
use crate::{Broker, Error};

const OVERLOAD: &str = "messages came faster than they could be judged, and some were dropped";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Link {
    Connecting,
    Refused(String),
    Up,
    Overloaded,
    Down,
    Ended,
}

struct State {
    inbox: Inbox,
    links: Vec<Link>,
    /// Whether `Listener::take` is waiting. Waking nobody would still cost a system call.
    asleep: bool,
    /// Whether a `Waker` has asked the next `take` not to wait.
    woken: bool,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(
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

impl State {
    /// Moves a link on, and tells the reader if that begins or ends an outage.
    fn set(&mut self, broker: usize, link: Link, cause: &str) {
        match (&self.links[broker], &link) {
            (Link::Ended, _) => return,
            (Link::Up, Link::Down | Link::Overloaded) => self.inbox.push(broker, News::Lost(cause)),
            (Link::Down | Link::Overloaded, Link::Up) => self.inbox.push(broker, News::Restored),
            _ => {}
        }
        self.links[broker] = link;
    }

    fn has_ended(&self) -> bool {
        self.links.iter().all(|link| *link == Link::Ended)
    }
}

/// Subscriptions on any number of brokers, as one stream in the order of arrival.
pub struct Listener {
    shared: Arc<Shared>,
    closing: watch::Sender<bool>,
    stdin: Option<usize>,
    start: i64,
}

impl Listener {
    /// Subscribes to each broker's topics, and returns once they have all confirmed it.
    ///
    /// A topic is written with dots, and one of its segments may be a `{placeholder}`.
    pub fn connect(brokers: &[(Broker, Vec<String>)]) -> Result<Self, Error> {
        let links = vec![Link::Connecting; brokers.len()];
        let state = Mutex::new(State { inbox: Inbox::new(), links, asleep: false, woken: false });
        let mut listener = Self {
            shared: Arc::new(Shared { state, changed: Condvar::new() }),
            closing: watch::Sender::new(false),
            stdin: brokers.iter().position(|(broker, _)| broker.is_stdin()),
            start: 0,
        };
        for (index, (broker, topics)) in brokers.iter().enumerate() {
            if broker.is_stdin() && listener.stdin != Some(index) {
                return Err(broker.unusable("another broker already reads standard input".into()));
            }
            let (shared, closing) = (Arc::clone(&listener.shared), listener.closing.subscribe());
            let outlet = Outlet { shared, closing, index, subscriptions: 0 };
            let (broker, topics) = (broker.clone(), Topic::subscriptions(topics)?);
            std::thread::spawn(move || outlet.serve(&broker, &topics));
        }
        let refusal = |state: &State| {
            state.links.iter().enumerate().find_map(|(index, link)| match link {
                Link::Refused(cause) => Some((index, cause.clone())),
                _ => None,
            })
        };
        let silent = |state: &State| state.links.iter().position(|link| *link == Link::Connecting);
        let mut state =
            listener.shared.wait_while(PATIENCE, |state| refusal(state).is_none() && silent(state).is_some());
        if let Some((index, cause)) = refusal(&state).or_else(|| Some((silent(&state)?, SILENT.into()))) {
            return Err(brokers[index].0.unusable(cause));
        }
        listener.start = state.inbox.start();
        drop(state);
        Ok(listener)
    }

    /// The instant at which it became ready. No arrival comes before it.
    pub fn start(&self) -> i64 {
        self.start
    }

    /// What has arrived, as soon as anything has, or an empty batch after `timeout`.
    pub fn take(&mut self, timeout: Duration) -> Batch {
        let mut state = self.shared.wait_while(timeout, |state| {
            state.asleep = state.inbox.waiting() == 0 && !state.woken && !state.has_ended();
            state.asleep
        });
        (state.asleep, state.woken) = (false, false);
        if self.stdin.is_some() && state.inbox.waiting() >= BATCH_BYTES {
            self.shared.changed.notify_all();
        }
        state.inbox.take()
    }

    /// Whether everything has been taken and no more can come: it was closed, or input ended.
    pub fn is_exhausted(&self) -> bool {
        let state = self.shared.lock();
        state.has_ended() && state.inbox.waiting() == 0
    }

    /// A way for another thread to cut [`Self::take`] short.
    pub fn waker(&self) -> Waker {
        Waker(Arc::clone(&self.shared))
    }

    /// Ends the subscriptions once what the brokers have already sent is in, still to be taken.
    /// A broker that does not answer may have been gone for a while, so that is an outage.
    pub fn close(&mut self) {
        self.closing.send_replace(true);
        let mut state = self.shared.lock();
        for index in 0..state.links.len() {
            if self.stdin == Some(index) || state.links[index] == Link::Down {
                state.set(index, Link::Ended, "");
            }
        }
        drop(state);
        self.shared.changed.notify_all();
        let mut state = self.shared.wait_while(PATIENCE, |state| !state.has_ended());
        for index in 0..state.links.len() {
            state.set(index, Link::Down, SILENT);
            state.set(index, Link::Ended, "");
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closing.send_replace(true);
        self.shared.lock().links.fill(Link::Ended);
        self.shared.changed.notify_all();
    }
}

/// Makes a listener's current or next [`take`](Listener::take) return at once.
#[derive(Clone)]
pub struct Waker(Arc<Shared>);

impl Waker {
    /// Does so.
    pub fn wake(&self) {
        self.0.lock().woken = true;
        self.0.changed.notify_all();
    }
}

/// One broker's way into the inbox.
pub(crate) struct Outlet {
    shared: Arc<Shared>,
    pub(crate) closing: watch::Receiver<bool>,
    index: usize,
    /// How many connections have got as far as subscribing.
    pub(crate) subscriptions: u64,
}

impl Outlet {
    fn serve(mut self, broker: &Broker, topics: &[Topic]) {
        let mut failures = 0;
        while !self.is_closing() {
            let before = self.subscriptions;
            let Err(cause) = broker.protocol.listen(broker, topics, &mut self) else {
                // Input that ends while other brokers go on says no more about its signals.
                if !self.is_closing() && self.shared.lock().links.len() > 1 {
                    self.set(Link::Down, "the input ended");
                }
                return self.set(Link::Ended, "");
            };
            if self.subscriptions == 0 {
                return self.set(Link::Refused(broker.describe(&cause)), "");
            }
            self.set(Link::Down, &broker.describe(&cause));
            failures = if self.subscriptions > before { 0 } else { failures + 1 };
            drop(self.shared.wait_while(back_off(failures), |_| !self.is_closing()));
        }
        self.set(Link::Down, SILENT);
        self.set(Link::Ended, "");
    }

    fn set(&self, link: Link, cause: &str) {
        self.shared.lock().set(self.index, link, cause);
        self.shared.changed.notify_all();
    }

    pub(crate) fn is_closing(&self) -> bool {
        *self.closing.borrow()
    }

    pub(crate) fn subscribed(&mut self) {
        self.subscriptions += 1;
        self.set(Link::Up, "");
    }

    /// Queues a message, or drops it if too much is waiting. A [`Self::wake`] must follow.
    pub(crate) fn add(&self, topic: &str, payload: &[u8], retained: bool) {
        let mut state = self.shared.lock();
        let waiting = state.inbox.waiting() + payload.len();
        match state.links[self.index] {
            Link::Ended => return,
            _ if waiting > MAX_WAITING_BYTES => state.set(self.index, Link::Overloaded, OVERLOAD),
            // Waiting for real room makes one outage of what would be thousands.
            Link::Overloaded if waiting > MAX_WAITING_BYTES / 2 => return,
            Link::Overloaded => state.set(self.index, Link::Up, ""),
            _ => {}
        }
        if state.links[self.index] != Link::Overloaded {
            state.inbox.push(self.index, News::Message { topic, payload, retained });
        }
    }

    /// Passes a line on, waiting for room: a pipe holds its writer back, and loses nothing.
    pub(crate) fn line(&self, line: &[u8]) {
        let ended = |state: &State| state.links[self.index] == Link::Ended;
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
            self.set(Link::Down, "its client failed");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overload_is_one_outage() {
        let state =
            Mutex::new(State { inbox: Inbox::new(), links: vec![Link::Up], asleep: false, woken: false });
        let shared = Arc::new(Shared { state, changed: Condvar::new() });
        let closing = watch::Sender::new(false);
        let outlet =
            Outlet { shared: Arc::clone(&shared), closing: closing.subscribe(), index: 0, subscriptions: 1 };
        let mut listener = Listener { shared, closing, stdin: None, start: 0 };

        outlet.add("a", b"1", false);
        let flood = vec![0; MAX_WAITING_BYTES];
        outlet.add("a", &flood, false);
        outlet.add("a", &flood, false);
        outlet.add("a", b"2", false);

        let message = |payload| News::Message { topic: "a", payload, retained: false };
        let batch = listener.take(Duration::ZERO);
        let news: Vec<_> = batch.iter().map(|arrival| arrival.news).collect();
        assert_eq!(news, [message(b"1"), News::Lost(OVERLOAD), News::Restored, message(b"2")]);
    }
}
