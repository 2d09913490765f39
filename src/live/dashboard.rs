//! The events and logs that goalee's dashboards subscribe to, field for field.

use serde_json::{Value, json};
use tracegate_operators::goals::{Algorithm, Run};
use tracegate_sources::Publisher;

use super::Event;
use super::board::{Board, TraceBoard};
use super::setup::{Setup, variable};
use crate::engine::Notice;
use crate::error::{Error, Result};
use crate::program::{GoalId, GoalKind, Length, Quantity};
use crate::{State, Time, Verdict};

/// The levels of Python's logging, from the lowest.
const LEVELS: [&str; 5] = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"];

pub(super) struct Dashboard {
    publisher: Publisher,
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
            publisher: Publisher::connect(&setup.dashboard_broker()?)?,
            events_topic,
            logs_topic,
            levels,
        }))
    }

    /// Waits until the broker has everything, or says why it may not.
    pub(super) fn finish(self) -> Option<String> {
        self.publisher.finish().err().map(|error| error.to_string())
    }

    pub(super) fn log(&self, event: &Event) {
        let level = match event {
            Event::Violation { .. } => "ERROR",
            Event::Scenario { result, .. } if result.verdict == Verdict::Violated => "ERROR",
            Event::Outage { .. } | Event::Warning(_) => "WARNING",
            _ => "INFO",
        };
        if let Some(topic) = self.logs_topic.as_ref().filter(|_| self.levels.contains(&level)) {
            let line = json!({"msg": event.to_string().trim_end(), "level": level});
            self.publisher.offer(topic, line.to_string().into_bytes());
        }
    }

    /// Announces the scenarios of the trace that has just begun.
    pub(super) fn begin(&self, board: &Board) {
        let trace = board.traces.last().expect("a trace has begun");
        for scenario in 0..board.program.scenarios.len() {
            self.send("scenario_started", trace, || View { board, trace, scenario }.scenario());
        }
    }

    /// Announces a notice that `board` has taken in.
    pub(super) fn note(&self, board: &Board, trace: usize, notice: &Notice) {
        let trace = &board.traces[trace];
        match *notice {
            Notice::Goal { scenario, ref path, ref name, state, time, .. } => {
                let view = View { board, trace, scenario };
                self.send("goal_state", trace, || {
                    let start = trace.standing(scenario, &board.settled(scenario, path)).start;
                    let elapsed = Time::from_nanos(time.nanos() - start.unwrap_or(time).nanos()).seconds();
                    json!({
                        "goal_name": name, "state": state_name(state), "state_int": state_number(state),
                        "duration": elapsed, "ts_start": view.epoch_seconds(start), "elapsed_time": elapsed,
                    })
                });
                if state != State::Running
                    && matches!(path[..], [root] if root < board.program.scenarios[scenario].goals.len())
                {
                    self.send("scenario_update", trace, || with(view.scenario(), "score", view.score()));
                }
            }
            Notice::ScenarioEnded { scenario, ref result } => self.send("scenario_finished", trace, || {
                let results =
                    result.goals.iter().map(|goal| json!([goal.name, goal.state == State::Completed]));
                let data = with(View { board, trace, scenario }.scenario(), "score", result.score);
                with(data, "results", results.collect::<Value>())
            }),
            _ => {}
        }
    }

    fn send(&self, kind: &str, trace: &TraceBoard, data: impl FnOnce() -> Value) {
        let Some(topic) = &self.events_topic else { return };
        let data = trace.key.iter().fold(data(), |data, key| with(data, "key", &**key));
        self.publisher.offer(topic, json!({"type": kind, "data": data}).to_string().into_bytes());
    }
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// One scenario of one trace.
struct View<'a> {
    board: &'a Board,
    trace: &'a TraceBoard,
    scenario: usize,
}

impl View<'_> {
    fn epoch_seconds(&self, time: Option<Time>) -> f64 {
        time.map_or(-1.0, |time| Time::from_nanos(self.trace.origin + time.nanos()).seconds())
    }

    fn weights(&self) -> [Vec<f64>; 2] {
        let (scenario, point) = (&self.board.program.scenarios[self.scenario], self.board.program.point());
        let weights =
            |goals: &[(GoalId, Quantity)]| goals.iter().map(|(_, weight)| weight.at(&point)).collect();
        [weights(&scenario.goals), weights(&scenario.anti_goals)]
    }

    fn score(&self) -> f64 {
        let [weights, anti_weights] = self.weights();
        let signed = weights.into_iter().chain(anti_weights.into_iter().map(|weight| -weight)).enumerate();
        let completed =
            signed.filter(|&(root, _)| self.trace.standing(self.scenario, &[root]).state == State::Completed);
        completed.fold(0.0, |score, (_, weight)| score + weight)
    }

    fn scenario(&self) -> Value {
        let (scenario, [weights, anti_weights]) =
            (&self.board.program.scenarios[self.scenario], self.weights());
        let mut roots =
            self.board.roots(self.scenario).enumerate().map(|(root, goal)| self.goal(goal, &[root]));
        let [goals, anti_goals, fatal_goals] =
            [scenario.goals.len(), scenario.anti_goals.len(), scenario.fatal_goals.len()]
                .map(|count| roots.by_ref().take(count).collect::<Value>());
        let elapsed = self.trace.latest.nanos();
        json!({
            "name": scenario.name, "goals": goals, "anti_goals": anti_goals, "fatal_goals": fatal_goals,
            "goal_weights": weights, "antigoal_weights": anti_weights,
            "execution": if scenario.run == Run::Sequential { "sequential" } else { "concurrent" },
            "timestamp": (self.trace.origin + elapsed) / 1_000_000, "elapsed_time": elapsed / 1_000_000,
        })
    }

    fn goal(&self, id: GoalId, path: &[usize]) -> Value {
        let (goal, point) = (self.board.goal(id), self.board.program.point());
        let standing = self.trace.standing(self.scenario, path);
        let seconds =
            |length: Length| Some(Time::from_nanos(length.nanos(&point)).seconds()).filter(|&it| it > 0.0);
        let for_duration = match goal.kind {
            GoalKind::Condition { for_duration, .. } | GoalKind::Change { for_duration, .. } => {
                seconds(for_duration)
            }
            _ => None,
        };
        let elapsed = standing
            .start
            .map_or(0, |start| standing.end.unwrap_or(self.trace.latest).nanos() - start.nanos());
        let record = json!({
            "name": goal.name, "type": class_name(goal.type_name), "state": state_name(standing.state),
            "max_duration": seconds(goal.max_duration), "min_duration": seconds(goal.min_duration),
            "for_duration": for_duration, "elapsed": Time::from_nanos(elapsed).seconds(),
            "ts_start": self.epoch_seconds(standing.start), "ts_exit": self.epoch_seconds(standing.end),
            "entities": goal.entities,
        });
        let record = match goal.kind {
            GoalKind::Complex { algorithm, .. } => with(record, "algorithm", algorithm_name(algorithm)),
            GoalKind::Repeat { times, .. } => with(record, "times", times.at(&point) as u64),
            _ => return record,
        };
        let children = goal.kind.children().iter().enumerate();
        with(
            record,
            "goals",
            children.map(|(step, &child)| self.goal(child, &[path, &[step]].concat())).collect::<Value>(),
        )
    }
}

fn state_name(state: State) -> String {
    state.to_string().to_uppercase()
}

fn state_number(state: State) -> u8 {
    match state {
        State::Idle => 0,
        State::Running => 1,
        State::Completed => 2,
        State::Failed => 3,
        State::Terminated => 4,
    }
}

fn class_name(type_name: &str) -> &'static str {
    match type_name {
        "rectangle" => "RectangleAreaGoal",
        "circle" => "CircularAreaGoal",
        "moving_circle" => "MovingAreaGoal",
        "position" => "PositionGoal",
        "orientation" => "OrientationGoal",
        "pose" => "PoseGoal",
        "change" => "EntityStateChange",
        "waypoints" => "WaypointTrajectoryGoal",
        "stream" => "EntityAttrStream",
        "rate" => "RateGoal",
        "latency" => "LatencyGoal",
        "deadline" => "DeadlineGoal",
        "complex" => "ComplexGoal",
        "repeat" => "GoalRepeater",
        // goalee has no `stl` goal, and a condition is the nearest.
        _ => "EntityStateCondition",
    }
}

fn algorithm_name(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::AllOrdered => "ALL_ACCOMPLISHED_ORDERED",
        Algorithm::None => "NONE_ACCOMPLISHED",
        Algorithm::AtLeastOne => "AT_LEAST_ONE_ACCOMPLISHED",
        Algorithm::ExactlyX => "EXACTLY_X_ACCOMPLISHED",
        Algorithm::ExactlyXOrdered => "EXACTLY_X_ACCOMPLISHED_ORDERED",
        _ => "ALL_ACCOMPLISHED",
    }
}
