//! An operator whose tasks are long.
//!
//! A task is written as an `async fn` that calls [`pause`] after each batch. The worker then runs
//! its other operators, and comes back. No executor is involved: timely's scheduler polls it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use timely::ExchangeData;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::generic::OutputBuilder;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

use super::Reply;

/// One worker's state in a stage. It does one task at a time.
pub(super) trait Stage: 'static {
    type Task: ExchangeData;
    /// A task for the next stage.
    type Next: 'static;

    /// Whether a task must wait until those of all earlier epochs have come. Those of one epoch have
    /// one sender, and so come in order.
    fn is_ordered(_task: &Self::Task) -> bool {
        false
    }

    async fn run(&mut self, task: Self::Task, post: &Post<Self::Next>);
}

/// What a task sends. It leaves in the task's epoch, at the next pause.
pub(super) struct Post<N> {
    next: RefCell<Vec<(usize, N)>>,
    replies: RefCell<Vec<Reply>>,
    has_paused: Cell<bool>,
}

impl<N> Post<N> {
    pub(super) fn send(&self, worker: usize, task: N) {
        self.next.borrow_mut().push((worker, task));
    }

    /// To worker 0.
    pub(super) fn reply(&self, reply: Reply) {
        self.replies.borrow_mut().push(reply);
    }

    /// Pauses, unless the task has done so since the last call. A pause with no round to run costs
    /// about as much as timely's part in one with a round.
    pub(super) async fn keep_pace(&self) {
        if !self.has_paused.take() {
            pause().await;
            self.has_paused.set(false);
        }
    }
}

/// Lets the worker's other operators run.
pub(in crate::runtime) async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Sends each task to the worker that it names. Gives the tasks for the next stage, and the replies.
#[expect(clippy::type_complexity, reason = "they are two streams")]
pub(super) fn stage<'scope, S: Stage>(
    name: &str,
    tasks: StreamVec<'scope, u64, (usize, S::Task)>,
    state: S,
) -> (StreamVec<'scope, u64, (usize, S::Next)>, StreamVec<'scope, u64, Reply>) {
    let scope = tasks.scope();
    let mut builder = OperatorBuilder::new(name.to_owned(), scope);
    let mut input = builder.new_input(tasks, Exchange::new(|(worker, _): &(usize, S::Task)| *worker as u64));
    let ((next, next_stream), (replies, reply_stream)) = (builder.new_output(), builder.new_output());
    let mut next = OutputBuilder::<u64, CapacityContainerBuilder<Vec<(usize, S::Next)>>>::from(next);
    let mut replies = OutputBuilder::<u64, CapacityContainerBuilder<Vec<Reply>>>::from(replies);
    let activator = scope.activator_for(builder.operator_info().address);

    builder.build(move |_| {
        let post = Rc::new(Post {
            next: RefCell::default(),
            replies: RefCell::default(),
            has_paused: Cell::default(),
        });
        // Each task has a capability for each output. The state is either idle or in the running task.
        let (mut waiting, mut ready) = (BTreeMap::<u64, Vec<_>>::new(), VecDeque::new());
        let (mut idle, mut running) = (Some(state), None);
        move |frontiers| {
            input.for_each(|stamp, tasks: &mut Vec<(usize, S::Task)>| {
                for (_, task) in tasks.drain(..) {
                    let held = [0, 1].map(|output| stamp.retain_least(output).expect("a task has an epoch"));
                    match S::is_ordered(&task) {
                        true => waiting.entry(*held[0].time()).or_default().push((held, task)),
                        false => ready.push_back((held, task)),
                    }
                }
            });
            while let Some(epoch) = waiting.first_entry().filter(|it| !frontiers[0].less_than(it.key())) {
                ready.extend(epoch.remove());
            }
            loop {
                if running.is_none() {
                    let Some((held, task)) = ready.pop_front() else { return };
                    let (mut state, post) = (idle.take().expect("no task is running"), post.clone());
                    let future: Pin<Box<dyn Future<Output = S>>> = Box::pin(async move {
                        state.run(task, &post).await;
                        state
                    });
                    running = Some((held, future));
                }
                let Some((held, future)) = &mut running else { return };
                let poll = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                if !post.next.borrow().is_empty() {
                    next.activate().session(&held[0]).give_container(&mut post.next.take());
                }
                if !post.replies.borrow().is_empty() {
                    replies.activate().session(&held[1]).give_container(&mut post.replies.take());
                }
                post.has_paused.set(poll.is_pending());
                let Poll::Ready(state) = poll else { return activator.activate() };
                (idle, running) = (Some(state), None);
            }
        }
    });
    (next_stream, reply_stream)
}
