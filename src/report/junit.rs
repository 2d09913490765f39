//! The report as JUnit XML.

use std::fmt::Write;

use tracegate_operators::Verdict;

use super::Report;
use crate::words::markup;

impl Report {
    /// A suite for each trace, with a case for each property and scenario. An inconclusive case is
    /// a failure, or is skipped if `allow_inconclusive`. An unreadable input is an error.
    pub(crate) fn junit(&self, allow_inconclusive: bool) -> String {
        let (mut suites, mut totals) = (String::new(), [self.errors.len(), 0, 0]);
        for run in &self.runs {
            let (title, mut cases, mut counts) = (markup(&run.title()), String::new(), [0; 3]);
            for check in run.checks(false) {
                let (name, message) =
                    (markup(check.name), markup(&check.lines().collect::<Vec<_>>().join("; ")));
                let body: Vec<_> = check.lines().chain(check.tree.lines()).map(markup).collect();
                let (body, verdict) = (body.join("\n"), check.verdict);
                let (outcome, counted) = match verdict {
                    Verdict::Satisfied => (format!("<system-out>{body}</system-out>"), 0),
                    Verdict::Inconclusive if allow_inconclusive => {
                        (format!(r#"<skipped message="{message}"/>"#), 2)
                    }
                    _ => (format!(r#"<failure type="{verdict}" message="{message}">{body}</failure>"#), 1),
                };
                counts[0] += 1;
                counts[counted] += usize::from(counted > 0);
                let _ = writeln!(
                    cases,
                    r#"    <testcase name="{name}" classname="{title}" time="0">{outcome}</testcase>"#
                );
            }
            let [tests, failures, skipped] = counts;
            let numbers =
                format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}" time="0""#);
            let _ = writeln!(suites, "  <testsuite name=\"{title}\" {numbers}>\n{cases}  </testsuite>");
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        for (number, error) in self.errors.iter().enumerate() {
            let (name, message) = (format!("unreadable input {}", number + 1), markup(&error.to_string()));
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
