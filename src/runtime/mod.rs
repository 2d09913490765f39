//! Runs a plan on timely.
//!
//! Every command runs the one dataflow in [`flow`]. A [`job`] feeds it from files, as its [`layout`]
//! says and through a [`dealer`]; a [`live`] session feeds it from brokers; and [`taps`] follow
//! formulas through it. On each worker, an [`evaluator`] makes [`rounds`] of the rows, sends them along
//! the [`graph`] of kernels to the operators that judge [`properties`] and [`scenarios`], and weighs
//! what they give against the trace's [`doubts`].

mod alarm;
mod announced;
mod arrivals;
pub(crate) mod cluster;
mod confirm;
mod dealer;
mod doubts;
mod evaluator;
pub(crate) mod explain;
mod flow;
mod graph;
mod grounds;
mod job;
mod kernels;
mod layout;
pub(crate) mod live;
mod lookalikes;
mod memory;
mod metrics;
mod order;
mod properties;
mod regroup;
pub(crate) mod release;
mod rescan;
mod result;
mod rounds;
mod scenarios;
pub(crate) mod slices;
mod taps;
pub(crate) mod timers;

use std::collections::BTreeSet;
use std::sync::Arc;

#[cfg(test)]
pub(crate) use evaluator::alone::Alone;
pub(crate) use graph::Graph;
pub(crate) use job::Job;
pub(crate) use properties::LISTED;
pub(crate) use rescan::{Piece, Probe, Reading, rescan};
pub(crate) use result::{TraceResult, of_reading};
pub(crate) use rounds::{Rounds, extend};
pub(crate) use taps::{Decoding, SEVERAL_TRACES, follow};
use tracegate_operators::Time;
use tracegate_operators::goals::State;
use tracegate_traces::Request;

use crate::Explanation;
use crate::plan::{
    Group, Memory, NodeId, Obligation, Outlet, Plan, Planner, Points, Purpose, Scenarios, Site, Witness,
};
use crate::program::Program;
use crate::results::{Findings, MetricResult, PropertyResult, ScenarioResult};
use crate::runtime::doubts::{Atoms, Grounds};

/// What a program needs from a trace.
pub(crate) fn request(program: &Program) -> Request {
    let mut request = Request::default();
    request.signals = program.signals.clone();
    request.prefixes = program.prefixes.clone();
    request.entities = program.entities.clone();
    request.computed = program.computed.clone();
    request
}

/// Gives what the scenarios of a trace, by its number, have seen before its rows are all there.
pub(crate) type Memories = Arc<dyn Fn(usize) -> Option<Memory> + Send + Sync>;

/// A plan for judging a whole program, which all workers share.
pub(crate) struct JobPlan {
    pub(crate) plan: Arc<Plan>,
    pub(crate) points: Arc<Points>,
    /// By property.
    properties: Vec<Outlet>,
    /// By property if the run is live, and otherwise empty.
    alarms: Vec<Outlet>,
    /// By property, unless only verdicts are wanted.
    witnesses: Vec<Arc<Witness>>,
    /// What explanations may keep.
    budget: Arc<explain::Budget>,
    /// By property, if the grounds of violations are wanted.
    obligations: Vec<Vec<Obligation>>,
    scenarios: Arc<Scenarios>,
    memories: Option<Memories>,
    /// By metric.
    metrics: Vec<NodeId>,
    atoms: Arc<Atoms>,
    constants: lookalikes::Constants,
    /// How many of each signal's first samples tell whether a start is late.
    first_samples: usize,
    pub(crate) purpose: Purpose,
    /// If traces are cut in time: what must hear of each slice.
    sites: Vec<Site>,
    /// And the functions of history that explanations read.
    histories: Vec<NodeId>,
    /// The instants, on the trace's own clock, that no summary may reach across.
    seams: Arc<[i64]>,
    /// If the plan judges nothing: the nodes whose chunks go to the caller.
    taps: Vec<NodeId>,
}

impl JobPlan {
    /// [`Purpose::Alarm`] gives all that [`Purpose::Report`] does, and notices besides.
    pub(crate) fn new(program: &Arc<Program>, points: Arc<Points>, purpose: Purpose) -> Self {
        Self::planned(program, points, purpose, false)
    }

    /// The plan of one group in its job, which notes as many first samples as the whole does.
    fn of_group(&self, group: &Group) -> Self {
        let program = Arc::new(group.program(&self.plan.program));
        let own = Self::planned(&program, self.points.clone(), self.purpose, group.reach.is_some());
        Self { first_samples: self.first_samples, ..own }
    }

    fn planned(program: &Arc<Program>, points: Arc<Points>, purpose: Purpose, is_cut: bool) -> Self {
        let mut planner = Planner::new(program.clone(), &points);
        let (mut properties, mut alarms, mut witnesses) = (Vec::new(), Vec::new(), Vec::new());
        let is_explained = matches!(purpose, Purpose::Report | Purpose::Alarm);
        // A property's nodes lie together, so that a round is done with them before it goes on.
        for property in &program.properties {
            let outlet =
                planner.property(property, if is_explained { Purpose::Report } else { Purpose::Verdict });
            properties.push(outlet);
            witnesses.extend(is_explained.then(|| Arc::new(planner.witness(property, outlet))));
            alarms.extend((purpose == Purpose::Alarm).then(|| planner.property(property, purpose)));
        }
        let scenarios = Arc::new(planner.scenarios(is_cut));
        let metrics =
            program.metrics.iter().map(|metric| planner.value(metric.value, &program.settings)).collect();
        let grounded =
            program.properties.iter().filter(|_| matches!(purpose, Purpose::Grounds | Purpose::Alarm));
        let obligations = grounded.map(|p| planner.obligations(p, purpose == Purpose::Alarm)).collect();
        let (plan, mut sites, mut histories) = (planner.finish(), Vec::new(), BTreeSet::new());
        if is_cut {
            sites = Site::all(&plan, &properties, witnesses.iter().map(|it| &**it));
            sites.extend(scenarios.inputs.iter().copied().map(Site::Truth));
            histories.extend(witnesses.iter().flat_map(|witness| witness.histories(program)));
        }
        Self {
            plan: Arc::new(plan),
            points,
            properties,
            alarms,
            witnesses,
            budget: Arc::default(),
            obligations,
            scenarios,
            metrics,
            memories: None,
            atoms: Arc::new(Atoms::of(program)),
            constants: lookalikes::Constants::of(program),
            first_samples: arrivals::Arrivals::needed(program),
            purpose,
            sites,
            histories: Vec::from_iter(histories),
            seams: Arc::default(),
            taps: Vec::new(),
        }
    }

    /// A plan that only gives the chunks of some nodes.
    fn tapping(planner: Planner, points: Arc<Points>, taps: Vec<NodeId>) -> Self {
        let nothing = Self::new(&Arc::default(), points, Purpose::Verdict);
        let mut plan = planner.finish();
        let read = plan.under(taps.iter().copied());
        plan.reads = (0..plan.reads.len()).map(|signal| read.binary_search(&signal).is_ok()).collect();
        Self { plan: Arc::new(plan), taps, ..nothing }
    }
}

/// What leaves the dataflow, beside the key of its trace.
#[derive(Clone, Debug)]
enum Output {
    /// At the close: a property's position in the program, and its result at each point of the block.
    Property(usize, Vec<PropertyResult>),
    /// The same for a scenario.
    Scenario(usize, Vec<ScenarioResult>),
    /// And for a metric.
    Metric(usize, Vec<MetricResult>),
    /// At the close, if there is one point: a property's position, and why it has its result.
    Explanation(usize, Box<Explanation>),
    /// A property's position, and what its violation can rest on at each point.
    Grounds(usize, Vec<Grounds>),
    Notice(Notice),
    /// At the close of a slice: a site's position, and what it has found.
    Summary(usize, slices::Summary),
    /// In a slice: the position of a function of history, and when it has been unknown.
    Lapses(usize, slices::Lapses),
    /// A tap's node, and its next part.
    Tapped(NodeId, tracegate_operators::dataflow::Part),
    /// An operator at the end of the graph has done a round.
    Stepped,
}

/// Something that has become certain in a live run. Times count from the trace's first instant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    /// A property, by its position in the program, is false from `time`.
    Violation { property: usize, time: Time, why: Arc<Explanation> },
    /// The property is `G p`, and `p` is true at `time`, having been false or unknown. It may be told again.
    Holds { property: usize, time: Time },
    /// The property is `G p`, and this is the least robustness of `p` so far.
    Margin { property: usize, least: f64 },
    /// The trace has closed.
    Closed(Box<Findings>),
    /// Just before that, if it is wanted: what its scenarios have seen.
    Saw(Box<Memory>),
    /// A goal has a new state. `path` has its position among the scenario's goals, anti-goals and
    /// fatal goals taken together, and then among the children or rounds at each level.
    Goal { scenario: usize, path: Vec<usize>, name: String, state: State, time: Time, reason: String },
    /// A scenario has ended, and its verdict is certain.
    ScenarioEnded { scenario: usize, result: ScenarioResult },
    /// A scenario has ended with a passing score, but only the close may tell whether all that it
    /// watches was in sight. [`Notice::ScenarioEnded`] follows by then.
    ScenarioOver { scenario: usize },
    /// The violation that was announced for `time` rests on data that has come into doubt.
    ViolationWithdrawn { property: usize, time: Time, reason: String },
    /// So does the verdict with which a scenario was announced to have ended.
    ScenarioWithdrawn { scenario: usize, reason: String },
    /// In a fleet: a timer is set to this instant on the trace's own clock, or is stopped.
    Timer(timers::Timer, Option<i64>),
}
