//! Runs a plan on timely.
//!
//! A trace stays on the worker that reads it, and only verdicts leave. So each worker is a timely
//! worker with no peers, which waits for nobody, and whose panic holds nobody up.
//!
//! Rows go through [`ingest`] into the [`driver`], along the [`graph`] of kernels, and into the
//! operators that judge [`properties`] and [`scenarios`]. A [`judge`] gathers what they give. The
//! [`pool`] feeds judges from files, and a [`live`] session from brokers.

mod announced;
mod arrivals;
pub(crate) mod cluster;
mod confirm;
mod doubts;
mod driver;
mod evaluator;
pub(crate) mod explain;
mod graph;
mod grounds;
pub(crate) mod live;
mod lookalikes;
mod memory;
mod order;
mod plugin;
mod pool;
mod properties;
pub(crate) mod release;
mod rescan;
mod result;
mod rounds;
mod scenarios;
mod series;
pub(crate) mod timers;
mod worker;

use std::sync::Arc;

pub(crate) use evaluator::Evaluator;
pub(crate) use graph::Graph;
pub use plugin::Compiled;
pub(crate) use pool::Job;
pub(crate) use rescan::{Piece, Probe, Reading, rescan};
pub(crate) use result::{TraceResult, of_reading};
pub(crate) use rounds::{Rounds, extend};
pub(crate) use series::{SEVERAL_TRACES, follow};
use tracegate_operators::Time;
use tracegate_operators::goals::State;
use tracegate_traces::Request;

use crate::Explanation;
use crate::plan::{Obligation, Outlet, Plan, Planner, Points, Purpose, Scenarios, Witness};
use crate::program::Program;
use crate::results::{PropertyResult, ScenarioResult};
use crate::runtime::doubts::{Atoms, Grounds};

/// The stack of a worker. The naive evaluator recurses as deep as a formula or a goal nests.
const STACK: usize = 64 << 20;

/// What a program needs from a trace.
pub(crate) fn request(program: &Program) -> Request {
    let mut request = Request::default();
    request.signals = program.signals.clone();
    request.prefixes = program.prefixes.clone();
    request.entities = program.entities.clone();
    request
}

/// A plan for judging a whole program, which all workers share.
#[derive(Debug)]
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
    atoms: Arc<Atoms>,
    constants: lookalikes::Constants,
    /// How many of each signal's first samples tell whether a start is late.
    first_samples: usize,
    pub(crate) purpose: Purpose,
}

impl JobPlan {
    /// [`Purpose::Alarm`] gives all that [`Purpose::Report`] does, and notices besides.
    pub(crate) fn new(program: &Arc<Program>, points: Arc<Points>, purpose: Purpose) -> Self {
        let mut planner = Planner::new(program.clone(), &points);
        let mut outlets = |purpose| program.properties.iter().map(|p| planner.property(p, purpose)).collect();
        let (properties, alarms): (Vec<_>, _) = match purpose {
            Purpose::Alarm => (outlets(Purpose::Report), outlets(purpose)),
            Purpose::Grounds => (outlets(Purpose::Verdict), Vec::new()),
            _ => (outlets(purpose), Vec::new()),
        };
        let explained = program
            .properties
            .iter()
            .zip(&properties)
            .filter(|_| matches!(purpose, Purpose::Report | Purpose::Alarm));
        let witnesses = explained.map(|(p, &outlet)| Arc::new(planner.witness(p, outlet))).collect();
        let scenarios = Arc::new(planner.scenarios());
        let grounded =
            program.properties.iter().filter(|_| matches!(purpose, Purpose::Grounds | Purpose::Alarm));
        let obligations = grounded.map(|p| planner.obligations(p, purpose == Purpose::Alarm)).collect();
        Self {
            plan: Arc::new(planner.finish()),
            points,
            properties,
            alarms,
            witnesses,
            budget: Arc::default(),
            obligations,
            scenarios,
            atoms: Arc::new(Atoms::of(program)),
            constants: lookalikes::Constants::of(program),
            first_samples: arrivals::Arrivals::needed(program),
            purpose,
        }
    }
}

/// What leaves the dataflow, beside the key of its trace.
#[derive(Clone, Debug)]
enum Output {
    /// At the close: a property's position in the program, and its result at each point of the block.
    Property(usize, Vec<PropertyResult>),
    /// The same for a scenario.
    Scenario(usize, Vec<ScenarioResult>),
    /// At the close, if there is one point: a property's position, and why it has its result.
    Explanation(usize, Box<Explanation>),
    /// A property's position, and what its violation can rest on at each point.
    Grounds(usize, Vec<Grounds>),
    Notice(Notice),
}

/// Something that has become certain in a live run. Times count from the trace's first instant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    /// A property, by its position in the program, is false from `time`.
    Violation { property: usize, time: Time },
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
