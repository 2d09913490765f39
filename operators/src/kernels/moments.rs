//! Sums that lose nothing to a large offset, in pairs of floats.

use std::ops::{Add, Mul};

/// An unevaluated sum of a float and the error of rounding to it: about 106 bits.
#[derive(Clone, Copy, Debug, Default)]
struct Wide(f64, f64);

impl Wide {
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let b_part = sum - a;
        Self(sum, (a - (sum - b_part)) + (b - b_part))
    }

    fn divided(self, by: f64) -> f64 {
        let quotient = self.0 / by;
        quotient + (self + Self(-quotient, 0.0) * Self(by, 0.0)).0 / by
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (high, low) = (Self::sum(self.0, other.0), Self::sum(self.1, other.1));
        let partial = Self::sum(high.0, high.1 + low.0);
        Self::sum(partial.0, partial.1 + low.1)
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        let error = self.0.mul_add(other.0, -product);
        Self::sum(product, error + (self.0 * other.1 + self.1 * other.0))
    }
}

/// The sum of some samples' distances from a pivot, and of their squares.
///
/// The pivot is one of the samples, so the distances are as small as the spread.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    distances: Wide,
    squares: Wide,
    /// The plain sum of the samples, which is the answer if an infinity or a NaN spoils the others.
    plain: f64,
}

impl Moments {
    pub(crate) fn of(sample: f64, pivot: f64) -> Self {
        let distance = Wide::sum(sample, -pivot);
        Self { distances: distance, squares: distance * distance, plain: sample }
    }

    pub(crate) fn merge(self, other: Self) -> Self {
        Self {
            distances: self.distances + other.distances,
            squares: self.squares + other.squares,
            plain: self.plain + other.plain,
        }
    }

    /// The sum of the `count` samples, divided `by`.
    pub(crate) fn sum(self, count: f64, pivot: f64, by: f64) -> f64 {
        let sum = (self.distances + Wide(pivot, 0.0) * Wide(count, 0.0)).divided(by);
        if sum.is_finite() { sum } else { self.plain / by }
    }

    /// The sample variance.
    pub(crate) fn variance(self, count: f64) -> f64 {
        let Wide(high, low) = self.distances;
        let spread = self.squares * Wide(count, 0.0) + Wide(-high, -low) * self.distances;
        let variance = spread.divided(count * (count - 1.0));
        if variance < 0.0 { 0.0 } else { variance }
    }
}
