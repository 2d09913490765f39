//! What a fleet's shared entities have said, kept for the ids that have yet to come.

use std::collections::{BTreeMap, VecDeque};

use super::buffer::Cell;
use super::update::Update;
use crate::Cause;

/// A longer text is kept only until its signal's next sample.
const KEPT_TEXT_BYTES: usize = 4096;

/// A sample, or why there is none.
pub(super) type Value = Result<Cell, Cause>;

/// A value that a new trace takes over.
pub(super) struct Inherited {
    pub(super) time: i64,
    pub(super) source: Option<usize>,
    pub(super) column: usize,
    pub(super) value: Value,
}

#[derive(Default)]
struct Past {
    source: Option<usize>,
    /// In order of arrival, each with its update's number and its time.
    values: VecDeque<(u64, Option<i64>, Value)>,
    is_cut: bool,
}

#[derive(Default)]
pub(super) struct Shared {
    columns: BTreeMap<usize, Past>,
    /// How many updates there have been.
    pub(super) count: u64,
}

impl Shared {
    /// Keeps an update, and of each signal the latest `memory` values.
    pub(super) fn keep(&mut self, time: Option<i64>, update: &Update, memory: usize) {
        let samples = update.samples.iter().map(|(column, cell)| (*column, Ok(cell.clone())));
        let losses =
            update.loss.iter().flat_map(|loss| loss.columns.iter().map(|&column| (column, Err(loss.cause))));
        for (column, value) in samples.chain(losses) {
            let past = self.columns.entry(column).or_default();
            let is_long =
                matches!(past.values.back(), Some((.., Ok(cell))) if cell.length() > KEPT_TEXT_BYTES);
            let kept = if is_long { 0 } else { past.values.len().min(memory - 1) };
            past.is_cut |= kept < past.values.len();
            past.values.drain(..past.values.len() - kept);
            past.values.push_back((self.count, time, value));
            past.source = update.source;
        }
        self.count += 1;
    }

    /// What the first `count` updates say about the time from `earliest` on, in order of time. A time
    /// that is more than `reach` after `first`, or before its signal's latest, is of no use.
    pub(super) fn inherit(&self, count: u64, earliest: i64, first: i64, reach: i64) -> Vec<Inherited> {
        let mut all = Vec::new();
        for (&column, past) in &self.columns {
            // A trace that begins before all that is kept has missed what was forgotten.
            let mut values = Vec::from_iter(past.is_cut.then_some((i64::MIN, Err(Cause::Late))));
            let mut latest = i64::MIN;
            for (_, time, value) in past.values.iter().take_while(|value| value.0 < count) {
                let is_near =
                    |time: i64| time.saturating_sub(first).max(latest.saturating_sub(time)) <= reach;
                values.push(match *time {
                    Some(time) if is_near(time) => {
                        latest = latest.max(time);
                        (time, value.clone())
                    }
                    Some(_) => (latest.saturating_add(1), Err(Cause::Untimed)),
                    None => (latest.saturating_add(1), value.clone()),
                });
            }
            values.sort_by_key(|value| value.0);
            let superseded = values.partition_point(|value| value.0 < earliest).saturating_sub(1);
            let inherited = |(time, value)| Inherited { time, source: past.source, column, value };
            all.extend(values.into_iter().skip(superseded).map(inherited));
        }
        all.sort_by_key(|inherited| inherited.time);
        all
    }
}
