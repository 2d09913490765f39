//! Divides a program's checks among the workers that share one trace.

use std::collections::BTreeSet;

use tracegate_operators::goals::Run;

use super::{Points, Reach};
use crate::program::{Formula, GoalKind, Program};

/// What a scenario and an until cost, where any other sub-formula costs 1.
const SCENARIO_COST: usize = 6;
const UNTIL_COST: usize = 4;

/// Checks that one worker judges, by their positions in the program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub(crate) properties: Vec<usize>,
    pub(crate) scenarios: Vec<usize>,
    pub(crate) has_metrics: bool,
    /// If the trace is cut in time for them, so that all workers help.
    pub(crate) reach: Option<Reach>,
}

impl Group {
    /// First a group of the properties that have one of `reaches`, if any do. Then the other checks,
    /// in at most `most` groups of about equal cost.
    pub(crate) fn all(program: &Program, reaches: &[Option<Reach>], most: usize) -> Vec<Self> {
        let (cut, whole): (Vec<_>, Vec<_>) = (0..reaches.len()).partition(|&at| reaches[at].is_some());
        let cost = |&at: &usize| -> usize {
            let formulas = program.formulas_of(program.properties[at].formula).into_iter();
            let is_until = |id| matches!(program.terms[id], Formula::Until(..) | Formula::Since(..));
            formulas.map(|id| if is_until(id) { UNTIL_COST } else { 1 }).sum()
        };
        let mut checks = Vec::from_iter(whole.iter().map(|at| (cost(at), false, *at)));
        checks.extend((0..program.scenarios.len()).map(|at| (SCENARIO_COST, true, at)));
        checks.sort_by_key(|&(cost, ..)| std::cmp::Reverse(cost));

        let has_metrics = !program.metrics.is_empty();
        let mut groups = vec![(0, Self::default()); most.min(checks.len() + usize::from(has_metrics))];
        if has_metrics {
            groups[0] = (program.metrics.len(), Self { has_metrics, ..Self::default() });
        }
        for (cost, is_scenario, at) in checks {
            let (total, group) =
                groups.iter_mut().min_by_key(|(total, _)| *total).expect("a check has a group");
            *total += cost;
            let list = if is_scenario { &mut group.scenarios } else { &mut group.properties };
            list.insert(list.partition_point(|&other| other < at), at);
        }
        let reach = reaches.iter().flatten().copied().reduce(Reach::or);
        let first = reach.map(|_| Self { properties: cut, reach, ..Self::default() });
        first.into_iter().chain(groups.into_iter().map(|(_, group)| group)).collect()
    }

    /// If it has only scenarios that read nothing but truth: how far their conditions reach.
    ///
    /// A slice cannot know which goals run in it, and so works out every condition. There is no reach
    /// if that takes `workers` longer than one would take for the goals that run at once.
    pub(crate) fn reach_of_goals(&self, program: &Program, points: &Points, workers: usize) -> Option<Reach> {
        if !self.properties.is_empty() || self.has_metrics || points.len() > 1 {
            return None;
        }
        let (mut pending, mut at_once) = (BTreeSet::new(), 0);
        for scenario in self.scenarios.iter().map(|&at| &program.scenarios[at]) {
            pending.extend(scenario.members().map(|goal| goal.0));
            at_once += if scenario.run == Run::Sequential { 1 } else { scenario.goals.len() };
            at_once += scenario.anti_goals.len() + scenario.fatal_goals.len();
        }
        let mut formulas = BTreeSet::new();
        // A goal comes after those under it.
        while let Some(goal) = pending.pop_last() {
            let kind = &program.goals[goal].kind;
            if matches!(kind, GoalKind::Change { .. } | GoalKind::Rate { .. }) {
                return None;
            }
            pending.extend(kind.children().iter().map(|child| child.0));
            formulas.extend(kind.formulas());
        }
        let is_cheap = formulas.len() <= at_once.saturating_mul(workers);
        Reach::of_all(program, formulas, &program.settings, points).filter(|_| is_cheap)
    }

    /// The program with only these checks. It has the same signals.
    pub(crate) fn program(&self, whole: &Program) -> Program {
        let mut program = whole.clone();
        program.properties = self.properties.iter().map(|&at| whole.properties[at].clone()).collect();
        program.scenarios = self.scenarios.iter().map(|&at| whole.scenarios[at].clone()).collect();
        program.metrics.retain(|_| self.has_metrics);
        if program.scenarios.is_empty() {
            program.goals.clear();
        }
        if program.scenarios.is_empty() || self.reach.is_some() {
            program.prefixes.clear();
        }
        program
    }
}
