//! One unit that several workers share, from its first slice to its results.

use std::ops::Range;

use timely::dataflow::ProbeHandle;
use tracegate_traces::slices::{Slice, Slices};
use tracegate_traces::{Keys, MAX_KEYS};

use super::{MOST_LOAD, Workers, merge};
use crate::runtime::TraceResult;
use crate::runtime::flow::{Abridge, Ends, Ranked, Read, Reply, Seat, Shared, Ticket, Work};
use crate::runtime::layout::Layout;

/// The most stretches that may be on their way to a seat, unless its latest had only a few rows left.
const MOST_UNABRIDGED: usize = 24;
const FEW_ROWS: usize = 1 << 16;

pub(super) struct Cut {
    feeds: Vec<Feed>,
    /// Absent if one worker reads it from its start.
    slices: Option<Vec<Slice>>,
    /// For its first trace.
    warnings: Vec<String>,
    results: Vec<(Seat, Vec<Ranked>)>,
}

struct Feed {
    ticket: Ticket,
    seats: Vec<Seat>,
    /// The workers that may read a slice, or abridge what `reader` has read.
    helpers: Vec<usize>,
    reader: usize,
    /// The stretches that have been dealt, and how many of them each seat has taken.
    dealt: usize,
    taken: Vec<usize>,
    /// By seat, whether its latest stretch had few rows.
    is_light: Vec<bool>,
    is_drained: bool,
    /// The epoch in which the seats were closed.
    closed: Option<u64>,
}

impl Cut {
    pub(super) fn slices(shared: &Shared, unit: usize) -> Option<Slices> {
        Slices::open(shared.input(unit), &shared.reading, &shared.request)
    }

    pub(super) fn new(
        shared: &Shared,
        unit: usize,
        keys: Keys,
        slices: Option<Slices>,
        workers: &mut Workers,
    ) -> Self {
        let (layout, all) = (&shared.layout, workers.all());
        // Only slices can be read on several machines. Rows cross between those only to reach their key.
        let pool =
            if slices.is_some() { all } else { workers.pools[unit % workers.pools.len()].clone().collect() };
        // Taps need one seat for all keys: the first, which is on the caller's thread.
        let has_keys =
            slices.as_ref().map_or(layout.has_keys, Slices::has_keys) && shared.planned.taps.is_empty();
        let groups = match layout.groups.len() {
            _ if has_keys => vec![None; pool.len()],
            0 => vec![None],
            count => (0..count).map(Some).collect(),
        };
        let mut next_worker = || {
            workers.turn += 1;
            pool[(workers.turn - 1) % pool.len()]
        };
        let seats =
            Vec::from_iter(groups.into_iter().map(|group| Seat { index: 0, worker: next_worker(), group }));
        let reader = next_worker();

        let is_abridged = |seat: &Seat| seat.group.is_some_and(|group| layout.groups[group].reach.is_some());
        let mut parts = Vec::<(Vec<usize>, Vec<Seat>)>::new();
        for seat in seats {
            let own = workers
                .pools
                .iter()
                .find(|pool| pool.contains(&seat.worker))
                .expect("a worker has a process");
            let is_anywhere = slices.is_none() || has_keys || is_abridged(&seat);
            let helpers = if is_anywhere { pool.clone() } else { own.clone().collect() };
            match parts.iter_mut().find(|(others, _)| *others == helpers) {
                Some((_, seats)) => seats.push(Seat { index: seats.len(), ..seat }),
                None => parts.push((helpers, vec![seat])),
            }
        }
        let feed = |(mut helpers, seats): (Vec<usize>, Vec<Seat>)| {
            workers.feeds += 1;
            let shares = if has_keys { seats.len() } else { 1 };

            if slices.is_none() {
                let has_help = helpers.len() > 1 && seats.iter().any(is_abridged);
                helpers.retain(|&worker| (worker == reader) != has_help);
            }
            Feed {
                ticket: Ticket { unit, feed: workers.feeds, keys, is_sliced: slices.is_some(), shares },
                taken: vec![0; seats.len()],
                is_light: vec![false; seats.len()],
                dealt: 0,
                is_drained: false,
                closed: None,
                seats,
                helpers,
                reader,
            }
        };
        let feeds = parts.into_iter().map(feed).collect();
        let (slices, warnings) = slices.map(|slices| (slices.list(layout.grain), slices.warnings)).unzip();
        Self { feeds, slices, warnings: warnings.unwrap_or_default(), results: Vec::new() }
    }

    pub(super) fn has_feed(&self, feed: usize) -> bool {
        self.feeds.iter().any(|it| it.ticket.feed == feed)
    }

    pub(super) fn progress(&self) -> Option<f64> {
        let taken = self.feeds.iter().flat_map(|feed| &feed.taken).min()?;
        Some(*taken as f64 / self.slices.as_ref()?.len() as f64)
    }

    /// Takes a reply, unless it is about a feed that has been given up.
    pub(super) fn hear(&mut self, feed: usize, reply: Reply) {
        let Some(feed) = self.feeds.iter_mut().find(|it| it.ticket.feed == feed) else { return };
        match reply {
            Reply::Took(_, seat, rows) => {
                feed.taken[seat] += 1;
                feed.is_light[seat] = feed.seats[seat].group.is_some() && rows < FEW_ROWS;
            }
            Reply::Drained(_) => feed.is_drained = true,
            Reply::Closed(_, seat, results) => self.results.push((seat, results)),
            _ => {}
        }
    }

    /// Deals at most one task for each feed, and says whether it dealt any.
    pub(super) fn deal(&mut self, workers: &mut Workers, ends: &mut Ends) -> bool {
        let mut has_dealt = false;
        for feed in self.feeds.iter_mut().filter(|feed| feed.closed.is_none()) {
            let Feed { ticket, dealt, .. } = *feed;
            // Near the end, a slice that waits behind another would leave some worker idle.
            let is_near_end = self.slices.as_ref().is_some_and(|it| {
                let (left, few) = (dealt..it.len(), 2 * feed.helpers.len());
                // There are fewer than so many short ones, which spares a long job the sum.
                left.len() < few + 32 && are_fewer(it, left, few)
            });
            if feed.is_drained || self.slices.as_ref().is_some_and(|slices| dealt == slices.len()) {
                feed.closed = Some(feed.end(Work::Close, ends));
            } else if feed.has_room(self.slices.as_deref())
                && let Some(via) =
                    workers.engage(feed.helpers_in_turn(), if is_near_end { 1 } else { MOST_LOAD })
            {
                let seats = feed.seats.clone();
                match &self.slices {
                    Some(slices) => ends.slices.send((via, Abridge::Slice(ticket, seats, slices[dealt]))),
                    None => ends.reads.send((feed.reader, Read::Stretch { ticket, seats, via })),
                }
                ends.end_epoch();
                (feed.dealt, has_dealt) = (dealt + 1, true);
            }
        }
        has_dealt
    }

    /// Whether the frontier has passed all its tasks, so that every seat has replied.
    pub(super) fn is_complete(&self, probe: &ProbeHandle<u64>) -> bool {
        self.feeds.iter().all(|feed| feed.closed.is_some_and(|epoch| !probe.less_equal(&epoch)))
    }

    /// Has the workers let go of it.
    pub(super) fn forget(self, ends: &mut Ends) {
        for feed in &self.feeds {
            feed.end(Work::Forget, ends);
        }
    }

    /// By trace. There are none if the shares together have too many keys, which only one reading can word.
    pub(super) fn results(self, layout: &Layout) -> Option<Vec<TraceResult>> {
        let seats: usize = self.feeds.iter().map(|feed| feed.seats.len()).sum();
        assert_eq!(self.results.len(), seats, "every seat has replied");
        let mut results = match self.results[0].0.group {
            None => merge::shares(self.results),
            Some(_) => merge::groups(&layout.groups, self.results),
        };
        results.iter_mut().take(1).for_each(|first| first.summary.warnings.extend_from_slice(&self.warnings));
        (self.slices.is_none() || results.len() <= MAX_KEYS).then_some(results)
    }
}

/// Whether some slices make less than `count` usual ones. Those at the end are short.
fn are_fewer(slices: &[Slice], some: Range<usize>, count: usize) -> bool {
    slices[some].iter().map(|slice| slice.length()).sum::<u64>() / (count as u64) < slices[0].length()
}

impl Feed {
    /// Whether another stretch may be dealt.
    fn has_room(&self, slices: Option<&[Slice]>) -> bool {
        let under_way = *self.taken.iter().min().expect("a feed has a seat")..self.dealt;
        under_way.len() < self.most_ahead()
            || slices.is_some_and(|it| are_fewer(it, under_way, self.most_ahead()))
    }

    /// Ties or a rare signal can keep slices from being abridged, and they must then not pile up.
    fn most_ahead(&self) -> usize {
        let most = (self.helpers.len() + 2).min(MOST_UNABRIDGED);
        // Slices are taken in order but end in any, so each helper may have one more that is done and waits.
        if self.is_light.contains(&false) { most } else { (MOST_LOAD + 1) * self.helpers.len() }
    }

    /// A tie goes to each in turn. Otherwise, when room comes for one slice at a time, the first gets all.
    fn helpers_in_turn(&self) -> impl Iterator<Item = usize> {
        let (before, after) = self.helpers.split_at(self.dealt % self.helpers.len());
        after.iter().chain(before).copied()
    }

    /// Sends every seat a last task, and gives its epoch.
    fn end(&self, work: fn(Ticket, Seat) -> Work, ends: &mut Ends) -> u64 {
        self.seats.iter().for_each(|&seat| ends.works.send((seat.worker, work(self.ticket, seat))));
        let feed = self.ticket.feed;
        match self.ticket.is_sliced {
            true => self.helpers.iter().for_each(|&it| ends.slices.send((it, Abridge::Forget(feed)))),
            false => ends.reads.send((self.reader, Read::Forget(feed))),
        }
        ends.end_epoch()
    }
}
