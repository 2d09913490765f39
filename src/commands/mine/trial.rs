//! The search for a bound, along one line of parameter points or along many at once.
//!
//! The candidates are the multiples of a power of ten, so that a bound such as 1.7 is found exactly.
//! Each pass tries many of them as lanes, and then forgets the inputs that can no longer bind.

use std::sync::Arc;

use tracegate_operators::Verdict;

use super::{Search, direction};
use crate::commands::sweep::{decimal, position};
use crate::error::{Error, Refusal, Result};
use crate::plan::{Points, Purpose};
use crate::program::{ParamId, Program};
use crate::runtime::Job;
use crate::words::title;
use crate::{Input, Options, Spec};

/// How many parts a pass cuts the remaining range into.
const PARTS: i128 = 32;

/// What a search found along one line.
#[derive(Clone)]
pub(super) enum Found {
    /// Every trace is satisfied even at this end of the range.
    Everywhere(f64),
    /// This input is not, even at the other end.
    Nowhere(f64, Input),
    /// The tightest value that works, the next, and an input that is not satisfied at that one.
    Between(f64, f64, Input),
}

pub(super) struct Trial<'a> {
    /// With one property.
    pub(super) program: Program,
    pub(super) param: usize,
    pub(super) spec: Spec,
    search: &'a Search,
    tolerance: f64,
    /// Those that may still bind.
    inputs: Vec<Input>,
    options: &'a Options,
    /// Those of the first pass, which alone reads every input.
    pub(super) warnings: Option<Vec<String>>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        spec: &Spec,
        search: &'a Search,
        inputs: &[Input],
        options: &'a Options,
    ) -> Result<Self> {
        let Search { param: name, low, high, .. } = search;
        let (range, least) = (high - low, low.abs().max(high.abs()) * 1e-15);
        let tolerance = search.tolerance.unwrap_or((range / 1e6).max(least));
        if !(range > 0.0 && range.is_finite()) {
            return Err(Error::Invalid(format!(
                "the range of `{name}` is {low} to {high}; give two finite numbers, the lower first"
            )));
        } else if !(tolerance >= least && tolerance > 0.0 && tolerance.is_finite()) {
            return Err(Error::Invalid(format!("the tolerance must be finite, and at least {least:e}")));
        }
        let (inputs, mut spec) =
            (crate::commands::check::arranged(spec, inputs, options)?, spec.for_following(false));
        spec.set_param(name, &low.to_string());
        let program = only_property(&spec, search.property.as_deref())?;
        Ok(Self {
            param: position(&program, name)?,
            program,
            spec,
            search,
            tolerance,
            inputs,
            options,
            warnings: None,
        })
    }

    /// Whether raising the parameter helps, from each of these points.
    pub(super) fn rises(&self, lines: &[Vec<f64>]) -> Result<bool> {
        let (mut program, Search { param: name, low, high, .. }) = (self.program.clone(), self.search);
        let (mut up, mut down, property) = (false, false, &self.program.properties[0]);
        for point in lines {
            program.params.iter_mut().zip(point).for_each(|(param, &value)| param.value = value);
            let ways = direction::of(&program, property.formula, ParamId(self.param), (*low, *high));
            (up, down) = (up | ways.up, down | ways.down);
        }
        let property = &property.name;
        match (up, down) {
            (true, true) => Err(Error::refused(
                Refusal::NotMonotone,
                format!(
                    "`{property}` is not monotone in `{name}`, as far as its formula shows; sweep it instead"
                ),
            )),
            (false, false) => Err(Error::Invalid(format!("`{property}` does not depend on `{name}`"))),
            _ => Ok(up),
        }
    }

    /// Varies the parameter from each of these points.
    pub(super) fn search(&mut self, lines: &[Vec<f64>]) -> Result<Vec<Found>> {
        let (rises, Search { low, high, .. }) = (self.rises(lines)?, self.search);
        // Candidates are numbered from the end that should fail to the end that should pass.
        let exponent = (self.tolerance.log10() + 1e-9).floor() as i32;
        let multiple = |value: f64| value / decimal(1, exponent);
        let (first, last) = (multiple(*low).floor() as i128 - 1, multiple(*high).ceil() as i128 + 1);
        let value = |k: i128| decimal(if rises { first + k } else { last - k }, exponent).clamp(*low, *high);
        let (mut open, mut found) =
            (Vec::from_iter((0..lines.len()).map(|line| (line, 0, last - first))), vec![None; lines.len()]);
        while !open.is_empty() {
            let candidate = |&(_, fails, passes): &(usize, i128, i128), part: i128| {
                fails + (passes - fails) * part / PARTS
            };
            let mut points = Points::new(self.program.params.len());
            for (line, part) in open.iter().flat_map(|line| (0..=PARTS).map(move |part| (line, part))) {
                let mut point = lines[line.0].clone();
                point[self.param] = value(candidate(line, part));
                self.program.validate(&point).map_err(Error::Invalid)?;
                points.push(&point);
            }
            for (line, failure) in std::mem::take(&mut open).into_iter().zip(self.last_failures(points)?) {
                let ends = failure
                    .map(|(part, input)| (part, candidate(&line, part), candidate(&line, part + 1), input));
                match ends {
                    None => found[line.0] = Some(Found::Everywhere(value(0))),
                    Some((PARTS, end, _, input)) => found[line.0] = Some(Found::Nowhere(value(end), input)),
                    Some((_, fails, passes, _)) if passes - fails > 1 => open.push((line.0, fails, passes)),
                    Some((_, fails, passes, input)) => {
                        found[line.0] = Some(Found::Between(value(passes), value(fails), input))
                    }
                }
            }
        }
        Ok(found.into_iter().flatten().collect())
    }

    /// For each line of a pass: the last of its parts at which a trace is not satisfied, and the first
    /// input with such a trace. Only the inputs that have one are kept.
    fn last_failures(&mut self, points: Points) -> Result<Vec<Option<(i128, Input)>>> {
        let (program, width) = (Arc::new(self.program.clone()), PARTS as usize + 1);
        let (reading, mut warnings) = (self.options.reading_for(&self.spec)?, program.warnings.clone());
        let mut lasts = vec![None::<(usize, Vec<usize>)>; points.len() / width];
        Job::new(&program, Arc::new(points), Purpose::Verdict, &self.inputs, &reading, self.options).run(
            |(input, judged)| {
                let judged = judged?;
                if self.warnings.is_none() && judged.first_point == 0 {
                    let trace = title(&self.inputs[input].name(), judged.summary.key.as_deref());
                    warnings.extend(judged.warnings(&program).iter().map(|it| format!("{trace}: {it}")));
                }
                let points = (judged.first_point..).zip(&judged.findings);
                for (point, _) in
                    points.filter(|(_, found)| found.properties[0].verdict != Verdict::Satisfied)
                {
                    match &mut lasts[point / width] {
                        Some((last, _)) if *last > point => {}
                        Some((last, inputs)) if *last == point => inputs.push(input),
                        earlier => *earlier = Some((point, vec![input])),
                    }
                }
                Ok(())
            },
        )?;
        self.warnings.get_or_insert(warnings);
        let failure =
            |(point, inputs): &(usize, Vec<usize>)| ((point % width) as i128, self.inputs[inputs[0]].clone());
        let failures = lasts.iter().map(|last| last.as_ref().map(failure)).collect();
        let binding =
            std::collections::BTreeSet::from_iter(lasts.into_iter().flatten().flat_map(|(_, inputs)| inputs));
        self.inputs = binding.into_iter().map(|input| self.inputs[input].clone()).collect();
        Ok(failures)
    }
}

fn only_property(spec: &Spec, name: Option<&str>) -> Result<Program> {
    let mut program = spec.compile()?;
    let names = program.properties.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ");
    program.properties.retain(|property| name.is_none_or(|name| property.name == name));
    // A warning is mined like any other property.
    (program.scenarios, program.notes) = Default::default();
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
