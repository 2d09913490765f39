//! Judging, recording and replaying live data.
//!
//! A thread for each broker stamps what arrives. One thread, the ingest, decodes it, writes it to the
//! recording, and only then hands it to the workers. What they find reaches the caller of
//! [`watch`] as [`Event`]s.

mod dashboard;
mod event;
mod ingest;
mod replay;
mod run;
mod setup;
mod standings;
mod status;
mod timing;

use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use event::{Event, Outcome};
pub use ingest::Stopper;
pub(crate) use ingest::Traffic;
pub(crate) use replay::replay_and_warn;
pub use replay::{Speed, replay};
pub use run::{Watch, record, watch};
pub(crate) use standings::Standings;
pub(crate) use status::Status;
pub use tracegate_traces::messages::Counts;

use crate::Time;

/// How a live run goes. None of it changes what is concluded from the messages that it sees.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WatchOptions {
    /// A new or empty directory to record to.
    pub record: Option<PathBuf>,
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
