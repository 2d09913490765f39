//! What a stretch of samples adds up to. Sums are kept in pairs of floats, and are rounded once.

use crate::math::Binary;

/// An unevaluated sum of a float and a small correction: about 106 bits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wide(pub(super) f64, pub(super) f64);

impl Wide {
    /// Exactly `a + b`.
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let b_part = sum - a;
        Self(sum, (a - (sum - b_part)) + (b - b_part))
    }

    /// Exactly `a * b`.
    #[inline(always)]
    pub(super) fn product(a: f64, b: f64) -> Self {
        Self(a * b, a.mul_add(b, -(a * b)))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let Self(product, error) = Self::product(self.0, other.0);
        Self(product, error + (self.0 * other.1 + self.1 * other.0))
    }

    /// The quotient, rounded. An infinity or a NaN spoils the correction, which is then left out.
    #[inline(always)]
    pub(super) fn over(self, divisor: f64) -> f64 {
        let Self(high, low) = self.tidy();
        let quotient = high / divisor;
        if quotient.is_finite() {
            quotient + ((-quotient).mul_add(divisor, high) + low) / divisor
        } else {
            quotient
        }
    }
}

/// A monoid over samples, without its identity.
pub(super) trait Summary: Copy + Send + Sync + 'static {
    /// Of one sample. `pivot` is a sample that is in every window that this summary will be part of.
    fn of(sample: Wide, pivot: f64) -> Self;

    fn then(self, later: Self) -> Self;

    /// The same, for the two halves of a window, which may cancel.
    #[inline(always)]
    fn join(self, later: Self) -> Self {
        self.then(later)
    }

    /// Keeps corrections small. It is called after every few samples.
    #[inline(always)]
    fn tidy(self) -> Self {
        self
    }
}

/// The sum.
impl Summary for Wide {
    #[inline(always)]
    fn of(sample: Wide, _: f64) -> Self {
        sample
    }

    #[inline(always)]
    fn then(self, later: Self) -> Self {
        let Self(high, error) = Self::sum(self.0, later.0);
        Self(high, error + (self.1 + later.1))
    }

    #[inline(always)]
    fn join(self, later: Self) -> Self {
        let (high, low) = (Self::sum(self.0, later.0), Self::sum(self.1, later.1));
        let most = Self::sum(high.0, high.1 + low.0);
        if high.0.is_finite() { Self(most.0, most.1 + low.1) } else { high }
    }

    #[inline(always)]
    fn tidy(self) -> Self {
        if self.0.is_finite() { Self::sum(self.0, self.1) } else { self }
    }
}

/// The sum of the samples' distances from the pivot, and of their squares. The distances are as
/// small as the spread, so a large offset costs no precision.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spread {
    distances: Wide,
    squares: Wide,
}

impl Spread {
    /// The sample variance of so many.
    #[inline(always)]
    pub(super) fn variance(self, count: f64) -> f64 {
        let Wide(high, low) = self.distances.tidy();
        let spread = self.squares.times(Wide(count, 0.0)).then(Wide(-high, -low).times(Wide(high, low)));
        match spread.over(count * (count - 1.0)) {
            _ if !spread.0.is_finite() => f64::NAN,
            ..0.0 => 0.0,
            variance => variance,
        }
    }
}

impl Summary for Spread {
    #[inline(always)]
    fn of(sample: Wide, pivot: f64) -> Self {
        let distance = Wide::sum(sample.0, -pivot);
        Self { distances: distance, squares: distance.times(distance) }
    }

    #[inline(always)]
    fn then(self, later: Self) -> Self {
        Self { distances: self.distances.then(later.distances), squares: self.squares.then(later.squares) }
    }

    #[inline(always)]
    fn tidy(self) -> Self {
        Self { distances: self.distances.tidy(), squares: self.squares.tidy() }
    }
}

/// The greatest sample, or else the least.
#[derive(Clone, Copy, Debug)]
pub(super) struct Utmost<const IS_MAX: bool>(pub(super) f64);

impl<const IS_MAX: bool> Summary for Utmost<IS_MAX> {
    #[inline(always)]
    fn of(sample: Wide, _: f64) -> Self {
        Self(sample.0)
    }

    #[inline(always)]
    fn then(self, later: Self) -> Self {
        Self(if IS_MAX { Binary::Max } else { Binary::Min }.apply(self.0, later.0))
    }
}
