//! What goes into a monitor, and what comes out.

use tracegate_operators::Time;

use crate::Step;

/// A signal's value at an instant. NaN is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sample<'a> {
    /// A number. A Boolean is 0 or 1.
    Number(f64),
    /// Text.
    Text(&'a str),
}

impl From<f64> for Sample<'_> {
    #[inline]
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Sample<'_> {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl<'a> From<&'a str> for Sample<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// What a call has added to a formula's value over time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdicts<'a> {
    /// The steps that have become final. Those of all calls together are what [`eval`](crate::eval)
    /// gives for the same samples.
    pub settled: &'a [Step],
    /// The last instant whose verdict is final, if there is one yet.
    pub through: Option<Time>,
    /// In the eager semantics and RoSI: what is certain so far, from after `through` up to the
    /// latest instant. It replaces that of the call before, and only ever narrows it.
    pub open: &'a [Step],
}

/// A call that a [`Monitor`](crate::Monitor) refused. The monitor is as it was before.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MonitorError {
    /// The formula reads no signal of this name.
    #[error("the formula does not read a signal `{0}`")]
    UnknownSignal(String),
    /// The formula has no variable of this name, or has it in a window.
    #[error("`{0}` is not a variable that the formula compares with")]
    UnknownVariable(String),
    /// Text for a signal that is read as a number, or a number for one that is read as text.
    #[error("the formula reads `{0}` as another type")]
    WrongType(String),
    /// A sample that is not later than what is known of its signal.
    #[error("the sample of `{signal}` at {time} s goes back in time: it is known up to {known} s")]
    #[non_exhaustive]
    Backwards {
        /// The signal.
        signal: String,
        /// The sample's time.
        time: Time,
        /// The signal's latest sample, the latest `advance_to`, or the instant before the trace.
        known: Time,
    },
    /// An instant more than 100 years from the trace's first.
    #[error("{0} s is more than 100 years from the rest of the trace")]
    TooFar(Time),
    /// A call after `finish`.
    #[error("the trace is finished; reset the monitor to begin another")]
    Finished,
}
