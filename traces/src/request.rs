//! What a caller wants from a trace.

use crate::{Entity, Wanted};

/// The signals to read, and in what portions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// These are columns 1, 2, … of every batch, in this order.
    pub signals: Vec<Wanted>,
    /// Entities of which every signal is wanted. Each signal named `prefix` or `prefix.…` follows
    /// the `signals`, under its own name, as [`Kind::Any`](crate::Kind::Any). A batch may leave out those that have
    /// no sample in it.
    pub prefixes: Vec<String>,
    /// How topics map to signals in a message log.
    pub entities: Vec<Entity>,
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// The threads that may decode ahead, besides the caller's.
    pub spare_threads: usize,
    /// Whether a table gives the rows of one instant as they are, as a part of a join does.
    pub(crate) keeps_ties: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            signals: Vec::new(),
            prefixes: Vec::new(),
            entities: Vec::new(),
            batch_rows: 16_384,
            spare_threads: 0,
            keeps_ties: false,
        }
    }
}
