//! Compares the dataflow with the naive evaluator.

use std::num::NonZeroUsize;

use crate::results::Findings;
use crate::{Algorithm, Error, Input, Options, Semantics, Spec};

/// Runs `check` with both algorithms, and the dataflow again with other batch sizes and 1 to 3
/// workers. Each property alone also goes through `eval`, in every semantics that it allows.
///
/// ```
/// use proptest::prelude::*;
/// use tracegate::{Spec, Time, testing};
///
/// let tick = Time::from_millis(100);
/// proptest!(ProptestConfig::with_cases(8), |(formula in testing::formula(tick), trace in testing::trace(tick))| {
///     let file = tempfile::NamedTempFile::new()?;
///     std::fs::write(&file, trace.to_string())?;
///     testing::compare(&Spec::from_formula(formula), &tracegate::Input::file(file.path()))?;
/// });
/// ```
///
/// # Errors
///
/// [`Error::Fault`] with the first difference, or whatever stops `check` from running.
pub fn compare(spec: &Spec, input: &Input) -> Result<(), Error> {
    let options = |workers, batch_size, algorithm| Options {
        workers: NonZeroUsize::new(workers),
        batch_size: NonZeroUsize::new(batch_size),
        algorithm,
        ..Options::default()
    };
    let naive = options(1, 0, Algorithm::Naive);
    let ways = [(1, 0), (2, 1), (3, 7), (1, 100)]
        .map(|(workers, rows)| options(workers, rows, Algorithm::Incremental));

    let expected = crate::check(spec, std::slice::from_ref(input), &naive)?;
    for way in &ways {
        let report = crate::check(spec, &vec![input.clone(); way.workers()], way)?;
        for (run, expected) in report.runs.iter().zip(expected.runs.iter().cycle()) {
            let [run, expected] = [run, expected].map(|run| {
                Findings { properties: run.properties.clone(), scenarios: run.scenarios.clone() }
                    .without_reasons()
            });
            if let Some(difference) = run.first_difference(&expected) {
                return Err(Error::of_difference(&format!("check with {way:?}"), difference));
            }
        }
    }

    let program = &expected.program;
    for (index, property) in program.properties.iter().enumerate().filter(|_| expected.runs.len() == 1) {
        let all = [Semantics::EagerQualitative, Semantics::Rosi, Semantics::DelayedQuantitative];
        for semantics in all.into_iter().filter(|semantics| semantics.allow(&property.settings).is_ok()) {
            let series = |way: &Options| {
                let (mut steps, reading) = (Vec::new(), way.reading_for(spec)?);
                let mut keep = |more: &mut Vec<_>| {
                    steps.append(more);
                    Ok(())
                };
                crate::eval::follow(
                    (program, index),
                    (input, &reading),
                    semantics,
                    way,
                    Vec::new(),
                    &mut keep,
                )
                .map(|_| steps)
            };
            let expected = series(&naive)?;
            for way in &ways {
                if let Some(difference) = crate::eval::first_difference(&series(way)?, &expected) {
                    return Err(Error::of_difference(
                        &format!("`{}` in {semantics} with {way:?}", property.name),
                        difference,
                    ));
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tracegate_operators::Time;

    use super::*;
    use crate::testing::{Table, config, properties, trace};

    const TICK: Time = Time::from_millis(100);

    fn agree(spec: &str, table: &Table) -> Result<(), TestCaseError> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, table.to_string())?;
        Ok(compare(&Spec::from_toml(spec)?, &Input::file(file.path()))?)
    }

    proptest! {
        #![proptest_config(config(50))]

        #[test]
        fn the_dataflow_agrees_with_the_definitions(spec in properties(TICK), table in trace(TICK)) {
            agree(&spec, &table)?;
        }

        /// Here a window's end is often a nanosecond from a sample.
        #[test]
        fn and_does_so_at_the_smallest_scale(
            spec in properties(Time::from_nanos(2)),
            table in trace(Time::from_nanos(2)),
        ) {
            agree(&spec, &table)?;
        }
    }
}
