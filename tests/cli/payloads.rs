//! Payloads and lists.
