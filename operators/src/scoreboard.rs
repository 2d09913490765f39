//! Counts by verdict, and the worst margin, kept up to date by differential dataflow.
//!
//! This module serves the `tracegate` crate, which is released together with this one. It is no
//! part of the stable interface.
//!
//! A record's multiplicity is its count. One reduction keeps the worst record of each verdict in a
//! bucket of traces, and a second does the same across buckets, so a revision reads one bucket and
//! not a whole fleet.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use differential_dataflow::input::InputSession;
use timely::dataflow::operators::{Exchange, Inspect, Probe};
use timely::dataflow::{ProbeHandle, Scope};

use crate::Verdict;
use crate::kernels::Margin;

/// The traces in a bucket.
const BUCKET: u32 = 256;

/// The revisions that are taken in together.
const BATCH: usize = 1 << 15;

/// One trace's result in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// What is counted apart: a check, or a check at a parameter point. Below 2³².
    pub cell: usize,
    /// The trace's number. Below 2³².
    pub trace: usize,
    /// Its verdict.
    pub verdict: Verdict,
    /// Its robustness or score, if it has one.
    pub margin: Option<f64>,
}

impl Entry {
    /// Of two entries with one verdict, the lesser is the worse.
    fn rank(&self) -> (i64, u32) {
        (self.margin.map_or(Margin::NONE, Margin::new).0, self.trace as u32)
    }
}

/// What a cell holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// By `Verdict as usize`.
    pub counts: [u64; 3],
    least: [(i64, u32); 3],
}

impl Tally {
    /// Counts an entry for good, for a caller who has all of them at hand.
    pub fn add(&mut self, entry: Entry) {
        let at = entry.verdict as usize;
        self.least[at] = if self.counts[at] == 0 { entry.rank() } else { entry.rank().min(self.least[at]) };
        self.counts[at] += 1;
    }

    /// Of the traces with the worst verdict, the first with the least margin, and that margin.
    pub fn worst(&self) -> Option<(Verdict, usize, Option<f64>)> {
        let verdicts = [Verdict::Violated, Verdict::Inconclusive, Verdict::Satisfied];
        let verdict = verdicts.into_iter().find(|&verdict| self.counts[verdict as usize] > 0)?;
        let (margin, trace) = self.least[verdict as usize];
        Some((verdict, trace as usize, (margin != Margin::NONE.0).then(|| Margin(margin).value())))
    }
}

/// (cell, bucket), and (verdict, margin, trace).
type Record = ((u32, u32), (u8, i64, u32));

/// Every worker makes one, and they share the counting. Entries go in at worker 0, and tallies come out there.
pub struct Scoreboard {
    input: InputSession<u64, Record, isize>,
    probe: ProbeHandle<u64>,
    /// Each with its epoch. They are not yet in `tallies`.
    changes: Rc<RefCell<Vec<(Record, u64, isize)>>>,
    pending: usize,
    tallies: BTreeMap<usize, Tally>,
}

fn worst_of_each(
    _: &(u32, u32),
    records: &[(&(u8, i64, u32), isize)],
    out: &mut Vec<((u8, i64, u32), isize)>,
) {
    for alike in records.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        out.push((*alike[0].0, alike.iter().map(|(_, count)| count).sum()));
    }
}

impl Scoreboard {
    /// Adds its operators to a dataflow. They wait for every worker's scoreboard until it is dropped.
    pub fn new(scope: Scope<'_, u64>) -> Self {
        let (mut input, probe) = (InputSession::new(), ProbeHandle::new());
        let changes = Rc::<RefCell<Vec<_>>>::default();
        let noted = changes.clone();
        let buckets = input.to_collection(scope).reduce(worst_of_each);
        let cells = buckets.map(|((cell, _), worst)| ((cell, 0), worst)).reduce(worst_of_each);
        cells
            .inner
            .exchange(|_| 0)
            .inspect(move |&change| noted.borrow_mut().push(change))
            .probe_with(&probe);
        Self { input, probe, changes, pending: 0, tallies: BTreeMap::new() }
    }

    /// Adds an entry.
    pub fn insert(&mut self, entry: Entry) {
        self.revise(entry, 1);
    }

    /// Takes back an entry that was added.
    pub fn retract(&mut self, entry: Entry) {
        self.revise(entry, -1);
    }

    /// By cell, for those that have had an entry. It is `None` until the workers have counted every revision.
    pub fn tallies(&mut self) -> Option<&mut BTreeMap<usize, Tally>> {
        self.end_epoch();
        (!self.probe.less_than(self.input.time())).then_some(&mut self.tallies)
    }

    fn revise(&mut self, entry: Entry, count: isize) {
        let (margin, trace) = entry.rank();
        self.input.update(((entry.cell as u32, trace / BUCKET), (entry.verdict as u8, margin, trace)), count);
        self.pending += 1;
        if self.pending >= BATCH {
            self.end_epoch();
        }
    }

    /// Sends the pending revisions on their way, and takes in the epochs that have been counted.
    fn end_epoch(&mut self) {
        if std::mem::take(&mut self.pending) > 0 {
            self.input.advance_to(self.input.time() + 1);
            self.input.flush();
        }
        let is_counted = |change: &mut (Record, u64, isize)| !self.probe.less_equal(&change.1);
        let mut counted = Vec::from_iter(self.changes.borrow_mut().extract_if(.., is_counted));
        counted.sort_by_key(|&(_, epoch, _)| epoch);

        // A record whose count falls is still the worst, unless another takes its place.
        for (((cell, _), (verdict, margin, trace)), _, count) in counted {
            let (tally, verdict) = (self.tallies.entry(cell as usize).or_default(), usize::from(verdict));
            tally.counts[verdict] = tally.counts[verdict].wrapping_add_signed(count as i64);
            if count > 0 {
                tally.least[verdict] = (margin, trace);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn entry() -> impl Strategy<Value = Entry> {
        let verdict = select(vec![Verdict::Satisfied, Verdict::Inconclusive, Verdict::Violated]);
        let margin = select(vec![None, Some(f64::NEG_INFINITY), Some(-1.5), Some(0.0), Some(2.0)]);
        (0..2usize, 0..12usize, verdict, margin).prop_map(|(cell, trace, verdict, margin)| Entry {
            cell,
            trace: trace * 100,
            verdict,
            margin,
        })
    }

    /// Each round's entries replace any of the same cell and trace. Gives the tallies after each round.
    fn revised(rounds: Vec<Vec<Entry>>, workers: usize) -> Vec<BTreeMap<usize, Tally>> {
        let run = move |worker: &mut timely::worker::Worker| {
            let (mut board, mut current) = (worker.dataflow(Scoreboard::new), BTreeMap::new());
            let mut tallies = Vec::new();
            for round in if worker.index() == 0 { &rounds[..] } else { &[] } {
                for &entry in round {
                    if let Some(old) = current.insert((entry.cell, entry.trace), entry) {
                        board.retract(old);
                    }
                    board.insert(entry);
                    // So that several epochs are under way at once.
                    if entry.margin.is_none() {
                        board.end_epoch();
                    }
                }
                worker.step_or_park_while(None, || board.tallies().is_none());
                tallies.extend(board.tallies().cloned());
            }
            tallies
        };
        timely::execute(timely::Config::process(workers), run).unwrap().join().remove(0).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn revisions_give_what_recomputing_does(
            rounds in prop::collection::vec(prop::collection::vec(entry(), 0..12), 1..8),
            workers in 1..4usize,
        ) {
            let (found, mut current) = (revised(rounds.clone(), workers), BTreeMap::new());
            prop_assert_eq!(found.len(), rounds.len());
            for (round, tallies) in rounds.into_iter().zip(found) {
                current.extend(round.into_iter().map(|entry| ((entry.cell, entry.trace), entry)));
                for cell in 0..2 {
                    let entries = || current.values().filter(|entry| entry.cell == cell);
                    let counts = [0, 1, 2].map(|verdict| entries().filter(|it| it.verdict as usize == verdict).count() as u64);
                    let rank = |it: &&Entry| (2 - it.verdict as u8, it.margin.map_or(i64::MAX, |margin| Margin::new(margin).0));
                    let worst = entries().min_by_key(rank).map(|it| (it.verdict, it.trace, it.margin));
                    let mut added = Tally::default();
                    entries().rev().for_each(|&entry| added.add(entry));
                    for tally in [tallies.get(&cell).copied().unwrap_or_default(), added] {
                        prop_assert_eq!((tally.counts, tally.worst()), (counts, worst));
                    }
                }
            }
        }
    }
}
