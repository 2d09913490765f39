//! Finds the stretches of a `.db3` file. That takes a look at every message, so threads may share it.

use foldhash::HashMap;
use rayon::prelude::*;

use super::messages::header;
use super::sqlite::{Database, Leaves};
use crate::error::Result;
use crate::formats::bag::{Channel, STRETCH_BYTES, Span, Stretch, Window};

/// The branches that each thread should have, so that their shares are about equal.
const BRANCHES_PER_THREAD: usize = 8;

/// What some branches of the table of messages hold.
#[derive(Default)]
pub(super) struct Index {
    pub(super) places: Vec<Leaves>,
    pub(super) stretches: Vec<Stretch>,
    /// By channel.
    pub(super) counts: Vec<u64>,
    /// The first row and the last.
    rows: Option<(i64, i64)>,
    pages: u64,
}

impl Index {
    /// Of the table at `root`. Whatever is wrong with a table is found by one walk over all of it.
    pub(super) fn of(
        (database, file): (&mut Database, &mut Window),
        root: u32,
        channels: &HashMap<i64, Channel>,
        threads: usize,
    ) -> Result<Self> {
        let shared = (threads > 1).then(|| Self::shared((database, file), root, channels, threads));
        shared.flatten().map_or_else(|| Self::under((database, file), (&[root], 0), channels), Ok)
    }

    fn shared(
        (database, file): (&mut Database, &mut Window),
        root: u32,
        channels: &HashMap<i64, Channel>,
        threads: usize,
    ) -> Option<Self> {
        let (branches, depth, pages) = database.branches(file, root, threads * BRANCHES_PER_THREAD)?;
        let (database, file) = (&*database, &*file);
        let share = |own: &[u32]| {
            Self::under((&mut database.copy()?, &mut file.copy()?), (own, depth), channels).ok()
        };
        let shares: Option<Vec<_>> =
            branches.par_chunks(branches.len().div_ceil(threads)).map(share).collect();
        let all = shares?.into_iter().try_fold(Self { pages, ..Self::default() }, Self::then)?;
        (all.pages <= database.pages()).then_some(all)
    }

    /// Of some neighbouring pages, which are so deep in their tree.
    fn under(
        (database, file): (&mut Database, &mut Window),
        branches: (&[u32], usize),
        channels: &HashMap<i64, Channel>,
    ) -> Result<Self> {
        let counts = vec![0; channels.values().max().map_or(0, |last| last + 1)];
        let (mut index, mut bytes) = (Self { counts, ..Self::default() }, 0);
        let Self { places, stretches, counts, rows, pages } = &mut index;
        *pages = database.leaves(file, branches, |leaf, cells| {
            if bytes >= STRETCH_BYTES || !places.last_mut().is_some_and(|last| last.extend(&leaf)) {
                places.push(leaf);
                stretches.push(Stretch { span: Span::default(), channels: None });
                bytes = 0;
            }
            let Stretch { span, channels: present } = stretches.last_mut().expect("the leaf's own");
            let present = present.get_or_insert_default();
            for cell in cells {
                let cell = cell?;
                let (channel, time, _) = header(&cell, channels)?;
                span.add(Some(time));
                if let Err(place) = present.binary_search(&channel) {
                    present.insert(place, channel);
                }
                rows.get_or_insert((cell.id, cell.id)).1 = cell.id;
                bytes += cell.size;
                counts[channel] += 1;
            }
            Ok(())
        })?;
        Ok(index)
    }

    /// With the next branches, unless their rows are out of order.
    fn then(mut self, mut later: Self) -> Option<Self> {
        self.rows = match (self.rows, later.rows) {
            (Some(own), Some(later)) => Some((own.1 < later.0).then_some((own.0, later.1))?),
            (own, later) => own.or(later),
        };
        self.places.append(&mut later.places);
        self.stretches.append(&mut later.stretches);
        later.counts.iter_mut().zip(self.counts).for_each(|(later, own)| *later += own);
        Some(Self { counts: later.counts, pages: self.pages + later.pages, ..self })
    }
}
