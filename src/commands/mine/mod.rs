//! Finds the tightest value of a parameter that all traces satisfy.

mod boundary;
mod direction;
mod trial;

use std::fmt;
use std::sync::Arc;

use serde_json::json;
use tracegate_operators::{Time, Verdict};

pub(crate) use self::boundary::{Boundary, boundary};
use self::trial::{Found, Trial};
use crate::error::{Error, Refusal, Result};
use crate::words::inert;
use crate::{Input, Options, Spec};

/// What to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The parameter.
    pub param: String,
    /// The least value to try.
    pub low: f64,
    /// The greatest.
    pub high: f64,
    /// The property to satisfy. It may be left out if the spec has only one.
    pub property: Option<String>,
    /// How far from the exact bound the value may be. The default is a millionth of the range.
    pub tolerance: Option<f64>,
}

impl Search {
    /// For a value of `param` from `low` to `high`.
    pub fn new(param: impl Into<String>, low: f64, high: f64) -> Self {
        Self { param: param.into(), low, high, property: None, tolerance: None }
    }
}

/// What was found. It prints as a few sentences.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mined {
    /// The property.
    pub property: String,
    /// The parameter.
    pub param: String,
    /// The tightest value at which every trace is satisfied.
    pub value: f64,
    /// The next value, within the tolerance, at which one is not.
    pub beyond: f64,
    /// That trace, with its key if it has one.
    pub trace: String,
    /// Its verdict at `beyond`: violated, or inconclusive.
    pub verdict: Verdict,
    /// The instant that decides it, counted from the trace's first.
    pub time: Option<Time>,
    /// Why, for people. It begins with the doubts, if there are any.
    pub reason: String,
    /// About the spec and the traces, a sentence each.
    pub warnings: Vec<String>,
}

/// The tightest value of a parameter at which a property is satisfied on every trace in `inputs`.
///
/// ```
/// use tracegate::{Input, Options, Search, Spec};
///
/// let log = tempfile::NamedTempFile::new()?;
/// std::fs::write(&log, "time,speed\n0,1.0\n1,1.7\n2,0.5\n")?;
///
/// let (spec, search) = (Spec::from_formula("G(speed <= $limit)"), Search::new("limit", 0.0, 10.0));
/// let mined = tracegate::mine(&spec, &search, &[Input::file(log.path())], &Options::default())?;
/// assert_eq!((mined.value, mined.time.unwrap().seconds()), (1.7, 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the property is not monotone in the parameter, the verdicts at both ends of the range are the
/// same, or any input cannot be read.
pub fn mine(spec: &Spec, search: &Search, inputs: &[Input], options: &Options) -> Result<Mined> {
    let (mut trial, name) = (Trial::new(spec, search, inputs, options)?, &search.param);
    let found = trial.search(&[trial.program.point()])?.remove(0);
    let Trial { mut program, param, spec, warnings, .. } = trial;
    let property = program.properties[0].name.clone();
    let (value, beyond, input) = match found {
        Found::Between(value, beyond, input) => (value, beyond, input),
        Found::Everywhere(end) => {
            let cause =
                format!("`{property}` is satisfied on all traces even at `{name}` = {end}; widen the range");
            return Err(Error::refused(Refusal::EveryValueWorks, cause));
        }
        Found::Nowhere(end, input) => {
            let cause = format!("`{property}` is not satisfied on {} even at `{name}` = {end}", input.name());
            return Err(Error::refused(Refusal::NoValueWorks, cause));
        }
    };
    program.params[param].value = beyond;
    let mut report = crate::commands::check::check_program(
        &Arc::new(program),
        &spec,
        std::slice::from_ref(&input),
        options,
    )?;
    let Some(run) = report.runs.iter().find(|run| run.verdict() != Verdict::Satisfied) else {
        return Err(report
            .errors
            .pop()
            .unwrap_or_else(|| Error::refused(Refusal::InputChanged, input.name())));
    };
    let explanation = run.properties[0].explanation.as_deref();
    let doubts = run.properties[0].doubts.iter().map(|doubt| format!("in doubt: {doubt}"));
    Ok(Mined {
        property,
        param: name.clone(),
        value,
        beyond,
        trace: run.title(),
        verdict: run.verdict(),
        time: explanation.map(|it| it.time),
        reason: Vec::from_iter(doubts.chain(explanation.map(|it| it.text.clone()))).join("; "),
        warnings: warnings.unwrap_or_default(),
    })
}

impl Mined {
    /// What `mine --format json` prints.
    pub fn to_json(&self) -> String {
        let Self { property, param, value, beyond, trace, verdict, time, reason, warnings } = self;
        let json = json!({
            "version": 1, "param": param, "value": value, "property": property, "beyond": beyond,
            "trace": trace, "verdict": verdict.word(), "time": time.map(Time::seconds), "reason": reason,
            "warnings": warnings,
        });
        json.to_string()
    }
}

impl fmt::Display for Mined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, beyond, verdict, .. } = self;
        let [property, param, trace, reason] =
            [&self.property, &self.param, &self.trace, &self.reason].map(|it| inert(it));
        let tightest = if beyond < value { "least" } else { "greatest" };
        writeln!(f, "{param} = {value} is the {tightest} value at which every trace satisfies {property}.")?;
        writeln!(f, "At {beyond}, {trace} is {verdict}{}{reason}", if reason.is_empty() { "" } else { ": " })
    }
}
