//! The operators as methods, for anyone's dataflow.

mod formula;
mod measures;
mod scenarios;
mod signal;
#[cfg(test)]
mod tests;
mod traces;

pub use formula::{Change, Formula};
pub use scenarios::{Goal, GoalChange, GoalResult, Scenario, ScenarioError, ScenarioResult};
pub use signal::Signal;
use timely::progress::Timestamp;
pub use traces::{Event, IntoTraces, Traces};

use crate::dataflow::{Lane, Parts, lanes};
use crate::kernels::Op;

/// Runs `op` on each trace. Each input comes with the lane of it that is read.
fn apply<'scope, T: Timestamp>(
    name: &str,
    op: Op,
    inputs: Vec<(Parts<'scope, T>, usize)>,
) -> Parts<'scope, T> {
    let reads: Vec<_> = inputs.iter().map(|(_, lane)| *lane).enumerate().collect();
    let inputs = inputs.into_iter().map(|(parts, _)| parts).collect();
    lanes(name, inputs, move |_| vec![Lane { kernel: op.clone().kernel(), reads: reads.clone() }])
}
