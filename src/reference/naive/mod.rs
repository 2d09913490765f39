//! The slow evaluator, which follows the definitions word for word.
//!
//! It is the oracle for the dataflow, so it shares nothing with it but the checked [`Program`],
//! the types of the results and the scalar functions. It keeps the whole trace, writes every term
//! as a step function of time, and reads each window afresh at each instant.
//!
//! Except in [`Trace`], time counts nanoseconds from the trace's first instant.

mod aggregate;
mod answer;
mod entity;
mod formulas;
mod goals;
mod linear;
mod measures;
mod outcome;
mod parents;
mod properties;
mod scenarios;
mod steps;
mod temporal;
mod trace;
mod values;

pub(crate) use trace::{Sample, Trace};
use tracegate_operators::Truth;

use crate::program::{Metric, Program, Property};
use crate::results::{Findings, MetricResult};
use formulas::Formulas;
use goals::Goals;

/// A formula over time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Series {
    /// The formula's start, if it has come.
    pub(crate) start: Option<i64>,
    /// A step at the first instant, and one at each change up to the last.
    pub(crate) steps: Vec<Step>,
}

/// What a formula is from an instant on. Under linear interpolation only `truth` has a meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) time: i64,
    pub(crate) truth: Truth,
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

/// Judges every property and scenario on a closed trace.
pub(crate) fn judge(program: &Program, point: &[f64], trace: &Trace) -> Findings {
    let formulas = |settings| Formulas::new(program, point, settings, trace);
    let goals = Goals::new(formulas(&program.settings));
    let values = values::Values::new(program, point, &program.settings, trace);
    let metric =
        |it: &Metric| MetricResult::new(&it.name, values.over_time(it.value).at(trace.last()).number());
    Findings {
        metrics: program.metrics.iter().map(metric).collect(),
        properties: program.properties.iter().map(|p| properties::judge(&formulas(&p.settings), p)).collect(),
        scenarios: program.scenarios.iter().map(|scenario| scenarios::judge(&goals, scenario)).collect(),
    }
}

/// A property's formula at every instant of the trace, or of as much of an open one as has come.
pub(crate) fn series(program: &Program, property: &Property, point: &[f64], trace: &Trace) -> Series {
    if trace.is_empty() {
        return Series::default();
    }
    let formulas = Formulas::new(program, point, &property.settings, trace);
    let answers = formulas.over_time(property.formula);
    let steps = answers.pieces(0, trace.last()).map(|(time, _, answer)| Step {
        time,
        truth: answer.truth,
        lower: answer.lower,
        upper: answer.upper,
    });
    Series { start: formulas.start(property.formula), steps: steps.collect() }
}
