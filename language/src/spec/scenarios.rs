//! Scenarios: which goals run, in which role, and what they are worth.

use foldhash::HashSet;
use tracegate_vocabulary::goals::{MAX_SIZE, Run, Tag};

use super::field::{Field, Table};
use super::goals::{Goals, too_large};
use super::keys::{Choice, SCENARIO};
use crate::diagnostics::{Place, Problem, quoted};
use crate::program::{GoalId, GoalKind, Quantity, Rule, Scenario};

impl Goals<'_, '_> {
    /// The scenarios that are written or, if there are goals but none, one that runs them all.
    pub(super) fn scenarios(&mut self, written: &[Field<'_>]) -> Option<Vec<Scenario>> {
        let scenarios: Vec<_> = if written.is_empty() && !self.written.is_empty() {
            vec![self.implicit()]
        } else {
            written.iter().map(|field| self.scenario(field)).collect()
        };
        let scenarios: Vec<_> = scenarios.into_iter().collect::<Option<_>>()?;
        let mut size = 0;
        for (at, scenario) in scenarios.iter().enumerate() {
            let weighed = scenario.goals.iter().chain(&scenario.anti_goals).map(|(goal, _)| goal);
            size += weighed.chain(&scenario.fatal_goals).map(|goal| self.extents[goal.0].size).sum::<usize>();
            if size > MAX_SIZE {
                let place = written.get(at).map_or_else(Place::default, Field::key_place);
                return self.checker.diagnostics.fail(&place, too_large("the scenarios"));
            }
        }
        for (field, _) in self.written.iter().zip(&self.progress).filter(|(_, progress)| progress.is_none()) {
            self.checker
                .warn(format!("the goal {} is in no scenario, so it is not run", quoted(&field.name)));
        }
        Some(scenarios)
    }

    /// A goal that is part of another runs only as that part.
    fn implicit(&mut self) -> Option<Scenario> {
        let places = self.written.iter().map(Field::key_place).enumerate();
        let mut goals: Vec<_> = places.map(|(at, place)| self.lowered(at, &place)).collect::<Option<_>>()?;
        let mut children = HashSet::<GoalId>::default();
        for goal in &self.checker.program.goals {
            children.extend(goal.kind.children());
        }
        goals.retain(|goal| !children.contains(goal));
        Some(Scenario {
            name: "default".into(),
            run: Run::Concurrent,
            goals: evenly(goals),
            anti_goals: Vec::new(),
            fatal_goals: Vec::new(),
            pass_score: None,
        })
    }

    fn scenario(&mut self, field: &Field<'_>) -> Option<Scenario> {
        let table = field.table(&[SCENARIO])?;
        let mut seen = HashSet::default();
        let goals =
            table.require("goals").and_then(|list| list.one_or_more(|name| self.member(&name, &mut seen)));
        let [anti_goals, fatal_goals] = ["anti_goals", "fatal_goals"].map(|key| {
            let Some(list) = table.get(key) else { return Some(Vec::new()) };
            list.each(|name| self.member(&name, &mut seen).and_then(|goal| self.unwanted(goal, &name)))
        });
        let goals = self.weighed(&table, ["goals", "weights"], goals);
        let anti_goals = self.weighed(&table, ["anti_goals", "anti_weights"], anti_goals);
        Some(Scenario {
            name: field.name.clone(),
            run: table.choice("run").unwrap_or_default(),
            pass_score: table.get("pass_score").and_then(|score| self.quantity(score, Rule::Finite)),
            goals: goals?,
            anti_goals: anti_goals?,
            fatal_goals: fatal_goals?,
        })
    }

    /// A scenario's results go by its goals' names, so each has one role.
    fn member(&mut self, name: &Field<'_>, seen: &mut HashSet<GoalId>) -> Option<GoalId> {
        let goal = self.named(name)?;
        if seen.insert(goal) {
            return Some(goal);
        }
        let message = format!("the goal {} is in this scenario twice", quoted(name.text()?));
        name.fail(Problem::new(message, "use a `repeat`, or a copy with another name"))
    }

    /// Requires a goal to be one whose completion is bad news.
    fn unwanted(&self, id: GoalId, field: &Field<'_>) -> Option<GoalId> {
        let goal = &self.checker.program.goals[id.0];
        let (why, help) = match goal.kind {
            GoalKind::Condition { tag: tag @ (Tag::Avoid | Tag::Stay), .. } => (
                format!("with the tag `{}` it completes when all is well", tag.word()),
                "use the tag `enter`, with the condition that must not come about",
            ),
            GoalKind::Stl { .. } => (
                "an `stl` goal could answer after the scenario has ended".into(),
                "use a `condition` goal, or a property",
            ),
            _ => return Some(id),
        };
        let message = format!("{} cannot be an anti-goal or a fatal goal: {why}", quoted(&goal.name));
        field.fail(Problem::new(message, help))
    }

    fn weighed(
        &mut self,
        table: &Table<'_>,
        [list, weights]: [&str; 2],
        goals: Option<Vec<GoalId>>,
    ) -> Option<Vec<(GoalId, Quantity)>> {
        let Some(field) = table.get(weights) else { return goals.map(evenly) };
        let weights = field.each(|weight| self.quantity(&weight, Rule::NotNegative))?;
        let count = table.get(list).map_or(Some(0), Field::length)?;
        if weights.len() != count {
            return field.refuse(&format!("has a length of {}, and `{list}` of {count}", weights.len()));
        }
        Some(goals?.into_iter().zip(weights).collect())
    }
}

fn evenly(goals: Vec<GoalId>) -> Vec<(GoalId, Quantity)> {
    let weight = Quantity::Fixed(1.0 / goals.len() as f64);
    goals.into_iter().map(|goal| (goal, weight)).collect()
}
