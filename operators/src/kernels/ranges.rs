//! Interval arithmetic over blocks of rows. Signals move slowly, so most blocks lie wholly on one
//! side of a comparison, and its truth there needs no look at the rows.
//!
//! Rounding is monotone. So where a function is monotone, its values at the ends of a range bound
//! all that it gives within, to the bit.

use multiversion::multiversion;

use super::expression::BLOCK;
use crate::Comparison;
use crate::math::{Binary, Unary};

/// Finite bounds on some numbers, none of which is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    low: f64,
    high: f64,
}

impl Range {
    pub(crate) fn new(low: f64, high: f64) -> Option<Self> {
        (low.is_finite() && high.is_finite()).then_some(Self { low, high })
    }

    /// Allows for the rounding of a function that is not quite monotone, of numbers up to `size`, and
    /// for squares that underflow.
    fn padded(low: f64, high: f64, size: f64) -> Option<Self> {
        let slack = size * 1e-12 + 1e-150;
        Self::new(low - slack, high + slack)
    }

    fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    pub(crate) fn unary(self, function: Unary) -> Option<Self> {
        let Self { low, high } = self;
        match function {
            Unary::Negate => Self::new(-high, -low),
            Unary::Abs => Some(self.abs()),
            Unary::Sqrt => Self::new(low.sqrt(), high.sqrt()),
            // Neither changes faster than its argument.
            Unary::ShortWay | Unary::ShortWayDegrees => {
                let (middle, reach) = (function.apply(low.midpoint(high)), (high - low) / 2.0);
                Self::padded(middle - reach, middle + reach, self.abs().high + 360.0)
            }
            _ => None,
        }
    }

    pub(crate) fn binary(self, function: Binary, other: Self) -> Option<Self> {
        let ends = |a: Self, b: Self| (function.apply(a.low, b.low), function.apply(a.high, b.high));
        let (low, high) = match function {
            Binary::Add | Binary::Min | Binary::Max => ends(self, other),
            Binary::Subtract | Binary::SubtractRounded | Binary::SubtractFromRounded => {
                ends(self, Self { low: other.high, high: other.low })
            }
            Binary::Power if (other.low, other.high) == (2.0, 2.0) => ends(self.abs(), other),
            Binary::Hypot => {
                let (a, b) = (self.abs(), other.abs());
                let [low, high] = [(a.low, b.low), (a.high, b.high)].map(|(a, b)| (a * a + b * b).sqrt());
                return Self::padded(low, high, high);
            }
            Binary::Multiply | Binary::Divide if function == Binary::Multiply || other.abs().low > 0.0 => {
                let ((a, b), (c, d)) =
                    (ends(self, other), ends(self, Self { low: other.high, high: other.low }));
                (a.min(b).min(c).min(d), a.max(b).max(c).max(d))
            }
            _ => return None,
        };
        Self::new(low, high)
    }

    /// The truth of a comparison, if the two ranges lie apart.
    pub(crate) fn compare(self, comparison: Comparison, other: Self) -> Option<bool> {
        let is_less = self.high < other.low;
        (is_less || self.low > other.high).then_some(match comparison {
            Comparison::Less | Comparison::AtMost => is_less,
            Comparison::Greater | Comparison::AtLeast => !is_less,
            Comparison::Equal => false,
            Comparison::NotEqual => true,
        })
    }
}

/// The range of each block of `values`.
#[multiversion(targets = "simd")]
pub(crate) fn of_blocks(values: &[f64]) -> Vec<Option<Range>> {
    let mut ranges = Vec::with_capacity(values.len().div_ceil(BLOCK));
    for block in values.chunks(BLOCK) {
        ranges.push(of_block(block));
    }
    ranges
}

#[inline(always)]
fn of_block(values: &[f64]) -> Option<Range> {
    const LANES: usize = 8;
    let (mut low, mut high, mut zero) = ([values[0]; LANES], [values[0]; LANES], [0.0; LANES]);
    let (groups, rest) = values.as_chunks::<LANES>();
    let last: [f64; LANES] = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&values[0]));
    for group in groups.iter().chain([&last]) {
        for lane in 0..LANES {
            low[lane] = if group[lane] < low[lane] { group[lane] } else { low[lane] };
            high[lane] = if group[lane] > high[lane] { group[lane] } else { high[lane] };
            // The comparisons pass over a NaN, and this keeps it.
            zero[lane] += group[lane] * 0.0;
        }
    }
    let zero: f64 = zero.iter().sum();
    Range::new(low.into_iter().fold(low[0], f64::min) + zero, high.into_iter().fold(high[0], f64::max))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Neighbours, at any scale, now and then with something that is not a finite number.
    fn block() -> impl Strategy<Value = Vec<f64>> {
        let middle =
            prop_oneof![-10.0..10.0, select(vec![0.0, 2.0, 180.0, std::f64::consts::PI]), any::<f64>()];
        let offset = prop_oneof![40 => -1.0..1.0, 1 => select(vec![f64::NAN, f64::INFINITY])];
        (middle, select(vec![0.0, 1e-15, 0.1, 500.0]), prop::collection::vec(offset, 1..12)).prop_map(
            |(middle, reach, offsets)| offsets.iter().map(|offset| middle + offset * reach).collect(),
        )
    }

    fn holds(range: Option<Range>, value: f64) -> bool {
        range.is_none_or(|range| (range.low..=range.high).contains(&value))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_range_holds_every_value(xs in block(), ys in block()) {
            use {Binary::*, Unary::*};
            let (of_x, of_y) = (of_block(&xs), of_block(&ys));
            prop_assert_eq!(of_x.is_some(), xs.iter().all(|x| x.is_finite()));
            for &x in &xs {
                for function in [Negate, Abs, Sqrt, ShortWay, ShortWayDegrees] {
                    prop_assert!(holds(of_x.and_then(|it| it.unary(function)), function.apply(x)), "{function:?}");
                }
                for function in [Add, Subtract, Multiply, Divide, Power, Min, Max, Hypot] {
                    let range = of_x.zip(of_y).and_then(|(x, y)| x.binary(function, y));
                    prop_assert!(ys.iter().all(|&y| holds(range, function.apply(x, y))), "{function:?}");
                }
            }
        }
    }
}
