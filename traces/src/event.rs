//! What reading gives.

use arrow_array::RecordBatch;

/// One step in reading an input, which may hold several traces.
///
/// Traces are numbered from 0 in the order in which they first appear. Each has at least one
/// batch, and then one end.
#[derive(Clone, Debug)]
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
        batch: RecordBatch,
    },
    /// The trace has no more rows.
    End {
        /// The trace's number.
        trace: usize,
        /// What was learnt in reading it.
        summary: Summary,
    },
}

/// What there is to say about a trace besides its samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The value that picks this trace out of its input: a `--by` key or a fleet's id.
    pub key: Option<String>,
    /// The rows or messages read.
    pub rows: u64,
    /// The samples that a later row for the same signal and instant replaced.
    pub replaced: u64,
    /// The messages left out for being late. If there are any, a pass is inconclusive.
    pub late: u64,
    /// How time was read, for people: "column `t`, in seconds (no unit stated)".
    pub clock: String,
    /// Whatever else the user should know, a sentence each.
    pub warnings: Vec<String>,
}
