//! An earlier JSON report, as far as a comparison needs it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tracegate_operators::Verdict;

use crate::error::{Error, Result};
use crate::program::Section;
use crate::report::json::{VERSION, key_of};

#[derive(Deserialize)]
pub(crate) struct Baseline {
    #[serde(skip)]
    pub(super) name: String,
    /// By section and name. The first reports of version 1 have none.
    pub(super) spec: Option<BTreeMap<String, BTreeMap<String, Defined>>>,
    pub(super) runs: Vec<Stored>,
    /// The paths of the inputs that it could not read.
    #[serde(default)]
    pub(super) unread: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Defined {
    pub(super) formula: Option<String>,
    pub(super) fingerprint: String,
    pub(super) severity: String,
}

#[derive(Deserialize)]
pub(super) struct Stored {
    pub(super) trace: String,
    pub(super) path: Option<String>,
    pub(super) key: Option<String>,
    pub(super) params: BTreeMap<String, Number>,
    properties: BTreeMap<String, Judged>,
    scenarios: BTreeMap<String, Judged>,
    #[serde(default)]
    metrics: BTreeMap<String, Option<Number>>,
}

#[derive(Deserialize)]
struct Judged {
    verdict: Word,
    robustness: Option<Bounds>,
    score: Option<Number>,
    exercised: Option<bool>,
    #[serde(default)]
    goals: BTreeMap<String, Goal>,
}

#[derive(Deserialize)]
struct Goal {
    state: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Word {
    Satisfied,
    Inconclusive,
    Violated,
}

#[derive(Clone, Copy, Deserialize)]
struct Bounds {
    lower: Number,
    upper: Number,
}

/// A number, or an infinity as text.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Number(pub(super) f64);

impl TryFrom<Value> for Number {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let infinite = || value.as_str()?.parse().ok().filter(|number: &f64| number.is_infinite());
        value.as_f64().or_else(infinite).map(Self).ok_or("expected a number")
    }
}

/// A check's verdict and margin, or a metric's value.
pub(super) struct Reading {
    pub(super) verdict: Option<Verdict>,
    pub(super) number: Option<f64>,
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let name = path.display().to_string();
        let refuse = |problem: String| Error::Invalid(format!("{name}: {problem}"));
        let bytes =
            std::fs::read(path).map_err(|error| refuse(format!("the baseline cannot be read: {error}")))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let unfit = |error| refuse(format!("is not a whole report from `check --json` ({error})"));
        match serde_json::from_str::<Versioned>(&text).map_err(unfit)?.version {
            VERSION => Ok(Self { name: name.clone(), ..serde_json::from_str(&text).map_err(unfit)? }),
            other => Err(refuse(format!(
                "is a report of version {other}, and this tracegate reads version {VERSION}"
            ))),
        }
    }

    pub(super) fn definition(&self, section: Section, name: &str) -> Option<&Defined> {
        self.spec.as_ref()?.get(key_of(section))?.get(name)
    }
}

impl Stored {
    pub(super) fn names(&self) -> impl Iterator<Item = (Section, &str)> {
        let properties = self.properties.keys().map(|name| (Section::Properties, &**name));
        let scenarios = self.scenarios.keys().map(|name| (Section::Scenarios, &**name));
        properties.chain(scenarios).chain(self.metrics.keys().map(|name| (Section::Metrics, &**name)))
    }

    pub(super) fn was_exercised(&self, property: &str) -> bool {
        self.properties.get(property).is_some_and(|it| it.exercised == Some(true))
    }

    /// Whether a goal of a scenario completed, if it was there.
    pub(super) fn completed(&self, scenario: &str, goal: &str) -> Option<bool> {
        Some(self.scenarios.get(scenario)?.goals.get(goal)?.state == "completed")
    }

    pub(super) fn reading(&self, section: Section, name: &str) -> Option<Reading> {
        let judged = match section {
            Section::Properties => self.properties.get(name)?,
            Section::Scenarios => self.scenarios.get(name)?,
            _ => {
                return self
                    .metrics
                    .get(name)
                    .map(|value| Reading { verdict: None, number: value.map(|it| it.0) });
            }
        };
        let verdict = [Verdict::Satisfied, Verdict::Inconclusive, Verdict::Violated][judged.verdict as usize];
        let bound =
            judged.robustness.map(|it| if verdict == Verdict::Satisfied { it.lower } else { it.upper });
        Some(Reading { verdict: Some(verdict), number: bound.or(judged.score).map(|it| it.0) })
    }
}
