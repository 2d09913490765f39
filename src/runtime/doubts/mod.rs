//! Data that was seen and not judged supports no verdict.
//!
//! The evaluators judge the rows that a reader gives. Beside them, a [`Ledger`] keeps the spans of
//! time in which a signal may have held something else: the gaps that the reader reports, and the
//! instants at which a replaced sample would have changed a comparison. Such a span withdraws a pass
//! of every check that reads the signal. A violation stands if the check is false at some instant
//! from which no such span is in reach.
//!
//! Wherever this is not exact, it errs towards inconclusive.

mod atoms;
mod ledger;
mod metrics;
mod properties;
mod scenarios;
mod spacings;
mod spans;
mod ties;
mod truth;
mod wording;

pub(crate) use atoms::Atoms;
pub(crate) use ledger::Ledger;
pub(crate) use properties::{Ground, Grounds};
pub(crate) use spacings::Spacings;
