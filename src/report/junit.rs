//! The report as JUnit XML.

use std::fmt::Write;

use foldhash::HashMap;
use tracegate_operators::Verdict;

use super::Report;
use super::checks::about;
use crate::words::markup;

/// Makes names differ, since tools show only one of the cases that share a class and a name.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    /// `name` as markup, with a number after it if it has been given before.
    fn unique(&mut self, name: &str) -> String {
        let name = markup(name);
        let mut unique = name.clone();
        while self.0.contains_key(&unique) {
            let uses = self.0.entry(name.clone()).or_default();
            *uses += 1;
            unique = format!("{name} ({uses})");
        }
        self.0.insert(unique.clone(), 1);
        unique
    }
}

/// Nothing, if there are none.
fn properties(named: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let all = String::from_iter(named.map(|(name, value)| {
        format!(r#"<property name="{}" value="{}"/>"#, markup(name.as_ref()), markup(value.as_ref()))
    }));
    if all.is_empty() { all } else { format!("<properties>{all}</properties>") }
}

impl Report {
    /// A suite for each trace, with a case for each property and scenario. An inconclusive case is
    /// a failure, or is skipped if `allow_inconclusive`, as is a failed warning. An unreadable input is an error. Warnings
    /// are a suite's standard error, and doubts are in their case's message.
    pub(crate) fn junit(&self, allow_inconclusive: bool) -> String {
        let (mut suites, mut totals) = (String::new(), [self.errors.len(), 0, 0]);
        let mut titles = Names::default();
        for run in &self.runs {
            let mut names = Names::default();
            let (title, mut cases, mut counts) = (titles.unique(&run.title()), String::new(), [0; 3]);
            for check in run.checks(false) {
                let (name, message) =
                    (names.unique(check.name), markup(&check.lines().collect::<Vec<_>>().join("; ")));
                let about = about(check.notes);
                let body: Vec<_> =
                    about.lines().chain(check.lines()).chain(check.tree.lines()).map(markup).collect();
                let (body, verdict) = (body.join("\n"), check.verdict);
                let (outcome, counted) = match verdict {
                    Verdict::Satisfied => (format!("<system-out>{body}</system-out>"), 0),
                    _ if check.notes.is_warning()
                        || allow_inconclusive && verdict == Verdict::Inconclusive =>
                    {
                        (format!(r#"<skipped message="{message}">{body}</skipped>"#), 2)
                    }
                    _ => (format!(r#"<failure type="{verdict}" message="{message}">{body}</failure>"#), 1),
                };
                let tags = check.notes.tags.iter().map(|tag| ("tag", tag.as_str()));
                let severity = check.notes.is_warning().then_some(("severity", "warning"));
                let noted = check
                    .notes
                    .description
                    .as_deref()
                    .map(|it| ("description", it))
                    .into_iter()
                    .chain(tags)
                    .chain(severity);
                let outcome = properties(noted) + &outcome;
                counts[0] += 1;
                counts[counted] += usize::from(counted > 0);
                let _ = writeln!(
                    cases,
                    r#"    <testcase name="{name}" classname="{title}" time="0">{outcome}</testcase>"#
                );
            }
            let warnings: Vec<_> = self
                .warnings
                .iter()
                .chain(&run.warnings)
                .map(|it| format!("warning: {}", markup(it)))
                .collect();
            if !warnings.is_empty() {
                let _ = writeln!(cases, "    <system-err>{}</system-err>", warnings.join("\n"));
            }
            let kept = self
                .kept
                .iter()
                .zip(&run.kept)
                .filter_map(|(name, cell)| Some((name, cell.as_ref()?.to_string())));
            let metrics = run
                .metrics
                .iter()
                .map(|it| (&it.name, it.value.map_or("unknown".into(), |value| value.to_string())));
            cases.insert_str(0, &properties(kept.chain(metrics)));
            let [tests, failures, skipped] = counts;
            let numbers =
                format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}" time="0""#);
            let _ = writeln!(suites, "  <testsuite name=\"{title}\" {numbers}>\n{cases}  </testsuite>");
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        for (number, error) in self.errors.iter().enumerate() {
            let (name, message) =
                (titles.unique(&format!("unreadable input {}", number + 1)), markup(&error.to_string()));
            let case = format!(
                r#"<testcase name="read" classname="{name}" time="0"><error message="{message}"/></testcase>"#
            );
            let numbers = r#"tests="1" failures="0" errors="1" skipped="0" time="0""#;
            let _ = writeln!(suites, "  <testsuite name=\"{name}\" {numbers}>\n    {case}\n  </testsuite>");
        }
        let ([tests, failures, _], errors) = (totals, self.errors.len());
        let numbers = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tracegate\" {numbers}>\n{suites}</testsuites>\n"
        )
    }
}
