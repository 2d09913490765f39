//! Time, in whole nanoseconds.

use std::fmt;

/// An instant, or the distance between two: a signed count of nanoseconds.
///
/// It prints as exact decimal seconds.
///
/// ```
/// use tracegate_vocabulary::Time;
///
/// assert_eq!(Time::from_millis(1500).to_string(), "1.5");
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Time(i64);

impl Time {
    /// Zero.
    pub const ZERO: Self = Self(0);

    /// The longest trace, and the most that the windows nested in one formula may add up to: 100
    /// years. Their sum then fits in 64 bits.
    pub const LONGEST: Self = Self(36_525 * 86_400 * 1_000_000_000);

    /// So many nanoseconds.
    #[inline]
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// So many milliseconds, saturating.
    #[inline]
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// So many seconds, saturating.
    #[inline]
    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    /// In nanoseconds.
    #[inline]
    pub const fn nanos(self) -> i64 {
        self.0
    }

    /// In seconds, to the precision of a float.
    #[inline]
    pub fn seconds(self) -> f64 {
        match self.0.unsigned_abs() < 1 << 53 {
            true => self.0 as f64 / 1e9,
            false => (self.0 / 1_000_000_000) as f64 + (self.0 % 1_000_000_000) as f64 / 1e9,
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let (whole, mut fraction) =
            (self.0.unsigned_abs() / 1_000_000_000, self.0.unsigned_abs() % 1_000_000_000);
        if fraction == 0 {
            return write!(f, "{sign}{whole}");
        }
        let mut digits = 9;
        while fraction % 10 == 0 {
            fraction /= 10;
            digits -= 1;
        }
        write!(f, "{sign}{whole}.{fraction:0digits$}")
    }
}

/// A stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    /// Its first instant.
    pub start: Time,
    /// The first instant after it, capped at the end of the window or of the trace.
    pub end: Time,
}

/// The closed window `[a,b]` of a temporal operator, where `b` may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Window {
    #[doc(hidden)]
    pub from: i64,
    #[doc(hidden)]
    pub to: Option<i64>,
}

/// Bounds that make no window.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a window [a,b] needs 0 <= a <= b, and b of at most 100 years")]
#[non_exhaustive]
pub struct WindowError;

impl Window {
    /// `[0,inf]`.
    pub const UNBOUNDED: Self = Self { from: 0, to: None };

    /// `[from,to]`.
    pub fn new(from: Time, to: Time) -> Result<Self, WindowError> {
        let valid = Time::ZERO <= from && from <= to && to <= Time::LONGEST;
        valid.then_some(Self { from: from.0, to: Some(to.0) }).ok_or(WindowError)
    }

    /// `[from,inf]`.
    pub fn starting(from: Time) -> Result<Self, WindowError> {
        Self::new(from, from).map(|window| Self { to: None, ..window })
    }

    /// From nanoseconds that are known to make a window.
    #[doc(hidden)]
    pub const fn of_nanos(from: i64, to: Option<i64>) -> Self {
        Self { from, to }
    }

    /// `b − a`, if `b` is finite.
    #[doc(hidden)]
    #[inline]
    pub fn width(self) -> Option<i64> {
        self.to.map(|to| to - self.from)
    }
}

/// As in a formula: `[0,1.5]`.
impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to {
            Some(to) => write!(f, "[{},{}]", Time(self.from), Time(to)),
            None => write!(f, "[{},inf]", Time(self.from)),
        }
    }
}
