//! What the reader of a log gives a decoder.

use std::sync::Arc;

use super::message::{Fate, Way};
use super::{Decoder, Order, Receipt};
use crate::error::{list, printable, quote};
use crate::messages::routes::Route;
use crate::messages::{Message, Payload, Timing};
use crate::order::Sorted;
use crate::time::seconds;
use crate::{Cause, Problem};

/// Numbers with no unit that are this many nanoseconds apart as seconds are not seconds.
const UNLIKELY_STEP: i64 = 1_000_000_000_000;

/// A topic of a log, looked up once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Topic(Option<usize>);

impl Topic {
    /// Whether its messages are read. If not, they need not be given.
    pub(crate) fn is_wanted(self) -> bool {
        self.0.is_some()
    }
}

struct Channel {
    topic: String,
    /// There are none if its id is not one that a fleet can have.
    routes: Arc<[Route]>,
    /// One for each route, from its first message on.
    ways: Vec<Way>,
}

pub(super) struct State {
    pub(super) order: Order,
    pub(super) assumed_step: Option<i64>,
    channels: Vec<Channel>,
    /// The start of an outage that lies after the latest message.
    outage: Option<i64>,
    /// Once all has been read: the updates that are left, and the time of the last one written.
    sorted: Option<(Sorted, i64)>,
}

impl State {
    pub(super) fn new(order: Order) -> Self {
        Self { order, assumed_step: None, channels: Vec::new(), outage: None, sorted: None }
    }
}

impl Decoder {
    /// Says that the log's times are numbers that were taken for seconds, usually this far apart.
    pub(in crate::messages) fn assume_step(&mut self, step: Option<i64>) {
        self.log.assumed_step = step;
    }

    /// Says which part of a joined log the warnings from now on are about.
    pub(in crate::messages) fn name_part(&mut self, name: Option<&str>) {
        self.history.part = name.map(printable);
    }

    /// Stands in for the unused decoder of a later part, if that would treat time in the same way.
    pub(in crate::messages) fn take_over(&mut self, other: Self) -> bool {
        other.history.remarks.into_iter().for_each(|remark| self.warn(remark));
        (&self.timing, self.log.order, self.traces.layout.ties)
            == (&other.timing, other.log.order, other.traces.layout.ties)
    }

    /// Looks up a topic. Call it once for each.
    pub(crate) fn topic(&mut self, topic: &str) -> Topic {
        let routes = self.traces.routes.find(topic, &self.traces.layout.columns);
        self.traces.note_sources();
        if routes.is_empty() && !self.traces.routes.nearly_fits(topic) {
            return Topic(None);
        }
        self.log.channels.push(Channel { topic: topic.into(), routes, ways: Vec::new() });
        Topic(Some(self.log.channels.len() - 1))
    }

    /// Takes the next message.
    pub(crate) fn log(&mut self, time: i64, topic: Topic, payload: &dyn Payload) -> Result<(), Problem> {
        self.pass(time)?;
        let Topic(Some(channel)) = topic else { return Ok(()) };
        let (mut channels, mut fate) = (std::mem::take(&mut self.log.channels), Fate::default());
        let Channel { topic, routes, ways } = &mut channels[channel];
        if ways.is_empty() {
            ways.extend(routes.iter().map(|(source, key)| self.way(*source, key.as_deref())));
            if ways.is_empty() {
                *ways = self.misfit_ways("");
            }
        }
        for &way in &*ways {
            self.follow(way, time, &Message::new(topic, &[]), payload, &mut fate);
        }
        self.count(&fate);
        self.log.channels = channels;
        Ok(())
    }

    /// Takes the next message of a log that spells out the topic of each.
    pub(in crate::messages) fn push_message(
        &mut self,
        time: i64,
        topic: &str,
        payload: &dyn Payload,
    ) -> Result<(), Problem> {
        self.pass(time)?;
        self.message(time, "", &Message::new(topic, &[]), payload, &mut Receipt::default());
        Ok(())
    }

    /// Takes the time of a message that is not wanted.
    #[inline]
    pub(crate) fn pass(&mut self, time: i64) -> Result<(), Problem> {
        let before = self.span;
        self.arrive(time)?;
        if let Some(from) = self.log.outage.take_if(|from| *from <= time) {
            // The instant of the message before is over, and its row may have been given.
            let open = before.map_or(time, |(_, latest)| latest.saturating_add(1).min(time));
            self.lose_all(from.max(open));
        }
        Ok(())
    }

    /// Says that what came from `from` on cannot be read, with a phrase that says where and why.
    pub(crate) fn damage(&mut self, from: i64, what: &str) -> Result<(), Problem> {
        self.history.damage(what);
        if self.log.order == Order::Any {
            self.arrive(from)?;
            self.lose_all(from);
        } else {
            self.log.outage = Some(self.log.outage.map_or(from, |earlier| earlier.min(from)));
        }
        Ok(())
    }

    fn lose_all(&mut self, time: i64) {
        self.lose("", Cause::Unheard, time, time.saturating_sub(1));
    }

    /// Says that all has been read. [`Self::drain`] is next.
    pub(in crate::messages) fn close(&mut self) -> Result<(), Problem> {
        let (_, latest) = self.span.ok_or(Problem::NoRows)?;
        if let Some(from) = self.log.outage {
            self.pass(from.max(latest))?;
        }
        self.close_clocks();
        self.traces.failure.take().map_or(Ok(()), Err)?;
        if self.log.order == Order::Any {
            self.check_stamps()?;
        }
        if let Some(sorter) = self.traces.sorter.take() {
            self.log.sorted = Some((sorter.sorted()?, i64::MIN));
        }
        Ok(())
    }

    /// Refuses a field that is no clock, and names the topics that lack it.
    fn check_stamps(&mut self) -> Result<(), Problem> {
        let (Some(clocks), Timing::Payload { field, .. }) = (&self.clocks, &self.timing) else {
            return Ok(());
        };
        let heard = self.traces.routes.sources.iter().filter(|source| source.messages > 0);
        let (stamped, lacking): (Vec<_>, Vec<_>) = heard.partition(|source| clocks.has_stamps(source.index));
        let (field, names) = (quote(field), list(lacking.iter().map(|source| &*source.name)));
        if let Some(step) =
            clocks.assumed_step().filter(|&step| step >= UNLIKELY_STEP && step % 1_000_000_000 == 0)
        {
            let reason = format!("it holds whole numbers about {} apart", seconds(step));
            return Err(Problem::UnclearUnit { column: field, reason });
        }
        if lacking.is_empty() {
            return Ok(());
        }
        if stamped.is_empty() {
            let flaw = self.traces.all.iter().find_map(|trace| trace.tally.first_flaw.as_ref());
            let flaw = flaw.map(|flaw| format!(" ({flaw})")).unwrap_or_default();
            return Err(Problem::Unsupported(format!(
                "has no message of {names} with a usable time in {field}{flaw}; give --time a field that \
                `tracegate inspect` lists, without its topic, or leave it out"
            )));
        }
        // Those topics are on no clock of the trace's, and so say nothing of its ends.
        for trace in &mut self.traces.all {
            (trace.tally.may_begin_earlier, trace.tally.may_end_later) = (false, false);
        }
        self.warn(format!(
            "No message of {names} has a usable time in {field}, so they were left out, and no check that reads \
            them can pass. Judge those checks by the log's own time."
        ));
        Ok(())
    }

    /// Writes sorted updates until an event is ready, and says whether any may be left.
    pub(in crate::messages) fn drain(&mut self) -> Result<bool, Problem> {
        let Some((sorted, latest)) = &mut self.log.sorted else { return Ok(false) };
        while self.traces.events.is_empty() {
            let Some(record) = sorted.next_in(0)? else { return Ok(false) };
            let (time, bytes) = (record.time, record.bytes);
            let target =
                self.update.decode(bytes).ok_or_else(|| Problem::damaged("as it was sorted", "a record"))?;
            if time > std::mem::replace(latest, time) && self.traces.is_full() {
                self.traces.flush();
            }
            self.traces.send(target, time, &self.update);
        }
        Ok(true)
    }
}
