//! The report as Markdown, short enough for a CI job's summary or a comment.

use std::fmt::Write;

use tracegate_operators::Verdict;

use super::Report;
use super::checks::about;
use crate::words::{counted, inert, rounded};

/// How many runs are detailed, and how many lines a list has.
const MOST_RUNS: usize = 5;
const MOST_LINES: usize = 50;

/// Text that stays text. What could become a link, a mention or an emoji is put in code.
fn text(text: &str) -> String {
    let code = |piece: &str| format!("<code>{}</code>", escaped(piece));
    let words = |piece: &str| {
        let is_live = |word: &str| word.contains(['@', '#']) || word.contains("://") || word.contains("www.");
        Vec::from_iter(piece.split(' ').map(|word| if is_live(word) { code(word) } else { escaped(word) }))
            .join(" ")
    };
    let pieces = inert(text);
    pieces
        .split('`')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 1 { code(piece) } else { words(piece) })
        .collect()
}

fn escaped(text: &str) -> String {
    let escape = |c: char| if "\\*_[]<>&|~$".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.chars().map(escape).collect()
}

fn table(lines: &[Vec<String>]) -> String {
    let row = |line: &Vec<String>| {
        format!("| {} |\n", Vec::from_iter(line.iter().map(|cell| text(cell))).join(" | "))
    };
    let rows = String::from_iter(lines[1..].iter().take(MOST_LINES).map(row));
    let more = (lines.len() - 1).saturating_sub(MOST_LINES);
    let more = if more > 0 { format!("\nAnd {more} more.\n") } else { String::new() };
    format!("\n{}{}|\n{rows}{more}", row(&lines[0]), "|---".repeat(lines[0].len()))
}

fn sign(verdict: Verdict) -> &'static str {
    ["✅", "❔", "❌"][verdict as usize]
}

impl Report {
    pub(crate) fn markdown(&self) -> String {
        let (mut page, verdict) = (String::new(), self.verdict());
        if let Some(comparison) = &self.comparison {
            let _ = writeln!(page, "## {} {}", sign(comparison.verdict()), text(&comparison.headline()));
            page.extend(
                comparison
                    .remarks
                    .iter()
                    .take(MOST_LINES)
                    .map(|remark| format!("\nNote: {}\n", text(remark))),
            );
            for (heading, lines) in comparison.tables(MOST_LINES / 2) {
                let _ = write!(page, "\n### {}\n{}", text(&heading), table(&lines));
            }
            page.push('\n');
        }
        let _ = writeln!(page, "## {} {verdict}{}", sign(verdict), self.tally());
        let errors = self.errors.iter().map(|error| format!("Error: {error}"));
        let remarks = errors.chain(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        page.extend(remarks.take(MOST_LINES).map(|remark| format!("\n{}\n", text(&remark))));
        page.extend([self.check_table(), self.metric_table()].iter().flatten().map(|lines| table(lines)));
        let is_alone = self.runs.len() == 1;
        let mut runs = self.worst_first();
        runs.retain(|run| is_alone || run.outcomes().any(|it| it.verdict != Verdict::Satisfied));
        for run in runs.iter().take(MOST_RUNS) {
            let checks =
                run.checks(false).into_iter().filter(|it| is_alone || it.verdict != Verdict::Satisfied).map(
                    |check| {
                        let result = format!("{} {}", sign(check.verdict), check.verdict);
                        vec![
                            check.name.into(),
                            result,
                            Vec::from_iter(check.lines()).join("; "),
                            about(check.notes),
                        ]
                    },
                );
            let metrics = run.metrics.iter().filter(|_| is_alone);
            let metrics = metrics.map(|it| {
                vec![
                    it.name.clone(),
                    it.value.map_or("unknown".into(), rounded),
                    it.doubts.join("; "),
                    String::new(),
                ]
            });
            let headings = ["name", "result", "why", "about"].map(String::from).to_vec();
            let lines = Vec::from_iter([headings].into_iter().chain(checks).chain(metrics));
            let _ = write!(page, "\n### {} {}\n{}", sign(run.verdict()), text(&run.title()), table(&lines));
            page.extend(
                run.warnings.iter().take(MOST_RUNS).map(|warning| format!("\nWarning: {}\n", text(warning))),
            );
        }
        if runs.len() > MOST_RUNS {
            let _ = writeln!(
                page,
                "\nAnd {} that fared no worse.",
                counted((runs.len() - MOST_RUNS) as u64, "more trace")
            );
        }
        page + &format!("\nDigest `{}`\n", self.digest())
    }
}
