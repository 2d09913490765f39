//! What crosses from one worker to another.
//!
//! A *unit* is one input at one block of parameter points. A unit that is cut has one or more
//! *feeds*. Each reads the input once, and brings it to its *seats*, where traces are put together.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tracegate_traces::slices::{Piece, Slice};
use tracegate_traces::{Event, Keys};

use crate::error::Error;
use crate::runtime::TraceResult;
use crate::runtime::slices::Abridged;

/// Names a feed, and says how it reads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::runtime) struct Ticket {
    pub(in crate::runtime) unit: usize,
    /// No other feed of the job has this number.
    pub(in crate::runtime) feed: usize,
    pub(in crate::runtime) keys: Keys,
    /// If not, one worker reads the input from its start.
    pub(in crate::runtime) is_sliced: bool,
    /// Among how many seats the keys are divided. With 1, every seat gets all the rows.
    pub(in crate::runtime) shares: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::runtime) struct Seat {
    /// Its position in its feed.
    pub(in crate::runtime) index: usize,
    pub(in crate::runtime) worker: usize,
    /// The group of checks that it judges, if not all.
    pub(in crate::runtime) group: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::runtime) enum Read {
    /// The next stretch of an input that has no slices. The worker `via` abridges it.
    Stretch { ticket: Ticket, seats: Vec<Seat>, via: usize },
    /// Closes a feed's input.
    Forget(usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::runtime) enum Abridge {
    Slice(Ticket, Vec<Seat>, Slice),
    /// A piece for each share, or none if there was nothing to read.
    Stretch(Ticket, Vec<Seat>, Vec<Piece>),
    /// Closes a feed's input.
    Forget(usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::runtime) enum Work {
    /// Units that are read and judged on one worker.
    Whole(Range<usize>),
    /// A unit's results, some of which a second reading may clear of doubt.
    Confirm(usize, Vec<TraceResult>),
    Piece(Ticket, Seat, Piece, Option<Box<Abridged>>),
    /// There are no more pieces.
    Close(Ticket, Seat),
    /// The feed has been given up.
    Forget(Ticket, Seat),
    /// The next events of a live run, or none at its end.
    Live(Vec<Event>),
}

/// A result, after a rank that puts it in order among those of other seats.
pub(in crate::runtime) type Ranked = ((u64, u64), TraceResult);

#[derive(Serialize, Deserialize)]
pub(in crate::runtime) enum Reply {
    /// A worker has done so many tasks, or so many events of a live run.
    Free(usize, usize),
    /// The share of a unit that has been read.
    Progress(usize, f64),
    /// A seat has judged a stretch, of which so many rows came to it.
    Took(Ticket, usize, usize),
    /// A feed that is not sliced has come to its end.
    Drained(Ticket),
    Again(Ticket, Again),
    /// A seat's results.
    Closed(Ticket, Seat, Vec<Ranked>),
    /// A whole unit's results, with the worker that could confirm them if they need it.
    Judged(usize, Vec<TraceResult>, Option<usize>),
    /// A unit, or one of its feeds, has failed. Another process sends only the text.
    Failed(usize, Option<usize>, #[serde(serialize_with = "text_of", deserialize_with = "of_text")] Error),
}

/// Why a unit must be read again in another way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::runtime) enum Again {
    /// Only a reading from the start can tell what some slice holds.
    Unsliced,
    KeyReturned,
    /// Its points do not fit in memory together.
    Crowded,
}

impl Ticket {
    /// What worker 0 is told when the feed meets an error.
    pub(super) fn failure(self, error: Error) -> Reply {
        match error {
            Error::Trace(error) if error.is_key_returning() => Reply::Again(self, Again::KeyReturned),
            Error::Trace(_) if self.is_sliced => Reply::Again(self, Again::Unsliced),
            error => Reply::Failed(self.unit, Some(self.feed), error),
        }
    }
}

fn text_of<S: Serializer>(error: &Error, out: S) -> Result<S::Ok, S::Error> {
    match error {
        Error::Fault(fault) => (true, fault.clone()),
        error => (false, error.to_string()),
    }
    .serialize(out)
}

fn of_text<'de, D: Deserializer<'de>>(from: D) -> Result<Error, D::Error> {
    let (is_fault, text) = <(bool, String)>::deserialize(from)?;
    Ok(if is_fault { Error::Fault(text) } else { Error::Invalid(text) })
}
