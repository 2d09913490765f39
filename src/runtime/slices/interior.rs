//! The interior of one slice while it is judged, and the rows that must outlast it.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use tracegate_operators::dataflow::Skip;
use tracegate_operators::goals::Lookout;
use tracegate_traces::Aside;

use super::Abridged;
use super::found::Found;
use super::rows::{Excerpt, Rows};
use crate::runtime::doubts::Spacings;
use crate::runtime::kernels::Kernels;
use crate::runtime::lookalikes::Lookalikes;
use crate::runtime::{JobPlan, Rounds};

/// A change of truth costs many times what a row does. So a slice is worth abridging only if its goals'
/// conditions fail at most once in so many rows, and a few times more.
const ROWS_PER_FAILURE: u64 = 16;
const FEW_FAILURES: u64 = if cfg!(test) { 6 } else { 32 };

/// Its instants are on the trace's own clock.
pub(super) struct Interior {
    rounds: Rounds,
    found: Found,
    /// The rows up to the interior, and those around each peak, once they have all come.
    excerpts: BTreeMap<i64, Excerpt>,
    /// The latest instant that the kernels have seen.
    judged: Option<i64>,
    /// How many rows they have seen.
    seen: u64,
    spacings: Spacings,
    lookalikes: Lookalikes,
    lookouts: Vec<Lookout>,
}

impl Interior {
    pub(super) fn new(planned: &JobPlan, rounds: Rounds, rows: &Rows, from: i64) -> Self {
        let program = &planned.plan.program;
        let lookout = |signal| Lookout::new(signal, program.settings.stale_after);
        let lookouts = planned.scenarios.watched_signals(program).map(lookout).collect();
        let (excerpts, spacings, lookalikes) = Default::default();
        let found = Found::new(planned, rows.origin(), from);
        Self { rounds, found, excerpts, judged: None, seen: 0, spacings, lookalikes, lookouts }
    }

    pub(super) fn note(&mut self, aside: &Aside) {
        self.rounds.note(aside);
    }

    /// Takes the next rows. The interior reaches at least as far as `to`, and no further if they do.
    pub(super) async fn judge(
        &mut self,
        planned: &JobPlan,
        kernels: &mut Kernels,
        batch: &RecordBatch,
        to: i64,
    ) {
        let Found { origin, from, .. } = self.found;
        self.spacings.note(&planned.atoms, batch);
        self.lookalikes.note(&planned.constants, batch, from..=to);
        self.rounds.interior = Some((from - origin, to - origin));
        let round = self.rounds.rows(batch).expect("the slice's length has been checked");
        self.lookouts.iter_mut().for_each(|lookout| lookout.step(&round));
        self.judged = Some(origin + round.round.clock.now);
        self.seen += batch.num_rows() as u64;
        self.found.step(kernels, round).await;
    }

    pub(super) fn has_begun(&self) -> bool {
        self.judged.is_some()
    }

    /// Whether its summary would cost more than its rows.
    pub(super) fn is_restless(&self) -> bool {
        let failures: u64 = self.found.summaries.values().map(|summary| summary.failures).sum();
        failures > FEW_FAILURES + self.seen / ROWS_PER_FAILURE
    }

    /// Drops the rows that neither a peak nor the end of the slice can need.
    pub(super) fn let_go(&mut self, rows: &mut Rows) {
        let (Some(judged), found) = (self.judged, &self.found) else { return };
        let mut wanted = found.wanted();
        self.excerpts.retain(|time, _| wanted.remove(time));
        // A later peak may be at any instant that its site has not passed.
        let passed = found.summaries.values().filter_map(|summary| summary.searched).min();
        let mut needed = rows.first_for(passed.map_or(judged, |passed| judged.min(found.origin + passed)));
        for time in wanted {
            match found.excerpt(rows, time) {
                whole if whole.end < rows.len() => _ = self.excerpts.insert(time, rows.copy(whole)),
                part => needed = needed.min(part.start),
            }
        }
        rows.drop_before(needed);
    }

    /// Once it has been given all of `rows`: what it has found, and the rows that are left.
    pub(super) async fn close(self, kernels: &mut Kernels, rows: &Rows) -> (Abridged, Vec<RecordBatch>) {
        let Self { rounds, mut found, mut excerpts, spacings, lookalikes, lookouts, .. } = self;
        found.step(kernels, rounds.close().expect("the slice has rows")).await;
        let to = rows.last_inner().expect("there is an interior");
        let mut kept = vec![rows.copy(rows.first_for(to)..rows.len())];
        for time in found.wanted() {
            kept.push(excerpts.remove(&time).unwrap_or_else(|| rows.copy(found.excerpt(rows, time))));
        }
        let (patches, unlisted) = found.summaries.into_values().map(|it| (it.patches, it.unlisted)).unzip();
        let unseen = lookouts.iter().map(|lookout| lookout.found).collect();
        let (skip, last) =
            (Skip { origin: found.origin, patches, unlisted, unseen }, rows.time(rows.len() - 1));
        (Abridged { skip, last, spacings, lookalikes }, Excerpt::union(kept))
    }

    pub(super) fn abandon(self, kernels: &mut Kernels) {
        kernels.abandon(self.rounds.abandon());
    }
}
