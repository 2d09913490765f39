//! The latest steps of some nodes.

use std::collections::VecDeque;

use tracegate_operators::dataflow::Part;
use tracegate_operators::kernels::{Chunk, FOREVER, Interval, Margin};

use super::page::{Before, Line, Page};

/// Each slot's steps, from where they were last let go.
#[derive(Default)]
pub(super) struct History {
    pages: VecDeque<Page>,
    /// By slot.
    before: Vec<Before>,
    /// Roughly, in steps.
    pub(super) size: usize,
}

impl History {
    pub(super) fn push(&mut self, parts: &[Part]) {
        self.before.resize(parts.len(), Before::NOTHING);
        self.add(Page::Shared(parts.iter().map(|part| part.lanes[0].clone()).collect()));
    }

    fn add(&mut self, page: Page) {
        self.size += page.size();
        self.pages.push_back(page);
    }

    /// A chunk of the round that was pushed last, until the history is packed or cut.
    pub(super) fn latest(&self, slot: usize) -> &Chunk {
        let Some(Page::Shared(round)) = self.pages.back() else {
            unreachable!("a round has just been pushed")
        };
        &round[slot]
    }

    /// Copies the latest round if it is small, as those of a live run are.
    pub(super) fn pack(&mut self) {
        let Some(round) = self.pages.pop_back_if(|page| page.is_worth_copying()) else { return };
        let mut page = self.pages.pop_back_if(|page| page.has_room(&round)).unwrap_or(Page::EMPTY);
        self.size -= round.size() + page.size();
        page.append(&round);
        self.add(page);
    }

    /// Lets go of the pages that end before `time`, and of as many more as it takes to get down to
    /// `most` steps. The latest stays.
    pub(super) fn trim(&mut self, time: i64, most: usize) {
        while self.pages.len() > 1 && (self.size > most || self.pages[0].ends_before(time)) {
            self.cut_oldest(FOREVER);
        }
    }

    /// Lets go of the steps up to `time` wherever they are half of a page, even the latest.
    pub(super) fn cut(&mut self, time: i64) {
        while self.pages.front().is_some_and(|page| 2 * page.count_after(time) <= page.count_after(-1))
            && self.cut_oldest(time)
        {}
    }

    /// Lets go of as many pages as it takes to get down to `most` steps, even of the latest.
    pub(super) fn shed(&mut self, most: usize) {
        while self.size > most {
            self.cut_oldest(FOREVER);
        }
    }

    /// Says whether the whole page has gone.
    fn cut_oldest(&mut self, time: i64) -> bool {
        let page = &mut self.pages[0];
        self.size -= page.size();
        page.cut(time, &mut self.before);
        if page.count_after(-1) == 0 {
            return self.pages.pop_front().is_some();
        }
        self.size += page.size();
        false
    }

    /// A value's steps from `from` to `to`, as far as they are kept.
    pub(super) fn numbers(&self, slot: usize, from: i64, to: i64) -> Vec<(i64, f64)> {
        self.steps(slot, Line::Numbers, from, to)
    }

    /// The same for a formula.
    pub(super) fn intervals(&self, slot: usize, from: i64, to: i64) -> Vec<(i64, Interval)> {
        let [lower, upper] = [Line::Lower, Line::Upper].map(|line| self.steps(slot, line, from, to));
        zip(&lower, &upper, |lower, upper| Interval { lower: Margin::new(lower), upper: Margin::new(upper) })
    }

    fn steps(&self, slot: usize, line: Line, from: i64, to: i64) -> Vec<(i64, f64)> {
        let from = from.max(self.before[slot].time);
        if from > to {
            return Vec::new();
        }
        let mut steps = vec![(from, self.before[slot].value(line))];
        for page in &self.pages {
            if !page.read(slot, line, to, &mut steps) {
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
    // Mostly they are on one already.
    if a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0) {
        return a.iter().zip(b).map(|(a, b)| (a.0, join(a.1, b.1))).collect();
    }
    let (mut steps, mut i, mut j) = (Vec::with_capacity(a.len().max(b.len()) + 1), 0, 0);
    while i < a.len() || j < b.len() {
        let [in_a, in_b] = [a.get(i).map(|step| step.0), b.get(j).map(|step| step.0)];
        let time = in_a.unwrap_or(i64::MAX).min(in_b.unwrap_or(i64::MAX));
        i += usize::from(in_a == Some(time));
        j += usize::from(in_b == Some(time));
        if i > 0 && j > 0 {
            steps.push((time, join(a[i - 1].1, b[j - 1].1)));
        }
    }
    steps
}
