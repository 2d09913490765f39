//! Tables: anything with named columns and a time in each row.
//!
//! A format only finds columns and gives their cells, as a [`Table`]. Choosing the time column,
//! reading cells as samples and splitting rows into traces are the same for all formats.

mod cells;
mod clock;
mod convert;
mod delimited;
mod dialect;
mod ipc;
mod json;
mod long;
mod memory;
mod naming;
mod nested;
mod parquet;
mod select;
mod split;
mod tokens;
mod traces;

use arrow_array::ArrayRef;

pub(crate) use self::parquet::Parquet;
pub(crate) use cells::cells;
pub(crate) use clock::Clock;
pub(crate) use delimited::Delimited;
pub(crate) use ipc::Ipc;
pub(crate) use json::JsonTable;
pub(crate) use memory::InMemory;
pub(crate) use naming::is_time_name;
pub(crate) use nested::Nested;
pub(crate) use traces::read;

use crate::cell::DecimalMark;
use crate::error::{Place, Result};
use crate::reader::Progress;

/// The rows decoded at a time: few enough to stay in the cache, and enough to hide fixed costs.
pub(crate) const CHUNK_ROWS: usize = 16_384;

/// A format that has been opened. It can be scanned more than once.
pub(crate) trait Table {
    /// The columns found so far. Discovery only adds to the end.
    fn columns(&self) -> &[Column];

    /// Reads on until the columns that only the rows reveal meet `wish`, or the rows end.
    fn discover(&mut self, _wish: &Wish) -> Result<()> {
        Ok(())
    }

    /// Reads the given columns from the first row on. One may be given twice.
    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks>;

    /// How numbers that are text were written.
    fn decimal_mark(&self) -> DecimalMark {
        DecimalMark::Point
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// Whether the format says that it holds times.
    pub(crate) is_temporal: bool,
}

impl Column {
    fn untyped(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_temporal: false }
    }
}

/// The columns to look for.
#[derive(Default)]
pub(crate) struct Wish<'a> {
    names: Vec<&'a str>,
    prefixes: &'a [String],
}

impl Wish<'_> {
    /// Any row could add a column under a prefix, so a wish for one is never met early.
    fn is_met(&self, has: impl Fn(&str) -> bool) -> bool {
        self.prefixes.is_empty() && self.names.iter().all(|name| has(name))
    }
}

/// How a scan is to go, none of which changes what it reads.
#[derive(Clone)]
pub(crate) struct Pace {
    rows: usize,
    spare_threads: usize,
    progress: Progress,
}

impl Default for Pace {
    fn default() -> Self {
        Self { rows: CHUNK_ROWS, spare_threads: 0, progress: Progress::default() }
    }
}

pub(crate) type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// Cells as the format has them. Those of text formats are `Binary`, and null if empty.
pub(crate) struct Chunk {
    columns: Vec<ArrayRef>,
    places: Places,
    /// The line of a last row that a crash may have cut short. Such a chunk has no other row, and
    /// has none at all if the cut is certain.
    cut_short: Option<u64>,
}

impl Chunk {
    fn len(&self) -> usize {
        self.columns[0].len()
    }
}

/// Where each row of a chunk came from.
enum Places {
    /// Consecutive rows, after this many.
    After(u64),
    Lines(Vec<u64>),
}

impl Places {
    fn of(&self, row: usize) -> Place {
        match self {
            Self::After(rows) => Place::Row(rows + row as u64 + 1),
            Self::Lines(lines) => Place::Line(lines[row]),
        }
    }
}

/// Whether `name` is `prefix` or a part of it. Everything is under the empty prefix.
pub(crate) fn is_under(name: &str, prefix: &str) -> bool {
    prefix.is_empty()
        || name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
