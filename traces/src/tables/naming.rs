//! What a column's name says about time.

use super::Column;
use crate::TimeUnit;

const TIME_NAMES: [&str; 6] = ["time", "timestamp", "t", "stamp", "datetime", "date"];
/// What tools call their time columns. These count only where no column has one of the names above.
const TOOLS_NAMES: [&str; 7] =
    ["last_changed", "time_stamp", "time stamp", "date_time", "date time", "date/time", "elapsed time"];
/// What tools put before a name, as in `%time`, `_time` and `@timestamp`.
const MARKS: [char; 4] = ['%', '_', '@', ' '];

/// A unit of time: its nanoseconds, and its name for people.
pub(super) type Unit = (i64, &'static str);

pub(super) fn unit(unit: TimeUnit) -> Unit {
    (unit.nanos(), unit.names().1)
}

/// The unit that `word` names, in lower case.
pub(super) fn unit_called(word: &str) -> Option<Unit> {
    const MINUTE: i64 = 60 * TimeUnit::Seconds.nanos();
    Some(match word {
        "min" | "mins" | "minutes" => (MINUTE, "minutes"),
        "h" | "hr" | "hrs" | "hours" => (60 * MINUTE, "hours"),
        "days" => (24 * 60 * MINUTE, "days"),
        _ => unit(word.parse().ok()?),
    })
}

/// Splits `time_ms`, `Time[s]`, `t (us)` or `TimeUS` into a stem in lower case and a unit.
pub(super) fn split_unit(name: &str) -> (String, Option<Unit>) {
    let is_separator = |c| matches!(c, '_' | ' ' | '[' | '(' | '/' | '.' | '-');
    let (is_camel, name) = (name.ends_with('S') && name.contains(char::is_lowercase), name.to_lowercase());
    // The last letter of `timestamps` or `ts` is no unit.
    if let Some(stem) = name.strip_suffix('s').filter(|stem| !is_camel && TIME_NAMES.contains(stem)) {
        return (stem.to_owned(), None);
    }
    let joined = || {
        let (stem, suffix) = TIME_NAMES.iter().find_map(|stem| {
            name.strip_prefix(stem).filter(|rest| rest.parse::<TimeUnit>().is_ok()).map(|rest| (*stem, rest))
        })?;
        Some((stem, suffix))
    };
    let parts = name.trim_end_matches([']', ')', ' ']).rsplit_once(is_separator).or_else(joined);
    let split = parts.and_then(|(stem, suffix)| {
        Some((stem.trim_end_matches(is_separator).to_owned(), Some(unit_called(suffix)?)))
    });
    split.unwrap_or((name, None))
}

/// Whether a column of this name is taken for the time without being told.
pub(crate) fn is_time_name(name: &str) -> bool {
    matches!(name.as_bytes().first(), Some(b't' | b'T' | b's' | b'S' | b'd' | b'D'))
        && TIME_NAMES.contains(&split_unit(name).0.as_str())
}

/// Whether a column of this name is taken for the time where no other is.
pub(crate) fn could_be_time(name: &str) -> bool {
    let name = name.trim_start_matches(MARKS);
    is_time_name(name) || TOOLS_NAMES.contains(&split_unit(name).0.as_str())
}

/// Whether `--time` means by `name` a column that has none, as pandas saves its index.
pub(super) fn is_index_name(name: &str) -> bool {
    name == "index"
}

/// Whether two names differ in nothing but letter case.
pub(super) fn is_alike(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The columns called `date`.
pub(super) fn dates(columns: &[Column]) -> Vec<usize> {
    let is_date = |name: &str| name.split([' ', '(', '[']).next().is_some_and(|word| is_alike(word, "date"));
    (0..columns.len()).filter(|&at| is_date(&columns[at].name)).collect()
}

/// The columns that have the best claim to be the time.
pub(super) fn times(columns: &[Column]) -> Vec<usize> {
    let passing =
        |test: fn(&Column) -> bool| Vec::from_iter((0..columns.len()).filter(|&at| test(&columns[at])));
    // `T` beside `time` is a temperature, so the one letter counts only where it stands alone.
    let claims = [
        passing(|column| is_time_name(&column.name) && split_unit(&column.name).0 != "t"),
        passing(|column| is_time_name(&column.name)),
        Some(passing(|column| column.is_temporal)).filter(|typed| typed.len() == 1).unwrap_or_default(),
        passing(|column| could_be_time(&column.name)),
        passing(|column| column.is_temporal && column.is_index),
        passing(|column| column.is_temporal),
    ];
    claims.into_iter().find(|claim| !claim.is_empty()).unwrap_or_default()
}
