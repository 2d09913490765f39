//! The `tracegate` command, run as a user would run it.

mod brokers;
mod check;
mod clocks;
mod cluster;
mod doubts;
mod fleets;
mod flight;
mod goals;
mod inputs;
mod inspect;
mod live;
mod measures;
mod memory;
mod oracle;
mod payloads;
mod reports;
mod ros;
mod stored;
mod support;
mod sweep;
mod tables;
mod watching;
mod worked_examples;
