//! Divides a program's checks among the workers that share one trace.

use super::Reach;
use crate::program::{Formula, Program};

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

    /// The program with only these checks. It has the same signals.
    pub(crate) fn program(&self, whole: &Program) -> Program {
        let mut program = whole.clone();
        program.properties = self.properties.iter().map(|&at| whole.properties[at].clone()).collect();
        program.scenarios = self.scenarios.iter().map(|&at| whole.scenarios[at].clone()).collect();
        program.metrics.retain(|_| self.has_metrics);
        if program.scenarios.is_empty() {
            (program.goals, program.prefixes) = Default::default();
        }
        program
    }
}
