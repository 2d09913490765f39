//! Finds where the parts of a property are false, so that doubts can be weighed against its violations.

use std::collections::VecDeque;

use timely::dataflow::StreamVec;
use tracegate_operators::dataflow::Round;
use tracegate_operators::kernels::{Chunk, NEVER, Violations};
use tracegate_operators::{Span, Time};

use super::kernels::last;
use super::{Graph, Output};
use crate::plan::{NodeId, Obligation};
use crate::runtime::doubts::{Ground, Grounds};

/// So many of a part's first spans are kept, and as many of its latest.
const KEPT: usize = 128;

/// The spans in which one part is false at one point.
struct Found {
    /// Those in what is settled, less those that have ended.
    settled: Violations,
    ended: VecDeque<Span>,
    /// Those after the ended ones, as far as they are certain.
    rest: Vec<Span>,
}

impl Found {
    /// Takes the next chunk, and says whether that changed anything.
    fn step(&mut self, chunk: &Chunk, start: i64, now: i64) -> bool {
        self.settled.step(chunk.settled.upper(), start, now);
        let mut spans = self.settled.spans.clone();
        self.settled.drop_ended();
        spans.truncate(spans.len() - self.settled.spans.len());
        for &span in &spans {
            if self.ended.len() == 2 * KEPT {
                self.ended.remove(KEPT);
            }
            self.ended.push_back(span);
        }
        let mut certain = self.settled.clone();
        if let Some(tail) = chunk.tail() {
            certain.step(tail.upper(), start, now);
        }
        let has_changed = !spans.is_empty() || certain.spans != self.rest;
        self.rest = certain.spans;
        has_changed
    }
}

/// Gives a property's grounds at each point: at the close and, if `is_live`, whenever they change.
pub(super) fn follow<'scope>(
    graph: &Graph<'scope, u64>,
    (property, root): (usize, NodeId),
    obligations: &[Obligation],
    is_live: bool,
) -> StreamVec<'scope, u64, (u64, Output)> {
    let nodes = [root].into_iter().chain(obligations.iter().map(|it| it.node));
    let (context, obligations) = (graph.context.clone(), obligations.to_vec());
    let windows: Vec<_> = obligations.iter().map(|it| it.bounds).collect();
    let begin = move |round: &Round| {
        let block = context.block(round);
        let found = block.points.clone().map(|point| {
            let settled =
                windows.iter().map(|it| Violations::new(it.window(context.points.get(point)), usize::MAX));
            settled.map(|settled| Found { settled, ended: VecDeque::new(), rest: Vec::new() }).collect()
        });
        let found: Vec<Vec<_>> = found.collect();
        (block, found)
    };
    last(
        "Grounds",
        nodes.map(|node| graph.stream(node)).collect(),
        begin,
        move |(block, found), parts, out| {
            let (round, mut has_changed) = (&parts[0].round, false);
            let start = |point| parts[0].lanes[block.lane(root, point)].start;
            for (point, found) in block.points.clone().zip(found.iter_mut()) {
                for ((found, obligation), part) in found.iter_mut().zip(&obligations).zip(&parts[1..]) {
                    let chunk = &part.lanes[block.lane(obligation.node, point)];
                    has_changed |= found.step(chunk, start(point), round.clock.now);
                }
            }
            if round.clock.closed || is_live && has_changed {
                let ground = |(found, obligation): (&Found, &Obligation)| Ground {
                    formula: obligation.formula,
                    bounds: obligation.bounds,
                    spans: found.ended.iter().chain(&found.rest).copied().collect(),
                };
                let grounds = block.points.clone().zip(found.iter()).map(|(point, found)| Grounds {
                    start: Some(start(point)).filter(|&start| start != NEVER).map(Time::from_nanos),
                    parts: found.iter().zip(&obligations).map(ground).collect(),
                });
                out.push((round.key, Output::Grounds(property, grounds.collect())));
            }
        },
    )
}
