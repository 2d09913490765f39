//! Makes a timely operator of each node of a plan.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use timely::progress::Timestamp;

use tracegate_operators::dataflow::{Lane, Parts, Round, closing_lanes, weighed_lanes};
use tracegate_operators::kernels::Op;

use super::memory::Held;
use crate::plan::{Block, NodeId, Plan, Points, Site, Stepping, Task};

/// What an operator needs to set up its state for a trace.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) plan: Arc<Plan>,
    pub(crate) points: Arc<Points>,
    /// By node.
    pub(super) held: Rc<[Held]>,
    /// A worker seldom changes from one block to another.
    latest: Rc<RefCell<Option<Rc<Block>>>>,
}

impl Context {
    /// The points at which a round is evaluated.
    pub(crate) fn block(&self, round: &Round) -> Rc<Block> {
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|block| block.points != round.points);
        latest
            .get_or_insert_with(|| Rc::new(Block::new(&self.plan, &self.points, round.points.clone())))
            .clone()
    }
}

/// A plan in a dataflow.
pub(crate) struct Graph<'scope, T: Timestamp> {
    pub(crate) context: Context,
    /// The rounds, with a lane for each signal.
    pub(crate) source: Parts<'scope, T>,
    streams: Vec<Parts<'scope, T>>,
}

impl<'scope, T: Timestamp> Graph<'scope, T> {
    pub(crate) fn new(
        source: Parts<'scope, T>,
        plan: Arc<Plan>,
        points: Arc<Points>,
        sites: &[Site],
        stepping: &[Stepping],
    ) -> Self {
        let held = plan.nodes.iter().map(|_| Held::default()).collect();
        let context = Context { plan: plan.clone(), points, held, latest: Rc::default() };
        let mut graph = Self { context, source, streams: Vec::new() };
        for (id, node) in plan.nodes.iter().enumerate() {
            let stream = match (&node.task, stepping[id]) {
                (Task::Signal(_), _) | (_, Stepping::Never) => graph.source.clone(),
                (_, stepping) => graph.operator(id, sites, stepping),
            };
            graph.streams.push(stream);
        }
        graph
    }

    /// A node's output. [`Block::lane`] says which of its lanes serves a point.
    pub(crate) fn stream(&self, node: NodeId) -> Parts<'scope, T> {
        self.streams[node].clone()
    }

    fn operator(&self, id: NodeId, sites: &[Site], stepping: Stepping) -> Parts<'scope, T> {
        let (context, node) = (self.context.clone(), &self.context.plan.nodes[id]);
        let mut inputs: Vec<_> = node.inputs.iter().map(|&input| self.stream(input)).collect();
        if inputs.is_empty() {
            // A constant still needs the clock.
            inputs.push(self.source.clone());
        }
        inputs.extend(context.plan.pacer(id).map(|pacer| self.stream(pacer)));
        let held = context.held.clone();
        let weigh = move |before, now| held[id].change(before, now);
        let begin = move |round: &Round| {
            let (block, Context { plan, points, .. }) = (context.block(round), &context);
            let lane = |(op, &point): (Op, &usize)| Lane {
                kernel: op.kernel(),
                reads: plan.nodes[id]
                    .inputs
                    .iter()
                    .map(|&input| block.lane(input, point))
                    .enumerate()
                    .collect(),
            };
            plan.bind_lanes(id, &block, points).into_iter().zip(&block.lanes(id).points).map(lane).collect()
        };
        let (name, reader) = (format!("Node{id}"), sites.iter().position(|&site| site == Site::Fold(id)));
        match stepping {
            Stepping::AtClose => closing_lanes(&name, inputs, begin),
            _ => weighed_lanes(&name, inputs, reader, weigh, begin),
        }
    }
}
