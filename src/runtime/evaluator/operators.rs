//! What an evaluator adds to a graph of kernels.

use crate::plan::{Purpose, Site};
use crate::runtime::kernels::{Outputs, last};
use crate::runtime::slices::spliced;
use crate::runtime::{Graph, JobPlan, Output, grounds, metrics, properties, scenarios, timers};

/// The operators that give a plan's results.
pub(super) fn operators<'scope>(graph: &Graph<'scope, u64>, planned: &JobPlan) -> Vec<Outputs<'scope>> {
    let sites = &planned.sites;
    let mut outputs = if planned.taps.is_empty() { scenarios::judge(graph, planned) } else { Vec::new() };
    outputs.extend(timers::follow(graph, planned));
    let judged = planned.properties.iter().enumerate();
    outputs.extend(judged.map(|(index, &outlet)| properties::judge(graph, index, outlet, sites)));
    outputs.extend(
        planned.metrics.iter().enumerate().map(|(index, &node)| metrics::measure(graph, index, node)),
    );
    let witnesses = planned.witnesses.iter().cloned().enumerate();
    outputs.extend(witnesses.map(|(index, witness)| properties::explain(graph, index, witness, planned)));
    outputs.extend(planned.obligations.iter().enumerate().map(|(index, parts)| {
        let is_live = planned.purpose == Purpose::Alarm;
        grounds::follow(graph, (index, planned.properties[index].root), parts, is_live)
    }));
    outputs.extend(planned.taps.iter().map(|&node| {
        last(
            "Tap",
            vec![spliced(graph, sites, Site::Greatest(node))],
            |_| (),
            move |(), parts, out| {
                out.push((parts[0].round.key, Output::Tapped(node, parts[0].clone())));
            },
        )
    }));
    outputs
}
