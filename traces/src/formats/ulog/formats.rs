//! The types that a ULog defines, as `name:type field;type[count] field;…`.

use std::sync::Arc;

use foldhash::HashMap;

use crate::error::quote;
use crate::formats::flight::{Field, Scalar, Shape};
use crate::limits::MAX_NESTING;

/// The bytes that all of a log's definitions may take.
pub(super) const MAX_DEFINITION_BYTES: usize = 16 << 20;
/// No message is longer.
const MAX_SIZE: usize = u16::MAX as usize;

#[derive(Default)]
pub(super) struct Formats {
    /// The fields of each type, as they are written.
    written: HashMap<String, Arc<str>>,
    /// The types that have been worked out, each with how deep it nests.
    shapes: HashMap<String, Result<(Shape, usize), String>>,
    pub(super) bytes: usize,
}

pub(super) fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "int8_t" => Scalar::I8,
        "uint8_t" => Scalar::U8,
        "int16_t" => Scalar::I16,
        "uint16_t" => Scalar::U16,
        "int32_t" => Scalar::I32,
        "uint32_t" => Scalar::U32,
        "int64_t" => Scalar::I64,
        "uint64_t" => Scalar::U64,
        "float" => Scalar::F32,
        "double" => Scalar::F64,
        "bool" => Scalar::Bool,
        _ => return None,
    })
}

impl Formats {
    /// Takes a definition, and says whether it is one, and agrees with any earlier one.
    pub(super) fn define(&mut self, definition: &[u8]) -> bool {
        let Some((name, fields)) = str::from_utf8(definition).ok().and_then(|it| it.split_once(':')) else {
            return false;
        };
        let known = self.written.entry(name.to_owned()).or_insert_with(|| {
            self.bytes += definition.len();
            fields.into()
        });
        **known == *fields
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.written.contains_key(name)
    }

    /// The shape of a type, or why it has none.
    pub(super) fn shape(&mut self, name: &str) -> Result<Shape, String> {
        self.nested(name, 0).map(|(shape, _)| shape)
    }

    fn nested(&mut self, name: &str, above: usize) -> Result<(Shape, usize), String> {
        if let Some(known) = self.shapes.get(name) {
            return known.clone();
        }
        let written =
            self.written.get(name).ok_or_else(|| format!("the type {} is not defined", quote(name)))?;
        let outcome = self.record(&Arc::clone(written), above);
        self.shapes.insert(name.to_owned(), outcome.clone());
        outcome
    }

    fn record(&mut self, written: &str, above: usize) -> Result<(Shape, usize), String> {
        let too_deep = || format!("its types nest more than {MAX_NESTING} deep");
        if above >= MAX_NESTING {
            return Err(too_deep());
        }
        let (mut fields, mut size, mut depth) = (Vec::new(), 0usize, 1);
        for field in
            written.split(';').map(|it| it.trim_matches([' ', '\0', '\n'])).filter(|it| !it.is_empty())
        {
            let malformed = || format!("{} is not a type and a name", quote(field));
            let (kind, name) = field.split_once(' ').ok_or_else(malformed)?;
            let (kind, count) = match kind.strip_suffix(']').and_then(|kind| kind.split_once('[')) {
                Some((kind, count)) => (kind, Some(count.parse::<u16>().map_err(|_| malformed())?.into())),
                None => (kind, None),
            };
            let listed =
                |shape: Shape| count.map_or(shape.clone(), |count| Shape::List(Arc::new(shape), count));
            let shape = match scalar(kind) {
                Some(scalar) => listed(Shape::Number(scalar)),
                None if kind == "char" => Shape::Text(count.unwrap_or(1)),
                None => {
                    let (shape, below) = self.nested(kind, above + 1)?;
                    depth = depth.max(below + 1);
                    listed(shape)
                }
            };
            let offset = size;
            size = size.saturating_add(shape.size());
            if size > MAX_SIZE {
                return Err(format!("it takes more than the {MAX_SIZE} bytes of a message"));
            }
            if size > offset && !name.starts_with("_padding") {
                fields.push(Field { name: name.trim().to_owned(), offset, shape });
            }
        }
        if depth > MAX_NESTING { Err(too_deep()) } else { Ok((Shape::Record(fields.into(), size), depth)) }
    }
}
