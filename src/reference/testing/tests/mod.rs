//! Random traces and runs, which must give one result however they come, and never a false one.

mod checkpoints;
mod doubts;
mod formats;
mod live;
mod logs;
mod mishaps;
mod pruning;
mod runs;
mod slices;
mod specs;
mod tables;
mod timers;

use std::fmt;

use proptest::prelude::*;
use proptest::test_runner::{TestCaseResult, TestRunner};

use super::compare::run_difference;
use super::{Table, config, entity_trace, properties, scenarios};
use crate::{Run, Spec, Time};

const TICK: Time = Time::from_millis(100);

/// The entity that each bare signal of a [`Table`] is put under, since a message's signals all have one.
const HOMES: [(&str, &str); 4] = [("x", "s.x"), ("y", "u.y"), ("on", "s.on"), ("mode", "u.mode")];
const ENTITIES: [&str; 5] = ["s", "u", "a", "b", "c"];

/// A spec, and a trace whose signals all belong to [`ENTITIES`].
#[derive(Clone)]
struct Case {
    spec: String,
    table: Table,
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}{:?}", self.spec, self.table)
    }
}

/// What a spec asks.
#[derive(Clone, Copy)]
enum Checks {
    Properties,
    Scenarios,
    Either,
}

fn cases(checks: Checks) -> impl Strategy<Value = Case> {
    let spec = match checks {
        Checks::Properties => properties(TICK).boxed(),
        Checks::Scenarios => scenarios(TICK).boxed(),
        Checks::Either => prop_oneof![properties(TICK), scenarios(TICK)].boxed(),
    };
    (spec, entity_trace(TICK)).prop_map(|(spec, mut table)| {
        table.signals.iter_mut().for_each(|name| *name = home(name));
        Case { spec: spec.lines().map(|line| with_homes(line) + "\n").collect(), table }
    })
}

impl Case {
    /// Empties the signals that the spec does not read, so that whatever goes wrong matters.
    fn narrowed(mut self) -> Self {
        let program = Spec::from_toml(&self.spec).unwrap().compile().unwrap();
        for (column, name) in self.table.signals.iter().enumerate() {
            let is_whole = program.prefixes.iter().any(|entity| name.starts_with(entity.as_str()));
            if !is_whole && program.signals.iter().all(|signal| signal.name != *name) {
                self.table.rows.iter_mut().for_each(|(_, cells)| cells[column].clear());
            }
        }
        self
    }
}

fn home(word: &str) -> &str {
    HOMES.iter().find(|(bare, _)| *bare == word).map_or(word, |(_, name)| name)
}

/// Renames the signals in a line of a generated spec, where only formulas are in double quotes.
fn with_homes(line: &str) -> String {
    let renamed = |text: &str, quote: &str| -> String {
        let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric());
        let rename = |piece: &str| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let quote = if home(word) == word { "" } else { quote };
            format!("{quote}{}{quote}{}", home(word), &piece[word.len()..])
        };
        pieces.map(rename).collect()
    };
    match line.split_once('"') {
        Some((key, formula)) => format!("{key}\"{}", renamed(formula, "")),
        None if line.starts_with("init") => renamed(line, "'"),
        None => line.into(),
    }
}

/// How a signal is stored.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Number,
    Boolean,
    Text,
}

fn type_of(name: &str) -> Type {
    match name.rsplit('.').next() {
        Some("on") => Type::Boolean,
        Some("mode" | "state") => Type::Text,
        _ => Type::Number,
    }
}

/// The samples of one entity in one row.
#[derive(Clone, Debug)]
struct Said {
    time: i64,
    entity: &'static str,
    /// Each field's dotted name, and its cell.
    fields: Vec<(&'static str, String)>,
}

/// The positions of an entity's signals, and their names as its fields.
fn fields_of(table: &Table, entity: &str) -> Vec<(usize, &'static str)> {
    let field = |name: &'static str| name.strip_prefix(entity)?.strip_prefix('.');
    table.signals.iter().enumerate().filter_map(|(column, name)| Some((column, field(name)?))).collect()
}

/// A table as messages. A row with no sample is an empty one, so that the trace is as long.
fn messages(table: &Table) -> Vec<Said> {
    let mut all = Vec::new();
    for (time, cells) in &table.rows {
        let is_blank = cells.iter().all(String::is_empty);
        for entity in ENTITIES {
            let fields =
                fields_of(table, entity).into_iter().map(|(column, name)| (name, cells[column].clone()));
            let fields: Vec<_> = fields.filter(|(_, cell)| !cell.is_empty()).collect();
            if !fields.is_empty() || (is_blank && entity == ENTITIES[0]) {
                all.push(Said { time: time.nanos(), entity, fields });
            }
        }
    }
    all
}

/// A JSON object, nested where names have dots. An empty cell is `null`.
fn json(fields: &[(&str, String)]) -> String {
    let members = fields.chunk_by(|a, b| a.0.split('.').next() == b.0.split('.').next()).map(|group| {
        let (name, cell) = &group[0];
        let Some((head, _)) = name.split_once('.') else {
            return match cell.as_str() {
                "" => format!("\"{name}\": null"),
                _ if type_of(name) == Type::Text => format!("\"{name}\": \"{cell}\""),
                _ => format!("\"{name}\": {}", cell.replace("inf", "Infinity")),
            };
        };
        let inner = group.iter().map(|(name, cell)| (&name[head.len() + 1..], cell.clone()));
        format!("\"{head}\": {}", json(&Vec::from_iter(inner)))
    });
    format!("{{{}}}", Vec::from_iter(members).join(", "))
}

/// Runs `test` on so many seeded cases, and panics with the smallest that fails.
fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> TestCaseResult) {
    if let Err(failure) = TestRunner::new(config(cases)).run(&strategy, test) {
        panic!("{failure}");
    }
}

/// Fails unless the traces and their results are the same, wording aside.
fn same_results(runs: &[Run], expected: &[Run], subject: &str) -> TestCaseResult {
    prop_assert_eq!(runs.len(), expected.len(), "the number of runs of {}", subject);
    match runs.iter().zip(expected).find_map(|(run, expected)| run_difference(run, expected)) {
        Some((found, expected)) => {
            Err(TestCaseError::fail(format!("{subject} gives\n{found}\nand not\n{expected}")))
        }
        None => Ok(()),
    }
}
