//! From text to a checked program: formulas, spec files, and what is wrong with them.
//!
//! This crate knows nothing of Arrow, of timely or of files of samples. It serves the `tracegate`
//! crate, which is released together with it. Only what that crate re-exports is stable.

mod diagnostics;
mod formulas;
#[doc(hidden)]
pub mod program;
mod spec;

pub use diagnostics::SpecError;
#[doc(hidden)]
pub use diagnostics::quoted;
pub use formulas::{DurationError, Formula, parse_duration};
#[doc(hidden)]
pub use spec::Live;
pub use spec::{Settings, Spec, builder};
pub use tracegate_vocabulary::{AtEnd, Time};
