//! The limits on what is read. Each is a row of `docs/limits.md`.

pub(crate) use tracegate_vocabulary::MAX_NESTING;

use crate::Problem;

/// The bytes in one row of a text file.
pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
/// The lines of titles and comments above a header.
pub(crate) const MAX_TITLE_LINES: usize = 1_000;
/// The columns of a table, counting each element of a list that is read.
pub(crate) const MAX_COLUMNS: usize = 100_000;
/// The distinct values of `--by` in one file.
pub const MAX_KEYS: usize = 1_000_000;
/// The bytes in one value of `--by`, or in a column's name.
pub(crate) const MAX_KEY_BYTES: usize = 1_024;
/// In a table of parameters.
pub(crate) const MAX_PLAIN_CELLS: usize = 10_000_000;
/// How many times its own size a gzip or zstd file may expand to.
pub(crate) const MAX_EXPANSION: u64 = 2_000;
/// From a trace's first instant to its last: 100 years.
pub(crate) const MAX_SPAN_NANOS: u64 = 36_525 * 86_400 * 1_000_000_000;

/// Refuses a table of `count` columns, or a column called `name`, if either is past its limit.
pub(crate) fn too_many_columns(count: usize, name: &str) -> Result<(), Problem> {
    if name.len() > MAX_KEY_BYTES {
        return Err(Problem::limit(MAX_KEY_BYTES, "bytes in a column's name", "check the header"));
    }
    if count > MAX_COLUMNS {
        return Err(Problem::limit(MAX_COLUMNS, "columns", "save only the signals that are needed"));
    }
    Ok(())
}

/// Refuses a value that is within too many others.
pub(crate) fn too_deep(depth: usize) -> Result<(), Problem> {
    if depth > MAX_NESTING {
        return Err(Problem::limit(MAX_NESTING, "levels of nesting", "flatten the values"));
    }
    Ok(())
}
