//! Logs, messages and recordings as Arrow batches.
//!
//! This crate knows nothing of formulas or of timely. A caller says which signals it wants in a
//! [`Request`], and reads [`Event`]s until every trace in the input has ended.

mod event;
mod request;

pub use event::{Event, Summary};
pub use request::{Entity, Kind, Request, Wanted};
