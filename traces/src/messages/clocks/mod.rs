//! Messages whose time is in their payloads: which stamps are believed, and which are late.
//!
//! In a live run a message is held until one has been seen that is more than `lateness` after it.
//! One of the very same instant may come until then, which is how two devices share a simulator's
//! clock. Where the traces sort their updates instead, nothing is held here, and nothing is late.

mod clock;
mod jumps;
mod placing;
mod voice;
mod zeros;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use clock::Clock;
use jumps::{Jumps, Suspect, is_ahead};
use voice::Voice;
use zeros::Zeros;

use super::reorder::Reorder;
use super::traces::Traces;
use super::update::{Target, Update};
use crate::Cause;
use crate::error::quote;
use crate::time::seconds;

/// So many rising stamps in a row from far behind show a clock that was reset: where they are late,
/// and where they are sorted, since a log may be in any order.
const RESET_MESSAGES: [u32; 2] = [2, 20];

/// So many steps between stamps give the usual one.
const USUAL_OF_STEPS: usize = 100;

/// How stamps are treated.
#[derive(Clone, Copy, Default)]
pub(super) struct Rules {
    pub(super) lateness: i64,
    pub(super) max_jump: Option<i64>,
    pub(super) is_shared: bool,
    /// Whether the messages are a log's, and so were never judged as they came.
    pub(super) is_log: bool,
}

/// A message with a stamp.
#[derive(Clone, Copy)]
pub(super) struct Stamped {
    pub(super) target: Target,
    pub(super) source: usize,
    pub(super) time: i64,
    pub(super) arrival: i64,
    /// The run's odometer when it arrived.
    pub(super) reading: i64,
    /// Whether it came too late when it was recorded.
    pub(super) was_late: bool,
    /// Whether its stamp has seconds and nanoseconds.
    pub(super) has_parts: bool,
    /// Whether its stamp is a number that was taken for seconds.
    pub(super) is_assumed: bool,
}

/// What came of the messages since this was last taken, besides their own lateness.
#[derive(Default)]
pub(super) struct News {
    /// The suspects that were believed, but were late by then.
    pub(super) late: u64,
    /// The messages whose stamps were not believed, and what is wrong with the first.
    pub(super) refused: u64,
    pub(super) flaw: Option<String>,
    /// The run's first reset of a clock.
    pub(super) reset: Option<String>,
    /// Whether a message was late because its clock had been reset.
    pub(super) is_after_reset: bool,
}

/// What is kept for one target.
#[derive(Default)]
struct Line {
    /// With a shared clock, only the fleet's line has these two.
    clock: Option<Clock>,
    jumps: Jumps,
    /// By source.
    voices: BTreeMap<usize, Voice>,
    reorder: Reorder,
    has_reset: bool,
}

#[derive(Default)]
pub(super) struct Clocks {
    rules: Rules,
    is_sorted: bool,
    /// The fleet's, and then each trace's.
    lines: Vec<Line>,
    /// With a shared clock: the times at which traces hold something.
    due: BinaryHeap<Reverse<(i64, usize)>>,
    held_bytes: usize,
    /// How far time has moved on any clock.
    pub(super) odometer: i64,
    zeros: Zeros,
    steps: Vec<i64>,
    has_reset: bool,
    /// Whether messages were judged early, for want of memory.
    pub(super) has_hurried: bool,
    pub(super) news: News,
}

fn slot(target: Target) -> usize {
    target.map_or(0, |index| index + 1)
}

impl Clocks {
    pub(super) fn new(rules: Rules, traces: &Traces) -> Self {
        let rules = Rules { is_shared: rules.is_shared && traces.is_fleet, ..rules };
        Self { rules, is_sorted: traces.sorter.is_some(), lines: vec![Line::default()], ..Self::default() }
    }

    fn grow(&mut self, traces: &Traces) {
        if self.lines.len() <= traces.all.len() {
            self.lines.resize_with(traces.all.len() + 1, Line::default);
        }
    }

    /// Whether all the traces of a fleet have one clock.
    pub(super) fn is_shared(&self) -> bool {
        self.rules.is_shared
    }

    /// The line that has the target's clock.
    fn timekeeper(&self, target: Target) -> usize {
        if self.rules.is_shared { 0 } else { slot(target) }
    }

    fn clock(&self, target: Target) -> Option<&Clock> {
        self.lines.get(self.timekeeper(target))?.clock.as_ref()
    }

    /// Whether what the fleet shares is timed once. If not, it is timed by each trace's own clock.
    fn is_fleet_a_target(&self) -> bool {
        self.is_sorted || self.rules.is_shared
    }

    /// Takes a message, and says whether it was late for any trace, and whether for all.
    #[inline]
    pub(super) fn take(&mut self, traces: &mut Traces, message: Stamped, update: &Update) -> (bool, bool) {
        self.grow(traces);
        if message.target.is_some() || self.is_fleet_a_target() {
            let is_late = self.vet(traces, message, update);
            return (is_late, is_late);
        }
        traces.share(Some(message.time), update);
        let all = traces.indices(None);
        let late =
            all.filter(|&index| self.vet(traces, Stamped { target: Some(index), ..message }, update)).count();
        (late > 0, late > 0 && late == traces.all.len())
    }

    /// Says whether it was late.
    #[inline]
    fn vet(&mut self, traces: &mut Traces, message: Stamped, update: &Update) -> bool {
        if self.rules.is_log {
            if message.time == 0 {
                if let Some(is_time) = self.zeros.judge(message, update) {
                    self.settle_zero(traces, message, update, is_time);
                }
                return false;
            }
            if self.zeros.see(message.time) {
                self.settle_zeros(traces);
            }
        }
        let Some(max_jump) = self.rules.max_jump else { return self.admit(traces, message, update) };
        let (timekeeper, mut refused) = (self.timekeeper(message.target), None);
        let Line { jumps, clock, .. } = &mut self.lines[timekeeper];
        if !jumps.is_empty() {
            let ruling = jumps.rule(&message, clock.as_ref(), max_jump);
            refused = ruling.refused.as_ref().map(|suspect| suspect.message.time);
            ruling.believed.into_iter().for_each(|suspect| self.settle(traces, suspect, true));
            ruling.refused.into_iter().for_each(|suspect| self.settle(traces, suspect, false));
        }
        if self.clock(message.target).is_none_or(|clock| is_ahead(&message, clock, max_jump)) {
            self.lines[timekeeper].jumps.suspect(message, update, refused);
            return false;
        }
        self.admit(traces, message, update)
    }

    fn settle(&mut self, traces: &mut Traces, suspect: Suspect, is_believed: bool) {
        let Suspect { message, update, losses, .. } = suspect;
        if is_believed {
            let is_late = self.admit(traces, message, &update);
            self.news.late += u64::from(is_late);
        } else {
            let why = "that is far from the other messages' times, and that its next message does not follow; if \
                it is right, raise `max_jump` under [live]";
            self.refuse(traces, &message, why);
        }
        losses.into_iter().for_each(|(loss, heard)| self.place_untimed(traces, message.target, &loss, heard));
    }

    fn settle_zeros(&mut self, traces: &mut Traces) {
        for (message, update, is_time) in self.zeros.take() {
            self.settle_zero(traces, message, &update, is_time);
        }
    }

    fn settle_zero(&mut self, traces: &mut Traces, message: Stamped, update: &Update, is_time: bool) {
        if is_time {
            self.admit(traces, message, update);
        } else {
            self.refuse(traces, &message, "that was never set");
        }
    }

    /// Leaves out a message whose stamp is of no use.
    #[cold]
    fn refuse(&mut self, traces: &mut Traces, message: &Stamped, why: &str) {
        let name = quote(&traces.routes.sources[message.source].name);
        let flaw = format!("a message of {name} has a time, {} s, {why}", seconds(message.time));
        for index in traces.indices(message.target) {
            traces.all[index].tally.drop_one(&flaw);
        }
        self.news.refused += 1;
        self.news.flaw.get_or_insert(flaw);
        let loss = traces.loss(message.source, Cause::Untimed);
        self.place_untimed(traces, message.target, &loss, message.arrival);
    }

    /// Takes a message whose stamp is believed, and says whether it is late.
    #[inline]
    fn admit(&mut self, traces: &mut Traces, message: Stamped, update: &Update) -> bool {
        let Stamped { target, source, time, arrival, .. } = message;
        let (Rules { lateness, max_jump, is_log, .. }, clock) = (self.rules, self.clock(target));
        let is_far_behind = clock
            .zip(max_jump)
            .is_some_and(|(clock, max_jump)| clock.frontier.saturating_sub(time) > max_jump);
        let is_late =
            !self.is_sorted && (message.was_late || clock.is_some_and(|clock| time < clock.frontier));
        if !is_late && clock.is_some_and(|clock| !clock.can_span(time)) {
            self.refuse(traces, &message, "that is over 100 years from another");
            return false;
        }
        let voice = self.lines[slot(target)].voices.entry(source).or_default();
        let (before, needed) = (voice.latest, RESET_MESSAGES[usize::from(is_log)]);
        let step_back = voice.step_back(time, if is_log { 0 } else { lateness }, needed);
        if let Some(step) = step_back {
            self.report_reset(traces, &message, step);
        }
        if is_late {
            // Such a stamp says nothing of when the message was really sent.
            let is_astray = is_far_behind || step_back.is_some() || time == 0;
            self.leave_out(traces, &message, update, before.filter(|_| is_astray));
            return true;
        }
        if is_far_behind {
            self.refuse(traces, &message, "that is more than `max_jump` behind its clock");
            return false;
        }
        let timekeeper = self.timekeeper(target);
        match &mut self.lines[timekeeper].clock {
            Some(clock) => clock.see(time, arrival, lateness, &mut self.odometer),
            none => *none = Some(Clock::new(time, arrival, lateness, message.reading)),
        }
        let voice = self.lines[slot(target)].voices.entry(source).or_default();
        (voice.latest, voice.heard) = (before.max(Some(time)), Some((arrival, self.odometer)));
        if message.is_assumed && self.steps.len() < USUAL_OF_STEPS {
            self.steps.extend(before.map(|before| time.saturating_sub(before)).filter(|&step| step > 0));
        }
        self.place(traces, target, time, update);
        false
    }

    /// Rules on the messages that still wait for another, as none will come.
    pub(super) fn close(&mut self, traces: &mut Traces) {
        self.grow(traces);
        self.settle_zeros(traces);
        for line in 0..self.lines.len() {
            let suspects = self.lines[line].jumps.take();
            self.settle_last(traces, line, suspects);
        }
    }

    /// The same for one trace.
    pub(super) fn close_trace(&mut self, traces: &mut Traces, index: usize) {
        self.grow(traces);
        let line = self.timekeeper(Some(index));
        let suspects = self.lines[line].jumps.take_of(index);
        self.settle_last(traces, line, suspects);
    }

    fn settle_last(&mut self, traces: &mut Traces, line: usize, mut suspects: Vec<Suspect>) {
        // Where no clock has begun, each stamp contradicts those before it, and the last stands.
        if self.lines[line].clock.is_none() {
            suspects.reverse();
        }
        for suspect in suspects {
            let is_near = |clock: &Clock| {
                let distance = suspect.message.time.abs_diff(clock.latest);
                self.rules.max_jump.is_some_and(|max_jump| distance <= max_jump.unsigned_abs())
            };
            let is_believed = self.lines[line].clock.as_ref().is_none_or(is_near);
            self.settle(traces, suspect, is_believed);
        }
    }

    /// Follows [`Traces::remove`], for a trace that has been closed.
    pub(super) fn remove(&mut self, index: usize) {
        self.lines.swap_remove(index + 1);
        let (last, line) = (self.lines.len() - 1, self.timekeeper(Some(index)));
        self.lines.get_mut(line).into_iter().for_each(|line| line.jumps.move_trace(last, index));
        let others = self.due.drain().filter(|due| due.0.1 != index);
        self.due =
            others.map(|Reverse((time, at))| Reverse((time, if at == last { index } else { at }))).collect();
    }

    /// The latest stamp of `source` that has been judged. What a fleet shares goes by any one trace.
    pub(super) fn latest_of(&self, target: Target, source: usize) -> i64 {
        let line = self.lines.get(if self.is_fleet_a_target() { slot(target) } else { slot(target).max(1) });
        line.and_then(|line| line.voices.get(&source)?.latest).unwrap_or(i64::MIN)
    }

    /// Whether any message of `source` had a stamp that was of use.
    pub(super) fn has_stamps(&self, source: usize) -> bool {
        self.lines.iter().any(|line| line.voices.get(&source).is_some_and(|voice| voice.latest.is_some()))
    }

    /// The usual step between stamps that were taken for seconds.
    pub(super) fn assumed_step(&self) -> Option<i64> {
        let mut steps = self.steps.clone();
        steps.sort_unstable();
        steps.get(steps.len() / 2).copied()
    }
}
