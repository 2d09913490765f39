//! Why an input cannot be read.
//!
//! Code that finds a [`Problem`] adds the place if it knows it, and the reader adds the input's
//! name on the way out.

use std::{fmt, io};
use tracegate_vocabulary::QUOTED_CHARS;
pub(crate) use tracegate_vocabulary::{printable, quote};

/// A failure to read an input. It displays the input, the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", printable(input), place.map(|place| format!(", {place}")).unwrap_or_default())]
pub struct Error {
    input: String,
    place: Option<Place>,
    problem: Box<Problem>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Whether the input must be read again, without [`Keys::EndingEarly`](crate::Keys::EndingEarly).
    #[doc(hidden)]
    pub fn is_key_returning(&self) -> bool {
        matches!(*self.problem, Problem::KeyReturns)
    }

    /// Names the input, unless a part of it has been named already.
    pub(crate) fn within(mut self, input: &str) -> Self {
        if self.input.is_empty() {
            self.input = input.to_owned();
        }
        self
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { input: String::new(), place: None, problem: Box::new(problem) }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Problem::Io).into()
    }
}

/// Where in an input, counting from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Line(u64),
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// The cause of an [`Error`]. Text from the input is held quoted, and safe to print.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is its variant's documentation")]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("is not valid {format}, and may be damaged or cut short; write or copy it again ({detail})")]
    Damaged { format: &'static str, detail: String },
    #[error("{0}")]
    Unsupported(String),
    #[error("has no rows, so there is nothing to check")]
    NoRows,
    #[error("holds no traces; name the files themselves if their extensions are unusual")]
    NoTraces,
    #[error("more than {limit} {what}; {remedy}")]
    Limit { limit: u64, what: &'static str, remedy: &'static str },
    #[error("has no {what} {name}; {hint}")]
    Missing { what: &'static str, name: String, hint: String },
    #[error("has several columns called {0}; rename all but one")]
    Duplicate(String),
    #[error("has no time column; name it with --time. Its columns are {0}")]
    NoTime(String),
    #[error("any of {0} could be the time column; choose one with --time")]
    SeveralTimes(String),
    #[error("the unit of column {column} is unclear, as {reason}; give it with --time-unit s, ms, us or ns")]
    UnclearUnit { column: String, reason: String },
    #[error("{cell} in column {column} {reason}")]
    Cell { cell: String, column: String, reason: &'static str },
    #[error("column {0} is empty, and every row needs a value in it; fill it in or remove the row")]
    Empty(String),
    #[error("time goes back by {0} s; use --sort to put the rows in order, or --by if they are several runs")]
    Backwards(String),
    #[error("{0}")]
    Malformed(String),
    #[error("a value of --by comes back after its run was taken to be over")]
    KeyReturns,
}

impl Problem {
    pub(crate) fn at(self, place: Place) -> Error {
        Error { place: Some(place), ..self.into() }
    }

    pub(crate) fn limit(limit: usize, what: &'static str, remedy: &'static str) -> Self {
        Self::Limit { limit: limit as u64, what, remedy }
    }

    pub(crate) fn damaged(format: &'static str, detail: impl fmt::Display) -> Self {
        Self::Damaged { format, detail: printable(&detail.to_string()) }
    }

    /// `name` is not among `known`: suggests the nearest of them, or else lists them.
    pub(crate) fn missing<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.collect();
        let folded = name.to_lowercase();
        let likeness = |other: &str| {
            let other = other.to_lowercase();
            let (short, long) =
                if other.len() < folded.len() { (&other, &folded) } else { (&folded, &other) };
            let is_part = long.split(['.', '[', ' ']).any(|part| part == short);
            let is_comparable = long.len() <= 2 * short.len() && long.len() <= QUOTED_CHARS;
            let spelling =
                if is_comparable { strsim::normalized_damerau_levenshtein(short, long) } else { 0.0 };
            spelling.max(if is_part { 0.7 } else { 0.0 })
        };
        let scored = known.iter().rev().map(|other| (likeness(other), other));
        let hint = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            _ if !name.is_ascii()
                && known.iter().any(|other| other.contains(char::REPLACEMENT_CHARACTER)) =>
            {
                "the file is not UTF-8, so name its encoding, as in --encoding windows-1252".to_owned()
            }
            Some((score, nearest)) if score >= 0.6 => format!("did you mean {}?", quote(nearest)),
            Some(_) => format!("it has {}", list(known.into_iter())),
            None => "it has none".to_owned(),
        };
        Self::Missing { what, name: quote(name), hint }
    }
}

/// The first few of `names`, quoted.
pub(crate) fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.by_ref().take(12).map(quote).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
