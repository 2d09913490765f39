//! The stage that decodes: a slice anywhere, or the next stretch of an input that has no slices.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::task::Poll;

use foldhash::HashMap;
use tracegate_traces::Reader;
use tracegate_traces::slices::{Grain, Packer, Piece, Slice, Slices};

use super::messages::Stretch;
use super::stage::{Post, Stage};
use super::{Again, Backlog, Read, Reply, Shared, Ticket, pause};
use crate::error::Result;
use crate::runtime::evaluator::weight;

/// The most rows, and the most cells, in a stretch of an input that has no slices.
const STRETCH_ROWS: usize = 1 << 17;
const STRETCH_CELLS: usize = 1 << 20;

/// The open inputs, by feed.
pub(super) struct Reading {
    shared: Arc<Shared>,
    sliced: HashMap<usize, Option<Slices>>,
    /// One that has ended stays until it is forgotten, since more tasks for it may be on their way.
    streams: HashMap<usize, Option<(Reader, Packer)>>,
    backlog: Backlog,
}

impl Reading {
    pub(super) fn new(shared: &Arc<Shared>, backlog: &Backlog) -> Self {
        Self {
            shared: shared.clone(),
            sliced: HashMap::default(),
            streams: HashMap::default(),
            backlog: backlog.clone(),
        }
    }

    /// Gives the last pieces, and hands any before them to `send`.
    async fn slice(&mut self, ticket: Ticket, slice: Slice, send: impl Fn(Vec<Piece>)) -> Option<Vec<Piece>> {
        let shared = &self.shared;
        let open = || Slices::open(shared.input(ticket.unit), &shared.reading, &shared.request);
        let mut reading =
            self.sliced.entry(ticket.feed).or_insert_with(open).as_mut()?.read(slice, ticket.shares);
        loop {
            // A piece is abridged while it is in the cache, and its room serves the next.
            while self.backlog.get() > 0 {
                pause().await;
            }
            match reading() {
                Poll::Ready(Some(pieces)) if pieces[0].has_more => send(pieces),
                Poll::Ready(pieces) => return pieces,
                Poll::Pending => {}
            }
            pause().await;
        }
    }

    async fn next(&mut self, ticket: Ticket, post: &Post<Stretch>) -> Result<Vec<Piece>> {
        let (shared, mut rows) = (&self.shared, 0);
        let stream = match self.streams.entry(ticket.feed) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let stream = entry.insert(None);
                *stream = Some((shared.open(ticket.unit, ticket.keys)?, Packer::default()));
                stream
            }
        };
        let Some((mut reader, mut packer)) = stream.take() else { return Ok(Vec::new()) };
        let most = match shared.layout.grain {
            Grain::Rows(rows) => rows,
            Grain::For(_) => STRETCH_ROWS.min(STRETCH_CELLS.div_ceil(shared.request.signals.len().max(1))),
        };
        let (mut shares, mut has_ended, mut unpaused) = (vec![Vec::new(); ticket.shares], false, 0);
        while rows < most && !has_ended {
            match reader.next().transpose()? {
                Some(event) => {
                    (rows, unpaused) = (rows + weight(&event, 1), unpaused + weight(&event, 1));
                    if shared.wants(&event) {
                        shares[event.trace() % ticket.shares].push(event);
                    }
                }
                None => has_ended = true,
            }
            if unpaused >= STRETCH_ROWS / 8 {
                unpaused = 0;
                pause().await;
            }
        }
        let pieces = shares.into_iter().map(|events| packer.pack(events)).collect();
        post.reply(Reply::Progress(ticket.unit, reader.progress()));
        match has_ended {
            true => post.reply(Reply::Drained(ticket)),
            false => *stream = Some((reader, packer)),
        }
        Ok(pieces)
    }
}

impl Stage for Reading {
    type Task = Read;
    type Next = Stretch;

    async fn run(&mut self, task: Read, post: &Post<Stretch>) {
        match task {
            Read::Stretch { ticket, seats, slice, via } => {
                let backlog = self.backlog.clone();
                let send = |pieces| {
                    backlog.update(|pieces| pieces + usize::from(ticket.is_sliced));
                    post.send(via, Stretch { ticket, seats: seats.clone(), pieces });
                };
                let pieces = match slice {
                    Some(slice) => {
                        self.slice(ticket, slice, send).await.ok_or(Reply::Again(ticket, Again::Unsliced))
                    }
                    None => self.next(ticket, post).await.map_err(|error| ticket.failure(error)),
                };
                send(pieces.map_err(|reply| post.reply(reply)).unwrap_or_default());
            }
            Read::Forget(feed) => {
                self.sliced.remove(&feed);
                self.streams.remove(&feed);
            }
        }
    }
}
