//! What a checkpoint wants of a decoder: the entries that it still needs, its counts, and its traces so far.

use super::message::Way;
use super::{Counts, Decoder};
use crate::messages::lanes::{ANY, Depth, FAULTY, Lanes};
use crate::messages::{Timing, What};

pub(super) struct Selection {
    /// With how far out of order stamps may be.
    depth: (Depth, i64),
    /// The number of the next entry.
    entries: u64,
    shared: Lanes,
}

/// What has been counted of a run, or of one of its traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tallies {
    /// Its messages.
    pub counts: Counts,
    /// A trace's samples that were replaced, or a run's outages.
    pub others: u64,
}

impl Counts {
    /// All the messages, those that were dropped, and those that were late.
    pub fn new(messages: u64, dropped: u64, late: u64) -> Self {
        Self { messages, dropped, late }
    }
}

impl Decoder {
    /// Has it note which messages are [needed](Self::needed). Call it before the first entry.
    pub fn select(&mut self, depth: Depth) {
        let disorder = if let Timing::Payload { lateness, .. } = self.timing { lateness } else { 0 };
        self.selection =
            Some(Selection { depth: (depth, disorder), entries: 0, shared: Lanes::default() }.into());
    }

    /// Numbers an entry. Only messages count.
    #[inline]
    pub(super) fn number(&mut self, what: &What<'_>) {
        if let (Some(selection), What::Message(_)) = (&mut self.selection, what) {
            selection.entries += 1;
        }
    }

    /// Puts the message that has just gone this way in its lanes.
    pub(super) fn note_lanes(
        &mut self,
        Way { source, target, .. }: Way,
        arrival: i64,
        is_late: bool,
        is_flawed: bool,
    ) {
        let Some(selection) = &mut self.selection else { return };
        let time = self.clocks.as_ref().map_or(arrival, |clocks| clocks.latest_of(target, source));
        let (lanes, has_begun) = match target.map(|index| &mut self.traces.all[index]) {
            Some(trace) => (&mut trace.lanes, trace.number.is_some()),
            None => (&mut selection.shared, true),
        };
        let before = lanes.latest(source);
        let mut add =
            |column, number| lanes.add((source, column), (time, number), has_begun, selection.depth);
        // This may be the message that shows the source's one before to have had no usable time.
        if is_late
            || is_flawed
            || self.clocks.as_ref().is_some_and(|clocks| clocks.news.refused + clocks.news.late > 0)
        {
            before.into_iter().chain([selection.entries]).for_each(|number| add(FAULTY, number));
        }
        let lost = self.update.loss.iter().flat_map(|loss| loss.columns.iter().copied());
        let columns = self.update.samples.iter().map(|sample| sample.0).chain(lost).filter(|_| !is_late);
        columns.chain([ANY]).for_each(|column| add(column, selection.entries));
    }

    /// In order, the positions among all its messages of those that are needed. None is of an id
    /// that has been forgotten. With stamps, a message also needs the next on its topic.
    pub fn needed(&self) -> Vec<u64> {
        let Some(selection) = &self.selection else { return Vec::new() };
        let lanes = self.traces.all.iter().map(|trace| &trace.lanes).chain([&selection.shared]);
        let mut needed = Vec::new();
        for lanes in lanes {
            needed.extend(std::collections::BTreeSet::from_iter(lanes.needed(selection.depth)));
        }
        needed.sort_unstable();
        needed.dedup();
        needed
    }

    /// Says when the next trace of a key began. With stamps, that may depend on entries that are left out.
    pub fn set_origin(&mut self, key: Option<String>, origin: i64) {
        self.traces.known_origins.insert(key, origin);
    }

    /// Those of the trace with this number, unless it has ended, or else those of the run.
    pub fn tallies(&self, trace: Option<usize>) -> Option<Tallies> {
        let Some(number) = trace else {
            return Some(Tallies { counts: self.counts, others: self.history.outages() });
        };
        Some(self.traces.all[self.traces.place(number)?].tally.tallies())
    }

    /// Sets them to what they would be had no entry been left out.
    pub fn set_tallies(&mut self, trace: Option<usize>, tallies: Tallies) {
        if trace.is_none() {
            self.counts = tallies.counts;
            self.history.set_outages(tallies.others);
        } else if let Some(index) = trace.and_then(|number| self.traces.place(number)) {
            self.traces.all[index].tally.set_tallies(tallies);
        }
    }

    /// The same for an entity's messages.
    pub fn set_messages(&mut self, entity: &str, messages: u64) {
        let sources = self.traces.routes.sources.iter_mut().filter(|source| source.name == entity);
        sources.for_each(|source| source.messages = messages);
    }

    /// Ends the traces that have rows where those are final, as if nothing were known of what follows.
    pub fn pause(&mut self) {
        let Some(span) = self.span else { return };
        self.traces.keys_rest = false;
        self.traces.ticked = None;
        self.tick();
        for index in 0..self.traces.all.len() {
            self.traces.change(index, |trace, _| {
                trace.tally.may_end_later = false;
                trace.gaps.finish();
            });
        }
        self.flush();
        self.traces.all.retain(|trace| trace.number.is_some());
        self.end_all(crate::recording::ARRIVAL, span);
    }
}
