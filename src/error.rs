//! Why something could not be run.

use std::io;
use std::path::PathBuf;

use crate::SpecError;

/// Why something could not be run. Its text names the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec or the formula is wrong.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// A trace could not be read.
    #[error(transparent)]
    Trace(#[from] tracegate_traces::Error),
    /// A broker could not be used.
    #[error(transparent)]
    #[non_exhaustive]
    Broker(#[from] tracegate_sources::Error),
    /// A recording could not be written.
    #[error(transparent)]
    #[non_exhaustive]
    Recording(#[from] tracegate_traces::recording::WriteError),
    /// What was asked for has no meaning, or is past a limit.
    #[error("{0}")]
    Invalid(String),
    /// A result could not be written.
    #[error("{}: cannot be written: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// Where it was to go.
        path: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A fault in tracegate: a worker panicked, or the two algorithms disagreed.
    #[error("{0}\nThis is a fault in tracegate; please report it with the spec and the trace.")]
    Fault(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Write { path: path.into(), source }
    }

    /// From what the dataflow and the naive evaluator gave on `subject`.
    pub(crate) fn of_difference(subject: &str, (fast, naive): (String, String)) -> Self {
        Self::Fault(format!(
            "{subject}: the two algorithms disagree\n  incremental: {fast}\n  naive:       {naive}"
        ))
    }

    /// From what a thread panicked with.
    pub(crate) fn of_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Self::Fault(format!("a worker stopped: {}", message.unwrap_or("it gave no reason")))
    }
}
