//! How far time has come, by the stamps of one id or of a whole fleet.

use std::collections::VecDeque;

use crate::limits::MAX_SPAN_NANOS;

/// Where the frontier was is remembered so many times, each at least so many nanoseconds of arrival
/// after the last. That covers the time that it takes to notice an outage.
const MOVES: usize = 64;
const MOVE_NANOS: i64 = 500_000_000;

pub(super) struct Clock {
    /// Its earliest stamp.
    pub(super) first: i64,
    pub(super) latest: i64,
    /// When the latest stamp arrived.
    pub(super) arrival: i64,
    /// Every instant before this one is final.
    pub(super) frontier: i64,
    /// The run's odometer when this clock last moved.
    pub(super) reading: i64,
    /// Arrivals, each with the frontier that it left.
    moves: VecDeque<(i64, i64)>,
}

impl Clock {
    pub(super) fn new(time: i64, arrival: i64, lateness: i64, odometer: i64) -> Self {
        let frontier = time.saturating_sub(lateness);
        Self { first: time, latest: time, arrival, frontier, reading: odometer, moves: VecDeque::new() }
    }

    /// Whether one trace can hold `time` and all the stamps so far.
    pub(super) fn can_span(&self, time: i64) -> bool {
        time.max(self.latest).abs_diff(time.min(self.first)) <= MAX_SPAN_NANOS
    }

    /// Takes a stamp that is not late. The odometer shows how far time has moved on any clock of
    /// the run, whatever instant each began at.
    #[inline]
    pub(super) fn see(&mut self, time: i64, arrival: i64, lateness: i64, odometer: &mut i64) {
        self.first = self.first.min(time);
        if time <= self.latest {
            return;
        }
        if self.moves.back().is_none_or(|last| self.arrival.saturating_sub(last.0) >= MOVE_NANOS) {
            if self.moves.len() == MOVES {
                self.moves.pop_front();
            }
            self.moves.push_back((self.arrival, self.frontier));
        }
        *odometer = self.reading.saturating_add(time - self.latest).max(*odometer);
        (self.latest, self.arrival, self.reading) = (time, arrival.max(self.arrival), *odometer);
        self.frontier = self.frontier.max(time.saturating_sub(lateness));
    }

    /// An instant that the frontier had reached when `arrival` came.
    pub(super) fn frontier_at(&self, arrival: i64) -> i64 {
        let moves = self.moves.iter().copied().chain([(self.arrival, self.frontier)]);
        moves.rev().find(|step| step.0 <= arrival).map_or(self.first, |step| step.1)
    }
}
