//! The timer for the next change of a measure, such as a count that loses its oldest instant.

use tracegate_operators::dataflow::Round;
use tracegate_operators::kernels::NEVER;

use super::{Setting, Timer};
use crate::plan::Task;
use crate::runtime::kernels::{Outputs, last};
use crate::runtime::{Graph, JobPlan};

/// There is none unless a property or a goal reads a measure.
pub(super) fn follow<'scope>(graph: &Graph<'scope, u64>, planned: &JobPlan) -> Option<Outputs<'scope>> {
    let roots =
        planned.alarms.iter().map(|outlet| outlet.root).chain(planned.scenarios.inputs.iter().copied());
    let mut nodes = planned.plan.under(roots);
    nodes.retain(|&node| matches!(planned.plan.nodes[node].task, Task::Measure(..)));
    nodes.first()?;
    let inputs = nodes.into_iter().map(|node| graph.stream(node)).collect();
    Some(last(
        "Measures",
        inputs,
        |_: &Round| Setting::new(Timer::Measures),
        |setting, parts, out| {
            let round = &parts[0].round;
            let changes = parts.iter().filter_map(|part| part.lanes[0].next_change);
            out.extend(
                setting.set(changes.filter(|&time| time > round.clock.now).min().unwrap_or(NEVER), round),
            );
        },
    ))
}
