//! Decimal times, in exact nanoseconds. Digits beyond those round to the nearest, and halves away
//! from zero.

/// A decimal number of some unit, to the nearest nanosecond. `None` if the text is no number or
/// the result does not fit.
///
/// ```
/// use tracegate_vocabulary::parse_decimal;
///
/// assert_eq!(parse_decimal("1700000000.123456789", 1_000_000_000), Some(1_700_000_000_123_456_789));
/// assert_eq!(parse_decimal("2.5e-1", 1_000), Some(250));
/// ```
pub fn parse_decimal(text: &str, nanos_per_unit: i64) -> Option<i64> {
    decimal(text.as_bytes(), nanos_per_unit)
}

/// [`parse_decimal`] on bytes.
#[inline]
pub fn decimal(text: &[u8], unit: i64) -> Option<i64> {
    plain_decimal(text, unit).or_else(|| any_decimal(text, unit))
}

/// The usual case, in 64 bits: up to 19 digits, with no sign, exponent or rounding.
#[inline]
pub fn plain_decimal(text: &[u8], unit: i64) -> Option<i64> {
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
