//! The reductions of a list of numbers.

use super::{Reduction, Why};
use crate::messages::Value;

/// What is known of the elements so far. They are added in their order, so that a sum has the same
/// bits from every format.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub(super) count: usize,
    min: f64,
    max: f64,
    sum: f64,
    has_unknown: bool,
    has_other: bool,
    /// How many came as 32-bit floats.
    narrow: usize,
}

impl Default for Tally {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { count: 0, min, max, sum: 0.0, has_unknown: false, has_other: false, narrow: 0 }
    }
}

impl Tally {
    /// Takes in an element. NaN is an unknown one.
    #[inline]
    pub(crate) fn add(&mut self, element: f64) {
        self.count += 1;
        self.min = if element < self.min { element } else { self.min };
        self.max = if element > self.max { element } else { self.max };
        self.sum += element;
        self.has_unknown |= element.is_nan();
    }

    /// Takes in an element, which is `None` if it is itself a structure or a list.
    #[inline]
    pub(crate) fn add_value(&mut self, element: Option<Value<'_>>) {
        let number = element.and_then(Value::number);
        self.has_other |= number.is_none();
        self.narrow += usize::from(matches!(element, Some(Value::Float32(_))));
        self.add(number.unwrap_or(f64::NAN));
    }

    /// The reduction, or NaN if it is unknown.
    pub(crate) fn get(&self, reduction: Reduction) -> f64 {
        match reduction {
            Reduction::Len => self.count as f64,
            _ if self.doubt().is_some() => f64::NAN,
            Reduction::Min => self.min,
            Reduction::Max => self.max,
            Reduction::Sum => self.sum,
            // Rounding must not take the mean of equal numbers away from them.
            Reduction::Mean => (self.sum / self.count as f64).clamp(self.min, self.max),
        }
    }

    /// Why only the length is known. An unknown element could be the one that matters, and an empty
    /// list is how many senders say that they measured nothing.
    pub(super) fn doubt(&self) -> Option<Why> {
        let doubts =
            [(self.has_other, Why::NoNumber), (self.has_unknown, Why::NaN), (self.count == 0, Why::Empty)];
        doubts.into_iter().find_map(|(applies, why)| applies.then_some(why))
    }

    /// Whether the reduction is one of the elements, and those came as 32-bit floats.
    pub(super) fn is_float32(&self, reduction: Reduction) -> bool {
        matches!(reduction, Reduction::Min | Reduction::Max) && self.narrow == self.count
    }
}
