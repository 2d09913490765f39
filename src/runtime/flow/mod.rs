//! The one timely dataflow that every command runs, over all the workers of all the processes.
//!
//! ```text
//! worker 0 ──► Read ──► Abridge ──► Evaluate ──► worker 0
//!     └────────────────────┴───────────┘
//! ```
//!
//! Every arrow is an exchange. Worker 0 deals out tasks, each in an epoch of its own. [`abridge`] decodes
//! a slice of an input and judges its interior, and [`evaluate`] takes the slices of a trace in order, as
//! the frontier passes their epochs. An input that has no slices comes by way of [`read`]. A small input
//! goes straight to the last stage, and so does live data. In a sweep, worker 0 enters each result in a
//! [`Scoreboard`], which all the workers count.

mod abridge;
mod crew;
mod evaluate;
mod messages;
mod read;
mod stage;
mod whole;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub(super) use crew::Crew;
use foldhash::HashSet;
pub(super) use messages::{Abridge, Again, Ranked, Read, Reply, Seat, Ticket, Work};
pub(super) use stage::pause;
use stage::stage;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Concat, Concatenate, Operator, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;
use tracegate_operators::scoreboard::Scoreboard;
use tracegate_traces::{Event, Input, Keys, Reader, Request};

use super::JobPlan;
use super::evaluator::Taps;
use super::layout::Layout;
use super::live::Notify;
use crate::error::Result;
use crate::{Options, ReadOptions};

/// What all the workers of a process know of a job.
pub(super) struct Shared {
    pub(super) planned: Arc<JobPlan>,
    /// For the second reading of a trace with doubts.
    pub(super) grounds: Option<Arc<JobPlan>>,
    /// One for each of the layout's groups.
    pub(super) groups: Vec<Arc<JobPlan>>,
    pub(super) layout: Layout,
    pub(super) inputs: Vec<Input>,
    pub(super) reading: ReadOptions,
    pub(super) request: Request,
    pub(super) options: Options,
    /// The traces that are wanted, if not all are.
    pub(super) only: Option<HashSet<usize>>,
    pub(super) notify: Option<Notify>,
    pub(super) is_scored: bool,
}

impl Shared {
    pub(super) fn input(&self, unit: usize) -> &Input {
        &self.inputs[unit / self.layout.blocks]
    }

    pub(super) fn request(&self, keys: Keys) -> Request {
        let mut request = self.request.clone();
        // What has gone to a tap cannot be taken back, so its traces never end early.
        request.keys = if self.planned.taps.is_empty() { keys } else { Keys::Together };
        request
    }

    fn open(&self, unit: usize, keys: Keys) -> Result<Reader> {
        Ok(tracegate_traces::open(self.input(unit), &self.reading, &self.request(keys))?)
    }

    fn wants(&self, event: &Event) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&event.trace()))
    }
}

/// Where worker 0 meets the dataflow. Each task goes with the worker that it is for.
pub(super) struct Ends {
    pub(super) reads: InputHandleVec<u64, (usize, Read)>,
    pub(super) slices: InputHandleVec<u64, (usize, Abridge)>,
    pub(super) works: InputHandleVec<u64, (usize, Work)>,
    pub(super) replies: Rc<RefCell<Vec<Reply>>>,
    /// Passes an epoch once all the replies to its tasks have come.
    pub(super) probe: ProbeHandle<u64>,
    pub(super) taps: Taps,
    pub(super) scoreboard: Option<Scoreboard>,
}

impl Ends {
    /// Ends the current epoch, and gives it.
    pub(super) fn end_epoch(&mut self) -> u64 {
        let epoch = *self.works.time();
        self.reads.advance_to(epoch + 1);
        self.slices.advance_to(epoch + 1);
        self.works.advance_to(epoch + 1);
        epoch
    }
}

fn build(worker: &mut Worker, shared: &Arc<Shared>) -> Ends {
    let (mut reads, mut slices, mut works) =
        (InputHandleVec::new(), InputHandleVec::new(), InputHandleVec::new());
    let (replies, taps) = (Rc::<RefCell<Vec<Reply>>>::default(), Taps::default());
    let (index, inbox, probe) = (worker.index(), replies.clone(), ProbeHandle::new());
    let scoreboard = worker.dataflow(|scope| {
        // The kernels come first, so that one step of the worker runs them and then their stage.
        let (abridging, evaluating) = (
            abridge::Abridging::new(scope, shared, index),
            evaluate::Evaluating::new(scope, shared, index, &taps),
        );
        let (stretches, of_reading) = stage("Read", reads.to_stream(scope), read::Reading::new(shared));
        let (pieces, of_abridging) = stage("Abridge", stretches.concat(slices.to_stream(scope)), abridging);
        let (_, of_evaluating) = stage("Evaluate", pieces.concat(works.to_stream(scope)), evaluating);
        scope
            .concatenate([of_reading, of_abridging, of_evaluating])
            .unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(
                Exchange::new(|_: &Reply| 0),
                "Merge",
                |_, _| {
                    move |input, _| {
                        input.for_each(|_, batch: &mut Vec<Reply>| inbox.borrow_mut().append(batch))
                    }
                },
            )
            .probe_with(&probe);
        shared.is_scored.then(|| Scoreboard::new(scope))
    });
    Ends { reads, slices, works, replies, probe, taps, scoreboard }
}
