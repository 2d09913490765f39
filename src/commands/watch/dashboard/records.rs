//! Scenarios and goals in the form that goalee gives them.

use serde_json::{Value, json};
use tracegate_operators::goals::{Algorithm, Run};

use crate::commands::watch::status::{Status, TraceStatus};
use crate::program::{Goal, GoalId, GoalKind, Length, Program, Quantity};
use crate::{State, Time};

pub(super) fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// One scenario of one trace.
pub(super) struct View<'a> {
    pub(super) status: &'a Status,
    pub(super) trace: &'a TraceStatus,
    pub(super) scenario: usize,
}

impl View<'_> {
    pub(super) fn epoch_seconds(&self, time: Option<Time>) -> f64 {
        time.map_or(-1.0, |time| Time::from_nanos(self.trace.origin + time.nanos()).seconds())
    }

    fn weights(&self) -> [Vec<f64>; 2] {
        let (scenario, point) = (&self.status.program.scenarios[self.scenario], self.status.program.point());
        let weights =
            |goals: &[(GoalId, Quantity)]| goals.iter().map(|(_, weight)| weight.at(&point)).collect();
        [weights(&scenario.goals), weights(&scenario.anti_goals)]
    }

    pub(super) fn score(&self) -> f64 {
        let [weights, anti_weights] = self.weights();
        let signed = weights.into_iter().chain(anti_weights.into_iter().map(|weight| -weight)).enumerate();
        let completed =
            signed.filter(|&(root, _)| self.trace.standing(self.scenario, &[root]).state == State::Completed);
        completed.fold(0.0, |score, (_, weight)| score + weight)
    }

    pub(super) fn scenario(&self) -> Value {
        let (scenario, [weights, anti_weights]) =
            (&self.status.program.scenarios[self.scenario], self.weights());
        let mut roots =
            self.status.roots(self.scenario).enumerate().map(|(root, goal)| self.goal(goal, &[root]));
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
        let (goal, point) = (self.status.goal(id), self.status.program.point());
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
            "entities": entities(&self.status.program, goal),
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

/// The entities that a goal names, or else those that its formulas read.
fn entities<'a>(program: &'a Program, goal: &'a Goal) -> Vec<&'a str> {
    let formulas = match &goal.kind {
        _ if !goal.entities.is_empty() => return goal.entities.iter().map(String::as_str).collect(),
        GoalKind::Condition { conditions: formulas, .. } | GoalKind::Stream { matches: formulas, .. } => {
            formulas.clone()
        }
        GoalKind::Stl { formula } | GoalKind::Deadline { when: formula, .. } => vec![*formula],
        GoalKind::Latency { trigger, response, .. } => vec![*trigger, *response],
        _ => Vec::new(),
    };
    let signals: Vec<_> = formulas.into_iter().flat_map(|formula| program.signals_of(formula)).collect();
    let names = || signals.iter().map(|(signal, _)| &program.signals[signal.0].name);
    let computed = program.computed.iter().flat_map(|computed| &computed.signals);
    let sources =
        Vec::from_iter(computed.filter(|it| names().any(|name| *name == it.0)).flat_map(|it| &it.1));
    let is_read = |entity: &&str| {
        names().filter_map(|name| name.strip_prefix(entity)).any(|rest| rest.starts_with('.'))
            || sources.iter().any(|source| source == entity)
    };
    program.entities.iter().map(|entity| &*entity.name).filter(is_read).collect()
}

pub(super) fn state_name(state: State) -> String {
    state.to_string().to_uppercase()
}

pub(super) fn state_number(state: State) -> u8 {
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
