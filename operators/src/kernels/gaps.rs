//! Where any of some signals was stale.

use std::collections::VecDeque;

use super::Inputs;

type Spans = VecDeque<(i64, i64)>;

/// It reads the samples of the inputs after the first, which may be ahead of that one.
#[derive(Clone, Debug)]
pub(super) struct Gaps {
    stale_after: i64,
    /// By signal: its latest sample's instant, and the first and last instants of the gaps ahead.
    signals: Vec<(Option<i64>, Spans)>,
    /// The last instant of the gaps that have been passed.
    latest: Option<i64>,
}

impl Gaps {
    pub(super) fn new(stale_after: i64) -> Self {
        Self { stale_after, signals: Vec::new(), latest: None }
    }

    pub(super) fn note(&mut self, inputs: Inputs) {
        self.signals.resize(inputs.len() - 1, Default::default());
        for ((latest, gaps), signal) in self.signals.iter_mut().zip(inputs.iter().skip(1)) {
            for &time in &signal.numbers.times {
                let stale_at = latest.replace(time).map(|before| before + self.stale_after + 1);
                gaps.extend(stale_at.filter(|&from| from < time).map(|from| (from, time - 1)));
            }
        }
    }

    /// Whether an instant from `from` to `to` is in a gap. `to` never goes back, and all signals are
    /// known up to there.
    pub(super) fn any(&mut self, from: i64, to: i64) -> bool {
        let mut is_stale = false;
        for (latest, gaps) in &mut self.signals {
            while let Some((_, last)) = gaps.pop_front_if(|gap| gap.1 <= to) {
                self.latest = self.latest.max(Some(last));
            }
            let next = gaps.front().map(|gap| gap.0).or(latest.map(|time| time + self.stale_after + 1));
            is_stale |= next.is_some_and(|first| first <= to);
        }
        from <= to && (is_stale || self.latest >= Some(from))
    }
}
