//! Judges a property from the nodes of its [`Outlet`].

use std::borrow::Cow;
use std::sync::Arc;

use timely::dataflow::StreamVec;
use tracegate_operators::dataflow::{Part, Round};
use tracegate_operators::kernels::{Bounds, Chunk, Interval, NEVER, Violations};
use tracegate_operators::{Interpolation, Time, Truth, Verdict};

use super::alarm::Alarm;
use super::kernels::last;
use super::slices::{Followed, Spliced};
use super::{Graph, JobPlan, Output};
use crate::plan::{Outlet, Site, Witness};
use crate::program::Program;
use crate::results::{self, PropertyResult};
use crate::runtime::explain::{Crowd, Tracker};

/// How many violations are listed.
pub(crate) const LISTED: usize = 100;

fn inputs<'scope>(graph: &Graph<'scope, u64>, outlet: Outlet) -> Vec<StreamVec<'scope, u64, Part>> {
    [outlet.root].into_iter().chain(outlet.operand.map(|(_, p)| p)).map(|node| graph.stream(node)).collect()
}

/// Gives the result at each point when the trace closes.
pub(super) fn judge<'scope>(
    graph: &Graph<'scope, u64>,
    index: usize,
    outlet: Outlet,
    sites: &[Site],
) -> StreamVec<'scope, u64, (u64, Output)> {
    let (context, program) = (graph.context.clone(), graph.context.plan.program.clone());
    let unbounded = outlet.operand.filter(|(bounds, _)| bounds.to.is_none());
    let spliced = unbounded.and_then(|(_, p)| Spliced::new(sites, Site::Violations(p)));
    let begin = move |round: &_| {
        let block = context.block(round);
        let count = |(bounds, _): (crate::program::Bounds, _)| {
            block
                .points
                .clone()
                .map(|point| Violations::new(bounds.window(context.points.get(point)), LISTED))
                .collect()
        };
        let violations: Vec<_> = outlet.operand.map_or_else(Vec::new, count);
        (block, violations, spliced.clone())
    };
    last("Property", inputs(graph, outlet), begin, move |(block, violations, spliced), parts, out| {
        let round = &parts[0].round;
        if let Some((_, p)) = outlet.operand {
            for (point, violations) in block.points.clone().zip(violations.iter_mut()) {
                let p = &*parts[1].lanes[block.lane(p, point)];
                let p = spliced.as_mut().map_or(Cow::Borrowed(p), |spliced| spliced.step(round, p));
                violations.step(p.settled.upper(), p.start, round.clock.now);
            }
        }
        if round.clock.closed {
            violations
                .iter_mut()
                .zip(spliced)
                .for_each(|(violations, spliced)| violations.count += spliced.unlisted);
            let mut violations = violations.drain(..);
            let results = block.points.clone().map(|point| {
                let root = &parts[0].lanes[block.lane(outlet.root, point)];
                result(&program, index, root, round, violations.next())
            });
            out.push((round.key, Output::Property(index, results.collect())));
        }
    })
}

/// Gives the explanation when the trace closes and, in a live run, the property's notices. There is
/// one point.
pub(super) fn explain<'scope>(
    graph: &Graph<'scope, u64>,
    index: usize,
    witness: Arc<Witness>,
    planned: &JobPlan,
) -> StreamVec<'scope, u64, (u64, Output)> {
    let (slots, alarmed) = (witness.nodes.len(), planned.alarms.get(index));
    let eager = alarmed.map(|outlet| outlet.operand.map_or(outlet.root, |(_, p)| p));
    let inputs = witness.nodes.iter().chain(&eager).map(|&node| graph.stream(node)).collect();
    let (program, crowd) = (planned.plan.program.clone(), Crowd::new(&planned.budget));
    let followed = Followed::new(&planned.plan, &planned.sites, &witness);
    let window = |outlet: &Outlet| outlet.operand.map(|(bounds, _)| bounds.window(planned.points.get(0)));
    let alarm = alarmed.map(|outlet| Alarm::new(index, window(outlet)));
    let texts = alarmed.map_or_else(Vec::new, |_| planned.plan.symbols.texts());
    last(
        "Explanation",
        inputs,
        move |_| (Tracker::new(&program, index, &witness, &crowd).following(followed.clone()), alarm.clone()),
        move |(tracker, alarm), parts, out| {
            let round = &parts[0].round;
            tracker.take(&parts[..slots]);
            if let Some(alarm) = alarm {
                let notices = alarm.step(&parts[slots].lanes[0], round.clock.now, tracker, &texts);
                out.extend(notices.into_iter().map(|notice| (round.key, Output::Notice(notice))));
            }
            out.extend(
                tracker.end_round(round).map(|it| (round.key, Output::Explanation(index, Box::new(it)))),
            );
        },
    )
}

/// A root's value at the first instant and at its start.
pub(super) fn judged(bounds: &Bounds, start: i64) -> [Interval; 2] {
    [0, if start == NEVER { 0 } else { start }].map(|time| bounds.at(time, Interval::UNKNOWN))
}

fn result(
    program: &Program,
    index: usize,
    root: &Chunk,
    round: &Round,
    violations: Option<Violations>,
) -> PropertyResult {
    let property = &program.properties[index];
    let is_late = || program.starts_late(property, root.start, round.clock.now, &round.firsts);
    let [first, at_start] = judged(&root.settled, root.start);
    let verdict = match (first.truth(), at_start.truth()) {
        (Truth::False, _) | (_, Truth::False) => Verdict::Violated,
        (_, Truth::Unknown) => Verdict::Inconclusive,
        (Truth::Unknown, _) if is_late() => Verdict::Inconclusive,
        _ => Verdict::Satisfied,
    };
    let (mut robustness, cap) = (at_start.robustness(), first.robustness().upper);
    (robustness.lower, robustness.upper) = (robustness.lower.min(cap), robustness.upper.min(cap));
    PropertyResult {
        name: property.name.clone(),
        verdict,
        start: (root.start != NEVER).then(|| Time::from_nanos(root.start)),
        robustness: (property.settings.interpolation == Interpolation::Hold).then_some(robustness),
        violations: violations.map(|found| results::Violations { count: found.count, spans: found.spans }),
        explanation: None,
        doubts: Vec::new(),
    }
}
