//! Worker 0's part in a job: it deals out tasks, and puts their results in order.
//!
//! A worker is given a task only when it has nearly run out, so a slow one gets fewer, and a reader
//! of the results who pauses makes the whole job pause.

mod cut;
mod merge;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cut::Cut;
use foldhash::HashMap;
use tracegate_traces::Keys;

use super::TraceResult;
use super::flow::{Again, Ends, Reply, Shared, Work};
use super::layout::Way;
use super::order::{Order, Verdicts};
use crate::error::{Error, Result};

/// The tasks that a worker may have: the one that it is doing, and the next.
const MOST_LOAD: usize = 2;
/// Small inputs are dealt together, up to so many bytes. Opening one counts as some more.
const BUNDLE_BYTES: u64 = 256 << 10;
const OPENING_BYTES: u64 = 4 << 10;

/// The workers that take tasks.
struct Workers {
    /// By process.
    pools: Vec<Range<usize>>,
    /// By worker: its unfinished tasks, and all that it has been given.
    loads: Vec<usize>,
    given: Vec<usize>,
    /// Counts the seats and feeds so far, so that they fall to the workers in turn.
    turn: usize,
    feeds: usize,
}

impl Workers {
    fn all(&self) -> Vec<usize> {
        self.pools.iter().cloned().flatten().collect()
    }

    /// The least busy of `among`, if it has fewer than `most` tasks. It is counted as having one more.
    fn engage(&mut self, among: impl IntoIterator<Item = usize>, most: usize) -> Option<usize> {
        // Worker 0 has other things to do, so it comes last among equals.
        let worker = among.into_iter().min_by_key(|&it| (self.loads[it], self.given[it], Reverse(it)));
        let worker = worker.filter(|&it| self.loads[it] < most)?;
        self.given[worker] += 1;
        self.loads[worker] += 1;
        Some(worker)
    }
}

pub(super) struct Dealer {
    shared: Arc<Shared>,
    workers: Workers,
    /// The units that have not been begun.
    left: Range<usize>,
    cuts: BTreeMap<usize, Cut>,
    order: Order,
    finished: usize,
    /// By unit that is being read: how much of it has been.
    progress: HashMap<usize, f64>,
    /// Whether a reply may have made room for a task.
    has_news: bool,
}

impl Dealer {
    /// `pools` has the workers that take tasks, by process.
    pub(super) fn new(shared: &Arc<Shared>, pools: Vec<Range<usize>>) -> Self {
        let (loads, layout) = (vec![0; pools[pools.len() - 1].end], &shared.layout);
        Self {
            workers: Workers { pools, given: loads.clone(), loads, turn: 0, feeds: 0 },
            left: layout.units.clone(),
            cuts: BTreeMap::new(),
            order: Order::new(layout.units.clone(), layout.blocks),
            finished: 0,
            progress: HashMap::default(),
            has_news: true,
            shared: shared.clone(),
        }
    }

    pub(super) fn progress(&self) -> f64 {
        (self.finished as f64 + self.progress.values().sum::<f64>())
            / self.shared.layout.units.len().max(1) as f64
    }

    /// Takes the replies, gives `sink` the results whose turn has come, and deals more tasks. It says
    /// whether the job is done.
    pub(super) fn turn(
        &mut self,
        ends: &mut Ends,
        sink: &mut dyn FnMut(Verdicts) -> Result<()>,
    ) -> Result<bool> {
        let mut outcomes = Vec::new();
        for reply in ends.replies.take() {
            self.has_news = true;
            outcomes.extend(self.hear(reply, ends)?);
        }
        let complete = Vec::from_iter(self.cuts.extract_if(.., |_, cut| cut.is_complete(&ends.probe)));
        for (unit, cut) in complete {
            self.has_news = true;
            match cut.results(&self.shared.layout) {
                Some(results) => {
                    outcomes.extend(self.conclude(unit, results, Some(self.workers.pools[0].start), ends))
                }
                None => self.again(unit, Keys::InTurn, false),
            }
        }
        if std::mem::take(&mut self.has_news) {
            self.deal(ends);
        }
        for (unit, outcome) in outcomes {
            self.finished += 1;
            self.progress.remove(&unit);
            self.order.add((unit, outcome), &self.shared.inputs, sink)?;
        }
        Ok(self.order.is_complete())
    }

    fn hear(&mut self, reply: Reply, ends: &mut Ends) -> Result<Option<(usize, Result<Vec<TraceResult>>)>> {
        let mut give_up = |cuts: &mut BTreeMap<usize, Cut>, unit, feed| {
            let is_current = cuts.get(&unit).is_some_and(|cut| cut.has_feed(feed));
            is_current.then(|| cuts.remove(&unit).map(|cut| cut.forget(ends))).is_some()
        };
        match reply {
            Reply::Free(worker, tasks) => self.workers.loads[worker] -= tasks,
            Reply::Progress(unit, share)
                if self.shared.layout.way(unit) == Way::Whole || self.cuts.contains_key(&unit) =>
            {
                self.progress.insert(unit, share);
            }
            Reply::Progress(..) => {}
            Reply::Took(ticket, ..) | Reply::Drained(ticket) | Reply::Closed(ticket, ..) => {
                if let Some(cut) = self.cuts.get_mut(&ticket.unit) {
                    cut.hear(ticket.feed, reply);
                }
            }
            Reply::Again(..) if !self.shared.planned.taps.is_empty() => {
                return Err(Error::Invalid("the input must be read from its start".into()));
            }
            Reply::Again(ticket, why) if give_up(&mut self.cuts, ticket.unit, ticket.feed) => match why {
                Again::Unsliced => self.again(ticket.unit, ticket.keys, false),
                Again::Crowded => {
                    let worker =
                        self.workers.engage(self.workers.all(), usize::MAX).expect("there is a worker");
                    ends.works.send((worker, Work::Whole(ticket.unit..ticket.unit + 1)));
                    ends.end_epoch();
                }
                Again::KeyReturned => self.again(ticket.unit, Keys::InTurn, ticket.is_sliced),
            },
            Reply::Again(..) => {}
            Reply::Failed(_, _, error @ Error::Fault(_)) => return Err(error),
            Reply::Failed(unit, feed, error) => {
                let counts = feed.is_none_or(|feed| give_up(&mut self.cuts, unit, feed));
                return Ok(counts.then_some((unit, Err(error))));
            }
            Reply::Judged(unit, results, confirmer) => {
                return Ok(self.conclude(unit, results, confirmer, ends));
            }
        }
        Ok(None)
    }

    /// A unit's outcome, unless its results first go to `confirmer` for a second reading.
    fn conclude(
        &mut self,
        unit: usize,
        results: Vec<TraceResult>,
        confirmer: Option<usize>,
        ends: &mut Ends,
    ) -> Option<(usize, Result<Vec<TraceResult>>)> {
        let Some(worker) = confirmer.filter(|_| results.iter().any(|it| !it.unsure.is_empty())) else {
            return Some((unit, Ok(results)));
        };
        self.workers.loads[worker] += 1;
        ends.works.send((worker, Work::Confirm(unit, results)));
        ends.end_epoch();
        None
    }

    fn again(&mut self, unit: usize, keys: Keys, may_slice: bool) {
        let slices = may_slice.then(|| Cut::slices(&self.shared, unit)).flatten();
        self.cuts.insert(unit, Cut::new(&self.shared, unit, keys, slices, &mut self.workers));
    }

    fn deal(&mut self, ends: &mut Ends) {
        loop {
            let mut has_dealt = false;
            for (&unit, cut) in &mut self.cuts {
                has_dealt |= cut.deal(&mut self.workers, ends);
                self.progress.extend(cut.progress().map(|share| (unit, share)));
            }
            if !has_dealt && !self.begin(ends) {
                return;
            }
        }
    }

    /// Begins the next units, if there are any and some worker is free for them.
    fn begin(&mut self, ends: &mut Ends) -> bool {
        let (shared, unit) = (self.shared.clone(), self.left.start);
        let (layout, all) = (&shared.layout, self.workers.all());
        if self.left.is_empty() {
            return false;
        } else if layout.way(unit) != Way::Whole {
            if self.cuts.len() >= all.len() || all.iter().all(|&worker| self.workers.loads[worker] > 0) {
                return false;
            }
            let slices = (layout.way(unit) != Way::Streamed).then(|| Cut::slices(&shared, unit)).flatten();
            if slices.is_some() || layout.way(unit) != Way::Sliced {
                self.cuts.insert(unit, Cut::new(&shared, unit, Keys::EndingEarly, slices, &mut self.workers));
                self.left.start += 1;
                return true;
            }
        }
        let weight = |unit: usize| layout.sizes[unit / layout.blocks].unwrap_or(0) + OPENING_BYTES;
        // A pipe is open in only one process, which the user must be able to tell beforehand.
        let is_pinned =
            |unit: usize| self.workers.pools.len() > 1 && layout.sizes[unit / layout.blocks].is_none();
        let (mut end, mut bytes) = (unit + 1, weight(unit));
        let most =
            if layout.blocks > 1 || is_pinned(unit) { 1 } else { self.left.len().div_ceil(4 * all.len()) };
        while end < unit + most
            && layout.way(end) == Way::Whole
            && !is_pinned(end)
            && bytes + weight(end) <= BUNDLE_BYTES
        {
            (bytes, end) = (bytes + weight(end), end + 1);
        }
        let among = if is_pinned(unit) {
            self.workers.pools[unit % self.workers.pools.len()].clone().collect()
        } else {
            all
        };
        // Near the end, a long task that waits behind another would leave some worker idle.
        let is_far_from_end = self.left.len() > 2 * among.len() * (end - unit);
        let Some(worker) = self.workers.engage(among, if is_far_from_end { MOST_LOAD } else { 1 }) else {
            return false;
        };
        ends.works.send((worker, Work::Whole(unit..end)));
        ends.end_epoch();
        self.left.start = end;
        true
    }
}
