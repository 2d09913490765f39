//! Random specs and traces for [`proptest`], and the comparison of the two algorithms.
//!
//! Each strategy takes a `tick`: the usual distance between rows, and the unit of every window
//! and duration. Give a spec and its trace the same one.

mod compare;
mod formulas;
mod goals;
#[cfg(test)]
mod tests;
mod traces;

pub use compare::compare;
#[cfg(test)]
pub(crate) use formulas::{bounded_formula, unbounded_formula};
pub use formulas::{formula, properties, settings};
pub use goals::scenarios;
pub use traces::{Table, entity_trace, trace};

/// So many cases from a fixed seed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for others.
#[cfg(test)]
pub(crate) fn config(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed, contextualize_config};

    contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}
