//! What a kind of broker has to provide, and the timing that they all share.
//!
//! A protocol deals with one connection from its opening to its end. Reconnecting is left to the
//! [`Listener`](crate::Listener) and the [`Publisher`](crate::Publisher).

use std::error::Error as StdError;
use std::time::Duration;

use crate::Broker;
use crate::outlet::Outlet;
#[cfg(feature = "network")]
use crate::publisher::Outbox;
use crate::topic::Topic;

/// How long a broker may take to answer before it counts as lost.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// The pauses between attempts to reconnect double from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(crate) const SILENT: &str = "it does not answer";

/// Why a connection ended.
pub(crate) type Cause = Box<dyn StdError + Send + Sync>;

/// An error and all that it wraps. `io::Error::source` would skip the one that it holds.
pub(crate) fn chain(cause: &Cause) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    std::iter::successors(Some(&**cause as &(dyn StdError + 'static)), |&error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
            None => error.source(),
        }
    })
}

pub(crate) trait Protocol: Sync {
    /// Subscribes, tells `outlet` once the broker has confirmed it, and passes on every message.
    ///
    /// Meanwhile it does what a [`Pulse`](crate::pulse::Pulse) tells it to, until that is to leave.
    fn listen(&self, broker: &Broker, topics: &[Topic], outlet: &mut Outlet) -> Result<(), Cause>;

    /// Connects, tells `outbox`, and publishes until it has no more and the broker has it all.
    #[cfg(feature = "network")]
    fn publish(&self, broker: &Broker, outbox: &mut Outbox) -> Result<(), Cause>;

    /// What stands between the segments of a topic that a spec writes with dots.
    fn separator(&self) -> char {
        '.'
    }

    /// Why subscribing to `topic` would not bring all its messages.
    fn cannot_follow(&self, _topic: &Topic) -> Option<&'static str> {
        None
    }

    /// Why nothing can be published to the topic of this very name.
    fn cannot_carry(&self, _name: &str) -> Option<&'static str> {
        None
    }
}

/// The pause after so many failures in a row.
pub(crate) fn back_off(failures: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_PAUSE)
}

/// Runs an asynchronous client on the calling thread.
#[cfg(feature = "network")]
pub(crate) fn block_on(client: impl Future<Output = Result<(), Cause>>) -> Result<(), Cause> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(client);
    // A name lookup that hangs must not hold up the next attempt.
    runtime.shutdown_background();
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_five_seconds() {
        let pauses = [0, 1, 5, 6, u32::MAX].map(|failures| back_off(failures).as_millis());
        assert_eq!(pauses, [100, 200, 3200, 5000, 5000]);
    }
}
