//! Tables: anything with named columns and a time in each row.
//!
//! A format only finds columns and gives their cells, as a [`Table`]. Choosing the time column,
//! reading cells as samples and splitting rows into traces are the same for all formats.

mod apart;
mod axes;
mod block;
mod cells;
pub(crate) mod clock;
mod convert;
mod dated;
mod delimited;
mod dialect;
mod ipc;
mod json;
mod keys;
mod labels;
mod labview;
mod long;
mod memory;
mod naming;
mod nested;
mod pandas;
mod parquet;
mod picker;
mod samples;
mod select;
mod slices;
mod split;
mod tokens;
mod traces;
mod wide;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

pub(crate) use self::parquet::Parquet;
pub(crate) use cells::cells;
pub(crate) use clock::Clock;
pub(crate) use delimited::Delimited;
pub(crate) use ipc::Ipc;
pub(crate) use json::JsonTable;
pub(crate) use memory::InMemory;
pub(crate) use naming::{could_be_time, is_time_name};
pub(crate) use nested::Nested;
pub(crate) use slices::{SliceNotes, cut};
pub(crate) use split::Split;
pub(crate) use traces::read;

use crate::cell::DecimalMark;
use crate::error::{Place, Result};
use crate::reader::Progress;
use crate::slices::{Extent, Slice};

/// The rows decoded at a time: few enough to stay in the cache, and enough to hide fixed costs.
pub(crate) const CHUNK_ROWS: usize = 16_384;
/// The cells decoded at a time, which makes the chunks of a very wide selection shorter.
pub(crate) const CHUNK_CELLS: usize = 1 << 20;

/// A format that has been opened. It can be scanned more than once.
pub(crate) trait Table: Send {
    /// The columns found so far. Discovery only adds to the end.
    fn columns(&self) -> &[Column];

    /// Reads on until the columns that only the rows reveal meet `wish`, or the rows end.
    fn discover(&mut self, _wish: &Wish) -> Result<()> {
        Ok(())
    }

    /// Reads the given columns from the first row on. One may be given twice.
    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks>;

    /// Where it can be cut, if a scan of these columns can be limited to a slice.
    fn extent(&self, _columns: &[usize]) -> Option<Extent> {
        None
    }

    /// How numbers that are text were written.
    fn decimal_mark(&self) -> DecimalMark {
        DecimalMark::Point
    }

    /// What the user should know about how it was opened.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// Whether the format says that it holds times.
    pub(crate) is_temporal: bool,
    /// Whether it is where pandas saves an index that has no name.
    is_index: bool,
    /// Whether it is made from other columns, because a signal asks for it.
    is_derived: bool,
    /// The unit of time that the file states for it.
    unit: Option<naming::Unit>,
}

impl Column {
    fn untyped(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// What messages call it.
    fn title(&self) -> &str {
        if self.name.is_empty() { "index" } else { &self.name }
    }
}

/// The first cell of a column as text. A failure is left for the real scan to report.
fn first_cell(table: &mut dyn Table, column: usize) -> Option<Vec<u8>> {
    let mut chunks = table.scan(&[column], &Pace { rows: 1, ..Pace::default() }).ok()?.map_while(Result::ok);
    convert::cell_text(&chunks.find(|chunk| chunk.len() > 0)?.columns[0], 0)
}

/// The columns to look for.
#[derive(Default)]
pub(crate) struct Wish<'a> {
    names: Vec<&'a str>,
    prefixes: &'a [String],
    /// What stands for an unknown element of a list that is reduced.
    missing: samples::Missing,
}

impl Wish<'_> {
    /// Any row could add a column under a prefix, so a wish for one is never met early.
    fn is_met(&self, has: impl Fn(&str) -> bool) -> bool {
        self.prefixes.is_empty() && self.names.iter().all(|name| has(name))
    }
}

/// How a scan is to go.
#[derive(Clone)]
pub(crate) struct Pace {
    rows: usize,
    /// The rows to read, if not all. The places of their errors may then be wrong.
    slice: Option<Slice>,
    progress: Progress,
    /// The leaf of the first column that is asked for, which is usually the time.
    clock: Option<usize>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { rows: CHUNK_ROWS, slice: None, progress: Progress::default(), clock: None }
    }
}

pub(crate) type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// Cells as the format has them. Those of text formats are `Binary`, and null if empty.
pub(crate) struct Chunk {
    columns: Vec<ArrayRef>,
    places: Places,
    /// Rows that are unknown whatever their cells hold, each with the position of its column.
    unknown: Vec<(usize, BooleanBuffer)>,
    /// A last row that a crash may have cut short. Such a chunk has that row and no other.
    cut: Option<Cut>,
    warnings: Vec<String>,
}

#[derive(Clone, Copy)]
struct Cut {
    line: u64,
    /// If so, the row has only the cells that are complete. If not, it is whole if it can be read.
    is_certain: bool,
}

impl Chunk {
    fn new(columns: Vec<ArrayRef>, places: Places) -> Self {
        Self { columns, places, unknown: Vec::new(), cut: None, warnings: Vec::new() }
    }

    fn len(&self) -> usize {
        self.columns[0].len()
    }

    fn unknown_in(&self, column: usize) -> Option<&BooleanBuffer> {
        let at = self.unknown.binary_search_by_key(&column, |unknown| unknown.0).ok()?;
        Some(&self.unknown[at].1)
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
