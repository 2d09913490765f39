//! Publishing from a thread of its own, so that a slow or absent broker holds nothing else up.

use std::sync::mpsc::{self as plain, RecvTimeoutError};
use std::sync::{Arc, OnceLock};

use tokio::sync::mpsc;

use crate::protocol::{PATIENCE, SILENT, back_off};
use crate::{Broker, Error, topic};

/// The most messages that may wait to be published.
const MAX_UNSENT: usize = 16_384;

/// The most messages that go out before the broker is asked to confirm them.
const ROUND: usize = 1024;

pub(crate) struct Outgoing {
    pub(crate) topic: String,
    pub(crate) payload: Vec<u8>,
}

/// A connection to publish on. Topics are written with dots.
pub struct Publisher {
    broker: Broker,
    queue: mpsc::Sender<Outgoing>,
    /// Why the first message that may have gone missing did so.
    trouble: Arc<OnceLock<String>>,
    /// Gives a unit for the first connection and for each round sent, and hangs up at the end.
    progress: plain::Receiver<()>,
}

impl Publisher {
    /// Connects.
    pub fn connect(broker: &Broker) -> Result<Self, Error> {
        let (queue, waiting) = mpsc::channel(MAX_UNSENT);
        let (report, progress) = plain::sync_channel(1);
        let trouble = Arc::<OnceLock<String>>::default();
        let outbox = Outbox { waiting, round: Vec::new(), report, connections: 0 };
        std::thread::spawn({
            let (broker, trouble) = (broker.clone(), Arc::clone(&trouble));
            move || outbox.serve(&broker, &trouble)
        });
        match progress.recv_timeout(PATIENCE) {
            Ok(()) => Ok(Self { broker: broker.clone(), queue, trouble, progress }),
            Err(_) => Err(broker.unusable(trouble.get().map_or(SILENT, String::as_str).to_owned())),
        }
    }

    /// Whether `topic` can be published to.
    pub fn check(topic: &str) -> Result<(), Error> {
        topic::check(topic)
    }

    /// Queues a message, waiting for room. It fails once any message may have gone missing.
    pub fn send(&self, topic: &str, payload: Vec<u8>) -> Result<(), Error> {
        topic::check(topic)?;
        while self.queue.capacity() == 0 && self.trouble.get().is_none() {
            if self.progress.recv_timeout(PATIENCE).is_err() {
                self.trouble.get_or_init(|| SILENT.into());
            }
        }
        self.offer(topic, payload);
        outcome(&self.broker, &self.trouble)
    }

    /// Queues a message if there is room. Any trouble is left for [`Self::finish`] to report.
    pub fn offer(&self, topic: &str, payload: Vec<u8>) {
        if let Err(error) = topic::check(topic) {
            self.trouble.get_or_init(|| error.to_string());
        } else if self.queue.try_send(Outgoing { topic: topic.to_owned(), payload }).is_err() {
            self.trouble.get_or_init(|| "it did not keep up".into());
        }
    }

    /// Waits until the broker has everything, or has stopped taking it.
    pub fn finish(self) -> Result<(), Error> {
        drop(self.queue);
        loop {
            match self.progress.recv_timeout(PATIENCE) {
                Ok(()) => continue,
                Err(RecvTimeoutError::Timeout) => _ = self.trouble.set(SILENT.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
            return outcome(&self.broker, &self.trouble);
        }
    }
}

fn outcome(broker: &Broker, trouble: &OnceLock<String>) -> Result<(), Error> {
    trouble
        .get()
        .map_or(Ok(()), |cause| Err(Error::Publish { broker: broker.to_string(), cause: cause.clone() }))
}

/// The publishing thread's end of the queue.
pub(crate) struct Outbox {
    waiting: mpsc::Receiver<Outgoing>,
    /// Taken from the queue and not yet confirmed. The next connection sends them again.
    pub(crate) round: Vec<Outgoing>,
    report: plain::SyncSender<()>,
    connections: u64,
}

impl Outbox {
    fn serve(mut self, broker: &Broker, trouble: &OnceLock<String>) {
        let mut failures = 0;
        loop {
            let (before, last_try) = (self.connections, self.waiting.is_closed());
            let Err(cause) = broker.protocol.publish(broker, &mut self) else { return };
            trouble.get_or_init(|| broker.describe(&cause));
            if self.connections == 0 || last_try {
                return;
            }
            failures = if self.connections > before { 0 } else { failures + 1 };
            std::thread::sleep(back_off(failures));
        }
    }

    pub(crate) fn connected(&mut self) {
        self.connections += 1;
        let _ = self.report.try_send(());
    }

    /// Waits until `round` has something to send. False if nothing more will come.
    #[cfg(any(feature = "mqtt", feature = "amqp"))]
    pub(crate) async fn fill(&mut self) -> bool {
        !self.round.is_empty() || self.waiting.recv_many(&mut self.round, ROUND).await > 0
    }

    /// As [`Self::fill`], for a blocking client.
    #[cfg(feature = "redis")]
    pub(crate) fn blocking_fill(&mut self) -> bool {
        !self.round.is_empty() || self.waiting.blocking_recv_many(&mut self.round, ROUND) > 0
    }

    pub(crate) fn sent(&mut self) {
        self.round.clear();
        let _ = self.report.try_send(());
    }
}
