//! The formats of robots' logs, each a folder behind [`Format`] and a line in [`FORMATS`].

mod bag;
mod dataflash;
mod flight;
mod foreign;
mod mcap;
mod ros1;
mod rosbag2;
mod schemas;
mod ulog;

use std::io::{self, Read};
use std::path::Path;

use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::slices::Cut;
use crate::{Options, Request};
pub(crate) use bag::SliceNotes;

const FORMATS: [&dyn Format; 6] =
    [&mcap::Mcap, &rosbag2::Rosbag2, &ros1::Ros1, &ulog::Ulog, &dataflash::DataFlash, &foreign::Foreign];

/// So many of a file's first bytes tell its format.
const START_BYTES: u64 = 512;

/// A way in which logs are stored.
pub(crate) trait Format: Sync {
    /// Whether `file`, which begins with `start`, is in this format.
    fn is_in_file(&self, start: &[u8], file: &Handle) -> bool;

    /// Whether `directory` as a whole is one log in this format.
    fn is_in_directory(&self, _directory: &Path) -> bool {
        false
    }

    /// Whether its messages go through the shared decoder. A flight log's go straight into columns.
    fn has_messages(&self) -> bool {
        true
    }

    /// Starts reading a file or a directory that it has recognised.
    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events>;

    /// Opens such a log to be read in slices, if it can be.
    fn cut(&self, _log: &Location, _options: &Options, _request: &Request) -> Option<Box<dyn Cut>> {
        None
    }
}

/// The format of a file, by its content.
pub(crate) fn of_file(file: &Handle) -> io::Result<Option<&'static dyn Format>> {
    let mut start = Vec::with_capacity(START_BYTES as usize);
    file.at(0).take(START_BYTES).read_to_end(&mut start)?;
    Ok(FORMATS.into_iter().find(|format| format.is_in_file(&start, file)))
}

/// Whether a file in a directory that is one log is a part of that log, and no trace of its own.
pub(crate) fn is_part_of_directory(file: &Path) -> bool {
    rosbag2::is_part(file)
}

/// The format of a directory that is one log.
pub(crate) fn of_directory(directory: &Path) -> Option<&'static dyn Format> {
    FORMATS.into_iter().find(|format| format.is_in_directory(directory))
}
