//! Which of a run's messages a decoder would need again, to give its traces' first rows and their
//! latest ones as this one did.
//!
//! A *lane* is the messages that one source has given one column of one trace. Each keeps its first
//! few, and its latest as far back as checks can read.

use std::collections::{BTreeMap, VecDeque};

/// How much of each lane is needed.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    /// So many of its first messages.
    pub first: usize,
    /// From its latest: so many nanoseconds, then so many messages more, and all that `rounds` times.
    pub nanos: i64,
    /// See `nanos`.
    pub messages: usize,
    /// See `nanos`.
    pub rounds: usize,
}

/// Stand for columns, in the lanes of all of a source's messages, and of those that had a fault.
pub(super) const ANY: usize = usize::MAX;
pub(super) const FAULTY: usize = usize::MAX - 1;

#[derive(Default)]
struct Lane {
    first: Vec<u64>,
    /// Each entry's number, after a time that never goes back and is not before the entry's own.
    latest: VecDeque<(i64, u64)>,
    /// Its length when it was last cut.
    left: usize,
}

impl Lane {
    /// How many of the latest are not needed. Their stamps may be `disorder` out of order.
    fn spare(&self, depth: Depth, disorder: i64) -> usize {
        let back = |from: usize, nanos: i64| {
            let earliest = self.latest[from].0.saturating_sub(nanos);
            self.latest.partition_point(|&(time, _)| time < earliest)
        };
        let round = |from, _| {
            back(back(from, depth.nanos.saturating_add(disorder)).saturating_sub(depth.messages), disorder)
        };
        self.latest.len().checked_sub(1).map_or(0, |last| (0..depth.rounds).fold(last, round))
    }
}

/// Those of one trace, or of what a whole fleet shares.
#[derive(Default)]
pub(super) struct Lanes(BTreeMap<(usize, usize), Lane>);

impl Lanes {
    /// Takes an entry's time and number. Until a trace `has_begun`, any message may be its first.
    pub(super) fn add(
        &mut self,
        lane: (usize, usize),
        (time, number): (i64, u64),
        has_begun: bool,
        (depth, disorder): (Depth, i64),
    ) {
        let lane = self.0.entry(lane).or_default();
        if lane.first.len() < depth.first || !has_begun {
            lane.first.push(number);
        }
        lane.latest.push_back((lane.latest.back().map_or(time, |last| last.0.max(time)), number));
        if lane.latest.len() > 2 * lane.left + 16 {
            lane.latest.drain(..lane.spare(depth, disorder));
            lane.left = lane.latest.len();
        }
    }

    /// The number of a source's latest message.
    pub(super) fn latest(&self, source: usize) -> Option<u64> {
        Some(self.0.get(&(source, ANY))?.latest.back()?.1)
    }

    pub(super) fn needed(&self, (depth, disorder): (Depth, i64)) -> impl Iterator<Item = u64> {
        self.0.values().flat_map(move |lane| {
            let latest = lane.latest.range(lane.spare(depth, disorder)..).map(|&(_, number)| number);
            lane.first.iter().copied().chain(latest)
        })
    }
}
