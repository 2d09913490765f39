//! The `tracegate` command, run as a user would run it.

mod brokers;
mod check;
mod goals;
mod live;
mod inspect;
mod support;
mod watching;
mod worked_examples;
