//! A column of any Arrow type, as samples.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray, Float64Array, new_null_array};
use arrow_buffer::NullBufferBuilder;
use arrow_schema::{DataType, TimeUnit};

use crate::cell::{self, DecimalMark};
use crate::column::Texts;
use crate::error::quote;
use crate::{Kind, Problem};

/// A problem, with the index of its row.
pub(super) type Fault = (usize, Problem);

const NOT_UTF8: &str = "is not UTF-8; name the file's encoding, as in --encoding windows-1252";

/// The cells of the column `name` in the layout of `kind`.
pub(super) fn samples(
    cells: &ArrayRef,
    name: &str,
    kind: Kind,
    mark: DecimalMark,
) -> Result<ArrayRef, Fault> {
    let cells = plain(cells, name)?;
    match (cells.data_type(), kind) {
        (DataType::Float64, Kind::Number | Kind::Boolean | Kind::Any) => Ok(cells),
        (DataType::Binary, Kind::Number | Kind::Boolean) => numbers(cells.as_binary(), name, kind, mark),
        (DataType::Binary, Kind::Text) => texts(cells.as_binary(), name),
        (DataType::Binary, Kind::Any) => Ok(numbers(cells.as_binary(), name, Kind::Number, mark)
            .unwrap_or_else(|_| mixture(cells.as_binary(), mark))),
        (DataType::Boolean, Kind::Any) => texts(as_text(&cells, name)?.as_binary(), name),
        (DataType::Float64, Kind::Text) => {
            let mut texts = Texts::default();
            texts.extend(&cells);
            Ok(texts.finish())
        }
        (_, Kind::Text) => texts(as_text(&cells, name)?.as_binary(), name),
        (other, _) => match nanos_per_tick(other) {
            Some(nanos) => {
                let seconds = |ticks: i64| ticks as f64 * nanos as f64 / 1e9;
                Ok(Arc::new(
                    ticks(&cells, name)?.as_primitive::<Int64Type>().unary::<_, Float64Type>(seconds),
                ))
            }
            // By way of text, a decimal gives the same number as in a CSV file.
            None if other.is_decimal() => numbers(as_text(&cells, name)?.as_binary(), name, kind, mark),
            None => cast(&cells, &DataType::Float64, name),
        },
    }
}

/// The same cells with no dictionary, and with any kind of text as `Binary`.
pub(super) fn plain(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    match cells.data_type() {
        DataType::Null => Ok(new_null_array(&DataType::Float64, cells.len())),
        DataType::Dictionary(_, values) => plain(&cast(cells, values, name)?, name),
        DataType::RunEndEncoded(_, values) => plain(&cast(cells, values.data_type(), name)?, name),
        other if other.is_string() || other.is_binary() => cast(cells, &DataType::Binary, name),
        _ => Ok(cells.clone()),
    }
}

/// Cells of any type, written out as `Binary`.
pub(super) fn as_text(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    match cells.data_type() {
        DataType::Binary => Ok(cells.clone()),
        DataType::Timestamp(unit, Some(_)) => {
            as_text(&cast(&ticks(cells, name)?, &DataType::Timestamp(*unit, None), name)?, name)
        }
        _ => cast(&cast(cells, &DataType::Utf8, name)?, &DataType::Binary, name),
    }
}

/// The step of a type that holds times.
pub(super) fn nanos_per_tick(data_type: &DataType) -> Option<i64> {
    let unit = match data_type {
        DataType::Date32 => return Some(86_400_000_000_000),
        DataType::Date64 => &TimeUnit::Millisecond,
        DataType::Timestamp(unit, _) | DataType::Duration(unit) => unit,
        DataType::Time32(unit) | DataType::Time64(unit) => unit,
        _ => return None,
    };
    Some(match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    })
}

/// The counts in a column of integers or times, as `Int64`.
pub(super) fn ticks(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    match cells.data_type() {
        DataType::Date32 | DataType::Time32(_) => ticks(&cast(cells, &DataType::Int32, name)?, name),
        _ => cast(cells, &DataType::Int64, name),
    }
}

/// A value that does not fit becomes null.
pub(super) fn cast(cells: &ArrayRef, to: &DataType, name: &str) -> Result<ArrayRef, Fault> {
    if cells.data_type() == to {
        return Ok(cells.clone());
    }
    arrow_cast::cast(cells, to).map_err(|_| {
        let (column, held) = (quote(name), quote(cells.data_type().to_string()));
        (0, Problem::Unsupported(format!("column {column} is of type {held}; save it as numbers or text")))
    })
}

pub(super) fn bad_cell(row: usize, cell: &[u8], column: &str, reason: &'static str) -> Fault {
    (row, Problem::Cell { cell: quote(cell), column: quote(column), reason })
}

fn numbers(cells: &BinaryArray, name: &str, kind: Kind, mark: DecimalMark) -> Result<ArrayRef, Fault> {
    let (mut values, mut nulls) = (Vec::with_capacity(cells.len()), NullBufferBuilder::new(cells.len()));
    for (row, cell) in cells.iter().enumerate() {
        let cell = cell.unwrap_or_default().trim_ascii();
        nulls.append(!cell.is_empty());
        values.push(match cell {
            [] => 0.0,
            _ => cell::number(cell, kind, mark).map_err(|reason| bad_cell(row, cell, name, reason))?,
        });
    }
    Ok(Arc::new(Float64Array::new(values.into(), nulls.finish())))
}

fn texts(cells: &BinaryArray, name: &str) -> Result<ArrayRef, Fault> {
    let mut texts = Texts::default();
    for (row, cell) in cells.iter().enumerate() {
        match cell {
            None => texts.skip(1),
            Some(cell) if cell.eq_ignore_ascii_case(b"nan") => texts.push_unknown(),
            Some(cell) => texts.push(str::from_utf8(cell).map_err(|_| bad_cell(row, cell, name, NOT_UTF8))?),
        }
    }
    Ok(texts.finish())
}

/// Text in which numbers and Booleans have one spelling, so that a value reads the same whichever
/// cells share its chunk.
fn mixture(cells: &BinaryArray, mark: DecimalMark) -> ArrayRef {
    let mut texts = Texts::default();
    for cell in cells.iter().map(Option::unwrap_or_default) {
        let word = cell.trim_ascii();
        match (cell::boolean(word), cell::number(word, Kind::Number, mark)) {
            _ if word.is_empty() => texts.skip(1),
            (Some(value), _) => texts.push(if value { "true" } else { "false" }),
            (None, Ok(number)) => texts.push_number(number),
            (None, Err(_)) => texts.push(&String::from_utf8_lossy(cell)),
        }
    }
    texts.finish()
}
