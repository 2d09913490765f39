//! Putting one trace's messages in the order of their own times.
//!
//! A message is held until one has been seen that is more than `lateness` after it. One of the very
//! same instant may come until then, which is how two devices share a simulator's clock.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::buffer::{Sample, weight};

#[derive(Default)]
pub(super) struct Reorder {
    held: BTreeMap<i64, Vec<Sample>>,
    /// Every instant before this one is final.
    frontier: Option<i64>,
    has_released: bool,
    /// The latest time that each source has given.
    latest: HashMap<usize, i64>,
}

impl Reorder {
    pub(super) fn frontier(&self) -> Option<i64> {
        self.frontier
    }

    pub(super) fn is_late(&self, time: i64) -> bool {
        self.frontier.is_some_and(|frontier| time < frontier)
    }

    /// The first open instant at which `source` may have said something that was not heard.
    pub(super) fn after(&self, source: Option<usize>) -> Option<i64> {
        let frontier = self.frontier?;
        let own = source.and_then(|source| self.latest.get(&source)).map(|time| time.saturating_add(1));
        let earliest = self.held.keys().next().copied().filter(|_| !self.has_released);
        Some(own.or(earliest).map_or(frontier, |time| time.max(frontier)))
    }

    /// Holds samples that are not late, and adds their weight to `total`.
    pub(super) fn hold(&mut self, time: i64, samples: &[Sample], total: &mut usize) {
        let row = self.held.entry(time).or_insert_with(|| {
            *total += weight(&[]);
            Vec::new()
        });
        row.extend_from_slice(samples);
        *total += weight(samples) - weight(&[]);
    }

    /// Notes that `source` has reached `time`.
    pub(super) fn see(&mut self, source: usize, time: i64, lateness: i64) {
        let latest = self.latest.entry(source).or_insert(time);
        *latest = time.max(*latest);
        self.frontier = self.frontier.max(Some(time.saturating_sub(lateness)));
    }

    /// Gives up waiting for anything before the earliest row that is held.
    pub(super) fn hurry(&mut self) {
        self.frontier = self.frontier.max(self.held.keys().next().map(|time| time.saturating_add(1)));
    }

    /// The earliest row, if it is final or `is_over` says that all are.
    pub(super) fn release(&mut self, is_over: bool, total: &mut usize) -> Option<(i64, Vec<Sample>)> {
        let frontier = self.frontier;
        let row =
            self.held.first_entry().filter(|row| is_over || Some(*row.key()) < frontier)?.remove_entry();
        *total -= weight(&row.1);
        self.has_released = true;
        Some(row)
    }
}
