//! Where each trace's properties and goals stand, from the notices so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracegate_operators::scoreboard::Entry;

use super::Event;
use crate::program::{Goal, GoalId, GoalKind, Program, Section};
use crate::runtime::Notice;
use crate::{State, Time, Verdict};

/// A goal's state, and when it started and ended.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) state: State,
    pub(crate) start: Option<Time>,
    pub(crate) end: Option<Time>,
}

const IDLE: Standing = Standing { state: State::Idle, start: None, end: None };

pub(crate) struct TraceStatus {
    pub(crate) key: Option<String>,
    /// Its first instant, on its own clock.
    pub(super) origin: i64,
    /// By property and then by scenario: its verdict and margin while it has been announced, and
    /// how many announcements stand behind that.
    verdicts: Vec<Option<(Entry, u64)>>,
    /// By scenario: whether it has ended.
    pub(super) ended: Vec<bool>,
    /// The time of its latest change of a goal.
    pub(super) latest: Time,
    /// By scenario and path. A repeat has one child: its latest round.
    goals: BTreeMap<(usize, Vec<usize>), Standing>,
}

impl TraceStatus {
    pub(crate) fn standing(&self, scenario: usize, path: &[usize]) -> Standing {
        self.goals.get(&(scenario, path.to_vec())).copied().unwrap_or(IDLE)
    }
}

pub(crate) struct Status {
    pub(crate) program: Arc<Program>,
    pub(crate) traces: Vec<TraceStatus>,
    /// Each change of a check's entry in the scoreboard, in order: what it was, and what it is. A
    /// property's margin is when it was first violated, and a scenario's is its score.
    pub(super) decided: Vec<(Entry, Entry)>,
}

/// A check's entry in the scoreboard while nothing has been announced of it.
pub(super) fn undecided(cell: usize, trace: usize) -> Entry {
    Entry { cell, trace, verdict: Verdict::Inconclusive, margin: None }
}

impl Status {
    pub(super) fn begin(&mut self, key: Option<String>, origin: i64) {
        self.traces.push(TraceStatus {
            key,
            origin,
            verdicts: vec![None; self.program.properties.len() + self.program.scenarios.len()],
            ended: vec![false; self.program.scenarios.len()],
            latest: Time::ZERO,
            goals: BTreeMap::new(),
        });
    }

    /// A scenario's goals, anti-goals and fatal goals, in the order that paths count them in.
    pub(crate) fn roots(&self, scenario: usize) -> impl Iterator<Item = GoalId> {
        let scenario = &self.program.scenarios[scenario];
        let weighted = scenario.goals.iter().chain(&scenario.anti_goals).map(|&(goal, _)| goal);
        weighted.chain(scenario.fatal_goals.iter().copied())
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

    fn decide(&mut self, entry: Entry) {
        let (_, count) = self.traces[entry.trace].verdicts[entry.cell].get_or_insert_with(|| {
            self.decided.push((undecided(entry.cell, entry.trace), entry));
            (entry, 0)
        });
        *count += 1;
    }

    /// Takes back one announcement about a check, if there has been any.
    fn withdraw(&mut self, cell: usize, trace: usize) -> Option<()> {
        let verdict = &mut self.traces[trace].verdicts[cell];
        verdict.as_mut()?.1 -= 1;
        self.decided.extend(
            verdict.take_if(|(_, count)| *count == 0).map(|(entry, _)| (entry, undecided(cell, trace))),
        );
        Some(())
    }

    /// Takes a notice in, and gives it as an event if it is one.
    pub(super) fn note(&mut self, trace: usize, notice: &Notice) -> Option<Event> {
        let key = self.traces[trace].key.clone();
        Some(match *notice {
            Notice::Violation { property, time } => {
                self.decide(Entry {
                    cell: property,
                    trace,
                    verdict: Verdict::Violated,
                    margin: Some(time.seconds()),
                });
                let name = self.program.properties[property].name.clone();
                Event::Violation {
                    key,
                    is_warning: self.program.notes.of(Section::Properties, &name).is_warning(),
                    name,
                    time,
                }
            }
            Notice::Goal { scenario, ref path, ref name, state, time, ref reason } => {
                let path = self.settled(scenario, path);
                let trace = &mut self.traces[trace];
                let standing = if state == State::Running {
                    let below = trace.goals.range_mut((scenario, path.clone())..);
                    below
                        .take_while(|((of, at), _)| *of == scenario && at.starts_with(&path))
                        .for_each(|(_, old)| *old = IDLE);
                    Standing { state, start: Some(time), end: None }
                } else {
                    Standing { state, start: trace.standing(scenario, &path).start, end: Some(time) }
                };
                trace.goals.insert((scenario, path), standing);
                trace.latest = time;
                let scenario = self.program.scenarios[scenario].name.clone();
                Event::Goal { key, scenario, name: name.clone(), state, time, reason: reason.clone() }
            }
            Notice::ScenarioEnded { scenario, ref result } => {
                self.traces[trace].ended[scenario] = true;
                let cell = self.program.properties.len() + scenario;
                self.decide(Entry { cell, trace, verdict: result.verdict, margin: Some(result.score) });
                let is_warning = self.program.notes.of(Section::Scenarios, &result.name).is_warning();
                Event::Scenario { key, result: result.clone(), is_warning }
            }
            Notice::ViolationWithdrawn { property, time, ref reason } => {
                self.withdraw(property, trace);
                let name = self.program.properties[property].name.clone();
                Event::Withdrawn { key, name, time: Some(time), reason: reason.clone() }
            }
            // A pass may have been withheld, and then there is nothing to take back.
            Notice::ScenarioWithdrawn { scenario, ref reason } => {
                self.withdraw(self.program.properties.len() + scenario, trace)?;
                let name = self.program.scenarios[scenario].name.clone();
                Event::Withdrawn { key, name, time: None, reason: reason.clone() }
            }
            Notice::ScenarioOver { scenario } => {
                self.traces[trace].ended[scenario] = true;
                return None;
            }
            Notice::Timer(..) => return None,
        })
    }
}
