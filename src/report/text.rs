//! The report as text.

use std::fmt;

use tracegate_operators::Verdict;

use super::{Check, Report, Run};
use crate::report::summary::aligned;
use crate::words::{counted, inert, rounded, styled};

/// With more traces than this, only so many of those that did not pass are shown.
const MOST_RUNS: usize = 20;
/// Where the lines under a verdict begin.
const MARGIN: usize = 16;

/// The text report. The alternate form, `{:#}`, has colours for a terminal.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.shown();
        shown.iter().try_for_each(|each| run(f, each))?;
        if shown.len() < self.runs.len() {
            let hidden = counted((self.runs.len() - shown.len()) as u64, "other trace");
            writeln!(f, "{hidden} not shown; --format json has them all.\n")?;
        }
        self.summary().map_or(Ok(()), |summary| writeln!(f, "{}", aligned(&summary.table())))?;
        let count = |verdict| self.runs.iter().filter(|run| run.verdict() == verdict).count();
        let counts = [Verdict::Violated, Verdict::Inconclusive, Verdict::Satisfied].map(|v| (v, count(v)));
        let mut parts: Vec<_> = counts
            .iter()
            .filter(|(_, n)| *n > 0)
            .map(|(v, n)| format!("{} {v}", crate::words::grouped(*n as u64)))
            .collect();
        parts.extend((!self.errors.is_empty()).then(|| format!("{} unreadable", self.errors.len())));
        let (verdict, style) = (self.verdict(), styled(self.verdict(), f.alternate()));
        match self.runs.len() + self.errors.len() {
            0 => write!(f, "{style}{verdict}{style:#}: there was no trace")?,
            1 => write!(f, "{style}{verdict}{style:#}")?,
            traces => write!(
                f,
                "{style}{verdict}{style:#}: of {}, {}",
                counted(traces as u64, "trace"),
                parts.join(", ")
            )?,
        }
        writeln!(f, "  (digest {})", self.digest())
    }
}

impl Report {
    /// The runs that the text report details: all of a few, or else the first of the worst.
    pub(crate) fn shown(&self) -> Vec<&Run> {
        let mut runs: Vec<_> = self.runs.iter().collect();
        if runs.len() > MOST_RUNS {
            runs.retain(|run| run.verdict() != Verdict::Satisfied);
            runs.sort_by_key(|run| std::cmp::Reverse(run.verdict()));
            runs.truncate(MOST_RUNS);
        }
        runs
    }
}

fn run(f: &mut fmt::Formatter<'_>, run: &Run) -> fmt::Result {
    let (title, rows) = (inert(&run.title()), counted(run.rows, "row"));
    writeln!(f, "{title}: {} s, {rows}; time from {}", run.duration, inert(&run.clock))?;
    let checks = run.checks(f.alternate());
    let names = checks.iter().map(|check| check.name).chain(run.metrics.iter().map(|metric| &*metric.name));
    let width = names.map(|name| inert(name).chars().count()).max().unwrap_or(0).min(40);
    for Check { name, verdict, measure, details, tree } in checks {
        let (style, rest) =
            (styled(verdict, f.alternate()), format!("{:width$}  {}", inert(name), inert(&measure)));
        writeln!(f, "  {style}{verdict:12}{style:#}  {}", rest.trim_end())?;
        details.iter().try_for_each(|line| writeln!(f, "{:MARGIN$}{}", "", inert(line)))?;
        tree.lines().try_for_each(|line| writeln!(f, "{:MARGIN$}{line}", ""))?;
    }
    for metric in &run.metrics {
        let value = metric.value.map_or_else(|| "unknown".into(), rounded);
        writeln!(f, "  {:12}  {:width$}  {value}", "metric", inert(&metric.name))?;
        metric.doubts.iter().try_for_each(|it| writeln!(f, "{:MARGIN$}in doubt: {}", "", inert(it)))?;
    }
    writeln!(f)
}
