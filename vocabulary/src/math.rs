//! Arithmetic that gives the same bits on every machine. NaN is unknown, and spreads.

use std::f64::consts::{PI, TAU};

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `-x`
    Negate,
    /// `abs(x)`
    Abs,
    /// `sqrt(x)`
    Sqrt,
    /// `exp(x)`
    Exp,
    /// `ln(x)`
    Ln,
    /// `sin(x)`
    Sin,
    /// `cos(x)`
    Cos,
    /// `tan(x)`
    Tan,
    /// `asin(x)`
    Asin,
    /// `acos(x)`
    Acos,
    /// `floor(x)`
    Floor,
    /// `ceil(x)`
    Ceil,
    /// `round(x)`, where a half goes away from zero.
    Round,
    /// `sign(x)`: −1, 0 or 1.
    Sign,
    /// `radians(x)`
    Radians,
    /// `degrees(x)`
    Degrees,
    /// `wrap(x)`: the same angle, from −π up to but not including π.
    Wrap,
    /// 1 at zero, and 0 at any other number.
    IsZero,
    /// The size of an angle the short way round the circle, from 0 to π.
    ShortWay,
    /// The same in degrees, from 0 to 180.
    ShortWayDegrees,
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a - b`, but 0 if `a` is a 32-bit float to which the constant `b` rounds.
    SubtractRounded,
    /// The same, where `a` is the constant.
    SubtractFromRounded,
    /// `a * b`
    Multiply,
    /// `a / b`
    Divide,
    /// `a ^ b`
    Power,
    /// `min(a, b)`
    Min,
    /// `max(a, b)`
    Max,
    /// `hypot(a, b)`
    Hypot,
    /// `atan2(a, b)`
    Atan2,
    /// `a % b`, with the sign of `b`.
    Remainder,
    /// Bit `b` of the whole number `a`, in two's complement.
    Bit,
}

impl Unary {
    /// Its value at `x`.
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => libm::exp(x),
            Self::Ln => libm::log(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round(),
            Self::Sign | Self::IsZero if x.is_nan() => f64::NAN,
            Self::Sign => f64::from(x > 0.0) - f64::from(x < 0.0),
            Self::IsZero => f64::from(x == 0.0),
            Self::Radians => x * (PI / 180.0),
            Self::Degrees => x * (180.0 / PI),
            Self::Wrap => wrap(x),
            Self::ShortWay => (x - TAU * (x * (1.0 / TAU)).round_ties_even()).abs().clamp(0.0, PI),
            Self::ShortWayDegrees => (x - 360.0 * (x / 360.0).round_ties_even()).abs().clamp(0.0, 180.0),
        }
    }
}

impl Binary {
    /// Its value at `a` and `b`.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::SubtractRounded if rounds_to(b, a) => 0.0,
            Self::SubtractFromRounded if rounds_to(a, b) => 0.0,
            Self::Subtract | Self::SubtractRounded | Self::SubtractFromRounded => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            // IEEE 754 lets these drop a NaN, but an unknown input must give an unknown result.
            Self::Power | Self::Min | Self::Max | Self::Hypot if a.is_nan() | b.is_nan() => f64::NAN,
            Self::Power if b == 2.0 => a * a,
            Self::Power => libm::pow(a, b),
            Self::Min => {
                if b < a {
                    b
                } else {
                    a
                }
            }
            Self::Max => {
                if b > a {
                    b
                } else {
                    a
                }
            }
            Self::Hypot if is_moderate(a, b) => moderate_hypot(a, b),
            Self::Hypot => libm::hypot(a, b),
            Self::Atan2 => libm::atan2(a, b),
            Self::Remainder => remainder(a, b),
            Self::Bit => bit(a, b),
        }
    }
}

/// `a` if `truth` is 1, `b` if it is 0, and otherwise unknown.
#[inline(always)]
pub fn choose(truth: f64, a: f64, b: f64) -> f64 {
    match truth {
        1.0 => a,
        0.0 => b,
        _ => f64::NAN,
    }
}

fn remainder(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

/// Both steps are exact, so an angle that is in the range stays as it is.
fn wrap(angle: f64) -> f64 {
    match libm::fmod(angle, TAU) {
        rest if rest >= PI => rest - TAU,
        rest if rest < -PI => rest + TAU,
        rest => rest,
    }
}

/// From 2^53 on, a float may have lost the low bits of the number that was logged.
fn bit(number: f64, position: f64) -> f64 {
    let is_exact = number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
    let is_position = position.fract() == 0.0 && (0.0..64.0).contains(&position);
    if is_exact && is_position { (number as i64 >> position as u32 & 1) as f64 } else { f64::NAN }
}

/// Whether `constant` is `sample` as a 32-bit float. A signal may have wider samples too: those
/// between the two count as well, which keeps the difference monotone.
#[inline(always)]
fn rounds_to(constant: f64, sample: f64) -> bool {
    let rounded = f64::from(constant as f32);
    rounded.is_finite() & (constant.min(rounded) <= sample) & (sample <= constant.max(rounded))
}

/// Whether [`moderate_hypot`] can square these without overflow or underflow.
#[inline(always)]
pub fn is_moderate(a: f64, b: f64) -> bool {
    let size = a.abs() + b.abs();
    !((size > 1e140) | ((size < 1e-140) & (size > 0.0)))
}

/// A square root, corrected by one Newton step on its exact residual. It vectorises.
#[inline(always)]
pub fn moderate_hypot(a: f64, b: f64) -> f64 {
    let (a, b) = (a.abs(), b.abs());
    let (large, small) = if a < b { (b, a) } else { (a, b) };
    let root = large.mul_add(large, small * small).sqrt();
    let (root2, large2) = (root * root, large * large);
    let excess =
        (-small).mul_add(small, root2 - large2) + root.mul_add(root, -root2) - large.mul_add(large, -large2);
    if root == 0.0 { 0.0 } else { root - excess / (2.0 * root) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_have_bits_and_remainders_have_the_divisors_sign() {
        let bits = [(5.0, 0.0), (5.0, 1.0), (-1.0, 63.0), (2f64.powi(52), 52.0)];
        assert_eq!(bits.map(|(x, n)| Binary::Bit.apply(x, n)), [1.0, 0.0, 1.0, 1.0]);
        for (x, n) in [(0.5, 0.0), (2f64.powi(53), 0.0), (1.0, 64.0), (1.0, 0.5), (f64::INFINITY, 0.0)] {
            assert!(Binary::Bit.apply(x, n).is_nan(), "bit({x}, {n})");
        }
        let pairs = [(7.0, 3.0), (-7.0, 3.0), (7.0, -3.0), (-6.0, 3.0)];
        assert_eq!(pairs.map(|(a, b)| Binary::Remainder.apply(a, b)), [1.0, 2.0, -2.0, 0.0]);
        assert_eq!([0.1, PI, -PI, 7.0].map(|angle| Unary::Wrap.apply(angle)), [0.1, -PI, -PI, 7.0 - TAU]);
    }

    #[test]
    fn only_the_constant_is_rounded() {
        let stored = f64::from(0.8f32);
        assert_eq!(Binary::SubtractRounded.apply(stored, 0.8), 0.0);
        assert_eq!(Binary::SubtractFromRounded.apply(0.8, stored), 0.0);
        assert_eq!(Binary::SubtractRounded.apply(1.000_000_01, 1.0), 1.000_000_01 - 1.0);
        assert_eq!(Binary::SubtractFromRounded.apply(1.0, 1.000_000_01), 1.0 - 1.000_000_01);
        assert_eq!(Binary::SubtractRounded.apply(f64::INFINITY, 1e300), f64::INFINITY);
    }
}
