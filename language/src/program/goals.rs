//! Checked goals and scenarios. Geometry has become formulas.

use tracegate_vocabulary::goals::{Algorithm, Run, Strategy, Tag};

use super::{FormulaId, Length, ParamId};

/// A position in [`Program::goals`](super::Program::goals). Children come before their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GoalId(pub usize);

/// A count or a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Fixed(f64),
    Param(ParamId),
}

impl Quantity {
    pub fn at(self, point: &[f64]) -> f64 {
        match self {
            Self::Fixed(value) => value,
            Self::Param(param) => point[param.0],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Goal {
    pub name: String,
    /// Its `type` in the spec.
    pub type_name: &'static str,
    /// The entities that it names.
    pub entities: Vec<String>,
    /// Zero means none.
    pub max_duration: Length,
    pub min_duration: Length,
    pub kind: GoalKind,
}

#[derive(Clone, Debug)]
pub enum GoalKind {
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
    pub fn children(&self) -> &[GoalId] {
        match self {
            Self::Complex { goals, .. } => goals,
            Self::Repeat { goal, .. } => std::slice::from_ref(goal),
            _ => &[],
        }
    }
}

/// A time on the wall clock.
#[derive(Clone, Debug)]
pub enum ClockTime {
    At(jiff::Timestamp),
    /// On the day, in this zone, of the trace's first instant.
    OfDay(jiff::civil::Time, jiff::tz::TimeZone),
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub run: Run,
    /// With their weights, defaults filled in.
    pub goals: Vec<(GoalId, Quantity)>,
    pub anti_goals: Vec<(GoalId, Quantity)>,
    pub fatal_goals: Vec<GoalId>,
    /// `None` is the sum of the weights.
    pub pass_score: Option<Quantity>,
}

impl GoalKind {
    /// The formulas that it reads itself.
    pub fn formulas(&self) -> Vec<FormulaId> {
        match self {
            Self::Condition { conditions: all, .. }
            | Self::Waypoints { points: all }
            | Self::Stream { matches: all, .. } => all.clone(),
            Self::Stl { formula } | Self::Deadline { when: formula, .. } => vec![*formula],
            Self::Latency { trigger, response, .. } => vec![*trigger, *response],
            Self::Change { .. } | Self::Rate { .. } | Self::Complex { .. } | Self::Repeat { .. } => {
                Vec::new()
            }
        }
    }

    /// Its own durations and counts.
    pub fn numbers(&self) -> (Vec<Length>, Option<Quantity>) {
        match *self {
            Self::Condition { for_duration, .. } | Self::Change { for_duration, .. } => {
                (vec![for_duration], None)
            }
            Self::Stream { x, .. } | Self::Complex { x, .. } => (vec![], x),
            Self::Rate { interval, tolerance, jitter, window, .. } => {
                ([interval, tolerance].into_iter().chain(jitter).collect(), Some(window))
            }
            Self::Latency { max_latency, .. } => (vec![max_latency], None),
            Self::Repeat { times, .. } => (vec![], Some(times)),
            Self::Waypoints { .. } | Self::Stl { .. } | Self::Deadline { .. } => (vec![], None),
        }
    }
}

impl Scenario {
    /// Its goals, anti-goals and fatal goals.
    pub fn members(&self) -> impl Iterator<Item = GoalId> {
        self.goals
            .iter()
            .chain(&self.anti_goals)
            .map(|&(goal, _)| goal)
            .chain(self.fatal_goals.iter().copied())
    }
}
