//! The wall-clock times of a `deadline` goal.

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::DateTimeParser;
use jiff::{Timestamp, tz::TimeZone};

use super::field::{Field, Table};
use crate::diagnostics::{Problem, quoted};
use crate::program::ClockTime;

/// `after` and `by`.
pub(super) fn clock_times(table: &Table<'_>) -> Option<(Option<ClockTime>, ClockTime)> {
    let zone = table.get("zone").and_then(zone).unwrap_or(TimeZone::UTC);
    let after = table.get("after").and_then(|field| clock_time(field, &zone));
    let by = clock_time(table.require("by")?, &zone)?;
    let backwards = match (&after, &by) {
        (Some(ClockTime::At(after)), ClockTime::At(by)) => after > by,
        (Some(ClockTime::OfDay(after, _)), ClockTime::OfDay(by, _)) => after > by,
        _ => false,
    };
    if backwards {
        let help = "a span that crosses midnight needs dates";
        return table.get("by")?.fail(Problem::new("`by` is earlier than `after`", help));
    }
    Some((after, by))
}

fn zone(field: &Field<'_>) -> Option<TimeZone> {
    let name = field.text()?;
    DateTimeParser::new().parse_time_zone(name).ok().or_else(|| {
        let help = "write a name such as \"Europe/Athens\", or an offset such as \"+02:00\"";
        field.fail(Problem::new(format!("unknown time zone {}", quoted(name)), help))
    })
}

fn clock_time(field: &Field<'_>, zone: &TimeZone) -> Option<ClockTime> {
    let text = field.text()?.trim();
    parse(text, zone).or_else(|| {
        let help = "write \"14:30\", \"14:30:05\" or \"2025-06-01T14:30:00Z\", in the years 1678 to 2261";
        field.fail(Problem::new(format!("{} is not a clock time", quoted(text)), help))
    })
}

fn parse(text: &str, zone: &TimeZone) -> Option<ClockTime> {
    if let hour @ (1 | 2) = text.find(':')? {
        // The parser would take an offset, and ignore it.
        let plain = text.chars().all(|char| char.is_ascii_digit() || matches!(char, ':' | '.'));
        let time: Time = format!("{}{text}", "0".repeat(2 - hour)).parse().ok().filter(|_| plain)?;
        return Some(ClockTime::OfDay(time, zone.clone()));
    }
    let local = || zone.to_timestamp(text.parse::<DateTime>().ok().filter(|_| !text.contains('['))?).ok();
    let instant = text.parse::<Timestamp>().ok().or_else(local)?;
    i64::try_from(instant.as_nanosecond()).is_ok().then_some(ClockTime::At(instant))
}
