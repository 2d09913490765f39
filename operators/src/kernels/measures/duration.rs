//! `duration(p, d)`, and its comparison with a number.

use std::collections::VecDeque;

use super::{Machine, NEVER};
use crate::{Comparison, Time};

/// At t, the time in [t − d, t) for which p was true. It is counted in whole nanoseconds, twice: the
/// upper bound also has the time for which p was unknown after its start. It holds the changes of d.
pub(super) struct Duration {
    width: Option<i64>,
    time: i64,
    bounds: [i64; 2],
    /// Whether the instant `time` counts for each bound, and whether the one that leaves with it did.
    entering: [bool; 2],
    leaving: [bool; 2],
    /// The changes of `entering`, each with the instant at which it is one of `leaving`.
    changes: VecDeque<(i64, [bool; 2])>,
}

impl Duration {
    pub(super) fn new(width: Option<i64>) -> Self {
        let (entering, leaving, changes) = Default::default();
        Self { width, time: 0, bounds: [0; 2], entering, leaving, changes }
    }

    #[inline(always)]
    fn slope(&self, bound: usize) -> i64 {
        i64::from(self.entering[bound]) - i64::from(self.leaving[bound])
    }

    #[inline(always)]
    fn advance(&mut self, time: i64, p: f64, has_started: bool) {
        self.bounds = [0, 1].map(|bound| self.bounds[bound] + self.slope(bound) * (time - self.time));
        self.time = time;
        let entering = [p == 1.0, p == 1.0 || p.is_nan() && has_started];
        if std::mem::replace(&mut self.entering, entering) != entering {
            self.changes.extend(self.width.map(|width| (time + width, entering)));
        }
        if let Some((_, leaving)) = self.changes.pop_front_if(|change| change.0 <= time) {
            self.leaving = leaving;
        }
    }
}

impl Machine for Duration {
    const GROWS: bool = true;

    #[inline]
    fn at(&mut self, time: i64, [p, _]: [f64; 2], has_started: bool) -> f64 {
        self.advance(time, p, has_started);
        if self.bounds[0] == self.bounds[1] { Time::from_nanos(self.bounds[0]).seconds() } else { f64::NAN }
    }

    #[inline]
    fn next_change(&self) -> i64 {
        self.changes.front().map_or(NEVER, |change| change.0)
    }

    fn held(&self) -> usize {
        self.changes.len()
    }
}

/// Whether a duration is `<`, `<=`, `>` or `>=` a number of seconds. It changes at the exact instant.
pub(super) struct Lasts {
    duration: Duration,
    comparison: Comparison,
    /// The least duration that is above the line, unless the number is unknown.
    line: Option<i64>,
}

impl Lasts {
    pub(super) fn new(comparison: Comparison, width: Option<i64>) -> Self {
        Self { duration: Duration::new(width), comparison, line: None }
    }
}

impl Machine for Lasts {
    #[inline]
    fn at(&mut self, time: i64, [p, seconds]: [f64; 2], has_started: bool) -> f64 {
        self.duration.advance(time, p, has_started);
        let limit = ((seconds * 1e9).round() as i64).clamp(-1, Time::LONGEST.nanos() + 1);
        let is_below = matches!(self.comparison, Comparison::AtMost | Comparison::Greater);
        self.line = (!seconds.is_nan()).then_some(limit + i64::from(is_below));
        match self.line.map(|line| self.duration.bounds.map(|bound| bound >= line)) {
            Some([lower, upper]) if lower == upper => {
                f64::from(lower == matches!(self.comparison, Comparison::Greater | Comparison::AtLeast))
            }
            _ => f64::NAN,
        }
    }

    #[inline]
    fn next_change(&self) -> i64 {
        let Duration { time, bounds, .. } = self.duration;
        let crossing =
            |bound: usize| match (self.duration.slope(bound), self.line.map(|line| line - bounds[bound])) {
                (1, Some(short @ 1..)) => time + short,
                (-1, Some(short @ ..=0)) => time + 1 - short,
                _ => NEVER,
            };
        self.duration.next_change().min(crossing(0)).min(crossing(1))
    }

    fn held(&self) -> usize {
        self.duration.held()
    }
}
