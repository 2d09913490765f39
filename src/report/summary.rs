//! How each check fared across traces.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tracegate_operators::Verdict;
use tracegate_operators::scoreboard::{Entry, Tally};

use crate::program::Program;
use crate::report::number;
use crate::words::{inert, rounded};
use crate::{PropertyResult, ScenarioResult};

/// The verdict and the margin of each check: properties, and then scenarios. A property's margin is
/// the bound of its robustness that bears out its verdict, and a scenario's is its score.
pub(crate) fn outcomes(
    properties: &[PropertyResult],
    scenarios: &[ScenarioResult],
) -> impl Iterator<Item = (Verdict, Option<f64>)> {
    let properties = properties.iter().map(|it| {
        let passed = it.verdict == Verdict::Satisfied;
        (it.verdict, it.robustness.map(|bounds| if passed { bounds.lower } else { bounds.upper }))
    });
    properties.chain(scenarios.iter().map(|it| (it.verdict, Some(it.score))))
}

/// A trace's results at a point. A check's cell is its position among all points' checks.
pub(crate) fn entries(
    (trace, point): (usize, usize),
    properties: &[PropertyResult],
    scenarios: &[ScenarioResult],
) -> impl Iterator<Item = Entry> {
    let cells = point * (properties.len() + scenarios.len())..;
    let entry = move |(cell, (verdict, margin))| Entry { cell, trace, verdict, margin };
    cells.zip(outcomes(properties, scenarios)).map(entry)
}

/// The tallies, with the names that their numbers stand for.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub(crate) checks: Vec<String>,
    pub(crate) traces: Vec<String>,
    pub(crate) tallies: BTreeMap<usize, Tally>,
}

impl Summary {
    pub(crate) const HEADINGS: [&str; 6] =
        ["check", "passed", "inconclusive", "violated", "worst margin", "on"];

    pub(crate) fn new(program: &Program, traces: Vec<String>, tallies: BTreeMap<usize, Tally>) -> Self {
        let scenarios = program.scenarios.iter().map(|it| it.name.clone());
        let checks = program.properties.iter().map(|it| it.name.clone()).chain(scenarios).collect();
        Self { checks, traces, tallies }
    }

    /// The point that a cell belongs to.
    pub(crate) fn point(&self, cell: usize) -> usize {
        cell / self.checks.len()
    }

    /// What goes under [`Self::HEADINGS`].
    pub(crate) fn line(&self, cell: usize) -> Vec<String> {
        let tally = self.tallies[&cell];
        let ([passed, inconclusive, violated], worst) = (tally.counts, tally.worst());
        vec![
            self.checks[cell % self.checks.len()].clone(),
            format!("{passed} ({}%)", passed * 100 / (passed + inconclusive + violated).max(1)),
            inconclusive.to_string(),
            violated.to_string(),
            worst.and_then(|(.., margin)| margin).map_or_else(String::new, rounded),
            worst.map_or_else(String::new, |(_, trace, _)| self.traces[trace].clone()),
        ]
    }

    /// The headings, and a line for each cell.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let lines = self.tallies.keys().map(|&cell| self.line(cell));
        [Self::HEADINGS.map(String::from).to_vec()].into_iter().chain(lines).collect()
    }

    pub(crate) fn json(&self, cell: usize) -> Value {
        let tally = self.tallies[&cell];
        let ([satisfied, inconclusive, violated], worst) = (tally.counts, tally.worst());
        json!({
            "name": self.checks[cell % self.checks.len()],
            "satisfied": satisfied,
            "inconclusive": inconclusive,
            "violated": violated,
            "worst_margin": worst.and_then(|(.., margin)| margin).map(number),
            "worst_trace": worst.map(|(_, trace, _)| &self.traces[trace]),
        })
    }
}

/// Lines of cells, in columns.
pub(crate) fn aligned(lines: &[Vec<String>]) -> String {
    let lines: Vec<Vec<_>> = lines.iter().map(|line| line.iter().map(|cell| inert(cell)).collect()).collect();
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(60);
    let widths: Vec<_> = (0..lines.first().map_or(0, Vec::len)).map(width).collect();
    let join = |line: &Vec<String>| {
        let cells: String =
            line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    lines.iter().map(join).collect()
}
