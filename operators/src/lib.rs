//! Signal Temporal Logic and goal operators for timely dataflow.

#[doc(hidden)]
pub mod dataflow;
pub mod goals;
#[doc(hidden)]
pub mod kernels;
pub mod math;
mod options;
#[cfg(feature = "scoreboard")]
#[doc(hidden)]
pub mod scoreboard;
mod time;
mod verdict;

pub use options::{Aggregate, AtEnd, Comparison, Interpolation, UntilMode};
pub use time::{Span, Time, Window, WindowError};
pub use verdict::{Robustness, Truth, Verdict};
