//! How files are to be read.

use std::path::PathBuf;
use std::time::Duration;

use crate::TimeUnit;

/// The reading flags. The default works each one out from the file, or refuses if it cannot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The time column. In a message log it may be a payload's field, such as `header.stamp`.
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
    /// The zone of dates that have no offset, such as `Europe/Berlin`. The default is UTC.
    pub time_zone: Option<String>,
    /// What to make of samples of one signal at one instant. By default the last one wins, and a
    /// verdict that the others could have changed is inconclusive.
    pub ties: Option<Ties>,
    /// Whether to read all the files as one table, in order of time.
    pub join: bool,
    /// Further words that stand for an unknown number, beside `n/a`, `null` and their like.
    pub missing: Vec<String>,
    /// Values hold across a log's dropouts that are no longer than this.
    pub max_dropout: Option<Duration>,
    /// Directories with the `.msg` files of ROS types that a bag does not define.
    pub msg_path: Vec<PathBuf>,
    /// Whether a recording's late messages are judged, each in its place.
    pub include_late: bool,
    /// The spec's `[live] time`, where `time` is not given: the payload's field that is the clock of
    /// a message log. Tables and recordings have no use for it.
    #[doc(hidden)]
    pub live_time: Option<String>,
    /// The unit of that field.
    #[doc(hidden)]
    pub live_time_unit: Option<TimeUnit>,
    /// The spec's `[live] max_jump`, in nanoseconds.
    #[doc(hidden)]
    pub live_max_jump: Option<i64>,
    /// Whether the spec's `[live] clock` is `shared`.
    #[doc(hidden)]
    pub live_shares_clock: bool,
}

/// What to make of samples of one signal at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ties {
    /// The last one wins, and the others put nothing in doubt.
    Last,
    /// They are a nanosecond apart, in their order.
    Each,
}

impl Options {
    /// A changed copy, for the crates that cannot use the syntax of a struct update.
    #[doc(hidden)]
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}
