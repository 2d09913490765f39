//! The `tracegate` command, run as a user would run it.

mod check;
mod goals;
mod support;
mod worked_examples;
