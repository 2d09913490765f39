//! The runs of the ids that were expected, and never came.

use foldhash::HashSet;
use tracegate_operators::goals::State;
use tracegate_operators::{Interpolation, Robustness, Time, Verdict};

use super::Run;
use crate::program::{Formula, GoalId, GoalKind, Program, Property};
use crate::{GoalResult, MetricResult, PropertyResult, ScenarioResult, Violations};

const NEVER_HEARD: &str =
    "this id is under `expect`, and was never heard; check its topic, or take it off the list";

impl PropertyResult {
    /// That of a property which had no data to be judged on.
    pub(crate) fn unjudged(program: &Program, property: &Property, doubt: String) -> Self {
        let anything = Robustness { lower: f64::NEG_INFINITY, upper: f64::INFINITY };
        Self {
            name: property.name.clone(),
            verdict: Verdict::Inconclusive,
            start: None,
            robustness: (property.settings.interpolation == Interpolation::Hold).then_some(anything),
            violations: matches!(program.terms[property.formula], Formula::Always(..))
                .then(Violations::default),
            explanation: None,
            doubts: vec![doubt],
        }
    }
}

fn idle(program: &Program, id: GoalId) -> GoalResult {
    let goal = &program.goals[id.0];
    let children = if let GoalKind::Complex { goals, .. } = &goal.kind { &goals[..] } else { &[] };
    GoalResult {
        name: goal.name.clone(),
        state: State::Idle,
        start: None,
        end: None,
        reason: "never started".into(),
        nearest: None,
        reached: Vec::new(),
        children: children.iter().map(|&child| idle(program, child)).collect(),
    }
}

impl Run {
    /// One with no data, whose checks are all in this doubt.
    pub(crate) fn unjudged(
        program: &Program,
        (trace, input): (&str, usize),
        key: Option<String>,
        doubt: &str,
    ) -> Self {
        let scenarios = program.scenarios.iter().map(|scenario| ScenarioResult {
            name: scenario.name.clone(),
            verdict: Verdict::Inconclusive,
            score: 0.0,
            goals: scenario.goals.iter().map(|&(id, _)| idle(program, id)).collect(),
            anti_goals: scenario.anti_goals.iter().map(|&(id, _)| idle(program, id)).collect(),
            fatal_goals: scenario.fatal_goals.iter().map(|&id| idle(program, id)).collect(),
            reason: "there is nothing to judge it on".into(),
            doubts: vec![doubt.into()],
        });
        let metric =
            |name: &String| MetricResult { name: name.clone(), value: None, doubts: vec![doubt.into()] };
        Self {
            trace: trace.into(),
            key,
            start: Time::ZERO,
            duration: Time::ZERO,
            rows: 0,
            clock: String::new(),
            warnings: Vec::new(),
            properties: program
                .properties
                .iter()
                .map(|it| PropertyResult::unjudged(program, it, doubt.into()))
                .collect(),
            scenarios: scenarios.collect(),
            metrics: program.metrics.iter().map(|it| metric(&it.name)).collect(),
            source: (input, Self::UNREAD),
            path: String::new(),
            kept: Vec::new(),
            notes: program.notes.clone(),
        }
    }

    /// Stands for the number of a trace that reading its input does not give.
    pub(crate) const UNREAD: usize = u32::MAX as usize;

    /// Adds one for each of `expected` that is not among the `runs` of an input, if those are a fleet's.
    pub(crate) fn add_absent(
        runs: &mut Vec<Self>,
        program: &Program,
        input: (&str, usize),
        expected: &[String],
    ) {
        let Some(heard) = runs.iter().map(|run| run.key.as_ref()).collect::<Option<HashSet<_>>>() else {
            return;
        };
        let absent = expected.iter().filter(|id| !heard.contains(id));
        let absent =
            Vec::from_iter(absent.map(|id| Self::unjudged(program, input, Some(id.clone()), NEVER_HEARD)));
        runs.extend(absent);
    }
}
