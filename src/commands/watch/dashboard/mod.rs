//! The events and logs that goalee's dashboards subscribe to, field for field.

mod records;

use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use tracegate_sources::Publisher;

use self::records::{View, state_name, state_number, with};
use super::setup::{Setup, variable};
use super::status::{Status, TraceStatus};
use super::{Event, lock};
use crate::error::{Error, Result};
use crate::runtime::Notice;
use crate::{State, Time};

/// The levels of Python's logging, from the lowest.
const LEVELS: [&str; 5] = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"];

pub(super) struct Dashboard {
    publisher: Mutex<Publisher>,
    events_topic: Option<String>,
    logs_topic: Option<String>,
    /// The levels that are logged.
    levels: &'static [&'static str],
}

fn levels() -> Result<&'static [&'static str]> {
    if variable("GOALDSL_ZERO_LOGS").is_some_and(|value| value != "0") {
        return Ok(&[]);
    }
    let lowest = match variable("GOALDSL_LOG_LEVEL").map(|level| level.to_uppercase()).as_deref() {
        None => Some(1),
        Some("NOTSET") => Some(0),
        Some("WARN") => Some(2),
        Some("FATAL") => Some(4),
        Some(level) => LEVELS.iter().position(|&known| known == level),
    };
    let unknown = || Error::Invalid(format!("GOALDSL_LOG_LEVEL must be one of {}", LEVELS.join(", ")));
    lowest.map(|lowest| &LEVELS[lowest..]).ok_or_else(unknown)
}

impl Dashboard {
    /// Connects, if the spec names either topic.
    pub(super) fn connect(setup: &Setup) -> Result<Option<Self>> {
        let (events_topic, logs_topic) = (setup.live.events_topic.clone(), setup.live.logs_topic.clone());
        if events_topic.is_none() && logs_topic.is_none() {
            return Ok(None);
        }
        events_topic.iter().chain(&logs_topic).try_for_each(|topic| Publisher::check(topic))?;
        let levels = levels()?;
        Ok(Some(Self {
            publisher: Publisher::connect(&setup.dashboard_broker()?)?.into(),
            events_topic,
            logs_topic,
            levels,
        }))
    }

    /// Waits until the broker has everything, or says why it may not.
    #[allow(unreachable_code, reason = "with no broker built in, there can be no publisher")]
    pub(super) fn finish(self) -> Option<String> {
        self.publisher
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .finish()
            .err()
            .map(|error| error.to_string())
    }

    pub(super) fn log(&self, event: &Event) {
        let level = match event {
            _ if let Some(is_warning) = event.failure() => {
                if is_warning {
                    "WARNING"
                } else {
                    "ERROR"
                }
            }
            Event::Outage { .. } | Event::Withdrawn { .. } | Event::Warning(_) => "WARNING",
            Event::Silent { .. } | Event::NotReloaded { .. } => "WARNING",
            _ => "INFO",
        };
        if let Some(topic) = self.logs_topic.as_ref().filter(|_| self.levels.contains(&level)) {
            let line = json!({"msg": event.to_string().trim_end(), "level": level});
            lock(&self.publisher).offer(topic, line.to_string().into_bytes());
        }
    }

    /// Announces the scenarios of the trace that has just begun.
    pub(super) fn begin(&self, status: &Status) {
        let trace = status.traces.last().expect("a trace has begun");
        for scenario in 0..status.program.scenarios.len() {
            self.send("scenario_started", trace, || View { status, trace, scenario }.scenario());
        }
    }

    /// Announces a notice that `status` has taken in.
    pub(super) fn note(&self, status: &Status, trace: usize, notice: &Notice) {
        let trace = &status.traces[trace];
        match *notice {
            // goalee announces neither anti-goals, fatal goals nor the parts of a goal.
            Notice::Goal { scenario, ref path, ref name, state, time, .. } if matches!(path[..], [root] if root < status.program.scenarios[scenario].goals.len()) =>
            {
                let view = View { status, trace, scenario };
                self.send("goal_state", trace, || {
                    let start = trace.standing(scenario, path).start;
                    let elapsed = Time::from_nanos(time.nanos() - start.unwrap_or(time).nanos()).seconds();
                    json!({
                        "goal_name": name, "state": state_name(state), "state_int": state_number(state),
                        "duration": elapsed, "ts_start": view.epoch_seconds(start), "elapsed_time": elapsed,
                    })
                });
                if state != State::Running {
                    self.send("scenario_update", trace, || with(view.scenario(), "score", view.score()));
                }
            }
            Notice::ScenarioEnded { scenario, ref result } => self.send("scenario_finished", trace, || {
                let results =
                    result.goals.iter().map(|goal| json!([goal.name, goal.state == State::Completed]));
                let data = with(View { status, trace, scenario }.scenario(), "score", result.score);
                with(data, "results", results.collect::<Value>())
            }),
            _ => {}
        }
    }

    fn send(&self, kind: &str, trace: &TraceStatus, data: impl FnOnce() -> Value) {
        let Some(topic) = &self.events_topic else { return };
        let data = trace.key.iter().fold(data(), |data, key| with(data, "key", &**key));
        lock(&self.publisher).offer(topic, json!({"type": kind, "data": data}).to_string().into_bytes());
    }
}
