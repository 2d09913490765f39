//! The `rate` goal.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use multiversion::multiversion;

use super::{Scene, Search};
use crate::goals::subject::stride;
use crate::goals::{Ending, Pace, Progress};

/// The spacings of the latest messages. Their sums are whole numbers, so both tests are exact.
pub(super) struct Spacings {
    subject: usize,
    pace: Pace,
    latest: Option<i64>,
    spacings: VecDeque<i64>,
    sum: i64,
    squares: i128,
}

fn square(number: i64) -> i128 {
    i128::from(number) * i128::from(number)
}

/// Whether any `window` neighbouring times span one of `spans`.
#[multiversion(targets = "simd")]
fn any_within(times: &[i64], window: usize, spans: &RangeInclusive<i64>) -> bool {
    let (least, most, mut any) = (*spans.start(), *spans.end(), 0);
    for (first, last) in times.iter().zip(&times[window - 1..]) {
        any |= -i64::from((last - first >= least) & (last - first <= most));
    }
    any != 0
}

impl Spacings {
    pub(super) fn new(subject: usize, pace: Pace) -> Self {
        Self { subject, pace, latest: None, spacings: VecDeque::new(), sum: 0, squares: 0 }
    }

    fn is_full(&self) -> bool {
        self.spacings.len() + 1 >= self.pace.window
    }

    fn add(&mut self, spacing: i64) {
        let oldest = if self.is_full() { self.spacings.pop_front().unwrap_or(0) } else { 0 };
        self.spacings.push_back(spacing);
        self.sum += spacing - oldest;
        self.squares += square(spacing) - square(oldest);
    }

    /// With n spacings, the variance is (n Σs² − (Σs)²) / (n (n − 1)).
    fn has_little_jitter(&self) -> bool {
        let n = self.spacings.len() as i128;
        let spread = self.squares.saturating_mul(n) - square(self.sum);
        self.pace.jitter.is_none_or(|jitter| spread <= square(jitter).saturating_mul(n * (n - 1)))
    }
}

impl Search for Spacings {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        let (messages, to) = stride(scene.messages(self.subject).within(*cursor, limit), limit);
        let Pace { interval, tolerance, window, .. } = self.pace;
        let total = |spacing: i64| spacing.saturating_mul(window as i64 - 1);
        let sums = total(interval - tolerance)..=total(interval + tolerance);
        // If no window that lies within these messages has the mean, only the two ends matter.
        let parts = match messages.len().checked_sub(window).filter(|&middle| middle > window) {
            Some(middle) if !any_within(messages, window, &sums) => {
                [&messages[..window], &messages[middle..]]
            }
            _ => [messages, &[]],
        };
        for (index, part) in parts.into_iter().enumerate().filter(|(_, part)| !part.is_empty()) {
            if index > 0 {
                self.spacings.clear();
                (self.latest, self.sum, self.squares) = (None, 0, 0);
            }
            for &time in part {
                if let Some(before) = self.latest.replace(time) {
                    self.add(time - before);
                }
                if self.is_full() && sums.contains(&self.sum) && self.has_little_jitter() {
                    return Some(Ending::decided(true, time, self.progress()));
                }
            }
        }
        *cursor = to + 1;
        None
    }

    fn progress(&self) -> Progress {
        match self.spacings.len() {
            count if count > 0 && self.is_full() => Progress::Spacing(self.sum / count as i64),
            count => Progress::Count(count + usize::from(self.latest.is_some())),
        }
    }
}
