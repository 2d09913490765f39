//! The publisher of a build that has no broker, and so nowhere to publish.

use crate::stdin::READ_ONLY;
use crate::{Broker, Error, topic};

/// A connection to publish on, of which this build can have none.
pub enum Publisher {}

impl Publisher {
    /// Fails, since the broker can only be standard input.
    pub fn connect(broker: &Broker) -> Result<Self, Error> {
        Err(broker.unusable(&READ_ONLY.into()))
    }

    /// Whether `topic` could be offered to any broker.
    pub fn check(topic: &str) -> Result<(), Error> {
        topic::check(topic)
    }

    /// Cannot be called.
    pub fn send(&self, _topic: &str, _payload: Vec<u8>) -> Result<(), Error> {
        match *self {}
    }

    /// Cannot be called.
    pub fn offer(&self, _topic: &str, _payload: Vec<u8>) {
        match *self {}
    }

    /// Cannot be called.
    pub fn finish(self) -> Result<(), Error> {
        match self {}
    }
}
