//! Judges one trace on many workers, a slice of time each.
//!
//! Most of a slice is *interior*: every window that is placed there lies within the slice. The worker
//! that reads the slice judges its interior, and keeps only a summary for each [`Site`], such as the
//! least margin. It then drops the interior's rows, apart from those around its worst instants.
//!
//! The trace's own worker evaluates the few rows that are left as if they were the whole trace. Its
//! values are right at the seams and the worst instants. In between, each site reads the summary
//! in their place. So starts, ends and explanations need no code of their own here.

mod rows;
mod sites;

use std::ops::Range;
use std::sync::Arc;

use rows::Rows;
pub(super) use sites::{Followed, Spliced, Summary};
use timely::dataflow::Scope;
use tracegate_operators::Time;
use tracegate_operators::dataflow::Skip;
use tracegate_traces::Event;
use tracegate_traces::slices::Piece;

use super::doubts::Spacings;
use super::kernels::Kernels;
use super::lookalikes::Lookalikes;
use super::{Graph, JobPlan, Output, Rounds};
use crate::plan::Reach;
#[cfg(doc)]
use crate::plan::Site;

/// All that the rows which were dropped from a piece have to say.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(in crate::runtime) struct Abridged {
    pub(super) skip: Skip,
    /// The slice's last instant, on the trace's own clock.
    pub(super) last: i64,
    pub(super) spacings: Spacings,
    pub(super) lookalikes: Lookalikes,
}

pub(super) struct Abridger {
    planned: Arc<JobPlan>,
    kernels: Kernels,
    reach: Reach,
    batch_rows: usize,
}

/// How many slices have been abridged, so that a test can tell that it has tried some.
#[cfg(test)]
pub(crate) static ABRIDGED: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);

impl Abridger {
    pub(super) fn new(
        scope: Scope<'_, u64>,
        planned: &Arc<JobPlan>,
        reach: Reach,
        batch_rows: usize,
    ) -> Self {
        let kernels = Kernels::new(scope, |source| {
            let graph = Graph::new(source, planned.plan.clone(), planned.points.clone(), &[]);
            planned
                .sites
                .iter()
                .enumerate()
                .map(|(index, &site)| sites::summarise(&graph, index, site))
                .collect()
        });
        Self { planned: planned.clone(), kernels, reach, batch_rows }
    }

    /// Leaves the piece as it is, and gives nothing, if it has ties or no interior.
    pub(super) async fn abridge(&mut self, piece: &mut Piece, points: Range<usize>) -> Option<Abridged> {
        let (planned, Reach { ahead, behind, samples }) = (&*self.planned, self.reach);
        let rows = Rows::new(&piece.events, &planned.plan.reads).filter(|_| piece.is_plain)?;
        let (origin, last) = (rows.time(0), rows.time(rows.len() - 1));
        last.checked_sub(origin).filter(|&length| length <= Time::LONGEST.nanos())?;
        // The first and last rows may yet be merged with those of the neighbours.
        let from = rows.time(rows.after(0, samples, false)?).checked_add(behind)?;
        let to = last.checked_sub(ahead)?.checked_sub(1).filter(|&to| to > from)?;
        // The rows that decide the values at an instant. One more sample serves the search for ties,
        // and those that follow tell an explanation when an unknown value is known again.
        let around = |time: i64| {
            let start = rows.before(rows.at(time.saturating_sub(behind)), samples + 1).unwrap_or(0);
            start..rows.after(rows.at(time + ahead), samples, true).map_or(rows.len(), |row| row + 1)
        };
        let mut kept = vec![0..around(from).end, around(to).start..rows.len()];
        if kept[0].end >= kept[1].start {
            return None;
        }

        let mut rounds = Rounds::new(&planned.plan, 0, points);
        rounds.interior = Some((from - origin, to - origin));
        let (mut spacings, mut lookalikes) = (Spacings::default(), Lookalikes::default());
        for event in &piece.events {
            match event {
                Event::Rows { batch, .. } => {
                    for start in (0..batch.num_rows()).step_by(self.batch_rows) {
                        let batch = batch.slice(start, self.batch_rows.min(batch.num_rows() - start));
                        spacings.note(&planned.atoms, &batch);
                        lookalikes.note(&planned.constants, &batch);
                        self.kernels.send(rounds.rows(&batch).expect("the slice's length has been checked"));
                        self.kernels.settle().await;
                    }
                }
                Event::Aside { aside, .. } => rounds.note(aside),
                Event::End { .. } => {}
            }
        }
        self.kernels.send(rounds.close().expect("the slice has rows"));
        let sites = planned.sites.len();
        let mut skip = Skip { origin, patches: vec![Vec::new(); sites], unlisted: vec![0; sites] };
        for (_, output) in self.kernels.settle().await {
            let Output::Summary(site, summary) = output else { continue };
            kept.extend(summary.peaks.iter().map(|&time| around(origin + time)));
            (skip.patches[site], skip.unlisted[site]) = (summary.patches, summary.unlisted);
        }

        let batches = rows.keep(kept).into_iter().map(|batch| Event::Rows { trace: 0, batch });
        let others = piece.events.drain(..).filter(|event| !matches!(event, Event::Rows { .. }));
        let (asides, ends): (Vec<_>, Vec<_>) = others.partition(|event| matches!(event, Event::Aside { .. }));
        piece.events = asides.into_iter().chain(batches).chain(ends).collect();
        #[cfg(test)]
        ABRIDGED.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Some(Abridged { skip, last, spacings, lookalikes })
    }
}
