//! Lengths of time as people write them.

use tracegate_vocabulary::Time;
use tracegate_vocabulary::parse_decimal;

use crate::diagnostics::quoted;

/// Text that is no duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DurationError(String);

/// Reads seconds, or a number with one of the units `ns`, `us`, `ms`, `s`, `min`, `h` and `d`. The
/// decimal is read exactly, never through a float.
///
/// ```
/// use tracegate_language::parse_duration;
///
/// assert_eq!(parse_duration("250ms")?, parse_duration("0.25")?);
/// assert_eq!(parse_duration("1.5 min")?.nanos(), 90_000_000_000);
/// # Ok::<(), tracegate_language::DurationError>(())
/// ```
///
/// # Errors
/// If the text is anything else, is negative, or is more than 100 years.
pub fn parse_duration(text: &str) -> Result<Time, DurationError> {
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let (number, unit) = (number.trim_end(), &text.trim()[number.len()..]);
    let refuse = |why| Err(DurationError(format!("{} {why}", quoted(text))));
    let (Ok(rough), Some(unit)) = (number.parse::<f64>(), nanos_per(unit)) else {
        return refuse("is not a duration: write seconds, or a number with ns, us, ms, s, min, h or d");
    };
    match parse_decimal(number, unit).map(Time::from_nanos) {
        _ if rough < 0.0 => refuse("is negative, which a duration cannot be"),
        Some(time) if time <= Time::LONGEST => Ok(time),
        _ => refuse("is longer than the limit of 100 years"),
    }
}

pub(super) fn nanos_per(unit: &str) -> Option<i64> {
    Some(match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" | "" => 1_000_000_000,
        "min" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        "d" => 86_400_000_000_000,
        _ => return None,
    })
}
