//! Reads the signals that pick from a list by meaning, or reduce it.

mod labels;
mod read;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use labels::{Label, labels};
pub(crate) use read::{Form, Reading, Tree, Why, read};
pub(crate) use tally::Tally;
pub use tracegate_vocabulary::lists::*;
