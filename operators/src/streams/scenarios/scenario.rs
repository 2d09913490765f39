//! Goals that are run and scored together.

use timely::progress::Timestamp;

use super::Goal;
use crate::goals::Run;

/// Goals that are run and scored together, as in a spec file. It ends once its goals have.
///
/// Its score is the weights of the completed goals, less those of the completed anti-goals. A pass
/// that rests on what did not happen, such as a fatal goal's not completing, counts only if the
/// signals that would have shown it were known: see [`ScenarioResult::unseen`](crate::ScenarioResult::unseen).
#[derive(Clone)]
#[must_use]
pub struct Scenario<'scope, T: Timestamp> {
    pub(super) name: String,
    pub(super) run: Run,
    pub(super) goals: Vec<Goal<'scope, T>>,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) anti_goals: Vec<Goal<'scope, T>>,
    pub(super) anti_weights: Option<Vec<f64>>,
    pub(super) fatal_goals: Vec<Goal<'scope, T>>,
    pub(super) pass_score: Option<f64>,
}

impl<'scope, T: Timestamp> Scenario<'scope, T> {
    /// Starts its goals together.
    pub fn concurrent(name: &str, goals: impl IntoIterator<Item = Goal<'scope, T>>) -> Self {
        Self {
            name: name.to_owned(),
            run: Run::Concurrent,
            goals: goals.into_iter().collect(),
            weights: None,
            anti_goals: Vec::new(),
            anti_weights: None,
            fatal_goals: Vec::new(),
            pass_score: None,
        }
    }

    /// Starts its goals one after another, going on after a failure.
    pub fn sequential(name: &str, goals: impl IntoIterator<Item = Goal<'scope, T>>) -> Self {
        Self { run: Run::Sequential, ..Self::concurrent(name, goals) }
    }

    /// What each goal scores. By default 1/n.
    pub fn weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { weights: Some(weights.into_iter().collect()), ..self }
    }

    /// Goals that cost if they complete. They run from the scenario's start.
    pub fn anti_goals(self, goals: impl IntoIterator<Item = Goal<'scope, T>>) -> Self {
        Self { anti_goals: goals.into_iter().collect(), ..self }
    }

    /// What each anti-goal costs. By default 1/n.
    pub fn anti_weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { anti_weights: Some(weights.into_iter().collect()), ..self }
    }

    /// Goals that end and violate the scenario if they complete. They run from its start.
    pub fn fatal_goals(self, goals: impl IntoIterator<Item = Goal<'scope, T>>) -> Self {
        Self { fatal_goals: goals.into_iter().collect(), ..self }
    }

    /// The least score that passes. By default the sum of the weights.
    pub fn pass_score(self, score: f64) -> Self {
        Self { pass_score: Some(score), ..self }
    }
}
