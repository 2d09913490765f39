//! A single value, and how it is read as each kind of signal.

use std::sync::Arc;

use crate::Kind;
use crate::cell::boolean;
use crate::messages::buffer::Cell;

/// What has no parts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    /// A number that was stored in 32 bits, and so equals the constants that round to it.
    Float32(f32),
    Integer(i64),
    /// A member of an enumeration, which is its name as text and otherwise its number.
    Named(i64, &'a str),
    /// A number as it was written, so that a time keeps every digit.
    Digits(&'a [u8]),
    Text(&'a str),
}

impl<'a> Value<'a> {
    /// As a number, which is NaN if it is unknown. Only text can fail to be one.
    #[inline]
    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Null => Some(f64::NAN),
            Self::Boolean(truth) => Some(truth.into()),
            Self::Number(number) => Some(number),
            Self::Float32(number) => Some(number.into()),
            Self::Integer(whole) | Self::Named(whole, _) => Some(whole as f64),
            Self::Digits(digits) => Some(parse(digits).unwrap_or(f64::NAN)),
            Self::Text(text) => {
                let trimmed = text.trim().as_bytes();
                parse(trimmed).or_else(|| boolean(trimmed).map(f64::from))
            }
        }
    }

    /// With every digit, if it is written as a whole number.
    pub(crate) fn integer(self) -> Option<i64> {
        match self {
            Self::Integer(whole) | Self::Named(whole, _) => Some(whole),
            Self::Digits(digits) => str::from_utf8(digits).ok()?.parse().ok(),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// As `kind`, or else the text that cannot be read so.
    #[inline]
    pub(super) fn cell(self, kind: Kind) -> Result<Cell, &'a str> {
        let text = |text: &str| Cell::Text(Arc::from(text));
        let is_whole =
            |digits: &[u8]| digits.strip_prefix(b"-").unwrap_or(digits).iter().all(u8::is_ascii_digit);
        Ok(match (self, kind) {
            (Self::Boolean(truth), Kind::Text | Kind::Any) => text(if truth { "true" } else { "false" }),
            (Self::Text(words), Kind::Text | Kind::Any) | (Self::Named(_, words), Kind::Text) => text(words),
            (Self::Text(words), _) => Cell::Number(self.number().ok_or(words)?),
            // An identifier may have more digits than a float keeps.
            (Self::Integer(whole), Kind::Text) => text(&whole.to_string()),
            (Self::Digits(digits), Kind::Text) if is_whole(digits) => text(&String::from_utf8_lossy(digits)),
            _ => Cell::Number(self.number().unwrap_or(f64::NAN)),
        })
    }
}

fn parse(digits: &[u8]) -> Option<f64> {
    fast_float2::parse(digits).ok()
}
