//! Signal Temporal Logic and goal operators for timely dataflow.
//!
//! Turn a stream of [`Event`]s into [`Traces`], compare their [`Signal`]s, combine the [`Formula`]s
//! that this gives, and read the [`Change`]s of their value. Each method adds one operator, whose
//! state is keyed by trace. The timely timestamp is only an epoch: signal time is in the data.
//! Formulas also make [`Goal`]s, and goals make [`Scenario`]s, which [`Traces::judge`] runs.
//!
//! ```
//! use tracegate_operators::timely::dataflow::operators::capture::{Capture, Extract};
//! use tracegate_operators::timely::dataflow::operators::vec::{Map, ToStream};
//! use tracegate_operators::{Event, IntoTraces, Time, Truth, Window, timely};
//!
//! let truths = timely::example(|scope| {
//!     let speeds = [(0, 1.0), (5, 2.0), (6, 1.0), (20, 1.0)];
//!     let events = speeds.map(|(time, speed)| Event::sample(7, 0, Time::from_secs(time), speed));
//!     let traces = events.to_stream(scope).traces(1);
//!
//!     let two_seconds = Window::new(Time::ZERO, Time::from_secs(2)).unwrap();
//!     let slow = traces.signal(0).at_most(1.5).always(two_seconds);
//!     slow.changes().map(|change| (change.time, change.truth)).capture()
//! });
//! let truths: Vec<_> = truths.extract().into_iter().flat_map(|(_, changes)| changes).collect();
//! assert_eq!(truths[..3], [
//!     (Time::from_secs(0), Truth::True),
//!     (Time::from_secs(3), Truth::False),
//!     (Time::from_secs(6), Truth::True),
//! ]);
//! ```

#[doc(hidden)]
pub mod dataflow;
pub mod goals;
#[doc(hidden)]
pub mod kernels;
#[cfg(feature = "scoreboard")]
#[doc(hidden)]
pub mod scoreboard;
mod streams;
mod verdict;

pub use streams::{
    Change, Event, Formula, Goal, GoalChange, GoalResult, IntoTraces, Scenario, ScenarioError,
    ScenarioResult, Signal, Traces,
};
pub use timely;
#[doc(hidden)]
pub use tracegate_vocabulary::math;
pub use tracegate_vocabulary::regions::{Region, RegionError};
pub use tracegate_vocabulary::{
    Aggregate, AtEnd, Comparison, Interpolation, Span, Time, UntilMode, Window, WindowError,
};
pub use verdict::{Robustness, Truth, Verdict};
