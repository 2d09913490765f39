//! The `tracegate` command, run as a user would run it.

mod brokers;
mod check;
mod cluster;
mod goals;
mod inspect;
mod live;
mod reports;
mod stored;
mod support;
mod sweep;
mod watching;
mod worked_examples;
