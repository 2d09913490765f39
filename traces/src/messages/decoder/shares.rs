//! A fleet's entries, parsed in slices and then written by one decoder for each share of the keys.
//!
//! Parsing a payload needs nothing of the entries before it. All that does, such as outages and what
//! a new key inherits, concerns one key or all alike. So each share is given the messages of its own
//! keys, and every entry that is no key's. That holds only on the clock of arrival.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Decoder;
use crate::Problem;
use crate::error::Result;
use crate::messages::fields::Notes;
use crate::messages::{Entry, MAX_FLEET_KEYS, MAX_NAME_BYTES, Message, What};
use crate::slices::share_of;
use crate::tables::is_under;

/// What one share needs of a slice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Parsed {
    /// Each with its place among all the keys of the slice.
    keys: Vec<(Box<str>, u64)>,
    /// Each after its arrival.
    steps: Vec<(i64, Step)>,
    /// The encoded updates, end to end.
    updates: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Step {
    Message {
        /// Its place in `keys`, unless it is for the whole fleet.
        key: Option<u32>,
        length: u32,
        /// Its flaw and its notes, if it has either.
        remarks: Option<Box<(Option<String>, Notes)>>,
    },
    /// From here on the column has been seen as a 32-bit float, under whichever key.
    Float32(usize),
    /// With its broker.
    Other(Box<(String, Other)>),
}

/// An entry that is no message.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Other {
    /// One that has no effect but its arrival.
    Passing,
    Garbled(Vec<u8>),
    Outage(String, i64),
    Restored,
    Tick,
}

/// Parses one slice for all shares.
pub(crate) struct Parser {
    decoder: Decoder,
    shares: Vec<Parsed>,
    /// Each key's share, and its place there.
    keys: HashMap<Box<str>, (usize, u32)>,
    latest: Option<i64>,
}

impl Decoder {
    /// Whether it is set up so that its keys can be divided into shares.
    pub(crate) fn allows_shares(&self) -> bool {
        let sources = &self.traces.routes.sources;
        // Where one entity's name lies under another's, a column belongs to whichever gave it last.
        let is_nested =
            sources.iter().any(|a| sources.iter().any(|b| a.index != b.index && is_under(&a.name, &b.name)));
        self.clocks.is_none() && self.traces.is_fleet && !self.traces.reads_wholes() && !is_nested
    }
}

impl Parser {
    pub(crate) fn new(decoder: Decoder, shares: usize) -> Self {
        Self { decoder, shares: vec![Parsed::default(); shares], keys: HashMap::default(), latest: None }
    }

    /// Takes the next entry. It gives up if time goes back, or an id cannot have a trace of its own.
    pub(crate) fn push(&mut self, &Entry { arrival, broker, what }: &Entry<'_>) -> Option<()> {
        match self.latest.replace(arrival) {
            None => self.tell_all(arrival, "", Other::Passing),
            Some(before) if before > arrival => return None,
            Some(_) => {}
        }
        let other = match what {
            What::Message(message) => return self.message(arrival, broker, &message),
            What::Start => Other::Passing,
            What::Garbled(line) => Other::Garbled(line.into()),
            What::Outage { cause, heard } => Other::Outage(cause.into(), heard),
            What::Restored => Other::Restored,
            What::Clock | What::Stop => Other::Tick,
            What::Subscribed { late: false, .. } => Other::Passing,
            What::Subscribed { .. } | What::Forgotten(_) => return None,
        };
        self.tell_all(arrival, broker, other);
        Some(())
    }

    /// What each share needs.
    pub(crate) fn finish(&mut self) -> Vec<Parsed> {
        if let Some(latest) = self.latest {
            self.tell_all(latest, "", Other::Passing);
        }
        std::mem::take(&mut self.shares)
    }

    fn tell_all(&mut self, arrival: i64, broker: &str, other: Other) {
        let step = Step::Other(Box::new((broker.into(), other)));
        self.shares.iter_mut().for_each(|share| share.steps.push((arrival, step.clone())));
    }

    fn place(&mut self, key: &str) -> Option<(usize, u32)> {
        if let Some(&place) = self.keys.get(key) {
            return Some(place);
        }
        let share = share_of(key.as_bytes(), self.shares.len());
        let keys = &mut self.shares[share].keys;
        let place = (share, keys.len() as u32);
        keys.push((key.into(), self.keys.len() as u64));
        self.keys.insert(key.into(), place);
        (key.len() <= MAX_NAME_BYTES).then_some(place)
    }

    fn message(&mut self, arrival: i64, broker: &str, message: &Message<'_>) -> Option<()> {
        let traces = &mut self.decoder.traces;
        let routes = traces.routes.find(message.topic, &traces.layout.columns);
        if routes.is_empty() && traces.routes.nearly_fits(message.topic) {
            return None;
        }
        for (source, key) in &*routes {
            if !self.decoder.traces.routes.sources[*source].is_on(broker) {
                continue;
            }
            let (shares, key) = match key {
                Some(key) => self.place(key).map(|(share, key)| (share..share + 1, Some(key)))?,
                None => (0..self.shares.len(), None),
            };
            let floats = self.decoder.traces.layout.columns.float32.len();
            let flaw = self.decoder.parse(*source, message);
            let Decoder { traces, found, update, .. } = &self.decoder;
            for &column in &traces.layout.columns.float32[floats..] {
                self.shares.iter_mut().for_each(|share| share.steps.push((arrival, Step::Float32(column))));
            }
            let has_remarks = flaw.is_some() || !found.notes.is_empty();
            for Parsed { steps, updates, .. } in &mut self.shares[shares] {
                let start = updates.len();
                update.encode(None, updates);
                let length = (updates.len() - start).try_into().ok()?;
                let remarks = has_remarks.then(|| Box::new((flaw.clone(), found.notes.clone())));
                steps.push((arrival, Step::Message { key, length, remarks }));
            }
        }
        Some(())
    }
}

/// Gives one share's decoder what was parsed for it from one slice.
pub(crate) struct Writer {
    steps: std::vec::IntoIter<(i64, Step)>,
    /// Each with its place among all the keys of the slice, and its trace once that has been looked up.
    keys: Vec<(Box<str>, u64, Option<usize>)>,
    updates: Vec<u8>,
    read: usize,
    /// No share may have more keys, so that together they are within the limit.
    most_keys: usize,
}

impl Writer {
    pub(crate) fn new(Parsed { keys, steps, updates }: Parsed, shares: usize) -> Self {
        let keys = keys.into_iter().map(|(key, place)| (key, place, None)).collect();
        Self { steps: steps.into_iter(), keys, updates, read: 0, most_keys: MAX_FLEET_KEYS / shares }
    }

    /// Writes until an event is ready, and says whether more may follow. `begin` hears of each new
    /// trace, by its key's place in the slice.
    pub(crate) fn write(&mut self, decoder: &mut Decoder, mut begin: impl FnMut(u64)) -> Result<bool> {
        while !decoder.has_events() {
            match self.steps.next() {
                None => return Ok(false),
                Some((_, Step::Float32(column))) => decoder.traces.layout.columns.note_float32(column),
                Some((arrival, Step::Other(other))) => {
                    let what = match &other.1 {
                        Other::Passing => What::Start,
                        Other::Garbled(line) => What::Garbled(line),
                        Other::Outage(cause, heard) => What::Outage { cause, heard: *heard },
                        Other::Restored => What::Restored,
                        Other::Tick => What::Clock,
                    };
                    decoder.push(&Entry { arrival, broker: &other.0, what })?;
                }
                Some((arrival, Step::Message { key, length, remarks })) => {
                    decoder.arrive(arrival)?;
                    let target = key.map(|key| self.trace(key as usize, decoder, &mut begin)).transpose()?;
                    let Decoder { traces, found, update, counts, .. } = decoder;
                    update.decode(&self.updates[self.read..][..length as usize]).expect("it was encoded so");
                    self.read += length as usize;
                    let flaw;
                    (flaw, found.notes) = remarks.map_or_else(Default::default, |remarks| *remarks);
                    for index in traces.indices(target) {
                        traces.all[index].tally.count(found, flaw.as_deref());
                    }
                    traces.send(target, arrival, update);
                    counts.messages += 1;
                }
            }
        }
        Ok(true)
    }

    fn trace(
        &mut self,
        key: usize,
        decoder: &mut Decoder,
        mut begin: impl FnMut(u64),
    ) -> Result<usize, Problem> {
        let (key, place, known) = &mut self.keys[key];
        if let Some(index) = *known {
            return Ok(index);
        }
        let count = decoder.traces.all.len();
        let index = decoder.traces.of_key(key).filter(|&index| index < self.most_keys);
        let index =
            index.ok_or_else(|| Problem::limit(self.most_keys, "keys in a share", "read it whole"))?;
        if index == count {
            begin(*place);
        }
        Ok(*known.insert(index))
    }
}

impl Decoder {
    /// Ends a share's traces, of which it may have none.
    pub(crate) fn end_share(&mut self, clock: &str) -> Result<()> {
        self.close()?;
        self.finish(clock);
        Ok(())
    }
}
