//! Flight logs.
