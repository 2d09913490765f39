//! Data that goes missing can make a verdict inconclusive, but never its opposite.

use std::cell::Cell;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestCaseResult;

use super::mishaps::{Mishap, bad_stamp, delay, either_clock, garbling, mishaps, outage, setups, stamped};
use super::runs::HURRIED;
use super::{Case, Checks, Table, Type, cases, for_all, type_of};
use crate::{Input, Options, Run, Spec, Ties, Verdict};

const CASES: u32 = 100;
/// The ways in which each case goes wrong.
const VARIANTS: std::ops::Range<usize> = 1..16;

/// Short, so that one sample often decides. With no ties, and without `known`, which is there to
/// see what is missing.
fn clean_cases(checks: Checks) -> impl Strategy<Value = Case> {
    (cases(checks), 2..14usize).prop_map(|(Case { spec, mut table }, rows)| {
        table.rows.dedup_by_key(|(time, _)| *time);
        table.rows.truncate(rows);
        Case { spec: spec.replace("known(u.mode)", "s.on").replace("known(", "0 < ("), table }.narrowed()
    })
}

/// How many certain verdicts stayed, and how many became inconclusive.
#[derive(Default)]
struct Tally {
    stayed: Cell<u32>,
    doubted: Cell<u32>,
}

fn verdicts(run: &Run) -> impl Iterator<Item = (&str, Verdict)> {
    let scenarios = run.scenarios.iter().map(|it| (&*it.name, it.verdict));
    run.properties.iter().map(|it| (&*it.name, it.verdict)).chain(scenarios)
}

impl Tally {
    fn never_opposite(&self, runs: &[Run], truths: &[Run], input: impl Fn(&Run) -> String) -> TestCaseResult {
        prop_assert_eq!(runs.len(), truths.len());
        for truth in truths {
            let run = runs.iter().find(|run| run.key == truth.key).expect("no trace goes missing");
            for ((name, verdict), (_, right)) in verdicts(run).zip(verdicts(truth)) {
                match (verdict, right) {
                    (_, Verdict::Inconclusive) => {}
                    (Verdict::Inconclusive, _) => self.doubted.update(|count| count + 1),
                    _ if verdict == right => self.stayed.update(|count| count + 1),
                    _ => prop_assert!(
                        false,
                        "`{name}` of {:?} is {verdict}, but in truth {right}\n{}\n",
                        run.key,
                        input(run)
                    ),
                }
            }
        }
        Ok(())
    }

    /// Neither doubting everything nor mishaps that touch nothing may pass the test.
    fn assert_telling(&self) {
        let (stayed, doubted) = (self.stayed.get(), self.doubted.get());
        assert!(stayed >= 50 && doubted >= 20, "{stayed} verdicts stayed, and {doubted} were doubted");
    }
}

fn survives(
    checks: Checks,
    lateness: impl Strategy<Value = Option<i64>>,
    mishap: impl Strategy<Value = Mishap>,
) {
    let (tally, trials) =
        (Tally::default(), (vec(mishaps(mishap), VARIANTS), clean_cases(checks), setups(lateness)));
    for_all(CASES, trials, |(mut variants, case, setup)| {
        variants.insert(0, Vec::new());
        let (spec, scripts) =
            (setup.spec(&case), Vec::from_iter(variants.iter().map(|it| setup.script(&case, it, true))));
        let runs = setup.run(&Spec::from_toml(&spec)?, &scripts, HURRIED, None, Arc::new(|_, _| ()))?;
        runs.iter().zip(&scripts).skip(1).try_for_each(|(troubled, script)| {
            tally.never_opposite(troubled, &runs[0], |_| {
                format!("{spec}\nheard:{script:?}\n\nin truth:{:?}", scripts[0])
            })
        })
    });
    tally.assert_telling();
}

/// Some samples are preceded by another of the same instant, which they replace.
fn with_ties(table: &Table, ties: &[(Index, Index)]) -> Table {
    let mut tied = Table { rows: Vec::new(), ..table.clone() };
    for (row, (time, cells)) in table.rows.iter().enumerate() {
        tied.rows.push((*time, cells.clone()));
        // Under `each`, the second sample needs a free nanosecond within the trace.
        let has_room = table.rows.get(row + 1).is_some_and(|next| next.0.nanos() > time.nanos() + 1);
        let columns =
            Vec::from_iter((0..cells.len()).filter(|&column| has_room && !cells[column].is_empty()));
        if let Some((_, choice)) =
            ties.iter().find(|(at, _)| at.index(table.rows.len()) == row && !columns.is_empty())
        {
            let column = *choice.get(&columns);
            let others = match type_of(table.signals[column]) {
                Type::Number => &["0", "3", "-3", "1"][..],
                Type::Boolean => &["true", "false"],
                Type::Text => &["auto", "idle", "manual"],
            };
            let is_other = |it: &&&str| {
                it.parse::<f64>().map_or(**it != cells[column], |it| Ok(it) != cells[column].parse())
            };
            let mut winner = vec![String::new(); cells.len()];
            let other = others.iter().cycle().skip(choice.index(97)).find(is_other).unwrap();
            winner[column] =
                std::mem::replace(&mut tied.rows.last_mut().unwrap().1[column], other.to_string());
            tied.rows.push((*time, winner));
        }
    }
    tied
}

/// The truth is what the trace gives when every sample is seen, and also when only the last ones are.
fn survives_ties(checks: Checks) {
    let (tally, variants) = (Tally::default(), vec(vec(any::<(Index, Index)>(), 1..3), VARIANTS));
    for_all(CASES, (variants, clean_cases(checks)), |(variants, case)| {
        let tables = Vec::from_iter(variants.iter().map(|ties| with_ties(&case.table, ties).to_string()));
        let mut text = format!("variant,{}\n", tables[0].lines().next().unwrap());
        for (variant, table) in tables.iter().enumerate() {
            text.extend(table.lines().skip(1).map(|line| format!("{variant},{line}\n")));
        }
        let (spec, file) = (Spec::from_toml(&case.spec)?, tempfile::NamedTempFile::new()?);
        std::fs::write(&file, text)?;
        let check = |ties| {
            let mut options = Options { workers: 1.try_into().ok(), ..Options::default() };
            (options.reading.ties, options.reading.by) = (ties, Some("variant".into()));
            crate::check(&spec, &[Input::file(file.path())], &options).map(|report| report.runs)
        };
        let runs = check(None)?;
        [Ties::Each, Ties::Last].into_iter().try_for_each(|ties| {
            tally.never_opposite(&runs, &check(Some(ties))?, |run| {
                format!("{}\n{}with {ties:?}", case.spec, tables[run.source.1])
            })
        })
    });
    tally.assert_telling();
}

#[test]
fn an_outage_reverses_no_property() {
    survives(Checks::Properties, either_clock(), outage());
}

#[test]
fn an_outage_reverses_no_scenario() {
    survives(Checks::Scenarios, either_clock(), outage());
}

#[test]
fn a_garbled_message_reverses_no_property() {
    survives(Checks::Properties, either_clock(), garbling());
}

#[test]
fn a_garbled_message_reverses_no_scenario() {
    survives(Checks::Scenarios, either_clock(), garbling());
}

#[test]
fn a_late_message_reverses_no_property() {
    survives(Checks::Properties, stamped(), delay());
}

#[test]
fn a_late_message_reverses_no_scenario() {
    survives(Checks::Scenarios, stamped(), delay());
}

#[test]
fn a_bad_stamp_reverses_no_property() {
    survives(Checks::Properties, stamped(), bad_stamp());
}

#[test]
fn a_bad_stamp_reverses_no_scenario() {
    survives(Checks::Scenarios, stamped(), bad_stamp());
}

#[test]
fn a_tie_reverses_no_property() {
    survives_ties(Checks::Properties);
}

#[test]
fn a_tie_reverses_no_scenario() {
    survives_ties(Checks::Scenarios);
}
