//! The report as JSON.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use tracegate_operators::Time;

use super::{Report, Run};
use crate::{Explanation, GoalResult, PropertyResult, ScenarioResult};

/// Keys may be added within a version, and none is removed or changes its meaning.
const VERSION: u32 = 1;

/// A report whose runs become JSON one at a time.
#[derive(Serialize)]
struct Streamed<'a> {
    #[serde(flatten)]
    head: Value,
    #[serde(serialize_with = "runs")]
    runs: &'a Report,
}

fn runs<S: Serializer>(report: &Report, out: S) -> Result<S::Ok, S::Error> {
    let params = report.program.params.iter().map(|param| (param.name.clone(), number(param.value)));
    let params = Value::Object(params.collect());
    out.collect_seq(report.runs.iter().map(|each| run(each, &params)))
}

impl Report {
    /// What `check --format json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.streamed()).expect("its keys are text")
    }

    pub(crate) fn write_json(&self, out: impl io::Write) -> io::Result<()> {
        Ok(serde_json::to_writer(out, &self.streamed())?)
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::to_value(self.streamed()).expect("its keys are text")
    }

    fn streamed(&self) -> Streamed<'_> {
        let summary =
            self.summary().map(|it| it.tallies.keys().map(|&cell| it.json(cell)).collect::<Value>());
        let head = object([
            ("version", VERSION.into()),
            ("verdict", self.verdict().word().into()),
            ("digest", self.digest().into()),
            ("warnings", self.warnings.clone().into()),
            ("errors", self.errors.iter().map(ToString::to_string).collect()),
            ("summary", summary.into()),
        ]);
        Streamed { head, runs: self }
    }
}

/// JSON has no infinities, so they are text.
pub(crate) fn number(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

/// Unlike `json!`, this moves its values.
fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn run(run: &Run, params: &Value) -> Value {
    object([
        ("trace", run.trace.clone().into()),
        ("key", run.key.clone().into()),
        ("verdict", run.verdict().to_string().into()),
        ("params", params.clone()),
        ("start_ns", run.start.nanos().into()),
        ("duration", run.duration.seconds().into()),
        ("rows", run.rows.into()),
        ("clock", run.clock.clone().into()),
        ("warnings", run.warnings.clone().into()),
        ("properties", run.properties.iter().map(|each| (each.name.clone(), property(each))).collect()),
        ("scenarios", run.scenarios.iter().map(|each| (each.name.clone(), scenario(each))).collect()),
        ("metrics", run.metrics.iter().map(|each| (each.name.clone(), each.value.map(number))).collect()),
    ])
}

fn property(property: &PropertyResult) -> Value {
    let robustness =
        property.robustness.map(|it| object([("lower", number(it.lower)), ("upper", number(it.upper))]));
    let mut value = object([
        ("verdict", property.verdict.to_string().into()),
        ("start", property.start.map(Time::seconds).into()),
        ("robustness", robustness.into()),
        ("doubts", property.doubts.clone().into()),
        ("explanation", property.explanation.as_deref().map(explanation).into()),
    ]);
    if let Some(violations) = &property.violations {
        let spans = violations
            .spans
            .iter()
            .map(|span| json!({"start": span.start.seconds(), "end": span.end.seconds()}));
        value["violation_count"] = violations.count.into();
        value["violations"] = spans.collect();
    }
    value
}

fn explanation(it: &Explanation) -> Value {
    object([
        ("time", it.time.seconds().into()),
        ("formula", it.formula.clone().into()),
        ("robustness", it.robustness.map(number).into()),
        ("values", it.values.iter().map(|(name, value)| (name, value.map(number))).collect()),
        ("text", it.text.clone().into()),
    ])
}

fn scenario(scenario: &ScenarioResult) -> Value {
    let mut goals = Map::new();
    for (role, list) in
        [("goal", &scenario.goals), ("anti", &scenario.anti_goals), ("fatal", &scenario.fatal_goals)]
    {
        for each in list {
            goals.entry(&each.name).or_insert_with(|| goal(each))["role"] = role.into();
        }
    }
    object([
        ("verdict", scenario.verdict.to_string().into()),
        ("score", number(scenario.score)),
        ("reason", scenario.reason.clone().into()),
        ("doubts", scenario.doubts.clone().into()),
        ("goals", goals.into()),
    ])
}

fn goal(result: &GoalResult) -> Value {
    object([
        ("name", result.name.clone().into()),
        ("state", result.state.to_string().into()),
        ("start", result.start.map(Time::seconds).into()),
        ("end", result.end.map(Time::seconds).into()),
        ("reason", result.reason.clone().into()),
        (
            "nearest",
            result.nearest.map(|it| json!({"missed_by": it.missed_by, "time": it.time.seconds()})).into(),
        ),
        ("reached", result.reached.iter().copied().map(Time::seconds).collect()),
        ("children", result.children.iter().map(goal).collect()),
    ])
}
