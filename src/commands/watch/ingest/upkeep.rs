//! What the ingest does besides passing messages on: beginning, looking ids over, and changing specs.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tracegate_sources::Batch;
use tracegate_traces::messages::{Speaker, What};

use super::Ingest;
use crate::commands::watch::board::Word;
use crate::commands::watch::standing::reload::Successor;
use crate::commands::watch::traffic::PUBLISHING;
use crate::commands::watch::{Event, lock};
use crate::error::Result;

/// How long a run that has been stopped waits for a new spec to catch up.
const PATIENCE: Duration = Duration::from_secs(5);
/// A broker that has gone is missed after this many nanoseconds at most, in which another's messages go on.
const UNNOTICED: i64 = 6_000_000_000;

const DOWN: &str = "the monitor was not running";

impl Ingest {
    /// Writes the start down, so that the run may be announced.
    pub(in crate::commands::watch) fn begin(&mut self) -> Result<()> {
        let start = self.intake.listener.start();
        self.enter(start, "", What::Start)?;
        if self.intake.reloads.is_some() {
            self.intake.subscriptions.record(&self.judge.subscribed, true);
        }
        Ok(self.intake.recorder.iter_mut().try_for_each(|recorder| recorder.commit())?)
    }

    /// Judges the recording from the part `first` on, and then the time since its `last` entry as an outage.
    pub(in crate::commands::watch) fn resume(
        &mut self,
        first: u64,
        last: i64,
        has_stopped: bool,
    ) -> Result<()> {
        self.judge
            .read(self.intake.directory().path(), first..self.outlet.shared.whole_parts.load(Relaxed))?;
        self.judge.settle()?;
        self.go_live(Vec::new(), |standings| Some(Event::Resumed { standings }));

        let (brokers, start) = (self.intake.listener.names(), self.intake.listener.start());
        let heard = if has_stopped || brokers.len() == 1 { last } else { last - UNNOTICED };

        for broker in &brokers {
            self.say(Event::Outage { broker: broker.clone(), cause: DOWN.into() });
            self.say(Event::Restored { broker: broker.clone() });
        }
        // With no broker named, it also concerns those that the spec no longer has.
        self.enter(last + 1, "", What::Outage { cause: DOWN, heard })?;
        self.intake.subscriptions.record(&self.judge.subscribed, self.judge.subscribed.is_empty());
        self.enter(start, "", What::Restored)?;
        self.hand_on()
    }

    /// Finds who is silent, and who has gone. A tick has just been entered.
    pub(super) fn review(&mut self, now: Instant) -> Result<()> {
        let (presence, time) = (&mut self.intake.presence, self.intake.latest);
        let shortest = presence.live.silent_after.into_iter().chain(presence.live.forget_after).min();
        let period =
            shortest.map_or(PUBLISHING, |it| PUBLISHING.min(Duration::from_nanos(it.nanos() as u64 / 10)));
        if now - self.reviewed < period || (shortest.is_none() && presence.silences.is_empty()) {
            return Ok(());
        }
        self.reviewed = now;
        let is_heard = self.intake.traffic.down.is_empty();
        self.untold.extend(presence.review(&self.judge.decoder, time, is_heard));
        for key in if is_heard { presence.gone(&self.judge.decoder, time) } else { Vec::new() } {
            self.untold.push(self.intake.presence.forget(key.clone(), time));
            self.enter(time, "", What::Forgotten(&key))?;
        }
        Ok(())
    }

    /// Shows the traffic and sees to checkpoints, if that is due. `batch` has just been handed on.
    pub(super) fn keep_up(&mut self, now: Instant, batch: &Batch) -> Result<()> {
        if now - self.published >= PUBLISHING {
            let waited = batch.iter().next().map_or(0, |first| self.intake.listener.now() - first.time);
            (self.published, self.intake.traffic.lag) = (now, Duration::from_nanos(waited.max(0) as u64));
            self.publish();
            if let Some((keeper, recorder)) = self.intake.keeper.as_mut().zip(self.intake.recorder.as_mut()) {
                let warning = keeper.tend(&self.task, recorder, self.intake.latest)?;
                self.outlet.shared.whole_parts.store(recorder.part(), Relaxed);
                warning.into_iter().for_each(|warning| self.say(Event::Warning(warning)));
            }
        }
        Ok(())
    }

    pub(super) fn publish(&mut self) {
        let (traffic, presence, decoder) =
            (&mut self.intake.traffic, &self.intake.presence, &self.judge.decoder);
        let tallies = decoder.tallies(None).unwrap_or_default();
        (traffic.counts, traffic.outages) = (tallies.counts, tallies.others);
        traffic.entities = decoder.entities().map(|(name, messages)| (name.to_owned(), messages)).collect();
        traffic.silent = presence.silences.keys().cloned().collect();
        traffic.expected.clone_from(&presence.live.expect);
        (traffic.is_reloading, traffic.taken) =
            (self.successor.is_some(), (Instant::now(), self.intake.listener.now()));
        *lock(&self.outlet.shared.traffic) = traffic.clone();

        let traces = &mut lock(&self.judge.board).status.traces;
        for (speaker, heard) in decoder.speakers() {
            let trace = match speaker {
                Speaker::Key(_, number) => number.and_then(|number| traces.get_mut(number)),
                Speaker::Entity(_) => traces.first_mut().filter(|trace| trace.key.is_none()),
            };
            trace.into_iter().for_each(|trace| trace.heard = trace.heard.max(heard));
        }
    }

    /// Starts on the latest spec that has been offered, and says whether one has caught up.
    pub(super) fn is_succeeded(&mut self) -> bool {
        let offered = self.intake.reloads.as_ref().and_then(|reloads| reloads.try_iter().last());
        let started = offered
            .map(|spec| Successor::start(&spec?, &self.task, &self.judge, &mut self.intake, &self.outlet));
        let error = match started {
            Some(Err(error)) => error,
            Some(Ok(successor)) => {
                self.successor = Some(successor);
                return false;
            }
            None => match self.successor.as_ref().and_then(Successor::outcome) {
                Some(Err(error)) => {
                    self.successor = None;
                    error
                }
                outcome => return outcome.is_some(),
            },
        };
        self.intake.traffic.has_reload_failed = true;
        self.outlet.tell(Word::Event(Event::NotReloaded { error }, None));
        false
    }

    /// At the end of the run: says whether a new spec is to give the result.
    pub(super) fn awaits_successor(&mut self) -> bool {
        let mut stopped = None;
        while !self.is_succeeded() {
            stopped = stopped.or(self.is_stopped().then(Instant::now));
            if self.successor.is_none() {
                return false;
            } else if stopped.is_some_and(|since| since.elapsed() > PATIENCE) {
                self.say(Event::Warning(
                    "the run was stopped before the new spec had caught up, so the result is the old one's"
                        .into(),
                ));
                self.successor = None;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    pub(super) fn hand_over(mut self) -> Result<()> {
        self.intake.recorder.iter_mut().try_for_each(|recorder| recorder.end_part())?;
        self.hand_on()?;
        self.judge.settle()?;
        let marks = lock(&self.judge.board).give_marks();
        self.intake.traffic.has_reload_failed = false;
        self.successor.expect("it has caught up").hand_over(self.intake, marks)
    }
}
