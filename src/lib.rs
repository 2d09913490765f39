//! Runtime verification for robots and vehicles.

mod diagnostics;
mod language;
mod naive;
mod program;
mod results;
mod spec;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

pub use diagnostics::SpecError;
pub use language::{DurationError, Formula, parse_duration};
pub use results::{GoalResult, PropertyResult, ScenarioResult, Violations};
pub use spec::{Settings, Spec, builder};
pub use tracegate_operators::{AtEnd, Comparison, Interpolation, Time, UntilMode, Window};
