//! One message, from its payload to an update of its traces.

use super::{Decoder, Receipt};
use crate::Cause;
use crate::error::quote;
use crate::messages::clocks::Stamped;
use crate::messages::update::{Loss, Target};
use crate::messages::{Fields, MAX_FLEET_KEYS, MAX_NAME_BYTES, Message, Payload, Timing};

/// Where a topic's messages go.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub(super) source: usize,
    target: Target,
    /// False if its key is past the limits of a fleet.
    has_room: bool,
}

/// What became of a message on all its ways.
#[derive(Default)]
pub(super) struct Fate {
    time: Option<i64>,
    is_late: bool,
    is_taken: bool,
    flaw: Option<String>,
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
            self.misfit(message.topic, &mut fate);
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

    /// Drops a message whose topic would be a fleet's, but for its id.
    #[cold]
    pub(super) fn misfit(&mut self, topic: &str, fate: &mut Fate) {
        let flaw = format!(
            "a message on {} has an id that is not one segment; write the placeholder as `{{id...}}` to take several",
            quote(topic)
        );
        self.history.garble(fate.flaw.insert(flaw));
    }

    /// A key gets its trace here.
    pub(super) fn way(&mut self, source: usize, key: Option<&str>) -> Way {
        match key.map(|key| self.traces.of_key(key)) {
            Some((index, has_room)) => Way { source, target: Some(index), has_room },
            None => Way { source, target: (!self.traces.is_fleet).then_some(0), has_room: true },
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
        let (stamp, flaw) = self.read(way, message, payload);
        let flaw = flaw.map(|flaw| format!("a message on {} {flaw}", quote(message.topic)));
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
                let stamped =
                    Stamped { target, source, time, arrival, was_late: message.late, has_parts, is_assumed };
                clocks.take(&mut self.traces, stamped, &self.update)
            }
            (Some(clocks), None) => {
                clocks.take_untimed(&mut self.traces, target, &self.update, arrival);
                (false, false)
            }
        };
        fate.time = fate.time.or(stamp);
        (fate.is_late, fate.is_taken) = (fate.is_late || is_late, fate.is_taken || !is_late_for_all);
        if fate.flaw.is_none() {
            fate.flaw = flaw;
        }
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
        let walked = Fields::new(columns, source, field, &mut self.found).read(payload);
        let stamp = walked.and_then(|()| field.map(|(field, _)| self.found.stamp.instant(field)).transpose());
        std::mem::swap(&mut self.update.samples, &mut self.found.samples);
        (self.update.source, self.update.loss) = (Some(way.source), None);
        match stamp {
            Ok(stamp) if way.has_room && self.found.stranger.is_none() && self.found.flaw.is_none() => {
                (stamp, None)
            }
            _ => self.drop_some(way, stamp),
        }
    }

    /// Turns the samples that a flawed message cannot give into a loss.
    #[cold]
    fn drop_some(&mut self, way: Way, stamp: Result<Option<i64>, String>) -> (Option<i64>, Option<String>) {
        let (stamp, failure) = stamp.map_or_else(|failure| (None, Some(failure)), |stamp| (stamp, None));
        let crowded = || {
            format!(
                "has no room in the fleet, which may have {MAX_FLEET_KEYS} keys of up to {MAX_NAME_BYTES} bytes"
            )
        };
        let stranger = |name| format!("has the field {name}, which its strict entity does not");
        let failure = (!way.has_room).then(crowded).or(failure).or(self.found.stranger.take().map(stranger));
        let columns = if failure.is_some() {
            self.update.samples.clear();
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
