//! The `stream` goal.

use std::rc::Rc;

use super::{Scene, Search};
use crate::Truth;
use crate::goals::{Ending, Progress, Strategy};

/// Counts the listed values that a signal takes.
pub(super) struct Tally {
    values: Rc<[usize]>,
    strategy: Strategy,
    wanted: usize,
    count: usize,
    /// By position in the list.
    seen: Vec<bool>,
    /// The position of the value that the signal has just before the cursor.
    current: Option<usize>,
}

impl Tally {
    pub(super) fn new(values: Rc<[usize]>, strategy: Strategy, x: usize) -> Self {
        let wanted = match strategy {
            Strategy::All | Strategy::AllOrdered => values.len(),
            Strategy::None => 0,
            Strategy::AtLeastOne | Strategy::JustOne => 1,
            Strategy::ExactlyX | Strategy::ExactlyXOrdered => x,
            _ => unreachable!("every strategy is named above"),
        };
        Self { seen: vec![false; values.len()], values, strategy, wanted, count: 0, current: None }
    }

    /// Counts a value, given by its first position in the list.
    fn arrive(&mut self, position: usize) {
        if matches!(self.strategy, Strategy::AllOrdered | Strategy::ExactlyXOrdered) {
            match self.values[self.count..].iter().position(|&value| value == self.values[position]) {
                Some(0) => self.count += 1,
                Some(_) => self.count = 0,
                None => {}
            }
        } else if !std::mem::replace(&mut self.seen[position], true) {
            self.count += 1;
        }
    }
}

impl Search for Tally {
    fn advance(&mut self, scene: &mut Scene, cursor: &mut i64, limit: i64) -> Option<Ending> {
        let (from, to) = (*cursor, scene.stride(&self.values, *cursor, limit));
        if to < from {
            return None;
        }
        let mut visits = Vec::new();
        for (position, &value) in self.values.iter().enumerate() {
            let held = scene.track(value).stretches(from, to).filter(|stretch| stretch.truth == Truth::True);
            visits.extend(held.map(|stretch| (stretch.first, position, stretch.last)));
        }
        visits.sort_unstable();
        visits.dedup_by_key(|&mut (first, ..)| first);

        let completes_early = self.wanted == self.values.len() || self.strategy == Strategy::AtLeastOne;
        for &(first, position, _) in &visits {
            if first > from || self.current != Some(position) {
                self.arrive(position);
                if self.count > self.wanted || (self.count == self.wanted && completes_early) {
                    return Some(Ending::decided(self.is_content(), first, self.progress()));
                }
            }
        }
        self.current = visits.last().filter(|&&(.., last)| last == to).map(|&(_, position, _)| position);
        *cursor = to + 1;
        None
    }

    fn progress(&self) -> Progress {
        Progress::Count(self.count)
    }

    fn is_content(&self) -> bool {
        self.count == self.wanted
    }
}
