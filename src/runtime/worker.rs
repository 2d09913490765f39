//! One thread of the pool, which takes tasks until there are none. A *task* is one block on one input.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::mpsc::SyncSender;

use tracegate_traces::{Event, Input};

use super::confirm::confirm;
use super::{Evaluator, Job, TraceResult};
use crate::error::{Error, Result};

/// The units of progress in a task.
pub(super) const WHOLE: u64 = 1 << 16;
/// The end of a trace weighs as much as this many rows, for each point.
const END_ROWS: usize = 128;

/// What the workers share.
#[derive(Default)]
pub(super) struct Tasks {
    next: AtomicUsize,
    pub(super) done: AtomicU64,
    pub(super) cancelled: AtomicBool,
}

/// Some tasks' numbers and their outcomes, or a fault that ends the job.
pub(super) type Finished = Result<Vec<(usize, Result<Vec<TraceResult>>)>>;

/// Short inputs share an epoch, so the traces of all inputs are numbered in one sequence.
struct Worker<'a> {
    job: &'a Job<'a>,
    tasks: &'a Tasks,
    results: &'a SyncSender<Finished>,
    judge: Evaluator,
    /// The numbers of the current input's traces.
    traces: Range<usize>,
    /// The rows since the last epoch.
    pending: usize,
    /// The tasks that have been read since then, each with its traces and whether it failed.
    read: Vec<(usize, Range<usize>, Result<()>)>,
    /// The current input's traces that have been judged.
    judged: Vec<TraceResult>,
}

pub(super) fn work(job: &Job, tasks: &Tasks, results: &SyncSender<Finished>) {
    let judge = Evaluator::new(job.planned.clone(), job.block_size, job.options);
    let mut worker =
        Worker { job, tasks, results, judge, traces: 0..0, pending: 0, read: Vec::new(), judged: Vec::new() };
    if let Err(error) = worker.run() {
        let _ = results.send(Err(error));
    }
}

impl Worker<'_> {
    fn run(&mut self) -> Result<()> {
        let Job { own, inputs, blocks, options, .. } = self.job;
        while let Some(&task) = own.get(self.tasks.next.fetch_add(1, Relaxed)) {
            let (input, mut done) = (&inputs[task / blocks], 0);
            (self.judge.block, self.traces.start) = (task % blocks, self.traces.end);
            let outcome = match self.feed(input, &mut done) {
                Err(error @ (Error::Fault(_) | Error::Interrupted)) => return Err(error),
                outcome => outcome.inspect_err(|_| self.judge.abandon()),
            };
            self.tasks.done.fetch_add(WHOLE - done, Relaxed);
            self.read.push((task, self.traces.clone(), outcome));
            // An epoch has one block, and a difference between the algorithms names one input.
            if *blocks > 1 || options.cross_check || self.pending == 0 {
                self.settle(&input.name())?;
            }
        }
        self.settle("")
    }

    /// `done` is the progress that has been reported.
    fn feed(&mut self, input: &Input, done: &mut u64) -> Result<()> {
        let (name, request) = (input.name(), &self.job.request);
        let mut reader = tracegate_traces::open(input, self.job.reading, request)?;
        while let Some(mut event) = reader.next().transpose()? {
            let rows = match &event {
                Event::Rows { batch, .. } => batch.num_rows(),
                Event::Aside { .. } => 0,
                Event::End { .. } => END_ROWS * self.job.block_size,
            };
            let trace = event.trace_mut();
            *trace += self.traces.start;
            (self.traces.end, self.pending) = (self.traces.end.max(*trace + 1), self.pending + rows);
            self.judge.feed(&name, event)?;
            if self.pending * 2 > request.batch_rows {
                self.settle(&name)?;
                let now = ((reader.progress() * WHOLE as f64) as u64).max(*done);
                self.tasks.done.fetch_add(now - std::mem::replace(done, now), Relaxed);
            }
        }
        Ok(())
    }

    /// Ends the epoch, and hands over the tasks that have been read.
    fn settle(&mut self, name: &str) -> Result<()> {
        self.judged.extend(self.judge.settle(name, |_, _| ())?);
        self.pending = 0;
        let mut finished = Vec::new();
        for (task, traces, outcome) in self.read.drain(..) {
            let mut own: Vec<_> = self.judged.extract_if(.., |it| traces.contains(&it.trace)).collect();
            own.iter_mut().for_each(|judged| judged.trace -= traces.start);
            own.sort_by_key(|judged| judged.trace);
            let input = &self.job.inputs[task / self.job.blocks];
            finished.push((task, outcome.and_then(|()| confirm(self.job, input, &mut own)).map(|()| own)));
        }
        let is_heard = finished.is_empty() || self.results.send(Ok(finished)).is_ok();
        if is_heard && !self.tasks.cancelled.load(Relaxed) { Ok(()) } else { Err(Error::Interrupted) }
    }
}
