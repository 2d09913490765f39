//! The report as a table, with a row for each trace and check.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use tracegate_operators::Time;

use super::checks::Outcome;
use super::{Report, Run};
use crate::PropertyResult;
use crate::words::for_spreadsheet;

/// A value that is kept with a run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Text(String),
}

impl Cell {
    /// A number, unless that would lose anything, as it would the zeros of `007`.
    pub(crate) fn spelt(text: &str) -> Self {
        let is_padded =
            text.strip_prefix('0').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e15 && !is_padded);
        number.map_or_else(|| Self::Text(text.into()), Self::Number)
    }

    pub(super) fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// A check of a run, a run with no check, or an input with no run.
struct Row<'a> {
    trace: &'a str,
    run: Option<&'a Run>,
    outcome: Option<Outcome<'a>>,
    property: Option<&'a PropertyResult>,
}

impl Row<'_> {
    fn first_violation(&self) -> Option<Time> {
        Some(self.property?.violations.as_ref()?.spans.first()?.start)
    }

    fn on_own_clock(&self) -> Option<Time> {
        Some(Time::from_nanos(self.run?.start.nanos() + self.first_violation()?.nanos()))
    }

    fn kept(&self, position: usize) -> Option<&Cell> {
        self.run?.kept[position].as_ref()
    }
}

impl Report {
    /// A table with a row for each trace and check: what `check --out` writes. An input that could
    /// not be read has one row, whose `verdict` is `unreadable`.
    pub fn to_table(&self) -> RecordBatch {
        let mut rows = Vec::new();
        for run in &self.runs {
            let (before, row) =
                (rows.len(), Row { trace: &run.trace, run: Some(run), outcome: None, property: None });
            let outcomes = run.outcomes().enumerate();
            rows.extend(outcomes.map(|(at, it)| Row {
                outcome: Some(it),
                property: run.properties.get(at),
                ..row
            }));
            rows.extend((rows.len() == before).then_some(row));
        }
        rows.extend(self.unread.iter().map(|(trace, _)| Row {
            trace,
            run: None,
            outcome: None,
            property: None,
        }));
        let texts = |of: &dyn Fn(&Row) -> Option<String>| {
            Arc::new(StringArray::from_iter(rows.iter().map(of))) as ArrayRef
        };
        let numbers = |of: &dyn Fn(&Row) -> Option<f64>| {
            Arc::new(Float64Array::from_iter(rows.iter().map(of))) as ArrayRef
        };
        let wholes = |of: &dyn Fn(&Row) -> Option<i64>| {
            Arc::new(Int64Array::from_iter(rows.iter().map(of))) as ArrayRef
        };
        let exercised = rows.iter().map(|row| row.property?.explanation.as_ref()?.is_exercised);
        let own = [
            ("trace", texts(&|row| Some(row.trace.into()))),
            ("key", texts(&|row| row.run?.key.clone())),
            ("name", texts(&|row| Some(row.outcome?.name.into()))),
            (
                "verdict",
                texts(&|row| {
                    row.run
                        .map_or(Some("unreadable"), |_| Some(row.outcome?.verdict.word()))
                        .map(String::from)
                }),
            ),
            ("lower", numbers(&|row| Some(row.property?.robustness?.lower))),
            ("upper", numbers(&|row| Some(row.property?.robustness?.upper))),
            ("score", numbers(&|row| row.outcome?.margin.filter(|_| row.property.is_none()))),
            ("violations", wholes(&|row| Some(row.property?.violations.as_ref()?.count as i64))),
            ("first_violation", numbers(&|row| row.first_violation().map(Time::seconds))),
            ("first_violation_time", numbers(&|row| row.on_own_clock().map(Time::seconds))),
            ("first_violation_time_ns", wholes(&|row| row.on_own_clock().map(Time::nanos))),
            ("exercised", Arc::new(BooleanArray::from_iter(exercised))),
            ("severity", texts(&|row| Some(row.outcome?.notes.severity.word().into()))),
            ("tags", texts(&|row| Some(row.outcome?.notes.tags.join(",")).filter(|tags| !tags.is_empty()))),
            ("description", texts(&|row| row.outcome?.notes.description.clone())),
        ];
        let mut columns = Vec::from_iter(own.map(|(name, column)| (name.to_owned(), column, true)));
        let mut add = |group: &str, name: &str, column| {
            let is_taken = columns.iter().any(|(other, ..)| other == name);
            columns.push((if is_taken { format!("{group}.{name}") } else { name.into() }, column, true));
        };
        for (at, name) in self.kept.iter().enumerate() {
            match rows.iter().filter_map(|row| row.kept(at)).all(|cell| cell.number().is_some()) {
                true => add("kept", name, numbers(&|row| row.kept(at)?.number())),
                false => add("kept", name, texts(&|row| row.kept(at).map(Cell::to_string))),
            }
        }
        for (at, metric) in self.program.metrics.iter().enumerate() {
            add("metrics", &metric.name, numbers(&|row| row.run?.metrics[at].value));
        }
        RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are equally long")
    }
}

/// Writes a table of texts, Booleans, and floats and integers of 64 bits.
pub(crate) fn write_csv(table: &RecordBatch, out: impl Write) -> io::Result<()> {
    let (mut writer, mut buffer) = (csv::Writer::from_writer(out), zmij::Buffer::new());
    writer.write_record(
        table.schema_ref().fields().iter().map(|field| for_spreadsheet(field.name()).into_owned()),
    )?;
    for row in 0..table.num_rows() {
        for column in table.columns() {
            if column.is_null(row) {
                writer.write_field("")?;
            } else if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
                writer.write_field(buffer.format(numbers.value(row)))?;
            } else if let Some(wholes) = column.as_primitive_opt::<Int64Type>() {
                writer.write_field(wholes.value(row).to_string())?;
            } else if let Some(truths) = column.as_boolean_opt() {
                writer.write_field(truths.value(row).to_string())?;
            } else {
                writer.write_field(&*for_spreadsheet(column.as_string::<i32>().value(row)))?;
            }
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}
