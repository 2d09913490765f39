//! A checkpoint gives what the messages that it stands for would, and never more.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestCaseResult;
use tempfile::TempDir;
use tracegate_traces::messages::{Entry, Message, Receipt, What};
use tracegate_traces::recording::{Directory, Recorder};

use super::mishaps::{Mishap, Setup, bad_stamp, delay, either_clock, garbling, mishaps, setups};
use super::runs::{Heard, Script};
use super::{Case, Checks, TICK, cases, for_all, same_results};
use crate::commands::check::runnable;
use crate::commands::watch::{by_hand, standing};
use crate::program::Program;
use crate::{Error, Input, Options, ReadOptions, Run, Spec, Verdict};

/// The recording of a run that can be resumed.
struct Recorded {
    directory: Directory,
    /// The numbers of the parts that a checkpoint may be made before.
    seams: Vec<u64>,
    _place: TempDir,
}

impl Recorded {
    /// It begins a part at each of `seams`, and forgets the id 0 at `forgets`.
    fn new(
        setup: &Setup,
        Script(script): &Script,
        seams: &[Index],
        forgets: Option<Index>,
    ) -> Result<Self, Error> {
        let place = tempfile::tempdir().unwrap();
        let directory = Directory::create(place.path(), &setup.timing(), None)?;
        directory.upgrade(true)?;
        let (mut recorder, mut parts) = (Recorder::append_to(&directory)?, Vec::new());
        for (position, &(arrival, broker, ref heard)) in script.iter().enumerate() {
            let what = match heard {
                Heard::Message { topic, payload } => What::Message(Message::new(topic, payload.as_bytes())),
                Heard::Other(what) => *what,
            };
            recorder.append(&Entry { arrival, broker, what }, &Receipt::default());
            let is_here = |index: &Index| index.index(script.len()) == position;
            if forgets.iter().any(is_here) && script.get(position + 1).is_some_and(|next| next.0 > arrival) {
                recorder
                    .append(&Entry { arrival, broker: "", what: What::Forgotten("0") }, &Receipt::default());
            }
            if seams.iter().any(is_here) {
                recorder.end_part()?;
                parts.push(recorder.part());
            }
        }
        recorder.finish()?;
        Ok(Self { directory, seams: parts, _place: place })
    }

    fn check(&self, program: &Arc<Program>) -> Result<Vec<Run>, Error> {
        let options = Options { workers: 1.try_into().ok(), ..Options::default() };
        standing::check(program, (&Input::file(self.directory.path()), 0), &ReadOptions::default(), &options)
    }

    fn checkpoint(&self, program: &Program, part: u64, margin: i64, deletes: bool) -> Result<(), Error> {
        let program = by_hand::without_hindrances(program);
        if program.properties.len() + program.scenarios.len() == 0 {
            return Ok(());
        }
        by_hand::write(&self.directory, &program.into(), part, margin)?;
        assert!(!deletes || self.directory.delete_before(part)?);
        Ok(())
    }
}

fn program(setup: &Setup, case: &Case) -> Result<Arc<Program>, Error> {
    runnable(&Spec::from_toml(&setup.spec(case))?)
}

/// Fails if a verdict or a metric is another than the whole recording's, unless it is left open.
fn says_no_more(runs: &[Run], whole: &[Run], with_violations: bool, subject: &str) -> TestCaseResult {
    let identity = |runs: &[Run]| Vec::from_iter(runs.iter().map(|run| (run.key.clone(), run.start)));
    prop_assert_eq!(identity(runs), identity(whole), "{}", subject);
    for (run, whole) in runs.iter().zip(whole) {
        let verdicts = |run: &Run| Vec::from_iter(run.outcomes().map(|it| it.verdict));
        for (check, (verdict, expected)) in verdicts(run).into_iter().zip(verdicts(whole)).enumerate() {
            let is_claim = verdict == Verdict::Satisfied || (verdict == Verdict::Violated && with_violations);
            prop_assert!(
                !is_claim || verdict == expected,
                "{subject}\ncheck {check}:\n{run:?}\nand not\n{whole:?}"
            );
        }
        for (metric, whole) in run.metrics.iter().zip(&whole.metrics) {
            prop_assert!(
                metric.value.is_none() || metric.value == whole.value,
                "{subject}\n{metric:?}\nand not\n{whole:?}"
            );
        }
    }
    Ok(())
}

/// A stretch may have doubts to name where the whole is inconclusive anyway.
fn without_doubts(runs: &[Run]) -> Vec<Run> {
    let mut runs = runs.to_vec();
    runs.iter_mut().flat_map(|run| &mut run.properties).for_each(|it| it.doubts.clear());
    runs.iter_mut().flat_map(|run| &mut run.scenarios).for_each(|it| it.doubts.clear());
    runs.iter_mut().flat_map(|run| &mut run.metrics).for_each(|it| it.doubts.clear());
    runs
}

fn seams() -> impl Strategy<Value = (Vec<Index>, Option<Index>, Vec<bool>)> {
    (vec(any::<Index>(), 1..4), proptest::option::weighted(0.3, any::<Index>()), vec(any::<bool>(), 4))
}

/// One that is noticed at once, and so needs no margin.
fn outage() -> impl Strategy<Value = Mishap> {
    (0..12usize).prop_map(|lasts| Mishap::Outage { lasts, noticed: 0 })
}

#[test]
fn a_recording_gives_the_same_once_its_start_is_deleted() {
    let trials = (
        cases(Checks::Either),
        setups(either_clock()),
        prop_oneof![Just(Vec::new()), mishaps(outage())],
        seams(),
    );
    for_all(100, trials, |(case, setup, mishaps, (seams, forgets, deletes))| {
        let program = Arc::new(by_hand::without_hindrances(&*program(&setup, &case)?));
        prop_assume!(program.properties.len() + program.scenarios.len() > 0);
        let script = setup.script(&case, &mishaps, false);
        let recorded = Recorded::new(&setup, &script, &seams, forgets)?;
        let whole = recorded.check(&program)?;
        for (at, &part) in recorded.seams.iter().enumerate() {
            recorded.checkpoint(&program, part, TICK.nanos(), at == 0 || deletes[at])?;
        }
        let (runs, subject) =
            (recorded.check(&program)?, format!("\n{}{script:?}\nwith checkpoints", setup.spec(&case)));
        says_no_more(&runs, &whole, true, &subject)?;
        // A tie is weighed without the samples that were left out, which may leave more in doubt.
        let has_ties = |run: &Run| {
            let doubts = run.properties.iter().flat_map(|it| &it.doubts);
            doubts
                .chain(run.scenarios.iter().flat_map(|it| &it.doubts))
                .any(|it| it.contains("same time replaced"))
        };
        if !runs.iter().any(has_ties) {
            let doubts = Vec::from_iter(runs.iter().flat_map(|run| &run.properties).map(|it| &it.doubts));
            let subject = format!("{subject}, and the doubts {doubts:?},");
            same_results(&without_doubts(&runs), &without_doubts(&whole), &subject)?;
        }
        prop_assert!(runs.iter().map(|run| run.rows).eq(whole.iter().map(|run| run.rows)), "{subject}");
        Ok(())
    });
}

#[test]
fn no_check_passes_on_what_went_wrong_before_a_checkpoint() {
    let mishaps = mishaps(prop_oneof![super::mishaps::outage(), delay(), garbling(), bad_stamp()]);
    for_all(
        60,
        (cases(Checks::Either), setups(either_clock()), mishaps, seams()),
        |(case, setup, mishaps, (seams, forgets, _))| {
            let case = case.narrowed();
            let (program, script) = (program(&setup, &case)?, setup.script(&case, &mishaps, false));
            let recorded = Recorded::new(&setup, &script, &seams, forgets)?;
            let whole = recorded.check(&program)?;
            recorded
                .seams
                .iter()
                .try_for_each(|&part| recorded.checkpoint(&program, part, TICK.nanos(), true))?;
            // With so short a margin, a doubt may come too late for a violation.
            says_no_more(
                &recorded.check(&program)?,
                &whole,
                false,
                &format!("\n{}{script:?}", setup.spec(&case)),
            )
        },
    );
}

#[test]
fn a_new_check_says_nothing_that_the_deleted_messages_would_not() {
    let trials = (cases(Checks::Either), cases(Checks::Either), setups(either_clock()), seams());
    for_all(80, trials, |(old, new, setup, (seams, forgets, choices))| {
        let new = Case { table: old.table.clone(), ..new };
        let (programs, script) =
            ([program(&setup, &old)?, program(&setup, &new)?], setup.script(&old, &Vec::new(), false));
        let recorded = Recorded::new(&setup, &script, &seams, forgets)?;
        let wholes = [recorded.check(&programs[0])?, recorded.check(&programs[1])?];
        let subject = format!("\n{}\nand then\n{}{script:?}", old.spec, setup.spec(&new));
        for (at, &part) in recorded.seams.iter().enumerate() {
            recorded.checkpoint(&programs[at % 2], part, TICK.nanos(), at == 0 || choices[at])?;
            for (program, whole) in programs.iter().zip(&wholes) {
                says_no_more(&recorded.check(program)?, whole, true, &subject)?;
            }
        }
        Ok(())
    });
}
