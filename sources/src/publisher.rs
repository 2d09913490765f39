//! Publishing from a thread of its own, so that a slow or absent broker holds nothing else up.

use std::sync::mpsc::{self as plain, RecvTimeoutError};
use std::sync::{Arc, OnceLock};

use tokio::sync::mpsc;

#[cfg(any(feature = "redis", feature = "mqtt"))]
use crate::protocol::{Cause, block_on};
use crate::protocol::{PATIENCE, SILENT, back_off};
use crate::{Broker, Error, topic};

/// The most messages that may wait to be published.
const MAX_UNSENT: usize = 16_384;

/// The most messages that go out before the broker is asked to confirm them.
const ROUND: usize = 1024;

pub(crate) struct Outgoing {
    /// As the broker is to spell it.
    pub(crate) topic: String,
    pub(crate) payload: Vec<u8>,
}

/// A connection to publish on.
pub struct Publisher {
    broker: Broker,
    queue: mpsc::Sender<Outgoing>,
    /// Why the first message that may have gone missing did so.
    trouble: Arc<OnceLock<String>>,
    /// Answers the first attempt to connect and each round sent, and hangs up at the end.
    progress: plain::Receiver<Result<(), Error>>,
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
        progress.recv_timeout(PATIENCE).unwrap_or_else(|_| Err(broker.unusable(&SILENT.into())))?;
        Ok(Self { broker: broker.clone(), queue, trouble, progress })
    }

    /// Whether `topic` can be [offered](Self::offer) to any broker.
    pub fn check(topic: &str) -> Result<(), Error> {
        topic::check(topic)
    }

    /// Queues a message, waiting for room. It fails once any message may have gone missing.
    ///
    /// The topic goes out as it is, except that on MQTT one with no slash has slashes for its dots.
    pub fn send(&self, topic: &str, payload: Vec<u8>) -> Result<(), Error> {
        if let Some(problem) = self.broker.protocol.cannot_carry(topic) {
            return Err(Error::Topic { topic: topic.to_owned(), problem });
        }
        while self.queue.capacity() == 0 && self.trouble.get().is_none() {
            if self.progress.recv_timeout(PATIENCE).is_err() {
                self.trouble.get_or_init(|| SILENT.into());
            }
        }
        self.enqueue(if topic.contains('/') { topic.to_owned() } else { self.separated(topic) }, payload);
        outcome(&self.broker, &self.trouble)
    }

    /// Queues a message if there is room. Any trouble is left for [`Self::finish`] to report.
    ///
    /// On MQTT, every dot of the topic is a slash.
    pub fn offer(&self, topic: &str, payload: Vec<u8>) {
        match topic::check(topic) {
            Ok(()) => self.enqueue(self.separated(topic), payload),
            Err(error) => _ = self.trouble.set(error.to_string()),
        }
    }

    fn separated(&self, topic: &str) -> String {
        topic.replace('.', self.broker.separator().encode_utf8(&mut [0; 4]))
    }

    fn enqueue(&self, topic: String, payload: Vec<u8>) {
        if self.queue.try_send(Outgoing { topic, payload }).is_err() {
            self.trouble.get_or_init(|| "it did not keep up".into());
        }
    }

    /// Waits until the broker has everything, or has stopped taking it.
    pub fn finish(self) -> Result<(), Error> {
        drop(self.queue);
        loop {
            match self.progress.recv_timeout(PATIENCE) {
                Ok(_) => continue,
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
    report: plain::SyncSender<Result<(), Error>>,
    connections: u64,
}

impl Outbox {
    fn serve(mut self, broker: &Broker, trouble: &OnceLock<String>) {
        let mut failures = 0;
        loop {
            let (before, last_try) = (self.connections, self.waiting.is_closed());
            let Err(cause) = broker.protocol.publish(broker, &mut self) else { return };
            if self.connections == 0 {
                return drop(self.report.try_send(Err(broker.unusable(&cause))));
            }
            trouble.get_or_init(|| broker.describe(&cause));
            if last_try {
                return;
            }
            failures = if self.connections > before { 0 } else { failures + 1 };
            std::thread::sleep(back_off(failures));
        }
    }

    pub(crate) fn connected(&mut self) {
        self.connections += 1;
        let _ = self.report.try_send(Ok(()));
    }

    /// Waits until `round` has something to send. False if nothing more will come.
    pub(crate) async fn fill(&mut self) -> bool {
        !self.round.is_empty() || self.waiting.recv_many(&mut self.round, ROUND).await > 0
    }

    /// Has a blocking client send each round and wait until the broker has it. In silence the rounds
    /// are empty, and only keep the connection from being closed as idle.
    #[cfg(any(feature = "redis", feature = "mqtt"))]
    pub(crate) fn drain(
        &mut self,
        mut send: impl FnMut(&[Outgoing]) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        block_on(async {
            while tokio::time::timeout(PATIENCE, self.fill()).await.unwrap_or(true) {
                send(&self.round)?;
                self.sent();
            }
            Ok(())
        })
    }

    pub(crate) fn sent(&mut self) {
        self.round.clear();
        let _ = self.report.try_send(Ok(()));
    }
}
