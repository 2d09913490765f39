//! How margins and metrics are spread over many runs, and how margins go with what was kept.

use std::collections::BTreeSet;
use std::fmt::Write;

use tracegate_operators::Verdict;

use super::figure::{self, Scale, axis, panel};
use super::note;
use crate::Report;
use crate::words::{counted, markup};

const BINS: usize = 30;
/// The most plots of each kind.
const MOST_PLOTS: usize = 24;
/// Text that is kept is plotted only if it has no more values.
const MOST_CATEGORIES: usize = 12;

/// A number of one run, with the verdict that it is shown in.
type Mark = (Option<f64>, Option<Verdict>);

fn class(verdict: Option<Verdict>) -> &'static str {
    verdict.map_or("neutral", Verdict::word)
}

fn grid(heading: &str, figures: impl Iterator<Item = String>) -> String {
    let mut figures = figures.peekable();
    let shown = String::from_iter(figures.by_ref().take(MOST_PLOTS));
    let more = figures
        .peek()
        .map_or_else(String::new, |_| note("Further plots are left out; `--out` has the numbers."));
    if shown.is_empty() {
        shown
    } else {
        format!(r#"<h2>{heading}</h2><section class="plots">{shown}</section>{more}"#)
    }
}

pub(super) fn sections(report: &Report) -> String {
    let mut margins = Vec::from_iter(report.runs[0].outcomes().map(|it| (it.name, Vec::<Mark>::new())));
    for run in &report.runs {
        margins
            .iter_mut()
            .zip(run.outcomes())
            .for_each(|((_, marks), it)| marks.push((it.margin, Some(it.verdict))));
    }
    let of_checks = margins.iter().filter_map(|(name, marks)| histogram(name, "margin", marks));
    let of_metrics = report.program.metrics.iter().enumerate().filter_map(|(at, metric)| {
        histogram(
            &metric.name,
            "value",
            &Vec::from_iter(report.runs.iter().map(|run| (run.metrics[at].value, None))),
        )
    });
    let pairs = margins.iter().flat_map(|margins| (0..report.kept.len()).map(move |kept| (margins, kept)));
    let scatters = pairs.filter_map(|((name, marks), kept)| scatter(report, name, marks, kept));
    grid("Spread of margins", of_checks)
        + &grid("Spread of metrics", of_metrics)
        + &grid("Margins against what was kept", scatters)
}

/// Nothing, if no number is finite.
fn histogram(name: &str, unit: &str, marks: &[Mark]) -> Option<String> {
    let finite = Vec::from_iter(
        marks.iter().filter_map(|&(number, verdict)| Some((number.filter(|it| it.is_finite())?, verdict))),
    );
    finite.first()?;
    let (x, mut bins) = (Scale::around(finite.iter().map(|(number, _)| *number)), [[0usize; 4]; BINS]);
    let verdicts = [None, Some(Verdict::Satisfied), Some(Verdict::Inconclusive), Some(Verdict::Violated)];
    for (number, verdict) in &finite {
        let bin = ((x.at(*number) * BINS as f64 / 100.0) as usize).min(BINS - 1);
        bins[bin][verdict.map_or(0, |verdict| verdict as usize + 1)] += 1;
    }
    let (y, mut bars) = (
        Scale(0.0, bins.iter().map(|bin| bin.iter().sum::<usize>()).max()?.max(4) as f64 * 1.05),
        String::new(),
    );
    for (bin, counts) in bins.iter().enumerate() {
        let (left, mut top) = (bin as f64 * 100.0 / BINS as f64, 100.0);
        for (&count, verdict) in counts.iter().zip(verdicts).filter(|(count, _)| **count > 0) {
            // One bad run among thousands must still show.
            let height = y.at(count as f64).max(2.0);
            top -= height;
            let _ = write!(
                bars,
                r#"<rect class="bar {}" x="{left:.1}%" y="{top:.1}%" width="3%" height="{height:.1}%"/>"#,
                class(verdict)
            );
        }
    }
    let others = (marks.len() - finite.len()) as u64;
    let others =
        if others > 0 { format!("; {} infinite or unknown", counted(others, "run")) } else { String::new() };
    let plot =
        panel(&format!("<code>{}</code>: runs{others}", markup(name)), "height:110px", &y.ticks(4), &bars);
    Some(format!("<figure>{plot}{}</figure>", axis(&x.ticks(5), unit)))
}

fn scatter(report: &Report, name: &str, marks: &[Mark], kept: usize) -> Option<String> {
    let cells = || report.runs.iter().map(|run| run.kept[kept].as_ref());
    let (places, ticks): (Vec<_>, _) = if cells().flatten().all(|cell| cell.number().is_some()) {
        let x = Scale::around(cells().filter_map(|cell| cell?.number()));
        (cells().map(|cell| Some(x.at(cell?.number()?))).collect(), x.ticks(5))
    } else {
        let values = Vec::from_iter(BTreeSet::from_iter(cells().flatten().map(ToString::to_string)));
        (values.len() <= MOST_CATEGORIES).then_some(())?;
        let place = |position: usize| (position as f64 + 0.5) * 100.0 / values.len() as f64;
        let ticks = values
            .iter()
            .enumerate()
            .map(|(at, value)| (place(at), markup(&String::from_iter(value.chars().take(12)))));
        (
            cells().map(|cell| values.binary_search(&cell?.to_string()).ok().map(place)).collect(),
            ticks.collect(),
        )
    };
    marks.iter().find(|(margin, _)| margin.is_some_and(f64::is_finite))?;
    let y = Scale::around(marks.iter().filter_map(|(margin, _)| *margin).chain([0.0]));
    // Dots that would lie on one another are drawn once, and the worst on top.
    let dots = marks
        .iter()
        .zip(places)
        .filter_map(|(&(margin, verdict), x)| Some((verdict, x?.round() as u8, y.at(margin?).round() as u8)));
    let mut content = figure::threshold(0.0, y);
    for dots in Vec::from_iter(BTreeSet::from_iter(dots)).chunk_by(|a, b| a.0 == b.0) {
        let path = String::from_iter(dots.iter().map(|(_, x, y)| format!("M{x} {}h0", 100 - y)));
        content += &figure::stretched(
            (100, 100.0),
            &format!(r#"<path class="dots {}" d="{path}"/>"#, class(dots[0].0)),
        );
    }
    let plot =
        panel(&format!("<code>{}</code>: margin", markup(name)), "height:150px", &y.ticks(4), &content);
    Some(format!("<figure>{plot}{}</figure>", axis(&ticks, &report.kept[kept])))
}
