//! What doubts leave of a metric.

use super::Ledger;
use crate::program::Metric;
use crate::results::MetricResult;

impl Ledger {
    /// Takes a metric's value away if data that was not judged could have changed it.
    pub(crate) fn weigh_metric(&self, metric: &Metric, point: usize, result: &mut MetricResult) {
        if result.value.is_none() {
            return;
        }
        let (settings, last) = (&self.program().settings, self.last());
        let mut doubts = self.of_formula(metric.atom, settings, point);
        doubts.retain(|doubt| doubt.spoils_any_pass(settings) && doubt.may_hold_at(last));
        result.doubts = self.sentences(&doubts, point);
        if result.doubts.is_empty() {
            let rests_on_end = self.changes_in_silence(metric.atom, settings, point);
            result
                .doubts
                .extend(self.sentence_on_ends(self.rests_on_start(metric.atom, settings), rests_on_end));
        }
        result.value = result.value.filter(|_| result.doubts.is_empty());
    }
}
