//! Says why a property has its verdict, and how near a goal came.
//!
//! Min and max only select, so a property's robustness is that of one comparison at one instant. A
//! [`Tracker`] follows where the outermost operators are at their extremes, and keeps a
//! [history] of the last few windows, within a [budget] that all keys share. Only when such an instant is about to be
//! let go does it take a second look, and [descend](descent) from there to the comparison.

mod budget;
#[cfg(test)]
mod crowds;
mod descent;
mod history;
mod measures;
mod page;
#[cfg(test)]
mod tests;
mod tracker;
mod wording;

pub(crate) use budget::{Budget, Crowd};
pub(crate) use tracker::Tracker;

use crate::results::Explanation;
