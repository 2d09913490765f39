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

pub(crate) use tracker::Tracker;

use crate::results::Explanation;
