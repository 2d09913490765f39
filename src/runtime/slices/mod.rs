//! Judges one trace on many workers, a slice of time each.
//!
//! Most of a slice is *interior*: every window that is placed there lies within the slice. The worker
//! that reads the slice judges its interior as the pieces come, and keeps only a summary for each
//! [`Site`], such as the least margin. It drops the interior's rows as it goes, apart from those
//! around its worst instants.
//!
//! The trace's own worker evaluates the few rows that are left as if they were the whole trace. Its
//! values are right at the seams and the worst instants. In between, each site reads the summary
//! in their place. So starts, ends and explanations need no code of their own here.

mod found;
mod interior;
mod lapses;
mod rows;
mod sites;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use interior::Interior;
pub(super) use lapses::Lapses;
use rows::Rows;
pub(super) use sites::{Followed, Spliced, Summary, spliced};
use timely::dataflow::Scope;
use tracegate_operators::dataflow::Skip;
use tracegate_traces::Event;
use tracegate_traces::slices::Piece;

use super::doubts::Spacings;
use super::kernels::Kernels;
use super::lookalikes::Lookalikes;
use super::{Graph, JobPlan, Rounds};
use crate::plan::Reach;
#[cfg(doc)]
use crate::plan::Site;

/// All that the rows which were dropped from a piece have to say.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(in crate::runtime) struct Abridged {
    pub(super) skip: Skip,
    /// The piece's last instant, on the trace's own clock.
    pub(super) last: i64,
    pub(super) spacings: Spacings,
    pub(super) lookalikes: Lookalikes,
}

pub(super) struct Abridger {
    planned: Arc<JobPlan>,
    kernels: Kernels,
    reach: Reach,
    batch_rows: usize,
    /// Of the slice that is being read.
    open: Option<Joined>,
    /// Whether the rest of that slice is passed on as it is.
    is_passing: bool,
}

/// Pieces of one slice that are plain even when they are taken together.
struct Joined {
    /// It has its rows only while it `is_whole`, which is until some may have been dropped.
    piece: Piece,
    is_whole: bool,
    rows: Rows,
    /// What the kernels have not seen.
    unjudged: VecDeque<Event>,
    interior: Option<Interior>,
    /// The batches that `rows` held after it was last searched.
    searched: usize,
}

/// How many slices have been abridged, how many batches were dropped before their slice had ended, and
/// how many slices were too restless, so that a test can tell that it has tried some.
#[cfg(test)]
pub(crate) static ABRIDGED: [std::sync::atomic::AtomicUsize; 3] =
    [const { std::sync::atomic::AtomicUsize::new(0) }; 3];

fn is_rows(event: &Event) -> bool {
    matches!(event, Event::Rows { .. })
}

impl Abridger {
    pub(super) fn new(
        scope: Scope<'_, u64>,
        planned: &Arc<JobPlan>,
        reach: Reach,
        batch_rows: usize,
    ) -> Self {
        let kernels = Kernels::new(scope, |source| {
            let JobPlan { plan, points, sites, histories, .. } = &**planned;
            let stepping = plan.stepping_under(sites.iter().map(|site| site.node()).chain(histories.clone()));
            let graph = Graph::new(source, plan.clone(), points.clone(), sites, &stepping);
            let sites = sites.iter().enumerate();
            let summaries = sites.map(|(index, &site)| sites::summarise(&graph, index, site));
            let histories = histories.iter().enumerate();
            summaries.chain(histories.map(|(index, &node)| lapses::follow(&graph, index, node))).collect()
        });
        Self { planned: planned.clone(), kernels, reach, batch_rows, open: None, is_passing: false }
    }

    /// Takes a feed's next piece, and gives those that are done with. They are abridged unless they have
    /// ties or no interior, or are [restless](Interior::is_restless). None is kept back after the last of a slice.
    pub(super) async fn take(
        &mut self,
        feed: usize,
        piece: Piece,
        points: Range<usize>,
        give: impl Fn(Piece, Option<Abridged>),
    ) {
        if self.is_passing {
            self.is_passing = piece.has_more;
            return give(piece, None);
        }
        let mut open = self.open.take();
        let seams = self.planned.seams.clone();
        let fits = |joined: &Joined| piece.is_plain && joined.rows.may_go_on(&piece.events, &seams);
        if let Some(earlier) = open.take_if(|joined| !fits(joined)) {
            self.finish(earlier, &give).await;
        }
        let mut joined = open.unwrap_or_else(|| Joined {
            piece: Piece::default(),
            is_whole: true,
            rows: Rows::new(&self.planned.plan.reads, self.reach),
            unjudged: VecDeque::new(),
            interior: None,
            searched: 0,
        });
        if !fits(&joined) {
            return give(piece, None);
        }
        joined.rows.extend(&piece.events);
        joined.unjudged.extend(piece.events.iter().cloned());
        joined.piece.join(piece);
        // A dead or rare signal keeps rows from being dropped, and each search then goes through them all.
        let is_searched =
            joined.rows.held() > joined.searched + joined.searched / 8 || !joined.piece.has_more;
        if joined.interior.is_none() && is_searched {
            let rounds = || Rounds::new(&self.planned.plan, feed as u64, points);
            let begin = |from| Interior::new(&self.planned, rounds(), &joined.rows, from);
            joined.interior = joined.rows.first_inner().map(begin);
        }
        if !joined.piece.has_more {
            return self.finish(joined, &give).await;
        }
        if !self.judge(&mut joined, false).await {
            #[cfg(test)]
            ABRIDGED[2].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            self.is_passing = true;
            return self.finish(joined, &give).await;
        }
        if let Some(interior) = joined.interior.as_mut().filter(|it| it.has_begun() && is_searched) {
            joined.piece.events.retain(|event| !is_rows(event));
            joined.is_whole = false;
            interior.let_go(&mut joined.rows);
        }
        if is_searched {
            joined.searched = joined.rows.held();
        }
        self.open = Some(joined);
    }

    /// Drops what there is of a slice that has been given up.
    pub(super) fn abandon(&mut self) {
        self.is_passing = false;
        if let Some(interior) = self.open.take().and_then(|it| it.interior) {
            interior.abandon(&mut self.kernels);
        }
    }

    /// Where the interior ends is known only with the last row. Until then, a batch waits for as long as
    /// it might reach beyond that. It is false if the interior is restless, which it gives up if no row is gone.
    async fn judge(&mut self, joined: &mut Joined, is_last: bool) -> bool {
        let Joined { rows, unjudged, interior: Some(interior), is_whole, .. } = joined else { return true };
        let to = rows.last_inner().expect("there is an interior");
        let is_due = |event: &mut Event| is_last || rows::span(event).is_none_or(|(_, last)| last <= to);
        while let Some(event) = unjudged.pop_front_if(is_due) {
            match event {
                Event::Rows { batch, .. } => {
                    for start in (0..batch.num_rows()).step_by(self.batch_rows) {
                        let batch = batch.slice(start, self.batch_rows.min(batch.num_rows() - start));
                        interior.judge(&self.planned, &mut self.kernels, &batch, to).await;
                        if *is_whole && interior.is_restless() {
                            joined.interior.take().expect("it was judged").abandon(&mut self.kernels);
                            return false;
                        }
                    }
                }
                Event::Aside { aside, .. } => interior.note(&aside),
                Event::End { .. } => {}
            }
        }
        !interior.is_restless()
    }

    async fn finish(&mut self, mut joined: Joined, give: &impl Fn(Piece, Option<Abridged>)) {
        self.judge(&mut joined, true).await;
        let Joined { mut piece, rows, interior, .. } = joined;
        let Some(interior) = interior else { return give(piece, None) };
        let (abridged, batches) = interior.close(&mut self.kernels, &rows).await;
        let batches = batches.into_iter().map(|batch| Event::Rows { trace: 0, batch });
        let (asides, ends): (Vec<_>, Vec<_>) = piece
            .events
            .drain(..)
            .filter(|event| !is_rows(event))
            .partition(|event| matches!(event, Event::Aside { .. }));
        piece.events = asides.into_iter().chain(batches).chain(ends).collect();
        #[cfg(test)]
        ABRIDGED[0].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        give(piece, Some(abridged));
    }
}
