//! The types that a DataFlash log defines, with a letter and a label for each field.

use std::sync::Arc;

use crate::TimeUnit;
use crate::error::quote;
use crate::formats::flight::{Field, Scalar, Shape, Stamp};

/// What the field after the stamp is called, in the usual types that have instances.
const INSTANCE_LABELS: [&str; 5] = ["I", "Inst", "Instance", "IMU", "C"];

fn shape_of(letter: char) -> Option<Shape> {
    Some(match letter {
        'b' => Shape::Number(Scalar::I8),
        'B' | 'M' => Shape::Number(Scalar::U8),
        'h' => Shape::Number(Scalar::I16),
        'H' => Shape::Number(Scalar::U16),
        'i' => Shape::Number(Scalar::I32),
        'I' => Shape::Number(Scalar::U32),
        'q' => Shape::Number(Scalar::I64),
        'Q' => Shape::Number(Scalar::U64),
        'g' => Shape::Number(Scalar::F16),
        'f' => Shape::Number(Scalar::F32),
        'd' => Shape::Number(Scalar::F64),
        'c' => Shape::Scaled(Scalar::I16, 100.0),
        'C' => Shape::Scaled(Scalar::U16, 100.0),
        'e' => Shape::Scaled(Scalar::I32, 100.0),
        'E' => Shape::Scaled(Scalar::U32, 100.0),
        'L' => Shape::Scaled(Scalar::I32, 1e7),
        'n' => Shape::Text(4),
        'N' => Shape::Text(16),
        'Z' => Shape::Text(64),
        'a' => Shape::List(Arc::new(Shape::Number(Scalar::I16)), 32),
        _ => return None,
    })
}

/// The shape of messages that have `size` bytes after their header, or why they have none.
pub(super) fn shape(letters: &str, labels: &str, size: usize) -> Result<Shape, String> {
    let (mut fields, mut offset, mut labels) = (Vec::new(), 0, labels.split(',').map(str::trim));
    for letter in letters.chars() {
        let shape =
            shape_of(letter).ok_or_else(|| format!("{} is no type of field", quote(letter.to_string())))?;
        let next = offset + shape.size();
        fields.extend(labels.next().map(|label| Field { name: label.to_owned(), offset, shape }));
        offset = next;
    }
    if offset != size {
        return Err(format!("its fields take {offset} bytes, and its messages have {size}"));
    }
    Ok(Shape::record(fields))
}

/// The field with a message's time since the controller started. Logs from before 2015 count
/// milliseconds, and in their `GPS` it is `T`, as `TimeMS` is the time of week.
pub(super) fn stamp(name: &str, shape: &Shape) -> Option<Stamp> {
    let first = shape.fields().first()?;
    let (field, unit) = match (shape.field("TimeUS"), &*first.name) {
        (Some(field), _) => (field, TimeUnit::Micros),
        (_, "TimeMS") => (first, TimeUnit::Millis),
        _ => (shape.field("T").filter(|_| name.starts_with("GPS"))?, TimeUnit::Millis),
    };
    let Shape::Number(scalar) = field.shape else { return None };
    Some(Stamp { offset: field.offset, scalar, unit: unit.nanos() })
}

/// Which field tells instances apart, for as long as the log has not said.
pub(super) fn likely_instance(shape: &Shape) -> Option<usize> {
    let second = shape.fields().get(1)?;
    (matches!(second.shape, Shape::Number(Scalar::U8)) && INSTANCE_LABELS.contains(&&*second.name))
        .then_some(1)
}

/// The bytes of a field in the `body` of its message.
pub(super) fn bytes<'a>(field: &Field, body: &'a [u8]) -> &'a [u8] {
    &body[field.offset..][..field.shape.size()]
}
