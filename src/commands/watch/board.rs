//! Keeps a judge's status, and decides which of its findings are announced.

use std::sync::Arc;

use tracegate_traces::messages::Timing;

use super::checkpoint::Past;
use super::dashboard::Dashboard;
use super::judge::Task;
use super::standing::marks::{Line, Mark, Marks, Subject};
use super::standing::prints::Prints;
use super::status::{Status, TraceStatus};
use super::{Counts, Event, Stopper};
use crate::error::Result;
use crate::program::Program;
use crate::runtime::{Notice, timers};
use crate::{Run, Verdict};

/// What reaches the caller's thread.
pub(super) enum Word {
    /// With the line that says that it has been announced, if the run keeps marks.
    Event(Event, Option<Line>),
    Line(Line),
    Ended(Result<Ended>),
}

/// A run's traces, and what they were judged by.
pub(super) struct Ended {
    pub(super) program: Arc<Program>,
    pub(super) runs: Vec<Run>,
    pub(super) counts: Counts,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The judge reads the recording. Only what the marks show to have been missed is announced.
    CatchingUp,
    Live,
    /// The traces are being closed only to get their results.
    Suspended,
}

/// Those that act on what is announced, besides the caller.
#[derive(Clone)]
pub(super) struct Audience {
    pub(super) dashboard: Option<Arc<Dashboard>>,
    pub(super) stopper: Stopper,
    pub(super) fail_fast: bool,
}

pub(crate) struct Board {
    pub(crate) status: Status,
    phase: Phase,
    pub(super) audience: Option<Audience>,
    /// Whether a pass waits for the end, until when a late message can put it in doubt.
    withholds: bool,
    /// Those of a run that can be resumed.
    marks: Option<Marks>,
    /// By check: its name and fingerprint, and whether the marks are about it.
    checks: Vec<(String, String)>,
    is_marked: Vec<bool>,
}

impl Board {
    /// One that announces nothing.
    pub(super) fn mute(program: &Arc<Program>) -> Self {
        let status = Status { program: program.clone(), traces: Vec::new(), departed: Default::default() };
        let (checks, is_marked) = Default::default();
        Self {
            status,
            phase: Phase::CatchingUp,
            audience: None,
            withholds: false,
            marks: None,
            checks,
            is_marked,
        }
    }

    /// One for a run that cannot be resumed.
    pub(super) fn plain(task: &Task) -> Self {
        Self { withholds: task.timing != Timing::Arrival, ..Self::mute(&task.program) }
    }

    /// One for a run that can. It is mute until it has marks.
    pub(super) fn marking(task: &Task) -> Self {
        Self { checks: Prints::of_checks(&task.program, task.ties), ..Self::plain(task) }
    }

    pub(super) fn checks(&self) -> Line {
        Line::Checks(self.checks.clone())
    }

    pub(super) fn take_marks(&mut self, mut marks: Marks) {
        let marked = foldhash::HashSet::from_iter(marks.checks.iter().flatten());
        self.is_marked = self.checks.iter().map(|check| marked.contains(check)).collect();
        marks.marks.values_mut().for_each(|mark| mark.floor = mark.latest);
        self.marks = Some(marks);
    }

    pub(super) fn give_marks(&mut self) -> Marks {
        self.marks.take().expect("only a run that can be resumed is reloaded")
    }

    pub(crate) fn is_catching_up(&self) -> bool {
        self.phase == Phase::CatchingUp
    }

    pub(super) fn suspend(&mut self) {
        self.phase = Phase::Suspended;
    }

    fn dashboard(&self) -> Option<&Dashboard> {
        self.audience.as_ref()?.dashboard.as_deref()
    }

    /// Takes note of the next trace.
    pub(super) fn begin(&mut self, key: Option<String>, origin: i64, past: Option<Past>) {
        self.status.departed.remove(&(key.clone(), origin));
        let mut trace = TraceStatus::new(&self.status.program, key, origin);
        past.iter().for_each(|past| past.seed(&mut trace));
        trace.past = past.map(Box::new);
        self.status.traces.push(trace);
        self.dashboard()
            .filter(|_| !self.is_catching_up())
            .inspect(|dashboard| dashboard.begin(&self.status));
    }

    /// Takes a notice in, and gives what is to be said of it.
    pub(super) fn hear(&mut self, trace: usize, notice: Notice) -> Vec<Word> {
        let (mut words, status) = (Vec::new(), &self.status.traces[trace]);
        let notice = match &status.past {
            Some(past) => past.sift(notice, status),
            None => Some(notice),
        };
        let Some(notice) = notice else { return words };
        match notice {
            Notice::Closed(ref findings) => {
                for (scenario, result) in findings.scenarios.iter().cloned().enumerate() {
                    if self.status.traces[trace].scenarios[scenario].is_withheld {
                        words.extend(self.announce(trace, &Notice::ScenarioEnded { scenario, result }));
                    }
                }
                if self.phase != Phase::Suspended {
                    self.status.note(trace, &notice);
                }
            }
            _ if self.phase == Phase::Suspended => {}
            Notice::ScenarioEnded { scenario, ref result }
                if self.withholds && result.verdict == Verdict::Satisfied =>
            {
                let status = &mut self.status.traces[trace].scenarios[scenario];
                (status.has_ended, status.is_withheld) = (true, true);
                self.dashboard()
                    .filter(|_| !self.is_catching_up())
                    .inspect(|it| it.note(&self.status, trace, &notice));
            }
            _ => {
                words.extend(self.announce(trace, &notice));
                self.dashboard()
                    .filter(|_| !words.is_empty())
                    .inspect(|it| it.note(&self.status, trace, &notice));
            }
        }
        let has_failed =
            |word: &Word| matches!(word, Word::Event(event, _) if event.failure() == Some(false));
        self.stop_if(words.iter().any(has_failed));
        words
    }

    /// Ends the run if that is due. A fleet may always gain a key, and so has no last scenario.
    fn stop_if(&self, has_failed: bool) {
        let (Status { program, traces, .. }, Some(audience)) = (&self.status, &self.audience) else { return };
        let have_ended = |trace: &TraceStatus| {
            !trace.scenarios.is_empty() && trace.scenarios.iter().all(|it| it.has_ended)
        };
        let is_over = program.properties.is_empty()
            && traces.first().is_some_and(have_ended)
            && !timers::is_fleet(&program.entities);
        if (audience.fail_fast && has_failed) || (is_over && self.phase == Phase::Live) {
            audience.stopper.stop();
        }
    }

    fn subject(&self, trace: usize, check: usize) -> Subject {
        let TraceStatus { key, origin, .. } = &self.status.traces[trace];
        Subject { key: key.clone(), origin: *origin, check: self.checks[check].0.clone() }
    }

    /// Takes a notice in, and gives its event unless that has been announced before.
    fn announce(&mut self, trace: usize, notice: &Notice) -> Option<Word> {
        let (check, event) = self.status.note(trace, notice)?;
        let is_catching_up = self.is_catching_up();
        if is_catching_up && self.is_marked.get(check) != Some(&true) {
            return None;
        } else if self.marks.is_none() {
            return Some(Word::Event(event, None));
        }
        let (subject, status) = (self.subject(trace, check), &self.status.traces[trace]);
        let mark = self.marks.as_mut()?.marks.entry(subject.clone()).or_default();
        match event {
            Event::Violation { time, .. } if Some(time) > mark.floor => {
                (mark.is_raised, mark.latest) =
                    (status.properties[check].is_raised(), mark.latest.max(Some(time)));
            }
            Event::Cleared { time, .. } if mark.is_raised && Some(time) > mark.latest => {
                mark.is_raised = false
            }
            Event::Withdrawn { time: Some(time), .. } if !is_catching_up || Some(time) > mark.floor => {
                mark.is_raised = status.properties[check].is_raised();
            }
            Event::Withdrawn { time: None, .. } if mark.verdict.is_some() => mark.verdict = None,
            Event::Goal { .. }
                if status.scenarios[check - status.properties.len()].changes > mark.changes =>
            {
                mark.changes += 1
            }
            Event::Scenario { ref result, .. } if !mark.has_ended => {
                (mark.has_ended, mark.verdict) = (true, Some(result.verdict))
            }
            _ => return None,
        }
        Some(Word::Event(event, Some(Line::Mark(subject, *mark))))
    }

    /// Ends the catching up. A check that is new or changed is not announced over again, but whatever
    /// an alert would now have wrong is put right.
    pub(super) fn go_live(&mut self) -> Vec<Word> {
        let mut words = Vec::new();
        if let Some(mut marks) = self.marks.take() {
            for check in 0..self.checks.len() {
                for trace in 0..self.status.traces.len() {
                    let subject = self.subject(trace, check);
                    let old = marks.marks.get(&subject).copied().unwrap_or_default();
                    // A violation that lies within a checkpoint was not found again, and may have gone untold.
                    let latest =
                        self.status.traces[trace].properties.get(check).and_then(|it| it.recent.last());
                    if self.is_marked[check] && latest.map(|episode| episode.start) <= old.latest {
                        continue;
                    }
                    let old = if self.is_marked[check] { Mark::default() } else { old };
                    let (new, events) = self.compare(trace, check, old);
                    let is_told = marks.checks.is_some() && !self.status.traces[trace].is_closed;
                    words
                        .extend(events.into_iter().filter(|_| is_told).map(|event| Word::Event(event, None)));
                    if new != old {
                        words.push(Word::Line(Line::Mark(subject.clone(), new)));
                        marks.marks.insert(subject, new);
                    }
                }
            }
            words.push(Word::Line(self.checks()));
            self.marks = Some(Marks { checks: Some(self.checks.clone()), ..marks });
        }
        self.phase = Phase::Live;
        self.stop_if(false);
        words
    }

    /// The mark of a check as it stands, and the events that lead there from what was said under its name.
    fn compare(&self, trace: usize, check: usize, old: Mark) -> (Mark, Vec<Event>) {
        let (status, name) = (&self.status.traces[trace], self.checks[check].0.clone());
        let withdrawn = |time| Event::Withdrawn {
            key: status.key.clone(),
            name,
            time,
            reason: "the spec has changed".into(),
        };
        let Some(property) = status.properties.get(check) else {
            let scenario = &status.scenarios[check - status.properties.len()];
            let verdict = scenario.result.as_ref().map(|result| result.verdict);
            let event = match &scenario.result {
                _ if verdict == old.verdict => None,
                Some(result) => Some(self.status.ended(trace, result)),
                None => Some(withdrawn(None)),
            };
            let mark =
                Mark { changes: scenario.changes, has_ended: verdict.is_some(), verdict, ..Mark::default() };
            return (mark, Vec::from_iter(event));
        };
        let (latest, is_raised) = (property.recent.last(), property.is_raised());
        let events = match latest {
            _ if old.is_raised && !is_raised => vec![withdrawn(old.latest)],
            Some(episode) if !old.is_raised && (is_raised || old.latest.is_none()) => {
                let violation = self.status.violation(trace, check, episode);
                [violation].into_iter().chain(self.status.cleared(trace, check, episode)).collect()
            }
            _ => Vec::new(),
        };
        let latest = latest.map(|episode| episode.start);
        (Mark { latest, floor: latest, is_raised, ..Mark::default() }, events)
    }
}
