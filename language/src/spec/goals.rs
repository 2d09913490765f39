//! The tree of goals: names, cycles, limits, and the goals that are made of other goals.

use foldhash::{HashMap, HashSet};
use tracegate_vocabulary::goals::{Algorithm, LISTED_ROUNDS, MAX_DEPTH, MAX_SIZE, MAX_TIMES};

use super::field::{Field, Table};
use super::keys::{Choice, GoalType};
use crate::diagnostics::{Place, Problem, listed, quoted};
use crate::formulas::Checker;
use crate::program::{Goal, GoalId, GoalKind, Quantity, Rule, Section};

#[derive(Clone, Copy)]
pub(super) enum Progress {
    /// Being lowered, so that meeting it again is a cycle.
    Open,
    Done(Option<GoalId>),
}

/// A goal with all that is under it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    height: usize,
    pub(super) size: usize,
}

/// Lowers goals into the checker's program, each on its first use.
pub(super) struct Goals<'a, 's> {
    pub(super) checker: &'a mut Checker<'s>,
    pub(super) written: &'a [Field<'a>],
    positions: HashMap<&'a str, usize>,
    /// By position in `written`.
    pub(super) progress: Vec<Option<Progress>>,
    /// By [`GoalId`].
    pub(super) extents: Vec<Extent>,
    /// The entities that are on the map.
    pub(super) tracked: HashSet<String>,
    depth: usize,
}

impl<'a, 's> Goals<'a, 's> {
    pub(super) fn new(checker: &'a mut Checker<'s>, written: &'a [Field<'a>]) -> Self {
        let positions = written.iter().enumerate().map(|(at, field)| (field.name.as_str(), at)).collect();
        Self {
            checker,
            written,
            positions,
            progress: vec![None; written.len()],
            extents: Vec::new(),
            tracked: HashSet::default(),
            depth: 0,
        }
    }

    /// Finds the problems of every goal and scenario, used or not.
    pub(super) fn check_all(mut self, scenarios: &[Field<'_>]) {
        for (at, field) in self.written.iter().enumerate() {
            self.lowered(at, &field.key_place());
        }
        self.scenarios(scenarios, false);
    }

    /// The goal that a field names.
    pub(super) fn named(&mut self, field: &Field<'_>) -> Option<GoalId> {
        let name = field.text()?;
        let Some(&at) = self.positions.get(name) else {
            let known = self.positions.keys().copied();
            field.diagnostics.unknown(&field.place(), ("goal", name), known, "define it under [goals]");
            return None;
        };
        self.lowered(at, &field.place())
    }

    /// `place` is where it is used.
    pub(super) fn lowered(&mut self, at: usize, place: &Place) -> Option<GoalId> {
        let field = &self.written[at];
        match self.progress[at] {
            Some(Progress::Done(goal)) => return goal,
            Some(Progress::Open) => {
                let message = format!("the goal {} contains itself", quoted(&field.name));
                return field.diagnostics.fail(place, Problem::new(message, "goals cannot form a cycle"));
            }
            None if self.depth == MAX_DEPTH => return field.diagnostics.fail(place, too_deep()),
            None => self.progress[at] = Some(Progress::Open),
        }
        self.depth += 1;
        let goal = self.lower(field);
        self.depth -= 1;
        self.progress[at] = Some(Progress::Done(goal));
        goal
    }

    fn lower(&mut self, field: &Field<'_>) -> Option<GoalId> {
        let of = goal_type(field)?;
        let table = field.table(&of.keys())?;
        let [max_duration, min_duration] =
            ["max_duration", "min_duration"].map(|key| self.length_or_zero(&table, key));
        let mut entities = Vec::new();
        let (kind, shape) = match of {
            GoalType::Complex => (self.complex(&table)?, None),
            GoalType::Repeat => (self.repeat(&table)?, None),
            _ => self.leaf(of, &table, &mut entities)?,
        };
        if let Some(child) = kind.children().iter().find(|&&child| self.is_warning(child)) {
            let message =
                format!("its part {} is a warning", quoted(&self.checker.program.goals[child.0].name));
            return table.fail(Problem::new(message, "give the `severity` to the whole goal instead"));
        }
        let extent = self.extent(&kind);
        if extent.height > MAX_DEPTH {
            return table.fail(too_deep());
        } else if extent.size > MAX_SIZE {
            return table.fail(too_large(&quoted(&field.path)));
        }
        let (name, program) = (field.name.clone(), &mut self.checker.program);
        let id = GoalId(program.goals.len());
        program.goals.push(Goal { name, type_name: of.word(), entities, max_duration, min_duration, kind });
        program.map.shapes.extend(shape.map(|shape| (id, shape)));
        self.extents.push(extent);
        Some(id)
    }

    pub(super) fn is_warning(&self, goal: GoalId) -> bool {
        let program = &self.checker.program;
        program.notes.of(Section::Goals, &program.goals[goal.0].name).is_warning()
    }

    fn extent(&self, kind: &GoalKind) -> Extent {
        if let GoalKind::Condition { conditions: parts, .. }
        | GoalKind::Waypoints { points: parts }
        | GoalKind::Stream { matches: parts, .. } = kind
        {
            return Extent { height: 1, size: parts.len() };
        }
        let copies = match kind {
            GoalKind::Repeat { times: Quantity::Fixed(times), .. } => LISTED_ROUNDS.min(*times as usize),
            GoalKind::Repeat { .. } => LISTED_ROUNDS,
            _ => 1,
        };
        let extents = || kind.children().iter().map(|child| self.extents[child.0]);
        Extent {
            height: 1 + extents().map(|child| child.height).max().unwrap_or(0),
            size: extents().fold(1, |size, child| size.saturating_add(copies * child.size)),
        }
    }

    fn complex(&mut self, table: &Table<'_>) -> Option<GoalKind> {
        let goals = table.require("goals").and_then(|list| list.one_or_more(|name| self.named(&name)));
        let algorithm = table.get("algorithm").map_or(Some(Algorithm::All), Field::choice)?;
        let counts = matches!(algorithm, Algorithm::ExactlyX | Algorithm::ExactlyXOrdered);
        let x = self.wanted_count(table, counts, "goals")?;
        Some(GoalKind::Complex { goals: goals?, algorithm, x })
    }

    /// `x`, which is there if and only if the goal `counts` the elements of `list`.
    pub(super) fn wanted_count(
        &mut self,
        table: &Table<'_>,
        counts: bool,
        list: &str,
    ) -> Option<Option<Quantity>> {
        if !counts {
            return table
                .get("x")
                .map_or(Some(None), |x| x.refuse("belongs to `exactly_x` and `exactly_x_ordered`"));
        }
        let (x, length) = (table.require("x")?, table.get(list)?.length()?);
        self.quantity(x, Rule::Count(0, length)).map(Some)
    }

    fn repeat(&mut self, table: &Table<'_>) -> Option<GoalKind> {
        let times = table.require("times").and_then(|times| self.quantity(times, Rule::Count(1, MAX_TIMES)));
        let fresh = table.flag("fresh");
        let goal = self.named(table.require("goal")?)?;
        let repeated = &self.checker.program.goals[goal.0];
        if fresh && !matches!(repeated.kind, GoalKind::Condition { .. }) {
            let (name, of) = (quoted(&repeated.name), repeated.type_name);
            return table
                .get("fresh")?
                .refuse(&format!("needs a goal with a condition, and {name} is a `{of}`"));
        }
        Some(GoalKind::Repeat { goal, times: times?, fresh })
    }
}

fn goal_type(goal: &Field<'_>) -> Option<GoalType> {
    if !goal.is_table() {
        return goal.expected("a table with a `type`");
    }
    let Some(word) = goal.child("type") else {
        let help = format!("the types are {}", listed(GoalType::WORDS.iter().copied()));
        let problem = Problem::new(format!("{} needs the key `type`", quoted(&goal.path)), help);
        return goal.diagnostics.fail(&goal.key_place(), problem);
    };
    word.choice()
}

fn too_deep() -> Problem {
    Problem::new(
        format!("goals are nested more than {MAX_DEPTH} deep"),
        "list them side by side in one `complex`",
    )
}

pub(super) fn too_large(subject: &str) -> Problem {
    Problem::new(
        format!("{subject} would expand to more than the limit of {MAX_SIZE} goals"),
        "every use of a goal counts, with each entity, waypoint or value in it; so do the first 100 rounds of a `repeat`",
    )
}
