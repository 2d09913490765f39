//! What gives formulas their meaning, besides their text.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tracegate_vocabulary::Kind;
use tracegate_vocabulary::{AtEnd, Interpolation, Time, UntilMode};

use super::field::{Field, Table};
use super::keys::SETTINGS;
use crate::diagnostics::{Diagnostics, Place, Problem, nearest, quoted};
use crate::formulas::Checker;
use crate::program::{self, Literal, Rule, Value};

/// What gives formulas their meaning. Whatever is left unset is as the spec has it.
///
/// ```
/// use tracegate_language::{AtEnd, Settings, Spec, Time};
///
/// let mut settings = Settings::default();
/// settings.at_end = Some(AtEnd::Hold);
/// settings.stale_after = Some(Time::from_secs(2));
/// settings.init.insert("estop".into(), "maybe".into());
///
/// let mut spec = Spec::from_formula("G(!estop)");
/// spec.override_settings(&settings);
/// assert!(spec.check().unwrap_err().to_string().contains("`maybe`"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Signals' values before their first samples, each spelt as in a cell of a CSV file.
    pub init: BTreeMap<String, String>,
    /// What a number does between two samples.
    pub interpolation: Option<Interpolation>,
    /// What signals are after the trace's last instant.
    pub at_end: Option<AtEnd>,
    /// Whether `p U q` and `p S q` need `p` at the instant at which `q` holds.
    pub until: Option<UntilMode>,
    /// How long a sample stays good.
    pub stale_after: Option<Time>,
    /// How late a signal may begin without putting a pass in doubt.
    pub start_grace: Option<Time>,
}

impl Settings {
    /// Takes whatever `other` sets.
    pub(super) fn overlay(&mut self, other: &Self) {
        self.init.extend(other.init.clone());
        self.interpolation = other.interpolation.or(self.interpolation);
        self.at_end = other.at_end.or(self.at_end);
        self.until = other.until.or(self.until);
        self.stale_after = other.stale_after.or(self.stale_after);
        self.start_grace = other.start_grace.or(self.start_grace);
    }
}

/// The settings of one place: the spec, a property or the flags.
#[derive(Default)]
pub(super) struct Layer {
    /// Without `init`.
    choices: Settings,
    init: Vec<(String, String, Place)>,
}

impl Layer {
    pub(super) fn of_spec(root: &Table<'_>) -> Self {
        let table = root.get("settings").and_then(|field| field.table(&[SETTINGS]));
        table.as_ref().map(Self::read).unwrap_or_default()
    }

    pub(super) fn read(table: &Table<'_>) -> Self {
        let choices = Settings {
            init: BTreeMap::new(),
            interpolation: table.choice("interpolation"),
            at_end: table.choice("at_end"),
            until: table.choice("until"),
            stale_after: table.get("stale_after").and_then(Field::duration),
            start_grace: table.get("start_grace").and_then(Field::duration),
        };
        let initial = |field: Field<'_>| Some((field.name.clone(), field.spelling()?, field.place()));
        Self { choices, init: table.dotted("init").into_iter().filter_map(initial).collect() }
    }

    pub(super) fn of_flags(flags: &Settings, diagnostics: &Diagnostics) -> Self {
        for (name, time) in [("stale_after", flags.stale_after), ("start_grace", flags.start_grace)] {
            if let Err(problem) = Rule::Duration.check(&quoted(name), time.unwrap_or_default().seconds()) {
                diagnostics.add(&Place::flag(name), problem);
            }
        }
        let initial = |(name, text): (&String, &String)| (name.clone(), text.clone(), Place::flag("init"));
        let init = flags.init.iter().map(initial).collect();
        Self { choices: Settings { init: BTreeMap::new(), ..flags.clone() }, init }
    }

    pub(super) fn init_count(&self) -> usize {
        self.init.len()
    }

    pub(super) fn is_linear(&self) -> bool {
        self.choices.interpolation == Some(Interpolation::Linear)
    }

    /// Reads each `init` as its signal is read. One that nothing reads gets a warning.
    pub(super) fn typed(&self, checker: &mut Checker<'_>) -> Typed {
        let mut init = HashMap::default();
        for (name, text, place) in &self.init {
            let signal = checker.source_name(name);
            if checker.scope.definitions.contains_key(name) {
                let message = format!("{} is a named expression, and cannot have an `init`", quoted(name));
                checker
                    .diagnostics
                    .add(place, Problem::new(message, "give one to each signal that it reads"));
            } else if checker.reads(&signal) || checker.reads_whole(&signal) {
                match initial_value(text, checker.kinds.kind(&signal)) {
                    Some(value) => _ = init.insert(signal, value),
                    None => checker.diagnostics.add(place, not_a_number(name, text)),
                }
            } else if !checker.kinds.knows(&signal) {
                // A hint costs a pass over the signals, so only the first few warnings have one.
                let hinted = checker.program.warnings.len() < 50;
                let signals =
                    checker.program.signals.iter().take_while(|_| hinted).map(|it| it.name.as_str());
                let hint = nearest(name, signals).map(|near| format!("; did you mean {}?", quoted(near)));
                let hint = hint.unwrap_or_default();
                checker.warn(format!("{} has an `init`, but nothing reads it{hint}", quoted(name)));
            }
        }
        Typed { choices: self.choices.clone(), init }
    }
}

/// A [`Layer`] whose initial values suit their signals.
pub(super) struct Typed {
    choices: Settings,
    init: HashMap<String, Value>,
}

/// Later layers win.
pub(super) fn resolve(layers: &[&Typed]) -> program::Settings {
    let (mut choices, mut init) = (Settings::default(), BTreeMap::new());
    for layer in layers {
        choices.overlay(&layer.choices);
        init.extend(layer.init.clone());
    }
    program::Settings {
        init,
        interpolation: choices.interpolation.unwrap_or_default(),
        at_end: choices.at_end.unwrap_or_default(),
        until: choices.until.unwrap_or_default(),
        stale_after: choices.stale_after.map(Time::nanos),
        start_grace: choices.start_grace.map(Time::nanos),
    }
}

fn initial_value(text: &str, kind: Kind) -> Option<Value> {
    let plain = text.trim().to_lowercase();
    match (kind, plain.parse::<f64>(), plain.parse::<bool>()) {
        (Kind::Text, ..) | (Kind::Any, Err(_), Err(_)) => Some(Value::Text(text.into())),
        (_, Ok(number), _) => (!number.is_nan()).then_some(Value::Number(Literal(number))),
        (Kind::Number, _, Ok(truth)) => Some(Value::Number(Literal(truth.into()))),
        (_, _, truth) => truth.ok().map(Value::Boolean),
    }
}

fn not_a_number(signal: &str, text: &str) -> Problem {
    Problem::new(
        format!("the `init` of {} is {}, which does not suit the signal", quoted(signal), quoted(text)),
        "it is read as a number or a Boolean; leave the `init` out for it to start unknown",
    )
}
