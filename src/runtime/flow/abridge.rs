//! The stage that sends each seat its piece, abridged if the seat's checks allow that.

use std::sync::Arc;

use timely::dataflow::Scope;

use super::messages::Stretch;
use super::stage::{Post, Stage};
use super::{Backlog, Reply, Shared, Work};
use crate::runtime::slices::{Abridged, Abridger};

pub(super) struct Abridging {
    shared: Arc<Shared>,
    worker: usize,
    /// By group, if it is cut in time.
    abridgers: Vec<Option<Abridger>>,
    backlog: Backlog,
}

impl Abridging {
    pub(super) fn new(scope: Scope<'_, u64>, shared: &Arc<Shared>, worker: usize, backlog: &Backlog) -> Self {
        let abridgers =
            Vec::from_iter(shared.layout.groups.iter().zip(&shared.groups).map(|(group, planned)| {
                Some(Abridger::new(scope, planned, group.reach?, shared.request.batch_rows))
            }));
        Self { shared: shared.clone(), worker, abridgers, backlog: backlog.clone() }
    }
}

impl Stage for Abridging {
    type Task = Stretch;
    type Next = Work;

    async fn run(&mut self, Stretch { ticket, seats, mut pieces }: Stretch, post: &Post<Work>) {
        let is_last = pieces.iter().all(|piece| !piece.has_more);
        if pieces.is_empty() {
            self.abridgers.iter_mut().flatten().for_each(|abridger| abridger.abandon(ticket.feed));
        }
        // The seats that need all the rows get them first.
        for seat in seats.into_iter().rev().filter(|_| !pieces.is_empty()).collect::<Vec<_>>() {
            let piece = match ticket.shares == 1 && seat.index > 0 {
                true => pieces[0].clone(),
                false => std::mem::take(&mut pieces[seat.index]),
            };
            let give = |piece, abridged: Option<Abridged>| {
                post.send(seat.worker, Work::Piece(ticket, seat, piece, abridged.map(Box::new)));
            };
            match seat.group.and_then(|group| self.abridgers[group].as_mut()) {
                Some(it) => it.take(ticket.feed, piece, self.shared.layout.points(ticket.unit), give).await,
                None => give(piece, None),
            }
        }
        self.backlog.update(|pieces| pieces - usize::from(ticket.is_sliced));
        if is_last {
            post.reply(Reply::Free(self.worker, 1));
        }
    }
}
