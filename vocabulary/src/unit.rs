//! The units in which times are written.

use std::{fmt, str::FromStr};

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
            Self::Seconds => 1_000_000_000,
            Self::Millis => 1_000_000,
            Self::Micros => 1_000,
            Self::Nanos => 1,
        }
    }

    /// The symbol and the word.
    #[doc(hidden)]
    pub const fn names(self) -> (&'static str, &'static str) {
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
            _ => Err(format!("{} is not a unit of time; use s, ms, us or ns", crate::quote(text))),
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().0)
    }
}
