//! When a silent key of a live fleet next needs the clock.
//!
//! With no new sample, time alone can still decide something: a window closes, a sample goes stale,
//! a goal runs out. After each round, every such cause sets a [`Timer`] to the earliest instant at
//! which it may give a notice. The [`Queue`] holds the timers of all keys, and a tick makes a row
//! only for the keys whose timer has come.
//!
//! A timer may be early, which costs a round. It must not be late, or a notice would be. Results do
//! not depend on timers at all, since every trace runs to the end of its run.

mod delays;
mod formulas;
mod measures;
mod queue;
mod staleness;

pub(super) use delays::Delays;
pub(crate) use queue::Queue;
use timely::dataflow::StreamVec;
use tracegate_operators::dataflow::Round;
use tracegate_operators::kernels::NEVER;
use tracegate_traces::Entity;

use super::{Graph, JobPlan, Notice, Output};
use crate::plan::Purpose;

/// What may give a notice as time passes. A trace has at most one timer for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Timer {
    /// The windows of the property at this position.
    Property(usize),
    /// The windows in the conditions of goals.
    Conditions,
    /// The durations and deadlines of goals.
    Goals,
    /// The windows of measures.
    Measures,
    /// `stale_after`.
    Staleness,
    /// A violation may outlast a doubt, or a doubt may spread to it.
    Doubts,
}

/// Whether any topic has a placeholder.
pub(crate) fn is_fleet(entities: &[Entity]) -> bool {
    let mut topics = entities.iter().flat_map(|entity| &entity.topic);
    topics.any(|topic| topic.split_once('{').is_some_and(|(_, rest)| rest.contains('}')))
}

/// A lone trace gets every tick, and so needs none.
pub(super) fn are_wanted(planned: &JobPlan) -> bool {
    planned.purpose == Purpose::Alarm && is_fleet(&planned.plan.program.entities)
}

/// The timers of formulas and of staleness. Goals and doubts set their own.
pub(super) fn follow<'scope>(
    graph: &Graph<'scope, u64>,
    planned: &JobPlan,
) -> Vec<StreamVec<'scope, u64, (u64, Output)>> {
    if !are_wanted(planned) {
        return Vec::new();
    }
    let properties = planned.obligations.iter().enumerate();
    let properties = properties.filter_map(|(index, parts)| formulas::of_property(graph, index, parts));
    let conditions = formulas::of_conditions(graph, &planned.scenarios.inputs);
    properties
        .chain(conditions)
        .chain(measures::follow(graph, planned))
        .chain(staleness::follow(graph))
        .collect()
}

/// What a timer of one trace was last set to, counted from the trace's first instant.
pub(super) struct Setting {
    timer: Timer,
    time: i64,
}

impl Setting {
    pub(super) fn new(timer: Timer) -> Self {
        Self { timer, time: NEVER }
    }

    /// Sets it to an instant after the round, or to [`NEVER`], and gives a notice if that is a change.
    /// A timer that has come always changes, as the round that it brings is not before it.
    pub(super) fn set(&mut self, time: i64, round: &Round) -> Option<(u64, Output)> {
        let is_new = std::mem::replace(&mut self.time, time) != time && !round.clock.closed;
        let time = (time != NEVER).then(|| round.origin.saturating_add(time));
        is_new.then_some((round.key, Output::Notice(Notice::Timer(self.timer, time))))
    }
}
