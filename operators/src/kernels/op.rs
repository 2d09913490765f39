//! The kernels, by name.

use super::bounds::BothBounds;
use super::connective::Connective;
use super::expression::Compute;
use super::fold::Fold;
use super::future::Future;
use super::hold::{Hold, Samples, Start};
use super::linear::Linear;
use super::mask::Mask;
use super::measures::Truths;
use super::past::Past;
use super::pointwise::{Not, Threshold};
use super::rows::Resample;
use super::since::Since;
use super::thresholds::{FoldFronts, Pick};
use super::unbounded::Unbounded;
use super::until::Until;
use super::{
    Detail, Expression, Extreme, Folded, History, Holding, Kernel, Measure, Nested, Predicate, Test,
};
use crate::{AtEnd, Comparison, UntilMode, Window};

/// An operator with all its numbers filled in. Its inputs are *samples*, *values* or *formulas*.
#[derive(Clone, Debug)]
pub enum Op {
    /// Samples to nothing but a start, which comes once there have been this many.
    Start(usize),
    /// Samples to the same samples, which start once there have been this many.
    Samples(usize),
    /// Samples to a value, which starts once there have been this many.
    Hold(Holding, usize),
    /// A value, and then the samples of signals, this many inputs in all, to samples of the value.
    Resample(usize),
    /// Samples to samples.
    History(History),
    /// A formula to a value: 1, 0 or unknown.
    Truths,
    /// This many values to a value.
    Measure(Measure, usize, AtEnd),
    /// Values to a value: the expression's last term.
    Compute(Expression),
    /// Values to a formula.
    Predicate(Expression, Test, Detail),
    /// Values to the truth of a comparison of two terms, under linear interpolation.
    Linear {
        /// The terms.
        expression: Expression,
        /// How they are compared.
        comparison: Comparison,
        /// Which of them.
        sides: (usize, usize),
        /// For each input, whether it is interpolated.
        runs: Vec<bool>,
        /// Whether it has a tail.
        eager: bool,
    },
    /// [`Test::Known`] to `known`, which is unknown before its start and after the trace.
    Known(AtEnd),
    /// A [`Test::Level`] to whether it is above a finite number, or at it unless that is strict.
    /// The second input is the test itself, which tells whether the level is a 32-bit float.
    Threshold(Threshold),
    /// `!p`.
    Not,
    /// `p && q` or `p || q`.
    Connective(Extreme),
    /// `G p` or `F p`.
    Future(Extreme, Window, AtEnd),
    /// `H p` or `O p`.
    Past(Extreme, Window),
    /// `p U q`.
    Until(Window, UntilMode, AtEnd),
    /// `p S q`.
    Since(Window, UntilMode),
    /// The operand of an outermost operator, if that has no bound inside.
    Nested(Nested, AtEnd),
    /// An outermost operator, at the first instant and the start only. Inputs after its operands
    /// make its start later.
    Fold(Folded, Window, AtEnd),
    /// A [`Folded::Two`] whose first operand is any of these thresholds: its level, the other operand, the
    /// level's test and any starts, to the fold at each.
    FoldFronts(Vec<Threshold>, Extreme, Window, AtEnd),
    /// Those to the fold at one of them.
    Pick(Threshold),
}

impl Op {
    /// Its state at the beginning of a trace.
    pub fn kernel(self) -> Box<dyn Kernel> {
        match self {
            Self::Start(needed) => Box::new(Start::new(needed)),
            Self::Samples(needed) => Box::new(Samples(Start::new(needed))),
            Self::Hold(holding, needed) => Box::new(Hold::new(holding, Start::new(needed))),
            Self::Resample(inputs) => Box::new(Resample::new(inputs)),
            Self::History(history) => history.kernel(),
            Self::Truths => Box::new(Truths::default()),
            Self::Measure(measure, inputs, at_end) => measure.kernel(inputs, at_end),
            Self::Compute(expression) => Box::new(Compute::new(expression)),
            Self::Predicate(expression, test, detail) => Box::new(Predicate::new(expression, test, detail)),
            Self::Linear { expression, comparison, sides, runs, eager } => {
                Box::new(Linear::new(expression, comparison, sides, &runs, eager))
            }
            Self::Known(at_end) => BothBounds::boxed(Mask::outside_life(at_end)),
            Self::Threshold(threshold) => Box::new(threshold),
            Self::Not => Box::new(Not),
            Self::Connective(extreme) => BothBounds::boxed(Connective::new(extreme)),
            Self::Future(extreme, Window { from, to, .. }, at_end) => match to {
                Some(to) => BothBounds::boxed(Future::new(extreme, from, to)),
                None => BothBounds::boxed(Unbounded::new(extreme, from, at_end)),
            },
            Self::Past(extreme, window) => BothBounds::boxed(Past::cut(extreme, window)),
            Self::Until(window, mode, at_end) => BothBounds::boxed(Until::new(window, mode, at_end)),
            Self::Since(window, mode) => BothBounds::boxed(Since::new(window, mode)),
            Self::Nested(nested, at_end) => BothBounds::boxed(Unbounded::nested(nested, at_end)),
            Self::Fold(folded, window, at_end) => BothBounds::boxed(Fold::new(folded, window, at_end)),
            Self::FoldFronts(thresholds, extreme, window, at_end) => {
                Box::new(FoldFronts::new(thresholds, extreme, window, at_end))
            }
            Self::Pick(threshold) => Box::new(Pick(threshold)),
        }
    }
}
