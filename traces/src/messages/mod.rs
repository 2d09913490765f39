//! Timed messages and outages, as the rows of traces.
//!
//! Live runs, recordings and message logs all go through the one [`Decoder`]. The rows that it
//! gives depend only on the [`Entry`]s that it was given, never on when they were asked for, which
//! is what makes a recording's verdicts those of its run.

mod buffer;
mod clocks;
mod columns;
mod decoded;
mod decoder;
mod fields;
mod gaps;
mod json;
mod lanes;
mod log;
mod news;
mod reorder;
mod routes;
mod shared;
mod stamp;
mod stored;
mod summary;
#[cfg(test)]
mod tests;
mod trace;
mod traces;
mod update;

pub(crate) use decoded::{About, Decoded, log_decoder, read_log, refuse_splitting};
pub use decoder::{Counts, Decoder, Receipt, Speaker, Tallies};
pub(crate) use decoder::{Order, Parsed, Parser, Period, Topic, Writer};
pub(crate) use fields::{Fields, Payload, Spot, Step, Value};
pub use json::split_line;
pub(crate) use json::{Cbor, Encoded, Json, Msgpack, mask};
pub use lanes::Depth;
pub(crate) use log::Log;
pub use stored::Stored;

use crate::TimeUnit;

/// The bytes in one payload.
const MAX_PAYLOAD_BYTES: usize = 16 << 20;
/// The bytes in a field's full name, and in a fleet's key.
const MAX_NAME_BYTES: usize = 1024;
/// The distinct fields of the entities that are read whole.
const MAX_FIELDS: usize = 10_000;
/// The keys of a fleet that get a trace of their own.
const MAX_FLEET_KEYS: usize = 100_000;
/// The bytes of samples that may wait for `lateness` to pass.
const MAX_HELD_BYTES: usize = 256 << 20;

/// Something that happened in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// When it was seen, in nanoseconds. It never goes back.
    pub arrival: i64,
    /// The name of the broker concerned, or nothing.
    pub broker: &'a str,
    /// What happened.
    pub what: What<'a>,
}

/// What can happen in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum What<'a> {
    /// Every subscription was confirmed.
    Start,
    /// A message came.
    Message(Message<'a>),
    /// Something came whose topic cannot be told.
    Garbled(&'a [u8]),
    /// Messages may have been missed, and may be from now on.
    Outage {
        /// The reason.
        cause: &'a str,
        /// The instant up to which none was: when the broker was last heard.
        heard: i64,
    },
    /// Messages are no longer being missed.
    Restored,
    /// Time passed.
    Clock,
    /// The run ended.
    Stop,
    /// The broker is asked for the messages of a topic, which is written as in a spec.
    Subscribed {
        /// The topic.
        topic: &'a str,
        /// Whether the run had gone on without it.
        late: bool,
    },
    /// A fleet's id has gone, and its trace ends. If it comes again, it has a new one.
    Forgotten(&'a str),
}

/// A message as it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message<'a> {
    /// As its broker spells it.
    pub topic: &'a str,
    /// Its body, which should be JSON.
    pub payload: &'a [u8],
    /// Whether the broker had kept it from before the run.
    pub retained: bool,
    /// Whether it came too late when it was recorded.
    pub late: bool,
}

impl<'a> Message<'a> {
    /// A fresh message.
    pub fn new(topic: &'a str, payload: &'a [u8]) -> Self {
        Self { topic, payload, retained: false, late: false }
    }
}

/// Where a message's time comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// It is the entry's own.
    #[default]
    Arrival,
    /// It is in the payload.
    Payload {
        /// The dotted name of the field.
        field: String,
        /// Its unit, if it is a number.
        unit: Option<TimeUnit>,
        /// How many nanoseconds a message may lie behind the latest seen, and still count.
        lateness: i64,
        /// How many nanoseconds a stamp may lie ahead, beyond the time between the arrivals, and be
        /// believed before its entity's next message follows it. With `None`, any may.
        max_jump: Option<i64>,
        /// Whether all the traces of a fleet have one clock.
        is_shared: bool,
    },
}
