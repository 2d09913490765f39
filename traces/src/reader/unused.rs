//! The options that a kind of input has no use for. One spec may serve files of several formats, so
//! each gets a warning and is not refused.

use super::Layout;
use crate::Options;

/// A warning for each. Those on time and on the shape of a table are left to whatever reads them.
pub(super) fn warnings(layout: Layout, options: &Options) -> impl Iterator<Item = String> {
    let is_text = matches!(layout, Layout::Delimited | Layout::JsonTable | Layout::JsonLog);
    let is_robots = layout == Layout::Robots;
    [
        (options.delimiter.is_some() && layout != Layout::Delimited, "--delimiter", "delimited text"),
        (options.encoding.is_some() && !is_text, "--encoding", "text files"),
        (options.include_late && layout != Layout::Recording, "--include-late", "recordings"),
        (options.max_dropout.is_some() && !is_robots, "--max-dropout", "flight logs"),
        (!options.msg_path.is_empty() && !is_robots, "--msg-path", "ROS bags"),
    ]
    .into_iter()
    .filter(|(is_unused, ..)| *is_unused)
    .map(|(_, flag, place)| format!("{flag} was not used, since it applies only to {place}"))
}

/// Makes sure, with no file, that the encoding and the time zone exist.
///
/// # Errors
/// If one does not.
pub fn check_names(options: &Options) -> Result<(), crate::Problem> {
    options.encoding.as_deref().map(crate::lines::encoding_named).transpose()?;
    options.time_zone.as_deref().map(crate::tables::clock::zone::named).transpose().map(drop)
}
