//! What each check of a spec asks of a checkpoint.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tracegate_operators::kernels::Extreme;
use tracegate_traces::Ties;
use tracegate_traces::topics::placeholder;

use super::format::Head;
use super::masks;
use crate::Interpolation;
use crate::commands::watch::standing::prints::Prints;
use crate::program::{Formula, FormulaId, GoalId, GoalKind, Program, Settings, SignalId, Value};

/// How far the value of some formulas at an instant reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reach {
    /// In nanoseconds.
    pub(super) ahead: i64,
    pub(super) behind: i64,
    /// How many samples of a signal it reads from before that.
    pub(super) samples: usize,
    /// How often it may go that far back again, counting from the oldest of those samples.
    pub(super) rounds: usize,
}

impl Reach {
    pub(super) const LEAST: Self = Self { ahead: 0, behind: 0, samples: 1, rounds: 1 };

    /// There is none if it has no bound.
    pub(super) fn of(program: &Program, formula: FormulaId) -> Option<Self> {
        let (point, mut behinds) = (program.point(), HashMap::<FormulaId, i64>::default());
        for id in program.formulas_of(formula) {
            let formula = program.terms[id];
            let window =
                formula.future().or(formula.past()).map_or(Some(0), |it| Some(it.to?.nanos(&point)))?;
            let own = Some(program.looks_back(&formula.values(), &point)).filter(|&it| it < i64::MAX)?;
            let own = if formula.past().is_some() {
                window
            } else {
                own + i64::from(own > 0 || matches!(formula, Formula::Rise(_)))
            };
            behinds.insert(
                id,
                own.saturating_add(formula.operands().iter().map(|it| behinds[it]).max().unwrap_or(0)),
            );
        }
        // For each value: its samples and rounds, and whether it has a window of time.
        let mut depths = HashMap::<_, (usize, usize, bool)>::default();
        for (id, _) in program.values_under(&program.read_by(formula)).into_iter().rev() {
            let (value, operands) = (&program.terms[id], program.terms[id].operands());
            let (samples, rounds, is_timed) = operands
                .iter()
                .map(|it| depths[it])
                .fold((1, 1, false), |a, b| (a.0.max(b.0), a.1.max(b.1), a.2 | b.2));
            let own =
                if let Value::Last(_, _, size) = *value { size } else { usize::from(value.is_history()) };
            let is_timed = is_timed || value.is_measure();
            depths.insert(
                id,
                (samples.saturating_add(own), rounds + usize::from(value.is_history() && is_timed), is_timed),
            );
        }
        let own = Self { ahead: program.horizon(formula, &point), behind: behinds[&formula], ..Self::LEAST };
        Some(
            depths
                .into_values()
                .fold(own, |all, (samples, rounds, _)| all.or(Self { samples, rounds, ..Self::LEAST })),
        )
    }

    /// That of both.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            ahead: self.ahead.max(other.ahead),
            behind: self.behind.max(other.behind),
            samples: self.samples.max(other.samples),
            rounds: self.rounds.max(other.rounds),
        }
    }

    /// Whether it goes at least as far back.
    pub(super) fn covers(self, other: Self) -> bool {
        self.behind >= other.behind && self.samples >= other.samples && self.rounds >= other.rounds
    }
}

pub(super) struct Signal {
    pub(super) id: SignalId,
    pub(super) print: String,
    /// Whether a whole fleet has it, so that a new id takes it over from before its time.
    pub(super) is_shared: bool,
}

/// That of a property, a scenario or a metric.
pub(super) struct Demand {
    pub(super) name: String,
    pub(super) print: String,
    /// If no checkpoint can stand for its past: why, to follow its name.
    pub(super) reach: Result<Reach, &'static str>,
    pub(super) signals: Vec<Signal>,
}

pub(in crate::commands::watch) struct Demands {
    pub(super) properties: Vec<Demand>,
    /// By property: whether its result is the worst of those of its stretches, or the best.
    pub(super) extremes: Vec<Option<Extreme>>,
    pub(super) scenarios: Vec<Demand>,
    pub(super) metrics: Vec<Demand>,
    /// The fingerprints of the formulas that goals read.
    pub(super) conditions: HashMap<FormulaId, String>,
    /// Those of the signals, by position.
    pub(super) signals: Vec<String>,
}

const UNBOUNDED: &str = "looks back or ahead without a bound, other than by an outermost `G` or `F`";

fn hindrance(program: &Program, settings: &Settings) -> Result<(), &'static str> {
    match () {
        _ if !program.computed.is_empty() => Err("is in a spec with computed signals"),
        _ if settings.interpolation != Interpolation::Hold => Err("has linear interpolation"),
        _ => Ok(()),
    }
}

/// Some goals, and all under them.
pub(super) fn family(
    program: &Program,
    roots: impl Iterator<Item = GoalId>,
) -> impl Iterator<Item = &GoalKind> {
    let (mut pending, mut found) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(id) = pending.pop() {
        if found.insert(id.0) {
            pending.extend(program.goals[id.0].kind.children());
        }
    }
    found.into_iter().map(|id| &program.goals[id].kind)
}

impl Demands {
    pub(in crate::commands::watch) fn new(program: &Program, ties: Option<Ties>) -> Self {
        let (mut prints, mut scratch) = (Prints::new(program, ties), program.terms.clone());
        let fleets = Vec::from_iter(
            program.entities.iter().filter(|it| it.topic.as_deref().and_then(placeholder).is_some()),
        );
        let is_own = |name: &str| {
            fleets.iter().any(|it| {
                name.strip_prefix(&it.name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            })
        };
        let signals = Vec::from_iter((0..program.signals.len()).map(|id| prints.signal(SignalId(id))));
        let demand = |name: &str, print, formulas: &[FormulaId], fits: Result<(), &'static str>| {
            let read =
                BTreeSet::from_iter(formulas.iter().flat_map(|&it| program.signals_of(it)).map(|(id, _)| id));
            let signal = |id: SignalId| Signal {
                id,
                print: signals[id.0].clone(),
                is_shared: !is_own(&program.signals[id.0].name),
            };
            let reach =
                || formulas.iter().try_fold(Reach::LEAST, |all, &it| Some(all.or(Reach::of(program, it)?)));
            let reach = fits.and_then(|()| reach().ok_or(UNBOUNDED));
            Demand { name: name.into(), print, reach, signals: read.into_iter().map(signal).collect() }
        };
        let (mut properties, mut extremes) = (Vec::new(), Vec::new());
        for property in &program.properties {
            let split = masks::split(program, &mut scratch, property.formula);
            let fits = hindrance(program, &property.settings).and(split.as_ref().map(drop).ok_or(UNBOUNDED));
            let (extreme, operands) = split.filter(|_| fits.is_ok()).unzip();
            let operands = operands.unwrap_or_else(|| vec![property.formula]);
            properties.push(demand(
                &property.name,
                prints.formula(property.formula, &property.settings),
                &operands,
                fits,
            ));
            extremes.push(extreme);
        }
        let (mut scenarios, mut conditions) = (Vec::new(), HashMap::default());
        for scenario in &program.scenarios {
            let formulas = Vec::from_iter(family(program, scenario.members()).flat_map(GoalKind::formulas));
            conditions.extend(formulas.iter().map(|&it| (it, prints.formula(it, &program.settings))));
            let reads_whole = family(program, scenario.members())
                .any(|it| matches!(it, GoalKind::Change { .. } | GoalKind::Rate { .. }));
            let fits = if reads_whole {
                Err("has a `change` or a `rate` goal")
            } else {
                hindrance(program, &program.settings)
            };
            scenarios.push(demand(&scenario.name, prints.scenario(scenario), &formulas, fits));
        }
        let metrics = program.metrics.iter().map(|metric| {
            let print = format!("m{}", prints.formula(metric.atom, &program.settings));
            demand(&metric.name, print, &[metric.atom], hindrance(program, &program.settings))
        });
        Self { metrics: metrics.collect(), properties, extremes, scenarios, conditions, signals }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Demand> {
        self.properties.iter().chain(&self.scenarios).chain(&self.metrics)
    }

    /// Why the spec can have no checkpoints, if that is so.
    pub(in crate::commands::watch) fn hindrance(&self) -> Option<String> {
        self.all().find_map(|it| Some(format!("`{}` {}", it.name, it.reach.err()?)))
    }

    pub(super) fn reach(&self) -> Reach {
        self.all().filter_map(|it| it.reach.ok()).fold(Reach::LEAST, Reach::or)
    }

    pub(super) fn are_known_to(&self, head: &Head) -> bool {
        self.all().all(|it| it.reach.is_ok() && head.checks.contains(&it.print))
    }
}
