//! The `tracegate` command, run as a user would run it.

mod brokers;
mod check;
mod goals;
mod inspect;
mod live;
mod support;
mod watching;
mod worked_examples;
