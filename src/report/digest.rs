//! Hashes results.

use tracegate_operators::Time;

use crate::{GoalResult, MetricResult, PropertyResult, ScenarioResult};

/// A hash of results. Lists and texts are preceded by their lengths, so no two results hash alike
/// by running together. Stored digests depend on this layout.
#[derive(Default)]
pub(crate) struct Digest {
    hasher: blake3::Hasher,
    /// Spares the hasher many small updates.
    pending: Vec<u8>,
}

impl Digest {
    pub(crate) fn trace(&mut self, key: Option<&str>, start: Time, duration: Time) {
        self.list(key.as_slice(), |digest, key| digest.text(key));
        self.list(&[start, duration], Self::time);
    }

    pub(crate) fn results(
        &mut self,
        point: &[f64],
        properties: &[PropertyResult],
        scenarios: &[ScenarioResult],
    ) {
        self.list(point, Self::number);
        self.list(properties, |digest, property| {
            digest.text(&property.name);
            digest.word(property.verdict as u64);
            digest.list(property.start.as_slice(), Self::time);
            digest.list(property.robustness.as_slice(), |digest, it| {
                digest.list(&[it.lower, it.upper], Self::number)
            });
            digest.list(property.violations.as_slice(), |digest, violations| {
                digest.word(violations.count);
                digest
                    .list(&violations.spans, |digest, span| digest.list(&[span.start, span.end], Self::time));
            });
        });
        self.list(scenarios, |digest, scenario| {
            digest.text(&scenario.name);
            digest.word(scenario.verdict as u64);
            digest.number(&scenario.score);
            for goals in [&scenario.goals, &scenario.anti_goals, &scenario.fatal_goals] {
                digest.list(goals, Self::goal);
            }
        });
        if self.pending.len() >= 1 << 16 {
            self.hasher.update(&self.pending);
            self.pending.clear();
        }
    }

    /// Adds nothing for a spec that has no metrics.
    pub(crate) fn metrics(&mut self, metrics: &[MetricResult]) {
        if !metrics.is_empty() {
            self.list(metrics, |digest, metric| {
                digest.text(&metric.name);
                digest.list(metric.value.as_slice(), Self::number);
            });
        }
    }

    pub(crate) fn finish(mut self) -> String {
        self.hasher.update(&self.pending).finalize().to_hex()[..32].to_owned()
    }

    fn goal(&mut self, goal: &GoalResult) {
        self.text(&goal.name);
        self.word(goal.state as u64);
        self.list(goal.start.as_slice(), Self::time);
        self.list(goal.end.as_slice(), Self::time);
        self.list(&goal.reached, Self::time);
        self.list(&goal.children, Self::goal);
    }

    fn list<T>(&mut self, items: &[T], mut add: impl FnMut(&mut Self, &T)) {
        self.word(items.len() as u64);
        items.iter().for_each(|item| add(self, item));
    }

    fn text(&mut self, text: &str) {
        self.word(text.len() as u64);
        self.pending.extend(text.as_bytes());
    }

    fn time(&mut self, time: &Time) {
        self.word(time.nanos() as u64);
    }

    fn number(&mut self, number: &f64) {
        self.word((number + 0.0).to_bits());
    }

    fn word(&mut self, word: u64) {
        self.pending.extend(word.to_le_bytes());
    }
}
