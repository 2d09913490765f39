//! What becomes of goals.

use super::State;
use crate::Truth;

/// How, when and why a goal ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// Completed, failed or terminated.
    pub state: State,
    /// When. In an [`Outcome`] or a [`Change`], the close has become the last instant.
    pub time: i64,
    /// What brought it about.
    pub cause: Cause,
    /// How far the goal had come.
    pub progress: Progress,
}

impl Ending {
    /// Completed if `success`, and otherwise failed, by the goal's own rule.
    pub(super) fn decided(success: bool, time: i64, progress: Progress) -> Self {
        let state = if success { State::Completed } else { State::Failed };
        Self { state, time, cause: Cause::Decided, progress }
    }
}

/// What ends a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The rule of its kind.
    Decided,
    /// It would have completed, but for its `min_duration`.
    TooSoon,
    /// Its deadline.
    TimedOut,
    /// The close.
    Closed,
    /// The end of a goal above it.
    ParentEnded,
    /// The end of its scenario.
    ScenarioEnded,
}

/// How far a goal has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Nowhere.
    None,
    /// It never saw its condition: that was unknown all along, or the time for it had passed.
    Unseen,
    /// What it waits for began, but did not last; under `exit`, its condition was true.
    Begun,
    /// The condition at this position in its list decided it.
    By(usize),
    /// So many points, values or messages were counted, or children completed.
    Count(usize),
    /// Its trigger came at this instant.
    Triggered(i64),
    /// Its formula had this truth.
    Truth(Truth),
    /// Its latest messages had this mean spacing.
    Spacing(i64),
    /// So many rounds completed, and it was waiting to start the next afresh.
    Waiting(usize),
}

/// The story of a goal and those under it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// See [`Goal::label`](super::Goal::label).
    pub label: usize,
    /// Its start and its ending, unless it stayed idle.
    pub life: Option<(i64, Ending)>,
    /// When each waypoint was reached.
    pub reached: Vec<i64>,
    /// A complex goal's children, or a repeat's first rounds.
    pub children: Vec<Outcome>,
}

impl Outcome {
    /// Its last state.
    pub fn state(&self) -> State {
        self.life.map_or(State::Idle, |(_, ending)| ending.state)
    }
}

/// The list of its scenario that a goal is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `goals`
    Goal,
    /// `anti_goals`
    Anti,
    /// `fatal_goals`
    Fatal,
}

/// A goal starts or ends.
///
/// A round that takes no time stands for all the equal rounds after it, which give no changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The list that its tree is in.
    pub role: Role,
    /// Its position in that list, and then among each parent's children or rounds.
    pub path: Vec<usize>,
    /// See [`Goal::label`](super::Goal::label).
    pub label: usize,
    /// When it started.
    pub start: i64,
    /// `None` as it starts.
    pub ending: Option<Ending>,
}
