//! Text among numbers.

/// A text, by its number in the caller's dictionary, carried in the payload of a NaN.
///
/// Text thus passes through the kernels that only move values, and can be told from any number.
/// Whoever supplies samples must pass every number through [`Symbol::plain`].
pub struct Symbol;

impl Symbol {
    const TAG: u64 = 0x7ffd;

    /// The number of `false`, in a signal whose type only its samples tell. `true` is the next.
    pub const FALSE: u64 = 0;

    /// The value that stands for entry `number`.
    pub const fn value(number: u64) -> f64 {
        f64::from_bits(Self::TAG << 48 | number)
    }

    /// A number that cannot be taken for a symbol.
    #[inline(always)]
    pub const fn plain(number: f64) -> f64 {
        if number.is_nan() { f64::NAN } else { number }
    }

    /// The entry that `value` stands for, if it is a symbol.
    #[inline(always)]
    pub const fn number(value: f64) -> Option<u64> {
        if value.to_bits() >> 48 == Self::TAG { Some(value.to_bits() & ((1 << 48) - 1)) } else { None }
    }

    /// Whether `value` is a number or a symbol.
    #[inline(always)]
    pub const fn is_known(value: f64) -> bool {
        !value.is_nan() || Self::number(value).is_some()
    }

    /// Whether two known values are equal. A Boolean equals the number 0 or 1.
    #[inline(always)]
    pub fn same(a: f64, b: f64) -> bool {
        let plain =
            |value| Self::number(value).filter(|&number| number <= 1).map_or(value, |number| number as f64);
        a.to_bits() == b.to_bits() || plain(a) == plain(b)
    }
}
