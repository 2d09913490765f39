//! Judges scenarios.

use timely::dataflow::StreamVec;

use super::{Graph, Judging, Output};
use crate::plan::Planner;

/// What the scenarios' operators read.
#[derive(Debug)]
pub(super) struct Planned;

pub(super) fn plan(_: &mut Planner) -> Planned {
    Planned
}

/// Streams with an [`Output::Scenario`] for each scenario at the close, and notices if the purpose
/// is alarms.
pub(super) fn judge<'scope>(
    _: &Graph<'scope, u64>,
    judging: &Judging,
) -> Vec<StreamVec<'scope, u64, (u64, Output)>> {
    assert!(judging.plan.program.scenarios.is_empty(), "scenarios need --algorithm naive");
    Vec::new()
}
