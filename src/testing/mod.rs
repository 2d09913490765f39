//! Random specs and traces for [`proptest`], and the comparison of the two algorithms.
//!
//! Each strategy takes a `tick`: the usual distance between rows, and the unit of every window
//! and duration. Give a spec and its trace the same one.

mod formulas;
mod goals;
mod traces;

pub use formulas::{formula, properties, settings};
pub use goals::scenarios;
pub use traces::{Table, entity_trace, trace};
