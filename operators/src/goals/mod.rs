//! The choices and the states of a [`Goal`](crate::Goal) and a [`Scenario`](crate::Scenario).
//!
//! The state machines are hidden: they serve the `tracegate` crate, which is released together with
//! this one, and are no part of the stable interface. Their time is nanoseconds since the trace's
//! first instant, and the *close* is the instant after its last.
//!
//! Nothing ticks. A running goal searches run-length truth for the instant that ends it, and an
//! agenda lets those endings happen in the order of time, as far as every search has come.

mod conditions;
mod definition;
mod lookout;
mod memory;
mod operator;
mod outcome;
mod scenario;
mod scene;
mod searches;
mod signal;
mod subject;
#[cfg(test)]
mod tests;
mod track;
mod tree;

pub use tracegate_vocabulary::goals::{Algorithm, Run, State, Strategy, Tag};
#[doc(hidden)]
pub use {
    conditions::{Condition, LaneAt},
    definition::{Goal, Kind, Pace, Scenario},
    lookout::{Lookout, Unseen},
    memory::{Recalled, Sighting, Truths},
    operator::{Event, Setup, judge},
    outcome::{Cause, Change, Ending, Outcome, Progress, Role},
    scenario::{Ground, Judgement},
    subject::{Sight, Subject},
};
