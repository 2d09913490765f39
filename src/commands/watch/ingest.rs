//! The thread between the brokers and the workers.
//!
//! Each turn takes all that has arrived, so a quiet run handles a message at once and a busy one
//! handles thousands together. Nothing leaves a turn before its entries are in the recording.
//!
//! In silence the clock moves only as far as the listener says that its brokers were there, so no
//! old value is taken to hold across a dead connection.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracegate_sources::{Arrival, Listener, News, Waker};
use tracegate_traces::messages::{Counts, Decoder, Entry, Message, What, split_line};
use tracegate_traces::recording::{ARRIVAL, Recorder};

use super::Event;
use crate::error::Result;
use crate::runtime::live::Session;
use crate::runtime::timers::Queue;
use crate::runtime::{Notice, TraceResult};

/// So many bad or late messages are told of at once, and after that one a second.
const TOLD_AT_ONCE: u64 = 10;

/// What reaches the caller's thread.
pub(super) enum Word {
    Event(Event),
    /// The next trace has begun, with this key and this first instant.
    Trace(Option<String>, i64),
    Notice(usize, Notice),
}

/// The traces of a run that has ended, and its messages.
pub(super) type Ended = Result<(Vec<TraceResult>, Counts)>;

/// The messages so far, as of the latest tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) counts: Counts,
    pub(crate) entities: Vec<(String, u64)>,
}

/// Ends a live run from any thread. The run still closes its traces and gives its result.
#[derive(Clone)]
pub struct Stopper {
    is_stopped: Arc<AtomicBool>,
    waker: Waker,
}

impl Stopper {
    pub(super) fn new(listener: &Listener) -> Self {
        Self { is_stopped: Arc::default(), waker: listener.waker() }
    }

    /// Does so.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
        self.waker.wake();
    }
}

/// The brokers' end of the ingest.
pub(super) struct Intake {
    pub(super) listener: Listener,
    pub(super) brokers: Vec<String>,
    pub(super) stopper: Stopper,
    pub(super) tick: Duration,
    pub(super) deadline: Option<Instant>,
}

pub(super) struct Ingest {
    decoder: Decoder,
    recorder: Option<Recorder>,
    session: Option<Session>,
    words: SyncSender<Word>,
    /// The workers set these.
    timers: Arc<Mutex<Queue>>,
    traffic: Arc<Mutex<Traffic>>,
    /// The events of this turn, and how many traces the caller knows of.
    untold: Vec<Event>,
    traces: usize,
    complaints: u64,
    last_complaint: i64,
    /// The instant of the latest entry.
    latest: i64,
}

impl Ingest {
    pub(super) fn new(
        decoder: Decoder,
        recorder: Option<Recorder>,
        session: Option<Session>,
        words: SyncSender<Word>,
        timers: Arc<Mutex<Queue>>,
        traffic: Arc<Mutex<Traffic>>,
    ) -> Self {
        let (untold, traces, complaints, last_complaint, latest) = Default::default();
        Self {
            decoder,
            recorder,
            session,
            words,
            timers,
            traffic,
            untold,
            traces,
            complaints,
            last_complaint,
            latest,
        }
    }

    /// Writes the start down, so that the run may be announced.
    pub(super) fn start(&mut self, start: i64) -> Result<()> {
        self.enter(start, "", What::Start)?;
        Ok(self.recorder.as_mut().map_or(Ok(()), Recorder::commit)?)
    }

    /// Runs until it is stopped, its time is up or its input ends.
    pub(super) fn run(mut self, mut intake: Intake) -> Ended {
        let (mut next_tick, mut wait) = (Instant::now(), Duration::ZERO);
        while !intake.listener.is_exhausted() {
            let batch = intake.listener.take(std::mem::take(&mut wait));
            batch.iter().try_for_each(|arrival| self.receive(&intake.brokers[arrival.broker], arrival))?;
            // More retained messages may follow, and they share the start's instant.
            if !batch.is_empty() && batch.until() == intake.listener.start() {
                continue;
            }
            let now = Instant::now();
            // A tick that has nowhere to go stays due, until a broker's answer ends the next wait.
            if now >= next_tick && (!batch.is_empty() || batch.until() > self.latest) {
                next_tick = now + intake.tick;
                self.enter(batch.until(), "", What::Clock)?;
                self.timers.lock().unwrap_or_else(PoisonError::into_inner).wake(&mut self.decoder);
                self.publish_traffic();
            }
            self.decoder.flush();
            self.hand_on()?;
            if intake.stopper.is_stopped.load(Relaxed) || intake.deadline.is_some_and(|end| now >= end) {
                intake.listener.close();
            }
            let wake = if next_tick > now { next_tick } else { now + intake.tick };
            wait =
                intake.deadline.map_or(wake, |end| end.min(wake)).saturating_duration_since(Instant::now());
        }
        self.enter(intake.listener.take(Duration::ZERO).until().max(self.latest + 1), "", What::Stop)?;
        self.decoder.finish(ARRIVAL);
        self.hand_on()?;
        let judged = self.session.map_or(Ok(Vec::new()), Session::finish)?;
        self.recorder.map_or(Ok(()), Recorder::finish)?;
        Ok((judged, self.decoder.counts()))
    }

    fn receive(&mut self, broker: &str, Arrival { time, heard, news, .. }: Arrival<'_>) -> Result<()> {
        match news {
            News::Message { topic, payload, retained } => {
                let mut message = Message::new(topic, payload);
                message.retained = retained;
                self.enter(time, broker, What::Message(message))
            }
            News::Line(line) => match split_line(line) {
                Some((topic, payload)) => {
                    self.enter(time, broker, What::Message(Message::new(&topic, payload)))
                }
                None => self.enter(time, broker, What::Garbled(line)),
            },
            News::Lost(cause) => {
                self.untold.push(Event::Outage { broker: broker.into(), cause: cause.into() });
                self.enter(time, broker, What::Outage { cause, heard })
            }
            News::Restored => {
                self.untold.push(Event::Restored { broker: broker.into() });
                self.enter(time, broker, What::Restored)
            }
        }
    }

    fn enter(&mut self, arrival: i64, broker: &str, what: What<'_>) -> Result<()> {
        let entry = Entry { arrival, broker, what };
        let receipt = self.decoder.push(&entry)?;
        if let Some(recorder) = &mut self.recorder {
            recorder.append(&entry, &receipt);
        }
        self.latest = arrival;
        self.untold.extend(receipt.notice.map(Event::Warning));
        if ((receipt.late && !receipt.is_explained) || receipt.flaw.is_some())
            && (self.complaints < TOLD_AT_ONCE || arrival - self.last_complaint >= 1_000_000_000)
        {
            (self.complaints, self.last_complaint) = (self.complaints + 1, arrival);
            let late = || {
                "a message was left out for being late, so no pass is certain; raise `lateness` under [live]"
                    .into()
            };
            self.untold.push(Event::Warning(receipt.flaw.unwrap_or_else(late)));
        }
        // A message that a whole fleet shares makes a row for each key, so one turn can make many.
        if self.decoder.has_events() { self.hand_on() } else { Ok(()) }
    }

    fn hand_on(&mut self) -> Result<()> {
        self.recorder.as_mut().map_or(Ok(()), Recorder::commit)?;
        // If the caller has gone, it has stopped the run too.
        let tell = |word| drop(self.words.send(word));
        self.untold.drain(..).map(Word::Event).for_each(tell);
        while let Some((key, first)) = self.decoder.origin(self.traces) {
            tell(Word::Trace(key.map(String::from), first));
            self.traces += 1;
        }
        while let Some(event) = self.decoder.next_event() {
            self.session.as_mut().map_or(Ok(()), |session| session.feed(event))?;
        }
        self.session.as_mut().map_or(Ok(()), Session::flush)
    }

    fn publish_traffic(&self) {
        let entities = self.decoder.entities().map(|(name, messages)| (name.to_owned(), messages)).collect();
        *self.traffic.lock().unwrap_or_else(PoisonError::into_inner) =
            Traffic { counts: self.decoder.counts(), entities };
    }
}
