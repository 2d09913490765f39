//! One message, from its payload to an update of its traces.

use super::{Decoder, Receipt};
use crate::Cause;
use crate::error::quote;
use crate::messages::clocks::Stamped;
use crate::messages::news::News;
use crate::messages::update::{Loss, Target};
use crate::messages::{Encoded, Fields, MAX_FLEET_KEYS, MAX_NAME_BYTES, Message, Payload, Timing};

/// Where a topic's messages go.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub(super) source: usize,
    pub(super) target: Target,
    bar: Option<Bar>,
}

/// Why an id has no trace of its own.
#[derive(Clone, Copy)]
enum Bar {
    Crowded,
    Misfit,
}

impl Bar {
    fn flaw(self) -> String {
        match self {
            Self::Crowded => {
                format!(
                    "has no room in the fleet, which may have {MAX_FLEET_KEYS} keys of up to {MAX_NAME_BYTES} bytes"
                )
            }
            Self::Misfit => {
                "has an id that is not one segment; write the placeholder as `{id...}` to take several".into()
            }
        }
    }
}

/// What became of a message on all its ways.
#[derive(Default)]
pub(super) struct Fate {
    time: Option<i64>,
    is_late: bool,
    is_taken: bool,
    flaw: Option<String>,
}

fn told(message: &Message<'_>, flaw: &str) -> String {
    format!("a message on {} {flaw}", quote(message.topic))
}

impl Decoder {
    /// Takes a message whose topic has yet to be looked up.
    pub(super) fn message(
        &mut self,
        arrival: i64,
        broker: &str,
        message: &Message<'_>,
        payload: &dyn Payload,
        receipt: &mut Receipt,
    ) {
        let mut fate = Fate::default();
        let routes = self.traces.routes.find(message.topic, &self.traces.layout.columns);
        self.traces.note_sources();
        if routes.is_empty() && self.traces.routes.nearly_fits(message.topic) {
            for way in self.misfit_ways(broker) {
                self.follow(way, arrival, message, payload, &mut fate);
            }
        }
        for (source, key) in &*routes {
            if self.traces.routes.sources[*source].is_on(broker) {
                let way = self.way(*source, key.as_deref());
                self.follow(way, arrival, message, payload, &mut fate);
            }
        }
        self.count(&fate);
        receipt.time = receipt.time.or(fate.time);
        (receipt.late, receipt.flaw) = (fate.is_late && !fate.is_taken, fate.flaw);
        self.hear_clocks(receipt);
    }

    #[inline]
    pub(super) fn count(&mut self, fate: &Fate) {
        self.counts.messages += 1;
        self.counts.late += u64::from(fate.is_late);
        self.counts.dropped += u64::from(fate.flaw.is_some());
    }

    /// The ways of a topic that would be a fleet's, but for its id. It may be any entity's.
    #[cold]
    pub(super) fn misfit_ways(&mut self, broker: &str) -> Vec<Way> {
        let (target, routes) = (Some(self.traces.of_other_keys()), &self.traces.routes);
        let fleets =
            routes.sources.iter().filter(|source| source.is_on(broker) && !routes.is_shared(source.index));
        fleets.map(|source| Way { source: source.index, target, bar: Some(Bar::Misfit) }).collect()
    }

    /// A key gets its trace here.
    pub(super) fn way(&mut self, source: usize, key: Option<&str>) -> Way {
        match key.map(|key| self.traces.of_key(key)) {
            Some(Some(index)) => Way { source, target: Some(index), bar: None },
            Some(None) => Way { source, target: Some(self.traces.of_other_keys()), bar: Some(Bar::Crowded) },
            None => Way { source, target: (!self.traces.is_fleet).then_some(0), bar: None },
        }
    }

    #[inline]
    pub(super) fn follow(
        &mut self,
        way: Way,
        arrival: i64,
        message: &Message<'_>,
        payload: &dyn Payload,
        fate: &mut Fate,
    ) {
        let Way { source, target, .. } = way;
        self.traces.routes.sources[source].messages += 1;
        self.traces.routes.sources[source].last_arrival = Some(arrival);
        if let Some(index) = target {
            self.traces.all[index].last_arrival = arrival;
        }
        let (stamp, flaw) = self.read(way, message, payload);
        let flaw = flaw.map(|flaw| told(message, &flaw));
        for index in self.traces.indices(target) {
            self.traces.all[index].tally.count(&self.found, flaw.as_deref());
        }
        let (is_late, is_late_for_all) = match (&mut self.clocks, stamp) {
            (None, _) => {
                self.traces.send(target, arrival, &self.update);
                (false, false)
            }
            (Some(clocks), Some(time)) => {
                let (has_parts, is_assumed) = (self.found.stamp.has_parts, self.found.stamp.is_assumed);
                let stamped = Stamped {
                    target,
                    source,
                    time,
                    arrival,
                    reading: clocks.odometer,
                    was_late: message.late,
                    has_parts,
                    is_assumed,
                };
                clocks.take(&mut self.traces, stamped, &self.update)
            }
            (Some(clocks), None) => {
                clocks.take_untimed(&mut self.traces, target, &self.update, arrival);
                (false, false)
            }
        };
        if self.selection.is_some() {
            self.note_lanes(way, arrival, is_late_for_all, is_late || flaw.is_some());
        }
        fate.time = fate.time.or(stamp);
        (fate.is_late, fate.is_taken) = (fate.is_late || is_late, fate.is_taken || !is_late_for_all);
        if fate.flaw.is_none() {
            fate.flaw = flaw;
        }
    }

    /// Leaves what a message says in `update` and gives what is wrong with it, but writes nothing.
    pub(super) fn parse(&mut self, source: usize, message: &Message<'_>) -> Option<String> {
        let (_, flaw) =
            self.read(Way { source, target: None, bar: None }, message, &Encoded(message.payload));
        flaw.map(|flaw| told(message, &flaw))
    }

    /// Leaves what a message says in `update`, and gives its stamp and what is wrong with it.
    #[inline]
    fn read(
        &mut self,
        way: Way,
        message: &Message<'_>,
        payload: &dyn Payload,
    ) -> (Option<i64>, Option<String>) {
        let field = match &self.timing {
            // A retained message's own time is long past. It only gives values to start from.
            Timing::Payload { field, unit, .. } if !message.retained => Some((&**field, *unit)),
            _ => None,
        };
        let (columns, source) = (&mut self.traces.layout.columns, &self.traces.routes.sources[way.source]);
        let walked = Fields::new(columns, source, field, &mut self.found).of_trace(way.target).read(payload);
        let stamp = walked.and_then(|()| field.map(|(field, _)| self.found.stamp.instant(field)).transpose());
        std::mem::swap(&mut self.update.samples, &mut self.found.samples);
        (self.update.source, self.update.loss) = (Some(way.source), None);
        self.update.news = self.found.news(source);
        match stamp {
            Ok(stamp) if way.bar.is_none() && self.found.stranger.is_none() && self.found.flaw.is_none() => {
                (stamp, None)
            }
            _ => self.drop_some(way, stamp),
        }
    }

    /// Turns the samples that a flawed message cannot give into a loss.
    #[cold]
    fn drop_some(&mut self, way: Way, stamp: Result<Option<i64>, String>) -> (Option<i64>, Option<String>) {
        let (stamp, failure) = stamp.map_or_else(|failure| (None, Some(failure)), |stamp| (stamp, None));
        let stranger = |name| format!("has the field {name}, which its strict entity does not");
        let failure = way.bar.map(Bar::flaw).or(failure).or(self.found.stranger.take().map(stranger));
        let columns = if failure.is_some() {
            self.update.samples.clear();
            self.update.news = News::Lost;
            self.traces.routes.columns_of(way.source, &self.traces.layout.columns)
        } else {
            self.update.samples.extract_if(.., |(_, cell)| !cell.is_known()).map(|sample| sample.0).collect()
        };
        let is_timed = stamp.is_some() || self.clocks.is_none();
        let cause = if is_timed { Cause::Unheard } else { Cause::Untimed };
        self.update.loss = Some(Loss { columns, cause, from: None, is_timed });
        (stamp, failure.or(self.found.flaw.take()))
    }
}
