//! The thread between the brokers and the workers.
//!
//! Each turn takes all that has arrived, so a quiet run handles a message at once and a busy one
//! handles thousands together. Nothing leaves a turn before its entries are in the recording.
//!
//! In silence the clock moves only as far as the listener says that its brokers were there, so no
//! old value is taken to hold across a dead connection.

mod upkeep;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracegate_sources::{Arrival, Listener, News, Waker};
use tracegate_traces::messages::{Entry, Message, What, split_line};
use tracegate_traces::recording::{Directory, Recorder};

use super::board::{Audience, Board, Ended, Word};
use super::checkpoint::Keeper;
use super::judge::{Judge, Task};
use super::presence::Presence;
use super::standing::reload::Successor;
use super::subscriptions::Subscriptions;
use super::traffic::Traffic;
use super::{Event, Standing, lock};
use crate::error::{Error, Result};
use crate::{Run, Spec};

/// So many bad or late messages are told of at once, and after that one a second.
const TOLD_AT_ONCE: u64 = 10;

/// Ends a live run from any thread. The run still gives its result.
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

/// What any thread may look at while a run goes on.
pub(crate) struct Shared {
    /// That of the judge at work.
    pub(super) board: Mutex<Arc<Mutex<Board>>>,
    pub(super) traffic: Mutex<Traffic>,
    /// The number of the part that is being recorded.
    pub(super) whole_parts: AtomicU64,
}

/// The way from a run's threads to its caller. The run is over when every copy has been dropped.
#[derive(Clone)]
pub(super) struct Outlet {
    pub(super) words: SyncSender<Word>,
    pub(super) shared: Arc<Shared>,
}

impl Outlet {
    /// If the caller has gone, it has stopped the run too.
    pub(super) fn tell(&self, word: Word) {
        let _ = self.words.send(word);
    }

    /// Starts a thread whose failure is the run's.
    pub(super) fn spawn(&self, work: impl FnOnce(&Self) -> Result<()> + Send + 'static) {
        let outlet = self.clone();
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&outlet)));
            if let Err(error) = outcome.unwrap_or_else(|panic| Err(Error::of_panic(&*panic))) {
                outlet.tell(Word::Ended(Err(error)));
            }
        });
    }
}

/// All of the ingest that does not depend on what is judged, and so passes from one spec to the next.
pub(super) struct Intake {
    pub(super) listener: Listener,
    pub(super) subscriptions: Subscriptions,
    pub(super) recorder: Option<Recorder>,
    pub(super) keeper: Option<Keeper>,
    pub(super) presence: Presence,
    pub(super) audience: Audience,
    pub(super) traffic: Traffic,
    /// The new specs of a run that can be resumed.
    pub(super) reloads: Option<Receiver<Result<Spec>>>,
    /// What its results are reported under.
    pub(super) name: String,
    pub(super) tick: Duration,
    pub(super) deadline: Option<Instant>,
    /// The instant of the latest entry.
    pub(super) latest: i64,
    /// The instant at which this process took over a run that had already begun.
    pub(super) resumed: Option<i64>,
}

impl Intake {
    /// That of a run that can be resumed.
    pub(super) fn directory(&self) -> &Directory {
        self.recorder.as_ref().expect("such a run is recorded").directory()
    }
}

pub(super) struct Ingest {
    intake: Intake,
    task: Task,
    judge: Judge,
    outlet: Outlet,
    successor: Option<Successor>,
    /// The words of this turn.
    untold: Vec<Word>,
    complaints: u64,
    last_complaint: i64,
    /// When the ids were last looked over, and the traffic last shown.
    reviewed: Instant,
    published: Instant,
}

impl Ingest {
    pub(super) fn new(intake: Intake, task: Task, judge: Judge, outlet: Outlet) -> Self {
        lock(&judge.board).audience = Some(intake.audience.clone());
        *lock(&outlet.shared.board) = judge.board.clone();
        let (now, (successor, untold, complaints, last_complaint)) = (Instant::now(), Default::default());
        Self {
            intake,
            task,
            judge,
            outlet,
            successor,
            untold,
            complaints,
            last_complaint,
            reviewed: now,
            published: now,
        }
    }

    /// Has the judge announce what it finds from now on, and first how things stand.
    pub(super) fn go_live(
        &mut self,
        warnings: Vec<String>,
        event: impl FnOnce(Vec<Standing>) -> Option<Event>,
    ) {
        let (words, standings) = {
            let mut board = lock(&self.judge.board);
            (board.go_live(), board.status.standings())
        };
        self.publish();
        let events =
            warnings.into_iter().chain(self.judge.warnings()).map(Event::Warning).chain(event(standings));
        words
            .into_iter()
            .chain(events.map(|event| Word::Event(event, None)))
            .for_each(|word| self.outlet.tell(word));
    }

    /// Runs until it is stopped, its time is up, its input ends or another spec takes over.
    pub(super) fn run(mut self) -> Result<()> {
        let (mut next_tick, mut wait) = (Instant::now(), Duration::ZERO);
        while !self.intake.listener.is_exhausted() {
            let batch = self.intake.listener.take(std::mem::take(&mut wait));
            let brokers = self.intake.listener.names();
            batch.iter().try_for_each(|arrival| self.receive(&brokers[arrival.broker], arrival))?;
            // More retained messages may follow, and they share the start's instant.
            if !batch.is_empty() && batch.until() == self.intake.listener.start() {
                continue;
            }
            let now = Instant::now();
            // A tick that has nowhere to go stays due, until a broker's answer ends the next wait.
            if now >= next_tick && (!batch.is_empty() || batch.until() > self.intake.latest) {
                next_tick = now + self.intake.tick;
                self.enter(batch.until(), "", What::Clock)?;
                self.judge.wake();
                self.review(now)?;
            }
            self.judge.decoder.flush();
            self.hand_on()?;
            self.keep_up(now, &batch)?;
            if self.is_stopped() || self.intake.deadline.is_some_and(|end| now >= end) {
                self.intake.listener.close();
            } else if self.is_succeeded() {
                return self.hand_over();
            }
            let wake = if next_tick > now { next_tick } else { now + self.intake.tick };
            wait = self
                .intake
                .deadline
                .map_or(wake, |end| end.min(wake))
                .saturating_duration_since(Instant::now());
        }
        if self.awaits_successor() { self.hand_over() } else { self.end() }
    }

    fn is_stopped(&self) -> bool {
        self.intake.audience.stopper.is_stopped.load(Relaxed)
    }

    fn end(mut self) -> Result<()> {
        let stop = self.intake.listener.take(Duration::ZERO).until().max(self.intake.latest + 1);
        self.enter(stop, "", What::Stop)?;
        self.hand_on()?;
        self.publish();
        let Self { intake, judge, task: Task { program, .. }, outlet, .. } = self;
        let input = (&*intake.name, 0);
        let (mut runs, counts) =
            if intake.reloads.is_some() { judge.suspend(input)? } else { judge.close(input)? };
        Run::add_absent(&mut runs, &program, input, &intake.presence.live.expect);
        drop(intake.keeper);
        intake.recorder.map_or(Ok(()), Recorder::finish)?;
        outlet.tell(Word::Ended(Ok(Ended { program, runs, counts })));
        Ok(())
    }

    fn receive(&mut self, broker: &str, Arrival { time, heard, news, .. }: Arrival<'_>) -> Result<()> {
        match news {
            // As after any reconnection, what the broker has kept says nothing about now.
            News::Message { retained: true, .. } if self.intake.resumed == Some(time) => Ok(()),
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
                self.say(Event::Outage { broker: broker.into(), cause: cause.into() });
                self.intake.traffic.lose(broker);
                self.enter(time, broker, What::Outage { cause, heard })
            }
            News::Restored => {
                self.say(Event::Restored { broker: broker.into() });
                self.intake.traffic.restore(broker);
                self.intake.presence.restored = time;
                self.enter(time, broker, What::Restored)
            }
        }
    }

    fn say(&mut self, event: Event) {
        self.untold.push(Word::Event(event, None));
    }

    fn enter(&mut self, arrival: i64, broker: &str, what: What<'_>) -> Result<()> {
        if !self.intake.subscriptions.unrecorded.is_empty() {
            for ((broker, topic), late) in std::mem::take(&mut self.intake.subscriptions.unrecorded) {
                self.enter(arrival, &broker, What::Subscribed { topic: &topic, late })?;
            }
        }
        let entry = Entry { arrival, broker, what };
        let receipt = self.judge.push(&entry)?;
        if let Some(recorder) = &mut self.intake.recorder {
            recorder.append(&entry, &receipt);
        }
        self.intake.latest = arrival;
        if let Some(notice) = receipt.notice {
            self.say(Event::Warning(notice));
        }
        if ((receipt.late && !receipt.is_explained) || receipt.flaw.is_some())
            && (self.complaints < TOLD_AT_ONCE || arrival - self.last_complaint >= 1_000_000_000)
        {
            (self.complaints, self.last_complaint) = (self.complaints + 1, arrival);
            let late =
                "a message was left out for being late, so no pass is certain; raise `lateness` under [live]";
            self.say(Event::Warning(receipt.flaw.unwrap_or_else(|| late.into())));
        }
        // A message that a whole fleet shares makes a row for each key, so one turn can make many.
        if self.judge.decoder.has_events() { self.hand_on() } else { Ok(()) }
    }

    fn hand_on(&mut self) -> Result<()> {
        if let Some(recorder) = &mut self.intake.recorder {
            recorder.commit()?;
            self.outlet.shared.whole_parts.store(recorder.part(), Relaxed);
        }
        self.untold.drain(..).for_each(|word| self.outlet.tell(word));
        self.judge.hand_on()
    }
}
