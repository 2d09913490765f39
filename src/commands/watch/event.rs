//! What a live run tells its caller.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Counts;
use crate::program::Severity;
use crate::report::number;
use crate::words::{clock_time, counted, inert, rounded, styled};
use crate::{Error, Explanation, Report, ScenarioResult, State, Time, Verdict};

/// Something that happened in a live run. It prints as a line for people, and with `{:#}` in colour.
///
/// A `key` is a fleet's id. A `time` counts from the first instant of that key's trace, and `at`
/// is the same instant on the run's clock, counted from 1970.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are explained together")]
pub enum Event {
    /// Every subscription is confirmed. This comes first.
    Ready,
    /// The property `name` is certain to be violated, from `time`. With `is_warning`, that fails nothing.
    #[non_exhaustive]
    Violation {
        key: Option<String>,
        name: String,
        time: Time,
        at: Time,
        explanation: Arc<Explanation>,
        is_warning: bool,
    },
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
    /// The violation of `G p` from `since` is over: `p` is true at `time`.
    #[non_exhaustive]
    Cleared { key: Option<String>, name: String, time: Time, at: Time, since: Time },
    /// An id or an entity has sent nothing for `silent_after`. It was last heard at `since`, if ever.
    #[non_exhaustive]
    Silent { key: Option<String>, entity: Option<String>, at: Time, since: Option<Time> },
    /// One that was silent has sent a message. The one before came at `since`.
    #[non_exhaustive]
    Heard { key: Option<String>, entity: Option<String>, at: Time, since: Option<Time> },
    /// An id has sent nothing for `forget_after`, and its trace is closed.
    #[non_exhaustive]
    Forgotten { key: String, at: Time },
    /// The run has caught up with its recording.
    #[non_exhaustive]
    Resumed { standings: Vec<Standing> },
    /// A new spec has taken over.
    #[non_exhaustive]
    Reloaded { standings: Vec<Standing> },
    /// A new spec could not take over, and the old one goes on.
    #[non_exhaustive]
    NotReloaded { error: Error },
}

/// How a property or a scenario stands, over all the traces of a run that goes on.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Its name in the spec.
    pub name: String,
    /// The traces on which it is satisfied. A property is only on one that has closed.
    pub satisfied: u64,
    /// Those on which it is violated.
    pub violated: u64,
    /// The others.
    pub undecided: u64,
    /// Those on which a property's latest violation has not been cleared.
    pub raised: u64,
    /// A property's violations.
    pub violations: u64,
    /// The least robustness so far, if it is `G p`.
    pub margin: Option<f64>,
}

impl Standing {
    pub(super) fn json(&self) -> Value {
        let Self { name, satisfied, violated, undecided, raised, violations, margin } = self;
        json!({
            "name": name, "satisfied": satisfied, "violated": violated, "undecided": undecided, "raised": raised,
            "violations": violations, "margin": margin.map(number),
        })
    }
}

/// The values that decide a violation, by name.
pub(super) fn values(explanation: &Explanation) -> Value {
    explanation.values.iter().map(|(name, value)| (name, value.map(number))).collect()
}

fn not_reloaded(error: &Error) -> String {
    let error = error.to_string();
    format!(
        "the spec was not reloaded, and the old one goes on: {}",
        error.strip_prefix("error: ").unwrap_or(&error)
    )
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
                        Self::Violation { key, name, time, at, explanation, is_warning } => json!({
                "event": "violation", "name": name, "time": time.seconds(), "key": key, "at": clock_time(*at),
                "values": values(explanation), "robustness": explanation.robustness.map(number),
                "explanation": explanation.text, "severity": severity(*is_warning),
            }),
            Self::Cleared { key, name, time, at, since } => json!({
                "event": "cleared", "name": name, "time": time.seconds(), "key": key, "at": clock_time(*at),
                "since": since.seconds(),
            }),
            Self::Silent { key, entity, at, since } | Self::Heard { key, entity, at, since } => json!({
                "event": if matches!(self, Self::Silent { .. }) { "silent" } else { "heard" }, "key": key,
                "entity": entity, "at": clock_time(*at), "since": since.map(clock_time),
            }),
            Self::Forgotten { key, at } => json!({"event": "forgotten", "key": key, "at": clock_time(*at)}),
            Self::Resumed { standings } | Self::Reloaded { standings } => json!({
                "event": if matches!(self, Self::Resumed { .. }) { "resumed" } else { "reloaded" },
                "standings": standings.iter().map(Standing::json).collect::<Value>(),
            }),
            Self::NotReloaded { error } => json!({"event": "warning", "message": not_reloaded(error), "reloaded": false}),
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
        let who = |key: &Option<String>, entity: &Option<String>| {
            inert(&key.as_ref().map_or_else(|| entity.clone().unwrap_or_default(), |key| format!("[{key}]")))
        };
        match self {
            Self::Ready => f.write_str("ready"),
            Self::Violation { key, name, time, at, explanation, is_warning } => {
                let (style, at, why) =
                    (styled(Verdict::Violated, colours), clock_time(*at), because(&explanation.text));
                let only = if *is_warning { " (warning only)" } else { "" };
                write!(
                    f,
                    "{} {style}violated{style:#} at {:.3} s{only} ({at}){why}",
                    whose(key, name),
                    time.seconds()
                )
            }
            Self::Cleared { key, name, time, at, .. } => {
                write!(f, "{} cleared at {:.3} s ({})", whose(key, name), time.seconds(), clock_time(*at))
            }
            Self::Silent { key, entity, since, .. } => match since {
                Some(since) => write!(f, "{} is silent since {}", who(key, entity), clock_time(*since)),
                None => write!(f, "{} is silent, and has not been heard", who(key, entity)),
            },
            Self::Heard { key, entity, at, .. } => {
                write!(f, "{} is heard at {}", who(key, entity), clock_time(*at))
            }
            Self::Forgotten { key, .. } => write!(f, "[{}] has gone, and its trace is closed", inert(key)),
            Self::Resumed { standings } | Self::Reloaded { standings } => {
                f.write_str(if matches!(self, Self::Resumed { .. }) { "resumed" } else { "reloaded" })?;
                standings.iter().try_for_each(|Standing { name, satisfied, violated, undecided, .. }| {
                    write!(
                        f,
                        "\n  {}: {violated} violated, {undecided} undecided, {satisfied} satisfied",
                        inert(name)
                    )
                })
            }
            Self::NotReloaded { error } => {
                f.write_str(&Vec::from_iter(not_reloaded(error).lines().map(inert)).join("\n"))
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
