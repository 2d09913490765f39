//! What reading gives.

use std::sync::Arc;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use crate::Heard;
use crate::slices::wire;

/// One step in reading an input, which may hold several traces.
///
/// Traces are numbered from 0 in the order in which they first appear. Each has at least one
/// batch, and then one end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The next rows of a trace.
    ///
    /// Column 0 is `time`: `Int64` nanoseconds without nulls, strictly increasing within and across
    /// a trace's batches. Rows of one instant have been merged. The other columns are as the
    /// [`Request`](crate::Request) says. A batch is never empty. A row with no sample only moves the
    /// clock, as at the start and stop of a live run.
    Rows {
        /// The trace's number.
        trace: usize,
        /// The rows.
        #[serde(with = "wire::batch")]
        batch: RecordBatch,
    },
    /// Something that a verdict on the trace must allow for. It may come before the trace's first rows.
    Aside {
        /// The trace's number.
        trace: usize,
        /// What there is to say.
        aside: Aside,
    },
    /// The trace has no more rows.
    End {
        /// The trace's number.
        trace: usize,
        /// What was learnt in reading it.
        summary: Summary,
    },
}

impl Event {
    /// The number of the trace that it is about.
    pub fn trace(&self) -> usize {
        let (Self::Rows { trace, .. } | Self::Aside { trace, .. } | Self::End { trace, .. }) = self;
        *trace
    }

    /// The same, to number the trace anew.
    pub fn trace_mut(&mut self) -> &mut usize {
        let (Self::Rows { trace, .. } | Self::Aside { trace, .. } | Self::End { trace, .. }) = self;
        trace
    }
}

/// What rows cannot tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Aside {
    /// Samples that a later one of the same signal and instant replaced, unless
    /// [`Options::ties`](crate::Options::ties) is given.
    ///
    /// The layout is that of [`Event::Rows`], with a null wherever nothing was replaced, but a time
    /// may repeat. These come in order of time, and before the rows that hold their instants.
    Replaced(#[serde(with = "wire::batch")] RecordBatch),
    /// The requested signal at this position is stored as 32-bit floats. This comes before the rows
    /// that hold its first sample.
    Float32(usize),
    /// Data that was not judged. A trace's gaps come in an order that depends only on the input.
    Gap(Gap),
    /// The messages that signals are computed from, ahead of their rows. It never leaves this crate.
    #[serde(skip)]
    Heard(Vec<Heard>),
}

/// A stretch of time for which some signals may have held other values than the rows say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// Why.
    pub cause: Cause,
    /// A signal, or the prefix of all the signals concerned, such as an entity. Empty means all.
    #[serde(with = "wire::name")]
    pub name: Arc<str>,
    /// Its first instant, on the trace's own clock. It may lie before the rows given so far, and
    /// before the trace.
    pub from: i64,
    /// Its last instant: the one before the next sample, or `i64::MAX` if none came.
    pub to: i64,
}

/// Why there is a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cause {
    /// An outage, a dropout, or a message that was unreadable or that `strict` refused. The rows
    /// have the signals unknown throughout.
    Unheard,
    /// A logger dropped data before the signal's first sample, as it may when it starts. The signal
    /// only begins later.
    Unstarted,
    /// An outage began before rows that were already given, in which the old values still hold.
    Backdated,
    /// A message came too late to be judged.
    Late,
    /// A message had no usable time.
    Untimed,
    /// The run ended while an entity, whose time is in its payload, had been silent for `to - from`
    /// by the clock of arrival or by the other ids' clocks. `from` is its last message's time.
    Silent,
    /// The start of a recording was deleted, and what came before may bear on any verdict.
    Deleted,
}

/// What there is to say about a trace besides its samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The value that picks this trace out of its input: a `--by` key or a fleet's id.
    pub key: Option<String>,
    /// The rows or messages read.
    pub rows: u64,
    /// The samples that a later row for the same signal and instant replaced.
    pub replaced: u64,
    /// A column whose values tell the rows of one instant apart, if samples were replaced.
    pub told_apart_by: Option<String>,
    /// If times are plain numbers that were taken for seconds, with no unit stated: their usual
    /// step, in nanoseconds.
    pub assumed_step: Option<i64>,
    /// The messages left out for being late.
    pub late: u64,
    /// Whether the trace might have begun earlier with a message that was left out.
    pub may_begin_earlier: bool,
    /// Whether it might have ended later with one.
    pub may_end_later: bool,
    /// How time was read, for people: "column `t`, in seconds (no unit stated)".
    pub clock: String,
    /// Whatever else the user should know, a sentence each.
    pub warnings: Vec<String>,
    /// Whether the trace has ended before the input has. It then gets a second end, with all that
    /// this summary lacks. Only [`Keys::EndingEarly`](crate::Keys::EndingEarly) allows that.
    pub is_early: bool,
    /// The topics of a message log as it spells them, if no entity has one.
    #[serde(skip)]
    pub(crate) topics: Vec<String>,
}
