//! The timers of formulas with windows: a [delay](super::delays) after a comparison changes.

use std::collections::VecDeque;

use timely::dataflow::StreamVec;
use tracegate_operators::Window;
use tracegate_operators::dataflow::{Part, Round};
use tracegate_operators::kernels::{Chunk, Margin, NEVER};

use super::{Delays, Setting, Timer};
use crate::plan::{NodeId, Obligation, Task};
use crate::runtime::kernels::last;
use crate::runtime::{Graph, Output};

type Notices<'scope> = StreamVec<'scope, u64, (u64, Output)>;

/// What is the same for every trace. The operator's inputs are the comparisons, and then the parts.
struct Rule {
    delays: Delays,
    /// By comparison: whether it is interpolated, and so may wait for a sample.
    is_linear: Vec<bool>,
    /// By part of a property: the window in which it must hold. The conditions of goals have no parts.
    windows: Vec<Window>,
}

struct State {
    setting: Setting,
    /// In order: the instants at which a comparison changed, for as long as they may matter.
    changes: VecDeque<i64>,
    /// By part: its lower bound where that was last settled.
    lowers: Vec<Margin>,
}

pub(super) fn of_property<'scope>(
    graph: &Graph<'scope, u64>,
    index: usize,
    parts: &[Obligation],
) -> Option<Notices<'scope>> {
    let windows = parts.iter().map(|part| part.bounds.window(graph.context.points.get(0))).collect();
    follow(graph, Timer::Property(index), &Vec::from_iter(parts.iter().map(|part| part.node)), windows)
}

pub(super) fn of_conditions<'scope>(graph: &Graph<'scope, u64>, nodes: &[NodeId]) -> Option<Notices<'scope>> {
    follow(graph, Timer::Conditions, nodes, Vec::new())
}

/// There is no operator for formulas that only a sample can change.
fn follow<'scope>(
    graph: &Graph<'scope, u64>,
    timer: Timer,
    roots: &[NodeId],
    windows: Vec<Window>,
) -> Option<Notices<'scope>> {
    let plan = &graph.context.plan;
    let delays = Delays::of(plan, roots, graph.context.points.get(0));
    if delays.longest() == 0 && windows.iter().all(|window| window.from == 0) {
        return None;
    }
    let mut nodes = plan.under(roots.iter().copied());
    nodes.retain(|&id| matches!(plan.nodes[id].task, Task::Test(..) | Task::Linear { .. }));
    let is_linear = nodes.iter().map(|&id| matches!(plan.nodes[id].task, Task::Linear { .. })).collect();
    nodes.extend(&roots[..windows.len()]);

    let lowers = vec![Margin::FALSE; windows.len()];
    let begin = move |_: &Round| State {
        setting: Setting::new(timer),
        changes: VecDeque::new(),
        lowers: lowers.clone(),
    };
    let (inputs, rule) =
        (nodes.iter().map(|&id| graph.stream(id)).collect(), Rule { delays, is_linear, windows });
    Some(last("Timer", inputs, begin, move |state, parts, out| {
        if !parts[0].round.clock.closed {
            let time = state.step(&rule, parts);
            out.extend(state.setting.set(time, &parts[0].round));
        }
    }))
}

impl State {
    /// Takes a round, and gives the next instant at which the formulas may say something new.
    fn step(&mut self, rule: &Rule, parts: &[Part]) -> i64 {
        let (now, (comparisons, parts)) = (parts[0].round.clock.now, parts.split_at(rule.is_linear.len()));
        let comparisons = || comparisons.iter().map(|part| &*part.lanes[0]);
        self.note_changes(comparisons());

        let start = comparisons().map(|chunk| chunk.start).max().unwrap_or(0);
        let open = parts.iter().zip(&mut self.lowers).zip(&rule.windows).map(|((part, lower), window)| {
            let last = window.to.map_or(NEVER, |to| start.saturating_add(to));
            Some(first_open(&part.lanes[0], lower)).filter(|&first| first <= last).unwrap_or(NEVER)
        });
        let open = open.min().unwrap_or(0);
        let read_from = if rule.delays.behind == NEVER { 0 } else { open - rule.delays.behind };
        let from = read_from.max(now + 1 - rule.delays.longest());
        self.changes.drain(..self.changes.partition_point(|&change| change < from));

        let first_from = |time| self.changes.get(self.changes.partition_point(|&it| it < time)).copied();
        let mut next = rule.delays.after_any(now, first_from);
        // These act as changes too: a start, the ends of a window that is placed there, and the
        // instant from which an interpolated comparison waits.
        let ends = rule.windows.iter().flat_map(|window| [Some(window.from), window.to]).flatten().chain([0]);
        for start in comparisons().map(|chunk| chunk.start).chain([0]) {
            next = ends
                .clone()
                .map(|end| rule.delays.after(start.saturating_add(end), now))
                .fold(next, i64::min);
        }
        let linear = comparisons().zip(&rule.is_linear).filter(|(_, is_linear)| **is_linear);
        let waits = linear.map(|(chunk, _)| chunk.settled.lower().through + 1).filter(|&from| from <= now);
        waits.map(|from| rule.delays.after(from, now)).fold(next, i64::min)
    }

    fn note_changes<'a>(&mut self, comparisons: impl Iterator<Item = &'a Chunk>) {
        let bounds = comparisons.flat_map(|chunk| [chunk.settled.lower(), chunk.settled.upper()]);
        let mut new: Vec<_> = bounds.flat_map(|bound| bound.times.iter().copied()).collect();
        // An interpolated comparison may tell of a change that is before the latest.
        if let Some(&first) = new.iter().min() {
            new.extend(self.changes.drain(self.changes.partition_point(|&change| change < first)..));
            new.sort();
            new.dedup();
            self.changes.extend(new);
        }
    }
}

/// The first instant at which a formula may yet turn out false. All before it is settled, or certain
/// to be true. `lower` follows its settled lower bound.
fn first_open(chunk: &Chunk, lower: &mut Margin) -> i64 {
    let (settled, upper) = (chunk.settled.lower(), chunk.settled.upper());
    *lower = settled.last_or(*lower);
    let from = settled.through.min(upper.through).saturating_add(1);
    let Some(mut tail) = chunk.tail().filter(|_| settled.through <= upper.through).map(|tail| tail.lower())
    else {
        return from;
    };
    if !tail.take(from).last_or(*lower).holds() {
        return from;
    }
    tail.values.iter().position(|value| !value.holds()).map_or(NEVER, |position| tail.times[position])
}
