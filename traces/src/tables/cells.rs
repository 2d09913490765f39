//! A table that is no trace, such as one of parameters.

use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::{Pace, Table};
use crate::error::{Result, quote};
use crate::limits::MAX_PLAIN_CELLS;
use crate::{Kind, Problem, cell};

/// Each column that has a name, with its cells as text. Numbers get a decimal point.
pub(crate) fn cells(mut table: Box<dyn Table>) -> Result<Vec<(String, Vec<String>)>> {
    let named = table.columns().iter().enumerate().filter(|(_, column)| !column.name.is_empty());
    let (positions, mut columns): (Vec<_>, Vec<_>) =
        named.map(|(at, it)| (at, (it.name.clone(), Vec::new()))).unzip();
    if positions.is_empty() {
        return Ok(columns);
    }
    let mark = table.decimal_mark();
    let plain = |text: Option<&str>| {
        let text = text.unwrap_or_default();
        match cell::number(text.as_bytes(), Kind::Number, mark) {
            Ok(number) => Ok(number.to_string()),
            // The caller would take it for another number.
            Err(reason) if text.parse::<f64>().is_ok() => {
                Err(Problem::Malformed(format!("{} {reason}", quote(text))))
            }
            Err(_) => Ok(text.to_owned()),
        }
    };
    for chunk in table.scan(&positions, &Pace::default())? {
        let chunk = chunk?;
        if chunk.cut.is_some_and(|cut| cut.is_certain) {
            let cause = "has an incomplete last row; complete it or remove it".to_owned();
            Err(Problem::Malformed(cause).at(chunk.places.of(0)))?;
        }
        for ((_, cells), column) in columns.iter_mut().zip(chunk.columns) {
            let texts = arrow_cast::cast(&column, &DataType::Utf8)
                .map_err(|it| Problem::Unsupported(it.to_string()))?;
            for text in texts.as_string::<i32>() {
                cells.push(plain(text)?);
            }
        }
        if columns[0].1.len() * columns.len() > MAX_PLAIN_CELLS {
            Err(Problem::Unsupported(format!(
                "has more cells than the limit of {MAX_PLAIN_CELLS}; split it"
            )))?;
        }
    }
    Ok(columns)
}
