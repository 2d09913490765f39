//! Goals and scenarios with all their numbers filled in.
//!
//! Conditions and subjects are positions in the [`Setup`](super::Setup).

use std::rc::Rc;

use super::{Algorithm, Run, Strategy, Tag};

/// A goal, and all those under it.
#[derive(Clone, Debug)]
pub struct Goal {
    /// The caller's number for it, which comes back in its outcome.
    pub label: usize,
    /// Zero means none.
    pub max_duration: i64,
    /// It fails if it completes sooner.
    pub min_duration: i64,
    /// What it wants.
    pub kind: Kind,
}

/// What a goal wants.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are the keys of the goal reference")]
pub enum Kind {
    /// That one of some conditions, each with a timer of its own, does what the tag says.
    Condition { conditions: Rc<[usize]>, tag: Tag, for_duration: i64 },
    /// That a subject changes, and then stays as it is.
    Change { subject: usize, for_duration: i64 },
    /// That each condition is true in turn.
    Waypoints { points: Rc<[usize]> },
    /// That a signal takes listed values. There is a condition for each.
    Stream { values: Rc<[usize]>, strategy: Strategy, x: usize },
    /// That a formula is true at the start, which is known a horizon later.
    Stl { formula: usize, horizon: i64 },
    /// That a subject's messages come steadily.
    Rate { subject: usize, pace: Pace },
    /// That a response follows a trigger.
    Latency { trigger: usize, response: usize, max_latency: i64 },
    /// That a condition is true between two instants, which may lie outside the trace.
    Deadline { when: usize, after: i64, by: i64 },
    /// That so many goals complete.
    Complex { goals: Vec<Rc<Goal>>, algorithm: Algorithm, x: usize },
    /// That a goal completes again and again. If `fresh`, it is a [`Kind::Condition`].
    Repeat { goal: Rc<Goal>, times: usize, fresh: bool },
}

/// How steadily messages should come.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The mean spacing.
    pub interval: i64,
    /// How far the mean may be off.
    pub tolerance: i64,
    /// The most that the spacings' sample standard deviation may be.
    pub jitter: Option<i64>,
    /// How many messages are judged together.
    pub window: usize,
}

/// A scenario at one parameter point.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// How it starts its goals.
    pub run: Run,
    /// With their weights.
    pub goals: Vec<(Rc<Goal>, f64)>,
    /// With their weights.
    pub anti_goals: Vec<(Rc<Goal>, f64)>,
    /// The first of these to complete ends it.
    pub fatal_goals: Vec<Rc<Goal>>,
    /// The least score that passes.
    pub pass_score: f64,
    /// The subjects that it cannot pass without seeing.
    pub watched: Vec<usize>,
}
