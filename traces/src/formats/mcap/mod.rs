//! MCAP files, such as ROS 2 bags, as message logs.

mod cdr;
mod definition;
mod order;
mod records;

use crate::error::Result;
use crate::input::{Handle, Location};
use crate::messages::{Decoded, Decoder, Timing};
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request};
use order::Queue;
use records::Records;

pub(super) struct Mcap;

impl super::Format for Mcap {
    fn is_in_file(&self, start: &[u8], _: &Handle) -> bool {
        start.starts_with(b"\x89MCAP")
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        open(log.open()?, options, request, progress)
    }
}

/// The events of a bag's messages, in order of their log time.
fn open(file: Handle, options: &Options, request: &Request, progress: &Progress) -> Result<Events> {
    if options.by.is_some() || options.long.is_some() {
        let cause = "is a message log, and --by and --long are for tables; for a trace of each robot, give an \
            entity a topic such as `/{id}/odom`";
        Err(Problem::Unsupported(cause.to_owned()))?;
    }
    let (mut queue, mut records) = (Queue::new(&file)?, Records::new(file, progress)?);
    let mut has_ended = false;
    let feed = move |decoder: &mut Decoder| {
        if let Some(message) = queue.pop((!has_ended).then(|| records.position())) {
            decoder.push_message(message.time, &message.channel.topic, &message)?;
            return Ok(true);
        }
        if has_ended {
            return Ok(false);
        }
        match records.next(decoder)? {
            Some(message) => queue.push(message)?,
            None => has_ended = true,
        }
        Ok(true)
    };
    Ok(Decoded::new(Decoder::new(request, Timing::Arrival), "the log time of each message", feed))
}
