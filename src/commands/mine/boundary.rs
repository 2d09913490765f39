//! The tightest pairs of two parameters: for each of some values of one, the bound of the other.

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use serde_json::{Value, json};

use super::Search;
use super::trial::{Found, Trial};
use crate::commands::sweep::position;
use crate::error::{Error, Refusal, Result};
use crate::report::summary::aligned;
use crate::words::inert;
use crate::{Input, Options, Spec};

/// The most values of the first parameter.
const MOST_VALUES: usize = 1000;

pub(crate) struct Boundary {
    property: String,
    pub(crate) params: [String; 2],
    /// Whether greater values of the second work too, and not lesser ones.
    pub(crate) rises: bool,
    pub(crate) pairs: Vec<Pair>,
    pub(crate) warnings: Vec<String>,
}

pub(crate) struct Pair {
    pub(crate) first: f64,
    /// Unless no value in the range works. If every value does, it is the end of the range.
    pub(crate) second: Option<f64>,
    /// An input that is not satisfied beyond it.
    trace: Option<String>,
}

pub(crate) fn boundary(
    spec: &Spec,
    (name, values): (&str, &[f64]),
    search: &Search,
    inputs: &[Input],
    options: &Options,
) -> Result<Boundary> {
    if values.len() > MOST_VALUES {
        return Err(Error::Invalid(format!(
            "`{name}` has more than the limit of {MOST_VALUES} values; take a larger step"
        )));
    } else if name == search.param {
        return Err(Error::Invalid(format!("`{name}` is given twice; name two different parameters")));
    }
    let mut spec = spec.clone();
    spec.set_param(name, &values[0].to_string());
    let mut trial = Trial::new(&spec, search, inputs, options)?;
    let (first, property) = (position(&trial.program, name)?, &trial.program.properties[0]);
    if trial.program.params_of(property.formula).iter().all(|param| param.0 != first) {
        return Err(Error::Invalid(format!("`{}` does not depend on `{name}`", property.name)));
    }
    let (property, mut lines) = (property.name.clone(), vec![trial.program.point(); values.len()]);
    lines.iter_mut().zip(values).for_each(|(point, &value)| point[first] = value);
    let pair = |(&first, found)| match found {
        Found::Everywhere(end) => Pair { first, second: Some(end), trace: None },
        Found::Nowhere(_, input) => Pair { first, second: None, trace: Some(input.name()) },
        Found::Between(value, _, input) => Pair { first, second: Some(value), trace: Some(input.name()) },
    };
    let pairs = Vec::from_iter(values.iter().zip(trial.search(&lines)?).map(pair));
    if pairs.iter().all(|pair| pair.second.is_none()) {
        return Err(Error::refused(
            Refusal::NoValueWorks,
            format!("no pair satisfies `{property}` on all traces; widen the ranges"),
        ));
    }
    let (params, rises) = ([name.into(), search.param.clone()], trial.rises(&lines)?);
    Ok(Boundary { property, params, rises, pairs, warnings: trial.warnings.unwrap_or_default() })
}

impl Boundary {
    pub(crate) fn headline(&self) -> String {
        let ([first, second], tightest) = (&self.params, if self.rises { "least" } else { "greatest" });
        format!("For each {first}, the {tightest} {second} at which every trace satisfies {}", self.property)
    }

    /// The headings, and a line for each pair.
    pub(crate) fn lines(&self) -> Vec<Vec<String>> {
        let line = |Pair { first, second, trace }: &Pair| {
            let second = second.map_or("none in the range".into(), |second| second.to_string());
            vec![first.to_string(), second, trace.clone().unwrap_or_else(|| "the end of the range".into())]
        };
        let headings = self.params.iter().cloned().chain(["bound by".into()]).collect();
        [headings].into_iter().chain(self.pairs.iter().map(line)).collect()
    }

    pub(crate) fn to_table(&self) -> RecordBatch {
        let numbers = |of: fn(&Pair) -> Option<f64>| {
            Arc::new(Float64Array::from_iter(self.pairs.iter().map(of))) as ArrayRef
        };
        let traces: ArrayRef =
            Arc::new(StringArray::from_iter(self.pairs.iter().map(|pair| pair.trace.as_deref())));
        let [first, second] =
            self.params.clone().map(|name| if name == "trace" { format!("${name}") } else { name });
        let columns = [
            (first, numbers(|it| Some(it.first))),
            (second, numbers(|it| it.second)),
            ("trace".into(), traces),
        ];
        RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))
            .expect("they are equally long")
    }

    pub(crate) fn to_json(&self) -> String {
        let pairs = self.pairs.iter().map(|it| json!({"values": [it.first, it.second], "trace": it.trace}));
        let Self { property, params, warnings, .. } = self;
        json!({"version": 1, "property": property, "params": params, "pairs": Value::from_iter(pairs), "warnings": warnings}).to_string()
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:\n\n{}", inert(&self.headline()), aligned(&self.lines()))
    }
}
