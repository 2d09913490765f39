//! What a user should know about how a flight log was read.

use std::ops::Range;

use super::PARAMETERS;
use super::clock::Span;
use super::stream::Stream;
use crate::Options;
use crate::error::{list, quote};
use crate::time::seconds;

/// Seconds, to the millisecond below.
fn about(nanos: i64) -> String {
    seconds(nanos.max(0) / 1_000_000 * 1_000_000)
}

/// The flag that holds values for `nanos`.
fn flag(nanos: i64) -> String {
    format!("--max-dropout {}ms", nanos.unsigned_abs().div_ceil(1_000_000))
}

/// The stretches in which messages were lost.
#[derive(Default)]
pub(super) struct Outages {
    dropouts: u64,
    /// The start and the length of the longest.
    longest_dropout: (i64, i64),
    damages: u64,
    first_damage: Range<u64>,
    longest_damage: i64,
    /// Whether there is damage with no stamp on one side of it.
    has_unmeasured: bool,
}

impl Outages {
    pub(super) fn dropout(&mut self, from: i64, nanos: i64) {
        if self.dropouts == 0 || nanos > self.longest_dropout.1 {
            self.longest_dropout = (from, nanos);
        }
        self.dropouts += 1;
    }

    pub(super) fn damage(&mut self, bytes: Range<u64>, nanos: Option<i64>) {
        if self.damages == 0 {
            self.first_damage = bytes;
        }
        self.damages += 1;
        self.longest_damage = self.longest_damage.max(nanos.unwrap_or(0));
        self.has_unmeasured |= nanos.is_none();
    }

    pub(super) fn warnings(&self, begin: i64, options: &Options) -> Vec<String> {
        const UNKNOWN: &str = "Signals are unknown from there until their next sample";
        let mut warnings = Vec::new();
        if self.dropouts > 0 {
            let (from, nanos) = self.longest_dropout;
            let which = match self.dropouts {
                1 => "a dropout".to_owned(),
                count => format!("{count} dropouts, the longest"),
            };
            warnings.push(format!(
                "The logger had {which} of {} s, {} s into the log. {UNKNOWN}; {} holds their values instead.",
                about(nanos),
                about(from.saturating_sub(begin)),
                flag(nanos)
            ));
        }
        if self.damages > 0 {
            let Range { start, end } = self.first_damage;
            let more = if self.damages > 1 {
                format!(", and in {} more places", self.damages - 1)
            } else {
                String::new()
            };
            let is_held = options.max_dropout.is_some_and(|it| it.as_nanos() >= self.longest_damage as u128);
            let outcome = match (self.has_unmeasured, is_held) {
                (true, _) => format!("{UNKNOWN}; copy the log from the vehicle again"),
                (_, true) => "Values hold across that, as --max-dropout allows".to_owned(),
                _ => format!("{UNKNOWN}; {} holds their values instead", flag(self.longest_damage)),
            };
            warnings.push(format!("The log is damaged from byte {start} to byte {end}{more}. {outcome}."));
        }
        warnings
    }
}

/// What was done about stamps that are absent or cannot be right.
pub(super) fn of_stamps(streams: &[Stream], span: &Span, chosen: Option<&str>) -> Vec<String> {
    let topics = |concerns: &dyn Fn(&Stream) -> bool| {
        let concerned = streams.iter().filter(|stream| stream.kept.is_some() && concerns(stream));
        let mut names: Vec<_> = concerned.map(|stream| &*stream.names[0]).collect();
        names.sort_unstable();
        names.dedup();
        (!names.is_empty()).then(|| list(names.into_iter()))
    };
    let is_topic = |stream: &Stream| stream.topic != PARAMETERS;
    let mut warnings = Vec::new();
    warnings.extend(topics(&|stream| stream.order.is_misdated).map(|topics| {
        format!("Messages of {topics} are stamped after the log's end, by another clock or in an earlier boot. They count where they were written.")
    }));
    warnings.extend(topics(&|stream| stream.order.has_gone_back).map(|topics| {
        format!("The stamps of {topics} go back. The messages were put in order of their stamps.")
    }));
    warnings.extend(
        topics(&|stream| stream.stamp.is_none() && is_topic(stream))
            .map(|topics| format!("Messages of {topics} have no stamp, and count where they were written.")),
    );
    let lacking = topics(&|stream| stream.lacks_time && stream.stamp.is_some() && is_topic(stream));
    warnings.extend(lacking.zip(chosen).map(|(topics, field)| {
        format!("Messages of {topics} have no field {}, and keep their usual stamps.", quote(field))
    }));
    warnings.extend(span.pauses.iter().max_by_key(|(from, to)| to - from).map(|(from, to)| {
        format!(
            "Nothing was logged for {} s, from {} s into the log. Values hold across that; --stale-after makes them unknown.",
            about(to - from),
            about(from - span.begin)
        )
    }));
    warnings
}

/// The flags that are set, and mean nothing here.
pub(super) fn of_options(options: &Options, chosen: Option<&str>) -> impl Iterator<Item = String> {
    let flags = [
        ("--time-unit without --time", options.time_unit.is_some() && chosen.is_none()),
        ("--time-format", options.time_format.is_some()),
        ("--time-zone", options.time_zone.is_some()),
        ("--missing", !options.missing.is_empty()),
        ("--msg-path", !options.msg_path.is_empty()),
    ];
    flags.into_iter().filter(|flag| flag.1).map(|(flag, _)| format!("{flag} does not apply to a flight log."))
}
