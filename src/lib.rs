//! Runtime verification for robots and vehicles.

mod naive;
mod program;
mod results;

pub use results::{GoalResult, PropertyResult, ScenarioResult, Violations};
