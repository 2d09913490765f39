//! Goals and scenarios.

mod choices;

pub use choices::{Algorithm, Run, State, Strategy, Tag};
