//! Judges traces whose events are pushed in as they happen.

use std::sync::Arc;
use std::time::Duration;

use tracegate_traces::Event;

use super::flow::{Crew, Reply, Shared, Work};
use super::job::PATIENCE;
use super::layout::Layout;
use super::{JobPlan, Memories, Notice, TraceResult};
use crate::error::Result;
use crate::plan::{Points, Purpose};
use crate::program::Program;
use crate::{Options, ReadOptions};

/// How many events go to a worker together, and how many may wait for it.
const TOGETHER: usize = 256;
const WAITING: usize = 2 * TOGETHER;

/// Is told of each notice, with the number of its trace, on a worker's thread. A trace's notices
/// come in order.
pub(crate) type Notify = Arc<dyn Fn(usize, Notice) + Send + Sync>;

/// The dataflow of a live run, whose worker 0 is the calling thread. That one judges nothing, and
/// traces are exchanged among the others by number.
///
/// All events have one epoch. They come from one worker, so they stay in order, and ending an epoch
/// would wake every worker for each message.
pub(crate) struct Session {
    crew: Crew,
    /// By worker, from 1: the events that have not been sent, and how many it has yet to judge.
    queues: Vec<(Vec<Event>, usize)>,
    /// From the workers that have ended.
    results: Vec<Vec<TraceResult>>,
}

impl Session {
    /// Judges `program` at its parameters' own values, which must be valid.
    pub(crate) fn start(
        program: &Arc<Program>,
        workers: usize,
        (cross_check, memories): (bool, Option<Memories>),
        notify: Notify,
    ) -> Result<Self> {
        let points = Arc::new(Points::single(&program.point()));
        let options = Options { cross_check, ..Options::default() };
        let shared = Shared {
            planned: Arc::new(JobPlan { memories, ..JobPlan::new(program, points, Purpose::Alarm) }),
            grounds: None,
            groups: Vec::new(),
            layout: Layout::plain(Vec::new(), &options),
            inputs: Vec::new(),
            reading: ReadOptions::default(),
            request: super::request(program),
            only: None,
            notify: Some(notify),
            is_scored: false,
            options,
        };
        let crew = Crew::local(&Arc::new(shared), 1 + workers)?;
        Ok(Self { crew, queues: vec![(Vec::new(), 0); workers], results: Vec::new() })
    }

    /// Nothing need come of the event before [`Self::flush`]. After an error the session is of no more use.
    pub(crate) fn feed(&mut self, event: Event) -> Result<()> {
        let queue = event.trace() % self.queues.len();
        self.queues[queue].0.push(event);
        if self.queues[queue].0.len() < TOGETHER { Ok(()) } else { self.flush() }
    }

    /// Sends the events on, and waits while a worker is far behind.
    pub(crate) fn flush(&mut self) -> Result<()> {
        let works = &mut self.crew.ends().works;
        for (queue, (events, waiting)) in
            self.queues.iter_mut().enumerate().filter(|(_, it)| !it.0.is_empty())
        {
            *waiting += events.len();
            works.send((1 + queue, Work::Live(std::mem::take(events))));
        }
        works.flush();
        self.step(Duration::ZERO)?;
        while self.queues.iter().any(|(_, waiting)| *waiting > WAITING) {
            self.step(PATIENCE)?;
        }
        Ok(())
    }

    /// Waits until every notice has been given that follows from what has been fed.
    pub(crate) fn drain(&mut self) -> Result<()> {
        self.flush()?;
        while self.queues.iter().any(|(_, waiting)| *waiting > 0) {
            self.step(PATIENCE)?;
        }
        Ok(())
    }

    fn step(&mut self, patience: Duration) -> Result<()> {
        self.crew.step(patience)?;
        for reply in self.crew.ends().replies.take() {
            match reply {
                Reply::Free(worker, events) => self.queues[worker - 1].1 -= events,
                Reply::Judged(_, results, _) => self.results.push(results),
                Reply::Failed(_, _, error) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Waits for all that has been fed, and gives the traces that have ended, in order.
    pub(crate) fn finish(mut self) -> Result<Vec<TraceResult>> {
        self.flush()?;
        let works = &mut self.crew.ends().works;
        (1..=self.queues.len()).for_each(|worker| works.send((worker, Work::Live(Vec::new()))));
        works.flush();
        while self.results.len() < self.queues.len() {
            self.step(PATIENCE)?;
        }
        let mut results = Vec::from_iter(self.results.into_iter().flatten());
        results.sort_by_key(|result| result.trace);
        Ok(results)
    }
}
