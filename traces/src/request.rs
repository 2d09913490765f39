//! What a caller wants from a trace.

use crate::slices::Memo;
use crate::{Computed, Entity, Wanted};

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
    /// The code that gives some of the `signals`, which are then not looked for in the input.
    pub computed: Vec<Computed>,
    /// The entities whose messages a decoder gives whole, for that code.
    pub(crate) heard: Vec<String>,
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// How the traces of a table with `--by` are given.
    pub keys: Keys,
    /// The threads that may scan the parts of a join or a bag that is cut, besides the caller's.
    pub spare_threads: usize,
    /// Whether a table gives the rows of one instant as they are, as a part of a join does.
    pub(crate) keeps_ties: bool,
    /// Spares each worker that reads slices of a file from scanning it again.
    pub(crate) memo: Memo,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            signals: Vec::new(),
            prefixes: Vec::new(),
            entities: Vec::new(),
            computed: Vec::new(),
            heard: Vec::new(),
            batch_rows: 16_384,
            keys: Keys::Together,
            spare_threads: 0,
            keeps_ties: false,
            memo: Memo::default(),
        }
    }
}

/// How many of a table's traces may be open at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Keys {
    /// All. Rows are given as they come.
    Together,
    /// A few. If there are more, rows wait in a temporary file.
    InTurn,
    /// The same, but where runs are put end to end, each is taken to be over when the next begins:
    /// see [`Summary::is_early`](crate::Summary::is_early). If its key comes back, reading fails with
    /// an error that [asks for another try](crate::Error::is_key_returning).
    EndingEarly,
}
