//! Where each trace's properties and goals stand, from the notices so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::checkpoint::Past;
use super::{Event, Standing};
use crate::plan::Memory;
use crate::program::{Goal, GoalId, GoalKind, Program, Section};
use crate::results::Findings;
use crate::runtime::Notice;
use crate::{Explanation, ScenarioResult, State, Time, Verdict};

/// So many of a property's latest violations are kept for each trace.
pub(super) const RECENT: usize = 3;

/// A goal's state, and when it started and ended.
#[derive(Clone, Copy)]
pub(crate) struct GoalStatus {
    pub(crate) state: State,
    pub(crate) start: Option<Time>,
    pub(crate) end: Option<Time>,
}

const IDLE: GoalStatus = GoalStatus { state: State::Idle, start: None, end: None };

/// A violation.
#[derive(Clone)]
pub(crate) struct Episode {
    pub(crate) start: Time,
    /// When the property's operand was true again.
    pub(crate) end: Option<Time>,
    pub(crate) why: Arc<Explanation>,
}

#[derive(Clone, Default)]
pub(crate) struct PropertyStatus {
    /// Those that have not been withdrawn, and the latest of them in order.
    pub(crate) violations: u64,
    pub(crate) recent: Vec<Episode>,
    /// The least so far.
    pub(crate) margin: Option<f64>,
    /// Its verdict, once the trace has closed.
    pub(super) closed: Option<Verdict>,
}

impl PropertyStatus {
    /// It is inconclusive for as long as it may yet be violated.
    pub(crate) fn verdict(&self) -> Verdict {
        self.closed.unwrap_or(if self.violations > 0 { Verdict::Violated } else { Verdict::Inconclusive })
    }

    /// Whether its latest violation has not been cleared.
    pub(crate) fn is_raised(&self) -> bool {
        self.recent.last().is_some_and(|latest| latest.end.is_none())
    }
}

#[derive(Clone, Default)]
pub(crate) struct ScenarioStatus {
    pub(super) has_ended: bool,
    /// Once it is certain, and unless it has been withdrawn.
    pub(crate) result: Option<Box<ScenarioResult>>,
    /// Whether it has passed, but a late message could still put that in doubt.
    pub(crate) is_withheld: bool,
    /// How often its goals have changed state.
    pub(super) changes: u64,
}

impl ScenarioStatus {
    pub(crate) fn verdict(&self) -> Verdict {
        self.result.as_ref().map_or(Verdict::Inconclusive, |result| result.verdict)
    }
}

pub(crate) struct TraceStatus {
    pub(crate) key: Option<String>,
    /// Its first instant, on its own clock.
    pub(crate) origin: i64,
    pub(crate) properties: Vec<PropertyStatus>,
    pub(crate) scenarios: Vec<ScenarioStatus>,
    /// The arrival of its latest message.
    pub(crate) heard: Option<i64>,
    pub(crate) is_closed: bool,
    /// If it is judged from a checkpoint: what that has of it, and what the next is to have of its scenarios.
    pub(super) past: Option<Box<Past>>,
    pub(super) saw: Option<Box<Memory>>,
    /// The time of its latest change of a goal.
    pub(super) latest: Time,
    /// By scenario and path. A repeat has one child: its latest round.
    goals: BTreeMap<(usize, Vec<usize>), GoalStatus>,
}

impl TraceStatus {
    pub(super) fn new(program: &Program, key: Option<String>, origin: i64) -> Self {
        Self {
            key,
            origin,
            properties: vec![PropertyStatus::default(); program.properties.len()],
            scenarios: vec![ScenarioStatus::default(); program.scenarios.len()],
            heard: None,
            is_closed: false,
            past: None,
            saw: None,
            latest: Time::ZERO,
            goals: BTreeMap::new(),
        }
    }

    pub(crate) fn standing(&self, scenario: usize, path: &[usize]) -> GoalStatus {
        self.goals.get(&(scenario, path.to_vec())).copied().unwrap_or(IDLE)
    }

    /// Those of its properties, and then of its scenarios.
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.properties
            .iter()
            .map(PropertyStatus::verdict)
            .chain(self.scenarios.iter().map(ScenarioStatus::verdict))
    }

    /// An instant of the trace, on its own clock.
    pub(crate) fn at(&self, time: Time) -> Time {
        Time::from_nanos(self.origin.saturating_add(time.nanos()))
    }

    pub(super) fn close(&mut self, findings: &Findings) {
        self.is_closed = true;
        for (status, result) in self.properties.iter_mut().zip(&findings.properties) {
            status.closed = Some(result.verdict);
        }
    }
}

pub(crate) struct Status {
    pub(crate) program: Arc<Program>,
    /// By number.
    pub(crate) traces: Vec<TraceStatus>,
    /// Those of which only a checkpoint tells, by key and first instant.
    pub(super) departed: BTreeMap<(Option<String>, i64), TraceStatus>,
}

impl Status {
    pub(super) fn all_traces(&self) -> impl Iterator<Item = &TraceStatus> {
        self.traces.iter().chain(self.departed.values())
    }

    /// A scenario's goals, anti-goals and fatal goals, in the order that paths count them in.
    pub(crate) fn roots(&self, scenario: usize) -> impl Iterator<Item = GoalId> {
        self.program.scenarios[scenario].members()
    }

    pub(crate) fn goal(&self, id: GoalId) -> &Goal {
        &self.program.goals[id.0]
    }

    /// `path` with every round of a repeat as its child 0.
    pub(super) fn settled(&self, scenario: usize, path: &[usize]) -> Vec<usize> {
        let (mut goal, mut path) =
            (self.roots(scenario).nth(path[0]).expect("a goal of the scenario"), path.to_vec());
        for step in &mut path[1..] {
            if matches!(self.goal(goal).kind, GoalKind::Repeat { .. }) {
                *step = 0;
            }
            goal = self.goal(goal).kind.children()[*step];
        }
        path
    }

    /// One for each property, and then for each scenario.
    pub(crate) fn standings(&self) -> Vec<Standing> {
        let names = self.program.properties.iter().map(|it| &it.name);
        let names = names.chain(self.program.scenarios.iter().map(|it| &it.name));
        let mut standings =
            Vec::from_iter(names.map(|name| Standing { name: name.clone(), ..Standing::default() }));
        for trace in self.all_traces() {
            for (standing, verdict) in standings.iter_mut().zip(trace.verdicts()) {
                *match verdict {
                    Verdict::Satisfied => &mut standing.satisfied,
                    Verdict::Inconclusive => &mut standing.undecided,
                    Verdict::Violated => &mut standing.violated,
                } += 1;
            }
            for (standing, property) in standings.iter_mut().zip(&trace.properties) {
                standing.violations += property.violations;
                standing.raised += u64::from(property.is_raised() && !trace.is_closed);
                standing.margin = standing.margin.into_iter().chain(property.margin).reduce(f64::min);
            }
        }
        standings
    }

    /// The event that announces a violation.
    pub(super) fn violation(&self, trace: usize, property: usize, episode: &Episode) -> Event {
        let (trace, name) = (&self.traces[trace], self.program.properties[property].name.clone());
        let (time, explanation) = (episode.start, episode.why.clone());
        let is_warning = self.program.notes.of(Section::Properties, &name).is_warning();
        Event::Violation { key: trace.key.clone(), name, time, at: trace.at(time), explanation, is_warning }
    }

    /// The event that announces a scenario's verdict.
    pub(super) fn ended(&self, trace: usize, result: &ScenarioResult) -> Event {
        let is_warning = self.program.notes.of(Section::Scenarios, &result.name).is_warning();
        Event::Scenario { key: self.traces[trace].key.clone(), result: result.clone(), is_warning }
    }

    /// The event that announces its end, if it has ended.
    pub(super) fn cleared(&self, trace: usize, property: usize, episode: &Episode) -> Option<Event> {
        let (trace, name) = (&self.traces[trace], self.program.properties[property].name.clone());
        let (since, time) = (episode.start, episode.end?);
        Some(Event::Cleared { key: trace.key.clone(), name, time, at: trace.at(time), since })
    }

    /// Takes a notice in. If it is an event, this gives it, with the position of its check among the
    /// properties and scenarios.
    pub(super) fn note(&mut self, trace: usize, notice: &Notice) -> Option<(usize, Event)> {
        let (program, status) = (&*self.program, &mut self.traces[trace]);
        let check = |scenario| program.properties.len() + scenario;
        Some(match *notice {
            Notice::Violation { property, time, ref why } => {
                let (status, episode) =
                    (&mut status.properties[property], Episode { start: time, end: None, why: why.clone() });
                status.violations += 1;
                status.recent.insert(status.recent.partition_point(|it| it.start < time), episode.clone());
                status.recent.drain(..status.recent.len().saturating_sub(RECENT));
                (property, self.violation(trace, property, &episode))
            }
            Notice::Holds { property, time } => {
                let recent = &mut status.properties[property].recent;
                let was_raised = recent.last()?.end.is_none();
                recent.iter_mut().filter(|it| it.start < time).for_each(|it| _ = it.end.get_or_insert(time));
                let latest = recent.last().filter(|_| was_raised)?.clone();
                (property, self.cleared(trace, property, &latest)?)
            }
            Notice::Margin { property, least } => {
                let margin = &mut status.properties[property].margin;
                *margin = Some(margin.map_or(least, |margin| margin.min(least)));
                return None;
            }
            Notice::ViolationWithdrawn { property, time, ref reason } => {
                let (key, status) = (status.key.clone(), &mut status.properties[property]);
                status.violations = status.violations.saturating_sub(1);
                status.recent.retain(|it| it.start != time);
                let name = program.properties[property].name.clone();
                (property, Event::Withdrawn { key, name, time: Some(time), reason: reason.clone() })
            }
            Notice::Goal { scenario, ref path, ref name, state, time, ref reason } => {
                let (check, path) = (check(scenario), self.settled(scenario, path));
                let status = &mut self.traces[trace];
                let goal = if state == State::Running {
                    let below = status.goals.range_mut((scenario, path.clone())..);
                    below
                        .take_while(|((of, at), _)| *of == scenario && at.starts_with(&path))
                        .for_each(|(_, old)| *old = IDLE);
                    GoalStatus { state, start: Some(time), end: None }
                } else {
                    GoalStatus { state, start: status.standing(scenario, &path).start, end: Some(time) }
                };
                status.goals.insert((scenario, path), goal);
                status.latest = time;
                status.scenarios[scenario].changes += 1;
                let (key, scenario) = (status.key.clone(), self.program.scenarios[scenario].name.clone());
                (
                    check,
                    Event::Goal { key, scenario, name: name.clone(), state, time, reason: reason.clone() },
                )
            }
            Notice::ScenarioEnded { scenario, ref result } => {
                let status = &mut status.scenarios[scenario];
                (status.has_ended, status.is_withheld, status.result) =
                    (true, false, Some(result.clone().into()));
                (check(scenario), self.ended(trace, result))
            }
            // A pass may have been withheld, and then there is nothing to take back.
            Notice::ScenarioWithdrawn { scenario, ref reason } => {
                let name = status.scenarios[scenario].result.take()?.name;
                (
                    check(scenario),
                    Event::Withdrawn { key: status.key.clone(), name, time: None, reason: reason.clone() },
                )
            }
            Notice::ScenarioOver { scenario } => {
                status.scenarios[scenario].has_ended = true;
                return None;
            }
            Notice::Closed(ref findings) => {
                status.close(findings);
                return None;
            }
            Notice::Saw(ref memory) => {
                status.saw = Some(memory.clone());
                return None;
            }
            Notice::Timer(..) => return None,
        })
    }
}
