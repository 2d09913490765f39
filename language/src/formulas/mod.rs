//! The formula language.
//!
//! Text becomes tokens, then a tree with spans, which the [`Checker`] types and lowers into the
//! terms of a [`Program`](crate::program::Program). The parser knows nothing of what a name means.

mod calls;
mod checker;
mod duration;
mod formula;
mod frames;
mod goalee;
mod kinds;
mod lexer;
mod lists;
mod lower;
mod measures;
mod parser;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use checker::{Checker, Scope};
pub use duration::{DurationError, parse_duration};
pub use formula::Formula;
pub(crate) use frames::{ANGLES, AXES, Frame};
pub(crate) use kinds::Kinds;
pub(crate) use measures::Purpose;
pub(crate) use syntax::{Level, spell_name, spell_number, spell_text};

/// How deep brackets may nest, and how deep operators may, counting through named expressions.
/// Whatever walks a formula may therefore recurse.
pub(crate) const MAX_NESTING: usize = 256;

/// The most bytes in a name that a spec declares.
pub(crate) const MAX_NAME: usize = 1000;

fn too_deep() -> crate::diagnostics::Problem {
    crate::diagnostics::Problem::new(
        format!("the formula is nested more than {MAX_NESTING} deep"),
        "split it into several properties, or group a long sum with brackets",
    )
}
