//! Brokers as sources of messages.
