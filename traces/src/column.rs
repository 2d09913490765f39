//! A signal's samples in the two layouts that [`Kind`](crate::Kind) describes.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder, Int32Builder, StringBuilder};
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, Float64Array, cast::AsArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

/// Builds a column in the text layout.
#[derive(Default)]
pub(crate) struct Texts {
    keys: Int32Builder,
    values: StringBuilder,
    known: foldhash::HashMap<Box<str>, i32>,
    unknown: Option<i32>,
}

impl Texts {
    fn next_key(&self) -> i32 {
        self.known.len() as i32 + i32::from(self.unknown.is_some())
    }

    /// The rows so far.
    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Adds a sample.
    pub(crate) fn push(&mut self, text: &str) {
        let key = self.known.get(text).copied().unwrap_or_else(|| {
            let key = self.next_key();
            self.values.append_value(text);
            self.known.insert(text.into(), key);
            key
        });
        self.keys.append_value(key);
    }

    /// Adds a number in its shortest form, or for NaN an unknown sample.
    pub(crate) fn push_number(&mut self, number: f64) {
        if number.is_nan() { self.push_unknown() } else { self.push(&number.to_string()) }
    }

    /// Adds an unknown sample.
    pub(crate) fn push_unknown(&mut self) {
        if self.unknown.is_none() {
            self.unknown = Some(self.next_key());
            self.values.append_null();
        }
        self.keys.append_option(self.unknown);
    }

    /// Adds rows that have no sample.
    pub(crate) fn skip(&mut self, rows: usize) {
        self.keys.append_nulls(rows);
    }

    /// Adds a column of either layout.
    pub(crate) fn extend(&mut self, column: &dyn Array) {
        if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
            for number in numbers {
                match number {
                    Some(number) => self.push_number(number),
                    None => self.skip(1),
                }
            }
            return;
        }
        for text in texts(column) {
            match text {
                Some(Some(text)) => self.push(text),
                Some(None) => self.push_unknown(),
                None => self.skip(1),
            }
        }
    }

    pub(crate) fn finish(mut self) -> ArrayRef {
        Arc::new(DictionaryArray::new(self.keys.finish(), Arc::new(self.values.finish())))
    }
}

/// The rows of a column in the text layout: `None` for no sample, and `Some(None)` for unknown.
pub(crate) fn texts(column: &dyn Array) -> impl Iterator<Item = Option<Option<&str>>> {
    let column = column.as_dictionary::<Int32Type>();
    let values = column.values().as_string::<i32>();
    column.keys_iter().map(|key| key.map(|key| values.is_valid(key).then(|| values.value(key))))
}

/// A column of either layout, with an unknown sample in each of `rows`.
pub(crate) fn with_unknown(column: &ArrayRef, rows: &BooleanBuffer) -> ArrayRef {
    if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
        let samples =
            numbers.iter().zip(rows).map(|(it, is_unknown)| if is_unknown { Some(f64::NAN) } else { it });
        return Arc::new(Float64Array::from_iter(samples));
    }
    let mut changed = Texts::default();
    for (text, is_unknown) in texts(column).zip(rows) {
        match text {
            Some(Some(text)) if !is_unknown => changed.push(text),
            None if !is_unknown => changed.skip(1),
            _ => changed.push_unknown(),
        }
    }
    changed.finish()
}

/// Joins columns end to end, each given with its rows; an absent one has no samples. The result
/// is text if any part is, and shares no memory with the parts.
pub(crate) fn concat(parts: &[(Option<ArrayRef>, usize)]) -> ArrayRef {
    if parts.iter().flat_map(|part| &part.0).all(|column| column.data_type() == &DataType::Float64) {
        let mut numbers = Float64Builder::with_capacity(parts.iter().map(|part| part.1).sum());
        for (column, rows) in parts {
            match column {
                Some(column) => numbers.append_array(column.as_primitive()),
                None => numbers.append_nulls(*rows),
            }
        }
        return Arc::new(numbers.finish());
    }
    let mut texts = Texts::default();
    for (column, rows) in parts {
        match column {
            Some(column) => texts.extend(column),
            None => texts.skip(*rows),
        }
    }
    texts.finish()
}
