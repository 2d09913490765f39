//! Checked goals and scenarios. Geometry has become formulas.

use tracegate_operators::goals::{Algorithm, Run, Strategy, Tag};

use super::{FormulaId, Length, ParamId};

/// A position in [`Program::goals`](super::Program::goals). Children come before their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GoalId(pub(crate) usize);

/// A count or a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Fixed(f64),
    Param(ParamId),
}

impl Quantity {
    pub(crate) fn at(self, point: &[f64]) -> f64 {
        match self {
            Self::Fixed(value) => value,
            Self::Param(param) => point[param.0],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub(crate) name: String,
    /// Its `type` in the spec.
    pub(crate) type_name: &'static str,
    /// The entities that it names.
    pub(crate) entities: Vec<String>,
    /// Zero means none.
    pub(crate) max_duration: Length,
    pub(crate) min_duration: Length,
    pub(crate) kind: GoalKind,
}

#[derive(Clone, Debug)]
pub(crate) enum GoalKind {
    /// `condition` and the geometric types, with one condition for each of `Goal::entities` where
    /// the type lists them. A geometric condition is a single comparison, so that it is unknown
    /// while any coordinate is, and its robustness says how near the entity came.
    Condition {
        conditions: Vec<FormulaId>,
        tag: Tag,
        for_duration: Length,
    },
    Change {
        entity: String,
        for_duration: Length,
    },
    Waypoints {
        points: Vec<FormulaId>,
    },
    /// `matches[i]` is whether the signal has the i-th listed value; equal values have equal ids.
    Stream {
        matches: Vec<FormulaId>,
        strategy: Strategy,
        x: Option<Quantity>,
    },
    Stl {
        formula: FormulaId,
    },
    Rate {
        entity: String,
        interval: Length,
        tolerance: Length,
        jitter: Option<Length>,
        window: Quantity,
    },
    Latency {
        trigger: FormulaId,
        response: FormulaId,
        max_latency: Length,
    },
    Deadline {
        when: FormulaId,
        after: Option<ClockTime>,
        by: ClockTime,
    },
    Complex {
        goals: Vec<GoalId>,
        algorithm: Algorithm,
        x: Option<Quantity>,
    },
    Repeat {
        goal: GoalId,
        times: Quantity,
        fresh: bool,
    },
}

impl GoalKind {
    pub(crate) fn children(&self) -> &[GoalId] {
        match self {
            Self::Complex { goals, .. } => goals,
            Self::Repeat { goal, .. } => std::slice::from_ref(goal),
            _ => &[],
        }
    }
}

/// A time on the wall clock.
#[derive(Clone, Debug)]
pub(crate) enum ClockTime {
    At(jiff::Timestamp),
    /// On the day, in this zone, of the trace's first instant.
    OfDay(jiff::civil::Time, jiff::tz::TimeZone),
}

#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) name: String,
    pub(crate) run: Run,
    /// With their weights, defaults filled in.
    pub(crate) goals: Vec<(GoalId, Quantity)>,
    pub(crate) anti_goals: Vec<(GoalId, Quantity)>,
    pub(crate) fatal_goals: Vec<GoalId>,
    /// `None` is the sum of the weights.
    pub(crate) pass_score: Option<Quantity>,
}
