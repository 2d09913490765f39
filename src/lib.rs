//! Runtime verification for robots and vehicles: Signal Temporal Logic and goals, on logs and live.
//!
//! A [`Spec`] holds properties, goals and scenarios. [`check()`] judges recorded traces against it,
//! [`eval()`] gives a formula's value over time, [`sweep()`] and [`mine()`] vary parameters, and
//! [`live::watch`] listens to brokers. A [`Monitor`] follows a formula a sample at a time, and
//! [`Compiled`] adds one to a timely dataflow. A result depends only on the spec and the timestamped data.

mod check;
#[doc(hidden)]
pub mod cli;
mod clip;
mod cluster;
mod diagnostics;
mod doubts;
mod engine;
mod error;
mod eval;
mod explain;
mod html;
mod language;
pub mod live;
mod mine;
mod monitor;
mod naive;
mod options;
mod output;
mod plan;
mod program;
mod report;
mod results;
mod semantics;
mod spec;
mod summary;
mod sweep;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod words;

pub use check::check;
pub use diagnostics::SpecError;
pub use engine::Compiled;
pub use error::Error;
pub use eval::{Series, eval, eval_batches};
pub use explain::Explanation;
pub use language::{DurationError, Formula, parse_duration};
pub use mine::{Mined, Search, mine};
pub use monitor::{Monitor, MonitorBuilder, MonitorError, Sample, Verdicts};
pub use options::{Algorithm, Options, Progress};
pub use report::{Report, Run};
pub use results::{GoalResult, Nearest, PropertyResult, ScenarioResult, Violations};
pub use semantics::{Answer, Semantics, Step};
pub use spec::{Settings, Spec, builder};
pub use sweep::{Combinations, Sweep, sweep};
pub use tracegate_operators::goals::State;
pub use tracegate_operators::{
    AtEnd, Comparison, Interpolation, Robustness, Span, Time, Truth, UntilMode, Verdict, Window, WindowError,
};
pub use tracegate_traces::{Error as TraceError, Input, Options as ReadOptions, Ties, TimeUnit, expand};
pub use {arrow_array, timely};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustPage;
