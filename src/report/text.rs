//! The report as text.

use std::fmt;

use tracegate_operators::{Robustness, Verdict};

use super::{Report, Run, counted, goals, inert, rounded, styled};
use crate::{PropertyResult, Violations};

/// With more traces than this, only so many of those that did not pass are shown.
const MOST_RUNS: usize = 20;
const MOST_SPANS: usize = 5;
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
        let count = |verdict| self.runs.iter().filter(|run| run.verdict() == verdict).count();
        let counts = [Verdict::Violated, Verdict::Inconclusive, Verdict::Satisfied].map(|v| (v, count(v)));
        let mut parts: Vec<_> =
            counts.iter().filter(|(_, n)| *n > 0).map(|(v, n)| format!("{n} {v}")).collect();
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
    let names = run.properties.iter().map(|it| &it.name).chain(run.scenarios.iter().map(|it| &it.name));
    let width = names.map(|name| inert(name).chars().count()).max().unwrap_or(0).min(40);
    let line = |f: &mut fmt::Formatter<'_>, verdict: Verdict, name: &str, measure: String| {
        let style = styled(verdict, f.alternate());
        let rest = format!("{:width$}  {measure}", inert(name));
        writeln!(f, "  {style}{verdict:12}{style:#}  {}", rest.trim_end())
    };
    for property in &run.properties {
        line(f, property.verdict, &property.name, property.robustness.map_or_else(String::new, robustness))?;
        details(f, property)?;
    }
    for scenario in &run.scenarios {
        let measure = format!("score {}: {}", rounded(scenario.score), inert(&scenario.reason));
        line(f, scenario.verdict, &scenario.name, measure)?;
        goals::tree(f, scenario, MARGIN)?;
    }
    writeln!(f)
}

fn robustness(bounds: Robustness) -> String {
    let [lower, upper] = [bounds.lower, bounds.upper].map(rounded);
    match (bounds.lower == f64::NEG_INFINITY, bounds.upper == f64::INFINITY) {
        _ if bounds.exact().is_some() => format!("robustness {lower}"),
        (true, true) => "robustness unknown".into(),
        (true, false) => format!("robustness at most {upper}"),
        (false, true) => format!("robustness at least {lower}"),
        (false, false) => format!("robustness between {lower} and {upper}"),
    }
}

fn details(f: &mut fmt::Formatter<'_>, property: &PropertyResult) -> fmt::Result {
    if let Some(Violations { count: count @ 1.., spans }) = &property.violations {
        let mut listed: Vec<_> =
            spans.iter().take(MOST_SPANS).map(|it| format!("{} to {} s", it.start, it.end)).collect();
        listed.extend((*count > MOST_SPANS as u64).then(|| "…".to_owned()));
        writeln!(f, "{:MARGIN$}{}: {}", "", counted(*count, "violation"), listed.join(", "))?;
    }
    Ok(())
}
