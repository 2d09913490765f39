//! Signals that pick from a list by meaning, or reduce it.
