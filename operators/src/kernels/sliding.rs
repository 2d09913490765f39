//! Slides a [`Summary`] over samples, in constant amortised time.
//!
//! Nothing is ever subtracted, so no sum drifts. A window is the end of the *front* and all of the
//! *back*. When the oldest sample of the back must leave, all but the newest become the front. When
//! that happens depends on the samples alone, so no result depends on where a batch ends.

use super::summaries::{Summary, Wide};

/// A summary is tidied after so many samples.
const TIDY_EVERY: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Sliding<S> {
    /// With none, no sample ever leaves, and none is held.
    width: Option<i64>,
    /// Each older sample's place, with the summary from it to the back. The oldest is last.
    front: Vec<(i64, S)>,
    back: Vec<(i64, Wide)>,
    /// Of the back: its summary, its number of samples, and the first of them.
    summary: Option<S>,
    count: usize,
    pivot: f64,
}

impl<S: Summary> Sliding<S> {
    pub(super) fn new(width: Option<i64>) -> Self {
        Self { width, front: Vec::new(), back: Vec::new(), summary: None, count: 0, pivot: 0.0 }
    }

    /// Adds a sample at `place`, and keeps those that lie after `end` less the width. It gives their
    /// summary and their number, if there are any. Places increase, and are at most `end`.
    #[inline(always)]
    pub(super) fn push(&mut self, place: i64, sample: Wide, end: i64) -> Option<(S, f64)> {
        if let Some(width) = self.width {
            if self.back.first().is_some_and(|oldest| oldest.0 <= end - width) {
                self.turn_over(sample.0);
            }
            while self.front.pop_if(|oldest| oldest.0 <= end - width).is_some() {}
            if place <= end - width {
                return None;
            }
            self.back.push((place, sample));
        }
        let summary = match self.summary {
            Some(earlier) => earlier.then(S::of(sample, self.pivot)),
            None => {
                self.pivot = sample.0;
                S::of(sample, sample.0)
            }
        };
        self.count += 1;
        self.summary = Some(if self.count.is_multiple_of(TIDY_EVERY) { summary.tidy() } else { summary });
        let all = match self.front.last() {
            Some(oldest) => oldest.1.join(summary),
            None => summary,
        };
        Some((all, (self.front.len() + self.count) as f64))
    }

    #[inline(always)]
    fn turn_over(&mut self, pivot: f64) {
        self.front.clear();
        let mut later = None::<S>;
        for &(place, sample) in self.back.iter().rev() {
            let mut summary = S::of(sample, pivot);
            if let Some(later) = later {
                summary = summary.then(later);
            }
            self.front.push((place, summary));
            later = Some(if self.front.len().is_multiple_of(TIDY_EVERY) { summary.tidy() } else { summary });
        }
        self.back.clear();
        (self.summary, self.count) = (None, 0);
    }

    pub(super) fn held(&self) -> usize {
        self.front.len() + self.back.len()
    }
}
