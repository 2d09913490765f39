//! Says why a property has its verdict, and how near a goal came.
//!
//! Min and max only select, so a property's robustness is that of one comparison at one instant. A
//! [`Tracker`] follows where the outermost operators are at their extremes, and keeps hold of the
//! chunks of the last few windows, which costs no copy. Only when such an instant is about to be
//! let go does it take a second look, and [descend](descent) from there to the comparison.

mod descent;
mod history;
#[cfg(test)]
mod tests;
mod tracker;
mod wording;

use serde::{Deserialize, Serialize};
use tracegate_operators::Time;
pub(crate) use tracker::Tracker;

/// What decides a property, or what is missing if it is inconclusive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The instant, counted from the trace's first.
    pub time: Time,
    /// What was wanted there: a comparison, or an operator whose window is empty, open, or too long
    /// to look into.
    pub formula: String,
    /// Its robustness there, which is the property's: the upper bound if it is violated, and the
    /// lower if it is satisfied. `None` if it is unknown, and under linear interpolation.
    pub robustness: Option<f64>,
    /// The numbers and Booleans that it reads, by name. `None` is unknown.
    pub values: Vec<(String, Option<f64>)>,
    /// All this as a sentence.
    pub text: String,
    /// What else the user should know about the property on this trace.
    pub(crate) warnings: Vec<String>,
}
