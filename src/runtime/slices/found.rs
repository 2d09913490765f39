//! What the kernels have found in a slice so far, and the rows that explanations will need of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tracegate_operators::dataflow::Part;

use super::rows::Rows;
use super::{Lapses, Summary};
use crate::runtime::kernels::Kernels;
use crate::runtime::{JobPlan, Output};

/// Its instants are on the trace's own clock, unlike those of its summaries and lapses.
pub(super) struct Found {
    /// The first instant of the slice, and that of its interior.
    pub(super) origin: i64,
    pub(super) from: i64,
    /// The latest of each site that has given one.
    pub(super) summaries: BTreeMap<usize, Summary>,
    /// By function of history.
    lapses: Vec<Lapses>,
}

impl Found {
    pub(super) fn new(planned: &JobPlan, origin: i64, from: i64) -> Self {
        let lapses = vec![Lapses::default(); planned.histories.len()];
        Self { origin, from, summaries: BTreeMap::new(), lapses }
    }

    /// Sends a round through the kernels.
    pub(super) async fn step(&mut self, kernels: &mut Kernels, round: Part) {
        kernels.send(round);
        for (_, output) in kernels.settle().await {
            match output {
                Output::Summary(site, summary) => _ = self.summaries.insert(site, summary),
                Output::Lapses(history, later) => self.lapses[history].extend(later),
                _ => {}
            }
        }
    }

    /// The instants around which rows are kept: the interior's first, and the peaks so far.
    pub(super) fn wanted(&self) -> BTreeSet<i64> {
        let peaks = self.summaries.values().flat_map(|summary| &summary.peaks);
        peaks.map(|time| self.origin + time).chain([self.from]).collect()
    }

    /// The rows that are kept for one of those, as far as they have come.
    pub(super) fn excerpt(&self, rows: &Rows, time: i64) -> Range<usize> {
        let all_known = |last: i64| {
            let known = |lapses: &Lapses| Some(self.origin + lapses.known_from(last - self.origin)?);
            self.lapses.iter().try_fold(last, |latest, lapses| Some(latest.max(known(lapses)?)))
        };
        let around = rows.around_until(time, all_known);
        if time == self.from { 0..around.end } else { around }
    }
}
