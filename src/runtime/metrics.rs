//! Takes a metric's value at the last instant.

use super::kernels::{Outputs, last};
use super::{Graph, Output};
use crate::plan::NodeId;
use crate::results::MetricResult;
use tracegate_operators::dataflow::Round;

/// Gives the result at each point when the trace closes.
pub(super) fn measure<'scope>(graph: &Graph<'scope, u64>, index: usize, node: NodeId) -> Outputs<'scope> {
    let (context, name) = (graph.context.clone(), graph.context.plan.program.metrics[index].name.clone());
    let begin = move |round: &Round| (context.block(round), Vec::new());
    last("Metric", vec![graph.stream(node)], begin, move |(block, latest), parts, out| {
        let (round, lanes) = (&parts[0].round, &parts[0].lanes);
        latest.resize(lanes.len(), f64::NAN);
        for (latest, lane) in latest.iter_mut().zip(lanes.iter()) {
            *latest = lane.numbers.view().take(round.clock.now).last_or(*latest);
        }
        if round.clock.closed {
            let results =
                block.points.clone().map(|point| MetricResult::new(&name, latest[block.lane(node, point)]));
            out.push((round.key, Output::Metric(index, results.collect())));
        }
    })
}
