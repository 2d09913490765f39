//! What the readers of flight controllers' logs share.
//!
//! Such a log is a run of small messages, each with its fields at fixed offsets and a stamp from
//! the controller's clock. It is read in two steps. First a format's [`Parser`] [`walk`]s the file
//! and shows each message to a [`Gather`], which learns when the log began and ended and keeps the
//! bytes that are wanted. Then those are played back in order of time, straight into batches.

mod asks;
mod clock;
mod columns;
mod feed;
mod gather;
mod playback;
mod shape;
mod spool;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod walk;
mod warnings;

pub(super) use clock::Stamp;
pub(super) use gather::{Channel, Gather};
pub(super) use shape::{Field, Scalar, Shape, text};
pub(super) use stream::Instance;
pub(super) use walk::{Parser, Verdict, walk};

use crate::error::Result;
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request};
use asks::Asks;
use playback::Playback;
use timing::Timing;

/// The topic whose fields are the controller's parameters.
pub(super) const PARAMETERS: &str = "parameters";

/// The events of a log whose messages are stamped in the field `clock`.
///
/// `scan` shows the whole log to a [`Gather`]. It is called again if the log's end changes the
/// meaning of what came before.
pub(super) fn read(
    clock: &str,
    options: &Options,
    request: &Request,
    progress: &Progress,
    mut scan: impl FnMut(&mut Gather<'_>) -> Result<()>,
) -> Result<Events> {
    if options.by.is_some() || options.long.is_some() {
        Err(Problem::Unsupported(
            "is a flight log, and --by and --long are for tables; leave them out".into(),
        ))?;
    }
    let timing = Timing::new(clock, options);
    let asks = Asks::new(request)?;
    let mut gather = Gather::new(&asks, options, timing, None);
    scan(&mut gather)?;
    if let Some(end) = gather.reason_to_repeat()? {
        gather = Gather::new(&asks, options, timing, Some(end));
        scan(&mut gather)?;
    }
    Ok(Box::new(Playback::new(gather.finish()?, &asks, timing, options, request, progress)?))
}
