//! What checking a trace concludes.
//!
//! Every [`Time`] here counts from the trace's first instant.

use tracegate_operators::goals::State;
use tracegate_operators::{Robustness, Span, Time, Verdict};

/// The results of one trace at one parameter point, in the spec's order.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Findings {
    pub(crate) properties: Vec<PropertyResult>,
    pub(crate) scenarios: Vec<ScenarioResult>,
    pub(crate) metrics: Vec<MetricResult>,
}

/// A number that sums a trace up. It changes no verdict.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct MetricResult {
    /// Its name in the spec.
    pub name: String,
    /// Its value at the trace's last instant, or `None` if that is unknown or in doubt. It may be
    /// infinite, and is never NaN.
    pub value: Option<f64>,
    /// If it has no value because some data was not judged: each cause and its remedy, a sentence
    /// each. No part of the digest.
    pub doubts: Vec<String>,
}

/// How a property fared on a trace.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct PropertyResult {
    /// Its name in the spec.
    pub name: String,
    /// Satisfied, violated or inconclusive.
    pub verdict: Verdict,
    /// The instant at which it was judged, or `None` if a signal that it reads never came.
    pub start: Option<Time>,
    /// `None` under linear interpolation, which defines only truth.
    pub robustness: Option<Robustness>,
    /// Where `p` is false, if the property is `G p`.
    pub violations: Option<Violations>,
    /// Why it has this verdict. The naive evaluator gives none. No part of the digest.
    pub explanation: Option<Box<Explanation>>,
    /// If it is inconclusive because some data was not judged: each cause and its remedy, a sentence
    /// each. The other fields tell of the data that was judged. No part of the digest.
    pub doubts: Vec<String>,
}

/// The maximal spans in which a property's operand is false.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Violations {
    /// How many there are.
    pub count: u64,
    /// The first 100.
    pub spans: Vec<Span>,
}

/// What decides a property, or what is missing if it is inconclusive.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The instant, counted from the trace's first.
    pub time: Time,
    /// What was wanted there: a comparison, or an operator whose window is empty, open, or too long
    /// to look into.
    pub formula: String,
    /// Its robustness there, which is the property's: the upper bound if it is violated, and the
    /// lower if it is satisfied. `None` if it is unknown, and under linear interpolation.
    pub robustness: Option<f64>,
    /// The numbers and Booleans that it reads, by name. `None` is unknown.
    pub values: Vec<(String, Option<f64>)>,
    /// All this as a sentence.
    pub text: String,
    /// What else the user should know about the property on this trace.
    pub(crate) warnings: Vec<String>,
    /// If the property has premises: whether each of them held at some instant.
    pub(crate) is_exercised: Option<bool>,
}

/// How a scenario fared on a trace.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ScenarioResult {
    /// Its name in the spec.
    pub name: String,
    /// Satisfied, violated or inconclusive.
    pub verdict: Verdict,
    /// The weights of the completed goals, less those of the completed anti-goals.
    pub score: f64,
    /// Its goals, in the spec's order.
    pub goals: Vec<GoalResult>,
    /// Its anti-goals.
    pub anti_goals: Vec<GoalResult>,
    /// Its fatal goals.
    pub fatal_goals: Vec<GoalResult>,
    /// Why it has this verdict, for people. No part of the digest.
    pub reason: String,
    /// As [`PropertyResult::doubts`].
    pub doubts: Vec<String>,
}

/// How a goal ended.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct GoalResult {
    /// Its name in the spec.
    pub name: String,
    /// Its last state.
    pub state: State,
    /// When it started, unless it stayed idle.
    pub start: Option<Time>,
    /// When it ended, unless it stayed idle.
    pub end: Option<Time>,
    /// Why it ended so, for people. No part of the digest.
    pub reason: String,
    /// If it waited in vain for a condition: how near it came. It is worked out
    /// for the traces that the text report shows, and is no part of the digest.
    pub nearest: Option<Nearest>,
    /// When each of its waypoints was reached. The next was sought from the last of these on.
    pub reached: Vec<Time>,
    /// A complex goal's children, or the first 100 rounds that a repeat started.
    pub children: Vec<GoalResult>,
}

/// The nearest that a goal came to its condition.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    /// By how much, in the units of the condition.
    pub missed_by: f64,
    /// The first instant at which it was that near.
    pub time: Time,
}

impl MetricResult {
    /// NaN is unknown.
    pub(crate) fn new(name: &str, value: f64) -> Self {
        Self { name: name.into(), value: (!value.is_nan()).then_some(value + 0.0), doubts: Vec::new() }
    }
}

impl Explanation {
    /// One that names no values.
    pub(crate) fn plain(time: Time, text: &str) -> Self {
        let (formula, values, warnings) = Default::default();
        Self { time, formula, robustness: None, values, text: text.into(), warnings, is_exercised: None }
    }
}

impl Findings {
    /// Drops what a sweep has no column for.
    pub(crate) fn keep_verdicts_only(&mut self) {
        self.properties.iter_mut().for_each(|property| property.violations = None);
        for scenario in &mut self.scenarios {
            (scenario.goals, scenario.anti_goals, scenario.fatal_goals) = Default::default();
            scenario.reason = String::new();
        }
    }

    /// The first results that differ, spelt out.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<(String, String)> {
        let lines = |findings: &Self| {
            let properties = findings.properties.iter().map(|result| format!("{result:?}"));
            properties
                .chain(findings.scenarios.iter().map(|result| format!("{result:?}")))
                .chain(findings.metrics.iter().map(|result| format!("{result:?}")))
                .collect::<Vec<_>>()
        };
        (self != other)
            .then(|| lines(self).into_iter().zip(lines(other)).find(|(a, b)| a != b).unwrap_or_default())
    }

    /// All that two evaluators must agree on.
    pub(crate) fn without_reasons(&self) -> Self {
        let mut bare = self.clone();
        bare.properties.iter_mut().for_each(|property| property.explanation = None);
        let of_properties = bare.properties.iter_mut().flat_map(|property| &mut property.doubts);
        let of_metrics = bare.metrics.iter_mut().flat_map(|metric| &mut metric.doubts);
        for doubt in of_properties
            .chain(of_metrics)
            .chain(bare.scenarios.iter_mut().flat_map(|scenario| &mut scenario.doubts))
        {
            // The remedy that follows the cause depends on the format.
            doubt.truncate(doubt.find(';').unwrap_or(doubt.len()));
        }
        let mut goals = Vec::new();
        for ScenarioResult { reason, goals: own, anti_goals, fatal_goals, .. } in &mut bare.scenarios {
            reason.clear();
            goals.extend(own.iter_mut().chain(anti_goals).chain(fatal_goals));
        }
        while let Some(goal) = goals.pop() {
            goal.reason.clear();
            goals.extend(&mut goal.children);
        }
        bare
    }
}
