//! The numbers in ROS messages.

use crate::messages::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Boolean,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Number {
    /// The type that both `.msg` files and IDL call `name`.
    pub(super) fn whole(name: &str) -> Option<Self> {
        Some(match name {
            "int8" => Self::I8,
            "int16" => Self::I16,
            "int32" => Self::I32,
            "int64" => Self::I64,
            "uint8" | "char" => Self::U8,
            "uint16" => Self::U16,
            "uint32" => Self::U32,
            "uint64" => Self::U64,
            _ => return None,
        })
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::Boolean | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// A number's bytes, in little-endian order.
#[inline]
pub(super) fn ordered<const N: usize>(bytes: &[u8], is_big_endian: bool) -> [u8; N] {
    let mut bytes = *bytes.first_chunk().expect("a whole number was taken");
    if is_big_endian {
        bytes.reverse();
    }
    bytes
}

/// The number that `bytes` begin with.
#[inline]
pub(super) fn value(number: Number, bytes: &[u8], is_big_endian: bool) -> Value<'static> {
    match number {
        Number::Boolean => Value::Boolean(bytes[0] != 0),
        Number::I8 => Value::Integer((bytes[0] as i8).into()),
        Number::U8 => Value::Integer(bytes[0].into()),
        Number::I16 => Value::Integer(i16::from_le_bytes(ordered(bytes, is_big_endian)).into()),
        Number::U16 => Value::Integer(u16::from_le_bytes(ordered(bytes, is_big_endian)).into()),
        Number::I32 => Value::Integer(i32::from_le_bytes(ordered(bytes, is_big_endian)).into()),
        Number::U32 => Value::Integer(u32::from_le_bytes(ordered(bytes, is_big_endian)).into()),
        Number::I64 => Value::Integer(i64::from_le_bytes(ordered(bytes, is_big_endian))),
        Number::U64 => super::unsigned(u64::from_le_bytes(ordered(bytes, is_big_endian))),
        Number::F32 => Value::Float32(f32::from_le_bytes(ordered(bytes, is_big_endian))),
        Number::F64 => Value::Number(f64::from_le_bytes(ordered(bytes, is_big_endian))),
    }
}
