//! `count(p, d)`.

use std::collections::VecDeque;

use super::{Machine, NEVER};

/// At t, how often p became true in (t − d, t]. It is unknown if p is anywhere in [t − d, t], from
/// its start on. It has no delay, and holds the instants that it counts.
pub(super) struct Count {
    width: Option<i64>,
    count: u64,
    /// The instants at which those that are counted leave the window.
    leaving: VecDeque<i64>,
    was_true: bool,
    was_unknown: bool,
    /// Until when an unknown that has ended is in the window, if it still is.
    clear_at: Option<i64>,
}

impl Count {
    pub(super) fn new(width: Option<i64>) -> Self {
        Self {
            width,
            count: 0,
            leaving: VecDeque::new(),
            was_true: false,
            was_unknown: false,
            clear_at: None,
        }
    }
}

impl Machine for Count {
    #[inline]
    fn at(&mut self, time: i64, [p, _]: [f64; 2], has_started: bool) -> f64 {
        let (is_true, is_unknown, leaves) =
            (p == 1.0, p.is_nan() && has_started, self.width.map(|it| time + it));
        if !std::mem::replace(&mut self.was_true, is_true) && is_true {
            self.count += 1;
            self.leaving.extend(leaves);
        }
        self.count -= u64::from(self.leaving.pop_front_if(|leaves| *leaves <= time).is_some());
        if std::mem::replace(&mut self.was_unknown, is_unknown) && !is_unknown {
            self.clear_at = Some(leaves.unwrap_or(NEVER));
        }
        self.clear_at.take_if(|clear_at| *clear_at <= time);
        if is_unknown || self.clear_at.is_some() { f64::NAN } else { self.count as f64 }
    }

    #[inline]
    fn next_change(&self) -> i64 {
        self.leaving.front().copied().unwrap_or(NEVER).min(self.clear_at.unwrap_or(NEVER))
    }

    fn held(&self) -> usize {
        self.leaving.len()
    }
}
