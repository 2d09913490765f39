//! Kernels: plain state machines over slices, which know nothing of timely.
//!
//! This module serves the `tracegate` crate, which is released together with this one. It is no
//! part of the stable interface.
//!
//! Time here is nanoseconds since the trace's first instant. Every signal, and every bound of every
//! formula, is a step function that starts at 0 and arrives in [`Chunk`]s. Three ideas keep the
//! kernels few:
//!
//! - A [`Margin`] holds truth in its sign bit, so one pass gives both truth and robustness.
//! - Every operator is monotone, so each bound of the interval is computed alone, by the same code.
//!   The two share one state until an unknown tells them apart.
//! - The future is an unknown sample. What is certain *now* is what a copy of the state gives when
//!   it is fed unknown for ever.

mod bounds;
mod chunk;
mod clamp;
mod connective;
mod expression;
mod fold;
mod fronts;
mod future;
mod gaps;
mod history;
mod hold;
mod integral;
mod intervals;
mod linear;
mod margin;
mod mask;
mod measures;
mod nested;
mod op;
mod pair;
mod past;
mod peak;
mod pointwise;
mod predicate;
mod ranges;
mod rows;
mod shift;
mod since;
mod sliding;
mod source;
mod splice;
mod stage;
mod steps;
mod summaries;
mod symbol;
#[cfg(test)]
mod tests;
mod thresholds;
mod tick;
mod trailing;
mod unbounded;
mod until;
mod violations;
mod zones;

pub use chunk::{Bounds, Chunk, Clock, Inputs, Kernel};
pub use expression::{Expression, Term};
pub use fold::Folded;
pub use history::{History, Lookback};
pub use hold::Holding;
pub use intervals::Intervals;
pub use margin::{Extreme, Interval, Margin};
pub use measures::Measure;
pub use nested::Nested;
pub use op::Op;
pub use peak::Peak;
pub use pointwise::Threshold;
pub use predicate::{Detail, Predicate, Test};
pub use source::samples;
pub use splice::{Patch, Splice};
pub use stage::Stage;
pub(crate) use steps::count_through;
pub use steps::{FOREVER, NEVER, Steps, View};
pub use symbol::Symbol;
pub use tick::{Tick, Ticks};
pub use violations::Violations;
