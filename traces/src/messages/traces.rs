//! The traces of a run: one, or one for each key of a fleet.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use super::buffer::{Buffer, Cell, Sample, weight};
use super::columns::Columns;
use super::fields::Remarks;
use super::reorder::Reorder;
use super::{MAX_FLEET_KEYS, MAX_HELD_BYTES, MAX_NAME_BYTES};
use crate::Event;

/// The key of the trace that stands for all the keys past the limit. No key has both separators.
pub(super) const OTHER_KEYS: &str = ".../other keys";

/// Rows become batches when they weigh this much in all, in bytes.
const BUFFERED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Trace {
    pub(super) key: Option<String>,
    /// Its number in events, from its first row on.
    pub(super) number: Option<usize>,
    pub(super) buffer: Buffer,
    pub(super) reorder: Reorder,
    /// The values that its first row starts from.
    pub(super) opening: BTreeMap<usize, Cell>,
    /// The time of its first message.
    pub(super) first: Option<i64>,
    /// The time of its latest row.
    last: Option<i64>,
    /// Which of the requested signals have had a value.
    pub(super) arrived: Vec<bool>,
    pub(super) messages: u64,
    pub(super) late: u64,
    pub(super) flawed: u64,
    pub(super) first_flaw: Option<String>,
    pub(super) remarks: Remarks,
}

pub(super) struct Traces {
    pub(super) all: Vec<Trace>,
    pub(super) events: VecDeque<Event>,
    by_key: HashMap<Box<str>, usize>,
    /// The latest sample, and its time, of each column that the whole fleet shares.
    shared: BTreeMap<usize, (i64, Cell)>,
    /// The traces with rows in their buffers, in the order in which they got them.
    waiting: Vec<usize>,
    /// By number: each trace's key and first instant.
    pub(super) origins: Vec<(Option<String>, i64)>,
    buffered_bytes: usize,
    held_bytes: usize,
    has_full_batch: bool,
    batch_rows: usize,
    signals: usize,
}

impl Traces {
    pub(super) fn new(signals: usize, batch_rows: usize) -> Self {
        Self {
            all: Vec::new(),
            events: VecDeque::new(),
            by_key: HashMap::default(),
            shared: BTreeMap::new(),
            waiting: Vec::new(),
            origins: Vec::new(),
            buffered_bytes: 0,
            held_bytes: 0,
            has_full_batch: false,
            batch_rows,
            signals,
        }
    }

    pub(super) fn add(&mut self, key: Option<&str>) -> usize {
        self.all.push(Trace {
            key: key.map(String::from),
            arrived: vec![false; self.signals],
            ..Trace::default()
        });
        self.all.len() - 1
    }

    /// The trace of `key`, and whether it is that key's own.
    pub(super) fn of_key(&mut self, key: &str) -> (usize, bool) {
        if let Some(&index) = self.by_key.get(key) {
            return (index, true);
        }
        let has_room = self.by_key.len() < MAX_FLEET_KEYS && key.len() <= MAX_NAME_BYTES;
        let key = if has_room { key } else { OTHER_KEYS };
        let index = self.by_key.get(key).copied().unwrap_or_else(|| self.add(Some(key)));
        self.by_key.insert(key.into(), index);
        (index, has_room)
    }

    /// Keeps what the whole fleet shares, for the keys that have yet to come.
    pub(super) fn share(&mut self, time: Option<i64>, samples: &[Sample]) {
        for (column, cell) in samples {
            let kept = self.shared.entry(*column).or_insert((i64::MIN, Cell::UNKNOWN));
            if time.is_none_or(|time| time >= kept.0) {
                *kept = (time.unwrap_or(kept.0), cell.clone());
            }
        }
    }

    /// Notes a message's time. At its first, a trace takes over what the fleet shares.
    pub(super) fn begin(&mut self, index: usize, time: i64) {
        let trace = &mut self.all[index];
        if trace.first.is_none() {
            trace.first = Some(time);
            for (&column, (since, cell)) in &self.shared {
                if *since <= time {
                    trace.opening.insert(column, cell.clone());
                } else {
                    trace.reorder.hold(*since, &[(column, cell.clone())], &mut self.held_bytes);
                }
            }
        }
    }

    /// Adds samples at an instant that is not before the trace's latest row.
    pub(super) fn write(&mut self, index: usize, time: i64, samples: &[Sample]) {
        let trace = &mut self.all[index];
        if trace.buffer.len() == 0 {
            assert!(trace.last < Some(time), "an instant is over once it has been flushed");
            self.waiting.push(index);
        }
        trace.last = Some(time);
        if trace.number.is_none() {
            trace.number = Some(self.origins.len());
            self.origins.push((trace.key.clone(), time));
            let mut opening = std::mem::take(&mut trace.opening);
            opening.retain(|column, _| samples.iter().all(|sample| sample.0 != *column));
            self.write_row(index, time, &Vec::from_iter(opening));
        }
        self.write_row(index, time, samples);
    }

    fn write_row(&mut self, index: usize, time: i64, samples: &[Sample]) {
        let trace = &mut self.all[index];
        for (column, cell) in samples {
            if let Some(arrived) = trace.arrived.get_mut(*column) {
                *arrived |= cell.is_known();
            }
        }
        trace.buffer.push(time, samples);
        // A batch has a slot for every signal in every row.
        self.buffered_bytes += weight(samples) + self.signals * size_of::<f64>();
        self.has_full_batch |= trace.buffer.len() >= self.batch_rows;
    }

    /// Moves the clock of a trace that has rows on to `time`.
    pub(super) fn advance(&mut self, index: usize, time: i64) {
        if self.all[index].last.is_some_and(|last| last < time) {
            self.write(index, time, &[]);
        }
    }

    /// Holds samples that are not late, and writes the rows that have become final.
    pub(super) fn hold(&mut self, index: usize, time: i64, samples: &[Sample]) {
        self.all[index].reorder.hold(time, samples, &mut self.held_bytes);
        if self.held_bytes > MAX_HELD_BYTES {
            self.all[index].reorder.hurry();
        }
        self.release(index, false);
    }

    pub(super) fn release(&mut self, index: usize, is_over: bool) {
        while let Some((time, samples)) = self.all[index].reorder.release(is_over, &mut self.held_bytes) {
            self.write(index, time, &samples);
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.has_full_batch || self.buffered_bytes >= BUFFERED_BYTES
    }

    pub(super) fn flush(&mut self, columns: &Columns) {
        for index in self.waiting.drain(..) {
            let trace = self.all[index].number.expect("a trace with rows has a number");
            let batches = self.all[index].buffer.take(columns).into_batches(self.batch_rows);
            self.events.extend(batches.map(|batch| Event::Rows { trace, batch }));
        }
        (self.buffered_bytes, self.has_full_batch) = (0, false);
    }
}
