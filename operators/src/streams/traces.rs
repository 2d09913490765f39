//! From a stream of samples to rounds of traces.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::vec::Map;
use timely::order::TotalOrder;
use timely::progress::Timestamp;

use super::Signal;
use crate::dataflow::{Part, Parts, Round, by_epoch};
use crate::kernels::{Chunk, Clock, Symbol};
use crate::{AtEnd, Time};

/// A sample of a trace, or its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the constructors explain the fields")]
pub enum Event {
    /// See [`Event::sample`].
    #[non_exhaustive]
    Sample { trace: u64, signal: usize, time: Time, value: f64 },
    /// See [`Event::end`].
    #[non_exhaustive]
    End { trace: u64 },
}

impl Event {
    /// The signal with this number has `value` from `time` on. NaN is unknown.
    pub fn sample(trace: u64, signal: usize, time: Time, value: f64) -> Self {
        Self::Sample { trace, signal, time, value }
    }

    /// The trace has no samples after this epoch. Every trace also ends when the stream does.
    pub fn end(trace: u64) -> Self {
        Self::End { trace }
    }

    fn trace(&self) -> u64 {
        let (Self::Sample { trace, .. } | Self::End { trace }) = *self;
        trace
    }
}

/// Makes [`Traces`] of a stream of [`Event`]s.
pub trait IntoTraces<'scope, T: Timestamp> {
    /// Sends each trace to one worker. Each has so many `signals`, numbered from 0.
    ///
    /// Within an epoch, samples may come in any order and from any worker. Of two for one signal
    /// and instant, the later to arrive wins. A trace's latest instant waits for a later one, or for
    /// its end.
    fn traces(self, signals: usize) -> Traces<'scope, T>;
}

/// Traces with the same signals.
#[derive(Clone)]
pub struct Traces<'scope, T: Timestamp> {
    pub(super) parts: Parts<'scope, T>,
    refused: StreamVec<'scope, T, Event>,
    pub(super) signals: usize,
    at_end: AtEnd,
    pub(super) start_grace: Option<i64>,
}

impl<'scope, T: Timestamp + TotalOrder> IntoTraces<'scope, T> for StreamVec<'scope, T, Event> {
    fn traces(self, signals: usize) -> Traces<'scope, T> {
        let mut open = BTreeMap::<u64, Open>::new();
        let names: Rc<[String]> = (0..signals).map(|signal| signal.to_string()).collect();
        let both = by_epoch("Traces", self, Exchange::new(Event::trace), move |events, out| {
            let mut events = events.unwrap_or_else(|| open.keys().copied().map(Event::end).collect());
            events.sort_by_key(|event| match *event {
                Event::Sample { trace, time, .. } => (trace, false, time),
                Event::End { trace } => (trace, true, Time::ZERO),
            });
            for events in events.chunk_by(|a, b| a.trace() == b.trace()) {
                let key = events[0].trace();
                let trace = open.entry(key).or_insert_with(|| Open {
                    span: None,
                    names: names.clone(),
                    lanes: vec![Chunk::default(); signals],
                });
                out.extend(events.iter().filter(|event| !trace.take(event)).map(|&event| Err(event)));
                if let Some(Event::End { .. }) = events.last() {
                    out.extend(
                        [trace.round(key, 0, false), trace.round(key, 0, true)].into_iter().flatten().map(Ok),
                    );
                    open.remove(&key);
                } else {
                    out.extend(trace.round(key, 1, false).map(Ok));
                }
            }
        });
        let (parts, refused) = (both.clone().flat_map(Result::ok), both.flat_map(Result::err));
        Traces { parts, refused, signals, at_end: AtEnd::default(), start_grace: None }
    }
}

impl<'scope, T: Timestamp> Traces<'scope, T> {
    /// Sets what signals are after a trace's last instant. The default is unknown.
    #[must_use]
    pub fn at_end(self, at_end: AtEnd) -> Self {
        Self { at_end, ..self }
    }

    /// Sets how soon after a trace's first instant a signal needs a value, for a [`Scenario`](crate::Scenario)
    /// to pass on what that signal did not do. The default is 10 s, or a hundredth of the trace if more.
    #[must_use]
    pub fn start_grace(self, grace: Time) -> Self {
        Self { start_grace: Some(grace.nanos().max(0)), ..self }
    }

    /// One of the signals, in which each sample holds until the next.
    ///
    /// # Panics
    ///
    /// If there are not that many.
    pub fn signal(&self, signal: usize) -> Signal<'scope, T> {
        assert!(signal < self.signals, "there is no signal {signal} among {}", self.signals);
        Signal::new(self.parts.clone(), signal, self.at_end)
    }

    /// The samples that were left out: those before the latest instant of an earlier epoch, more than
    /// 100 years into their trace, or of a signal that there is not. If there is any, a pass of its
    /// trace is not to be trusted.
    pub fn refused(&self) -> StreamVec<'scope, T, Event> {
        self.refused.clone()
    }
}

struct Open {
    /// The first instant, and the latest counted from it.
    span: Option<(i64, i64)>,
    /// Goals find a signal by name, which here is its number.
    names: Rc<[String]>,
    /// The samples that have not been sent on.
    lanes: Vec<Chunk>,
}

impl Open {
    /// Gives whether the event could be taken.
    fn take(&mut self, event: &Event) -> bool {
        let Event::Sample { signal, time, value, .. } = *event else { return true };
        let (origin, latest) = self.span.unwrap_or((time.nanos(), 0));
        let time =
            time.nanos().checked_sub(origin).filter(|time| (latest..=Time::LONGEST.nanos()).contains(time));
        let Some((time, lane)) = time.zip(self.lanes.get_mut(signal)) else { return false };
        if lane.numbers.times.pop_if(|last| *last == time).is_some() {
            lane.numbers.values.pop();
        }
        lane.numbers.push(time, Symbol::plain(value));
        self.span = Some((origin, time));
        true
    }

    /// All but the last `held` instants.
    fn round(&mut self, key: u64, held: i64, closed: bool) -> Option<Part> {
        let (origin, now) =
            self.span.map(|(origin, latest)| (origin, latest - held)).filter(|(_, now)| *now >= 0)?;
        let send = |lane: &mut Chunk| {
            let mut sent = std::mem::take(lane);
            if let Some(time) = sent.numbers.times.pop_if(|time| *time > now) {
                lane.numbers.push(time, sent.numbers.values.pop().expect("each time has a value"));
            }
            sent.numbers.through = now;
            sent.into()
        };
        let round = Round {
            key,
            points: 0..1,
            interior: None,
            skips: Vec::new(),
            origin,
            clock: Clock { now, closed },
            signals: self.names.clone(),
            texts: Vec::new(),
            firsts: Vec::new(),
        };
        Some(Part { round: Rc::new(round), lanes: self.lanes.iter_mut().map(send).collect() })
    }
}
