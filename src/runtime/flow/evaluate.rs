//! The stage that gives results: from whole inputs, from the pieces of a cut one, or from live events.

use std::sync::Arc;

use foldhash::HashMap;
use timely::dataflow::Scope;
use tracegate_traces::Event;
use tracegate_traces::slices::{Assembly, Piece, Slices};

use super::stage::{Post, Stage};
use super::whole::Whole;
use super::{Again, Reply, Seat, Shared, Ticket, Work, pause};
use crate::error::Result;
use crate::runtime::confirm::confirm;
use crate::runtime::evaluator::{Evaluator, Source, Taps, weight};
use crate::runtime::slices::Abridged;

/// What errors call a live trace.
const LIVE: &str = "the live trace";

pub(super) struct Evaluating {
    shared: Arc<Shared>,
    worker: usize,
    /// Of all checks, of the grounds of violations, and of each group.
    whole: Evaluator,
    grounds: Option<Evaluator>,
    groups: Vec<Evaluator>,
    /// By feed and seat. One that has failed is `None` until it is forgotten.
    seats: HashMap<(usize, usize), Option<Seated>>,
    live: Option<Source>,
    /// See [`Whole::most_points`].
    most_points: usize,
}

struct Seated {
    source: Source,
    assembly: Option<Box<dyn Assembly>>,
    /// Of the stretch that it is taking.
    rows: usize,
}

impl Evaluating {
    pub(super) fn new(scope: Scope<'_, u64>, shared: &Arc<Shared>, worker: usize, taps: &Taps) -> Self {
        let (options, rows) = (&shared.options, shared.request.batch_rows);
        let mut whole = Evaluator::new(scope, &shared.planned, options, rows);
        (whole.notify, whole.taps) = (shared.notify.clone(), taps.clone());
        let mut groups =
            Vec::from_iter(shared.groups.iter().map(|it| Evaluator::new(scope, it, options, rows)));
        groups.iter_mut().for_each(|group| group.taps = taps.clone());
        Self {
            grounds: shared.grounds.as_ref().map(|it| Evaluator::new(scope, it, &Default::default(), rows)),
            groups,
            shared: shared.clone(),
            worker,
            whole,
            seats: HashMap::default(),
            live: None,
            most_points: usize::MAX,
        }
    }

    /// Takes a seat's next piece, or with none closes the seat.
    async fn seat(
        &mut self,
        ticket: Ticket,
        seat: Seat,
        piece: Option<(Piece, Option<Box<Abridged>>)>,
    ) -> Option<Reply> {
        let (shared, place) = (&self.shared, (ticket.feed, seat.index));
        let evaluator = seat.group.map_or(&mut self.whole, |group| &mut self.groups[group]);
        let mut seated = match self.seats.insert(place, None) {
            Some(seated) => seated?,
            None => {
                let input = shared.input(ticket.unit);
                let open = || Slices::open(input, &shared.reading, &shared.request(ticket.keys));
                let assembly = match ticket.is_sliced.then(open) {
                    Some(None) => return Some(Reply::Again(ticket, Again::Unsliced)),
                    slices => slices.flatten().map(|slices| slices.assembly(ticket.shares)),
                };
                Seated {
                    source: evaluator.begin_input(input, shared.layout.points(ticket.unit)),
                    assembly,
                    rows: 0,
                }
            }
        };
        let (is_last, has_more) = (piece.is_none(), piece.as_ref().is_some_and(|(piece, _)| piece.has_more));
        if let Err(error) = seated.take(shared, evaluator, piece).await {
            evaluator.abandon(seated.source);
            let is_crowded = evaluator.was_crowded();
            return Some(if is_crowded {
                Reply::Again(ticket, Again::Crowded)
            } else {
                ticket.failure(error)
            });
        } else if !is_last {
            let took = (!has_more).then(|| Reply::Took(ticket, seat.index, std::mem::take(&mut seated.rows)));
            self.seats.insert(place, Some(seated));
            return took;
        }
        self.seats.remove(&place);
        let rank = |trace: usize| seated.assembly.as_ref().map_or((0, trace as u64), |it| it.rank(trace));
        let results = evaluator.finish(seated.source).into_iter();
        Some(Reply::Closed(ticket, seat, results.map(|result| (rank(result.trace), result)).collect()))
    }

    async fn live(&mut self, events: Vec<Event>) -> Result<Reply> {
        let source = *self.live.get_or_insert_with(|| self.whole.begin(LIVE.into(), 0..1));
        if events.is_empty() {
            return Ok(Reply::Judged(0, self.whole.finish(source), None));
        }
        let count = events.len();
        for event in events {
            self.whole.feed(source, event).await?;
        }
        self.whole.settle_for(source).await.map(|()| Reply::Free(self.worker, count))
    }
}

impl Seated {
    async fn take(
        &mut self,
        shared: &Shared,
        evaluator: &mut Evaluator,
        piece: Option<(Piece, Option<Box<Abridged>>)>,
    ) -> Result<()> {
        let (piece, abridged) = piece.unzip();
        self.rows +=
            piece.iter().flat_map(|piece| &piece.events).map(|event| weight(event, 0)).sum::<usize>();
        if let Some(abridged) = abridged.flatten() {
            evaluator.skip(self.source, *abridged);
        }
        match (&mut self.assembly, piece) {
            (Some(assembly), piece) => {
                match piece {
                    Some(piece) => assembly.push(piece)?,
                    None => assembly.close(),
                }
                while let Some(event) = assembly.next()? {
                    if shared.wants(&event) {
                        evaluator.feed(self.source, event).await?
                    } else {
                        pause().await
                    }
                }
            }
            (None, piece) => {
                for event in piece.into_iter().flat_map(|piece| piece.events) {
                    evaluator.feed(self.source, event).await?;
                }
            }
        }
        evaluator.settle().await
    }
}

impl Stage for Evaluating {
    type Task = Work;
    type Next = ();

    fn is_ordered(task: &Work) -> bool {
        matches!(task, Work::Piece(..) | Work::Close(..) | Work::Forget(..))
    }

    async fn run(&mut self, task: Work, post: &Post<()>) {
        let failed = |unit| move |error| Reply::Failed(unit, None, error);
        let reply = match task {
            Work::Whole(units) => {
                let Self { shared, whole: evaluator, worker, most_points, .. } = self;
                let outcome = Whole { shared, evaluator, worker: *worker, most_points, post }
                    .units(units.clone())
                    .await;
                Some(outcome.map_or_else(failed(units.start), |()| Reply::Free(self.worker, 1)))
            }
            Work::Confirm(unit, mut results) => {
                let (shared, grounds) =
                    (&self.shared, self.grounds.as_mut().expect("a job with doubts has grounds"));
                let outcome =
                    confirm(grounds, shared.input(unit), &shared.reading, &shared.request, &mut results)
                        .await;
                post.reply(outcome.map_or_else(failed(unit), |()| Reply::Judged(unit, results, None)));
                Some(Reply::Free(self.worker, 1))
            }
            Work::Piece(ticket, seat, piece, abridged) => {
                self.seat(ticket, seat, Some((piece, abridged))).await
            }
            Work::Close(ticket, seat) => self.seat(ticket, seat, None).await,
            Work::Forget(ticket, seat) => {
                if let Some(Some(seated)) = self.seats.remove(&(ticket.feed, seat.index)) {
                    seat.group
                        .map_or(&mut self.whole, |group| &mut self.groups[group])
                        .abandon(seated.source);
                }
                None
            }
            Work::Live(events) => Some(self.live(events).await.unwrap_or_else(failed(0))),
        };
        reply.into_iter().for_each(|reply| post.reply(reply));
    }
}
