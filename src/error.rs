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
    /// What was asked for has no meaning, or is past a limit. [`Error::refusal`] tells apart those
    /// that a program can remedy.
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

/// A cause of an [`Error::Invalid`] that a program can remedy.
///
/// ```
/// use tracegate::{Options, Refusal, Spec};
///
/// let error = tracegate::check(&Spec::from_formula("G(x < 1)"), &[], &Options::default()).unwrap_err();
/// assert_eq!(error.refusal(), Some(Refusal::NoTraces));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// There is no input, as in a directory that is still empty.
    NoTraces,
    /// A sweep has more combinations than the limit.
    TooManyCombinations,
    /// The property to mine is not in the spec.
    NoSuchProperty,
    /// The property to mine is not monotone in the parameter. A sweep can still vary it.
    NotMonotone,
    /// The property to mine is satisfied in all the range.
    EveryValueWorks,
    /// It is satisfied in none of it.
    NoValueWorks,
    /// An input changed between two readings in one search.
    InputChanged,
}

/// How the text of each refusal begins. `Error::Invalid` is released with only its text, so these
/// openings are what carries the cause: [`Error::refused`] writes them and [`Error::refusal`] reads them.
const OPENINGS: [(Refusal, &str); 7] = [
    (Refusal::NoTraces, "there is no trace to "),
    (Refusal::TooManyCombinations, "there are more combinations than the limit of "),
    (Refusal::NoSuchProperty, "there is no property "),
    (Refusal::NotMonotone, "there may be no one bound: "),
    (Refusal::EveryValueWorks, "every value in the range works: "),
    (Refusal::NoValueWorks, "no value in the range works: "),
    (Refusal::InputChanged, "a trace changed while it was being read: "),
];

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The cause of an [`Error::Invalid`], if it is one that a program can remedy.
    pub fn refusal(&self) -> Option<Refusal> {
        let Self::Invalid(text) = self else { return None };
        OPENINGS.iter().find(|(_, opening)| text.starts_with(opening)).map(|&(refusal, _)| refusal)
    }

    /// An error whose text is the refusal's opening, and then `rest`.
    pub(crate) fn refused(refusal: Refusal, rest: impl std::fmt::Display) -> Self {
        let (_, opening) = OPENINGS.iter().find(|(it, _)| *it == refusal).expect("each has an opening");
        Self::Invalid(format!("{opening}{rest}"))
    }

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
