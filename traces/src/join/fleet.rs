//! The parts of a fleet's log, which all go through one decoder.
//!
//! An id's trace depends on messages that are not its own: it runs on to the end of the log, and it
//! hears the shared entities. So it cannot be pieced together from the parts that the id speaks in.

use super::survey::Part;
use super::table::{interleaved, overlap};
use crate::error::{Result, printable};
use crate::messages::Decoded;
use crate::reader::{Events, Layout, Progress, layout, open_part};
use crate::{Error, Input, Options, Problem, Request};

fn refusal(part: &Input, cause: String) -> Error {
    Error::from(Problem::Unsupported(cause)).within(&part.name())
}

/// There is at least one part.
pub(super) fn open(
    parts: Vec<Part>,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    // A part in which no id speaks has no span, and stays behind the one before it.
    let mut start = None;
    let dated = parts.into_iter().map(|part| {
        start = part.spans.iter().map(|span| span.first).min().or(start);
        (start, part)
    });
    let mut dated = Vec::from_iter(dated);
    dated.sort_by_key(|(start, _)| *start);
    let parts = Vec::from_iter(dated.into_iter().map(|(_, part)| part));

    // A recording is decoded in its order of arrival, which says what was late.
    let is_recording = layout(&parts[0].input, options) == Some(Layout::Recording);
    let warning = match overlap(parts.iter()) {
        Some([a, b]) if is_recording => {
            let other = printable(&a.input.name());
            return Err(refusal(
                &b.input,
                format!("overlaps {other} in time, so it is another run; leave out --join"),
            ));
        }
        overlapping => overlapping.map(|parts| interleaved(parts, "leave out --join")),
    };
    let (options, request, progress) = (
        options.clone().with(|it| it.sort = options.sort || !is_recording),
        request.clone(),
        progress.clone(),
    );
    let logs = parts.into_iter().map(move |Part { input, .. }| {
        progress.advance(1);
        let log = open_part(&input, &options, &request, &Progress::default())?.into_log();
        let cause = "is no message log, and so cannot be joined with a fleet's; check it by itself";
        Ok((input.name(), log.ok_or_else(|| refusal(&input, cause.into()))?))
    });
    Decoded::chain(logs, warning)
}
