//! What each check and metric asks, so that a later run can tell whether that has changed.

use std::collections::BTreeSet;

use tracegate_operators::{AtEnd, Interpolation, UntilMode};

use crate::program::{FormulaId, GoalId, Program, Section, Settings, Value};

pub(super) struct Definition<'a> {
    pub(super) section: Section,
    pub(super) name: &'a str,
    /// As it was written, unless it is a scenario.
    pub(super) text: Option<&'a str>,
    /// A hash of its meaning. It covers the named expressions, regions, goals and settings that it
    /// rests on, and not the values of the parameters in its formulas.
    pub(super) fingerprint: String,
}

/// Of the properties, the scenarios and the metrics.
pub(super) fn definitions(named: &Program) -> Vec<Definition<'_>> {
    let mut program = named.clone();
    (program.value_names, program.formula_names) = Default::default();
    let define = |section, name, text, mut parts: Vec<String>, settings| {
        parts.extend(of_settings(&program, settings));
        let fingerprint = blake3::hash(parts.join("\n").as_bytes()).to_hex()[..16].to_owned();
        Definition { section, name, text, fingerprint }
    };
    let properties = named.properties.iter().map(|it| {
        define(
            Section::Properties,
            &*it.name,
            Some(&*it.text),
            of_formula(&program, it.formula),
            &it.settings,
        )
    });
    let scenarios = named.scenarios.iter().map(|it| {
        let point = program.point();
        let weights = [&it.goals, &it.anti_goals]
            .map(|goals| Vec::from_iter(goals.iter().map(|(_, weight)| weight.at(&point))));
        let mut parts =
            vec![format!("{:?} {weights:?} {:?}", it.run, it.pass_score.map(|score| score.at(&point)))];
        let (mut pending, mut seen) = (Vec::from_iter(it.members()), BTreeSet::new());
        while let Some(goal) = pending.pop() {
            parts.push(program.goals[goal.0].name.clone());
            if seen.insert(goal.0) {
                parts.extend(of_goal(&program, goal));
                pending.extend(program.goals[goal.0].kind.children());
            }
        }
        define(Section::Scenarios, &*it.name, None, parts, &named.settings)
    });
    let metrics = named.metrics.iter().map(|it| {
        define(Section::Metrics, &*it.name, Some(&*it.text), of_formula(&program, it.atom), &named.settings)
    });
    properties.chain(scenarios).chain(metrics).collect()
}

/// A long term is shown only in part, so every term under it is shown too.
fn of_formula(program: &Program, root: FormulaId) -> Vec<String> {
    let mut parts =
        BTreeSet::from_iter(program.formulas_of(root).into_iter().map(|id| program.show(id, &[])));
    for (id, _) in program.values_under(&program.read_by(root)) {
        parts.insert(program.show_value(id, &[]));
        if let Value::Distance(region, ..) = program.terms[id] {
            let region = &program.regions[region.0].1;
            parts.insert(format!("{:?} {} {}", region.points(), region.is_polygon(), region.is_geo()));
        }
    }
    parts.into_iter().collect()
}

fn of_goal(program: &Program, id: GoalId) -> Vec<String> {
    use crate::program::GoalKind::{Complex, Condition, Deadline, Repeat, Stream};
    let (goal, point) = (&program.goals[id.0], program.point());
    let (lengths, count) = goal.kind.numbers();
    let lengths = Vec::from_iter(
        lengths.into_iter().chain([goal.max_duration, goal.min_duration]).map(|it| it.nanos(&point)),
    );
    let choice = match &goal.kind {
        Condition { tag, .. } => format!("{tag:?}"),
        Stream { strategy, .. } => format!("{strategy:?}"),
        Complex { algorithm, .. } => format!("{algorithm:?}"),
        Repeat { fresh, .. } => fresh.to_string(),
        Deadline { after, by, .. } => format!("{after:?} {by:?}"),
        _ => String::new(),
    };
    let own = format!(
        "{} {:?} {choice} {lengths:?} {:?}",
        goal.type_name,
        goal.entities,
        count.map(|it| it.at(&point))
    );
    [own]
        .into_iter()
        .chain(goal.kind.formulas().into_iter().flat_map(|formula| of_formula(program, formula)))
        .collect()
}

fn of_settings(program: &Program, settings: &Settings) -> impl Iterator<Item = String> {
    let Settings { init, interpolation, at_end, until, stale_after, start_grace } = settings;
    let choices =
        [*interpolation == Interpolation::Linear, *at_end == AtEnd::Hold, *until == UntilMode::Exclusive];
    let read = init.iter().filter(|(name, _)| program.signals.iter().any(|signal| signal.name == **name));
    read.map(|(name, value)| format!("{name} {value:?}"))
        .chain([format!("{choices:?} {stale_after:?} {start_grace:?}")])
}
