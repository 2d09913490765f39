//! A spec after checking: all that the plan and the naive evaluator have in common.
//!
//! Numeric parameters stay symbolic. A *point* is a `&[f64]` with a value for each of them.

mod analysis;
mod goals;
mod map;
mod measures;
mod notes;
mod rounding;
mod show;
mod terms;
mod validate;

use std::collections::BTreeMap;

use foldhash::HashMap;
pub use goals::{ClockTime, Goal, GoalId, GoalKind, Quantity, Scenario};
pub use map::{Map, Shape, Track};
pub use measures::Measure;
pub use notes::{Notebook, Notes, Section, Severity};
pub use rounding::Rounding;
pub use terms::{
    Bounds, Formula, FormulaId, Length, Literal, ParamId, RegionId, SignalId, Terms, Value, ValueId,
};
use tracegate_vocabulary::computed::Computed;
use tracegate_vocabulary::regions::Region;
use tracegate_vocabulary::{AtEnd, Interpolation, UntilMode};
use tracegate_vocabulary::{Entity, Wanted};
pub use validate::{Requirement, Rule, nanos};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub terms: Terms,
    /// The signals that properties and scenarios read, and no others.
    pub signals: Vec<Wanted>,
    /// The entities that `change` and `rate` goals read whole.
    pub prefixes: Vec<String>,
    pub entities: Vec<Entity>,
    /// The code that gives some of the signals.
    pub computed: Vec<Computed>,
    /// The numeric parameters, in the spec's order. Text and Boolean ones have been substituted.
    pub params: Vec<Param>,
    /// What goals are evaluated under.
    pub settings: Settings,
    pub properties: Vec<Property>,
    pub goals: Vec<Goal>,
    pub scenarios: Vec<Scenario>,
    pub metrics: Vec<Metric>,
    pub regions: Vec<(String, Region)>,
    pub notes: std::sync::Arc<Notebook>,
    pub map: Map,
    /// What the parameters in goals and scenarios must be.
    pub requirements: Vec<Requirement>,
    /// The names that the spec gives to terms, for showing them.
    pub value_names: HashMap<ValueId, String>,
    pub formula_names: HashMap<FormulaId, String>,
    /// The values that stand for `x in {…}`, each with `x` and the constants.
    pub sets: HashMap<ValueId, (ValueId, Vec<ValueId>)>,
    /// About the spec itself, whatever the trace.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub value: f64,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    /// As the user wrote it.
    pub text: String,
    pub formula: FormulaId,
    /// The spec's settings, then the property's own, then the flags.
    pub settings: Settings,
    /// Whether it was written as a number, which is then the robustness of `formula`.
    pub is_number: bool,
}

/// A number that is reported as it is at the trace's last instant, under the program's settings.
#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    /// As the user wrote it.
    pub text: String,
    pub value: ValueId,
    /// An atom that reads the value and nothing else, for whatever analyses formulas.
    pub atom: FormulaId,
}

/// What gives a formula its meaning, besides its text. Durations are nanoseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// By signal name. A number, a Boolean or text that suits the way in which the signal is read.
    pub init: BTreeMap<String, Value>,
    pub interpolation: Interpolation,
    pub at_end: AtEnd,
    pub until: UntilMode,
    pub stale_after: Option<i64>,
    pub start_grace: Option<i64>,
}

impl Settings {
    /// How late a start may be in a trace whose last instant is `last`.
    pub fn grace(&self, last: i64) -> i64 {
        self.start_grace.unwrap_or((last / 100).max(10_000_000_000))
    }
}

impl Program {
    /// The parameters' own values.
    pub fn point(&self) -> Vec<f64> {
        self.params.iter().map(|param| param.value).collect()
    }
}
