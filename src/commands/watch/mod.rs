//! Judging, recording and replaying live data.
//!
//! A thread for each broker stamps what arrives. One thread, the ingest, decodes it, writes it to the
//! recording, and only then hands it to the workers. What they find reaches the caller of
//! [`watch`] as [`Event`]s.

mod board;
mod checkpoint;
mod dashboard;
mod event;
mod ingest;
mod judge;
mod presence;
mod replay;
mod run;
mod setup;
pub(crate) mod standing;
mod status;
mod subscriptions;
mod timing;
mod traffic;
pub(crate) mod view;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(test)]
pub(crate) use checkpoint::by_hand;
pub use event::{Event, Outcome, Standing};
pub(crate) use ingest::Shared;
pub use ingest::Stopper;
pub(crate) use replay::replay_and_warn;
pub use replay::{Speed, replay};
pub use run::{Watch, record, watch};
pub use standing::reload::Reloader;
pub(crate) use status::Status;
pub use tracegate_traces::messages::Counts;
pub(crate) use traffic::Traffic;

use crate::Time;

/// A thread that panics ends the run with an error, so what it leaves behind is never reported.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How a live run goes. None of it changes what is concluded from the messages that it sees.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WatchOptions {
    /// A new or empty directory to record to.
    pub record: Option<PathBuf>,
    /// Whether to go on from that recording, if there is one. Such a run is suspended rather than
    /// ended, and its spec can be [changed](Watch::reloader).
    pub resume: bool,
    /// In such a run: for how long messages are kept. A checkpoint stands for those that are deleted.
    pub retain: Option<Time>,
    /// How long to go on for.
    pub duration: Option<Time>,
    /// Whether to stop at the first violation of a property or a scenario.
    pub fail_fast: bool,
    /// The most threads that judge. The default is the number of cores.
    pub workers: Option<NonZeroUsize>,
    /// The most rows that are evaluated at a time.
    pub batch_size: Option<NonZeroUsize>,
    /// Whether the recording is only for the plots, so that results do not go by its name.
    pub(crate) is_scratch: bool,
}
