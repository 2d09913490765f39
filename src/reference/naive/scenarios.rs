//! The score and the verdict of a scenario.

use std::collections::BTreeSet;

use tracegate_operators::Verdict;
use tracegate_operators::goals::{Algorithm, Run, State, Strategy, Tag};

use super::entity::{losses, signals_of};
use super::goals::{Allowance, Goals};
use super::outcome::Outcome;
use super::steps::FOR_EVER;
use crate::program::{GoalId, GoalKind, Quantity, Scenario};
use crate::results::ScenarioResult;

/// How far below `pass_score` a score still passes.
const SLACK: f64 = 1e-9;

pub(super) fn judge(all: &Goals, scenario: &Scenario) -> ScenarioResult {
    let (program, point, last) = (all.program, all.formulas.values.point, all.formulas.values.trace.last());
    let time = Allowance { start: 0, deadline: FOR_EVER, last };
    let mut goals = all.run_all(scenario.goals.iter().map(|goal| goal.0), scenario.run, time);
    let mut anti_goals = all.run_all(scenario.anti_goals.iter().map(|goal| goal.0), Run::Concurrent, time);
    let mut fatal_goals = all.run_all(scenario.fatal_goals.iter().copied(), Run::Concurrent, time);

    let last_goal = goals.iter().filter_map(Outcome::end).max().unwrap_or(0);
    let end = fatal_goals.iter().filter_map(Outcome::completion).fold(last_goal, i64::min);
    goals.iter_mut().chain(&mut anti_goals).chain(&mut fatal_goals).for_each(|goal| goal.stop(program, end));

    let weigh = |weights: &[(GoalId, Quantity)], outcomes: &[Outcome], counts: fn(&Outcome) -> bool| {
        let counted = weights.iter().zip(outcomes).filter(|(_, outcome)| counts(outcome));
        counted.fold(0.0, |sum, ((_, weight), _)| sum + weight.at(point))
    };
    let completed = |outcome: &Outcome| outcome.state() == State::Completed;
    let score =
        weigh(&scenario.goals, &goals, completed) - weigh(&scenario.anti_goals, &anti_goals, completed);
    let (mut best, mut worst) = (score, score);
    if goals.iter().any(Outcome::is_undecided) {
        best += weigh(&scenario.goals, &goals, Outcome::is_undecided);
        worst -= weigh(&scenario.anti_goals, &anti_goals, Outcome::is_undecided);
    }
    let pass_score =
        scenario.pass_score.map_or(weigh(&scenario.goals, &goals, |_| true), |pass| pass.at(point));

    let (verdict, reason) = if fatal_goals.iter().any(completed) {
        (Verdict::Violated, "a fatal goal completed".to_owned())
    } else if worst >= pass_score - SLACK {
        match watched(all, scenario).into_iter().find(|name| is_blind(all, name, end.min(last))) {
            Some(name) => (Verdict::Inconclusive, format!("the score passes, but `{name}` was unknown")),
            None => (Verdict::Satisfied, "the score passes".to_owned()),
        }
    } else if best >= pass_score - SLACK {
        (Verdict::Inconclusive, "the trace ended before its goals did".to_owned())
    } else {
        (Verdict::Violated, "the score does not pass".to_owned())
    };
    let results = |outcomes: Vec<Outcome>| outcomes.iter().map(|goal| goal.result(program, last)).collect();
    ScenarioResult {
        name: scenario.name.clone(),
        verdict,
        score,
        goals: results(goals),
        anti_goals: results(anti_goals),
        fatal_goals: results(fatal_goals),
        reason,
        doubts: Vec::new(),
    }
}

/// Whether a signal has no value in good time, or turns unknown by `end`.
fn is_blind(all: &Goals, name: &str, end: i64) -> bool {
    let values = &all.formulas.values;
    let signal = values.signal(name);
    let in_time = values.start_grace().min(values.trace.last());
    !signal.pieces(0, in_time).any(|(.., sample)| sample.is_known()) || !losses(&signal, end).is_empty()
}

/// The signals read by the goals that help by what does not happen.
fn watched<'a>(all: &Goals<'a>, scenario: &Scenario) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    scenario.goals.iter().for_each(|goal| watch(all, goal.0, false, &mut names));
    let unwanted = scenario.anti_goals.iter().map(|goal| &goal.0).chain(&scenario.fatal_goals);
    unwanted.for_each(|&goal| watch(all, goal, true, &mut names));
    names
}

fn watch<'a>(all: &Goals<'a>, goal: GoalId, inherited: bool, names: &mut BTreeSet<&'a str>) {
    let kind = &all.program.goals[goal.0].kind;
    let watched = inherited || helps_by_absence(kind);
    let formulas = match kind {
        GoalKind::Complex { goals, .. } => {
            return goals.iter().for_each(|&goal| watch(all, goal, watched, names));
        }
        GoalKind::Repeat { goal, .. } => return watch(all, *goal, watched, names),
        _ if !watched => return,
        GoalKind::Change { entity, .. } | GoalKind::Rate { entity, .. } => {
            let signals = signals_of(&all.formulas.values, entity);
            // An entity that has said nothing stands for the signals that it might have had.
            return if signals.is_empty() { names.extend([entity.as_str()]) } else { names.extend(signals) };
        }
        GoalKind::Condition { conditions: formulas, .. }
        | GoalKind::Waypoints { points: formulas }
        | GoalKind::Stream { matches: formulas, .. } => formulas.clone(),
        GoalKind::Stl { formula } | GoalKind::Deadline { when: formula, .. } => vec![*formula],
        GoalKind::Latency { trigger, response, .. } => vec![*trigger, *response],
    };
    names.extend(formulas.into_iter().flat_map(|formula| all.formulas.reads(formula).into_keys()));
}

fn helps_by_absence(kind: &GoalKind) -> bool {
    use Strategy::{ExactlyX, ExactlyXOrdered, JustOne};
    match kind {
        GoalKind::Condition { tag, .. } => matches!(tag, Tag::Avoid | Tag::Stay),
        GoalKind::Stream { strategy, .. } => {
            matches!(strategy, Strategy::None | JustOne | ExactlyX | ExactlyXOrdered)
        }
        GoalKind::Complex { algorithm, .. } => {
            matches!(algorithm, Algorithm::None | Algorithm::ExactlyX | Algorithm::ExactlyXOrdered)
        }
        _ => false,
    }
}
