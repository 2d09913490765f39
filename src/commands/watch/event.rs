//! What a live run tells its caller.

use std::fmt;

use serde_json::{Value, json};

use super::Counts;
use crate::program::Severity;
use crate::report::number;
use crate::words::{counted, inert, rounded, styled};
use crate::{Report, ScenarioResult, State, Time, Verdict};

/// Something that happened in a live run. It prints as a line for people, and with `{:#}` in colour.
///
/// A `key` is a fleet's id. A `time` counts from the first instant of that key's trace.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are explained together")]
pub enum Event {
    /// Every subscription is confirmed. This comes first.
    Ready,
    /// The property `name` is certain to be violated, from `time`. With `is_warning`, that fails nothing.
    #[non_exhaustive]
    Violation { key: Option<String>, name: String, time: Time, is_warning: bool },
    /// What was announced of `name` rests on data that has since come into doubt: a property's
    /// violation from `time`, or a scenario's verdict.
    #[non_exhaustive]
    Withdrawn { key: Option<String>, name: String, time: Option<Time>, reason: String },
    /// The goal `name` has a new state.
    #[non_exhaustive]
    Goal { key: Option<String>, scenario: String, name: String, state: State, time: Time, reason: String },
    /// A scenario has ended.
    #[non_exhaustive]
    Scenario { key: Option<String>, result: ScenarioResult, is_warning: bool },
    /// Messages from `broker` may be missed from now on, so its signals are unknown.
    #[non_exhaustive]
    Outage { broker: String, cause: String },
    /// Messages from `broker` are no longer being missed.
    #[non_exhaustive]
    Restored { broker: String },
    /// A sentence about the spec, or about a message that was dropped or late.
    Warning(String),
    /// The run is over. This comes last.
    Result(Box<Outcome>),
}

/// How a live run ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What [`check`](crate::check) gives for its recording. A run that only records has none.
    pub report: Option<Report>,
    /// How many messages there were.
    pub counts: Counts,
}

fn severity(is_warning: bool) -> &'static str {
    if is_warning { Severity::Warning } else { Severity::Error }.word()
}

impl Event {
    /// If it tells of a violated check: whether that is only a warning.
    pub(super) fn failure(&self) -> Option<bool> {
        match self {
            Self::Violation { is_warning, .. } => Some(*is_warning),
            Self::Scenario { result, is_warning, .. } if result.verdict == Verdict::Violated => {
                Some(*is_warning)
            }
            _ => None,
        }
    }

    /// Its line of `watch --format json`, without the line end.
    pub fn to_json(&self) -> String {
        match self {
            Self::Ready => json!({"event": "ready"}),
            Self::Violation { key, name, time, is_warning } => json!({
                "event": "violation", "name": name, "time": time.seconds(), "key": key, "severity": severity(*is_warning),
            }),
            Self::Withdrawn { key, name, time, reason } => json!({
                "event": "withdrawn", "name": name, "time": time.map(Time::seconds), "key": key, "reason": reason,
            }),
            Self::Goal { key, scenario, name, state, time, reason } => json!({
                "event": "goal", "name": name, "state": state.to_string(), "time": time.seconds(),
                "key": key, "scenario": scenario, "reason": reason,
            }),
            Self::Scenario { key, result, is_warning } => json!({
                "event": "scenario", "severity": severity(*is_warning), "name": result.name, "verdict": result.verdict.to_string(),
                "score": number(result.score), "key": key, "reason": result.reason, "doubts": result.doubts,
            }),
            Self::Outage { broker, cause } => json!({"event": "outage", "broker": broker, "cause": cause}),
            Self::Restored { broker } => json!({"event": "restored", "broker": broker}),
            Self::Warning(message) => json!({"event": "warning", "message": message}),
            Self::Result(outcome) => {
                let Counts { messages, dropped, late, .. } = outcome.counts;
                let mut line =
                    json!({"event": "result", "messages": messages, "dropped": dropped, "late": late});
                if let (Value::Object(line), Some(Value::Object(report))) =
                    (&mut line, outcome.report.as_ref().map(Report::json))
                {
                    line.extend(report);
                }
                line
            }
        }
        .to_string()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colours = f.alternate();
        let whose = |key: &Option<String>, name: &str| {
            inert(&key.as_ref().map_or(name.into(), |key| format!("[{key}] {name}")))
        };
        let because =
            |reason: &str| if reason.is_empty() { String::new() } else { format!(": {}", inert(reason)) };
        match self {
            Self::Ready => f.write_str("ready"),
            Self::Violation { key, name, time, is_warning } => {
                let (style, only) =
                    (styled(Verdict::Violated, colours), if *is_warning { " (warning only)" } else { "" });
                write!(f, "{} {style}violated{style:#} at {:.3} s{only}", whose(key, name), time.seconds())
            }
            Self::Withdrawn { key, name, time, reason } => {
                let what = time
                    .map_or("its verdict".into(), |time| format!("its violation at {:.3} s", time.seconds()));
                write!(f, "{}: {what} is withdrawn{}", whose(key, name), because(reason))
            }
            Self::Goal { key, name, state, time, reason, .. } => {
                write!(f, "{} {state} at {:.3} s{}", whose(key, name), time.seconds(), because(reason))
            }
            Self::Scenario { key, result: ScenarioResult { name, verdict, score, reason, .. }, .. } => {
                let (style, score) = (styled(*verdict, colours), rounded(*score));
                write!(
                    f,
                    "{} {style}{verdict}{style:#} with score {score}{}",
                    whose(key, name),
                    because(reason)
                )
            }
            Self::Outage { broker, cause } => {
                write!(
                    f,
                    "outage of broker `{}`, whose signals are now unknown{}",
                    inert(broker),
                    because(cause)
                )
            }
            Self::Restored { broker } => write!(f, "broker `{}` is back", inert(broker)),
            Self::Warning(message) => f.write_str(&inert(message)),
            Self::Result(outcome) => {
                let Counts { messages, dropped, late, .. } = outcome.counts;
                writeln!(f, "{}, {dropped} dropped, {late} late", counted(messages, "message"))?;
                outcome.report.iter().try_for_each(|report| fmt::Display::fmt(report, f))
            }
        }
    }
}
