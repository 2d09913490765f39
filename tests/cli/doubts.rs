//! Data that supports no verdict.
