//! Runtime verification for robots and vehicles: Signal Temporal Logic and goals, on logs and live.
//!
//! A [`Spec`] holds properties, goals and scenarios. [`check()`] judges recorded traces against it,
//! [`eval()`] gives a formula's value over time, [`sweep()`] and [`mine()`] vary parameters, and
//! [`live::watch`] listens to brokers. A [`Monitor`] follows a formula a sample at a time, and
//! [`Compiled`] adds one to a timely dataflow. A result depends only on the spec and the timestamped data.
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "only the command uses some parts")
)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod commands;
mod error;
mod options;
mod plan;
mod reference;
mod report;
mod results;
mod runtime;
mod semantics;
mod words;

/// Judging, recording and replaying live data.
pub mod live {
    pub use crate::commands::watch::{
        Counts, Event, Outcome, Reloader, Speed, Standing, Stopper, Watch, WatchOptions, record, replay,
        watch,
    };
}

pub use commands::check::check;
pub use commands::eval::{Series, eval, eval_batches};
pub use commands::mine::{Mined, Search, mine};
pub use commands::monitor::{Monitor, MonitorBuilder, MonitorError, Sample, Verdicts};
pub use commands::plugin::Compiled;
pub use commands::sweep::{Combinations, sweep};
pub use error::{Error, Refusal};
pub use options::{Algorithm, Options, Progress};
#[cfg(any(test, feature = "testing"))]
pub use reference::testing;
pub use report::{Report, Run, Sweep};
pub use results::{
    Explanation, GoalResult, MetricResult, Nearest, PropertyResult, ScenarioResult, Violations,
};
pub use semantics::{Answer, Semantics, Step};
use tracegate_language::program;
pub use tracegate_language::{DurationError, Formula, Settings, Spec, SpecError, builder, parse_duration};
pub use tracegate_operators::goals::State;
pub use tracegate_operators::{
    AtEnd, Comparison, Interpolation, Robustness, Span, Time, Truth, UntilMode, Verdict, Window, WindowError,
};
pub use tracegate_traces::{
    Data, Error as TraceError, Input, Options as ReadOptions, Snapshot, Ties, TimeUnit, expand,
    quiet_decoder_panics,
};
pub use {arrow_array, timely};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustPage;
