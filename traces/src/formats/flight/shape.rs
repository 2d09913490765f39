//! Where a message's values lie in its bytes.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;

use crate::lists::{Form, Tree};
use crate::messages::Value;

/// A little-endian number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    Bool,
}

#[inline]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("a message holds all the fields of its shape")
}

impl Scalar {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The number at the start of `bytes`.
    #[inline]
    pub(crate) fn number(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => i8::from_le_bytes(first(bytes)).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes(first(bytes)).into(),
            Self::U16 => u16::from_le_bytes(first(bytes)).into(),
            Self::I32 => i32::from_le_bytes(first(bytes)).into(),
            Self::U32 => u32::from_le_bytes(first(bytes)).into(),
            Self::I64 => i64::from_le_bytes(first(bytes)) as f64,
            Self::U64 => u64::from_le_bytes(first(bytes)) as f64,
            Self::F16 => <Float16Type as ArrowPrimitiveType>::Native::from_le_bytes(first(bytes)).into(),
            Self::F32 => f32::from_le_bytes(first(bytes)).into(),
            Self::F64 => f64::from_le_bytes(first(bytes)),
            Self::Bool => (bytes[0] != 0).into(),
        }
    }

    /// The same with every digit, if this is a type of whole numbers.
    pub(crate) fn whole(self, bytes: &[u8]) -> Option<i128> {
        match self {
            Self::I64 => Some(i64::from_le_bytes(first(bytes)).into()),
            Self::U64 => Some(u64::from_le_bytes(first(bytes)).into()),
            Self::F16 | Self::F32 | Self::F64 | Self::Bool => None,
            _ => Some(self.number(bytes) as i128),
        }
    }
}

/// How a value is stored.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Number(Scalar),
    /// A number that was multiplied by this much to be stored.
    Scaled(Scalar, f64),
    /// Up to so many bytes of text, ended by a zero if it is shorter.
    Text(usize),
    /// So many elements, end to end.
    List(Arc<Shape>, usize),
    /// Fields, and the size that they take with their padding.
    Record(Arc<[Field]>, usize),
}

/// A part of a [`Shape::Record`].
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) offset: usize,
    pub(crate) shape: Shape,
}

/// `bytes` up to their first zero.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}

impl Shape {
    /// A record that ends with its last field.
    pub(crate) fn record(fields: impl IntoIterator<Item = Field>) -> Self {
        let fields: Arc<[Field]> = fields.into_iter().collect();
        let size = fields.iter().map(|field| field.offset + field.shape.size()).max().unwrap_or(0);
        Self::Record(fields, size)
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Number(scalar) | Self::Scaled(scalar, _) => scalar.size(),
            Self::Text(size) | Self::Record(_, size) => *size,
            Self::List(element, count) => element.size().saturating_mul(*count),
        }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        if let Self::Record(fields, _) = self { fields } else { &[] }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    pub(super) fn is_single(&self) -> bool {
        !matches!(self, Self::List(..) | Self::Record(..))
    }

    /// The offset and the shape of the part at a path such as `.esc[2].rpm`.
    pub(super) fn find(&self, path: &str) -> Option<(usize, &Self)> {
        if path.is_empty() {
            return Some((0, self));
        }
        let inside = |offset, (inner, shape)| (offset + inner, shape);
        if let Self::List(element, count) = self {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            let index = index.parse::<usize>().ok().filter(|index| index < count)?;
            return Some(inside(index * element.size(), element.find(rest)?));
        }
        let path = path.strip_prefix('.')?;
        // A field's own name may hold a dot or a bracket.
        let fields = self.fields().iter().filter_map(|field| Some((field, path.strip_prefix(&field.name)?)));
        let (field, rest) = fields
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .min_by_key(|(_, rest)| rest.len())?;
        Some(inside(field.offset, field.shape.find(rest)?))
    }

    /// Shows `visit` each single value within, with its path after `path` and its offset after `offset`.
    pub(super) fn singles<E>(
        &self,
        path: &str,
        offset: usize,
        visit: &mut impl FnMut(&str, usize, &Self) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::List(element, count) => (0..*count).try_for_each(|index| {
                element.singles(&format!("{path}[{index}]"), offset + index * element.size(), visit)
            }),
            Self::Record(fields, _) => fields.iter().try_for_each(|field| {
                field.shape.singles(&format!("{path}.{}", field.name), offset + field.offset, visit)
            }),
            _ => visit(path, offset, self),
        }
    }
}

/// A value, with the bytes of its message from there on.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) shape: &'a Shape,
    pub(super) bytes: &'a [u8],
}

impl<'a> Stored<'a> {
    /// Its bytes, and no others. Only text may have fewer than its shape allows.
    pub(super) fn own(self) -> &'a [u8] {
        &self.bytes[..self.shape.size().min(self.bytes.len())]
    }
}

impl Tree for Stored<'_> {
    fn form(&self) -> Form<'_> {
        Form::Single(match *self.shape {
            Shape::Number(Scalar::Bool) => Value::Boolean(self.bytes[0] != 0),
            Shape::Number(Scalar::F32) => Value::Float32(f32::from_le_bytes(first(self.bytes))),
            Shape::Number(scalar) => match scalar.whole(self.bytes).map(i64::try_from) {
                Some(Ok(whole)) => Value::Integer(whole),
                _ => Value::Number(scalar.number(self.bytes)),
            },
            Shape::Scaled(scalar, factor) => Value::Number(scalar.number(self.bytes) / factor),
            Shape::Text(_) => match text(self.own()) {
                Cow::Borrowed(text) => Value::Text(text),
                Cow::Owned(_) => Value::Null,
            },
            Shape::List(_, count) => return Form::List(count),
            Shape::Record(..) => return Form::Structure,
        })
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.shape.field(name).map(|field| Self { shape: &field.shape, bytes: &self.bytes[field.offset..] })
    }

    fn elements(&self) -> impl Iterator<Item = Self> {
        let (shape, count) = match self.shape {
            Shape::List(element, count) => (&**element, *count),
            other => (other, 0),
        };
        self.bytes.chunks(shape.size().max(1)).take(count).map(move |bytes| Self { shape, bytes })
    }
}
