//! Spreads inputs and blocks of points over the workers, and gives their results in order.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use tracegate_traces::{Input, Request};

use super::order::{Order, Verdicts};
use super::worker::{self, Finished, Tasks, WHOLE};
use super::{JobPlan, STACK};
use crate::error::{Error, Result};
use crate::plan::{Block, Points, Purpose};
use crate::program::Program;
use crate::runtime::cluster::{Link, fingerprint};
use crate::{Options, ReadOptions};

/// The most points in a block.
const MOST_POINTS: usize = 16_384;
/// The most lanes, beyond one for each node, that write a step for each sample.
const MOST_LANES: usize = 1024;
/// The most steps that all lanes together write in a round.
const MOST_STEPS: usize = 1 << 22;
/// Processes must cut a job alike, whatever their cores, so each is taken to have this many.
const CORES_OF_A_PEER: usize = 4;
const LINK_EVERY: Duration = Duration::from_millis(2);
const PROGRESS_EVERY: Duration = Duration::from_millis(50);

/// Every point, on every trace of every input.
pub(crate) struct Job<'a> {
    pub(crate) planned: Arc<JobPlan>,
    pub(super) inputs: &'a [Input],
    pub(super) reading: &'a ReadOptions,
    pub(super) options: &'a Options,
    pub(super) request: Request,
    pub(super) block_size: usize,
    pub(super) blocks: usize,
    /// The tasks whose results are reported: all, or those of a shard.
    tasks: Range<usize>,
    /// Those that this process does.
    pub(super) own: Vec<usize>,
    workers: usize,
}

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
        let (planned, threads) = (JobPlan::new(program, points.clone(), purpose), options.workers());
        let lanes = |size: usize| {
            Block::new(&planned.plan, &points, 0..size).dense_lanes(&planned.plan)
                + planned.scenarios.further_lanes(program, &points, size)
        };
        // With fewer inputs than workers, the points are shared out instead.
        let (process, processes) = options.cluster.as_ref().map_or((0, 1), |it| (it.process, it.hosts.len()));
        let (shard, shards) = options.shard.unwrap_or((0, 1));
        let spread = if processes * shards > 1 { processes * shards * CORES_OF_A_PEER } else { threads };
        let mut blocks = spread.div_ceil(inputs.len().max(1)).max(points.len().div_ceil(MOST_POINTS));
        while lanes(points.len().div_ceil(blocks)) > MOST_LANES + planned.plan.nodes.len() {
            blocks *= 2;
        }
        let block_size = points.len().div_ceil(blocks);
        let blocks = points.len().div_ceil(block_size);
        let edge = |shard: usize| (blocks * inputs.len() * shard).div_ceil(shards);
        let tasks = edge(shard)..edge(shard + 1);
        let own: Vec<_> = tasks.clone().filter(|task| task % processes == process).collect();
        let workers = threads.min(own.len()).max(1);

        let mut request = super::request(program);
        let fitting = (MOST_STEPS / lanes(block_size).max(1)).clamp(256, request.batch_rows);
        request.batch_rows = options.batch_size.map_or(fitting, usize::from);
        request.spare_threads = threads / workers - 1;
        Self {
            planned: Arc::new(planned),
            inputs,
            reading,
            options,
            request,
            block_size,
            blocks,
            tasks,
            own,
            workers,
        }
    }

    /// Runs it, and calls `sink` on this thread with the results of each input in turn. In a cluster
    /// only process 0 gets any.
    pub(crate) fn run(&self, mut sink: impl FnMut(Verdicts) -> Result<()>) -> Result<()> {
        let job =
            |cluster| fingerprint(cluster, &self.planned, self.inputs, self.reading, self.options.shard);
        let mut link = self.options.cluster.as_ref().map(|it| Link::join(it, &job(it))).transpose()?;
        let tasks = Tasks::default();
        thread::scope(|scope| {
            let (sender, receiver) = sync_channel(self.workers * 16);
            let spawned = (0..self.workers).try_for_each(|_| {
                let (sender, tasks) = (sender.clone(), &tasks);
                let work = move || {
                    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| worker::work(self, tasks, &sender)))
                    {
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
            let no_thread =
                |error| Error::Invalid(format!("cannot start a worker: {error}; lower --workers"));
            let result = spawned
                .map_err(no_thread)
                .and_then(|()| self.collect(&tasks, receiver, link.as_mut(), &mut sink));
            tasks.cancelled.store(true, Relaxed);
            link.into_iter().for_each(|link| link.leave(result.as_ref().err()));
            result
        })
    }

    fn collect(
        &self,
        tasks: &Tasks,
        results: Receiver<Finished>,
        mut link: Option<&mut Link>,
        sink: &mut impl FnMut(Verdicts) -> Result<()>,
    ) -> Result<()> {
        let (mut order, mut reported) = (Order::new(self.tasks.clone(), self.blocks), Instant::now());
        let patience = if link.is_some() { LINK_EVERY } else { PROGRESS_EVERY };
        while !link.as_ref().filter(|link| !link.reports()).map_or(order.is_complete(), |link| link.over) {
            match (results.recv_timeout(patience), &mut link) {
                (Ok(finished), Some(link)) if !link.reports() => {
                    finished?.into_iter().for_each(|it| link.send(it))
                }
                (Ok(finished), _) => finished?.into_iter().try_for_each(|it| order.add(it, sink))?,
                (Err(RecvTimeoutError::Timeout), _) => {}
                (Err(RecvTimeoutError::Disconnected), _) => thread::sleep(patience),
            }
            if let Some(link) = &mut link {
                link.exchange()?.into_iter().try_for_each(|outcome| order.add(outcome, sink))?;
            }
            if reported.elapsed() >= PROGRESS_EVERY {
                reported = Instant::now();
                let whole = self.own.len().max(1) as f64 * WHOLE as f64;
                self.options.report_progress(tasks.done.load(Relaxed) as f64 / whole)?;
            }
        }
        Ok(())
    }
}
