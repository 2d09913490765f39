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
    #[inline(always)]
    pub(super) fn apply<'a>(&'a mut self, verdicts: Verdicts<'a>, now: Time) -> Verdicts<'a> {
        // A change at the only mark that is due needs nothing added.
        if let Verdicts { settled: [step], through, open: [] } = verdicts
            && through == Some(step.time)
            && self.waiting.pop_front_if(|time| *time == step.time).is_some()
        {
            (self.through, self.current) = (through, Some(step.answer));
            return verdicts;
        }
        self.add_steps(verdicts, now)
    }

    fn add_steps(&mut self, verdicts: Verdicts, now: Time) -> Verdicts<'_> {
        let is_certain = |step: &&Step| matches!(step.answer, Answer::Truth(Truth::True | Truth::False));
        let (certain, doubtful) = verdicts.open.split_at(verdicts.open.iter().take_while(is_certain).count());
        let through = match doubtful.first() {
            _ if certain.is_empty() => verdicts.through,
            Some(step) => Some(Time::from_nanos(step.time.nanos() - 1)),
            None => Some(now),
        };
        self.settled.clear();
        if let Some(through) = through {
            let fresh = verdicts.settled.iter().chain(certain).filter(|step| Some(step.time) > self.through);
            let marks = |limit| self.waiting.pop_front_if(|time| *time <= limit);
            merge(fresh, marks, through, &mut self.current, &mut self.settled);
            self.through = Some(through).max(self.through);
        }

        self.open.clear();
        if !doubtful.is_empty() {
            let mut waiting = self.waiting.iter().copied().peekable();
            let marks = |limit| waiting.next_if(|&time| time <= limit);
            merge(doubtful.iter(), marks, now, &mut self.current.clone(), &mut self.open);
        }
        Verdicts { settled: &self.settled, through: self.through, open: &self.open }
    }
}

/// A step for each change and each mark up to `last`. Marks before the formula's start have none.
///
/// `marks` gives the next one, unless that is after the instant asked for.
#[inline(always)]
fn merge<'a>(
    steps: impl Iterator<Item = &'a Step>,
    mut marks: impl FnMut(Time) -> Option<Time>,
    last: Time,
    current: &mut Option<Answer>,
    out: &mut Vec<Step>,
) {
    let repeat = |time, current: &Option<Answer>, out: &mut Vec<Step>| {
        if let Some(answer) = *current {
            out.push(Step { time, answer });
        }
    };
    for step in steps {
        let mut mark = marks(step.time);
        while let Some(time) = mark.filter(|&time| time < step.time) {
            repeat(time, current, out);
            mark = marks(step.time);
        }
        if mark.is_some() || *current != Some(step.answer) {
            out.push(*step);
        }
        *current = Some(step.answer);
    }
    while let Some(time) = marks(last) {
        repeat(time, current, out);
    }
}
