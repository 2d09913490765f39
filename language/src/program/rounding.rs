//! Where a sample that is stored as a 32-bit float meets a constant.
//!
//! 0.8 is stored as 0.800000012, and must still equal the 0.8 in a formula. This holds for a sample
//! and for whatever only selects or mirrors samples, in a comparison or a subtraction.

use tracegate_vocabulary::Aggregate;
use tracegate_vocabulary::math::{Binary, Unary};

use super::{Program, SignalId, Value, ValueId};

#[derive(Clone, Copy, PartialEq)]
enum Width {
    Constant,
    Float32,
    Float64,
}

/// The width of each of a program's values on one trace.
pub struct Rounding(Vec<Width>);

impl Program {
    pub fn rounding(&self, is_float32: impl Fn(SignalId) -> bool) -> Rounding {
        let mut widths = Vec::<Width>::new();
        for value in self.terms.values() {
            let all = |width| value.operands().iter().all(|operand| widths[operand.0] == width);
            widths.push(match *value {
                Value::Signal(signal) if is_float32(signal) => Width::Float32,
                Value::Signal(_) => Width::Float64,
                Value::Unary(Unary::Negate | Unary::Abs, _)
                | Value::Binary(Binary::Min | Binary::Max, ..)
                | Value::Last(Aggregate::Min | Aggregate::Max, ..)
                | Value::Past(Aggregate::Min | Aggregate::Max, ..)
                    if all(Width::Float32) =>
                {
                    Width::Float32
                }
                _ if value.source().is_some_and(|it| widths[it.0] == Width::Float32) => Width::Float32,
                _ if value.is_history() || value.is_measure() => Width::Float64,
                _ if all(Width::Constant) => Width::Constant,
                _ => Width::Float64,
            });
        }
        Rounding(widths)
    }
}

impl Rounding {
    /// The function to apply in place of `function` of `a` and `b`.
    pub fn function(&self, function: Binary, a: ValueId, b: ValueId) -> Binary {
        match (function, self.0[a.0], self.0[b.0]) {
            (Binary::Subtract, Width::Float32, Width::Constant) => Binary::SubtractRounded,
            (Binary::Subtract, Width::Constant, Width::Float32) => Binary::SubtractFromRounded,
            _ => function,
        }
    }

    /// The numbers to compare in place of those of two values.
    pub fn sides(&self, (a, x): (ValueId, f64), (b, y): (ValueId, f64)) -> (f64, f64) {
        if self.function(Binary::Subtract, a, b).apply(x, y) == 0.0 { (0.0, 0.0) } else { (x, y) }
    }
}
