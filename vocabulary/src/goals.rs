//! The named alternatives of goals and scenarios, and their limits.

/// How deep goals may nest.
pub const MAX_DEPTH: usize = 64;

/// The most that scenarios may run together, once each use of a goal is counted.
pub const MAX_SIZE: usize = 200_000;

/// The most rounds of a `repeat`.
pub const MAX_TIMES: usize = 1_000_000_000;

/// The most rounds of a `repeat` that a result lists.
pub const LISTED_ROUNDS: usize = 100;

/// How many messages a `rate` goal judges at once, unless it says.
pub const USUAL_WINDOW: usize = 20;

/// The most that it may.
pub const MAX_WINDOW: usize = 1_000_000;

/// Where a goal is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum State {
    /// Not started.
    Idle,
    /// Started and undecided.
    Running,
    /// Reached.
    Completed,
    /// Missed.
    Failed,
    /// Stopped undecided, by its parent, its scenario or the end of the trace.
    Terminated,
}

/// What a goal wants of its condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tag {
    /// That it becomes true.
    #[default]
    Enter,
    /// That it is true, and then false.
    Exit,
    /// That it never becomes true.
    Avoid,
    /// That it never becomes false.
    Stay,
}

/// How many of its listed values a stream goal wants to see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Every one.
    #[default]
    All,
    /// Every one, in the list's order.
    AllOrdered,
    /// None.
    None,
    /// One or more.
    AtLeastOne,
    /// One and no more.
    JustOne,
    /// `x` and no more.
    ExactlyX,
    /// The first `x` in the list's order, and no more.
    ExactlyXOrdered,
}

/// How many of its children a complex goal wants completed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// All, started together.
    #[default]
    All,
    /// All, started one after another.
    AllOrdered,
    /// None.
    None,
    /// One, which ends the others.
    AtLeastOne,
    /// `x`, started together.
    ExactlyX,
    /// `x`, started one after another.
    ExactlyXOrdered,
}

/// How a scenario starts its goals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Run {
    /// Together.
    #[default]
    Concurrent,
    /// One after another, going on after a failure.
    Sequential,
}

impl Tag {
    /// Whether a goal with it may complete by what does not happen.
    #[doc(hidden)]
    pub fn rewards_silence(self) -> bool {
        matches!(self, Self::Avoid | Self::Stay)
    }
}

impl Strategy {
    /// Whether a goal with it may complete by what does not happen.
    #[doc(hidden)]
    pub fn rewards_silence(self) -> bool {
        matches!(self, Self::None | Self::JustOne | Self::ExactlyX | Self::ExactlyXOrdered)
    }
}

impl Algorithm {
    /// Whether a goal with it may complete by what does not happen.
    #[doc(hidden)]
    pub fn rewards_silence(self) -> bool {
        matches!(self, Self::None | Self::ExactlyX | Self::ExactlyXOrdered)
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Idle => "idle",
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Terminated => "terminated",
        })
    }
}
