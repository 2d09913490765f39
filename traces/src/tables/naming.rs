//! What a column's name says about time.

use super::Column;
use crate::error::list;
use crate::{Problem, TimeUnit};

const TIME_NAMES: [&str; 6] = ["time", "timestamp", "t", "stamp", "datetime", "date"];

/// A unit of time: its nanoseconds, and its name for people.
pub(super) type Unit = (i64, &'static str);

pub(super) fn unit(unit: TimeUnit) -> Unit {
    (unit.nanos(), unit.names().1)
}

/// Splits `time_ms`, `Time[s]`, `t (us)` or `TimeUS` into a stem in lower case and a unit.
pub(super) fn split_unit(name: &str) -> (String, Option<Unit>) {
    const MINUTE: i64 = 60 * TimeUnit::Seconds.nanos();
    let is_separator = |c| matches!(c, '_' | ' ' | '[' | '(' | '/' | '.' | '-');
    let name = name.to_lowercase();
    let joined = || {
        let (stem, suffix) = TIME_NAMES.iter().find_map(|stem| {
            name.strip_prefix(stem).filter(|rest| rest.parse::<TimeUnit>().is_ok()).map(|rest| (*stem, rest))
        })?;
        Some((stem, suffix))
    };
    let parts = name.trim_end_matches([']', ')', ' ']).rsplit_once(is_separator).or_else(joined);
    let split = parts.and_then(|(stem, suffix)| {
        let unit = match suffix {
            "min" | "mins" | "minutes" => (MINUTE, "minutes"),
            "h" | "hr" | "hrs" | "hours" => (60 * MINUTE, "hours"),
            "days" => (24 * 60 * MINUTE, "days"),
            _ => unit(suffix.parse().ok()?),
        };
        Some((stem.trim_end_matches(is_separator).to_owned(), Some(unit)))
    });
    split.unwrap_or((name, None))
}

/// Whether a column of this name is taken for the time without being told.
pub(crate) fn is_time_name(name: &str) -> bool {
    matches!(name.as_bytes().first(), Some(b't' | b'T' | b's' | b'S' | b'd' | b'D'))
        && TIME_NAMES.contains(&split_unit(name).0.as_str())
}

/// The time column of a table for which none was named.
pub(super) fn find_time(columns: &[Column]) -> Result<usize, Problem> {
    // `T` beside `time` is a temperature, so the one letter counts only where it stands alone.
    let tests: [fn(&Column) -> bool; 3] = [
        |column| is_time_name(&column.name) && split_unit(&column.name).0 != "t",
        |column| is_time_name(&column.name),
        |column| column.is_temporal,
    ];
    for test in tests {
        match Vec::from_iter((0..columns.len()).filter(|&index| test(&columns[index])))[..] {
            [] => {}
            [only] => return Ok(only),
            ref several => {
                return Err(Problem::SeveralTimes(list(several.iter().map(|&at| &*columns[at].name))));
            }
        }
    }
    Err(Problem::NoTime(list(columns.iter().map(|column| &*column.name).filter(|name| !name.is_empty()))))
}
