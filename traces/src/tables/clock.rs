//! How a time column is to be read, settled once from its first rows.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray};
use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;

use super::convert::{self, Fault, bad_cell};
use super::naming::{self, Unit};
use crate::cell::{self, DecimalMark};
use crate::error::quote;
use crate::{Kind, Options, Problem, TimeUnit, time};

const NOT_A_TIME: &str = "is not a number or an ISO 8601 time; give its pattern with --time-format, such as \
    \"%d/%m/%Y %H:%M\" if the day comes before the month, or choose another column with --time";
const NOT_LIKE_THE_FIRST: &str = "is not a time like those in the first row; correct it or remove the row";
const NOT_IN_FORMAT: &str = "does not match --time-format, or is outside the years 1678 to 2261";
const OUT_OF_RANGE: &str = "is outside the years 1678 to 2261; correct it, or check --time-unit";

/// Reads the cells of a time column as nanoseconds.
pub(crate) struct Clock {
    column: String,
    style: Style,
    mark: DecimalMark,
    /// How time is read, for people.
    pub(crate) description: String,
}

enum Style {
    /// Counts of this many nanoseconds.
    Number(i64),
    Date,
    TimeOfDay,
    Pattern(String),
}

impl Clock {
    /// The rows that settle a clock.
    pub(crate) const SAMPLE_ROWS: usize = 100;

    /// The clock of a column whose first cells, written as text, are `sample`.
    pub(crate) fn from_text(
        column: &str,
        sample: &[&[u8]],
        options: &Options,
        mark: DecimalMark,
    ) -> Result<Self, Problem> {
        let first = sample.first().copied().unwrap_or_default();
        let (style, how) = match &options.time_format {
            Some(pattern) => (Style::Pattern(pattern.clone()), format!("as {}", quote(pattern))),
            None if time::date(first).is_some() => {
                (Style::Date, "as ISO 8601 (UTC unless it has an offset)".into())
            }
            None if time::time_of_day(first).is_some() => {
                (Style::TimeOfDay, "as hours, minutes and seconds".into())
            }
            None => {
                let numbers = sample.iter().map_while(|cell| cell::number(cell, Kind::Number, mark).ok());
                return Self::from_numbers(column, numbers.collect(), options, mark);
            }
        };
        Ok(Self::new(column, style, mark, &how))
    }

    /// The clock of a column of any type, whose first cells are `sample`.
    pub(super) fn from_cells(
        column: &str,
        sample: &ArrayRef,
        options: &Options,
        mark: DecimalMark,
    ) -> Result<Self, Fault> {
        let sample = convert::plain(sample, column)?;
        if let Some(nanos) = convert::nanos_per_tick(sample.data_type()) {
            return Ok(Self::new(column, Style::Number(nanos), mark, "in the unit that the file gives it"));
        }
        let clock = if sample.data_type().is_numeric() && options.time_format.is_none() {
            let numbers = convert::cast(&sample, &DataType::Float64, column)?;
            Self::from_numbers(
                column,
                numbers.as_primitive::<Float64Type>().iter().flatten().collect(),
                options,
                mark,
            )
        } else {
            let text = convert::as_text(&sample, column)?;
            let cells: Vec<_> = text.as_binary::<i32>().iter().flatten().map(<[u8]>::trim_ascii).collect();
            Self::from_text(column, &cells, options, mark)
        };
        clock.map_err(|problem| (0, problem))
    }

    fn from_numbers(
        column: &str,
        sample: Vec<f64>,
        options: &Options,
        mark: DecimalMark,
    ) -> Result<Self, Problem> {
        let (stem, suffix) = naming::split_unit(column);
        let ((nanos, unit), note) = match options.time_unit.map(naming::unit).or(suffix) {
            Some(unit) => (unit, ""),
            None if stem == "date"
                && !sample.is_empty()
                && sample.iter().all(|number| number.fract() == 0.0 && (1e7..1e8).contains(number)) =>
            {
                let reason = "its numbers look like dates (for which use --time-format %Y%m%d)".to_owned();
                return Err(Problem::UnclearUnit { column: quote(column), reason });
            }
            None => {
                let unclear = |reason| Problem::UnclearUnit { column: quote(column), reason };
                (unstated_unit(sample).map_err(unclear)?, " (no unit stated)")
            }
        };
        Ok(Self::new(column, Style::Number(nanos), mark, &format!("in {unit}{note}")))
    }

    fn new(column: &str, style: Style, mark: DecimalMark, how: &str) -> Self {
        Self {
            column: column.to_owned(),
            style,
            mark,
            description: format!("column {}, {how}", quote(column)),
        }
    }

    /// The instant in one cell of text.
    #[inline]
    pub(crate) fn instant(&self, cell: &[u8]) -> Result<i64, Problem> {
        let instant = match &self.style {
            Style::Number(unit) if self.mark != DecimalMark::Comma => time::decimal(cell, *unit),
            Style::Number(_) => None,
            Style::Date => time::date(cell),
            Style::TimeOfDay => time::time_of_day(cell),
            Style::Pattern(pattern) => time::formatted(cell, pattern),
        };
        instant.map_or_else(|| self.unusual(cell), Ok)
    }

    fn unusual(&self, cell: &[u8]) -> Result<i64, Problem> {
        let refuse = |reason| bad_cell(0, cell, &self.column, reason).1;
        Err(match &self.style {
            _ if cell.is_empty() => Problem::Empty(quote(&self.column)),
            Style::Number(unit) => match time::decimal(&cell::plain(cell, self.mark).map_err(refuse)?, *unit)
            {
                Some(instant) => return Ok(instant),
                None if cell::number(cell, Kind::Number, self.mark).is_ok_and(f64::is_finite) => {
                    refuse(OUT_OF_RANGE)
                }
                None => refuse(NOT_A_TIME),
            },
            Style::Pattern(_) => refuse(NOT_IN_FORMAT),
            Style::Date | Style::TimeOfDay => refuse(NOT_LIKE_THE_FIRST),
        })
    }

    /// The instants in a column. Whatever the quick ways cannot do goes by way of text, which
    /// also finds the cell at fault.
    pub(super) fn instants(&self, cells: &ArrayRef) -> Result<ScalarBuffer<i64>, Fault> {
        let mut cells = convert::plain(cells, &self.column)?;
        if convert::nanos_per_tick(cells.data_type()).is_some() || cells.data_type().is_signed_integer() {
            cells = convert::ticks(&cells, &self.column)?;
        }
        let quick = match (&self.style, cells.data_type()) {
            _ if cells.null_count() > 0 => None,
            (Style::Number(unit), DataType::Float64) => {
                time::floats(cells.as_primitive::<Float64Type>().values(), *unit)
            }
            (Style::Number(unit), integers) if integers.is_integer() => {
                let ticks = convert::ticks(&cells, &self.column)?;
                (ticks.null_count() == 0)
                    .then(|| time::counts(ticks.as_primitive::<Int64Type>().values(), *unit))
                    .flatten()
            }
            _ => None,
        };
        quick.map_or_else(|| self.instants_in_text(convert::as_text(&cells, &self.column)?.as_binary()), Ok)
    }

    fn instants_in_text(&self, cells: &BinaryArray) -> Result<ScalarBuffer<i64>, Fault> {
        let mut instants = Vec::with_capacity(cells.len());
        for (row, cell) in cells.iter().enumerate() {
            instants
                .push(self.instant(cell.unwrap_or_default().trim_ascii()).map_err(|problem| (row, problem))?);
        }
        Ok(instants.into())
    }
}

/// The unit of numbers that come with none, or why it is unclear.
fn unstated_unit(mut sample: Vec<f64>) -> Result<Unit, String> {
    sample.retain(|number| number.is_finite());
    if sample.first().is_some_and(|&first| first >= 1e18) {
        return Ok(naming::unit(TimeUnit::Nanos));
    }
    if let Some(large) = sample.iter().find(|number| (9.2e9..1e18).contains(&number.abs())) {
        return Err(format!("{large} is too large for seconds"));
    }
    // Rows that share an instant, as in a long table, say nothing of the step.
    sample.sort_by(f64::total_cmp);
    sample.dedup();
    let mut steps: Vec<_> = sample.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    let median = steps.get(steps.len() / 2).map(|upper| upper.midpoint(steps[(steps.len() - 1) / 2]));
    // A day is 86,400 s, so rows that are whole milliseconds apart have steps with no short decimal.
    let is_round = |step: f64| (step * 1e6 - (step * 1e6).round()).abs() < 1e-3;
    let are_days = |step: f64| (36_526.0..73_051.0).contains(&sample[0]) && step < 1e-3 && !is_round(step);
    match median {
        Some(step) if are_days(step) => {
            Err("its numbers look like a spreadsheet's days (for which put `(days)` after its name)".into())
        }
        Some(step) if step >= 1_000.0 && sample.iter().all(|number| number.fract() == 0.0) => {
            Err(format!("it holds whole numbers about {step} apart"))
        }
        _ => Ok(naming::unit(TimeUnit::Seconds)),
    }
}
