//! What pandas keeps in a schema's metadata: an index that is a range, and the length of a period.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, TimestampNanosecondArray};
use arrow_schema::{Field, Schema};
use jiff::{civil, tz::Offset};
use serde_json::Value;

use super::Column;
use crate::Problem;
use crate::error::quote;

/// What pandas calls the column in which it saves an index that has no name.
pub(super) const UNNAMED_INDEX: &str = "__index_level_0__";
const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// An index that is saved as its start, stop and step, with no column.
#[derive(Clone, Copy)]
pub(super) struct RangeIndex {
    start: i64,
    step: i64,
    rows: u64,
}

impl RangeIndex {
    pub(super) fn of(schema: &Schema) -> Option<(Self, Column)> {
        let metadata: Value = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
        let [index] = &metadata["index_columns"].as_array()?[..] else { return None };
        let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
        let (start, stop, step) = (start?, stop?, step?);
        let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
        let rows = u64::try_from(span).ok()?.div_ceil(std::num::NonZero::new(step.unsigned_abs())?.get());
        let name = index["name"].as_str().unwrap_or_default();
        let column = Column { is_index: name.is_empty(), ..Column::untyped(name) };
        schema.column_with_name(name).is_none().then_some((Self { start, step, rows }, column))
    }

    /// The index of `rows` rows, which come after `before` others.
    pub(super) fn cells(self, before: u64, rows: usize) -> Result<ArrayRef, Problem> {
        if before + rows as u64 > self.rows {
            return Err(self.misfit());
        }
        let value = |row: u64| self.start.wrapping_add(self.step.wrapping_mul(row as i64));
        Ok(Arc::new(Int64Array::from_iter_values((before..before + rows as u64).map(value))))
    }

    /// Refuses a table that has lost rows since pandas saved it, as there is no telling which.
    pub(super) fn end(self, rows: u64) -> Result<(), Problem> {
        if rows == self.rows { Ok(()) } else { Err(self.misfit()) }
    }

    fn misfit(self) -> Problem {
        Problem::Malformed(format!(
            "has a pandas index of {} rows and another number of rows; save it with index=True, which makes the \
             index a column",
            self.rows
        ))
    }
}

/// Whether a field's integers count pandas' periods.
pub(super) fn is_period(field: &Field) -> bool {
    field.extension_type_name() == Some("pandas.period")
}

/// The time at which each period of `field` begins.
pub(super) fn period_starts(field: &Field, ordinals: &ArrayRef) -> Result<ArrayRef, Problem> {
    let metadata: Option<Value> =
        field.extension_type_metadata().and_then(|it| serde_json::from_str(it).ok());
    let frequency = metadata.as_ref().and_then(|metadata| metadata["freq"].as_str()).unwrap_or_default();
    let refuse = |what: &str| {
        let (column, frequency) = (quote(field.name()), quote(frequency));
        Problem::Unsupported(format!(
            "column {column} has periods of {frequency} {what}; convert them with to_timestamp()"
        ))
    };
    let (Some(start), Some(ordinals)) = (start_of(frequency), ordinals.as_primitive_opt::<Int64Type>())
    else {
        return Err(refuse("that cannot be read"));
    };
    let starts = ordinals.iter().map(|ordinal| ordinal.map(|it| start(it).ok_or(())).transpose());
    let starts = starts.collect::<Result<TimestampNanosecondArray, _>>();
    Ok(Arc::new(starts.map_err(|()| refuse("outside the years 1678 to 2261"))?))
}

/// From a period's number to its start. The numbers count the plain unit even where a period is
/// several, as in `5min`. Weeks, quarters and years are named by the day or month that ends them.
fn start_of(frequency: &str) -> Option<Box<dyn Fn(i64) -> Option<i64>>> {
    const DAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
    const MONTHS: [&str; 12] =
        ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
    let frequency = frequency.trim_start_matches(|c: char| c.is_ascii_digit());
    let (unit, anchor) = frequency.split_once('-').map_or((frequency, None), |(unit, end)| (unit, Some(end)));
    let position =
        |names: &[&str], usual| Some(names.iter().position(|&it| it == anchor.unwrap_or(usual))? as i64);
    let evenly =
        |step: i64, origin: i64| Box::new(move |count: i64| count.checked_mul(step)?.checked_add(origin));
    let monthly = |step: i64, origin: i64| {
        Box::new(move |count: i64| {
            let month = evenly(step, origin + 1970 * 12)(count)?;
            let first =
                civil::Date::new(month.div_euclid(12).try_into().ok()?, month.rem_euclid(12) as i8 + 1, 1);
            Offset::UTC
                .to_timestamp(first.ok()?.to_datetime(civil::Time::default()))
                .ok()?
                .as_nanosecond()
                .try_into()
                .ok()
        })
    };
    Some(match unit {
        "ns" | "N" => evenly(1, 0),
        "us" | "U" => evenly(1_000, 0),
        "ms" | "L" => evenly(1_000_000, 0),
        "s" | "S" => evenly(SECOND, 0),
        "min" | "T" => evenly(60 * SECOND, 0),
        "h" | "H" => evenly(3_600 * SECOND, 0),
        "D" => evenly(DAY, 0),
        "W" => evenly(7 * DAY, (position(&DAYS, "SUN")? - 10) * DAY),
        "M" => monthly(1, 0),
        "Q" => monthly(3, position(&MONTHS, "DEC")? - 11),
        "Y" | "A" => monthly(12, position(&MONTHS, "DEC")? - 11),
        _ => return None,
    })
}
