//! A live run gives what its recording does, and takes back what it announced in error.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;

use super::mishaps::{bad_stamp, delay, either_clock, garbling, mishaps, outage, setups};
use super::runs::{HURRIED, Pace};
use super::{Checks, cases, for_all, same_results};
use crate::commands::check::{check_program, runnable};
use crate::runtime::Notice;
use crate::{Algorithm, Input, Options, Run, Spec, Verdict};

/// What stands of a trace's announcements must be its result.
fn kept_its_word(run: &Run, notices: impl Iterator<Item = Notice>) -> TestCaseResult {
    let (mut violated, mut ended) = (vec![false; run.properties.len()], vec![None; run.scenarios.len()]);
    for notice in notices {
        match notice {
            Notice::Violation { property, .. } => violated[property] = true,
            Notice::ViolationWithdrawn { property, .. } => violated[property] = false,
            Notice::ScenarioEnded { scenario, result } => ended[scenario] = Some(result.verdict),
            Notice::ScenarioWithdrawn { scenario, .. } => ended[scenario] = None,
            _ => {}
        }
    }
    for (property, is_announced) in run.properties.iter().zip(violated) {
        prop_assert!(!is_announced || property.verdict == Verdict::Violated, "announced {property:?}");
    }
    for (scenario, verdict) in run.scenarios.iter().zip(ended) {
        let is_announced = verdict == Some(Verdict::Violated);
        prop_assert!(!is_announced || scenario.verdict == Verdict::Violated, "announced {scenario:?}");
    }
    Ok(())
}

#[test]
fn a_run_equals_its_recording_whatever_goes_wrong() {
    let mishaps = mishaps(prop_oneof![outage(), delay(), garbling(), bad_stamp()]);
    let paces = (any::<u64>().no_shrink(), select(vec![1000, 2]), 1..3usize)
        .prop_map(|(pauses, batch_size, workers)| Pace { pauses, batch_size, workers });
    let trials = (cases(Checks::Either), 1..30usize, setups(either_clock()), mishaps, any::<bool>(), paces);
    for_all(120, trials, |(mut case, rows, setup, mishaps, has_pulse, pace)| {
        case.table.rows.truncate(rows);
        let case = case.narrowed();
        let (text, script) = (setup.spec(&case), [setup.script(&case, &mishaps, has_pulse)]);
        let (spec, subject) = (Spec::from_toml(&text)?, |what: &str| format!("\n{text}{script:?}\n{what}"));
        let (directory, notices) = (tempfile::tempdir()?, Arc::new(Mutex::new(Vec::new())));
        let heard = notices.clone();
        let notify = Arc::new(move |trace, notice| heard.lock().unwrap().push((trace, notice)));
        let live = setup.run(&spec, &script, pace, Some(directory.path()), notify)?.remove(0);
        for (trace, run) in live.iter().enumerate() {
            let own = notices.lock().unwrap().clone().into_iter().filter(|(it, _)| *it == trace);
            kept_its_word(run, own.map(|(_, it)| it))
                .map_err(|it| TestCaseError::fail(subject(&it.to_string())))?;
        }
        let options = Options { workers: 1.try_into().ok(), ..Options::default() };
        let (program, inputs) = (runnable(&spec)?, [Input::file(directory.path())]);
        for algorithm in [Algorithm::Incremental, Algorithm::Naive] {
            let report = check_program(&program, &spec, &inputs, &Options { algorithm, ..options.clone() })?;
            prop_assert!(report.errors.is_empty(), "{:?}", report.errors);
            same_results(&report.runs, &live, &subject(&format!("the recording, with {algorithm:?},")))?;
            for (replayed, live) in report.runs.iter().zip(&live).filter(|_| algorithm != Algorithm::Naive) {
                prop_assert_eq!(
                    (replayed.rows, &replayed.warnings),
                    (live.rows, &live.warnings),
                    "{}",
                    subject("")
                );
            }
        }
        let hurried = setup.run(&spec, &script, HURRIED, None, Arc::new(|_, _| ()))?.remove(0);
        same_results(&hurried, &live, &subject("a run with no pause"))
    });
}
