//! How a job is run.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{ReadOptions, Spec};

/// Which evaluator gives the results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// The dataflow.
    #[default]
    Incremental,
    /// The definitions, followed word for word. It is slow, and keeps the whole trace.
    Naive,
}

/// Is told, on the calling thread and some 20 times a second, what share of a job is done. It may
/// stop the job, which then gives [`Error::Interrupted`](crate::Error::Interrupted).
pub type Progress = Arc<dyn Fn(f64) -> ControlFlow<()> + Send + Sync>;

/// How a job is run. Only `reading` and `key` can change a result.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// How traces are read. What is set here wins over the spec's `[trace]`.
    pub reading: ReadOptions,
    /// For `eval`, on an input with several traces: the key of the one to follow.
    pub key: Option<String>,
    /// For `check`: the constant columns, log parameters or partitions whose values go into the report.
    pub keep: Vec<String>,
    /// The most threads that compute. The default is the number of cores.
    pub workers: Option<NonZeroUsize>,
    /// The most rows that are evaluated at a time.
    pub batch_size: Option<NonZeroUsize>,
    /// About how many rows are in a slice, the part of a trace that one worker takes at a time. If
    /// it is given, every input is cut. By default only large ones are, into slices of a size that suits them.
    pub slice_size: Option<NonZeroUsize>,
    /// Which evaluator gives the results.
    pub algorithm: Algorithm,
    /// Whether to run both evaluators, and fail if they differ.
    pub cross_check: bool,
    /// Follows the job.
    pub progress: Option<Progress>,
    /// Which of how many parts of the job is to be done.
    pub(crate) shard: Option<(usize, usize)>,
    pub(crate) cluster: Option<Cluster>,
}

/// The processes of a job, and which of them this is.
#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub(crate) hosts: Vec<String>,
    pub(crate) process: usize,
    /// Where this process listens, if not at its own entry in `hosts`.
    pub(crate) listen: Option<String>,
    /// How long a peer may be absent or silent.
    pub(crate) timeout: std::time::Duration,
}

impl Options {
    /// More threads than this would only wait for one another.
    pub(crate) const MOST_WORKERS: usize = 256;

    pub(crate) fn workers(&self) -> usize {
        let workers = self.workers.or_else(|| std::thread::available_parallelism().ok());
        workers.map_or(1, usize::from).min(Self::MOST_WORKERS)
    }

    /// The reading options, with the spec's where these say nothing.
    pub(crate) fn reading_for(&self, spec: &Spec) -> crate::error::Result<ReadOptions> {
        Ok(spec.reading(&self.reading)?)
    }

    pub(crate) fn report_progress(&self, done: f64) -> crate::error::Result<()> {
        match self.progress.as_ref().map(|progress| progress(done)) {
            Some(ControlFlow::Break(())) => Err(crate::Error::Interrupted),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("reading", &self.reading)
            .field("workers", &self.workers)
            .field("batch_size", &self.batch_size)
            .field("slice_size", &self.slice_size)
            .field("algorithm", &self.algorithm)
            .field("cross_check", &self.cross_check)
            .finish_non_exhaustive()
    }
}
