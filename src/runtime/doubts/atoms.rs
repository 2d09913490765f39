//! The places where formulas read signals: their comparisons, bare signals and `known`s.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use tracegate_operators::Interpolation;

use crate::program::{Formula, FormulaId, ParamId, Program, Settings, SignalId, Value, ValueId};

/// An atom that reads more samples of a signal than this is opaque.
const MOST_SAMPLES: usize = 16;

#[derive(Debug)]
pub(super) struct Atom {
    pub(super) formula: FormulaId,
    /// The property whose settings it is read under, or `None` for the goals'.
    property: Option<usize>,
    /// All the values that it reads, operands first.
    pub(super) values: Vec<ValueId>,
    /// Without those that only `conditions` read.
    pub(super) signals: Vec<SignalId>,
    /// The formulas whose truth its measures read. Their atoms answer for their own signals.
    conditions: Vec<FormulaId>,
    /// Whether it is not evaluated with replaced samples. Any that differs from the sample after it
    /// is then taken to matter.
    pub(super) is_opaque: bool,
    pub(super) params: Vec<ParamId>,
    /// How many of a signal's latest samples it may read.
    pub(super) samples: usize,
    pub(super) is_linear: bool,
    /// Whether it can have a truth beside an unknown sample that other samples in its place would change.
    pub(super) guesses: bool,
}

/// All of a program's atoms.
#[derive(Debug, Default)]
pub(crate) struct Atoms {
    pub(super) all: Vec<Atom>,
    /// By formula: one for each of the distinct settings that it is read under.
    ids: HashMap<FormulaId, Vec<usize>>,
    /// By signal.
    pub(super) readers: Vec<Readers>,
}

/// What reads one signal.
#[derive(Clone, Debug, Default)]
pub(super) struct Readers {
    pub(super) atoms: Vec<usize>,
    /// How many of its latest samples are needed to evaluate them at a later instant.
    pub(super) kept: usize,
    /// Whether the time between its samples decides how far the effect of one goes.
    pub(super) needs_spacing: bool,
}

impl Atom {
    pub(super) fn settings<'a>(&self, program: &'a Program) -> &'a Settings {
        self.property.map_or(&program.settings, |property| &program.properties[property].settings)
    }
}

impl Atoms {
    pub(crate) fn of(program: &Program) -> Self {
        let mut atoms = Self { readers: vec![Readers::default(); program.signals.len()], ..Self::default() };
        let of_properties =
            program.properties.iter().enumerate().map(|(index, it)| (it.formula, Some(index)));
        let of_goals: BTreeSet<_> = program.goals.iter().flat_map(|goal| goal.kind.formulas()).collect();
        let samples = samples_read(program);
        let of_others = of_goals.into_iter().chain(program.metrics.iter().map(|metric| metric.atom));
        for (root, property) in of_properties.chain(of_others.map(|formula| (formula, None))) {
            for formula in program.formulas_of(root) {
                atoms.add(program, formula, property, &samples);
            }
        }
        atoms
    }

    fn add(&mut self, program: &Program, formula: FormulaId, property: Option<usize>, samples: &[usize]) {
        let settings = property.map_or(&program.settings, |property| &program.properties[property].settings);
        let read = program.terms[formula].values();
        if read.is_empty() || self.find(program, formula, settings).is_some() {
            return;
        }
        let values: Vec<_> = program.values_under(&read).into_iter().rev().map(|(id, _)| id).collect();
        let is_linear = settings.interpolation == Interpolation::Linear
            && matches!(program.terms[formula], Formula::Compare(..));
        let (signals, conditions) = sources(program, &read);
        for condition in conditions.iter().flat_map(|&condition| program.formulas_of(condition)) {
            self.add(program, condition, property, samples);
        }
        let samples = read.iter().map(|value| samples[value.0]).fold(1, usize::max);
        let has = |test: fn(&Value) -> bool| values.iter().any(|&id| test(&program.terms[id]));
        let is_metric = program.metrics.iter().any(|metric| metric.atom == formula);
        let atom = Atom {
            formula,
            property,
            signals,
            conditions,
            is_opaque: samples > MOST_SAMPLES || is_metric || has(Value::is_measure),
            params: program.params_of(formula),
            samples,
            is_linear,
            guesses: is_linear || has(|value| matches!(value, Value::Prev(_) | Value::Past(..))),
            values,
        };
        for signal in &atom.signals {
            let readers = &mut self.readers[signal.0];
            readers.atoms.push(self.all.len());
            readers.needs_spacing |= atom.samples > 1 || atom.is_linear;
            if (atom.samples > 1 || atom.signals.len() > 1) && !atom.is_opaque {
                readers.kept = readers.kept.max(atom.samples + 1);
            }
        }
        self.ids.entry(formula).or_default().push(self.all.len());
        self.all.push(atom);
    }

    fn find(&self, program: &Program, formula: FormulaId, settings: &Settings) -> Option<usize> {
        self.ids.get(&formula)?.iter().copied().find(|&id| self.all[id].settings(program) == settings)
    }

    /// The atoms under `root`, each with the earliest and the latest instant at which `root` reads
    /// it, counted from the instant at which `root` is evaluated.
    pub(super) fn under(
        &self,
        program: &Program,
        root: FormulaId,
        settings: &Settings,
        point: &[f64],
    ) -> Vec<(usize, (i64, i64))> {
        let (mut pending, mut found) = (BTreeMap::from([(root, (0i64, 0i64))]), Vec::new());
        // All that use a formula have larger ids, so its reach is final when its turn comes.
        while let Some((id, (earliest, latest))) = pending.pop_last() {
            if let Some(position) = self.find(program, id, settings) {
                let (atom, read) = (&self.all[position], program.terms[id].values());
                let back = if atom.is_opaque { program.looks_back(&read, point) } else { 0 };
                // A count reads the instant before its window too.
                let own = (earliest.saturating_sub(back).saturating_sub((back > 0).into()), latest);
                found.push((position, own));
                for &condition in &atom.conditions {
                    let reach = pending.entry(condition).or_insert(own);
                    *reach = (reach.0.min(own.0), reach.1.max(own.1));
                }
            }
            let formula = program.terms[id];
            for (position, operand) in formula.operands().into_iter().enumerate() {
                let (from, to) = window(formula, position, point);
                let own = (earliest.saturating_add(from), latest.saturating_add(to));
                let reach = pending.entry(operand).or_insert(own);
                *reach = (reach.0.min(own.0), reach.1.max(own.1));
            }
        }
        found
    }
}

/// The signals and the conditions that some values read. The signals of a condition count too
/// wherever their samples are taken one by one.
fn sources(program: &Program, read: &[ValueId]) -> (Vec<SignalId>, Vec<FormulaId>) {
    let (mut pending, mut sampled, mut conditions) =
        (BTreeSet::from_iter(read.to_vec()), Vec::new(), Vec::new());
    while let Some(id) = pending.pop_last() {
        match &program.terms[id] {
            Value::Truth(condition, _) => conditions.push(*condition),
            value if value.is_history() || matches!(value, Value::Signal(_)) => sampled.push(id),
            value => pending.extend(value.operands()),
        }
    }
    (program.signals_under(&sampled).into_iter().map(|(signal, _)| signal).collect(), conditions)
}

/// The instants at which `formula` reads its operand at `position`, counted from its own.
fn window(formula: Formula, position: usize, point: &[f64]) -> (i64, i64) {
    let Some(bounds) = formula.future().or(formula.past()) else {
        return (-i64::from(matches!(formula, Formula::Rise(_))), 0);
    };
    let is_held = position == 0 && matches!(formula, Formula::Until(..) | Formula::Since(..));
    let near = if is_held { 0 } else { bounds.from.nanos(point) };
    let far = bounds.to.map_or(i64::MAX, |to| to.nanos(point));
    if formula.future().is_some() { (near, far) } else { (-far, -near) }
}

/// For each value, how many of a signal's latest samples it may read.
fn samples_read(program: &Program) -> Vec<usize> {
    let mut samples = Vec::<usize>::new();
    for value in program.terms.values() {
        let below = value.operands().iter().map(|operand| samples[operand.0]).fold(1, usize::max);
        samples.push(below.saturating_add(match *value {
            Value::Prev(_) | Value::Rate(_) | Value::Past(..) | Value::Integral(..) => 1,
            Value::Last(_, _, count) => count.saturating_sub(1),
            _ => 0,
        }));
    }
    samples
}
