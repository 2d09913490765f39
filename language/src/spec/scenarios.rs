//! Scenarios: which goals run, in which role, and what they are worth.

use foldhash::HashSet;
use tracegate_vocabulary::goals::{MAX_SIZE, Run, Tag};

use super::field::{Field, Table};
use super::goals::{Goals, too_large};
use super::keys::{Choice, NOTES, SCENARIO};
use super::selection::IMPLICIT;
use crate::diagnostics::{Place, Problem, quoted};
use crate::program::{GoalId, GoalKind, Notes, Quantity, Rule, Scenario, Section, Severity};

impl Goals<'_, '_> {
    /// The scenarios that are written or, if there are goals but none, one that runs them all. If it
    /// `picks`, those that are left out are not lowered.
    pub(super) fn scenarios(&mut self, written: &[Field<'_>], picks: bool) -> Option<Vec<Scenario>> {
        let notes = self.checker.program.notes.clone();
        let is_picked = |section, name: &str| !(picks && notes.is_left_out(section, name));
        let is_implicit =
            written.is_empty() && !self.written.is_empty() && is_picked(Section::Scenarios, IMPLICIT);
        let written =
            Vec::from_iter(written.iter().filter(|field| is_picked(Section::Scenarios, &field.name)));
        let scenarios: Vec<_> = match is_implicit {
            true => vec![self.implicit(|name| is_picked(Section::Goals, name))],
            false => written.iter().map(|field| self.scenario(field)).collect(),
        };
        let scenarios: Vec<_> = scenarios.into_iter().collect::<Option<_>>()?;
        let mut size = 0;
        for (at, scenario) in scenarios.iter().enumerate() {
            let weighed = scenario.goals.iter().chain(&scenario.anti_goals).map(|(goal, _)| goal);
            size += weighed.chain(&scenario.fatal_goals).map(|goal| self.extents[goal.0].size).sum::<usize>();
            if size > MAX_SIZE {
                let place = written.get(at).map_or_else(Place::default, |field| field.key_place());
                return self.checker.diagnostics.fail(&place, too_large("the scenarios"));
            }
        }
        let unused = self.written.iter().zip(&self.progress).filter(|(_, progress)| progress.is_none());
        for (field, _) in unused.filter(|(field, _)| is_picked(Section::Goals, &field.name)) {
            self.checker
                .warn(format!("the goal {} is in no scenario, so it is not run", quoted(&field.name)));
        }
        Some(scenarios.into_iter().flat_map(|scenario| self.warnings_apart(scenario)).collect())
    }

    /// Moves the goals that are warnings to a scenario of their own, so that the rest are judged as if
    /// they were not there. A scenario that would be left with nothing becomes a warning itself.
    fn warnings_apart(&mut self, mut main: Scenario) -> Vec<Scenario> {
        let count =
            |goals: &[(GoalId, Quantity)]| goals.iter().filter(|(goal, _)| self.is_warning(*goal)).count();
        let (goals, anti_goals) = (count(&main.goals), count(&main.anti_goals));
        if goals + anti_goals == 0 {
            return vec![main];
        }
        let weighed = |all: &[(GoalId, Quantity)], count: usize, keeps_others: bool| {
            let kept = all.iter().filter(|(goal, _)| keeps_others || self.is_warning(*goal));
            let weight = |goal| if self.is_warning(goal) { 1.0 / count as f64 } else { 0.0 };
            Vec::from_iter(kept.map(|&(goal, _)| (goal, Quantity::Fixed(weight(goal)))))
        };
        // The other goals say when a warning in a sequence starts, and for how long an anti-goal runs.
        let mut apart = Scenario {
            name: format!("{} (warnings)", main.name),
            run: main.run,
            goals: weighed(&main.goals, goals, main.run == Run::Sequential || anti_goals > 0),
            anti_goals: weighed(&main.anti_goals, anti_goals, false),
            fatal_goals: Vec::new(),
            pass_score: None,
        };
        main.anti_goals.retain(|(goal, _)| !self.is_warning(*goal));
        let has_others = goals < main.goals.len();
        if has_others {
            main.goals.retain(|(goal, _)| !self.is_warning(*goal));
        }
        let remains = has_others || !main.anti_goals.is_empty() || !main.fatal_goals.is_empty();
        if !remains {
            apart.name.clone_from(&main.name);
        }
        let book = std::sync::Arc::make_mut(&mut self.checker.program.notes);
        let notes = Notes { severity: Severity::Warning, ..book.of(Section::Scenarios, &main.name).clone() };
        book.add(Section::Scenarios, &apart.name, notes);
        remains.then_some(main).into_iter().chain([apart]).collect()
    }

    /// A goal that is part of another runs only as that part.
    fn implicit(&mut self, is_picked: impl Fn(&str) -> bool) -> Option<Scenario> {
        let picked = self.written.iter().enumerate().filter(|(_, field)| is_picked(&field.name));
        let places = picked.map(|(at, field)| (at, field.key_place()));
        let mut goals: Vec<_> = places.map(|(at, place)| self.lowered(at, &place)).collect::<Option<_>>()?;
        let mut children = HashSet::<GoalId>::default();
        for goal in &self.checker.program.goals {
            children.extend(goal.kind.children());
        }
        goals.retain(|goal| !children.contains(goal));
        Some(Scenario {
            name: IMPLICIT.into(),
            run: Run::Concurrent,
            goals: self.evenly(goals),
            anti_goals: Vec::new(),
            fatal_goals: Vec::new(),
            pass_score: None,
        })
    }

    fn scenario(&mut self, field: &Field<'_>) -> Option<Scenario> {
        let table = field.table(&[SCENARIO, NOTES])?;
        let mut seen = HashSet::default();
        let goals =
            table.require("goals").and_then(|list| list.one_or_more(|name| self.member(&name, &mut seen)));
        let [anti_goals, fatal_goals] = ["anti_goals", "fatal_goals"].map(|key| {
            let Some(list) = table.get(key) else { return Some(Vec::new()) };
            list.each(|name| self.member(&name, &mut seen).and_then(|goal| self.unwanted(goal, &name)))
        });
        if fatal_goals.iter().flatten().any(|&goal| self.is_warning(goal)) {
            return table
                .get("fatal_goals")?
                .fail(Problem::new("a warning cannot be fatal", "make it an anti-goal"));
        }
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
        let Some(field) = table.get(weights) else { return goals.map(|goals| self.evenly(goals)) };
        let weights = field.each(|weight| self.quantity(&weight, Rule::NotNegative))?;
        let count = table.get(list).map_or(Some(0), Field::length)?;
        if weights.len() != count {
            return field.refuse(&format!("has a length of {}, and `{list}` of {count}", weights.len()));
        }
        let weighed = Vec::from_iter(goals?.into_iter().zip(weights));
        if let Some((goal, _)) =
            weighed.iter().find(|(goal, weight)| self.is_warning(*goal) && *weight != Quantity::Fixed(0.0))
        {
            let name = quoted(&self.checker.program.goals[goal.0].name);
            return field.fail(Problem::new(
                format!("{name} is a warning, which does not score"),
                "give it the weight 0",
            ));
        }
        Some(weighed)
    }

    /// A warning does not score.
    fn evenly(&self, goals: Vec<GoalId>) -> Vec<(GoalId, Quantity)> {
        let share = 1.0 / goals.iter().filter(|&&goal| !self.is_warning(goal)).count() as f64;
        goals
            .into_iter()
            .map(|goal| (goal, Quantity::Fixed(if self.is_warning(goal) { 0.0 } else { share })))
            .collect()
    }
}
