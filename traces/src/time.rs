//! Times as they are written, in exact nanoseconds.
//!
//! A decimal never passes through a float, and a float counts as its shortest decimal form, so
//! that the same log has the same instants in every format. Digits beyond the nanosecond round to
//! the nearest, and halves away from zero.

use std::{fmt, str::FromStr};

use arrow_buffer::ScalarBuffer;
use jiff::SpanRelativeTo;
use jiff::fmt::temporal::SpanParser;
use jiff::fmt::{strtime, temporal::Pieces};
use jiff::{civil, tz::Offset};

const SECOND: i64 = 1_000_000_000;

/// The unit of a time that is a plain number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// `s`
    Seconds,
    /// `ms`
    Millis,
    /// `us`
    Micros,
    /// `ns`
    Nanos,
}

impl TimeUnit {
    /// The nanoseconds in one of this unit.
    pub const fn nanos(self) -> i64 {
        match self {
            Self::Seconds => SECOND,
            Self::Millis => 1_000_000,
            Self::Micros => 1_000,
            Self::Nanos => 1,
        }
    }

    /// The symbol and the word.
    pub(crate) const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Seconds => ("s", "seconds"),
            Self::Millis => ("ms", "milliseconds"),
            Self::Micros => ("us", "microseconds"),
            Self::Nanos => ("ns", "nanoseconds"),
        }
    }
}

impl FromStr for TimeUnit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Ok(Self::Seconds),
            "ms" | "msec" | "millis" | "milliseconds" => Ok(Self::Millis),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Ok(Self::Micros),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Ok(Self::Nanos),
            _ => Err(format!("{} is not a unit of time; use s, ms, us or ns", crate::error::quote(text))),
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().0)
    }
}

/// A decimal number of some unit, to the nearest nanosecond. `None` if the text is no number or
/// the result does not fit.
///
/// ```
/// use tracegate_traces::parse_decimal;
///
/// assert_eq!(parse_decimal("1700000000.123456789", 1_000_000_000), Some(1_700_000_000_123_456_789));
/// assert_eq!(parse_decimal("2.5e-1", 1_000), Some(250));
/// ```
pub fn parse_decimal(text: &str, nanos_per_unit: i64) -> Option<i64> {
    decimal(text.as_bytes(), nanos_per_unit)
}

/// [`parse_decimal`] on bytes.
#[inline]
pub(crate) fn decimal(text: &[u8], unit: i64) -> Option<i64> {
    plain_decimal(text, unit).or_else(|| any_decimal(text, unit))
}

/// The usual case, in 64 bits: up to 19 digits, with no sign, exponent or rounding.
#[inline]
fn plain_decimal(text: &[u8], unit: i64) -> Option<i64> {
    if text.len() > 20 || !text.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut point) = (0u64, None);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            b'.' if point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    let step = match point {
        None if text.len() == 20 => return None,
        None => unit,
        Some(at) => {
            let divisor = 10i64.pow((text.len() - at - 1) as u32);
            (unit % divisor == 0).then_some(unit / divisor)?
        }
    };
    i64::try_from(digits).ok()?.checked_mul(step)
}

fn any_decimal(text: &[u8], unit: i64) -> Option<i64> {
    let (negative, text) = split_sign(text);
    let (number, mut exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], i64::from(str::from_utf8(&text[at + 1..]).ok()?.parse::<i32>().ok()?)),
        None => (text, 0),
    };
    let unit = u128::try_from(unit).ok().filter(|&unit| unit > 0)?;
    let room = u128::MAX / unit / 20;
    let (mut digits, mut in_fraction) = (0u128, false);
    for &byte in number {
        match byte {
            b'0'..=b'9' if digits < room => {
                digits = digits * 10 + u128::from(byte - b'0');
                exponent -= i64::from(in_fraction);
            }
            b'0'..=b'9' => exponent += i64::from(!in_fraction),
            b'.' if !in_fraction => in_fraction = true,
            _ => return None,
        }
    }
    number.iter().find(|byte| byte.is_ascii_digit())?;
    let power = 10u128.checked_pow(exponent.unsigned_abs().min(100) as u32);
    let nanos = match power {
        _ if digits == 0 => 0,
        _ if exponent >= 0 => (digits * unit).checked_mul(power?)?,
        Some(power) => (digits * unit + power / 2) / power,
        None => 0,
    };
    let nanos = i128::try_from(nanos).ok()?;
    i64::try_from(if negative { -nanos } else { nanos }).ok()
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// What [`parse_decimal`] gives for the shortest decimal form of `value`, in units of `unit` nanoseconds.
#[inline]
pub fn float(value: f64, unit: i64) -> Option<i64> {
    let nearest = |x: f64| (x + 0.5f64.copysign(x)) as i64;
    // The product and the decimal form each differ from the true value by half an ulp at most,
    // so unless the product is that close to a half, all three round alike.
    let scaled = value * unit as f64;
    let nanos = nearest(scaled);
    if (scaled - nanos as f64).abs() + scaled.abs() * (2.0 * f64::EPSILON) < 0.5 {
        return Some(nanos);
    }
    // Below 2^52 of them, only one whole number of microseconds can give this float. In a unit
    // that is no power of ten, that need not be its shortest decimal.
    let per_unit = (unit / 1_000) as f64;
    let micros = nearest(value * per_unit);
    if unit <= SECOND && micros.unsigned_abs() < 1 << 52 && micros as f64 / per_unit == value {
        return Some(micros * 1_000);
    }
    decimal(zmij::Buffer::new().format(value).as_bytes(), unit)
}

/// [`float`] for a column. `None` if any value is not a time.
pub(crate) fn floats(values: &[f64], unit: i64) -> Option<ScalarBuffer<i64>> {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let per_unit = (unit / 1_000) as f64;
    let mut all_micros = unit <= SECOND;
    let nanos = Vec::from_iter(values.iter().map(|&value| {
        let rounded = value * per_unit + ROUNDER;
        let micros = rounded - ROUNDER;
        all_micros &= (micros / per_unit == value) & (micros.abs() < (1u64 << 51) as f64);
        (rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64).wrapping_mul(1_000)
    }));
    if all_micros { Some(nanos.into()) } else { values.iter().map(|&value| float(value, unit)).collect() }
}

/// Counts of `unit` nanoseconds. `None` if any does not fit.
pub(crate) fn counts(values: &ScalarBuffer<i64>, unit: i64) -> Option<ScalarBuffer<i64>> {
    if unit == 1 {
        return Some(values.clone());
    }
    let mut overflows = false;
    let nanos = Vec::from_iter(values.iter().map(|value| {
        let (nanos, overflow) = value.overflowing_mul(unit);
        overflows |= overflow;
        nanos
    }));
    (!overflows).then(|| nanos.into())
}

/// A date and time as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// Its instant, taking it for UTC if it is local.
    pub(crate) nanos: i64,
    /// Whether it has no offset.
    pub(crate) is_local: bool,
}

/// The instant of a [`moment`], in UTC unless it has an offset.
pub(crate) fn date(text: &[u8]) -> Option<i64> {
    moment(text).map(|moment| moment.nanos)
}

/// An ISO 8601 date or date and time. Slashes may stand for the dashes, since a date that begins
/// with its year is not ambiguous, and the hour may have one digit.
pub(crate) fn moment(text: &[u8]) -> Option<Moment> {
    let (text, zone) = text.strip_suffix(b" UTC").map_or((text, None), |text| (text, Some(Offset::UTC)));
    let pieces = |text: &[u8]| {
        let pieces = Pieces::parse(text).ok()?;
        // A zone's name without an offset would need the zone's rules.
        if pieces.time_zone_annotation().is_some() && pieces.offset().is_none() {
            return None;
        }
        let shown = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        instant(shown, pieces.to_numeric_offset().or(zone))
    };
    let padded = |text: &[u8]| match text.get(10..13) {
        Some([b' ', _, b':']) => pieces(&[&text[..11], b"0", &text[11..]].concat()),
        _ => pieces(text),
    };
    match text.get(4)? {
        b'/' => padded(&text.iter().map(|&byte| if byte == b'/' { b'-' } else { byte }).collect::<Vec<_>>()),
        b'-' => padded(text),
        _ => text.get(8).filter(|&&byte| byte == b'T').and_then(|_| pieces(text)),
    }
}

/// The time since midnight or since a start: `H:MM:SS` with any fraction, the same after `2 days `
/// as pandas writes it, or an ISO 8601 duration.
pub(crate) fn time_of_day(text: &[u8]) -> Option<i64> {
    if text.starts_with(b"P") {
        let span = SpanParser::new().parse_span(text).ok()?;
        return span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_nanos().try_into().ok();
    }
    match memchr::memmem::find(text, b" days ") {
        Some(at) => plain_decimal(&text[..at], 86_400 * SECOND)?.checked_add(clock_face(&text[at + 6..])?),
        None => clock_face(text),
    }
}

fn clock_face(text: &[u8]) -> Option<i64> {
    let mut parts = text.split(|&byte| byte == b':');
    let mut part = |unit: i64| plain_decimal(parts.next()?, unit * SECOND);
    let (hours, minutes, seconds) = (part(3_600)?, part(60)?, part(1)?);
    let is_valid = parts.next().is_none() && minutes < 3_600 * SECOND && seconds < 60 * SECOND;
    is_valid.then(|| hours.checked_add(minutes + seconds))?
}

/// A time written to a `strftime` pattern.
pub(crate) fn formatted(text: &[u8], format: &str) -> Option<Moment> {
    let parsed = strtime::parse(format, text).ok()?;
    let absolute =
        |at: jiff::Timestamp| Some(Moment { nanos: at.as_nanosecond().try_into().ok()?, is_local: false });
    if parsed.iana_time_zone().is_some() {
        return absolute(parsed.to_zoned_datetime().ok()?.timestamp());
    }
    if let Ok(timestamp) = parsed.to_timestamp() {
        return absolute(timestamp);
    }
    let day = if is_dated(&parsed) { parsed.to_date().ok()? } else { civil::date(1970, 1, 1) };
    instant(day.to_datetime(parsed.to_time().ok()?), parsed.offset())
}

/// Whether `text`, read by `format`, is more than a time of day.
pub(crate) fn has_date(text: &[u8], format: &str) -> bool {
    strtime::parse(format, text).is_ok_and(|parsed| is_dated(&parsed) || parsed.to_timestamp().is_ok())
}

fn is_dated(parsed: &strtime::BrokenDownTime) -> bool {
    parsed.year().is_some() || parsed.day().is_some() || parsed.day_of_year().is_some()
}

fn instant(shown: civil::DateTime, offset: Option<Offset>) -> Option<Moment> {
    let nanos = offset.unwrap_or(Offset::UTC).to_timestamp(shown).ok()?.as_nanosecond().try_into().ok()?;
    Some(Moment { nanos, is_local: offset.is_none() })
}

/// Nanoseconds as exact decimal seconds.
pub(crate) fn seconds(nanos: impl Into<i128>) -> String {
    let nanos: i128 = nanos.into();
    let sign = if nanos < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:09}", nanos.abs() / 1_000_000_000, nanos.abs() % 1_000_000_000);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
