//! Judges scenarios.

mod reasons;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use reasons::Teller;
use timely::dataflow::StreamVec;
use tracegate_operators::Time;
use tracegate_operators::dataflow::Round;
use tracegate_operators::goals::{self, Change, Event, Judgement, Outcome, Role, Setup, State};
use tracegate_operators::kernels::NEVER;

use super::evaluator::trace_of;
use super::slices::spliced;
use super::timers::{self, Delays, Setting, Timer};
use super::{Graph, JobPlan, Notice, Output};
use crate::plan::{Cases, Purpose, Site};
use crate::results::{GoalResult, ScenarioResult};

/// A stream with an [`Output::Scenario`] for each scenario at the close, and notices if the purpose
/// is alarms. There is none if the program has no scenario.
pub(super) fn judge<'scope>(
    graph: &Graph<'scope, u64>,
    planned: &JobPlan,
) -> Vec<StreamVec<'scope, u64, (u64, Output)>> {
    if planned.plan.program.scenarios.is_empty() {
        return Vec::new();
    }
    let with_waits = timers::are_wanted(planned);
    let delays = Delays::of(&planned.plan, &planned.scenarios.inputs, planned.points.get(0));
    let memories = planned.memories.clone();
    let nodes =
        planned.scenarios.inputs.iter().map(|&node| spliced(graph, &planned.sites, Site::Truth(node)));
    let inputs = [graph.source.clone()].into_iter().chain(nodes).collect();
    let (planned, purpose) = (Arc::clone(&planned.scenarios), planned.purpose);

    let context = graph.context.clone();
    let begin = move |round: &Round| {
        let memory = memories.as_ref().and_then(|memories| memories(trace_of(round.key)));
        let (setup, cases) =
            planned.bind(&context.plan, &context.points, &context.block(round), round.origin, memory);
        let results = vec![None; cases.origins.len()];
        let setup = Setup { with_changes: purpose == Purpose::Alarm, with_waits, ..setup };
        (setup, (cases, results, Setting::new(Timer::Goals)))
    };
    let context = graph.context.clone();
    vec![goals::judge(
        inputs,
        begin,
        move |(cases, results, timer): &mut (Cases, Vec<_>, Setting), round, events, out| {
            let (mut give, mut next) = (|output| out.push((round.key, output)), NEVER);
            for (case, event) in events {
                let (scenario, point) = cases.origins[case];
                let teller = Teller { program: &context.plan.program, point: context.points.get(point) };
                match event {
                    Event::Changed(change) => give(Output::Notice(teller.notice(scenario, change))),
                    Event::Saw(logs, sightings) => {
                        give(Output::Notice(Notice::Saw(cases.memory(logs, sightings).into())))
                    }
                    Event::Over => give(Output::Notice(Notice::ScenarioOver { scenario })),
                    Event::Awaits(time) => next = next.min(delays.after(time, round.clock.now)),
                    Event::Judged(judgement) => {
                        let result = results[case].insert(teller.result(scenario, &judgement, purpose));
                        if purpose == Purpose::Alarm {
                            give(Output::Notice(Notice::ScenarioEnded { scenario, result: result.clone() }));
                        }
                    }
                }
            }
            give(Output::Stepped);
            if round.clock.closed {
                for (scenario, positions) in cases.positions.iter().enumerate() {
                    let result =
                        |&case: &usize| results[case].clone().expect("the close judges every scenario");
                    give(Output::Scenario(scenario, positions.iter().map(result).collect()));
                }
            }
            out.extend(timer.set(next, round));
        },
    )]
}

impl Teller<'_> {
    fn result(&self, scenario: usize, judgement: &Judgement, purpose: Purpose) -> ScenarioResult {
        let in_full = purpose != Purpose::Verdict;
        let goals = |outcomes| if in_full { self.goals(outcomes) } else { Vec::new() };
        ScenarioResult {
            name: self.program.scenarios[scenario].name.clone(),
            verdict: judgement.ground.verdict(),
            score: judgement.score,
            goals: goals(&judgement.goals),
            anti_goals: goals(&judgement.anti_goals),
            fatal_goals: goals(&judgement.fatal_goals),
            reason: if in_full { self.ground(judgement) } else { String::new() },
            doubts: Vec::new(),
        }
    }

    fn goals(&self, outcomes: &[Outcome]) -> Vec<GoalResult> {
        let result = |outcome: &Outcome| GoalResult {
            nearest: None,
            name: self.program.goals[outcome.label].name.clone(),
            state: outcome.state(),
            start: outcome.life.map(|(start, _)| Time::from_nanos(start)),
            end: outcome.life.map(|(_, ending)| Time::from_nanos(ending.time)),
            reason: match outcome.life {
                Some((start, ending)) => self.reason(outcome.label, start, ending),
                None => "never started".into(),
            },
            reached: outcome.reached.iter().copied().map(Time::from_nanos).collect(),
            children: self.goals(&outcome.children),
        };
        outcomes.iter().map(result).collect()
    }

    fn notice(&self, scenario: usize, Change { role, mut path, label, start, ending }: Change) -> Notice {
        let lists = &self.program.scenarios[scenario];
        path[0] += match role {
            Role::Goal => 0,
            Role::Anti => lists.goals.len(),
            Role::Fatal => lists.goals.len() + lists.anti_goals.len(),
        };
        Notice::Goal {
            scenario,
            path,
            name: self.program.goals[label].name.clone(),
            state: ending.map_or(State::Running, |ending| ending.state),
            time: Time::from_nanos(ending.map_or(start, |ending| ending.time)),
            reason: ending.map_or_else(String::new, |ending| self.reason(label, start, ending)),
        }
    }
}
