//! ROS 1 bags: records, each a header of named fields and then data, of which chunks hold the messages.

mod records;
mod scan;

use super::bag;
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::slices::Cut;
use crate::{Options, Problem, Request};
pub(super) use scan::scan;

pub(super) const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
/// How the versions before it begin.
const OLDER: [&[u8]; 3] = [b"#ROSRECO", b"#ROSLOG ", b"#ROSBAG V1"];

pub(super) struct Ros1;

impl super::Format for Ros1 {
    fn is_in_file(&self, start: &[u8], file: &Handle) -> bool {
        start.starts_with(MAGIC)
            || OLDER.iter().any(|magic| start.starts_with(magic))
            || start.starts_with(bag::ZSTD_MAGIC) && bag::start_within(file, MAGIC.len() as u64) == MAGIC
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let start = bag::Window::on(log.open()?).array::<10>(0).unwrap_or_default();
        if OLDER.iter().any(|magic| start.starts_with(magic)) {
            let cause = "is a ROS bag from before version 2.0; convert it with `rosbag fix OLD.bag NEW.bag`";
            return Err(Problem::Unsupported(cause.to_owned()).into());
        }
        bag::open_file(log, options, request, progress)
    }

    fn cut(&self, log: &Location, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
        bag::cut_file(log, options, request)
    }
}
