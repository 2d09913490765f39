//! Summaries of a window of samples, worked out in twice the precision and rounded once.

use tracegate_operators::Aggregate;
use tracegate_operators::math::Binary;

/// The summary of one or more samples, oldest first. NaN is unknown.
pub(super) fn aggregate(aggregate: Aggregate, window: &[f64]) -> f64 {
    let fold = |function: Binary| window[1..].iter().fold(window[0], |a, &b| function.apply(a, b));
    let sum_over = |divisor: f64| {
        let sum = window.iter().fold(Wide::ZERO, |sum, &x| sum.plus(Wide(x, 0.0)));
        if sum.0.is_finite() { sum.over(divisor) } else { fold(Binary::Add) / divisor }
    };
    match aggregate {
        Aggregate::Min => fold(Binary::Min),
        Aggregate::Max => fold(Binary::Max),
        Aggregate::Sum => sum_over(1.0),
        Aggregate::Mean => sum_over(window.len() as f64),
        Aggregate::Var => variance(window),
        Aggregate::Std => variance(window).sqrt(),
        Aggregate::Rms => products(window.iter().map(|&x| (x, x)), window.len() as f64).sqrt(),
        _ => unreachable!("{aggregate:?} has no definition here"),
    }
}

/// The sum of some numbers, each times its nanoseconds, in units × seconds.
pub(super) fn area(pieces: &[(f64, i64)]) -> f64 {
    products(pieces.iter().map(|&(x, nanos)| (x, nanos as f64)), 1e9)
}

fn products(pairs: impl Iterator<Item = (f64, f64)> + Clone, divisor: f64) -> f64 {
    let sum = pairs.clone().fold(Wide::ZERO, |sum, (a, b)| sum.plus(Wide(a, 0.0).times(Wide(b, 0.0))));
    if sum.0.is_finite() { sum.over(divisor) } else { pairs.map(|(a, b)| a * b).sum::<f64>() / divisor }
}

/// NaN for a single sample, or if one is not finite.
fn variance(window: &[f64]) -> f64 {
    let n = window.len() as f64;
    let shifted = window.iter().map(|&x| Wide::sum(x, -window[0]));
    let sum = shifted.clone().fold(Wide::ZERO, Wide::plus);
    let squares = shifted.map(|x| x.times(x)).fold(Wide::ZERO, Wide::plus);
    squares.times(Wide(n, 0.0)).plus(sum.times(Wide(-sum.0, -sum.1))).over(n * (n - 1.0))
}

/// A number as the nearest float, and what is left over.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

impl Wide {
    const ZERO: Self = Self(0.0, 0.0);

    /// Exactly `a + b`.
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let from_b = sum - a;
        Self(sum, (a - (sum - from_b)) + (b - from_b))
    }

    fn plus(self, other: Self) -> Self {
        let (high, low) = (Self::sum(self.0, other.0), Self::sum(self.1, other.1));
        let most = Self::sum(high.0, high.1 + low.0);
        Self::sum(most.0, most.1 + low.1)
    }

    fn times(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::sum(product, self.0.mul_add(other.0, -product) + (self.0 * other.1 + self.1 * other.0))
    }

    /// The quotient, rounded.
    fn over(self, divisor: f64) -> f64 {
        let quotient = self.0 / divisor;
        quotient + ((-quotient).mul_add(divisor, self.0) + self.1) / divisor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_once() {
        assert_eq!(aggregate(Aggregate::Sum, &[1e16, 1.0, -1e16]), 1.0);
        assert_eq!(aggregate(Aggregate::Mean, &[0.1; 3]), 0.1);
        assert_eq!(aggregate(Aggregate::Var, &[1e9 + 1.0, 1e9 + 2.0, 1e9 + 4.0]), 7.0 / 3.0);
        assert_eq!(aggregate(Aggregate::Std, &[0.1; 7]), 0.0);
    }

    #[test]
    fn follows_ieee_for_infinities() {
        let inf = f64::INFINITY;
        assert_eq!(aggregate(Aggregate::Mean, &[1.0, inf]), inf);
        assert!(aggregate(Aggregate::Sum, &[-inf, inf]).is_nan());
        assert!(aggregate(Aggregate::Var, &[1.0, inf]).is_nan());
        assert!(aggregate(Aggregate::Var, &[1.0]).is_nan());
        assert!(aggregate(Aggregate::Min, &[1.0, f64::NAN, 0.0]).is_nan());
    }
}
