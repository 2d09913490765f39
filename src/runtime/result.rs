//! A trace's findings, with what else was learnt in judging it.

use tracegate_traces::{Input, Summary};

use super::arrivals::Arrivals;
use super::lookalikes::{Lookalikes, short_window};
use crate::error::Error;
use crate::program::Program;
use crate::results::Findings;
use crate::words::counted;

/// One trace, judged at the points of one block.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct TraceResult {
    /// Its number in its input.
    pub(crate) trace: usize,
    /// Its first instant, on its own clock.
    pub(crate) origin: i64,
    /// Its last instant, counted from the first.
    pub(crate) last: i64,
    pub(crate) summary: Summary,
    pub(super) arrivals: Arrivals,
    pub(super) lookalikes: Lookalikes,
    /// The point of the first findings. The others follow.
    pub(crate) first_point: usize,
    pub(crate) findings: Vec<Findings>,
    /// The positions of the findings with a verdict that a second reading may clear of doubt.
    pub(super) unsure: Vec<usize>,
    /// Whether a sample that was replaced at its instant could have changed any check.
    pub(crate) has_doubtful_ties: bool,
    /// If it was judged from a checkpoint: the longest time between two samples of each signal.
    pub(crate) spacings: Vec<i64>,
}

/// How much of a trace one reading has found. It differs between readings if the input has grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    trace: usize,
    origin: i64,
    last: i64,
    rows: u64,
}

impl TraceResult {
    pub(super) fn extent(&self) -> Extent {
        Extent { trace: self.trace, origin: self.origin, last: self.last, rows: self.summary.rows }
    }

    /// Adds the same trace's result at the points that follow.
    pub(super) fn append(&mut self, later: Self) {
        self.unsure.extend(later.unsure.iter().map(|position| position + self.findings.len()));
        self.findings.extend(later.findings);
    }

    /// What the user should know about the trace at its first point, a sentence each.
    pub(crate) fn warnings(&self, program: &Program) -> Vec<String> {
        let mut warnings = of_reading(&self.summary, program);
        warnings.extend(self.lookalikes.warnings(program));
        let properties = || program.properties.iter().zip(&self.findings[0].properties);
        warnings.extend(
            properties()
                .filter_map(|(it, result)| self.arrivals.warning(program, it, result.start, self.last)),
        );
        for (_, property) in properties().filter(|(_, result)| result.doubts.is_empty()) {
            let flaws = property.explanation.iter().flat_map(|it| &it.warnings);
            warnings.extend(flaws.map(|flaw| format!("`{}` passes, but {flaw}", property.name)));
        }
        warnings
    }

    /// For each check that is in doubt at any point: its name, and its doubts at the first such.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = (&str, &[String])> {
        let all = self.findings.iter().flat_map(|findings| {
            let scenarios = findings.scenarios.iter().map(|it| (&*it.name, &*it.doubts));
            let metrics = findings.metrics.iter().map(|it| (&*it.name, &*it.doubts));
            findings.properties.iter().map(|it| (&*it.name, &*it.doubts)).chain(scenarios).chain(metrics)
        });
        let mut seen = foldhash::HashSet::default();
        all.filter(move |(name, doubts)| !doubts.is_empty() && seen.insert(*name))
    }
}

/// For when the readings of an input for different points find different traces.
pub(super) fn changed(input: &Input) -> Error {
    Error::Invalid(format!("{}: changed while it was being read", input.name()))
}

/// What the user should know about how a trace was read for `program`.
pub(crate) fn of_reading(summary: &Summary, program: &Program) -> Vec<String> {
    let mut warnings = summary.warnings.clone();
    if summary.replaced > 0 {
        warnings
            .push(format!("later rows with the same time replaced {}", counted(summary.replaced, "sample")));
    }
    warnings.extend(summary.assumed_step.and_then(|step| short_window(program, &program.point(), step)));
    warnings
}
