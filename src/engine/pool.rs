//! Spreads inputs and blocks of points over the workers, and gives their results in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use tracegate_traces::{Event, Input, Request};

use super::{Judge, Judged, Judging, STACK};
use crate::error::{Error, Result};
use crate::plan::{Block, Points, Purpose};
use crate::program::Program;
use crate::{Options, ReadOptions};

/// The most points in a block.
const MOST_POINTS: usize = 16_384;
/// The most lanes, beyond one for each node, that write a step for each sample.
const MOST_LANES: usize = 1024;
/// The most steps that all lanes together write in a round.
const MOST_STEPS: usize = 1 << 21;
const PROGRESS_EVERY: Duration = Duration::from_millis(50);
/// The units of progress in a task.
const WHOLE: u64 = 1 << 16;

/// Every point, on every trace of every input.
pub(crate) struct Job<'a> {
    pub(crate) judging: Arc<Judging>,
    inputs: &'a [Input],
    reading: &'a ReadOptions,
    options: &'a Options,
    request: Request,
    block_size: usize,
    blocks: usize,
    workers: usize,
}

/// An input's position, and the next of its results or why it has none. Results come by trace, and
/// then by point.
pub(crate) type Verdicts = (usize, Result<Judged>);

/// What the workers share. A *task* is one block on one input.
#[derive(Default)]
struct Tasks {
    next: AtomicUsize,
    done: AtomicU64,
    cancelled: AtomicBool,
}

/// A task's number and its outcome, or a fault that ends the job.
type Finished = Result<(usize, Result<Vec<Judged>>)>;

impl<'a> Job<'a> {
    /// There is at least one point, and [`Program::validate`] accepts each.
    pub(crate) fn new(
        program: &Arc<Program>,
        points: Arc<Points>,
        purpose: Purpose,
        inputs: &'a [Input],
        reading: &'a ReadOptions,
        options: &'a Options,
    ) -> Self {
        let (judging, threads) = (Judging::new(program, points.clone(), purpose), options.workers());
        let lanes = |size: usize| {
            Block::new(&judging.plan, &points, 0..size).dense_lanes(&judging.plan)
                + judging.scenarios.further_lanes(program, &points, size)
        };
        // With fewer inputs than workers, the points are shared out instead.
        let mut blocks = threads.div_ceil(inputs.len().max(1)).max(points.len().div_ceil(MOST_POINTS));
        while lanes(points.len().div_ceil(blocks)) > MOST_LANES + judging.plan.nodes.len() {
            blocks *= 2;
        }
        let block_size = points.len().div_ceil(blocks);
        let blocks = points.len().div_ceil(block_size);
        let workers = threads.min(blocks * inputs.len()).max(1);

        let mut request = super::request(program);
        let fitting = (MOST_STEPS / lanes(block_size).max(1)).clamp(256, request.batch_rows);
        request.batch_rows = options.batch_size.map_or(fitting, usize::from);
        request.spare_threads = threads / workers - 1;
        Self { judging: Arc::new(judging), inputs, reading, options, request, block_size, blocks, workers }
    }

    /// Runs it, and calls `sink` on this thread with the results of each input in turn.
    pub(crate) fn run(&self, mut sink: impl FnMut(Verdicts) -> Result<()>) -> Result<()> {
        let tasks = Tasks::default();
        thread::scope(|scope| {
            let (sender, receiver) = sync_channel(self.workers * 64);
            let spawned = (0..self.workers).try_for_each(|_| {
                let (sender, tasks) = (sender.clone(), &tasks);
                let work = move || {
                    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.work(tasks, &sender))) {
                        let _ = sender.send(Err(Error::of_panic(&*panic)));
                    }
                };
                thread::Builder::new()
                    .name("worker".into())
                    .stack_size(STACK)
                    .spawn_scoped(scope, work)
                    .map(drop)
            });
            drop(sender);
            let (mut order, mut reported) =
                (Order { blocks: self.blocks, ..Order::default() }, Instant::now());
            let mut collect = || loop {
                match receiver.recv_timeout(PROGRESS_EVERY) {
                    Ok(finished) => order.add(finished?, &mut sink)?,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
                if reported.elapsed() >= PROGRESS_EVERY {
                    reported = Instant::now();
                    let whole = (self.blocks * self.inputs.len()) as f64 * WHOLE as f64;
                    self.options.report_progress(tasks.done.load(Relaxed) as f64 / whole)?;
                }
            };
            let no_thread =
                |error| Error::Invalid(format!("cannot start a worker: {error}; lower --workers"));
            let result = spawned.map_err(no_thread).and_then(|()| collect());
            tasks.cancelled.store(true, Relaxed);
            result
        })
    }

    fn work(&self, tasks: &Tasks, results: &SyncSender<Finished>) {
        let mut judge = Judge::new(self.judging.clone(), self.block_size, self.options);
        loop {
            let task = tasks.next.fetch_add(1, Relaxed);
            let Some(input) = self.inputs.get(task / self.blocks) else { return };
            judge.block = task % self.blocks;
            let mut done = 0;
            let outcome = self.read(input, &mut judge, |now| {
                tasks.done.fetch_add(now.max(done) - done, Relaxed);
                done = now.max(done);
                if tasks.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
            });
            tasks.done.fetch_add(WHOLE - done, Relaxed);
            let finished = match outcome {
                Err(error @ (Error::Fault(_) | Error::Interrupted)) => Err(error),
                outcome => Ok((task, outcome.inspect_err(|_| judge.abandon()))),
            };
            let fatal = finished.is_err();
            if results.send(finished).is_err() || fatal {
                return;
            }
        }
    }

    fn read(
        &self,
        input: &Input,
        judge: &mut Judge,
        mut advance: impl FnMut(u64) -> Result<()>,
    ) -> Result<Vec<Judged>> {
        let mut reader = tracegate_traces::open(input, self.reading, &self.request)?;
        let (name, mut judged, mut pending) = (input.name(), Vec::new(), 0);
        while let Some(event) = reader.next().transpose()? {
            pending +=
                if let Event::Rows { batch, .. } = &event { batch.num_rows() } else { self.block_size };
            judge.feed(&name, event)?;
            // Short batches, as of interleaved keys, share an epoch.
            if pending * 2 > self.request.batch_rows {
                judged.extend(judge.settle(&name, |_, _| ())?);
                advance((reader.progress() * WHOLE as f64) as u64)?;
                pending = 0;
            }
        }
        judged.extend(judge.settle(&name, |_, _| ())?);
        judged.sort_by_key(|judged| judged.trace);
        Ok(judged)
    }
}

/// Puts the results of tasks, which end in any order, in the order of input, trace and point.
#[derive(Default)]
struct Order {
    blocks: usize,
    next: usize,
    early: BTreeMap<usize, Result<Vec<Judged>>>,
    /// The current input's traces after its first, which wait for its last block.
    later: Vec<Judged>,
    failed: bool,
}

impl Order {
    fn add(
        &mut self,
        (task, outcome): (usize, Result<Vec<Judged>>),
        sink: &mut impl FnMut(Verdicts) -> Result<()>,
    ) -> Result<()> {
        self.early.insert(task, outcome);
        while let Some(outcome) = self.early.remove(&self.next) {
            let input = self.next / self.blocks;
            match outcome {
                _ if self.failed => {}
                Ok(traces) => {
                    let mut traces = traces.into_iter();
                    traces.next().map_or(Ok(()), |first| sink((input, Ok(first))))?;
                    self.later.extend(traces);
                }
                Err(error) => {
                    (self.failed, self.later) = (true, Vec::new());
                    sink((input, Err(error)))?;
                }
            }
            self.next += 1;
            if self.next.is_multiple_of(self.blocks) {
                self.failed = false;
                self.later.sort_by_key(|judged| judged.trace);
                self.later.drain(..).try_for_each(|judged| sink((input, Ok(judged))))?;
            }
        }
        Ok(())
    }
}
