//! Repeats a formula's value at the instants of the samples.

use std::collections::VecDeque;

use tracegate_operators::{Time, Truth};

use super::Verdicts;
use crate::{Answer, Step};

#[derive(Default)]
pub(super) struct Marks {
    /// The instants after `through`, in order.
    waiting: VecDeque<Time>,
    /// The last instant with a final verdict, and that verdict.
    through: Option<Time>,
    current: Option<Answer>,
    settled: Vec<Step>,
    open: Vec<Step>,
}

impl Marks {
    #[inline]
    pub(super) fn add(&mut self, time: Time) {
        if Some(time) <= self.through {
        } else if self.waiting.back() < Some(&time) {
            self.waiting.push_back(time);
        } else if let Err(position) = self.waiting.binary_search(&time) {
            self.waiting.insert(position, time);
        }
    }

    /// `now` is the trace's latest instant.
    #[inline]
    pub(super) fn apply(&mut self, verdicts: Verdicts, now: Time) -> Verdicts<'_> {
        let is_certain = |step: &&Step| matches!(step.answer, Answer::Truth(Truth::True | Truth::False));
        let (certain, doubtful) = verdicts.open.split_at(verdicts.open.iter().take_while(is_certain).count());
        let through = match doubtful.first() {
            _ if certain.is_empty() => verdicts.through,
            Some(step) => Some(Time::from_nanos(step.time.nanos() - 1)),
            None => Some(now),
        };
        let fresh = verdicts.settled.iter().chain(certain).filter(|step| Some(step.time) > self.through);
        self.settled.clear();
        let count = self.waiting.iter().take_while(|&&time| Some(time) <= through).count();
        merge(fresh, self.waiting.drain(..count), &mut self.current, &mut self.settled);
        self.through = through.max(self.through);

        self.open.clear();
        if !doubtful.is_empty() {
            merge(doubtful.iter(), self.waiting.iter().copied(), &mut self.current.clone(), &mut self.open);
        }
        Verdicts { settled: &self.settled, through: self.through, open: &self.open }
    }
}

/// A step for each change and each mark. Marks before the formula's start have none.
#[inline]
fn merge<'a>(
    steps: impl Iterator<Item = &'a Step>,
    marks: impl Iterator<Item = Time>,
    current: &mut Option<Answer>,
    out: &mut Vec<Step>,
) {
    let mut marks = marks.peekable();
    for step in steps {
        while let Some(time) = marks.next_if(|&time| time < step.time) {
            out.extend(current.map(|answer| Step { time, answer }));
        }
        if marks.next_if_eq(&step.time).is_some() | (current.replace(step.answer) != Some(step.answer)) {
            out.push(*step);
        }
    }
    out.extend(marks.filter_map(|time| current.map(|answer| Step { time, answer })));
}
