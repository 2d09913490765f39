//! Runs every point on every trace of every input.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracegate_operators::scoreboard::{Scoreboard, Tally};
use tracegate_traces::Input;

use super::JobPlan;
use super::cluster::{Link, fingerprint};
use super::dealer::Dealer;
use super::flow::{Crew, Shared};
use super::layout::Layout;
use super::order::Verdicts;
use super::regroup::Regrouping;
use crate::error::Result;
use crate::plan::{Points, Purpose};
use crate::program::Program;
use crate::{Algorithm, Options, ReadOptions};

/// How often progress is reported, and the other processes are looked after.
pub(super) const PATIENCE: Duration = Duration::from_millis(50);

type Tallies = BTreeMap<usize, Tally>;
type Sink<'a> = dyn FnMut(Verdicts, Option<&mut Scoreboard>) -> Result<()> + 'a;

pub(crate) struct Job<'a> {
    planned: Arc<JobPlan>,
    inputs: &'a [Input],
    reading: &'a ReadOptions,
    options: &'a Options,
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
        Self { planned: Arc::new(JobPlan::new(program, points, purpose)), inputs, reading, options }
    }

    /// The plan, and how this process alone would divide the work.
    pub(crate) fn explain(&self) -> String {
        let (JobPlan { plan, points, .. }, request) =
            (&*self.planned, super::request(&self.planned.plan.program));
        let read = (self.inputs, self.reading, &request);
        let workers = [self.options.workers()];
        let regrouping = self.regrouping(&workers);
        let planned = regrouping.as_ref().map_or(&self.planned, |it| &it.planned);
        let layout = Layout::new(planned, read, self.options, &workers);
        let ways = if self.inputs.is_empty() {
            String::new()
        } else {
            format!("\n{}", layout.explain(&self.planned, read))
        };
        plan.explain(points) + &ways
    }

    /// Runs it, and calls `sink` on this thread with the results of each input in turn. In a cluster
    /// only process 0 gets any.
    pub(crate) fn run(&self, mut sink: impl FnMut(Verdicts) -> Result<()>) -> Result<()> {
        self.join(false, &mut |verdicts, _| sink(verdicts)).map(drop)
    }

    /// The same with a scoreboard, whose tallies it gives.
    pub(crate) fn run_scored(
        &self,
        mut sink: impl FnMut(Verdicts, &mut Scoreboard) -> Result<()>,
    ) -> Result<Tallies> {
        self.join(true, &mut |verdicts, board| sink(verdicts, board.expect("the job is scored")))
    }

    fn join(&self, is_scored: bool, sink: &mut Sink) -> Result<Tallies> {
        let Some(cluster) = &self.options.cluster else { return self.run_with(None, is_scored, sink) };
        let job = fingerprint(cluster, &self.planned, self.inputs, self.reading, self.options);
        let mut link = Link::join(cluster, &job, self.options.workers())?;
        let result = self.run_with(Some(&mut link), is_scored, sink);
        link.leave(result.as_ref().err());
        result
    }

    fn run_with(&self, mut link: Option<&mut Link>, is_scored: bool, sink: &mut Sink) -> Result<Tallies> {
        let mut counts = link.as_ref().map_or(vec![self.options.workers()], |link| link.workers.clone());
        let mut regrouping = self.regrouping(&counts);
        let planned = regrouping.as_ref().map_or(&self.planned, |it| &it.planned);
        let shared = Arc::new(self.shared(planned, &counts, is_scored));
        counts.iter_mut().for_each(|count| *count = shared.layout.most_workers().min(*count));
        // The caller's thread takes no task if it must watch other processes, or if the task needs a deep stack.
        let idle = usize::from(
            link.is_some() || self.options.cross_check || self.options.algorithm == Algorithm::Naive,
        );
        // Timely wants as many in each process. Those beyond a process's own number get no tasks.
        let threads = idle + counts.iter().max().expect("there is a process");
        let pools =
            counts.iter().enumerate().map(|(at, count)| at * threads + idle..at * threads + idle + count);
        let mut crew = match &mut link {
            Some(link) => Crew::start(&shared, link.allocators(threads)?)?,
            None => Crew::local(&shared, threads)?,
        };
        let mut dealer = crew.ends.is_some().then(|| Dealer::new(&shared, pools.collect()));
        let mut board = crew.ends.as_mut().and_then(|ends| ends.scoreboard.take());
        let mut reported = Instant::now();
        loop {
            if let Some(dealer) = &mut dealer {
                let mut give = |verdicts| match &mut regrouping {
                    Some(it) => it.gather(verdicts).map_or(Ok(()), |all| sink(all, board.as_mut())),
                    None => sink(verdicts, board.as_mut()),
                };
                if dealer.turn(crew.ends(), &mut give)?
                    && let Some(tallies) =
                        board.as_mut().map_or(Some(&mut Tallies::new()), Scoreboard::tallies)
                {
                    return Ok(std::mem::take(tallies));
                } else if reported.elapsed() >= PATIENCE {
                    reported = Instant::now();
                    self.options.report_progress(dealer.progress())?;
                }
            }
            if link.as_mut().map_or(Ok(false), |link| link.is_over())? {
                return Ok(Tallies::new());
            }
            crew.step(PATIENCE)?;
        }
    }

    /// A shard is a range of the caller's points, so those stay as they are.
    fn regrouping(&self, workers: &[usize]) -> Option<Regrouping> {
        let blocks = workers.iter().sum::<usize>().div_ceil(self.inputs.len().max(1));
        Regrouping::of(&self.planned, if self.options.shard.is_some() { 1 } else { blocks })
    }

    fn shared(&self, planned: &Arc<JobPlan>, workers: &[usize], is_scored: bool) -> Shared {
        let (JobPlan { plan, points, .. }, options) = (&**planned, self.options);
        let mut request = super::request(&plan.program);
        request.spare_threads = options.workers() - 1;
        let layout = Layout::new(planned, (self.inputs, self.reading, &request), options, workers);
        request.batch_rows = options.batch_size.map_or(layout.batch_rows, usize::from);
        request.spare_threads = (options.workers() / layout.units.len().max(1)).saturating_sub(1);
        let groups = layout.groups.iter().map(|group| Arc::new(planned.of_group(group)));
        Shared {
            planned: planned.clone(),
            grounds: Some(Arc::new(JobPlan::new(&plan.program, points.clone(), Purpose::Grounds))),
            groups: groups.collect(),
            inputs: self.inputs.to_vec(),
            reading: self.reading.clone(),
            options: options.clone(),
            only: None,
            notify: None,
            is_scored,
            layout,
            request,
        }
    }
}
