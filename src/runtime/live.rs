//! Judges traces whose events are pushed in as they happen.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use tracegate_traces::Event;

use super::{Evaluator, JobPlan, Notice, STACK, TraceResult};
use crate::Options;
use crate::error::{Error, Result};
use crate::plan::{Points, Purpose};
use crate::program::Program;

/// How many events may wait for a worker, and so how many share an epoch.
const WAITING: usize = 256;

/// What errors call a live trace.
const NAME: &str = "the live trace";

/// Is told of each notice, with the number of its trace, on a worker's thread. A trace's notices
/// come in order.
pub(crate) type Notify = Arc<dyn Fn(usize, Notice) + Send + Sync>;

/// The workers of a live run. Traces are dealt out among them by number.
pub(crate) struct Session {
    queues: Vec<SyncSender<Event>>,
    workers: Vec<JoinHandle<Result<Vec<TraceResult>>>>,
}

impl Session {
    /// Judges `program` at its parameters' own values, which must be valid.
    pub(crate) fn start(program: &Arc<Program>, workers: usize, notify: Notify) -> Result<Self> {
        let planned =
            Arc::new(JobPlan::new(program, Arc::new(Points::single(&program.point())), Purpose::Alarm));
        let mut session = Self { queues: Vec::new(), workers: Vec::new() };
        for _ in 0..workers {
            let ((queue, events), planned, notify) = (sync_channel(WAITING), planned.clone(), notify.clone());
            let worker = thread::Builder::new().name("worker".into()).stack_size(STACK);
            let worker = worker.spawn(move || work(planned, &events, &*notify));
            session
                .workers
                .push(worker.map_err(|error| Error::Invalid(format!("cannot start a worker: {error}")))?);
            session.queues.push(queue);
        }
        Ok(session)
    }

    /// Waits while the trace's worker is behind. After an error the session is of no more use.
    pub(crate) fn feed(&mut self, event: Event) -> Result<()> {
        let trace = event.trace();
        if self.queues[trace % self.queues.len()].send(event).is_err() {
            Self { queues: std::mem::take(&mut self.queues), workers: std::mem::take(&mut self.workers) }
                .finish()?;
        }
        Ok(())
    }

    /// Waits for all that has been fed, and gives the traces that have ended, in order.
    pub(crate) fn finish(self) -> Result<Vec<TraceResult>> {
        drop(self.queues);
        let mut judged = Vec::new();
        for worker in self.workers {
            judged.extend(worker.join().map_err(|panic| Error::of_panic(&*panic))??);
        }
        judged.sort_by_key(|judged| judged.trace);
        Ok(judged)
    }
}

fn work(
    planned: Arc<JobPlan>,
    events: &Receiver<Event>,
    notify: &dyn Fn(usize, Notice),
) -> Result<Vec<TraceResult>> {
    let (mut judge, mut judged) = (Evaluator::new(planned, 1, &Options::default()), Vec::new());
    while let Ok(first) = events.recv() {
        for event in [first].into_iter().chain(events.try_iter().take(WAITING)) {
            judge.feed(NAME, event)?;
        }
        judged.extend(judge.settle(NAME, notify)?);
    }
    Ok(judged)
}
