//! Tells of a property's violations as soon as they are certain, and of their ends.

use tracegate_operators::kernels::{Chunk, Violations};
use tracegate_operators::{Span, Time, Truth, Window};

use super::Notice;
use super::explain::Tracker;
use super::properties::judged;

/// What has been told of one property on one trace.
#[derive(Clone)]
pub(super) struct Alarm {
    property: usize,
    /// If it is `G p`: the spans in what is settled of `p`, less those that have ended.
    settled: Option<Violations>,
    /// The announced spans that may come up again.
    announced: Vec<Span>,
    /// Whether `p` is true where it was last settled.
    holds: bool,
    /// The latest instant at which it was said to hold, or else the start of an earlier violation
    /// that has been found since.
    told: i64,
    least: Option<f64>,
}

impl Alarm {
    /// `window` is that of the property, if it is `G p`.
    pub(super) fn new(property: usize, window: Option<Window>) -> Self {
        let settled = window.map(|window| Violations::new(window, usize::MAX));
        Self { property, settled, announced: Vec::new(), holds: true, told: -1, least: None }
    }

    /// Takes the next chunk of `p` or of the root, which `tracker` has just had the round of.
    pub(super) fn step(
        &mut self,
        chunk: &Chunk,
        now: i64,
        tracker: &Tracker,
        texts: &[String],
    ) -> Vec<Notice> {
        let (property, starts) = (self.property, self.violations(chunk, now));
        self.told = starts.first().map_or(self.told, |first| self.told.min(first.nanos()));
        let (mut recoveries, mut notices) = (self.recoveries(chunk, now).into_iter().peekable(), Vec::new());
        let holds = |time| Notice::Holds { property, time };
        for time in starts {
            notices.extend(std::iter::from_fn(|| recoveries.next_if(|&it| it < time)).map(holds));
            notices.push(Notice::Violation {
                property,
                time,
                why: tracker.blame(time.nanos(), now, texts).into(),
            });
        }
        notices.extend(recoveries.map(holds));
        let least = self.settled.as_ref().and_then(|_| tracker.least());
        if std::mem::replace(&mut self.least, least) != least {
            notices.extend(least.map(|least| Notice::Margin { property, least }));
        }
        notices
    }

    /// The starts of the new violations.
    fn violations(&mut self, chunk: &Chunk, now: i64) -> Vec<Time> {
        let Some(settled) = &mut self.settled else {
            let values = judged(chunk.tail().unwrap_or(&chunk.settled), chunk.start);
            let time = values.iter().zip([0, chunk.start]).find(|(value, _)| value.truth() == Truth::False);
            let time = time.map(|(_, time)| Time::from_nanos(time)).filter(|_| self.announced.is_empty());
            self.announced.extend(time.map(|time| Span { start: time, end: time }));
            return time.into_iter().collect();
        };
        settled.step(chunk.settled.upper(), chunk.start, now);
        let mut certain = settled.clone();
        settled.drop_ended();
        if let Some(tail) = chunk.tail() {
            certain.step(tail.upper(), chunk.start, now);
        }
        // Spans only grow, so one that is not new contains the start of one that was announced.
        let mut earlier = self.announced.iter().map(|span| span.start).peekable();
        let mut is_new = |span: &Span| {
            while earlier.next_if(|&start| start < span.start).is_some() {}
            earlier.peek().is_none_or(|&start| start > span.start && start >= span.end)
        };
        let new = certain.spans.iter().filter(|span| is_new(span)).map(|span| span.start).collect();
        self.announced = certain.spans;
        new
    }

    /// The instants from which `p` is certain to be true again, unless they have been told.
    fn recoveries(&mut self, chunk: &Chunk, now: i64) -> Vec<Time> {
        let (mut holds, mut found) = (self.holds, Vec::new());
        let pieces =
            [Some(&chunk.settled), chunk.tail()].into_iter().flatten().filter(|_| self.settled.is_some());
        for lower in pieces.map(|piece| piece.lower()) {
            for (&time, value) in lower.times.iter().zip(lower.values) {
                if !std::mem::replace(&mut holds, value.holds()) && holds && self.told < time && time <= now {
                    self.told = time;
                    found.push(Time::from_nanos(time));
                }
            }
        }
        self.holds = chunk.settled.lower().values.last().map_or(self.holds, |last| last.holds());
        found
    }
}
