//! `ago(x, d)`.

use std::collections::VecDeque;

use super::{Machine, NEVER};

/// At t, x at t − d, or at x's start if that is later. It has no delay, and holds the changes of d.
pub(super) struct Ago {
    delay: i64,
    current: Option<f64>,
    /// The changes since, each with the instant at which it is due.
    waiting: VecDeque<(i64, f64)>,
}

impl Ago {
    pub(super) fn new(delay: i64) -> Self {
        Self { delay, current: None, waiting: VecDeque::new() }
    }
}

impl Machine for Ago {
    const SELECTS: bool = true;

    #[inline]
    fn at(&mut self, time: i64, [x, _]: [f64; 2], has_started: bool) -> f64 {
        if !has_started {
            return f64::NAN;
        }
        let current = self.current.get_or_insert(x);
        if self.waiting.back().map_or(*current, |latest| latest.1).to_bits() != x.to_bits() {
            self.waiting.push_back((time + self.delay, x));
        }
        if let Some((_, due)) = self.waiting.pop_front_if(|change| change.0 <= time) {
            *current = due;
        }
        *current
    }

    #[inline]
    fn next_change(&self) -> i64 {
        self.waiting.front().map_or(NEVER, |change| change.0)
    }

    fn held(&self) -> usize {
        self.waiting.len()
    }
}
