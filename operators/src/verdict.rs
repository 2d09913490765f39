//! The answers that a formula gives.

use std::fmt;

/// Three-valued truth, in the order that `&&` and `||` use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    /// False, whatever the unknown values are.
    False,
    /// The data does not say.
    Unknown,
    /// True, whatever the unknown values are.
    True,
}

/// The bounds of a formula's robustness, which are equal unless something is unknown.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Robustness {
    /// The least that it can be. Never NaN or −0.
    pub lower: f64,
    /// The most that it can be. Never NaN or −0.
    pub upper: f64,
}

impl Robustness {
    /// The robustness, if its bounds are equal.
    #[inline]
    pub fn exact(self) -> Option<f64> {
        (self.lower == self.upper).then_some(self.lower)
    }
}

/// The judgement of a property or a scenario, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Verdict {
    /// It holds.
    Satisfied,
    /// The data does not say.
    Inconclusive,
    /// It does not hold.
    Violated,
}

impl fmt::Display for Truth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::False => "false",
            Self::Unknown => "unknown",
            Self::True => "true",
        })
    }
}

impl Verdict {
    /// What reports call it.
    #[doc(hidden)]
    pub fn word(self) -> &'static str {
        match self {
            Self::Satisfied => "satisfied",
            Self::Inconclusive => "inconclusive",
            Self::Violated => "violated",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}
