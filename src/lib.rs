//! Runtime verification for robots and vehicles.

mod naive;
mod program;
mod results;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

pub use results::{GoalResult, PropertyResult, ScenarioResult, Violations};
