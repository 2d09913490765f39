//! Lets a round pass through a large plan a few nodes at a time.
//!
//! Left alone, timely runs all the comparisons of all properties, then all their windows, and so on.
//! A round then needs room for every node at once. If each node also waits for one a little before
//! it, the first properties are done before the next begin, and their buffers are used again while
//! they are in the cache.

use super::{Block, NodeId, Plan, Task};

/// A plan of no more nodes is not paced.
const FEW: usize = 64;
/// How many nodes before its own a node waits for.
const STRIDE: usize = 8;
/// About how many nodes are under way at once.
const UNDER_WAY: usize = 6 * STRIDE;

impl Plan {
    /// The node that `id` waits for besides its inputs, if it does.
    pub(crate) fn pacer(&self, id: NodeId) -> Option<NodeId> {
        let pacer = id.checked_sub(STRIDE).filter(|&it| it >= self.program.signals.len())?;
        (self.nodes.len() > FEW && self.nodes[id].inputs.iter().all(|&input| input < pacer)).then_some(pacer)
    }

    /// For each node, the lanes in which it gives a step for each sample.
    pub(crate) fn dense_lanes(&self, block: &Block) -> Vec<usize> {
        let mut lanes = Vec::<usize>::new();
        for (id, node) in self.nodes.iter().enumerate() {
            // A threshold's second input only says how to round.
            let read = if let Task::Threshold(_) = node.task { &node.inputs[..1] } else { &node.inputs };
            let follows = read.is_empty() || read.iter().any(|&input| lanes[input] > 0);
            let is_dense = follows && !matches!(node.task, Task::Fold(..) | Task::Pick(_) | Task::Start(_));
            lanes.push(if is_dense { block.lanes(id).points.len() } else { 0 });
        }
        lanes
    }

    /// The lanes of folds that have one value each.
    pub(crate) fn fold_lanes(&self, block: &Block) -> usize {
        let folds = (0..self.nodes.len()).filter(|&id| matches!(self.nodes[id].task, Task::Fold(..)));
        folds.map(|id| block.lanes(id).points.len()).sum()
    }

    /// The most dense lanes that hold a round at once. An explanation may read a node until the last
    /// one above it is done.
    pub(crate) fn lanes_at_once(&self, block: &Block) -> usize {
        let (lanes, count) = (self.dense_lanes(block), self.nodes.len());
        let (mut last_use, mut freed) = (Vec::from_iter(0..count), vec![0; count + UNDER_WAY]);
        // The signals are the lanes of one part.
        last_use[..self.program.signals.len()].fill(count.saturating_sub(1));
        for (id, node) in self.nodes.iter().enumerate().rev() {
            node.inputs.iter().for_each(|&input| last_use[input] = last_use[input].max(last_use[id]));
            freed[last_use[id] + UNDER_WAY] += lanes[id];
        }
        let held = lanes.iter().zip(freed).scan(0, |held, (lanes, freed)| {
            *held = *held + lanes - freed;
            Some(*held)
        });
        if count > FEW { held.max().unwrap_or(0) } else { lanes.iter().sum() }
    }
}
