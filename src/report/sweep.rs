//! A sweep's summary, as text and as JSON.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use arrow_array::RecordBatch;
use serde_json::{Value, json};

use crate::Error;
use crate::plan::Points;
use crate::program::{Program, Section};
use crate::report::number;
use crate::report::summary::{Summary, aligned};
use crate::words::{counted, inert};

/// The results of a sweep. It prints as a summary.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The table, in at least one batch: `trace`, a column for each parameter, `name`, `verdict`,
    /// `lower`, `upper` and `score`. Rows go by trace, then by combination, then by check.
    pub rows: Vec<RecordBatch>,
    /// Why inputs could not be read. They have no rows.
    pub errors: Vec<Error>,
    /// About the spec and the traces, a sentence each.
    pub warnings: Vec<String>,
    pub(crate) program: Arc<Program>,
    pub(crate) points: Arc<Points>,
    /// The parameters that vary, by position in the program, the fastest last.
    pub(crate) varied: Vec<usize>,
    pub(crate) summary: Summary,
    /// For each trace, how many of its rows are not satisfied.
    pub(crate) failures: Vec<u64>,
    pub(crate) digest: String,
}

impl Sweep {
    /// A hash of the results, without paths. Equal inputs give equal digests, however they were run.
    pub fn digest(&self) -> String {
        self.digest.clone()
    }
}

/// The most lines of the table in the text.
const MOST_LINES: usize = 40;
const MOST_TRACES: usize = 5;

impl Sweep {
    /// The summary as JSON: for each combination and check, the counts by verdict and the worst margin.
    pub fn to_json(&self) -> String {
        let cell = |&cell: &usize| {
            let (mut value, point) = (self.summary.json(cell), self.points.get(self.summary.point(cell)));
            value["params"] =
                self.program.params.iter().zip(point).map(|(param, &it)| (&param.name, number(it))).collect();
            value.to_string()
        };
        let worst = self
            .worst_traces()
            .into_iter()
            .map(|(trace, rows)| json!({"trace": trace, "rows_not_satisfied": rows}));
        let head = json!({
            "version": 1,
            "digest": self.digest,
            "warnings": self.warnings,
            "errors": self.errors.iter().map(ToString::to_string).collect::<Value>(),
            "worst_traces": worst.collect::<Value>(),
        });
        // A million cells would take a gigabyte as one tree.
        let mut text = head.to_string();
        text.replace_range(text.len() - 1.., r#","summary":["#);
        for (index, cell) in self.summary.tallies.keys().map(cell).enumerate() {
            text.extend([if index == 0 { "" } else { "," }, &cell]);
        }
        text + "]}"
    }

    /// The traces with the most rows that are not satisfied, with the number of those.
    pub(crate) fn worst_traces(&self) -> Vec<(&str, u64)> {
        let mut traces: Vec<_> =
            self.summary.traces.iter().map(String::as_str).zip(self.failures.iter().copied()).collect();
        traces.retain(|&(_, rows)| rows > 0);
        traces.sort_by_key(|&(_, rows)| Reverse(rows));
        traces.truncate(MOST_TRACES);
        traces
    }

    /// For each combination that has results, whether every check but the warnings is satisfied on every trace.
    pub(crate) fn passes(&self) -> Vec<(usize, bool)> {
        let mut passes = Vec::<(usize, bool)>::new();
        for (&cell, tally) in &self.summary.tallies {
            let (point, passed) =
                (self.summary.point(cell), tally.counts[1..] == [0, 0] || self.is_warning(cell));
            match passes.last_mut() {
                Some((last, all)) if *last == point => *all &= passed,
                _ => passes.push((point, passed)),
            }
        }
        passes
    }

    fn is_warning(&self, cell: usize) -> bool {
        let check = cell % self.summary.checks.len();
        let section =
            if check < self.program.properties.len() { Section::Properties } else { Section::Scenarios };
        self.program.notes.of(section, &self.summary.checks[check]).is_warning()
    }

    pub(crate) fn headline(&self) -> String {
        let (passes, traces) = (self.passes(), self.summary.traces.len() as u64);
        let passed = crate::words::grouped(passes.iter().filter(|(_, passed)| *passed).count() as u64);
        let on = if traces == 1 { "the trace".into() } else { format!("all {}", counted(traces, "trace")) };
        format!("{passed} of {} pass on {on}", counted(passes.len() as u64, "combination"))
    }

    fn differ_in_one_parameter(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|cell| self.points.get(self.summary.point(cell)));
        a.iter().zip(b).filter(|(a, b)| a != b).count() == 1
    }

    /// The headings and at most `most` lines. Of a long table, these are where passing turns to failing.
    pub(crate) fn table(&self, most: usize) -> Vec<Vec<String>> {
        let (tallies, checks) = (&self.summary.tallies, self.summary.checks.len());
        let passed = |cell: usize| tallies.get(&cell).map(|tally| tally.counts[1..] == [0, 0]);
        let mut cells: Vec<_> = tallies.keys().copied().collect();
        if cells.len() > most {
            let turns = |&cell: &usize| {
                let differs = |other| passed(other).is_some_and(|it| Some(it) != passed(cell));
                let mut neighbours = cell.checked_sub(checks).into_iter().chain([cell + checks]);
                neighbours.any(|other| differs(other) && self.differ_in_one_parameter(cell, other))
            };
            let border: Vec<_> = cells.iter().copied().filter(turns).collect();
            cells = if border.is_empty() { cells } else { border };
            cells = cells.iter().copied().step_by(cells.len().div_ceil(most)).collect();
        }
        let names = self.varied.iter().map(|&param| self.program.params[param].name.clone());
        let line = |cell| {
            let point = self.points.get(self.summary.point(cell));
            self.varied.iter().map(|&param| point[param].to_string()).chain(self.summary.line(cell)).collect()
        };
        [names.chain(Summary::HEADINGS.map(String::from)).collect()]
            .into_iter()
            .chain(cells.into_iter().map(line))
            .collect()
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = self.table(MOST_LINES);
        f.write_str(&aligned(&table))?;
        if table.len() <= self.summary.tallies.len() {
            let lines = counted(self.summary.tallies.len() as u64, "line");
            writeln!(
                f,
                "These are {} of {lines}, from where the verdict turns; --format json has them all.",
                table.len() - 1
            )?;
        }
        if self.summary.traces.len() > 1 && !self.worst_traces().is_empty() {
            writeln!(f, "\nWorst traces:")?;
            for (trace, rows) in self.worst_traces() {
                writeln!(f, "  {}: {} not satisfied", inert(trace), counted(rows, "row"))?;
            }
        }
        writeln!(f, "\n{}  (digest {})", self.headline(), self.digest)
    }
}
