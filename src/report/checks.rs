//! What every form of report says about a property or a scenario.

use std::fmt;

use tracegate_operators::{Robustness, Verdict};

use super::{Run, goals};
use crate::program::{Notes, Section};
use crate::words::{counted, rounded};
use crate::{PropertyResult, Violations};

const MOST_SPANS: usize = 5;

pub(crate) struct Check<'a> {
    pub(crate) name: &'a str,
    pub(crate) verdict: Verdict,
    /// Its robustness or its score.
    pub(crate) measure: String,
    /// A sentence each.
    pub(crate) details: Vec<String>,
    /// A scenario's goals, a line each, ready for a terminal.
    pub(crate) tree: String,
    pub(crate) notes: &'a Notes,
}

/// A check's result, without words.
#[derive(Clone, Copy)]
pub(crate) struct Outcome<'a> {
    pub(crate) section: Section,
    pub(crate) name: &'a str,
    pub(crate) verdict: Verdict,
    pub(crate) margin: Option<f64>,
    pub(crate) notes: &'a Notes,
}

/// A description, a severity and tags on one line, which is empty if there are none.
pub(crate) fn about(notes: &Notes) -> String {
    let labels = Vec::from_iter(
        notes.is_warning().then_some("warning only").into_iter().chain(notes.tags.iter().map(String::as_str)),
    );
    let words = notes.description.iter().flat_map(|it| it.split_whitespace()).map(String::from);
    Vec::from_iter(words.chain((!labels.is_empty()).then(|| format!("[{}]", labels.join(", "))))).join(" ")
}

impl Check<'_> {
    /// The measure and the details.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        [&self.measure].into_iter().chain(&self.details).map(String::as_str).filter(|line| !line.is_empty())
    }
}

impl Run {
    /// Of its properties, and then of its scenarios.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = Outcome<'_>> {
        let properties = self.properties.iter().map(|it| (Section::Properties, &*it.name));
        let names = properties.chain(self.scenarios.iter().map(|it| (Section::Scenarios, &*it.name)));
        names.zip(super::summary::outcomes(&self.properties, &self.scenarios)).map(
            |((section, name), (verdict, margin))| Outcome {
                section,
                name,
                verdict,
                margin,
                notes: self.notes.of(section, name),
            },
        )
    }

    /// Its properties, and then its scenarios.
    pub(crate) fn checks(&self, colours: bool) -> Vec<Check<'_>> {
        let properties = self.properties.iter().map(|property| Check {
            name: &property.name,
            verdict: property.verdict,
            measure: property.robustness.map_or_else(String::new, robustness),
            details: details(property),
            tree: String::new(),
            notes: self.notes.of(Section::Properties, &property.name),
        });
        let scenarios = self.scenarios.iter().map(|scenario| Check {
            name: &scenario.name,
            verdict: scenario.verdict,
            measure: format!("score {}: {}", rounded(scenario.score), scenario.reason),
            details: doubts(&scenario.doubts),
            tree: fmt::from_fn(|f| goals::tree(f, scenario, &self.notes, colours)).to_string(),
            notes: self.notes.of(Section::Scenarios, &scenario.name),
        });
        properties.chain(scenarios).collect()
    }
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

fn doubts(doubts: &[String]) -> Vec<String> {
    doubts.iter().map(|doubt| format!("in doubt: {doubt}")).collect()
}

fn details(property: &PropertyResult) -> Vec<String> {
    let mut details = doubts(&property.doubts);
    let lead = if details.is_empty() { "" } else { "in what was judged, " };
    details.extend(property.explanation.iter().map(|it| format!("{lead}{}", it.text)));
    if let Some(Violations { count: count @ 1.., spans }) = &property.violations {
        let mut listed: Vec<_> =
            spans.iter().take(MOST_SPANS).map(|it| format!("{} to {} s", it.start, it.end)).collect();
        listed.extend((*count > MOST_SPANS as u64).then(|| "…".to_owned()));
        details.push(format!("{}: {}", counted(*count, "violation"), listed.join(", ")));
    }
    details
}
