//! Payloads in MessagePack.

use std::borrow::Cow;

use rmp::Marker;
use rmp::decode;

use super::within_limit;
use crate::messages::{Fields, Payload, Step, Value};

/// The type of the extension that holds an instant.
const TIMESTAMP: i8 = -1;

pub(crate) struct Msgpack<'a>(pub(crate) &'a [u8]);

impl Payload for Msgpack<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        let mut cursor = Cursor { rest: within_limit(self.0)?, length: self.0.len() };
        cursor.item(fields)?;
        if cursor.rest.is_empty() { Ok(()) } else { Err(cursor.malformed("it goes on after its value")) }
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Cursor<'a> {
    fn malformed(&self, cause: &str) -> String {
        format!("is not MessagePack ({cause}, at byte {})", self.length - self.rest.len())
    }

    /// Reads what the next marker has promised, which can only fail for lack of bytes.
    fn read<T, E>(&mut self, read: impl FnOnce(&mut &'a [u8]) -> Result<T, E>) -> Result<T, String> {
        read(&mut self.rest).map_err(|_| self.malformed("it ends too soon"))
    }

    fn take(&mut self, bytes: u32) -> Result<&'a [u8], String> {
        self.read(|rest| rest.split_off(..bytes as usize).ok_or(()))
    }

    fn peek(&mut self) -> Result<Marker, String> {
        self.read(|rest| rest.first().copied().map(Marker::from_u8).ok_or(()))
    }

    fn text(&mut self) -> Result<&'a str, String> {
        let length = self.read(decode::read_str_len)?;
        str::from_utf8(self.take(length)?).map_err(|_| self.malformed("a text is not UTF-8"))
    }

    fn key(&mut self) -> Result<Cow<'a, str>, String> {
        if let Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 = self.peek()? {
            return self.text().map(Cow::Borrowed);
        }
        let at = self.length - self.rest.len();
        let whole: i128 = decode::read_int(&mut self.rest)
            .map_err(|_| format!("has a key that is neither text nor a whole number, at byte {at}"))?;
        Ok(whole.to_string().into())
    }

    /// [`Fields::enter`] bounds the depth of the recursion, and every item takes a byte at least.
    fn item(&mut self, fields: &mut Fields<'_>) -> Result<(), String> {
        use Marker::*;
        let value = match self.peek()? {
            FixMap(_) | Map16 | Map32 => {
                fields.open();
                for _ in 0..self.read(decode::read_map_len)? {
                    fields.enter(Step::Field(&self.key()?))?;
                    self.item(fields)?;
                    fields.leave();
                }
                return Ok(());
            }
            FixArray(_) | Array16 | Array32 => {
                fields.open_list()?;
                for index in 0..self.read(decode::read_array_len)? {
                    fields.enter(Step::Index(index as usize))?;
                    self.item(fields)?;
                    fields.leave();
                }
                return Ok(());
            }
            Bin8 | Bin16 | Bin32 => {
                let length = self.read(decode::read_bin_len)?;
                let bytes = self.take(length)?;
                return fields.values(bytes.len(), |at| Value::Integer(bytes[at].into()));
            }
            FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
                let meta = self.read(decode::read_ext_meta)?;
                return match Some(self.take(meta.size)?)
                    .filter(|_| meta.typeid == TIMESTAMP)
                    .and_then(seconds)
                {
                    Some(seconds) => fields.value(Value::Digits(seconds.as_bytes())),
                    None => fields.opaque(&format!("a MessagePack extension of type {}", meta.typeid)),
                };
            }
            FixStr(_) | Str8 | Str16 | Str32 => Value::Text(self.text()?),
            Null => self.read(decode::read_nil).map(|()| Value::Null)?,
            True | False => Value::Boolean(self.read(decode::read_bool)?),
            F32 => Value::Float32(self.read(decode::read_f32)?),
            F64 => Value::Number(self.read(decode::read_f64)?),
            FixPos(_) | FixNeg(_) | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 => {
                let whole: i128 = self.read(decode::read_int)?;
                let Ok(whole) = whole.try_into() else {
                    return fields.value(Value::Digits(whole.to_string().as_bytes()));
                };
                Value::Integer(whole)
            }
            Reserved => return Err(self.malformed("no value begins with 0xc1")),
        };
        fields.value(value)
    }
}

/// A timestamp of any of its three sizes, as decimal seconds.
fn seconds(bytes: &[u8]) -> Option<String> {
    let (seconds, nanos): (i64, u32) = match bytes.len() {
        4 => (u32::from_be_bytes(bytes.try_into().ok()?).into(), 0),
        8 => {
            let bits = u64::from_be_bytes(bytes.try_into().ok()?);
            ((bits & ((1 << 34) - 1)) as i64, (bits >> 34) as u32)
        }
        _ => {
            let (nanos, seconds) = bytes.split_first_chunk()?;
            (i64::from_be_bytes(seconds.try_into().ok()?), u32::from_be_bytes(*nanos))
        }
    };
    let instant = i128::from(seconds) * 1_000_000_000 + i128::from(nanos);
    (nanos < 1_000_000_000).then(|| crate::time::seconds(instant))
}
