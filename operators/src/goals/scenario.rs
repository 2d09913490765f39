//! The score and the verdict of a scenario that has ended.

use std::rc::Rc;

use super::tree::Tree;
use super::{Goal, Outcome, Role, Scenario, Sight, State};
use crate::Verdict;

/// How far a score may fall short and still pass.
const SLACK: f64 = 1e-9;

/// How a scenario fared.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// What its verdict rests on.
    pub ground: Ground,
    /// The weights of the completed goals, less those of the completed anti-goals.
    pub score: f64,
    /// The least score that passes.
    pub pass_score: f64,
    /// Its goals.
    pub goals: Vec<Outcome>,
    /// Its anti-goals.
    pub anti_goals: Vec<Outcome>,
    /// Its fatal goals.
    pub fatal_goals: Vec<Outcome>,
}

/// What a verdict rests on.
#[derive(Clone, Debug, PartialEq)]
pub enum Ground {
    /// The fatal goal at this position completed.
    Fatal(usize),
    /// Even the best score, this one, does not pass.
    Short(f64),
    /// The close left goals undecided.
    Open {
        /// The score if all had gone badly, which does not pass.
        worst: f64,
        /// The score if all had gone well, which does.
        best: f64,
    },
    /// The score passes. It counts only if the watched subjects were in sight.
    Passed(Sight),
}

impl Ground {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Fatal(_) | Self::Short(_) => Verdict::Violated,
            Self::Passed(Sight::Clear) => Verdict::Satisfied,
            Self::Open { .. } | Self::Passed(_) => Verdict::Inconclusive,
        }
    }
}

/// The sum of the weights of the goals that are in one of these states.
fn weight(goals: &[(Rc<Goal>, f64)], outcomes: &[Outcome], states: &[State]) -> f64 {
    let counted = goals.iter().zip(outcomes).filter(|(_, outcome)| states.contains(&outcome.state()));
    counted.fold(0.0, |sum, ((_, weight), _)| sum + weight)
}

impl Judgement {
    /// As if every watched subject had been in sight.
    pub(super) fn new(scenario: &Scenario, tree: &Tree) -> Self {
        const UNDECIDED: &[State] = &[State::Idle, State::Terminated];
        let [goals, anti_goals, fatal_goals] =
            [Role::Goal, Role::Anti, Role::Fatal].map(|role| tree.outcomes(role));
        let gain = |states| weight(&scenario.goals, &goals, states);
        let loss = |states| weight(&scenario.anti_goals, &anti_goals, states);
        let score = gain(&[State::Completed]) - loss(&[State::Completed]);
        let is_open = goals.iter().any(|goal| UNDECIDED.contains(&goal.state()));
        let (worst, best) =
            if is_open { (score - loss(UNDECIDED), score + gain(UNDECIDED)) } else { (score, score) };
        let passes = |score| score >= scenario.pass_score - SLACK;
        let ground = match fatal_goals.iter().position(|goal| goal.state() == State::Completed) {
            Some(position) => Ground::Fatal(position),
            None if passes(worst) => Ground::Passed(Sight::Clear),
            None if passes(best) => Ground::Open { worst, best },
            None => Ground::Short(best),
        };
        Self { ground, score, pass_score: scenario.pass_score, goals, anti_goals, fatal_goals }
    }
}
