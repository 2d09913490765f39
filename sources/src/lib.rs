//! Redis, MQTT, AMQP and standard input as sources of messages.
//!
//! A [`Listener`] subscribes on any number of [`Broker`]s and gives one stream of messages and
//! outages, each stamped with its own instant. A [`Publisher`] sends messages the other way. Both
//! reconnect by themselves. This crate never looks inside a payload.
//!
//! This crate serves `tracegate`, which is released together with it, and has no stable interface.
#![cfg_attr(not(all(feature = "redis", feature = "mqtt", feature = "amqp")), allow(dead_code))]

#[cfg(feature = "amqp")]
mod amqp;
mod broker;
mod closing;
mod error;
mod inbox;
mod joining;
mod links;
mod listener;
#[cfg(feature = "mqtt")]
mod mqtt;
#[cfg(not(feature = "network"))]
mod offline;
mod outlet;
mod protocol;
#[cfg(feature = "network")]
mod publisher;
mod pulse;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "redis", feature = "mqtt"))]
mod socket;
mod stdin;
#[cfg(feature = "network")]
mod tls;
mod topic;

pub use broker::Broker;
pub use error::Error;
pub use inbox::{Arrival, Batch, News};
pub use joining::Joining;
pub use listener::{Listener, Waker};
#[cfg(not(feature = "network"))]
pub use offline::Publisher;
#[cfg(feature = "network")]
pub use publisher::Publisher;
