//! The plain types that the parts of tracegate share: time, the choices that a spec makes, and the
//! names of signals. It lets the language, the operators and the readers agree without knowing of
//! each other.
//!
//! It serves crates that are released together with it. Only what `tracegate` and
//! `tracegate-operators` re-export is stable.

pub mod computed;
mod data;
pub mod decimal;
pub mod goals;
pub mod lists;
pub mod math;
mod meaning;
mod quote;
mod reading;
pub mod regions;
mod signals;
mod time;
pub mod topics;
mod unit;

pub use data::Data;
pub use decimal::parse_decimal;
pub use meaning::{Aggregate, AtEnd, Comparison, Interpolation, UntilMode};
pub use quote::{QUOTED_CHARS, printable, quote};
pub use reading::{Options, Ties};
pub use signals::{Encoding, Entity, Kind, Wanted};
pub use time::{Span, Time, Window, WindowError};
pub use unit::TimeUnit;

/// How deep structs, objects and lists may nest in a trace.
pub const MAX_NESTING: usize = 64;
