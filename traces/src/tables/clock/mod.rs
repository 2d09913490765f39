//! How a time column is to be read, settled once from its first rows.

mod settle;
mod unit;
pub(crate) mod zone;

use std::cell::RefCell;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;
use jiff::tz::TimeZone;

use super::convert::{self, Fault, bad_cell};
use crate::cell::{self, DecimalMark};
use crate::error::quote;
use crate::time::Moment;
use crate::{Kind, Problem, TimeUnit, time};
use zone::{HOUR, Passage};

const NOT_A_TIME: &str = "is not a number or an ISO 8601 time; give its pattern with --time-format, such as \
    \"%d/%m/%Y %H:%M\" if the day comes before the month, or choose another column with --time";
const NOT_LIKE_THE_FIRST: &str = "is not a time like those in the first row; correct it or remove the row";
const NOT_IN_FORMAT: &str = "does not match --time-format, or is outside the years 1678 to 2261";
const OUT_OF_RANGE: &str = "is outside the years 1678 to 2261; correct it, or check --time-unit";

/// Reads the cells of a time column as nanoseconds. It must be given them in the file's order.
#[derive(Clone)]
pub(crate) struct Clock {
    column: String,
    style: Style,
    face: Face,
    mark: DecimalMark,
    zone: Option<TimeZone>,
    is_sorted: bool,
    /// What is taken from every time.
    origin: i64,
    /// One for each trace, kept where the order of the rows matters.
    passages: RefCell<Vec<Passage>>,
    /// The flags that this column has no use for.
    unused: Vec<&'static str>,
    /// How time is read, for people.
    pub(crate) description: String,
    /// The usual step of numbers that were taken for seconds, in nanoseconds.
    pub(crate) assumed_step: Option<i64>,
}

#[derive(Clone)]
enum Style {
    /// Counts of this many nanoseconds.
    Number(i64),
    Date,
    TimeOfDay,
    Pattern(String),
}

/// What the first row's time is, and so how it could come to go back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Face {
    /// A count, or a date with an offset.
    Absolute,
    /// A date with no offset.
    Local,
    TimeOfDay,
}

impl Clock {
    /// The rows that settle a clock.
    pub(crate) const SAMPLE_ROWS: usize = 100;

    /// The same clock, to read the column again from its start.
    pub(super) fn anew(&self) -> Self {
        Self { passages: RefCell::default(), ..self.clone() }
    }

    /// The instant in the next cell of text.
    #[inline]
    pub(crate) fn instant(&self, cell: &[u8]) -> Result<i64, Problem> {
        self.instant_in(0, cell)
    }

    #[inline]
    fn instant_in(&self, trace: usize, cell: &[u8]) -> Result<i64, Problem> {
        let counted = |nanos| Moment { nanos, is_local: self.face == Face::Local };
        let moment = match &self.style {
            Style::Number(unit) if self.mark != DecimalMark::Comma => time::decimal(cell, *unit).map(counted),
            Style::Number(_) => None,
            Style::Date => time::moment(cell),
            Style::TimeOfDay => time::time_of_day(cell).map(counted),
            Style::Pattern(pattern) => time::formatted(cell, pattern),
        };
        let moment = moment.map_or_else(|| self.unusual(cell).map(counted), Ok)?;
        if !self.is_adjusted() {
            return Ok(moment.nanos);
        }
        self.adjust(trace, moment).map_err(|reason| bad_cell(0, cell, &self.column, reason).1)
    }

    /// Whether an instant may depend on the rows before it.
    pub(super) fn is_adjusted(&self) -> bool {
        self.zone.is_some() || self.origin != 0 || self.is_sorted && self.face != Face::Absolute
    }

    fn adjust(&self, trace: usize, moment: Moment) -> Result<i64, &'static str> {
        let mut passages = self.passages.borrow_mut();
        if passages.len() <= trace {
            passages.resize_with(trace + 1, Passage::default);
        }
        let instant = match &self.zone {
            Some(zone) if moment.is_local => passages[trace].place(moment.nanos, zone, self.is_sorted)?,
            _ => moment.nanos,
        };
        passages[trace].follow(instant);
        instant.checked_sub(self.origin).ok_or(OUT_OF_RANGE)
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

    /// The instants in the next cells, whose rows belong to `traces` if there are several. Whatever
    /// the quick ways cannot do goes by way of text, which also finds the cell at fault.
    pub(super) fn instants(
        &self,
        given: &ArrayRef,
        traces: Option<&[usize]>,
    ) -> Result<ScalarBuffer<i64>, Fault> {
        let trace = |row: usize| traces.map_or(0, |traces| traces[row]);
        let mut cells = convert::plain(given, &self.column)?;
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
        if let Some(quick) = quick {
            let adjust = |(row, &nanos): (usize, &i64)| {
                self.adjust(trace(row), Moment { nanos, is_local: self.face == Face::Local }).map_err(
                    |reason| {
                        bad_cell(
                            row,
                            &convert::cell_text(given, row).unwrap_or_default(),
                            &self.column,
                            reason,
                        )
                    },
                )
            };
            return if self.is_adjusted() {
                quick.iter().enumerate().map(adjust).collect()
            } else {
                Ok(quick)
            };
        }
        let mut instants = Vec::with_capacity(cells.len());
        for (row, cell) in convert::as_text(&cells, &self.column)?.as_binary::<i32>().iter().enumerate() {
            let instant = self.instant_in(trace(row), cell.unwrap_or_default().trim_ascii());
            instants.push(instant.map_err(|problem| (row, problem))?);
        }
        Ok(instants.into())
    }

    /// Gives a refusal of time that goes back the remedy that suits this clock.
    pub(crate) fn advise(&self, problem: Problem) -> Problem {
        let Problem::Backwards(seconds) = &problem else { return problem };
        let back = crate::parse_decimal(seconds, TimeUnit::Seconds.nanos()).unwrap_or(i64::MAX);
        let remedy = match self.face {
            Face::Local if self.zone.is_none() && back <= HOUR => {
                "if the clocks went back then, name the zone with --time-zone, as in Europe/Berlin. If not, use"
            }
            Face::TimeOfDay if back > 12 * HOUR => {
                "if the log passes midnight, name its date column too, as in --time Date,Time. If not, use"
            }
            _ => return problem,
        };
        Problem::Malformed(format!(
            "time goes back by {seconds} s; {remedy} --sort to put the rows in order, or --by if they are several runs"
        ))
    }

    /// What the user should know once all the cells are read.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let column = quote(&self.column);
        let unused =
            |flag| format!("{flag} does not apply to the times in column {column}, and was not used.");
        let any = |test: fn(&Passage) -> bool| self.passages.borrow().iter().any(test);
        let doubt = match self.face {
            _ if any(Passage::has_guessed) => Some(
                "The rows show only once an hour that the zone repeats, and it was taken for the first one that \
                 fits. If that is wrong, write the times with their offsets.",
            ),
            Face::Local if self.zone.is_none() && any(|passage| passage.has_fallen_back) => Some(
                "Time goes back within an hour of the night. If the clocks went back then, --sort has mixed two \
                 hours up: name the zone with --time-zone.",
            ),
            Face::TimeOfDay if any(|passage| passage.has_wrapped) => Some(
                "Time goes back by more than 12 hours. If the log passes midnight, --sort has mixed two days up: \
                 name the date column too, as in --time Date,Time.",
            ),
            _ => None,
        };
        self.unused.iter().map(unused).chain(doubt.map(str::to_owned)).collect()
    }
}
