//! The goal tree of the text report.

use std::fmt;

use super::inert;
use crate::{GoalResult, ScenarioResult};

/// Writes a line for each goal, indented by `margin` and its depth.
pub(super) fn tree(f: &mut fmt::Formatter<'_>, scenario: &ScenarioResult, margin: usize) -> fmt::Result {
    let goals = scenario.goals.iter().chain(&scenario.anti_goals).chain(&scenario.fatal_goals);
    goals.into_iter().try_for_each(|each| goal(f, each, margin))
}

fn goal(f: &mut fmt::Formatter<'_>, result: &GoalResult, margin: usize) -> fmt::Result {
    writeln!(f, "{:margin$}{}: {}, {}", "", inert(&result.name), result.state, inert(&result.reason))?;
    result.children.iter().try_for_each(|child| goal(f, child, margin + 2))
}
