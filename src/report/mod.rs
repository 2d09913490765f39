//! What `check` and `watch` conclude, and the forms in which it is shown.

mod absent;
pub(crate) mod baseline;
mod checks;
mod definitions;
mod digest;
mod goals;
pub(crate) mod html;
mod json;
mod junit;
mod markdown;
mod overview;
pub(crate) mod summary;
mod sweep;
pub(crate) mod table;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use checks::Check;
pub(crate) use digest::Digest;
pub(crate) use json::number;
use summary::Summary;
pub use sweep::Sweep;
pub(crate) use table::Cell;
use tracegate_operators::scoreboard::Tally;
use tracegate_operators::{Time, Verdict};

use crate::program::{Notebook, Program};
use crate::runtime::TraceResult;
use crate::words::title;
use crate::{Error, Input, MetricResult, PropertyResult, ReadOptions, ScenarioResult};

/// The results of a spec on some traces. It prints as the text report.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each trace, in the order of the inputs, and then in which keys first appear.
    pub runs: Vec<Run>,
    /// Why inputs could not be read. They have no run.
    pub errors: Vec<Error>,
    /// About the spec itself, a sentence each.
    pub warnings: Vec<String>,
    pub(crate) program: Arc<Program>,
    pub(crate) origin: Origin,
    /// The inputs that could not be read: each one's name, and its path as a [`Run`] has it.
    pub(crate) unread: Vec<(String, String)>,
    /// The names of what each run has kept.
    pub(crate) kept: Vec<String>,
    pub(crate) comparison: Option<baseline::Comparison>,
}

/// Where the traces can be read again. A live run that was not recorded has no inputs.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    pub(crate) inputs: Vec<Input>,
    pub(crate) reading: ReadOptions,
}

/// The results of a spec on one trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The name of its input.
    pub trace: String,
    /// What picks it out of its input: a `--by` value or a fleet's id.
    pub key: Option<String>,
    /// Its first instant, on its own clock. The times in its results count from here.
    pub start: Time,
    /// From its first instant to its last.
    pub duration: Time,
    /// The rows or messages read.
    pub rows: u64,
    /// How its time was read, for people.
    pub clock: String,
    /// About this trace, a sentence each.
    pub warnings: Vec<String>,
    /// In the spec's order.
    pub properties: Vec<PropertyResult>,
    /// In the spec's order.
    pub scenarios: Vec<ScenarioResult>,
    /// In the spec's order.
    pub metrics: Vec<MetricResult>,
    /// The position of its input, and its number in that input.
    pub(crate) source: (usize, usize),
    /// Its input's path under the directory that was named, by which a baseline knows it.
    pub(crate) path: String,
    pub(crate) kept: Vec<Option<Cell>>,
    pub(crate) notes: Arc<Notebook>,
}

impl Report {
    pub(crate) fn new(program: &Arc<Program>) -> Self {
        Self {
            runs: Vec::new(),
            errors: Vec::new(),
            warnings: program.warnings.clone(),
            program: program.clone(),
            origin: Origin::default(),
            unread: Vec::new(),
            kept: Vec::new(),
            comparison: None,
        }
    }

    /// The worst verdict of all. It is at best inconclusive if there is no run, or an input could
    /// not be read.
    pub fn verdict(&self) -> Verdict {
        let whole = self.errors.is_empty() && !self.runs.is_empty();
        let at_best = if whole { Verdict::Satisfied } else { Verdict::Inconclusive };
        self.runs.iter().map(Run::verdict).fold(at_best, Verdict::max)
    }

    /// A hash of the results, without paths or wording. Equal inputs give equal digests, however
    /// they were run.
    pub fn digest(&self) -> String {
        let (mut digest, point) = (Digest::default(), self.program.point());
        for run in &self.runs {
            digest.trace(run.key.as_deref(), run.start, run.duration);
            digest.results(&point, &run.properties, &run.scenarios);
            digest.metrics(&run.metrics);
        }
        digest.finish()
    }

    /// The runs from the worst: by verdict, then by that of their warnings, then by their least margin.
    pub(crate) fn worst_first(&self) -> Vec<&Run> {
        let rank = |run: &Run| {
            let worst = run.outcomes().map(|it| it.verdict).max();
            let deciding = run.outcomes().filter(|it| Some(it.verdict) == worst).filter_map(|it| it.margin);
            ((run.verdict(), worst), deciding.fold(f64::INFINITY, f64::min))
        };
        let mut runs = Vec::from_iter(self.runs.iter().map(|run| (rank(run), run)));
        runs.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        runs.into_iter().map(|(_, run)| run).collect()
    }

    /// How each check fared, if there are several traces. It is counted afresh, as a caller may have changed the runs.
    pub(crate) fn summary(&self) -> Option<Summary> {
        (self.runs.len() > 1).then(|| {
            let mut tallies = BTreeMap::<usize, Tally>::new();
            for (trace, run) in self.runs.iter().enumerate() {
                for entry in summary::entries((trace, 0), &run.properties, &run.scenarios) {
                    tallies.entry(entry.cell).or_default().add(entry);
                }
            }
            Summary::new(&self.program, self.runs.iter().map(Run::title).collect(), tallies)
        })
    }
}

impl Run {
    /// From a trace that was judged at one point.
    pub(crate) fn new(program: &Program, trace: String, input: usize, judged: TraceResult) -> Self {
        let warnings = judged.warnings(program);
        let TraceResult { summary, mut findings, last, .. } = judged;
        let findings = findings.swap_remove(0);
        Self {
            trace,
            key: summary.key,
            start: Time::from_nanos(judged.origin),
            duration: Time::from_nanos(last),
            rows: summary.rows,
            clock: summary.clock,
            warnings,
            properties: findings.properties,
            scenarios: findings.scenarios,
            metrics: findings.metrics,
            source: (input, judged.trace),
            path: String::new(),
            kept: Vec::new(),
            notes: program.notes.clone(),
        }
    }

    /// The worst verdict of its properties and scenarios, other than those whose severity is `warning`.
    pub fn verdict(&self) -> Verdict {
        self.outcomes()
            .filter(|it| !it.notes.is_warning())
            .map(|it| it.verdict)
            .fold(Verdict::Satisfied, Verdict::max)
    }

    /// Its input's name, with its key if it has one.
    pub(crate) fn title(&self) -> String {
        title(&self.trace, self.key.as_deref())
    }
}
