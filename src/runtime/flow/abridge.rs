//! The stage that sends each seat its piece, abridged if the seat's checks allow that.
//!
//! It decodes a slice itself, so that each piece is abridged while it is in the cache, and its room serves the next.

use std::sync::Arc;
use std::task::Poll;

use foldhash::HashMap;
use timely::dataflow::Scope;
use tracegate_traces::slices::{Piece, Slice, Slices};

use super::stage::{Post, Stage};
use super::{Abridge, Again, Reply, Seat, Shared, Ticket, Work};
use crate::runtime::slices::{Abridged, Abridger};

pub(super) struct Abridging {
    shared: Arc<Shared>,
    worker: usize,
    /// By group, if it is cut in time.
    abridgers: Vec<Option<Abridger>>,
    /// The open inputs, by feed.
    sliced: HashMap<usize, Slices>,
    /// Whether the dealer still counts the running task.
    is_engaged: bool,
}

impl Abridging {
    pub(super) fn new(scope: Scope<'_, u64>, shared: &Arc<Shared>, worker: usize) -> Self {
        let abridgers =
            Vec::from_iter(shared.layout.groups.iter().zip(&shared.groups).map(|(group, planned)| {
                Some(Abridger::new(scope, planned, group.reach?, shared.request.batch_rows))
            }));
        Self { shared: shared.clone(), worker, abridgers, sliced: HashMap::default(), is_engaged: false }
    }

    /// Asks for another task, once in each. The dealer takes a few of its own rounds to answer.
    fn ask_for_more(&mut self, post: &Post<Work>) {
        if std::mem::take(&mut self.is_engaged) {
            post.reply(Reply::Free(self.worker, 1));
        }
    }

    /// `None` if the slice is given up.
    async fn slice(&mut self, ticket: Ticket, seats: &[Seat], slice: Slice, post: &Post<Work>) -> Option<()> {
        let open =
            || Slices::open(self.shared.input(ticket.unit), &self.shared.reading, &self.shared.request);
        let mut slices = self.sliced.remove(&ticket.feed).or_else(open)?;
        let (mut reading, mut has_more) = (slices.read(slice, ticket.shares), true);
        while has_more {
            if let Poll::Ready(pieces) = reading() {
                let pieces = pieces?;
                has_more = pieces[0].has_more;
                if pieces[0].is_late {
                    self.ask_for_more(post);
                }
                self.hand_out(ticket, seats, pieces, post).await;
            }
            post.keep_pace().await;
        }
        drop(reading);
        self.sliced.insert(ticket.feed, slices);
        Some(())
    }

    async fn hand_out(&mut self, ticket: Ticket, seats: &[Seat], mut pieces: Vec<Piece>, post: &Post<Work>) {
        // The seats that need all the rows get them first.
        for &seat in seats.iter().rev() {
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
    }
}

impl Stage for Abridging {
    type Task = Abridge;
    type Next = Work;

    async fn run(&mut self, task: Abridge, post: &Post<Work>) {
        self.is_engaged = true;
        match task {
            Abridge::Slice(ticket, seats, slice) => {
                if self.slice(ticket, &seats, slice, post).await.is_none() {
                    self.abridgers.iter_mut().flatten().for_each(Abridger::abandon);
                    post.reply(Reply::Again(ticket, Again::Unsliced));
                }
            }
            Abridge::Stretch(_, _, pieces) if pieces.is_empty() => {}
            Abridge::Stretch(ticket, seats, pieces) => self.hand_out(ticket, &seats, pieces, post).await,
            Abridge::Forget(feed) => return drop(self.sliced.remove(&feed)),
        }
        self.ask_for_more(post);
    }
}
