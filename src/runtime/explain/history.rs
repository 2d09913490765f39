//! The latest chunks of some nodes.

use std::collections::VecDeque;
use std::rc::Rc;

use tracegate_operators::dataflow::Part;
use tracegate_operators::kernels::{Chunk, Interval, View};

/// What a chunk costs beyond its steps, in steps.
const OVERHEAD: usize = 24;

/// For each round, a chunk for each slot.
#[derive(Default)]
pub(super) struct History {
    rounds: VecDeque<Vec<Rc<[Chunk]>>>,
    /// For each slot, the last instant of what has been let go, and the values there.
    before: Vec<(i64, Interval, f64)>,
    /// Roughly, in steps.
    pub(super) size: usize,
}

fn size(round: &[Rc<[Chunk]>]) -> usize {
    round
        .iter()
        .map(|lanes| OVERHEAD + lanes[0].numbers.times.len() + lanes[0].settled.lower().times.len())
        .sum()
}

fn reach(chunk: &Chunk) -> i64 {
    chunk.numbers.through.max(chunk.settled.lower().through).max(chunk.settled.upper().through)
}

impl History {
    pub(super) fn push(&mut self, parts: &[Part]) {
        self.before.resize(parts.len(), (0, Interval::UNKNOWN, f64::NAN));
        self.rounds.push_back(parts.iter().map(|part| part.lanes.clone()).collect());
        self.size += size(&self.rounds[self.rounds.len() - 1]);
    }

    pub(super) fn latest(&self, slot: usize) -> &Chunk {
        &self.rounds[self.rounds.len() - 1][slot][0]
    }

    /// Lets go of the rounds that end before `time`, and of as many more as it takes to get down to
    /// `most` steps. The latest stays.
    pub(super) fn trim(&mut self, time: i64, most: usize) {
        while self.rounds.len() > 1
            && let Some(round) = self
                .rounds
                .pop_front_if(|round| self.size > most || round.iter().all(|lanes| reach(&lanes[0]) < time))
        {
            self.size -= size(&round);
            for ((through, interval, number), lanes) in self.before.iter_mut().zip(round) {
                *through = reach(&lanes[0]);
                *interval = lanes[0].settled.at(i64::MAX, *interval);
                *number = lanes[0].numbers.view().last_or(*number);
            }
        }
    }

    /// A value's steps from `from` to `to`, as far as they are kept.
    pub(super) fn numbers(&self, slot: usize, from: i64, to: i64) -> Vec<(i64, f64)> {
        self.steps(slot, (from, to), self.before[slot].2, |chunk| chunk.numbers.view())
    }

    /// The same for a formula.
    pub(super) fn intervals(&self, slot: usize, from: i64, to: i64) -> Vec<(i64, Interval)> {
        let Interval { lower, upper } = self.before[slot].1;
        let lower = self.steps(slot, (from, to), lower, |chunk| chunk.settled.lower());
        let upper = self.steps(slot, (from, to), upper, |chunk| chunk.settled.upper());
        zip(&lower, &upper, |lower, upper| Interval { lower, upper })
    }

    fn steps<V: Copy>(
        &self,
        slot: usize,
        (from, to): (i64, i64),
        before: V,
        of: impl Fn(&Chunk) -> View<V>,
    ) -> Vec<(i64, V)> {
        let from = from.max(self.before[slot].0);
        if from > to {
            return Vec::new();
        }
        let mut steps = vec![(from, before)];
        for round in &self.rounds {
            let mut rest = of(&round[slot][0]);
            steps[0].1 = rest.take(from).last_or(steps[0].1);
            let within = rest.take(to);
            steps.extend(within.times.iter().copied().zip(within.values.iter().copied()));
            if rest.through >= to {
                break;
            }
        }
        steps
    }
}

/// Two step functions on one time axis, from where both have begun.
pub(crate) fn zip<A: Copy, B: Copy, C>(
    a: &[(i64, A)],
    b: &[(i64, B)],
    join: impl Fn(A, B) -> C,
) -> Vec<(i64, C)> {
    let (mut steps, mut i, mut j) = (Vec::with_capacity(a.len().max(b.len())), 0, 0);
    while let Some(time) = a.get(i).map(|step| step.0).into_iter().chain(b.get(j).map(|step| step.0)).min() {
        i += usize::from(a.get(i).is_some_and(|step| step.0 == time));
        j += usize::from(b.get(j).is_some_and(|step| step.0 == time));
        if i > 0 && j > 0 {
            steps.push((time, join(a[i - 1].1, b[j - 1].1)));
        }
    }
    steps
}
