//! What can go wrong with a broker. No message holds a password.

/// A broker could not be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Its URL is not valid.
    #[error("the URL of broker `{broker}` {problem}")]
    Url {
        /// The broker's name.
        broker: String,
        /// What is wrong, and what to write instead.
        problem: String,
    },
    /// A topic cannot be subscribed or published to.
    #[error("the topic {topic:?} {problem}")]
    Topic {
        /// The topic.
        topic: String,
        /// What is wrong, and what to write instead.
        problem: &'static str,
    },
    /// It could not be reached, or it refused the credentials or a subscription.
    #[error("cannot use {broker}: {cause}; check that it is running, and the URL and its credentials")]
    Connect {
        /// The broker's name and address.
        broker: String,
        /// What the broker or the network said.
        cause: String,
    },
    /// It answered, but no TLS connection could be agreed on.
    #[error("cannot use {broker}: {cause}")]
    Tls {
        /// The broker's name and address.
        broker: String,
        /// What stood in the way, and what to do about it.
        cause: String,
    },
    /// Some messages may not have reached it.
    #[error("not every message was published to {broker}: {cause}")]
    Publish {
        /// The broker's name and address.
        broker: String,
        /// What the broker or the network said.
        cause: String,
    },
}
