//! The timely workers of this process. The first is the calling thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use timely::WorkerConfig;
use timely::communication::Config;
use timely::communication::allocator::{Allocator, AllocatorBuilder};
use timely::worker::Worker;

use super::{Ends, Shared, build};
use crate::error::{Error, Result};

/// The stack of a worker. The naive evaluator recurses as deep as a formula or a goal nests.
const STACK: usize = 64 << 20;

/// The dataflow never ends by itself, so dropping this stops the workers wherever they are.
pub(in crate::runtime) struct Crew {
    /// Only worker 0 has them.
    pub(in crate::runtime) ends: Option<Ends>,
    worker: Option<Member>,
    threads: Vec<JoinHandle<()>>,
    is_stopped: Arc<AtomicBool>,
    faults: Receiver<Error>,
}

/// In a cluster it is never dropped, which would tell timely's threads on other machines to end.
struct Member(Option<Worker>, bool);

impl Member {
    fn new(builder: AllocatorBuilder, shared: &Arc<Shared>) -> (Self, Option<Ends>) {
        let is_remote = matches!(builder, AllocatorBuilder::Tcp(_));
        // Spinning would take a core from a worker that has something to do.
        let config = WorkerConfig::default().idle_spin(Duration::ZERO);
        let allocator = match builder {
            AllocatorBuilder::Thread(_) => Allocator::Thread(Default::default()),
            AllocatorBuilder::Process(builder) => Allocator::Process(builder.build()),
            AllocatorBuilder::Tcp(builder) => Allocator::Tcp(builder.build()),
        };
        // Without a timer it would never park.
        let mut worker = Worker::new(config, allocator, Some(Instant::now()));
        let ends = Some(build(&mut worker, shared)).filter(|_| worker.index() == 0);
        (Self(Some(worker), is_remote), ends)
    }

    fn step(&mut self, patience: Option<Duration>) {
        if let Some(worker) = &mut self.0 {
            worker.step_or_park(patience);
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        std::mem::forget(self.0.take_if(|_| self.1));
    }
}

impl Crew {
    /// With no other process.
    pub(in crate::runtime) fn local(shared: &Arc<Shared>, threads: usize) -> Result<Self> {
        let config = if threads == 1 { Config::Thread } else { Config::Process(threads) };
        Self::start(shared, config.try_build().map_err(Error::Fault)?.0)
    }

    pub(in crate::runtime) fn start(
        shared: &Arc<Shared>,
        mut builders: Vec<AllocatorBuilder>,
    ) -> Result<Self> {
        let ((report, faults), is_stopped) = (channel(), Arc::<AtomicBool>::default());
        let mut crew = Self { ends: None, worker: None, threads: Vec::new(), is_stopped, faults };
        // Workers wait for one another as they start, so none does until all have a thread.
        let mut starts = Vec::new();
        for _ in 1..builders.len() {
            let ((start, started), caller) = (channel(), thread::current());
            let (shared, is_stopped, report) = (shared.clone(), crew.is_stopped.clone(), report.clone());
            let work = move || {
                let Ok(builder) = started.recv() else { return };
                let (mut member, _) = Member::new(builder, &shared);
                while !is_stopped.load(Relaxed) {
                    member.step(None);
                }
            };
            let guarded = move || {
                if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
                    let _ = report.send(Error::of_panic(&*panic));
                    caller.unpark();
                }
            };
            let thread = thread::Builder::new().name("worker".into()).stack_size(STACK).spawn(guarded);
            let no_thread =
                |error| Error::Invalid(format!("cannot start a worker: {error}; lower --workers"));
            crew.threads.push(thread.map_err(no_thread)?);
            starts.push(start);
        }
        starts.into_iter().zip(builders.drain(1..)).for_each(|(start, builder)| drop(start.send(builder)));
        let (member, ends) = Member::new(builders.remove(0), shared);
        (crew.worker, crew.ends) = (Some(member), ends);
        Ok(crew)
    }

    /// Runs this thread's operators once, or waits at most so long for them to have work. It fails
    /// if any worker of this process has panicked.
    pub(in crate::runtime) fn step(&mut self, patience: Duration) -> Result<()> {
        let step = || self.worker.iter_mut().for_each(|member| member.step(Some(patience)));
        catch_unwind(AssertUnwindSafe(step)).map_err(|panic| Error::of_panic(&*panic))?;
        self.faults.try_recv().map_or(Ok(()), Err)
    }

    /// # Panics
    ///
    /// If this is not process 0.
    pub(in crate::runtime) fn ends(&mut self) -> &mut Ends {
        self.ends.as_mut().expect("worker 0 has the ends")
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.is_stopped.store(true, Relaxed);
        self.threads.iter().for_each(|thread| thread.thread().unpark());
        // A process that has lost a peer must end even while a worker waits for a pipe.
        let is_remote = self.worker.as_ref().is_some_and(|member| member.1);
        (self.ends, self.worker) = (None, None);
        self.threads.drain(..).filter(|_| !is_remote).for_each(|thread| drop(thread.join()));
    }
}
