//! The table of every run, which a small script sorts and filters.

use serde_json::{Value, json};

use crate::report::json::kept;
use crate::report::number;
use crate::words::inert;
use crate::{Report, Run};

pub(super) fn section(report: &Report, worst_first: &[&Run]) -> String {
    let checks = worst_first[0].outcomes().map(|outcome| outcome.name);
    let metrics = report.program.metrics.iter().map(|metric| &*metric.name);
    let headings = ["trace", "verdict"]
        .into_iter()
        .chain(report.kept.iter().map(String::as_str))
        .chain(checks)
        .chain(metrics);
    // Six digits are shown, and more would double the page.
    let short = |value: f64| number(format!("{value:.6e}").parse().unwrap_or(value));
    let row = |run: &&Run| {
        let head = [inert(&run.title()).into(), json!([run.verdict() as u8])];
        let kept = run.kept.iter().map(|cell| cell.as_ref().map(kept).into());
        let checks = run.outcomes().map(|it| json!([it.verdict as u8, it.margin.map(short)]));
        let metrics = run.metrics.iter().map(|metric| metric.value.map(short).into());
        Value::from_iter(head.into_iter().chain(kept).chain(checks).chain(metrics))
    };
    let data = json!({"headings": Value::from_iter(headings.map(inert)), "rows": Value::from_iter(worst_first.iter().map(row))});
    format!(
        r#"<h2>Every run</h2><p><input id="filter" type="search" aria-label="Filter" placeholder="Filter, as in: violated wind>3"> <span id="count" class="note"></span></p>
<noscript><p class="note">This table needs scripts to be allowed. <code>--out</code> writes the same rows.</p></noscript>
<div class="wide tall"><table id="runs"><tbody></tbody></table></div><button id="more" hidden>Show more</button>
<script id="runs-data" type="application/json">{}</script><script>{}</script>"#,
        data.to_string().replace('<', "\\u003c"),
        include_str!("runs.js")
    )
}
