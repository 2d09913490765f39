//! What the operator's events are to its user: names, and times on the trace's own clock.

use serde::{Deserialize, Serialize};

use crate::dataflow::Round;
use crate::goals::{Change, Ground, Judgement, Outcome, Sight, State};
use crate::{Time, Verdict};

/// How a scenario fared on a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScenarioResult {
    /// The trace.
    pub trace: u64,
    /// The scenario's name.
    pub name: String,
    /// Satisfied, violated or inconclusive.
    pub verdict: Verdict,
    /// The weights of the completed goals, less those of the completed anti-goals.
    pub score: f64,
    /// Its goals, in the order in which they were given.
    pub goals: Vec<GoalResult>,
    /// Its anti-goals.
    pub anti_goals: Vec<GoalResult>,
    /// Its fatal goals.
    pub fatal_goals: Vec<GoalResult>,
    /// If the score passes and yet it is inconclusive: the number of a signal that it relies on, which
    /// turned unknown, or had no value within the [grace](crate::Traces::start_grace).
    pub unseen: Option<usize>,
}

/// How a goal ended. Its times are on the trace's own clock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GoalResult {
    /// Its name.
    pub name: String,
    /// Its last state.
    pub state: State,
    /// When it started, unless it stayed idle.
    pub start: Option<Time>,
    /// When it ended, unless it stayed idle.
    pub end: Option<Time>,
    /// When each of its waypoints was reached.
    pub reached: Vec<Time>,
    /// A complex goal's children, or the first 100 rounds that a repeat started.
    pub children: Vec<GoalResult>,
}

/// A goal starts or ends.
///
/// A repeat's round that takes no time stands for all the equal rounds after it, which give none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GoalChange {
    /// The trace.
    pub trace: u64,
    /// The scenario's name.
    pub scenario: String,
    /// The goal's name.
    pub goal: String,
    /// Running, or the state in which it ends.
    pub state: State,
    /// The instant, on the trace's own clock.
    pub time: Time,
}

/// The names of scenarios by position, and of goals by label.
#[derive(Default)]
pub(super) struct Names {
    pub(super) scenarios: Vec<String>,
    pub(super) goals: Vec<String>,
}

fn instant(round: &Round, time: i64) -> Time {
    Time::from_nanos(round.origin + time)
}

impl Names {
    pub(super) fn result(&self, round: &Round, scenario: usize, judgement: &Judgement) -> ScenarioResult {
        ScenarioResult {
            trace: round.key,
            name: self.scenarios[scenario].clone(),
            verdict: judgement.ground.verdict(),
            score: judgement.score,
            goals: self.goals(round, &judgement.goals),
            anti_goals: self.goals(round, &judgement.anti_goals),
            fatal_goals: self.goals(round, &judgement.fatal_goals),
            unseen: match &judgement.ground {
                Ground::Passed(Sight::Missing(signal) | Sight::Lost(signal, _)) => {
                    Some(signal.parse().expect("a signal's name is its number"))
                }
                _ => None,
            },
        }
    }

    fn goals(&self, round: &Round, outcomes: &[Outcome]) -> Vec<GoalResult> {
        let result = |outcome: &Outcome| GoalResult {
            name: self.goals[outcome.label].clone(),
            state: outcome.state(),
            start: outcome.life.map(|(start, _)| instant(round, start)),
            end: outcome.life.map(|(_, ending)| instant(round, ending.time)),
            reached: outcome.reached.iter().map(|&time| instant(round, time)).collect(),
            children: self.goals(round, &outcome.children),
        };
        outcomes.iter().map(result).collect()
    }

    pub(super) fn change(&self, round: &Round, scenario: usize, change: &Change) -> GoalChange {
        GoalChange {
            trace: round.key,
            scenario: self.scenarios[scenario].clone(),
            goal: self.goals[change.label].clone(),
            state: change.ending.map_or(State::Running, |ending| ending.state),
            time: instant(round, change.ending.map_or(change.start, |ending| ending.time)),
        }
    }
}
