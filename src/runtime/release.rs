//! Cuts a formula's value to the instants that have a verdict, and to its changes.

use std::collections::VecDeque;

use tracegate_operators::dataflow::Part;
use tracegate_operators::kernels::{Interval, Intervals, NEVER, Steps, View};
use tracegate_operators::{AtEnd, Time};

use crate::{Answer, Semantics, Step};

/// Where released steps go.
pub(crate) trait Outlet {
    fn add(&mut self, step: Step);

    /// Adds the steps after the first that differ from the one before, and gives the last one's time.
    fn add_changes(
        &mut self,
        semantics: Semantics,
        origin: i64,
        steps: View<impl Copy + Into<Interval>>,
    ) -> Option<i64> {
        add_each_change(self, semantics, origin, steps)
    }
}

pub(crate) fn add_each_change(
    out: &mut (impl Outlet + ?Sized),
    semantics: Semantics,
    origin: i64,
    steps: View<impl Copy + Into<Interval>>,
) -> Option<i64> {
    let (mut steps, mut given) = (semantics.read_all(steps), None);
    let (_, mut current) = steps.next()?;
    for (time, answer) in steps {
        if answer != current {
            (given, current) = (Some(time), answer);
            out.add(Step { time: Time::from_nanos(origin + time), answer });
        }
    }
    given
}

impl Outlet for Vec<Step> {
    #[inline]
    fn add(&mut self, step: Step) {
        self.push(step);
    }
}

/// Times count from `origin`, except in `out`.
#[derive(Clone, Debug)]
pub(crate) struct Releaser<O = Vec<Step>> {
    /// How long before the last instant the verdicts end.
    delay: i64,
    pub(crate) origin: i64,
    /// The trace's latest instant.
    pub(crate) now: i64,
    /// The formula's start.
    pub(crate) start: i64,
    /// The steps that have been released. The caller clears it.
    pub(crate) out: O,
    /// All up to here has been released.
    through: i64,
    /// The value at `through`, and when it was given, if it was.
    current: Option<Answer>,
    given: Option<i64>,
    /// The steps after `through`.
    waiting: VecDeque<(i64, Answer)>,
    intervals: Intervals,
}

impl<O: Outlet> Releaser<O> {
    pub(crate) fn new(semantics: Semantics, at_end: AtEnd, horizon: i64, out: O) -> Self {
        Self {
            delay: if semantics.is_delayed() && at_end == AtEnd::Unknown { horizon } else { 0 },
            origin: 0,
            now: -1,
            start: NEVER,
            out,
            through: -1,
            current: None,
            given: None,
            waiting: VecDeque::new(),
            intervals: Intervals::default(),
        }
    }

    /// The last instant that has a final verdict.
    #[inline]
    pub(crate) fn through(&self) -> Option<Time> {
        self.given.map(|_| Time::from_nanos(self.origin + self.through))
    }

    /// Takes the next steps of a value that is final up to `through`, and releases what it can.
    #[inline(always)]
    pub(crate) fn release(&mut self, steps: impl Iterator<Item = (i64, Answer)>, through: i64) {
        self.through = through.min(self.now - self.delay).max(self.through);
        let through = self.through;
        while let Some((time, answer)) = self.waiting.pop_front_if(|(time, _)| *time <= through) {
            self.pass(time, answer);
        }
        for (time, answer) in steps {
            if time <= through { self.pass(time, answer) } else { self.waiting.push_back((time, answer)) }
        }
        if self.given.is_none() && self.start <= through {
            self.give(self.start);
        }
    }

    /// Takes a round of a formula in a dataflow.
    pub(crate) fn release_part(&mut self, semantics: Semantics, Part { round, lanes }: &Part) {
        (self.origin, self.now, self.start) = (round.origin, round.clock.now, lanes[0].start);
        if let Some(exact) = self.intervals.exact(&lanes[0].settled) {
            return self.release_piece(semantics, exact);
        }
        let mut steps = Steps::default();
        self.intervals.step(&lanes[0].settled, &mut steps);
        self.release_piece(semantics, steps.view());
    }

    /// As [`Self::release`], but quicker on a long piece.
    fn release_piece(&mut self, semantics: Semantics, mut steps: View<impl Copy + Into<Interval>>) {
        if let [first, ..] = *steps.times
            && self.start <= first
            && first <= self.now - self.delay
        {
            let due = { steps }.take(self.now - self.delay);
            self.release(semantics.read_all(steps.take(first)), first);
            self.given = self.out.add_changes(semantics, self.origin, due).or(self.given);
            self.current = semantics.read_all(due).next_back().map(|(_, answer)| answer);
            steps.take(due.through);
        }
        self.release(semantics.read_all(steps), steps.through);
    }

    /// Adds the step at the last instant that has a verdict. All must have been released.
    pub(crate) fn finish(&mut self) {
        if self.given.is_some_and(|given| given < self.through) {
            self.give(self.through);
        }
    }

    /// Lists in `open`, which is empty, the value from after what is final up to the latest instant.
    /// What it gives takes the steps that the value goes on with.
    #[inline(always)]
    pub(crate) fn peek(&self, open: &mut Vec<Step>) -> impl FnMut(i64, Answer) {
        let (first, now, origin) = (self.start.max(self.through + 1), self.now, self.origin);
        let mut add = move |time: i64, answer| {
            if time <= first {
                open.clear();
            }
            if time.max(first) <= now && open.last().is_none_or(|last| last.answer != answer) {
                open.push(Step { time: Time::from_nanos(origin + time.max(first)), answer });
            }
        };
        self.current.into_iter().for_each(|answer| add(first, answer));
        self.waiting.iter().for_each(|&(time, answer)| add(time, answer));
        add
    }

    #[inline(always)]
    fn pass(&mut self, time: i64, answer: Answer) {
        if self.given.is_none() && self.start < time {
            self.give(self.start);
        }
        if self.current.replace(answer) != Some(answer) && self.given.is_some() {
            self.give_answer(time, answer);
        }
    }

    #[inline(always)]
    fn give(&mut self, time: i64) {
        self.give_answer(time, self.current.expect("a step function has a value from its first instant"));
    }

    #[inline(always)]
    fn give_answer(&mut self, time: i64, answer: Answer) {
        self.given = Some(time);
        self.out.add(Step { time: Time::from_nanos(self.origin + time), answer });
    }
}
