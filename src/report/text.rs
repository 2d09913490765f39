//! The report as text.

use std::fmt;

use tracegate_operators::Verdict;

use super::checks::about;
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
        shown.iter().try_for_each(|each| run(f, each, &self.kept))?;
        if shown.len() < self.runs.len() {
            let hidden = counted((self.runs.len() - shown.len()) as u64, "other trace");
            writeln!(f, "{hidden} not shown; --out, --html and --json have them all.\n")?;
        }
        [self.check_table(), self.metric_table()]
            .iter()
            .flatten()
            .try_for_each(|it| writeln!(f, "{}", aligned(it)))?;
        let (verdict, style) = (self.verdict(), styled(self.verdict(), f.alternate()));
        writeln!(f, "{style}{verdict}{style:#}{}  (digest {})", self.tally(), self.digest())?;
        let Some(comparison) = &self.comparison else { return Ok(()) };
        for (heading, table) in comparison.tables(MOST_RUNS) {
            writeln!(f, "\n{heading}")?;
            aligned(&table).lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        writeln!(f)?;
        comparison.remarks.iter().try_for_each(|remark| writeln!(f, "{}", inert(remark)))?;
        let style = styled(comparison.verdict(), f.alternate());
        writeln!(f, "{style}{}{style:#}", inert(&comparison.headline()))
    }
}

impl Report {
    /// The runs that the text report details, from the worst: all of a few, or else some that did not pass.
    pub(crate) fn shown(&self) -> Vec<&Run> {
        let mut runs = self.worst_first();
        if runs.len() > MOST_RUNS {
            runs.retain(|run| run.outcomes().any(|it| it.verdict != Verdict::Satisfied));
            runs.truncate(MOST_RUNS);
        }
        runs
    }
}

fn run(f: &mut fmt::Formatter<'_>, run: &Run, kept: &[String]) -> fmt::Result {
    let (title, rows) = (inert(&run.title()), counted(run.rows, "row"));
    let kept =
        kept.iter().zip(&run.kept).filter_map(|(name, cell)| Some(format!("; {name} = {}", cell.as_ref()?)));
    writeln!(
        f,
        "{title}: {} s, {rows}; time from {}{}",
        run.duration,
        inert(&run.clock),
        inert(&String::from_iter(kept))
    )?;
    let checks = run.checks(f.alternate());
    let names = checks.iter().map(|check| check.name).chain(run.metrics.iter().map(|metric| &*metric.name));
    let width = names.map(|name| inert(name).chars().count()).max().unwrap_or(0).min(40);
    for Check { name, verdict, measure, details, tree, notes } in checks {
        let (style, rest) =
            (styled(verdict, f.alternate()), format!("{:width$}  {}", inert(name), inert(&measure)));
        writeln!(f, "  {style}{verdict:12}{style:#}  {}", rest.trim_end())?;
        let about = Some(about(notes)).filter(|about| !about.is_empty());
        about.iter().chain(&details).try_for_each(|line| writeln!(f, "{:MARGIN$}{}", "", inert(line)))?;
        tree.lines().try_for_each(|line| writeln!(f, "{:MARGIN$}{line}", ""))?;
    }
    for metric in &run.metrics {
        let value = metric.value.map_or_else(|| "unknown".into(), rounded);
        writeln!(f, "  {:12}  {:width$}  {value}", "metric", inert(&metric.name))?;
        metric.doubts.iter().try_for_each(|it| writeln!(f, "{:MARGIN$}in doubt: {}", "", inert(it)))?;
    }
    writeln!(f)
}
