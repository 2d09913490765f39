//! The stage that decodes an input that has no slices, a stretch at a time.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use tracegate_traces::Reader;
use tracegate_traces::slices::{Grain, Packer, Piece};

use super::stage::{Post, Stage};
use super::{Abridge, Read, Reply, Shared, Ticket, pause};
use crate::error::Result;
use crate::runtime::evaluator::weight;

/// The most rows, and the most cells, in a stretch.
const STRETCH_ROWS: usize = 1 << 17;
const STRETCH_CELLS: usize = 1 << 20;

/// The open inputs, by feed.
pub(super) struct Reading {
    shared: Arc<Shared>,
    /// One that has ended stays until it is forgotten, since more tasks for it may be on their way.
    streams: HashMap<usize, Option<(Reader, Packer)>>,
}

impl Reading {
    pub(super) fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), streams: HashMap::default() }
    }

    async fn next(&mut self, ticket: Ticket, post: &Post<Abridge>) -> Result<Vec<Piece>> {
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
    type Next = Abridge;

    async fn run(&mut self, task: Read, post: &Post<Abridge>) {
        match task {
            Read::Stretch { ticket, seats, via } => {
                let pieces = self.next(ticket, post).await.map_err(|error| post.reply(ticket.failure(error)));
                post.send(via, Abridge::Stretch(ticket, seats, pieces.unwrap_or_default()));
            }
            Read::Forget(feed) => drop(self.streams.remove(&feed)),
        }
    }
}
