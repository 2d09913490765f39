//! MCAP files: records, each an opcode and a length, of which chunks hold most of the others.

mod records;
mod scan;

use super::bag;
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::slices::Cut;
use crate::{Options, Request};
pub(super) use scan::scan;

/// At both ends of a finished file.
pub(super) const MAGIC: &[u8] = b"\x89MCAP0\r\n";

pub(super) struct Mcap;

impl super::Format for Mcap {
    fn is_in_file(&self, start: &[u8], file: &Handle) -> bool {
        start.starts_with(b"\x89MCAP")
            || start.starts_with(bag::ZSTD_MAGIC) && bag::start_within(file, 8) == MAGIC
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        bag::open_file(log, options, request, progress)
    }

    fn cut(&self, log: &Location, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
        bag::cut_file(log, options, request)
    }
}
