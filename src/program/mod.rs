//! A spec after checking: all that the plan and the naive evaluator have in common.
//!
//! Numeric parameters stay symbolic. A *point* is a `&[f64]` with a value for each of them.

mod analysis;
mod goals;
mod map;
mod rounding;
mod show;
mod terms;
mod validate;

use std::collections::BTreeMap;

use foldhash::HashMap;
pub(crate) use goals::{ClockTime, Goal, GoalId, GoalKind, Quantity, Scenario};
pub(crate) use map::{Map, Shape, Track};
pub(crate) use rounding::Rounding;
pub(crate) use terms::{
    Bounds, Formula, FormulaId, Length, Literal, ParamId, SignalId, Terms, Value, ValueId,
};
use tracegate_operators::{AtEnd, Interpolation, UntilMode};
use tracegate_traces::{Entity, Wanted};
pub(crate) use validate::{Requirement, Rule, nanos};

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub(crate) terms: Terms,
    /// The signals that properties and scenarios read, and no others.
    pub(crate) signals: Vec<Wanted>,
    /// The entities that `change` and `rate` goals read whole.
    pub(crate) prefixes: Vec<String>,
    pub(crate) entities: Vec<Entity>,
    /// The numeric parameters, in the spec's order. Text and Boolean ones have been substituted.
    pub(crate) params: Vec<Param>,
    /// What goals are evaluated under.
    pub(crate) settings: Settings,
    pub(crate) properties: Vec<Property>,
    pub(crate) goals: Vec<Goal>,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) map: Map,
    /// What the parameters in goals and scenarios must be.
    pub(crate) requirements: Vec<Requirement>,
    /// The names that the spec gives to terms, for showing them.
    pub(crate) value_names: HashMap<ValueId, String>,
    pub(crate) formula_names: HashMap<FormulaId, String>,
    /// About the spec itself, whatever the trace.
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) value: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub(crate) name: String,
    /// As the user wrote it.
    pub(crate) text: String,
    pub(crate) formula: FormulaId,
    /// The spec's settings, then the property's own, then the flags.
    pub(crate) settings: Settings,
}

/// What gives a formula its meaning, besides its text. Durations are nanoseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    /// By signal name. A number, a Boolean or text that suits the way in which the signal is read.
    pub(crate) init: BTreeMap<String, Value>,
    pub(crate) interpolation: Interpolation,
    pub(crate) at_end: AtEnd,
    pub(crate) until: UntilMode,
    pub(crate) stale_after: Option<i64>,
    pub(crate) start_grace: Option<i64>,
}

impl Settings {
    /// How late a start may be in a trace whose last instant is `last`.
    pub(crate) fn grace(&self, last: i64) -> i64 {
        self.start_grace.unwrap_or((last / 100).max(10_000_000_000))
    }
}

impl Program {
    /// The parameters' own values.
    pub(crate) fn point(&self) -> Vec<f64> {
        self.params.iter().map(|param| param.value).collect()
    }
}
