//! Listening on several brokers at once, with a thread for each that only reads and reconnects.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::closing::Closing;
use crate::inbox::{BATCH_BYTES, Batch};
use crate::joining::{Covered, Joining};
use crate::links::{Link, Phase, Shared, State};
use crate::outlet::Outlet;
use crate::protocol::{PATIENCE, SILENT};
use crate::topic::Topic;
use crate::{Broker, Error};

/// How often a quiet broker is asked whether it is there, unless the caller says.
const USUAL_PACE: Duration = Duration::from_millis(100);

/// How long a broker that keeps talking may take to confirm its subscriptions.
pub(crate) const LONGEST_OPENING: Duration = Duration::from_secs(60);

/// How long the threads are given to sign off, so that brokers log no broken connection.
const FAREWELL: Duration = Duration::from_millis(250);

const BEHIND: &str = "it had not delivered all its messages when the run ended";

/// Subscriptions on any number of brokers, as one stream in the order of arrival.
pub struct Listener {
    shared: Arc<Shared>,
    closing: Arc<Closing>,
    start: i64,
    pace: Duration,
    /// By link: its broker's name, and its topics.
    subscriptions: Vec<(String, Vec<Topic>)>,
}

impl Listener {
    /// Subscribes to each broker's topics, and returns once they have all confirmed it.
    ///
    /// A topic is written with dots or as its broker spells it, and may have one `{placeholder}`.
    pub fn connect(brokers: &[(Broker, Vec<String>)]) -> Result<Self, Error> {
        Self::connect_at_pace(brokers, USUAL_PACE)
    }

    /// As [`Self::connect`], but a broker is asked whether it is there after each `pace` of silence,
    /// and at least once a second. That is how often [`Batch::until`] moves on with no message.
    pub fn connect_at_pace(brokers: &[(Broker, Vec<String>)], pace: Duration) -> Result<Self, Error> {
        Self::connect_after(brokers, pace, i64::MIN)
    }

    /// The same, and every instant that it gives is after `time`, even if the wall clock has gone back.
    pub fn connect_after(
        brokers: &[(Broker, Vec<String>)],
        pace: Duration,
        time: i64,
    ) -> Result<Self, Error> {
        let stdin = brokers.iter().position(|(broker, _)| broker.is_stdin());
        let shared = Arc::new(Shared::new(brokers.len(), stdin));
        shared.lock().inbox.set_after(time);
        let mut listener =
            Self { shared, closing: Arc::default(), start: 0, pace, subscriptions: Vec::new() };
        for (index, (broker, topics)) in brokers.iter().enumerate() {
            if broker.is_stdin() && stdin != Some(index) {
                return Err(broker.unusable(&"another broker already reads standard input".into()));
            }
            listener.serve(broker, Topic::subscriptions(topics, broker.protocol)?, Covered::default());
        }
        listener.start = listener.open(brokers)?;
        Ok(listener)
    }

    /// Starts the thread of the next link.
    fn serve(&mut self, broker: &Broker, topics: Vec<Topic>, covered: Covered) {
        let (shared, closing, index) =
            (Arc::clone(&self.shared), Arc::clone(&self.closing), self.subscriptions.len());
        let (outlet, broker) =
            (Outlet { shared, closing, index, pace: self.pace, subscriptions: 0, covered }, broker.clone());
        self.subscriptions.push((broker.name().into(), topics.clone()));
        std::thread::spawn(move || outlet.serve(&broker, &topics));
    }

    /// Starts to subscribe to further topics, on any broker but standard input.
    pub fn join(&mut self, broker: &Broker, topics: &[String]) -> Result<Joining, Error> {
        let (topics, index) = (Topic::subscriptions(topics, broker.protocol)?, self.subscriptions.len());
        let earlier = self.subscriptions.iter().enumerate().filter(|(_, (name, _))| name == broker.name());
        let earlier =
            earlier.flat_map(|(link, (_, topics))| topics.iter().map(move |topic| (link, topic.clone())));
        let covered = Covered::new(broker, earlier);
        let link = Link::new(self.now());
        self.shared.lock().links.push(link);
        self.serve(broker, topics, covered);
        Ok(Joining { shared: Arc::clone(&self.shared), index, broker: broker.clone() })
    }

    /// The names of the brokers, by the position that an [`Arrival`](crate::Arrival) has.
    pub fn names(&self) -> Vec<String> {
        self.subscriptions.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The present instant.
    pub fn now(&self) -> i64 {
        self.shared.lock().inbox.now()
    }

    /// Waits for every subscription, and gives the start.
    fn open(&self, brokers: &[(Broker, Vec<String>)]) -> Result<i64, Error> {
        let refusal = |state: &State| {
            state.links.iter().find_map(|link| match &link.phase {
                Phase::Refused(error) => Some(error.clone()),
                _ => None,
            })
        };
        let slowest = |state: &State| {
            let connecting =
                (0..state.links.len()).filter(|&index| state.links[index].phase == Phase::Connecting);
            connecting.min_by_key(|&index| state.links[index].heard)
        };
        let (began, mut wait) = (Instant::now(), PATIENCE);
        loop {
            let mut state =
                self.shared.wait_while(wait, |state| refusal(state).is_none() && slowest(state).is_some());
            refusal(&state).map_or(Ok(()), Err)?;
            let Some(index) = slowest(&state) else {
                let start = state.inbox.start();
                let latest = state.inbox.reach(start);
                state.links.iter_mut().for_each(|link| link.heard = latest);
                return Ok(start);
            };
            wait =
                PATIENCE.saturating_sub(Duration::from_nanos(state.inbox.now().abs_diff(state.heard(index))));
            if wait.is_zero() || began.elapsed() > LONGEST_OPENING {
                return Err(brokers[index].0.unusable(&SILENT.into()));
            }
        }
    }

    /// The instant at which it became ready. No arrival comes before it.
    pub fn start(&self) -> i64 {
        self.start
    }

    /// What has arrived, as soon as anything has. The batch is empty if a quiet broker has answered
    /// before that, or after `timeout`.
    pub fn take(&mut self, timeout: Duration) -> Batch {
        let mut state = self.shared.wait_while(timeout, |state| {
            state.asleep = state.inbox.waiting() == 0 && !state.woken && !state.has_ended();
            state.asleep
        });
        (state.asleep, state.woken) = (false, false);
        if state.stdin.is_some() && state.inbox.waiting() >= BATCH_BYTES {
            self.shared.changed.notify_all();
        }
        let horizon = state.horizon();
        state.inbox.take(horizon)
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
    ///
    /// The run ends now, or with the last of those messages. A broker that cannot show that it was
    /// there until then has an outage.
    pub fn close(&mut self) {
        let asked = self.shared.lock().inbox.now();
        if self.closing.raise() {
            return;
        }
        self.shared.changed.notify_all();
        self.lose_unless(|link, _| link.is_drained, |link| if link.heard > asked { BEHIND } else { SILENT });
        let mut state = self.shared.lock();
        state.end = Some(state.inbox.reach(asked));
        drop(state);
        // One broker's last message may have come after another's last answer.
        self.lose_unless(|link, end| Some(link.heard) >= end, |_| SILENT);
        self.end();
        drop(self.shared.wait_while(FAREWELL, |state| state.links.iter().any(|link| link.is_subscribed)));
    }

    /// Waits until each connected link `is_done`, given the run's end. Any that is not in time is lost.
    fn lose_unless(&self, is_done: fn(&Link, Option<i64>) -> bool, cause: impl Fn(&Link) -> &'static str) {
        let laggard = |state: &State| {
            (0..state.links.len()).find(|&index| {
                let link = &state.links[index];
                state.stdin != Some(index) && link.is_connected() && !is_done(link, state.end)
            })
        };
        let mut state = self.shared.wait_while(PATIENCE, |state| laggard(state).is_some());
        while let Some(index) = laggard(&state) {
            let cause = cause(&state.links[index]);
            state.set(index, Phase::Down, cause);
            state.set(index, Phase::Ended, "");
        }
    }

    fn end(&self) {
        self.shared.lock().links.iter_mut().for_each(|link| link.phase = Phase::Ended);
        self.shared.changed.notify_all();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closing.raise();
        self.end();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::News;
    use crate::inbox::MAX_WAITING_BYTES;
    use crate::outlet::OVERLOAD;

    fn subscribed<const N: usize>() -> (Listener, [Outlet; N]) {
        let (shared, closing) = (Arc::new(Shared::new(N, None)), Arc::<Closing>::default());
        let mut outlets = std::array::from_fn(|index| {
            let (shared, closing) = (Arc::clone(&shared), Arc::clone(&closing));
            Outlet { shared, closing, index, pace: USUAL_PACE, subscriptions: 0, covered: Covered::default() }
        });
        outlets.iter_mut().for_each(Outlet::subscribed);
        let mut listener =
            Listener { shared, closing, start: 0, pace: USUAL_PACE, subscriptions: Vec::new() };
        listener.start = listener.open(&[]).unwrap();
        (listener, outlets)
    }

    #[test]
    fn an_overload_is_one_outage() {
        let (mut listener, [outlet]) = subscribed();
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

    #[test]
    fn a_silent_clock_waits_for_the_broker_that_was_heard_least_lately() {
        let (mut listener, [first, second]) = subscribed();
        let earlier = first.answered(false);
        assert_eq!(listener.take(Duration::ZERO).until(), listener.start());
        second.answered(false);
        assert_eq!(listener.take(Duration::ZERO).until(), earlier);

        listener.shared.lock().set(0, Phase::Down, SILENT);
        let batch = listener.take(Duration::ZERO);
        let outage = batch.iter().next().unwrap();
        assert_eq!((outage.heard, outage.time), (earlier, earlier + 1));
    }

    #[test]
    fn an_outage_says_when_it_began_even_if_other_messages_have_passed_that() {
        let (mut listener, [quiet, busy]) = subscribed();
        let heard = quiet.answered(false);
        busy.add("a", b"1", false);
        listener.shared.lock().set(0, Phase::Down, SILENT);
        let batch = listener.take(Duration::ZERO);
        let [message, outage] = batch.iter().collect::<Vec<_>>()[..] else { panic!("{batch:?}") };
        assert_eq!((outage.heard, outage.time), (heard, message.time + 1));
    }

    #[test]
    fn a_connection_that_fails_after_its_first_message_is_a_new_outage() {
        let (mut listener, [outlet]) = subscribed();
        listener.shared.lock().set(0, Phase::Down, "first");
        outlet.add("a", b"1", false);
        listener.shared.lock().set(0, Phase::Down, "second");
        assert_eq!(listener.take(Duration::ZERO).iter().last().unwrap().news, News::Lost("second"));
    }
}
