//! Pushes rounds through a dataflow on the calling thread.

use std::cell::RefCell;
use std::rc::Rc;

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Concatenate, Operator, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle, StreamVec};
use timely::worker::Worker;
use tracegate_operators::dataflow::{Part, Parts, lone_worker};

/// A timely worker with one dataflow, whose outputs are `D`s.
pub(super) struct Driver<D> {
    input: InputHandleVec<u64, Part>,
    probe: ProbeHandle<u64>,
    worker: Worker,
    outputs: Rc<RefCell<Vec<D>>>,
}

impl<D: Clone + 'static> Driver<D> {
    pub(super) fn new(
        build: impl for<'scope> FnOnce(Parts<'scope, u64>) -> Vec<StreamVec<'scope, u64, D>>,
    ) -> Self {
        let mut worker = lone_worker();
        let (mut input, probe) = (InputHandleVec::new(), ProbeHandle::new());
        let outputs = Rc::new(RefCell::new(Vec::new()));
        let gathered = outputs.clone();
        worker.dataflow(|scope| {
            let results = scope.concatenate(build(input.to_stream(scope)));
            results.probe_with(&probe).sink(Pipeline, "Gather", move |(input, _)| {
                input.for_each(|_, batch: &mut Vec<D>| gathered.borrow_mut().append(batch));
            });
        });
        Self { input, probe, worker, outputs }
    }

    pub(super) fn send(&mut self, part: Part) {
        self.input.send(part);
    }

    /// Ends the epoch, and gives all that follows from the rounds so far. With one epoch in flight,
    /// memory is bounded and a batch stays in the cache from the source to the verdict.
    pub(super) fn settle(&mut self) -> Vec<D> {
        let next = self.input.time() + 1;
        self.input.advance_to(next);
        self.worker.step_while(|| self.probe.less_than(&next));
        self.outputs.take()
    }
}
