//! The report as JSON. The runs are written straight from the results, with no tree in between.

use std::io;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use tracegate_operators::{Robustness, Span, Time};

use super::definitions::definitions;
use super::overview::{SPREAD, spread};
use super::{Cell, Report, Run};
use crate::program::{Notes, Section};
use crate::{Explanation, GoalResult, PropertyResult, ScenarioResult};

/// Keys may be added within a version, and none is removed or changes its meaning.
pub(super) const VERSION: u32 = 1;

impl Report {
    /// What `check --format json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Json(self)).expect("its keys are text")
    }

    /// The same, and the end of a line.
    pub(crate) fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        serde_json::to_writer(&mut out, &Json(self))?;
        writeln!(out)
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::to_value(Json(self)).expect("its keys are text")
    }

    fn json_summary(&self) -> Option<Value> {
        let (summary, exercised) = (self.summary()?, self.exercised());
        let line = |&cell: &usize| {
            let mut line = summary.json(cell);
            line["exercised"] = exercised.get(cell).copied().flatten().into();
            line
        };
        Some(summary.tallies.keys().map(line).collect())
    }

    fn json_spread(&self) -> Option<Value> {
        let of_metric = |metric: usize| {
            let values = self.metric_values(metric);
            let figures = SPREAD
                .into_iter()
                .zip(0..)
                .map(|(name, at)| (name, spread(&values).map(|it| number(it[at])).into()));
            Value::from_iter(figures.chain([("unknown", Value::from(self.runs.len() - values.len()))]))
        };
        let metrics = self.program.metrics.iter().enumerate();
        (self.runs.len() > 1).then(|| metrics.map(|(at, metric)| (&metric.name, of_metric(at))).collect())
    }

    fn json_spec(&self) -> Value {
        let mut spec = json!({"properties": {}, "scenarios": {}, "goals": {}, "metrics": {}});
        let noted = |section, name: &str| {
            let Notes { description, tags, severity } = self.program.notes.of(section, name);
            json!({"description": description, "tags": tags, "severity": severity.word()})
        };
        for it in definitions(&self.program) {
            let mut entry =
                if it.section == Section::Metrics { json!({}) } else { noted(it.section, it.name) };
            (entry["formula"], entry["fingerprint"]) = (it.text.into(), it.fingerprint.into());
            spec[key_of(it.section)][it.name] = entry;
        }
        self.program
            .goals
            .iter()
            .for_each(|goal| spec["goals"][&goal.name] = noted(Section::Goals, &goal.name));
        spec
    }
}

pub(super) fn key_of(section: Section) -> &'static str {
    ["properties", "scenarios", "goals", "metrics"][section as usize]
}

/// JSON has no infinities, so they are text.
pub(crate) fn number(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

/// Something as the report has it.
struct Json<T>(T);
/// Items as an array, and pairs as an object.
struct List<I>(I);
struct Named<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.clone())
    }
}

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Named<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.clone())
    }
}

/// Makes a type an object. An entry after the semicolon is there only if it is `Some`.
macro_rules! object {
    ($type:ty, |$it:pat_param| $($key:literal: $value:expr),* $(; $($optional:literal: $given:expr),*)?) => {
        impl Serialize for Json<$type> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let ($it, mut object) = (self.0, out.serialize_map(None)?);
                $(object.serialize_entry($key, &$value)?;)*
                $($(if let Some(value) = $given {
                    object.serialize_entry($optional, &value)?;
                })*)?
                object.end()
            }
        }
    };
}

object! { &Report, |report|
    "version": VERSION,
    "verdict": report.verdict().word(),
    "digest": report.digest(),
    "warnings": report.warnings,
    "errors": List(report.errors.iter().map(ToString::to_string)),
    "unread": List(report.unread.iter().map(|(_, path)| path)),
    "summary": report.json_summary(),
    "spread": report.json_spread(),
    "spec": report.json_spec(),
    "baseline": report.comparison.as_ref().map(|comparison| comparison.json()),
    "runs": List(report.runs.iter().map(|run| Json((report, run))))
}

object! { (&Report, &Run), |(report, run)|
    "trace": run.trace,
    "path": run.path,
    "key": run.key,
    "verdict": run.verdict().word(),
    "params": Named(report.program.params.iter().map(|param| (&param.name, number(param.value)))),
    "kept": Named(report.kept.iter().zip(run.kept.iter().map(|cell| cell.as_ref().map(kept)))),
    "start_ns": run.start.nanos(),
    "duration": run.duration.seconds(),
    "rows": run.rows,
    "clock": run.clock,
    "warnings": run.warnings,
    "properties": Named(run.properties.iter().map(|it| (&it.name, Json(it)))),
    "scenarios": Named(run.scenarios.iter().map(|it| (&it.name, Json(it)))),
    "metrics": Named(run.metrics.iter().map(|it| (&it.name, it.value.map(number)))),
    "metric_doubts": Named(run.metrics.iter().filter(|it| !it.doubts.is_empty()).map(|it| (&it.name, &it.doubts)))
}

pub(super) fn kept(cell: &Cell) -> Value {
    cell.number().map_or_else(|| cell.to_string().into(), number)
}

object! { &PropertyResult, |property|
    "verdict": property.verdict.word(),
    "start": property.start.map(Time::seconds),
    "robustness": property.robustness.map(Json),
    "doubts": property.doubts,
    "exercised": property.explanation.as_ref().and_then(|it| it.is_exercised),
    "explanation": property.explanation.as_deref().map(Json);
    "violation_count": property.violations.as_ref().map(|it| it.count),
    "violations": property.violations.as_ref().map(|it| List(it.spans.iter().copied().map(Json)))
}

object! { Robustness, |bounds| "lower": number(bounds.lower), "upper": number(bounds.upper) }

object! { Span, |span| "start": span.start.seconds(), "end": span.end.seconds() }

object! { &Explanation, |it|
    "time": it.time.seconds(),
    "formula": it.formula,
    "robustness": it.robustness.map(number),
    "values": Value::from_iter(it.values.iter().map(|(name, value)| (name, value.map(number)))),
    "text": it.text
}

object! { &ScenarioResult, |scenario|
    "verdict": scenario.verdict.word(),
    "score": number(scenario.score),
    "reason": scenario.reason,
    "doubts": scenario.doubts,
    "goals": Named(
        [("goal", &scenario.goals), ("anti", &scenario.anti_goals), ("fatal", &scenario.fatal_goals)]
            .into_iter()
            .flat_map(|(role, goals)| goals.iter().map(move |goal| (&goal.name, Json((goal, Some(role))))))
    )
}

object! { (&GoalResult, Option<&str>), |(goal, role)|
    "name": goal.name,
    "state": goal.state.to_string(),
    "start": goal.start.map(Time::seconds),
    "end": goal.end.map(Time::seconds),
    "reason": goal.reason,
    "nearest": goal.nearest.map(|it| json!({"missed_by": it.missed_by, "time": it.time.seconds()})),
    "reached": List(goal.reached.iter().copied().map(Time::seconds)),
    "children": List(goal.children.iter().map(|child| Json((child, None))));
    "role": role
}
