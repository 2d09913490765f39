//! Many runs at a glance, as tables that every form of report shows.

use tracegate_operators::Verdict;

use super::Report;
use super::checks::about;
use crate::words::{counted, grouped, rounded};

impl Report {
    /// By property, in how many runs each of its premises held, if it has any.
    pub(super) fn exercised(&self) -> Vec<Option<usize>> {
        let count = |property: usize| {
            let known = self
                .runs
                .iter()
                .filter_map(|run| run.properties[property].explanation.as_ref()?.is_exercised);
            known.map(usize::from).reduce(|a, b| a + b)
        };
        (0..self.program.properties.len()).map(count).collect()
    }

    /// How each check fared, if there are several traces and any check.
    pub(super) fn check_table(&self) -> Option<Vec<Vec<String>>> {
        let mut table = self.summary().filter(|summary| !summary.checks.is_empty())?.table();
        let exercised =
            self.exercised().into_iter().map(|count| count.map(|it| format!("{it} of {}", self.runs.len())));
        let notes = self.runs[0].outcomes().map(|outcome| about(outcome.notes)).collect();
        // The first goes beside the other counts.
        for (heading, cells) in
            [("exercised", exercised.map(Option::unwrap_or_default).collect::<Vec<_>>()), ("about", notes)]
        {
            if cells.iter().any(|cell| !cell.is_empty()) {
                let column =
                    [heading.to_owned()].into_iter().chain(cells).chain(std::iter::repeat(String::new()));
                let at = if heading == "about" { table[0].len() } else { 4 };
                table.iter_mut().zip(column).for_each(|(line, cell)| line.insert(at, cell));
            }
        }
        Some(table)
    }

    /// A metric's known values, in order.
    pub(super) fn metric_values(&self, metric: usize) -> Vec<f64> {
        let mut values = Vec::from_iter(self.runs.iter().filter_map(|run| run.metrics[metric].value));
        values.sort_by(f64::total_cmp);
        values
    }

    /// The spread of each metric, if there are several traces and any metric.
    pub(super) fn metric_table(&self) -> Option<Vec<Vec<String>>> {
        let line = |(metric, name): (usize, &String)| {
            let values = self.metric_values(metric);
            let spread = spread(&values).map_or_else(Default::default, |spread| spread.map(rounded));
            [name.clone()]
                .into_iter()
                .chain(spread)
                .chain([(self.runs.len() - values.len()).to_string()])
                .collect()
        };
        let lines = self.program.metrics.iter().map(|metric| &metric.name).enumerate().map(line);
        let headings = ["metric"].into_iter().chain(SPREAD).chain(["unknown"]).map(String::from).collect();
        (self.runs.len() > 1 && !self.program.metrics.is_empty())
            .then(|| [headings].into_iter().chain(lines).collect())
    }

    /// What follows the verdict in a headline: how many traces have which.
    pub(super) fn tally(&self) -> String {
        let count = |verdict| self.runs.iter().filter(|run| run.verdict() == verdict).count() as u64;
        let counts =
            [Verdict::Violated, Verdict::Inconclusive, Verdict::Satisfied].map(|it| (count(it), it.word()));
        let parts = counts
            .into_iter()
            .chain([(self.errors.len() as u64, "unreadable")])
            .filter(|(count, _)| *count > 0);
        let parts = Vec::from_iter(parts.map(|(count, word)| format!("{} {word}", grouped(count))));
        let outcomes = self.runs.iter().flat_map(|run| run.outcomes());
        let warnings =
            outcomes.filter(|it| it.notes.is_warning() && it.verdict != Verdict::Satisfied).count() as u64;
        let warnings =
            if warnings > 0 { format!(", with {}", counted(warnings, "warning")) } else { String::new() };
        match self.runs.len() + self.errors.len() {
            0 => ": there was no trace".into(),
            1 => warnings,
            traces => format!(": of {}, {}{warnings}", counted(traces as u64, "trace"), parts.join(", ")),
        }
    }
}

/// What [`spread`] gives.
pub(super) const SPREAD: [&str; 5] = ["min", "p5", "median", "p95", "max"];

/// Of numbers that are in order. Each is one of them: the least that so many percent do not exceed.
pub(super) fn spread(values: &[f64]) -> Option<[f64; 5]> {
    (!values.is_empty())
        .then(|| [0, 5, 50, 95, 100].map(|percent| values[(values.len() * percent).div_ceil(100).max(1) - 1]))
}
