//! Robustness and truth in one integer.

use std::ops::Not;

use crate::{Robustness, Truth};

/// One bound of a robustness, whose sign is the truth: `x >= 5` at 5 is +0, and `x > 5` is −0.
///
/// The float's bits are arranged so that integer order is the order of the floats, with −0 below
/// +0. Min and max then treat truth and robustness alike, whatever the order of their operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, serde::Serialize, serde::Deserialize)]
#[repr(transparent)]
pub struct Margin(pub(crate) i64);

impl Margin {
    /// +inf.
    pub const TRUE: Self = Self::new(f64::INFINITY);
    /// −inf.
    pub const FALSE: Self = Self::new(f64::NEG_INFINITY);
    /// Unlike any margin: what a kernel last gave, before it has given anything.
    pub(crate) const NONE: Self = Self(i64::MAX);

    /// From a float that is not NaN.
    #[inline(always)]
    pub const fn new(value: f64) -> Self {
        Self(Self::reorder(value.to_bits() as i64))
    }

    #[inline(always)]
    const fn reorder(bits: i64) -> i64 {
        bits ^ (((bits >> 63) as u64) >> 1) as i64
    }

    /// ±inf.
    #[inline(always)]
    pub const fn of(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// The robustness, never −0.
    #[inline(always)]
    pub fn value(self) -> f64 {
        self.signed() + 0.0
    }

    /// The float that it was made from, whose sign is the truth.
    #[inline(always)]
    pub fn signed(self) -> f64 {
        f64::from_bits(Self::reorder(self.0) as u64)
    }

    /// The truth.
    #[inline(always)]
    pub const fn holds(self) -> bool {
        self.0 >= 0
    }

    /// The lesser.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    /// The greater.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// Whether it is less than `other`.
    #[inline(always)]
    pub fn below(self, other: Self) -> bool {
        self.0 < other.0
    }

    /// Whether any was made from a NaN after all, and so lies beyond the infinities.
    #[inline(always)]
    pub(crate) fn any_is_nan(margins: &[Self]) -> bool {
        let beyond =
            |it: &Self| (it.0.wrapping_sub(Self::FALSE.0) as u64) > Self::TRUE.0.abs_diff(Self::FALSE.0);
        margins.iter().fold(0, |any, it| any | -i64::from(beyond(it))) != 0
    }

    /// Negated under [`Extreme::Max`]. A kernel that finds minima between two such turns finds
    /// either extreme.
    #[inline(always)]
    pub(crate) fn turn(self, extreme: Extreme) -> Self {
        Self(self.0 ^ extreme as i64)
    }
}

impl Not for Margin {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Which of two dual operators is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i64)]
pub enum Extreme {
    /// `&&`, `G` and `H`.
    Min = 0,
    /// `||`, `F` and `O`.
    Max = -1,
}

impl Extreme {
    /// The extreme of nothing.
    pub(crate) fn identity(self) -> Margin {
        Margin::TRUE.turn(self)
    }

    /// The least of `values` once they are turned.
    #[inline(always)]
    pub(crate) fn least(self, values: &[Margin]) -> Margin {
        values.iter().fold(Margin::TRUE, |least, value| least.min(value.turn(self)))
    }

    /// Whether any of `values`, once turned, is below `level`. This is quicker than finding the least.
    #[inline(always)]
    pub(crate) fn any_below(self, values: &[Margin], level: Margin) -> bool {
        values.iter().fold(0, |any, value| any | -i64::from(value.turn(self).below(level))) != 0
    }
}

/// A formula's value at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// Its value if all that is unknown turns out badly.
    pub lower: Margin,
    /// Its value if all that is unknown turns out well.
    pub upper: Margin,
}

impl From<Margin> for Interval {
    #[inline(always)]
    fn from(both: Margin) -> Self {
        Self { lower: both, upper: both }
    }
}

impl Interval {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self { lower: Margin::FALSE, upper: Margin::TRUE };

    /// The truth.
    #[inline]
    pub fn truth(self) -> Truth {
        match (self.lower.holds(), self.upper.holds()) {
            (true, _) => Truth::True,
            (_, false) => Truth::False,
            _ => Truth::Unknown,
        }
    }

    /// The robustness.
    #[inline]
    pub fn robustness(self) -> Robustness {
        Robustness { lower: self.lower.value(), upper: self.upper.value() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_negation_follow_the_floats() {
        let floats = [f64::NEG_INFINITY, -1.5, -5e-324, -0.0, 0.0, 5e-324, 2.0, f64::INFINITY];
        for pair in floats.windows(2) {
            assert!(Margin::new(pair[0]).below(Margin::new(pair[1])));
        }
        for float in floats {
            assert_eq!(!Margin::new(float), Margin::new(-float));
            assert_eq!(Margin::new(float).value(), float);
            assert_eq!(Margin::new(float).holds(), float.is_sign_positive());
        }
    }
}
