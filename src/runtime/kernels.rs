//! Feeds a graph of kernels from another operator of the same worker, and gathers what it gives.

use std::cell::RefCell;
use std::rc::Rc;

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Concatenate, Operator};
use timely::dataflow::{InputHandleVec, Scope, StreamVec};
use tracegate_operators::dataflow::{Part, Parts, Round, keyed};

use super::Output;
use super::flow::pause;

/// What an operator at the end of a graph gives, beside the key of each trace.
pub(super) type Outputs<'scope> = StreamVec<'scope, u64, (u64, Output)>;

/// As [`keyed`], for an operator at the end of a graph, which must say when it has done a round.
pub(super) fn last<'scope, S: 'static>(
    name: &str,
    inputs: Vec<Parts<'scope, u64>>,
    begin: impl FnMut(&Round) -> S + 'static,
    mut step: impl FnMut(&mut S, &[Part], &mut Vec<(u64, Output)>) + 'static,
) -> Outputs<'scope> {
    keyed(name, inputs, begin, move |state, parts, out| {
        step(state, parts, out);
        out.push((parts[0].round.key, Output::Stepped));
    })
}

/// The ends of one worker's copy of a graph. Its rounds all have the same epoch, since an epoch
/// ends only when every worker has ended it, and no worker should wait for another's rounds.
pub(super) struct Kernels {
    input: InputHandleVec<u64, Part>,
    ends: usize,
    gathered: Rc<RefCell<Gathered>>,
}

#[derive(Default)]
struct Gathered {
    outputs: Vec<(u64, Output)>,
    /// The [`Output::Stepped`] that are still to come.
    awaited: usize,
}

impl Kernels {
    pub(super) fn new<'scope>(
        scope: Scope<'scope, u64>,
        build: impl FnOnce(Parts<'scope, u64>) -> Vec<Outputs<'scope>>,
    ) -> Self {
        let (mut input, gathered) = (InputHandleVec::new(), Rc::<RefCell<Gathered>>::default());
        let (streams, shared) = (build(input.to_stream(scope)), gathered.clone());
        let ends = streams.len();
        scope.concatenate(streams).sink(Pipeline, "Gather", move |(input, _)| {
            let gathered = &mut *shared.borrow_mut();
            input.for_each(|_, batch: &mut Vec<(u64, Output)>| {
                for output in batch.drain(..) {
                    match output.1 {
                        Output::Stepped => gathered.awaited -= 1,
                        _ => gathered.outputs.push(output),
                    }
                }
            });
        });
        Self { input, ends, gathered }
    }

    pub(super) fn send(&mut self, part: Part) {
        self.gathered.borrow_mut().awaited += self.ends;
        self.input.send(part);
    }

    /// Sends a round that is [abandoned](Round::ABANDONED), of which nothing comes.
    pub(super) fn abandon(&mut self, part: Part) {
        self.input.send(part);
        self.input.flush();
    }

    /// All that follows from the rounds so far. Waiting for it bounds memory, and keeps a batch in
    /// the cache from the source to the verdict.
    pub(super) async fn settle(&mut self) -> Vec<(u64, Output)> {
        self.input.flush();
        while self.gathered.borrow().awaited > 0 {
            pause().await;
        }
        std::mem::take(&mut self.gathered.borrow_mut().outputs)
    }
}
