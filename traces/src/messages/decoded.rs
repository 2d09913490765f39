//! A stored log of messages, as events.

use super::decoder::Order;
use super::{Decoder, Timing};
use crate::error::{Result, printable};
use crate::reader::Events;
use crate::{Error, Event, Options, Problem, Request};

/// What a reader says about the messages that it will give.
pub(crate) struct About<'a> {
    /// What their times are, for people.
    pub(crate) clock: &'a str,
    /// What `--time` may call those times. Any other name is a field of the payloads.
    pub(crate) clock_names: &'a [&'a str],
    /// Whether they come in order of those times. If not, they are sorted.
    pub(crate) is_ordered: bool,
    /// The flags that the reader sees to itself, of those that some logs have no use for.
    pub(crate) applies: &'a [&'a str],
}

/// The events of a log, read as `options` say.
///
/// `feed` gives the decoder some more of the log, and says whether more may follow.
pub(crate) fn read_log(
    about: About<'_>,
    options: &Options,
    request: &Request,
    feed: impl FnMut(&mut Decoder) -> Result<bool> + Send + 'static,
) -> Result<Events> {
    Ok(Decoded::new(log_decoder(&about, options, request)?, about.clock, feed))
}

/// A decoder for a log that is read as `options` say.
pub(crate) fn log_decoder(about: &About<'_>, options: &Options, request: &Request) -> Result<Decoder> {
    refuse_splitting(options)?;
    let field = match &options.time {
        Some(name) => Some(name).filter(|name| !about.clock_names.contains(&name.as_str())),
        None => options.live_time.as_ref(),
    };
    let timing = field.map_or(Timing::Arrival, |field| Timing::Payload {
        field: field.clone(),
        unit: options.live_time_unit.or(options.time_unit),
        lateness: i64::MAX,
        max_jump: options.live_max_jump,
        is_shared: options.live_shares_clock,
    });
    let is_sorted = field.is_some() || options.sort || !about.is_ordered;
    let mut decoder = Decoder::in_order(request, timing, if is_sorted { Order::Any } else { Order::AsGiven });
    decoder.ties(options.ties);
    let flags = [
        ("--time-unit", options.time_unit.is_some() && field.is_none()),
        ("--time-format", options.time_format.is_some()),
        ("--time-zone", options.time_zone.is_some()),
        ("--missing", !options.missing.is_empty()),
        ("--max-dropout", options.max_dropout.is_some()),
        ("--msg-path", !options.msg_path.is_empty()),
    ];
    for (flag, _) in flags.into_iter().filter(|(flag, is_set)| *is_set && !about.applies.contains(flag)) {
        decoder.warn(format!("{flag} does not apply to this log, and was not used."));
    }
    Ok(decoder)
}

/// Refuses the flags that say how a table's rows are laid out.
pub(crate) fn refuse_splitting(options: &Options) -> Result<(), Problem> {
    if options.by.is_none() && options.long.is_none() {
        return Ok(());
    }
    let cause = "is a message log, and --by and --long are for tables; for a trace of each robot, give an entity \
        a topic such as `robots.{id}.pose`";
    Err(Problem::Unsupported(cause.into()))
}

/// Gives a decoder some more of a log, and says whether more may follow.
type Feed = Box<dyn FnMut(&mut Decoder) -> Result<bool> + Send>;

/// Pulls on a log whenever its decoder has no event ready.
pub(crate) struct Decoded {
    decoder: Decoder,
    /// How the log's times were read, until its traces have ended.
    clock: Option<String>,
    /// Until it has given all.
    feed: Option<Feed>,
}

impl Decoded {
    /// `feed` gives the decoder some more of the log, and says whether more may follow.
    #[expect(clippy::new_ret_no_self, reason = "readers are used only as `Events`")]
    pub(crate) fn new(
        decoder: Decoder,
        clock: impl Into<String>,
        feed: impl FnMut(&mut Decoder) -> Result<bool> + Send + 'static,
    ) -> Events {
        Box::new(Self { decoder, clock: Some(clock.into()), feed: Some(Box::new(feed)) })
    }

    pub(crate) fn with_warnings(mut self, warnings: Vec<String>) -> Self {
        warnings.into_iter().for_each(|warning| self.decoder.warn(warning));
        self
    }

    /// Reads named logs, none of which has been read from, one after another as one log.
    pub(crate) fn chain(
        mut logs: impl Iterator<Item = Result<(String, Self)>> + Send + 'static,
        warning: Option<String>,
    ) -> Result<Events> {
        let (mut name, first) = logs.next().ok_or(Problem::NoRows)??;
        let Self { mut decoder, clock, mut feed } = first.with_warnings(Vec::from_iter(warning));
        decoder.name_part(Some(&name));
        Ok(Self::new(decoder, clock.unwrap_or_default(), move |decoder| {
            if feed.as_mut().map_or(Ok(false), |feed| feed(decoder)).map_err(|error| error.within(&name))? {
                return Ok(true);
            }
            let Some((next, log)) = logs.next().transpose()? else {
                decoder.name_part(None);
                return Ok(false);
            };
            decoder.name_part(Some(&next));
            if !decoder.take_over(log.decoder) {
                let cause = format!("does not keep time as {} does; check it by itself", printable(&name));
                return Err(Error::from(Problem::Unsupported(cause)).within(&next));
            }
            (name, feed) = (next, log.feed);
            Ok(true)
        }))
    }

    fn step(&mut self) -> Result<()> {
        if let Some(feed) = &mut self.feed {
            if !feed(&mut self.decoder)? {
                self.feed = None;
                self.decoder.close()?;
            }
        } else if !self.decoder.drain()? {
            self.decoder.finish(&self.clock.take().unwrap_or_default());
        }
        Ok(())
    }
}

impl Iterator for Decoded {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        while !self.decoder.has_events() && self.clock.is_some() {
            if let Err(error) = self.step() {
                return Some(Err(error));
            }
        }
        self.decoder.next_event().map(Ok)
    }
}
