//! Changes of a column's Arrow type.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, UnionArray, new_null_array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, TimeUnit};

use crate::Problem;
use crate::error::quote;

/// A problem, with the index of its row.
pub(super) type Fault = (usize, Problem);

/// The same cells with no dictionary, and with any kind of text as `Binary`.
pub(super) fn plain(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    match cells.data_type() {
        DataType::Null => Ok(new_null_array(&DataType::Float64, cells.len())),
        DataType::Dictionary(_, values) => plain(&cast(cells, values, name)?, name),
        DataType::RunEndEncoded(_, values) => plain(&cast(cells, values.data_type(), name)?, name),
        DataType::Union(..) => united(cells.as_union(), name),
        // These may be integers, which must not be taken for text.
        DataType::FixedSizeBinary(16) => Ok(cells.clone()),
        other if other.is_string() || other.is_binary() => cast(cells, &DataType::Binary, name),
        _ => Ok(cells.clone()),
    }
}

/// Each row's value as text, whichever of a union's types it has.
fn united(cells: &UnionArray, name: &str) -> Result<ArrayRef, Fault> {
    let mut children: Vec<Option<BinaryArray>> = vec![None; 256];
    for (row, &id) in cells.type_ids().iter().enumerate() {
        if children[id as u8 as usize].is_none() {
            let text = text_of(cells.child(id), name).map_err(|(_, problem)| (row, problem))?;
            children[id as u8 as usize] = Some(text.as_binary().clone());
        }
    }
    let value = |row| {
        let (child, at) = (children[cells.type_id(row) as u8 as usize].as_ref()?, cells.value_offset(row));
        (at < child.len() && child.is_valid(at)).then(|| child.value(at))
    };
    Ok(Arc::new(BinaryArray::from_iter((0..cells.len()).map(value))))
}

/// Cells of any type and layout, written out as `Binary`.
pub(super) fn text_of(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    as_text(&plain(cells, name)?, name)
}

/// One cell as text, without its padding. `None` if it is empty or cannot be written.
pub(super) fn cell_text(cells: &ArrayRef, row: usize) -> Option<Vec<u8>> {
    let text = text_of(&cells.slice(row, 1), "").ok()?;
    Some(text.as_binary::<i32>().iter().next()??.trim_ascii().to_vec())
}

/// Whether a column's values are 32-bit floats.
pub(super) fn is_float32(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_float32(values),
        DataType::RunEndEncoded(_, values) => is_float32(values.data_type()),
        other => *other == DataType::Float32,
    }
}

/// Cells that are [`plain`], written out as `Binary`.
pub(super) fn as_text(cells: &ArrayRef, name: &str) -> Result<ArrayRef, Fault> {
    match cells.data_type() {
        DataType::Binary => Ok(cells.clone()),
        DataType::FixedSizeBinary(_) => cast(cells, &DataType::Binary, name),
        nested if nested.is_nested() => {
            let formatter =
                ArrayFormatter::try_new(cells, &FormatOptions::new()).map_err(|_| unreadable(cells, name))?;
            let text = |row| cells.is_valid(row).then(|| formatter.value(row).try_to_string()).transpose();
            let texts = (0..cells.len()).map(text).collect::<Result<BinaryArray, _>>();
            Ok(Arc::new(texts.map_err(|_| unreadable(cells, name))?))
        }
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
    arrow_cast::cast(cells, to).map_err(|_| unreadable(cells, name))
}

fn unreadable(cells: &ArrayRef, name: &str) -> Fault {
    let (column, held) = (quote(name), quote(cells.data_type().to_string()));
    (0, Problem::Unsupported(format!("column {column} is of type {held}; save it as numbers or text")))
}

pub(super) fn bad_cell(row: usize, cell: &[u8], column: &str, reason: &'static str) -> Fault {
    (row, Problem::Cell { cell: quote(cell), column: quote(column), reason })
}

/// Whether two columns of one row and one type say the same.
pub(super) fn is_same_cell(a: &ArrayRef, b: &ArrayRef) -> bool {
    if a.data_type().is_primitive() { a == b } else { cell_text(a, 0) == cell_text(b, 0) }
}
