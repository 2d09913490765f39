//! Finds the tightest value of a parameter that all traces satisfy.
//!
//! The candidates are the multiples of a power of ten, so that a bound such as 1.7 is found exactly.
//! Each pass tries many of them as lanes, and then forgets the inputs that can no longer bind.

mod direction;

use std::fmt;
use std::sync::Arc;

use serde_json::json;
use tracegate_operators::{Time, Verdict};

use crate::commands::sweep::{decimal, position};
use crate::error::{Error, Refusal, Result};
use crate::plan::{Points, Purpose};
use crate::program::{ParamId, Program};
use crate::runtime::Job;
use crate::words::{inert, title};
use crate::{Input, Options, Spec};

/// How many parts a pass cuts the remaining range into.
const PARTS: i128 = 32;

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
    let Search { param: name, low, high, .. } = search;
    let refuse = |problem: String| Err(Error::Invalid(problem));
    let (range, least) = (high - low, low.abs().max(high.abs()) * 1e-15);
    let tolerance = search.tolerance.unwrap_or((range / 1e6).max(least));
    if !(range > 0.0 && range.is_finite()) {
        return refuse(format!(
            "the range of `{name}` is {low} to {high}; give two finite numbers, the lower first"
        ));
    } else if !(tolerance >= least && tolerance > 0.0 && tolerance.is_finite()) {
        return refuse(format!("the tolerance must be finite, and at least {least:e}"));
    }
    let inputs = crate::commands::check::arranged(spec, inputs, options)?;
    let mut spec = spec.for_following(false);
    spec.set_param(name, &low.to_string());
    let mut program = only_property(&spec, search.property.as_deref())?;
    let (param, property) = (position(&program, name)?, program.properties[0].name.clone());
    let ways = direction::of(&program, program.properties[0].formula, ParamId(param), (*low, *high));
    if ways.up && ways.down {
        return Err(Error::refused(
            Refusal::NotMonotone,
            format!(
                "`{property}` is not monotone in `{name}`, as far as its formula shows; sweep it instead"
            ),
        ));
    } else if !ways.up && !ways.down {
        return refuse(format!("`{property}` does not depend on `{name}`"));
    }

    // Candidates are numbered from the end that should fail to the end that should pass.
    let exponent = (tolerance.log10() + 1e-9).floor() as i32;
    let multiple = |value: f64| value / decimal(1, exponent);
    let (first, last) = (multiple(*low).floor() as i128 - 1, multiple(*high).ceil() as i128 + 1);
    let value = |k: i128| decimal(if ways.up { first + k } else { last - k }, exponent).clamp(*low, *high);
    let mut trial =
        Trial { program: Arc::new(program.clone()), param, spec: &spec, inputs, options, warnings: None };
    let (mut fails, mut passes) = (0, last - first);
    while passes - fails > 1 {
        let mut tried: Vec<_> = (0..=PARTS).map(|part| fails + (passes - fails) * part / PARTS).collect();
        tried.dedup();
        match trial.last_failure(tried.iter().map(|&k| value(k)))? {
            None => {
                let end = value(0);
                return Err(Error::refused(
                    Refusal::EveryValueWorks,
                    format!(
                        "`{property}` is satisfied on all traces even at `{name}` = {end}; widen the range"
                    ),
                ));
            }
            Some(index) if index + 1 == tried.len() => {
                let (end, trace) = (value(passes), trial.inputs[0].name());
                return Err(Error::refused(
                    Refusal::NoValueWorks,
                    format!("`{property}` is not satisfied on {trace} even at `{name}` = {end}"),
                ));
            }
            Some(index) => (fails, passes) = (tried[index], tried[index + 1]),
        }
    }

    program.params[param].value = value(fails);
    let mut report =
        crate::commands::check::check_program(&Arc::new(program), &spec, &trial.inputs[..1], options)?;
    let Some(run) = report.runs.iter().find(|run| run.verdict() != Verdict::Satisfied) else {
        let changed = || Error::refused(Refusal::InputChanged, trial.inputs[0].name());
        return Err(report.errors.pop().unwrap_or_else(changed));
    };
    let explanation = run.properties[0].explanation.as_deref();
    let doubts = run.properties[0].doubts.iter().map(|doubt| format!("in doubt: {doubt}"));
    Ok(Mined {
        property,
        param: name.clone(),
        value: value(passes),
        beyond: value(fails),
        trace: run.title(),
        verdict: run.verdict(),
        time: explanation.map(|it| it.time),
        reason: Vec::from_iter(doubts.chain(explanation.map(|it| it.text.clone()))).join("; "),
        warnings: trial.warnings.unwrap_or_default(),
    })
}

fn only_property(spec: &Spec, name: Option<&str>) -> Result<Program> {
    let mut program = spec.compile()?;
    let names = program.properties.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ");
    program.properties.retain(|property| name.is_none_or(|name| property.name == name));
    program.scenarios.clear();
    match (program.properties.len(), name) {
        (1, _) => Ok(program),
        _ if names.is_empty() => {
            Err(Error::Invalid("the spec has no property to mine; sweep a scenario instead".into()))
        }
        (_, Some(name)) => {
            Err(Error::refused(Refusal::NoSuchProperty, format!("`{name}`; the spec has {names}")))
        }
        (_, None) => Err(Error::Invalid(format!("name one of {names} with --property"))),
    }
}

struct Trial<'a> {
    program: Arc<Program>,
    param: usize,
    spec: &'a Spec,
    /// Those that may still bind.
    inputs: Vec<Input>,
    options: &'a Options,
    /// Those of the first pass, which alone reads every input.
    warnings: Option<Vec<String>>,
}

impl Trial<'_> {
    /// The position of the last of `values` at which a trace is not satisfied. Only the inputs with
    /// such a trace are kept.
    fn last_failure(&mut self, values: impl Iterator<Item = f64>) -> Result<Option<usize>> {
        let (mut point, mut points) = (self.program.point(), Points::new(self.program.params.len()));
        for value in values {
            point[self.param] = value;
            self.program.validate(&point).map_err(Error::Invalid)?;
            points.push(&point);
        }
        let (reading, mut lasts) = (self.options.reading_for(self.spec)?, vec![None; self.inputs.len()]);
        let job =
            Job::new(&self.program, Arc::new(points), Purpose::Verdict, &self.inputs, &reading, self.options);
        let mut warnings = self.program.warnings.clone();
        job.run(|(input, judged)| {
            let judged = judged?;
            if self.warnings.is_none() && judged.first_point == 0 {
                let trace = title(&self.inputs[input].name(), judged.summary.key.as_deref());
                warnings.extend(judged.warnings(&self.program).iter().map(|it| format!("{trace}: {it}")));
            }
            let failed =
                judged.findings.iter().rposition(|found| found.properties[0].verdict != Verdict::Satisfied);
            lasts[input] = lasts[input].max(failed.map(|index| judged.first_point + index));
            Ok(())
        })?;
        self.warnings.get_or_insert(warnings);
        let (last, mut lasts) = (lasts.iter().copied().max().flatten(), lasts.iter());
        self.inputs.retain(|_| lasts.next() == Some(&last));
        Ok(last)
    }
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
