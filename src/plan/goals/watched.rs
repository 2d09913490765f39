//! What a scenario cannot pass without seeing.

use std::collections::BTreeSet;

use foldhash::HashSet;
use tracegate_operators::goals::Subject;

use crate::program::{GoalKind, Program, Scenario};

/// All that is read by the goals that help by what does not happen, and by those under them.
pub(super) fn subjects(program: &Program, scenario: &Scenario) -> Vec<Subject> {
    let mut pending: Vec<_> =
        scenario.members().enumerate().map(|(i, goal)| (goal, i >= scenario.goals.len())).collect();
    let (mut visited, mut subjects) = (HashSet::default(), BTreeSet::new());
    while let Some((goal, is_under_one)) = pending.pop() {
        let kind = &program.goals[goal.0].kind;
        let is_watched = is_under_one || rewards_silence(kind);
        if !visited.insert((goal, is_watched)) {
            continue;
        }
        pending.extend(kind.children().iter().map(|&child| (child, is_watched)));
        match kind {
            _ if !is_watched => {}
            GoalKind::Change { entity, .. } | GoalKind::Rate { entity, .. } => {
                subjects.insert(Subject::Entity(entity.clone()));
            }
            _ => {
                let signals = kind.formulas().into_iter().flat_map(|formula| program.signals_of(formula));
                subjects.extend(
                    signals.map(|(signal, _)| Subject::Signal(program.signals[signal.0].name.clone())),
                );
            }
        }
    }
    subjects.into_iter().collect()
}

fn rewards_silence(kind: &GoalKind) -> bool {
    match kind {
        GoalKind::Condition { tag, .. } => tag.rewards_silence(),
        GoalKind::Stream { strategy, .. } => strategy.rewards_silence(),
        GoalKind::Complex { algorithm, .. } => algorithm.rewards_silence(),
        _ => false,
    }
}
