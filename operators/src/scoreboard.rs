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
use timely::dataflow::ProbeHandle;
use timely::worker::Worker;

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

/// What a cell holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// By `Verdict as usize`.
    pub counts: [u64; 3],
    least: [(Margin, u32); 3],
}

impl Tally {
    /// Of the traces with the worst verdict, the first with the least margin, and that margin.
    pub fn worst(&self) -> Option<(Verdict, usize, Option<f64>)> {
        let verdicts = [Verdict::Violated, Verdict::Inconclusive, Verdict::Satisfied];
        let verdict = verdicts.into_iter().find(|&verdict| self.counts[verdict as usize] > 0)?;
        let (margin, trace) = self.least[verdict as usize];
        Some((verdict, trace as usize, (margin != Margin::NONE).then(|| margin.value())))
    }
}

/// (cell, bucket), and (verdict, margin, trace).
type Record = ((u32, u32), (u8, i64, u32));

/// A dataflow on the calling thread.
pub struct Scoreboard {
    input: InputSession<u32, Record, isize>,
    probe: ProbeHandle<u32>,
    worker: Worker,
    changes: Rc<RefCell<Vec<(Record, isize)>>>,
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

impl Default for Scoreboard {
    fn default() -> Self {
        Self::new()
    }
}

impl Scoreboard {
    /// With no entry.
    pub fn new() -> Self {
        let (mut worker, mut input, probe) =
            (crate::dataflow::lone_worker(), InputSession::new(), ProbeHandle::new());
        let changes = Rc::<RefCell<Vec<_>>>::default();
        let noted = changes.clone();
        worker.dataflow(|scope| {
            let buckets = input.to_collection(scope).reduce(worst_of_each);
            let cells = buckets.map(|((cell, _), worst)| ((cell, 0), worst)).reduce(worst_of_each);
            cells
                .inspect(move |&(record, _, count)| noted.borrow_mut().push((record, count)))
                .probe_with(&probe);
        });
        Self { input, probe, worker, changes, pending: 0, tallies: BTreeMap::new() }
    }

    /// Adds an entry.
    pub fn insert(&mut self, entry: Entry) {
        self.revise(entry, 1);
    }

    /// Takes back an entry that was added.
    pub fn retract(&mut self, entry: Entry) {
        self.revise(entry, -1);
    }

    /// By cell, for those that have had an entry.
    pub fn tallies(&mut self) -> &BTreeMap<usize, Tally> {
        self.settle();
        &self.tallies
    }

    /// The same, for good.
    pub fn into_tallies(mut self) -> BTreeMap<usize, Tally> {
        self.settle();
        self.tallies
    }

    fn revise(&mut self, Entry { cell, trace, verdict, margin }: Entry, count: isize) {
        let (margin, trace) = (margin.map_or(Margin::NONE, Margin::new), trace as u32);
        self.input.update(((cell as u32, trace / BUCKET), (verdict as u8, margin.0, trace)), count);
        self.pending += 1;
        if self.pending >= BATCH {
            self.settle();
        }
    }

    fn settle(&mut self) {
        if std::mem::take(&mut self.pending) == 0 {
            return;
        }
        let next = self.input.time() + 1;
        self.input.advance_to(next);
        self.input.flush();
        self.worker.step_while(|| self.probe.less_than(&next));

        // A record whose count falls is still the worst, unless another takes its place.
        for (((cell, _), (verdict, margin, trace)), count) in self.changes.take() {
            let (tally, verdict) = (self.tallies.entry(cell as usize).or_default(), usize::from(verdict));
            tally.counts[verdict] = tally.counts[verdict].wrapping_add_signed(count as i64);
            if count > 0 {
                tally.least[verdict] = (Margin(margin), trace);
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

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn revisions_give_what_recomputing_does(rounds in prop::collection::vec(prop::collection::vec(entry(), 0..12), 1..8)) {
            let (mut board, mut current) = (Scoreboard::new(), BTreeMap::new());
            for round in rounds {
                for entry in round {
                    current.insert((entry.cell, entry.trace), entry).into_iter().for_each(|old| board.retract(old));
                    board.insert(entry);
                }
                for (&cell, tally) in board.tallies() {
                    let entries = || current.values().filter(|entry| entry.cell == cell);
                    let counts = [0, 1, 2].map(|verdict| entries().filter(|it| it.verdict as usize == verdict).count() as u64);
                    let rank = |it: &&Entry| (2 - it.verdict as u8, it.margin.map_or(i64::MAX, |margin| Margin::new(margin).0));
                    let worst = entries().min_by_key(rank).map(|it| (it.verdict, it.trace, it.margin));
                    prop_assert_eq!((tally.counts, tally.worst()), (counts, worst));
                }
            }
        }
    }
}
