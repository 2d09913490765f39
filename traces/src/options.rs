//! How files are to be read.

use crate::TimeUnit;

/// The reading flags. The default works each one out from the file, or refuses if it cannot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The time column.
    pub time: Option<String>,
    /// The unit of times that are plain numbers.
    pub time_unit: Option<TimeUnit>,
    /// The `strftime` pattern of times that are text, if they are not ISO 8601.
    pub time_format: Option<String>,
    /// The column whose values split a table into traces.
    pub by: Option<String>,
    /// The name column and the value column of a table with a row per sample.
    pub long: Option<(String, String)>,
    /// Whether to put rows in order of time, where otherwise disorder is refused.
    pub sort: bool,
    /// What separates the cells of delimited text. A space stands for any run of blanks.
    pub delimiter: Option<u8>,
    /// The encoding of text that is not UTF-8 and has no byte order mark, such as `windows-1252`.
    pub encoding: Option<String>,
}
