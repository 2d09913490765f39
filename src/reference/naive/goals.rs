//! Goals: given when one starts, a search forwards through the trace for what ends it.

use std::collections::BTreeSet;
use std::rc::Rc;

use tracegate_operators::Truth;
use tracegate_operators::goals::{State, Strategy, Tag};

use super::entity::History;
use super::formulas::Formulas;
use super::outcome::{Ending, Outcome};
use super::steps::{FOR_EVER, Memo, Steps};
use crate::program::{ClockTime, FormulaId, GoalId, GoalKind, Length, Program, Quantity};

/// The time that a goal has.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) start: i64,
    /// [`FOR_EVER`] if it has none.
    pub(super) deadline: i64,
    /// The trace's last instant.
    pub(super) last: i64,
}

impl Allowance {
    /// The last instant that counts.
    pub(super) fn limit(self) -> i64 {
        self.deadline.min(self.last)
    }

    pub(super) fn close(self) -> i64 {
        self.last + 1
    }

    /// How a goal ends that nothing has decided. If its time runs out, it completes if `success`.
    pub(super) fn run_out(self, success: bool) -> Ending {
        match self.deadline {
            FOR_EVER => Ending::decided(success, self.close(), "the trace ended"),
            deadline if deadline <= self.last => Ending::decided(success, deadline, "its time ran out"),
            _ => Ending::terminated(self.close(), "the trace ended before its deadline"),
        }
    }

    /// Completed at `time`, if that has come in time.
    fn complete(self, time: Option<i64>, reason: &'static str) -> Ending {
        let time = time.filter(|&time| time <= self.limit());
        time.map_or(self.run_out(false), |time| Ending::decided(true, time, reason))
    }
}

/// The goals of a program on one trace, at one point.
pub(super) struct Goals<'a> {
    pub(super) formulas: Formulas<'a>,
    pub(super) program: &'a Program,
    truths: Memo<FormulaId, Rc<Steps<Truth>>>,
    streams: Memo<&'a [FormulaId], Rc<Steps<Option<FormulaId>>>>,
    histories: Memo<&'a str, Rc<History>>,
}

impl<'a> Goals<'a> {
    pub(super) fn new(formulas: Formulas<'a>) -> Self {
        let program = formulas.values.program;
        Self {
            formulas,
            program,
            truths: Memo::default(),
            streams: Memo::default(),
            histories: Memo::default(),
        }
    }

    /// What becomes of a goal that starts at `within.start`, under a parent with that deadline.
    pub(super) fn run(&self, id: GoalId, within: Allowance) -> Outcome {
        let goal = &self.program.goals[id.0];
        let time = match self.nanos(goal.max_duration) {
            0 => within,
            most => Allowance { deadline: within.deadline.min(within.start + most), ..within },
        };
        let (mut children, mut reached) = (Vec::new(), Vec::new());
        let mut ending = match &goal.kind {
            GoalKind::Condition { conditions, tag, for_duration } => {
                self.condition(conditions, *tag, self.nanos(*for_duration), time)
            }
            GoalKind::Change { entity, for_duration } => time
                .complete(self.history(entity).change(time.start, self.nanos(*for_duration)), "it changed"),
            GoalKind::Waypoints { points } => {
                let reach = |from, &point: &FormulaId| {
                    self.first(point, Truth::True, 0, from, time.limit()).inspect(|&t| reached.push(t))
                };
                time.complete(points.iter().try_fold(time.start, reach), "every point was reached")
            }
            GoalKind::Stream { matches, strategy, x } => {
                self.stream(matches, *strategy, self.count(*x), time)
            }
            GoalKind::Stl { formula } => self.stl(*formula, time),
            GoalKind::Rate { entity, interval, tolerance, jitter, window } => {
                let steady = self.history(entity).steady(
                    time.start,
                    self.count(Some(*window)),
                    (self.nanos(*interval), self.nanos(*tolerance)),
                    jitter.map(|jitter| self.nanos(jitter)),
                );
                time.complete(steady, "its messages came at the wanted rate")
            }
            GoalKind::Latency { trigger, response, max_latency } => {
                match self.first(*trigger, Truth::True, 0, time.start, time.limit()) {
                    Some(t) => self.between(*response, t, t + self.nanos(*max_latency), time),
                    None => time.run_out(false),
                }
            }
            GoalKind::Deadline { when, after, by } => {
                let after = after.as_ref().map_or(time.start, |after| self.instant(after).max(time.start));
                self.between(*when, after, self.instant(by), time)
            }
            GoalKind::Complex { goals, algorithm, x } => {
                self.complex(goals, *algorithm, self.count(*x), time, &mut children)
            }
            GoalKind::Repeat { goal, times, fresh } => {
                self.repeat(*goal, self.count(Some(*times)), *fresh, time, &mut children)
            }
        };
        if ending.state == State::Completed
            && ending.time.min(time.last) - time.start < self.nanos(goal.min_duration)
        {
            ending = Ending::decided(false, ending.time, "it completed sooner than its min_duration");
        }
        Outcome { goal: id, life: Some((time.start, ending)), reached, children }
    }

    fn condition(&self, conditions: &[FormulaId], tag: Tag, duration: i64, time: Allowance) -> Ending {
        let has_been = |condition, truth, from| self.first(condition, truth, duration, from, time.limit());
        let decision = |&condition: &FormulaId| match tag {
            Tag::Enter | Tag::Avoid => has_been(condition, Truth::True, time.start),
            Tag::Stay => has_been(condition, Truth::False, time.start),
            Tag::Exit => has_been(
                condition,
                Truth::False,
                self.first(condition, Truth::True, 0, time.start, time.limit())?,
            ),
            _ => unreachable!("no goal has the tag {tag:?}"),
        };
        let wanted = matches!(tag, Tag::Enter | Tag::Exit);
        let reason = match tag {
            Tag::Enter | Tag::Avoid => "its condition was true",
            _ => "its condition was false",
        };
        let first = conditions.iter().filter_map(decision).min();
        first.map_or(time.run_out(!wanted), |t| Ending::decided(wanted, t, reason))
    }

    fn stream(&self, list: &'a [FormulaId], strategy: Strategy, x: usize, time: Allowance) -> Ending {
        let wanted = match strategy {
            Strategy::None => 0,
            Strategy::AtLeastOne | Strategy::JustOne => 1,
            Strategy::ExactlyX | Strategy::ExactlyXOrdered => x,
            _ => list.len(),
        };
        let (mut seen, mut count) = (BTreeSet::new(), 0);
        for (t, _, value) in self.listed_value(list).pieces(time.start, time.limit()) {
            let Some(value) = value else { continue };
            if !matches!(strategy, Strategy::AllOrdered | Strategy::ExactlyXOrdered) {
                seen.insert(*value);
                count = seen.len();
            } else if list[count] == *value {
                count += 1;
            } else if list[count..].contains(value) {
                count = 0;
            }
            if count > wanted {
                return Ending::decided(false, t, "too many of its values came");
            }
            if count == wanted && (wanted == list.len() || strategy == Strategy::AtLeastOne) {
                return Ending::decided(true, t, "its values came");
            }
        }
        time.run_out(count == wanted)
    }

    /// Which of its listed values a stream goal's signal has.
    fn listed_value(&self, list: &'a [FormulaId]) -> Rc<Steps<Option<FormulaId>>> {
        self.streams.get(list, || {
            let truths: Vec<_> = list.iter().map(|&value| (value, self.truth(value))).collect();
            let at =
                |t| truths.iter().find(|(_, truth)| *truth.at(t) == Truth::True).map(|&(value, _)| value);
            Rc::new(Steps::tabulate(truths.iter().flat_map(|(_, truth)| truth.instants()), at).merged())
        })
    }

    fn stl(&self, formula: FormulaId, time: Allowance) -> Ending {
        let end = time.start + self.formulas.horizon(formula);
        if time.deadline < end {
            return Ending::decided(
                false,
                time.deadline.min(time.close()),
                "its deadline is before its horizon",
            );
        }
        match *self.truth(formula).at(time.start) {
            Truth::Unknown if end > time.last => Ending::terminated(time.close(), "the trace ended too soon"),
            Truth::True => Ending::decided(true, end.min(time.close()), "its formula was true"),
            _ => Ending::decided(false, end.min(time.close()), "its formula was not true"),
        }
    }

    /// Completed at the first instant in `[from, by]` at which `condition` is true, or failed at `by`.
    fn between(&self, condition: FormulaId, from: i64, by: i64, time: Allowance) -> Ending {
        match self.first(condition, Truth::True, 0, from, by.min(time.limit())) {
            Some(t) => Ending::decided(true, t, "it happened in time"),
            None if by <= time.limit() => {
                Ending::decided(false, by.max(time.start), "it did not happen in time")
            }
            None => time.run_out(false),
        }
    }

    /// The first `t` for which `condition` has the truth `wanted` on all of `[t − duration, t]`,
    /// and that stretch lies within `[from, to]`.
    fn first(&self, condition: FormulaId, wanted: Truth, duration: i64, from: i64, to: i64) -> Option<i64> {
        let truth = self.truth(condition);
        let found =
            truth.pieces(from, to).find(|&(first, last, &truth)| truth == wanted && last - first >= duration);
        found.map(|(first, ..)| first + duration)
    }

    pub(super) fn truth(&self, id: FormulaId) -> Rc<Steps<Truth>> {
        self.truths.get(id, || Rc::new(self.formulas.over_time(id).map(|answer| answer.truth).merged()))
    }

    fn history(&self, entity: &'a str) -> Rc<History> {
        self.histories.get(entity, || Rc::new(History::new(&self.formulas.values, entity)))
    }

    /// A clock time as an instant, which is kept within reach of the trace.
    fn instant(&self, clock: &ClockTime) -> i64 {
        let origin = i128::from(self.formulas.values.trace.origin());
        let timestamp = match clock {
            ClockTime::At(timestamp) => *timestamp,
            ClockTime::OfDay(time, zone) => jiff::Timestamp::from_nanosecond(origin)
                .and_then(|first| zone.to_timestamp(zone.to_datetime(first).date().to_datetime(*time)))
                .expect("64 bits of nanoseconds are well within the calendar"),
        };
        (timestamp.as_nanosecond() - origin).clamp(-1, FOR_EVER.into()) as i64
    }

    fn nanos(&self, length: Length) -> i64 {
        length.nanos(self.formulas.values.point)
    }

    fn count(&self, quantity: Option<Quantity>) -> usize {
        quantity.map_or(0, |quantity| quantity.at(self.formulas.values.point) as usize)
    }
}
