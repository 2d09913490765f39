//! A log of one trace, decoded in periods of time that each have a decoder of their own.
//!
//! That gives the rows of a single decoder as long as no message's meaning depends on those before
//! it. A period in which one might is given up.

use serde::{Deserialize, Serialize};

use super::Decoder;
use crate::messages::summary::Tally;
use crate::{Aside, Event, Ties};

/// What one or more periods have besides their rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Period {
    tally: Tally,
    /// By signal: whether it is a 32-bit float, once that has been seen.
    float32: Vec<Option<bool>>,
}

impl Period {
    /// Takes in the next period, and drops those of its events that an earlier one has given. It
    /// fails if a single decoder might have said something else.
    pub(crate) fn absorb(&mut self, later: Self, events: &mut Vec<Event>) -> Option<()> {
        events.retain(|event| match event {
            Event::Aside { aside: Aside::Float32(signal), .. } => {
                self.tally.arrived.get(*signal) != Some(&true)
            }
            _ => true,
        });
        self.float32.resize(self.float32.len().max(later.float32.len()), None);
        for (known, later) in self.float32.iter_mut().zip(later.float32) {
            if later.is_some_and(|later| *known.get_or_insert(later) != later) {
                return None;
            }
        }
        self.tally.absorb(later.tally)
    }
}

impl Decoder {
    /// Whether it is set up so that its log can be decoded in periods.
    pub(crate) fn allows_periods(&self) -> bool {
        self.clocks.is_none()
            && !self.traces.is_fleet
            && !self.traces.reads_wholes()
            && self.traces.layout.ties != Some(Ties::Each)
    }

    /// Whether a message so far may mean something else after those of earlier periods, or may reach
    /// into later ones.
    pub(crate) fn crosses_periods(&self) -> bool {
        self.counts.dropped > 0 || self.found.was_bare
    }

    /// Ends a period, and gives all its events.
    pub(crate) fn end_period(&mut self) -> Option<(Vec<Event>, Period)> {
        let Some((_, last)) = self.span else { return Some(Default::default()) };
        let mut events = Vec::new();
        self.close().ok().filter(|()| !self.crosses_periods())?;
        while self.drain().ok()? {
            events.extend(self.traces.events.drain(..));
        }
        self.traces.advance(0, last);
        self.flush();
        events.extend(self.traces.events.drain(..));

        let tally = std::mem::take(&mut self.traces.all[0].tally);
        let mut float32 = Vec::from_iter(tally.arrived.iter().map(|arrived| arrived.then_some(false)));
        for event in &events {
            if let Event::Aside { aside: Aside::Float32(signal), .. } = event {
                float32[*signal] = Some(true);
            }
        }
        for &signal in &self.traces.layout.columns.float32 {
            float32[signal].get_or_insert(true).then_some(())?;
        }
        Some((events, Period { tally, float32 }))
    }

    /// The end of a trace that had these periods. This decoder has had no message itself.
    pub(crate) fn end_after(&mut self, all: Period, clock: &str) -> Option<Event> {
        self.pass(0).and_then(|()| self.close()).ok()?;
        while self.drain().ok()? {
            self.traces.events.clear();
        }
        self.traces.all[0].tally.absorb(all.tally)?;
        self.finish(clock);
        self.traces.events.drain(..).next_back()
    }
}
