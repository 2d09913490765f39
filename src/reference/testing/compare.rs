//! Compares the dataflow with the naive evaluator.

use std::num::NonZeroUsize;

use crate::results::Findings;
use crate::{Algorithm, Error, Input, Options, Report, Run, Semantics, Spec, Step};

/// Runs `check` with both algorithms, and the dataflow again with other batch sizes and 1 to 3
/// workers. Each must give the same traces, results and errors. If the input is one trace, each
/// property alone also goes through `eval`, in every semantics that it allows.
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
/// [`Error::Fault`] with the first difference, or whatever stops both algorithms from running.
pub fn compare(spec: &Spec, input: &Input) -> Result<(), Error> {
    compare_through(spec, input, |_, report| report, |_, steps| steps)
}

/// All that is compared first goes through `reports` or `series`, so that a test can spoil it.
fn compare_through(
    spec: &Spec,
    input: &Input,
    reports: impl Fn(&Options, Result<Report, Error>) -> Result<Report, Error>,
    series: impl Fn(&Options, Result<Vec<Step>, Error>) -> Result<Vec<Step>, Error>,
) -> Result<(), Error> {
    let options = |workers, batch_size, algorithm| Options {
        workers: NonZeroUsize::new(workers),
        batch_size: NonZeroUsize::new(batch_size),
        algorithm,
        ..Options::default()
    };
    let naive = options(1, 0, Algorithm::Naive);
    let ways = [(1, 0, 0), (2, 1, 0), (3, 7, 40), (1, 100, 0)].map(|(workers, rows, slice)| Options {
        slice_size: NonZeroUsize::new(slice),
        ..options(workers, rows, Algorithm::Incremental)
    });

    // Each worker gets a copy of the input, so that all have something to do.
    let check = |way: &Options| reports(way, crate::check(spec, &vec![input.clone(); way.workers()], way));
    let expected = check(&naive);
    for way in &ways {
        // A fault of the spec is told once, and one of the input for each copy.
        let found = check(way);
        let copies = if found.is_ok() { way.workers() } else { 1 };
        if let Some(difference) = first_difference(&found, &expected, copies) {
            return Err(Error::of_difference(&format!("check with {way:?}"), difference));
        }
    }

    let mut expected = expected?;
    if !expected.errors.is_empty() {
        return Err(expected.errors.remove(0));
    }
    let (program, reading) = (&expected.program, naive.reading_for(spec)?);
    for (index, property) in program.properties.iter().enumerate().filter(|_| expected.runs.len() == 1) {
        for semantics in SEMANTICS.into_iter().filter(|it| it.allow(&property.settings).is_ok()) {
            let follow = |way: &Options| {
                let mut steps = Vec::new();
                let mut keep = |more: &mut Vec<_>| {
                    steps.append(more);
                    Ok(())
                };
                let source = (input, &reading);
                let ended = crate::commands::eval::follow(
                    (program, index),
                    source,
                    semantics,
                    way,
                    vec![],
                    &mut keep,
                );
                series(way, ended.map(|_| steps))
            };
            let expected = follow(&naive)?;
            for way in &ways {
                let difference = match follow(way) {
                    Ok(steps) => crate::commands::eval::first_difference(&steps, &expected),
                    Err(error) => Some((error.to_string(), "no error".into())),
                };
                if let Some(difference) = difference {
                    let subject = format!("`{}` in {semantics} with {way:?}", property.name);
                    return Err(Error::of_difference(&subject, difference));
                }
            }
        }
    }
    Ok(())
}

const SEMANTICS: [Semantics; 4] = [
    Semantics::EagerQualitative,
    Semantics::Rosi,
    Semantics::DelayedQualitative,
    Semantics::DelayedQuantitative,
];

/// How `found` differs from so many copies of `expected`, spelt out.
fn first_difference(
    found: &Result<Report, Error>,
    expected: &Result<Report, Error>,
    copies: usize,
) -> Option<(String, String)> {
    let ((runs, errors), (expected_runs, expected_errors)) = (parts(found), parts(expected));
    let expected_errors = vec![expected_errors; copies].concat();
    if errors != expected_errors {
        return Some((format!("the errors {errors:?}"), format!("the errors {expected_errors:?}")));
    }
    if runs.len() != copies * expected_runs.len() {
        return Some((format!("{} runs", runs.len()), format!("{} runs", copies * expected_runs.len())));
    }
    runs.iter().zip(expected_runs.iter().cycle()).find_map(|(run, expected)| run_difference(run, expected))
}

fn parts(checked: &Result<Report, Error>) -> (&[Run], Vec<String>) {
    match checked {
        Ok(report) => (&report.runs, report.errors.iter().map(Error::to_string).collect()),
        Err(error) => (&[], vec![error.to_string()]),
    }
}

/// How two runs differ in their traces or their results, wording aside.
pub(super) fn run_difference(run: &Run, expected: &Run) -> Option<(String, String)> {
    let [trace, expected_trace] = [run, expected]
        .map(|Run { key, start, duration, .. }| format!("the key {key:?}, from {start} s for {duration} s"));
    let [findings, expected] = [run, expected].map(|run| {
        Findings {
            properties: run.properties.clone(),
            scenarios: run.scenarios.clone(),
            metrics: run.metrics.clone(),
        }
        .without_reasons()
    });
    (trace != expected_trace)
        .then_some((trace, expected_trace))
        .or_else(|| findings.first_difference(&expected))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tempfile::NamedTempFile;
    use tracegate_operators::{Time, Verdict};

    use super::*;
    use crate::testing::{Table, config, properties, trace};

    const TICK: Time = Time::from_millis(100);
    const LOG: &str = "time,x\n0,1\n1,3\n2,0\n";

    fn saved(text: &str) -> NamedTempFile {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        file
    }

    fn agree(spec: &str, table: &Table) -> Result<(), TestCaseError> {
        Ok(compare(&Spec::from_toml(spec)?, &Input::file(saved(&table.to_string()).path()))?)
    }

    type Spoil<T> = fn(T) -> Result<T, Error>;

    /// Spoils what the dataflow gives with this many workers.
    fn with<T>(workers: usize, spoil: Spoil<T>) -> impl Fn(&Options, Result<T, Error>) -> Result<T, Error> {
        move |way, given| match way.algorithm {
            Algorithm::Incremental if way.workers() == workers => given.and_then(spoil),
            _ => given,
        }
    }

    fn changed<T, U>(mut given: T, change: impl FnOnce(&mut T) -> U) -> Result<T, Error> {
        change(&mut given);
        Ok(given)
    }

    #[track_caller]
    fn assert_fault(compared: Result<(), Error>, words: &str) {
        assert!(
            matches!(&compared, Err(Error::Fault(text)) if text.contains(words)),
            "{words}: {compared:?}"
        );
    }

    #[test]
    fn it_fails_when_a_report_is_wrong() {
        let (spec, file) = (Spec::from_formula("G(x < 2)"), saved(LOG));
        let input = Input::file(file.path());
        compare(&spec, &input).unwrap();
        let spoils: [(Spoil<Report>, &str); 9] = [
            (|report| changed(report, |it| it.runs.clear()), "0 runs"),
            (|report| changed(report, |it| it.runs.pop()), " runs"),
            (|report| changed(report, |it| it.runs.push(it.runs[0].clone())), " runs"),
            (|report| changed(report, |it| it.errors.push(Error::Interrupted)), "interrupted"),
            (|_| Err(Error::Interrupted), "interrupted"),
            (|report| changed(report, |it| it.runs[0].key = Some("other".into())), "other"),
            (|report| changed(report, |it| it.runs[0].duration = Time::ZERO), "for 0 s"),
            (|report| changed(report, |it| it.runs[0].properties.clear()), "disagree"),
            (
                |report| {
                    changed(report, |it| {
                        it.runs.last_mut().unwrap().properties[0].verdict = Verdict::Satisfied
                    })
                },
                "Satisfied",
            ),
        ];
        for (spoil, words) in spoils {
            for workers in 1..=3 {
                assert_fault(compare_through(&spec, &input, with(workers, spoil), |_, steps| steps), words);
            }
        }
    }

    #[test]
    fn it_fails_when_a_series_is_wrong() {
        let (spec, file) = (Spec::from_formula("x < 2"), saved(LOG));
        let spoils: [(Spoil<Vec<Step>>, &str); 3] = [
            (|steps| changed(steps, Vec::pop), "None"),
            (|steps| changed(steps, |it| it[1].answer = it[0].answer), "disagree"),
            (|_| Err(Error::Interrupted), "interrupted"),
        ];
        for (spoil, words) in spoils {
            assert_fault(
                compare_through(&spec, &Input::file(file.path()), |_, it| it, with(2, spoil)),
                words,
            );
        }
    }

    #[test]
    fn an_error_is_a_fault_unless_both_algorithms_give_it() {
        let (spec, file) = (Spec::from_formula("G(x < 2)"), saved("time,x\n0,1\n1,fast\n"));
        let input = Input::file(file.path());
        assert!(matches!(compare(&spec, &input), Err(Error::Trace(_))));
        assert!(matches!(compare(&Spec::from_formula("G(x <"), &input), Err(Error::Spec(_))));
        let silent = with(3, |report: Report| changed(report, |it| it.errors.pop()));
        assert_fault(compare_through(&spec, &input, silent, |_, steps| steps), "`fast`");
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
