//! Which check takes the memory, why, and what would help.

use tracegate_language::quoted;

use crate::plan::{NodeId, Task};
use crate::runtime::JobPlan;

/// The check whose nodes weigh most, by name, with those nodes.
fn heaviest(planned: &JobPlan, weight: impl Fn(NodeId) -> usize) -> (String, Vec<NodeId>) {
    let (plan, program) = (&planned.plan, &planned.plan.program);
    let properties = program.properties.iter().enumerate().map(|(index, property)| {
        let outlets = planned.alarms.get(index).into_iter().chain(planned.properties.get(index));
        let parts = planned.obligations.get(index).into_iter().flatten().map(|part| part.node);
        let witnessed = planned.witnesses.get(index).into_iter().flat_map(|it| it.nodes.iter().copied());
        (quoted(&property.name), plan.under(outlets.map(|it| it.root).chain(parts).chain(witnessed)))
    });
    let scenarios = Vec::from_iter(program.scenarios.iter().map(|scenario| quoted(&scenario.name)));
    let goals =
        (format!("a goal of {}", scenarios.join(" or ")), plan.under(planned.scenarios.inputs.clone()));
    let metrics = program
        .metrics
        .iter()
        .zip(&planned.metrics)
        .map(|(it, &node)| (quoted(&it.name), plan.under([node])));
    let checks = properties.chain(metrics).chain((!scenarios.is_empty()).then_some(goals));
    checks.max_by_key(|(_, nodes)| nodes.iter().map(|&node| weight(node)).sum::<usize>()).unwrap_or_default()
}

/// When it is samples, of which each node holds so many.
pub(super) fn steps(planned: &JobPlan, held: &[usize]) -> String {
    let (plan, point) = (&planned.plan, planned.points.get(0));
    let (name, nodes) = heaviest(planned, |node| held[node]);
    // A node may hold one operand only because something under the other is slow.
    let holder = nodes.into_iter().max_by_key(|&node| held[node]);
    let wait = |node: NodeId| match plan.nodes[node].task {
        Task::Linear { .. } => Some(i64::MAX - 1),
        ref task => task
            .window()
            .filter(|&(_, sign)| sign < 0 || Some(node) == holder)
            .map(|(bounds, sign)| bounds.window(point).to.unwrap_or(if sign < 0 { i64::MAX } else { 0 })),
    };
    let is_own = |&node: &NodeId| {
        matches!(plan.nodes[node].task, Task::History(..) | Task::Measure(..)) || wait(node).is_some()
    };
    let Some(cause) =
        holder.filter(is_own).or_else(|| plan.under(holder).into_iter().max_by_key(|&it| wait(it)))
    else {
        return keys(planned);
    };
    let operator = quoted(&plan.label(cause));
    let why = match plan.nodes[cause].task {
        Task::Linear { .. } => format!("while {operator} waits for a signal's next sample; set stale_after"),
        Task::History(_, None) => format!("for the {operator}; take fewer"),
        _ if wait(cause) == Some(i64::MAX) => {
            format!("until {operator}, which has no upper bound, is decided; give it a window")
        }
        _ => format!("for the window of {operator}; shorten it, or thin the signals"),
    };
    format!("{name} keeps samples {why}")
}

/// When it is the number of traces.
pub(super) fn keys(planned: &JobPlan) -> String {
    let (name, _) = heaviest(planned, |_| 1);
    format!(
        "each key keeps a state for every check, of which {name} is the largest; judge fewer keys or checks in one run"
    )
}
