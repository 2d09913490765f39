//! Times as they are written, in exact nanoseconds.
//!
//! A decimal never passes through a float, and a float counts as its shortest decimal form, so
//! that the same log has the same instants in every format. Digits beyond the nanosecond round to
//! the nearest, and halves away from zero.

use arrow_buffer::ScalarBuffer;
use jiff::SpanRelativeTo;
use jiff::fmt::temporal::SpanParser;
use jiff::fmt::{strtime, temporal::Pieces};
use jiff::{civil, tz::Offset};
pub(crate) use tracegate_vocabulary::decimal::decimal;
use tracegate_vocabulary::decimal::plain_decimal;

const SECOND: i64 = 1_000_000_000;

/// What [`parse_decimal`](crate::parse_decimal) gives for the shortest decimal form of `value`, in units of `unit` nanoseconds.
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
