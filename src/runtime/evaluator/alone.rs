//! An evaluator by itself, for tests that choose its rounds.

use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::task::{Context, Waker};

use timely::WorkerConfig;
use timely::communication::allocator::Allocator;
use timely::worker::Worker;
use tracegate_traces::Event;

use super::{Evaluator, Source};
use crate::Options;
use crate::error::Result;
use crate::runtime::{JobPlan, Notice, TraceResult};

pub(crate) struct Alone {
    worker: Worker,
    evaluator: Evaluator,
    source: Source,
    notices: Receiver<(usize, Notice)>,
}

impl Alone {
    /// It judges at all the plan's points.
    pub(crate) fn new(planned: Arc<JobPlan>, options: &Options) -> Self {
        let mut worker = Worker::new(WorkerConfig::default(), Allocator::Thread(Default::default()), None);
        let (tell, notices) = channel();
        let mut evaluator = worker.dataflow(|scope| Evaluator::new(scope, &planned, options, usize::MAX));
        evaluator.notify = Some(Arc::new(move |trace, notice| drop(tell.send((trace, notice)))));
        let source = evaluator.begin("trace".into(), 0..planned.points.len());
        Self { worker, evaluator, source, notices }
    }

    pub(crate) fn feed(&mut self, event: Event) -> Result<()> {
        self.evaluator.take(self.source, event)
    }

    /// Evaluates what has been fed, and gives the traces that have ended.
    pub(crate) fn settle(&mut self, mut notify: impl FnMut(usize, Notice)) -> Result<Vec<TraceResult>> {
        {
            let mut settled = pin!(self.evaluator.settle());
            while settled.as_mut().poll(&mut Context::from_waker(Waker::noop()))?.is_pending() {
                self.worker.step();
            }
        }
        self.notices.try_iter().for_each(|(trace, notice)| notify(trace, notice));
        Ok(self.evaluator.sources.values_mut().flat_map(|fed| fed.results.drain(..)).collect())
    }
}
