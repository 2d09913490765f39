//! Logs, messages and recordings as Arrow batches.
//!
//! This crate knows nothing of formulas or of timely. A caller says which signals it wants in a
//! [`Request`], and reads [`Event`]s until every trace in the input has ended.
//!
//! It serves the `tracegate` crate, which is released together with it. Only what that crate
//! re-exports is stable.

mod cell;
mod column;
mod computed;
mod directory;
mod error;
mod event;
mod formats;
mod guard;
mod input;
mod inspect;
mod join;
mod limits;
mod lines;
pub mod lists;
mod merge;
pub mod messages;
mod order;
mod reader;
pub mod recording;
mod request;
mod rows;
pub mod slices;
mod tables;
#[cfg(test)]
mod tests;
mod time;

pub use directory::expand;
pub use error::{Error, Problem};
pub use event::{Aside, Cause, Event, Gap, Summary};
pub use guard::quiet_decoder_panics;
pub use input::Input;
pub use inspect::{Inspection, SignalFacts, SignalType, inspect, inspect_some};
pub use limits::MAX_KEYS;
pub use reader::{Reader, cells, check_names, open};
pub use request::{Keys, Request};
pub use time::float as float_nanos;
pub use tracegate_vocabulary::computed::{Compute, Computed, Heard, Snapshot};
pub use tracegate_vocabulary::topics;
pub use tracegate_vocabulary::{
    Data, Encoding, Entity, Kind, Options, Ties, TimeUnit, Wanted, parse_decimal, printable,
};
