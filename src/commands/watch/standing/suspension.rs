//! The result of a run as it stands.
//!
//! Results come only from closing the traces. A suspended run closes them in silence, and then takes
//! back whatever the close alone decided.

use crate::commands::watch::status::{Status, TraceStatus};
use crate::program::{Formula, GoalId, GoalKind, Program, Property};
use crate::{AtEnd, GoalResult, Interpolation, Run, State, Verdict};

const SUSPENDED: &str = "the run is suspended, and what is still awaited may come when it is resumed";

/// Whether the close can violate a property that nothing before it has.
fn may_fail_by_ending(program: &Program, property: &Property) -> bool {
    let is_endless = |id| match program.terms[id] {
        Formula::Always(..) if id == property.formula => false,
        formula => formula.future().is_some_and(|bounds| bounds.to.is_none()),
    };
    let settings = &property.settings;
    settings.at_end == AtEnd::Hold
        || settings.interpolation != Interpolation::Hold
        || program.formulas_of(property.formula).into_iter().any(is_endless)
}

/// Takes back the close of each trace that was still open. `status` is from just before it, and there
/// is a run for each of its traces.
pub(in crate::commands::watch) fn reopen(runs: &mut [Run], status: &Status) {
    let (program, point) = (&*status.program, status.program.point());
    let may_fail = Vec::from_iter(program.properties.iter().map(|it| may_fail_by_ending(program, it)));
    for (run, trace) in runs.iter_mut().zip(&status.traces).filter(|(_, trace)| !trace.is_closed) {
        for ((result, standing), &may_fail) in run.properties.iter_mut().zip(&trace.properties).zip(&may_fail)
        {
            if may_fail && result.verdict == Verdict::Violated && standing.violations == 0 {
                (result.verdict, result.doubts) = (Verdict::Inconclusive, vec![SUSPENDED.into()]);
            }
        }
        for (scenario, result) in
            run.scenarios.iter_mut().enumerate().filter(|(at, _)| !trace.scenarios[*at].has_ended)
        {
            let goals = result.goals.iter_mut().chain(&mut result.anti_goals).chain(&mut result.fatal_goals);
            for (root, (goal, id)) in goals.zip(status.roots(scenario)).enumerate() {
                reopen_goal(program, (trace, scenario), id, &[root], goal);
            }
            let earned = |goals: &[GoalResult], weights: &[(GoalId, crate::program::Quantity)]| {
                let completed = goals.iter().zip(weights).filter(|(goal, _)| goal.state == State::Completed);
                completed.fold(0.0, |sum, (_, (_, weight))| sum + weight.at(&point))
            };
            let lists = &program.scenarios[scenario];
            result.score =
                earned(&result.goals, &lists.goals) - earned(&result.anti_goals, &lists.anti_goals);
            (result.verdict, result.doubts) = (Verdict::Inconclusive, Vec::new());
            result.reason = "it is undecided, and goes on when the run is resumed".into();
        }
    }
}

fn reopen_goal(
    program: &Program,
    of: (&TraceStatus, usize),
    id: GoalId,
    path: &[usize],
    goal: &mut GoalResult,
) {
    let standing = of.0.standing(of.1, path);
    // An earlier round of a repeat has another start than the latest.
    if standing.state != State::Running || standing.start != goal.start {
        return;
    }
    (goal.state, goal.end, goal.reason) = (State::Running, None, "the run is suspended".into());
    match program.goals[id.0].kind {
        GoalKind::Repeat { goal: round, .. } => {
            let latest = goal.children.last_mut().into_iter();
            latest.for_each(|latest| reopen_goal(program, of, round, &[path, &[0]].concat(), latest));
        }
        ref kind => {
            for (step, (&id, child)) in kind.children().iter().zip(&mut goal.children).enumerate() {
                reopen_goal(program, of, id, &[path, &[step]].concat(), child);
            }
        }
    }
}
