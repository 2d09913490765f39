//! Clocks, lateness and fleets.
