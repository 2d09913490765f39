//! Which parameter points a sweep visits.

use std::sync::Arc;

use super::values::{self, MOST_COMBINATIONS};
use crate::error::{Error, Refusal, Result};
use crate::plan::Points;
use crate::program::Program;
use crate::{Input, Spec};

/// The values to try for some parameters, besides or instead of those in the spec's `[sweep]`.
///
/// Every value of one goes with every value of the others, and the last varies fastest.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Combinations {
    table: Option<Input>,
    axes: Vec<(String, String)>,
}

/// Parameters that vary together: each with a value for every row.
type Axis = Vec<(String, Vec<f64>)>;

/// A program, and the points at which it is to be judged.
pub(crate) struct Grid {
    pub(crate) program: Arc<Program>,
    pub(crate) points: Arc<Points>,
    /// All the parameters, by position in the program: first those that were given values, in order.
    pub(crate) columns: Vec<usize>,
}

impl Combinations {
    /// Only what the spec has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a parameter a range, `FROM:TO:STEP`, or a list, `A,B,C`. A range includes its end, and
    /// is stepped in decimal.
    pub fn with(mut self, name: &str, values: &str) -> Self {
        self.axes.retain(|(other, _)| other != name);
        self.axes.push((name.into(), values.into()));
        self
    }

    /// Takes a combination from each row of a table, whose columns are named after parameters.
    /// They vary slowest.
    pub fn with_table(self, table: Input) -> Self {
        Self { table: Some(table), ..self }
    }

    /// Checks every combination, before any work is done.
    pub(crate) fn grid(&self, spec: &Spec) -> Result<Grid> {
        let mut axes: Vec<Axis> = self.table.iter().map(rows).collect::<Result<_>>()?;
        let (mut spec, mut texts) = (spec.clone(), spec.sweep()?);
        let in_table = |name: &str| axes.iter().flatten().any(|(other, _)| other == name);
        if let Some((name, _)) = self.axes.iter().find(|(name, _)| in_table(name)) {
            return Err(Error::Invalid(format!(
                "the parameter `{name}` is in the table too; give it in one place"
            )));
        }
        texts.retain(|(name, _)| !in_table(name) && self.axes.iter().all(|(other, _)| other != name));
        for (name, text) in texts.iter().chain(&self.axes) {
            match values::parse(text) {
                Ok(values) => axes.push(vec![(name.clone(), values)]),
                // One value need not be a number.
                Err(_) if !text.contains([',', ':']) => spec.set_param(name, text),
                Err(problem) => {
                    return Err(Error::Invalid(format!("the parameter `{name}` is `{text}`: {problem}")));
                }
            }
        }
        let count = axes.iter().try_fold(1usize, |count, axis| count.checked_mul(axis[0].1.len()));
        let count = count.filter(|&count| count <= MOST_COMBINATIONS).ok_or_else(|| {
            Error::refused(Refusal::TooManyCombinations, format!("{MOST_COMBINATIONS}; take larger steps"))
        })?;

        axes.iter().flatten().for_each(|(name, values)| spec.set_param(name, &values[0].to_string()));
        let program = Arc::new(spec.compile()?);
        let columns = axes.iter().flatten().map(|(name, _)| position(&program, name));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        let (mut points, mut point) = (Points::new(program.params.len()), program.point());
        for combination in 0..count {
            let (mut rest, mut params) = (combination, columns.iter().rev());
            for axis in axes.iter().rev() {
                let rows = axis[0].1.len();
                axis.iter()
                    .rev()
                    .zip(&mut params)
                    .for_each(|((_, values), &param)| point[param] = values[rest % rows]);
                rest /= rows;
            }
            program.validate(&point).map_err(|problem| {
                let values =
                    columns.iter().map(|&param| format!("{}={}", program.params[param].name, point[param]));
                Error::Invalid(format!("at {}: {problem}", values.collect::<Vec<_>>().join(", ")))
            })?;
            points.push(&point);
        }
        let fixed: Vec<_> = (0..program.params.len()).filter(|param| !columns.contains(param)).collect();
        columns.extend(fixed);
        Ok(Grid { program, points: Arc::new(points), columns })
    }
}

/// Where a numeric parameter is in a point.
pub(crate) fn position(program: &Program, name: &str) -> Result<usize> {
    let position = program.params.iter().position(|param| param.name == name);
    position
        .ok_or_else(|| Error::Invalid(format!("the parameter `{name}` is not a number, so it cannot vary")))
}

fn rows(table: &Input) -> Result<Axis> {
    let invalid = |problem: String| Error::Invalid(format!("{}: {problem}", table.name()));
    let columns = tracegate_traces::cells(table, &Default::default())?;
    if columns.first().is_none_or(|(_, cells)| cells.is_empty()) {
        return Err(invalid("has no combination; give it a header of parameters, and a row for each".into()));
    }
    let column = |(name, cells): (String, Vec<String>)| {
        let value = |(row, cell): (usize, &String)| {
            let problem = || {
                format!("`{name}` is `{cell}` in combination {}, and must be a number or a duration", row + 1)
            };
            values::number(cell).ok_or_else(|| invalid(problem()))
        };
        let values = cells.iter().enumerate().map(value).collect::<Result<_>>()?;
        Ok((name.trim_start_matches('$').to_owned(), values))
    };
    columns.into_iter().map(column).collect()
}
