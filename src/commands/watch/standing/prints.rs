//! Fingerprints: short texts that are equal for checks that mean the same.
//!
//! They are stored, so they are made from a check as a user would write it, with parameters by their
//! values and named expressions spelt out.

use std::fmt::Write;

use foldhash::HashMap;
use tracegate_traces::Ties;

use crate::program::{FormulaId, GoalId, GoalKind, Program, Property, Scenario, Settings, SignalId, Value};

pub(in crate::commands::watch) struct Prints {
    /// A copy in which each term that has been looked at is named by its own fingerprint.
    program: Program,
    point: Vec<f64>,
    ties: Option<Ties>,
    goals: HashMap<GoalId, String>,
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}

impl Prints {
    pub(in crate::commands::watch) fn new(program: &Program, ties: Option<Ties>) -> Self {
        let (value_names, formula_names, sets) = Default::default();
        let program = Program { value_names, formula_names, sets, ..program.clone() };
        Self { point: program.point(), program, ties, goals: HashMap::default() }
    }

    /// The name and the fingerprint of each property, and then of each scenario.
    pub(in crate::commands::watch) fn of_checks(
        program: &Program,
        ties: Option<Ties>,
    ) -> Vec<(String, String)> {
        let mut prints = Self::new(program, ties);
        let mut all =
            Vec::from_iter(program.properties.iter().map(|it| (it.name.clone(), prints.property(it))));
        all.extend(program.scenarios.iter().map(|it| (it.name.clone(), prints.scenario(it))));
        all
    }

    /// A signal, and how messages become its samples.
    pub(in crate::commands::watch) fn signal(&self, signal: SignalId) -> String {
        let name = &self.program.signals[signal.0].name;
        let mut text = format!("{name:?} {:?}", self.ties);
        for entity in self.program.entities.iter().filter(|entity| name.contains(&entity.name)) {
            let attributes = if entity.strict { &entity.attributes[..] } else { &[] };
            let _ = write!(text, " {:?} {:?} {:?} {attributes:?}", entity.name, entity.topic, entity.payload);
        }
        hash(&text)
    }

    /// Names a formula and all under it, operands first, so that each is shown in a few words.
    fn name(&mut self, root: FormulaId) -> String {
        for id in self.program.formulas_of(root) {
            if self.program.formula_names.contains_key(&id) {
                continue;
            }
            for (value, _) in self.program.values_under(&self.program.terms[id].values()).into_iter().rev() {
                let text = match self.program.terms[value].clone() {
                    _ if self.program.value_names.contains_key(&value) => continue,
                    Value::Signal(signal) => self.signal(signal),
                    Value::Truth(formula, _) => self.name(formula),
                    Value::Distance(region, ..) => {
                        let (region, shown) =
                            (&self.program.regions[region.0].1, self.program.show_value(value, &self.point));
                        format!("{shown} {} {} {:?}", region.is_polygon(), region.is_geo(), region.points())
                    }
                    Value::Text(text) => format!("{text:?}"),
                    _ => self.program.show_value(value, &self.point),
                };
                self.program.value_names.insert(value, format!("v{}", hash(&text)));
            }
            let name = format!("f{}", hash(&self.program.show(id, &self.point)));
            self.program.formula_names.insert(id, name);
        }
        self.program.formula_names[&root].clone()
    }

    pub(in crate::commands::watch) fn formula(&mut self, formula: FormulaId, settings: &Settings) -> String {
        let Settings { init, interpolation, at_end, until, stale_after, start_grace } = settings;
        let mut text = self.name(formula);
        let _ = write!(text, " {interpolation:?} {at_end:?} {until:?} {stale_after:?} {start_grace:?}");
        let read = self.program.signals_of(formula);
        let is_read =
            |name: &String| read.iter().any(|(signal, _)| self.program.signals[signal.0].name == *name);
        for (name, value) in init.iter().filter(|(name, _)| is_read(name)) {
            let _ = match value {
                Value::Number(number) => write!(text, " {name:?}={}", number.0),
                Value::Boolean(truth) => write!(text, " {name:?}={truth}"),
                Value::Param(param) => write!(text, " {name:?}={}", self.point[param.0]),
                Value::Text(word) => write!(text, " {name:?}={word:?}"),
                _ => unreachable!("an initial value is a constant"),
            };
        }
        hash(&text)
    }

    fn property(&mut self, property: &Property) -> String {
        self.formula(property.formula, &property.settings)
    }

    /// Those of its children have been made.
    fn goal(&mut self, id: GoalId) -> String {
        let (goal, settings) = (self.program.goals[id.0].clone(), self.program.settings.clone());
        let (lengths, count) = goal.kind.numbers();
        let lengths = lengths.into_iter().chain([goal.max_duration, goal.min_duration]);
        let lengths = Vec::from_iter(lengths.map(|length| length.nanos(&self.point)));
        let formulas = Vec::from_iter(goal.kind.formulas().into_iter().map(|it| self.formula(it, &settings)));
        let children = Vec::from_iter(goal.kind.children().iter().map(|child| &self.goals[child]));
        let rule = match &goal.kind {
            GoalKind::Condition { tag, .. } => format!("{tag:?}"),
            GoalKind::Change { entity, .. } | GoalKind::Rate { entity, .. } => format!("{entity:?}"),
            GoalKind::Stream { strategy, .. } => format!("{strategy:?}"),
            GoalKind::Deadline { after, by, .. } => format!("{after:?} {by:?}"),
            GoalKind::Complex { algorithm, .. } => format!("{algorithm:?}"),
            GoalKind::Repeat { fresh, .. } => fresh.to_string(),
            GoalKind::Waypoints { .. } | GoalKind::Stl { .. } | GoalKind::Latency { .. } => String::new(),
        };
        let count = count.map(|count| count.at(&self.point));
        hash(&format!(
            "{:?} {} {lengths:?} {count:?} {formulas:?} {children:?} {rule}",
            goal.name, goal.type_name
        ))
    }

    pub(in crate::commands::watch) fn scenario(&mut self, scenario: &Scenario) -> String {
        for id in (self.goals.len()..self.program.goals.len()).map(GoalId) {
            let print = self.goal(id);
            self.goals.insert(id, print);
        }
        let weighted = [&scenario.goals, &scenario.anti_goals].map(|goals| {
            Vec::from_iter(goals.iter().map(|(id, weight)| (&self.goals[id], weight.at(&self.point))))
        });
        let fatal = Vec::from_iter(scenario.fatal_goals.iter().map(|id| &self.goals[id]));
        let pass_score = scenario.pass_score.map(|score| score.at(&self.point));
        hash(&format!("{:?} {weighted:?} {fatal:?} {pass_score:?}", scenario.run))
    }
}
