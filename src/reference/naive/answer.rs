//! What a formula is at one instant.

use std::ops::Not;

use tracegate_operators::{Comparison, Truth};

/// A truth and a robustness interval. The same rules apply to each, and neither reads the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Answer {
    pub(super) truth: Truth,
    /// Neither bound is ever NaN or −0.
    pub(super) lower: f64,
    pub(super) upper: f64,
}

impl Answer {
    pub(super) const TRUE: Self = Self::exact(true, f64::INFINITY);
    pub(super) const FALSE: Self = Self::exact(false, f64::NEG_INFINITY);
    pub(super) const UNKNOWN: Self =
        Self { truth: Truth::Unknown, lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    const fn exact(holds: bool, robustness: f64) -> Self {
        // Adding zero turns −0 into 0.
        let robustness = robustness + 0.0;
        Self { truth: if holds { Truth::True } else { Truth::False }, lower: robustness, upper: robustness }
    }

    pub(super) fn certain(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }

    pub(super) fn compare(comparison: Comparison, a: f64, b: f64) -> Self {
        if a.is_nan() || b.is_nan() {
            return Self::UNKNOWN;
        }
        match comparison {
            Comparison::Less => Self::exact(a < b, difference(b, a)),
            Comparison::AtMost => Self::exact(a <= b, difference(b, a)),
            Comparison::Greater => Self::exact(a > b, difference(a, b)),
            Comparison::AtLeast => Self::exact(a >= b, difference(a, b)),
            Comparison::Equal => Self::exact(a == b, -difference(a, b).abs()),
            Comparison::NotEqual => Self::exact(a != b, difference(a, b).abs()),
        }
    }

    pub(super) fn min(self, other: Self) -> Self {
        Self {
            truth: self.truth.min(other.truth),
            lower: self.lower.min(other.lower),
            upper: self.upper.min(other.upper),
        }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self {
            truth: self.truth.max(other.truth),
            lower: self.lower.max(other.lower),
            upper: self.upper.max(other.upper),
        }
    }

    pub(super) fn implies(self, other: Self) -> Self {
        (!self).max(other)
    }
}

impl Not for Answer {
    type Output = Self;

    fn not(self) -> Self {
        let truth = match self.truth {
            Truth::False => Truth::True,
            Truth::Unknown => Truth::Unknown,
            Truth::True => Truth::False,
        };
        Self { truth, lower: 0.0 - self.upper, upper: 0.0 - self.lower }
    }
}

/// `a − b`, where an infinity less itself is 0.
pub(super) fn difference(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { a - b }
}
