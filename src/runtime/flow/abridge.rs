//! The stage that sends each seat its piece, abridged if the seat's checks allow that.

use std::sync::Arc;

use timely::dataflow::Scope;

use super::messages::Stretch;
use super::stage::{Post, Stage};
use super::{Backlog, Reply, Shared, Work};
use crate::runtime::slices::Abridger;

pub(super) struct Abridging {
    shared: Arc<Shared>,
    worker: usize,
    /// For group 0, if that is cut in time.
    abridger: Option<Abridger>,
    backlog: Backlog,
}

impl Abridging {
    pub(super) fn new(scope: Scope<'_, u64>, shared: &Arc<Shared>, worker: usize, backlog: &Backlog) -> Self {
        let reach = shared.layout.groups.first().and_then(|group| group.reach);
        let abridger =
            reach.map(|reach| Abridger::new(scope, &shared.groups[0], reach, shared.request.batch_rows));
        Self { shared: shared.clone(), worker, abridger, backlog: backlog.clone() }
    }
}

impl Stage for Abridging {
    type Task = Stretch;
    type Next = Work;

    async fn run(&mut self, Stretch { ticket, seats, mut pieces }: Stretch, post: &Post<Work>) {
        let is_last = pieces.iter().all(|piece| !piece.has_more);
        // The seats that need all the rows get them first.
        for seat in seats.into_iter().rev().filter(|_| !pieces.is_empty()).collect::<Vec<_>>() {
            let mut piece = match ticket.shares == 1 && seat.index > 0 {
                true => pieces[0].clone(),
                false => std::mem::take(&mut pieces[seat.index]),
            };
            let abridged = match self.abridger.as_mut().filter(|_| seat.group == Some(0)) {
                Some(abridger) => abridger.abridge(&mut piece, self.shared.layout.points(ticket.unit)).await,
                None => None,
            };
            post.send(seat.worker, Work::Piece(ticket, seat, piece, abridged.map(Box::new)));
        }
        self.backlog.update(|pieces| pieces - usize::from(ticket.is_sliced));
        if is_last {
            post.reply(Reply::Free(self.worker, 1));
        }
    }
}
