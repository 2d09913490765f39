//! Payloads in CBOR (RFC 8949).

use std::borrow::Cow;

use minicbor::Decoder;
use minicbor::data::Type;
use minicbor::decode::Error;

use super::within_limit;
use crate::messages::{Fields, Payload, Step, Value};

/// Tags that leave a value as it is: dates, a shareable value, texts of a known kind, a scope of
/// shared strings, a set, a map, and the mark of CBOR itself.
const PLAIN_TAGS: [u64; 14] = [0, 1, 28, 32, 33, 34, 35, 36, 37, 256, 258, 259, 1004, 55799];

pub(crate) struct Cbor<'a>(pub(crate) &'a [u8]);

impl Payload for Cbor<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        let mut cbor = Decoder::new(within_limit(self.0)?);
        item(&mut cbor, fields)?;
        match cbor.position() {
            end if end == self.0.len() => Ok(()),
            end => Err(format!("is not CBOR (it goes on after its value, at byte {end})")),
        }
    }
}

fn malformed(error: Error) -> String {
    format!("is not CBOR ({error})")
}

/// [`Fields::enter`] bounds the depth of the recursion, and every item takes a byte at least.
fn item(cbor: &mut Decoder<'_>, fields: &mut Fields<'_>) -> Result<(), String> {
    let value = match untagged(cbor)? {
        Type::Tag => return tagged(cbor, fields),
        Type::Map | Type::MapIndef => {
            fields.open();
            let (length, mut count) = (cbor.map().map_err(malformed)?, 0);
            while has_more(cbor, length, count)? {
                fields.enter(Step::Field(&key(cbor)?))?;
                item(cbor, fields)?;
                fields.leave();
                count += 1;
            }
            return Ok(());
        }
        Type::Array | Type::ArrayIndef => {
            fields.open_list()?;
            let (length, mut count) = (cbor.array().map_err(malformed)?, 0);
            while has_more(cbor, length, count)? {
                fields.enter(Step::Index(count))?;
                item(cbor, fields)?;
                fields.leave();
                count += 1;
            }
            return Ok(());
        }
        Type::Bytes | Type::BytesIndef => {
            let bytes = bytes(cbor).map_err(malformed)?;
            return fields.values(bytes.len(), |at| Value::Integer(bytes[at].into()));
        }
        Type::String | Type::StringIndef => {
            return fields.value(Value::Text(&text(cbor).map_err(malformed)?));
        }
        Type::Simple => {
            return fields.opaque(&format!("the simple value {}", cbor.simple().map_err(malformed)?));
        }
        Type::Null => cbor.null().map(|()| Value::Null),
        Type::Undefined => cbor.undefined().map(|()| Value::Null),
        Type::Bool => cbor.bool().map(Value::Boolean),
        Type::F16 | Type::F64 => cbor.f64().map(Value::Number),
        Type::F32 => cbor.f32().map(Value::Float32),
        _ => {
            let whole = i128::from(cbor.int().map_err(malformed)?);
            let Ok(whole) = whole.try_into() else {
                return fields.value(Value::Digits(whole.to_string().as_bytes()));
            };
            Ok(Value::Integer(whole))
        }
    };
    fields.value(value.map_err(malformed)?)
}

/// Passes over the tags that change nothing, and says what comes next.
fn untagged(cbor: &mut Decoder<'_>) -> Result<Type, String> {
    loop {
        let next = cbor.datatype().map_err(malformed)?;
        if next != Type::Tag || !PLAIN_TAGS.contains(&cbor.probe().tag().map_err(malformed)?.as_u64()) {
            return Ok(next);
        }
        cbor.tag().map_err(malformed)?;
    }
}

/// Whether a map or a list that has had `count` parts has another. If not, its end is passed.
fn has_more(cbor: &mut Decoder<'_>, length: Option<u64>, count: usize) -> Result<bool, String> {
    let Some(length) = length else {
        let has_ended = cbor.datatype().map_err(malformed)? == Type::Break;
        cbor.set_position(cbor.position() + usize::from(has_ended));
        return Ok(!has_ended);
    };
    Ok((count as u64) < length)
}

fn key<'a>(cbor: &mut Decoder<'a>) -> Result<Cow<'a, str>, String> {
    if let Type::String | Type::StringIndef = untagged(cbor)? {
        return text(cbor).map_err(malformed);
    }
    let at = cbor.position();
    let whole =
        cbor.int().map_err(|_| format!("has a key that is neither text nor a whole number, at byte {at}"))?;
    Ok(whole.to_string().into())
}

fn text<'a>(cbor: &mut Decoder<'a>) -> Result<Cow<'a, str>, Error> {
    match cbor.datatype()? {
        Type::String => cbor.str().map(Cow::Borrowed),
        _ => cbor.str_iter()?.collect::<Result<String, _>>().map(Cow::Owned),
    }
}

fn bytes<'a>(cbor: &mut Decoder<'a>) -> Result<Cow<'a, [u8]>, Error> {
    if cbor.datatype()? == Type::Bytes {
        return cbor.bytes().map(Cow::Borrowed);
    }
    let mut joined = Vec::new();
    for piece in cbor.bytes_iter()? {
        joined.extend_from_slice(piece?);
    }
    Ok(joined.into())
}

/// A value whose tag changes what it means. One that is not known here is never taken at its face.
fn tagged(cbor: &mut Decoder<'_>, fields: &mut Fields<'_>) -> Result<(), String> {
    let start = cbor.clone();
    let tag = cbor.tag().map_err(malformed)?.as_u64();
    let mut number = if tag == 4 { cbor.clone() } else { start };
    let digits = match tag {
        2 | 3 => number.i128().ok().map(|whole| whole.to_string()),
        4 => decimal(&mut number),
        _ => None,
    };
    if let Some(digits) = digits {
        cbor.set_position(number.position());
        return fields.value(Value::Digits(digits.as_bytes()));
    }
    if let Some(layout) = Layout::of(tag) {
        let bytes = bytes(cbor).map_err(malformed)?;
        if bytes.len() % layout.size != 0 {
            return Err(format!(
                "is not CBOR (a typed array ends within a number, at byte {})",
                cbor.position()
            ));
        }
        return fields.values(bytes.len() / layout.size, |at| layout.read(&bytes[at * layout.size..]));
    }
    cbor.skip().map_err(malformed)?;
    fields.opaque(&format!("a value with the CBOR tag {tag}"))
}

/// A decimal fraction, which is an exponent of ten and then the digits.
fn decimal(cbor: &mut Decoder<'_>) -> Option<String> {
    cbor.array().ok()?.filter(|&length| length == 2)?;
    let exponent = cbor.i32().ok()?;
    Some(format!("{}e{exponent}", cbor.i128().ok()?))
}

/// How the numbers of a typed array (RFC 8746) are stored. Its tag is the bits `010fsell`: float,
/// signed, little-endian, and two for the size.
struct Layout {
    is_float: bool,
    is_signed: bool,
    is_little_endian: bool,
    size: usize,
}

impl Layout {
    fn of(tag: u64) -> Option<Self> {
        let [is_float, is_signed, is_little_endian] = [16, 8, 4].map(|bit| tag & bit != 0);
        let size = 1 << ((tag & 3) + u64::from(is_float));
        let is_known = matches!(tag, 64..=75 | 77..=79 | 81 | 82 | 85 | 86);
        is_known.then_some(Self { is_float, is_signed, is_little_endian, size })
    }

    fn read(&self, bytes: &[u8]) -> Value<'static> {
        let (bytes, append) = (bytes[..self.size].iter(), |bits, &byte| bits << 8 | u64::from(byte));
        let bits = if self.is_little_endian { bytes.rfold(0, append) } else { bytes.fold(0, append) };
        let spare = 64 - 8 * self.size;
        match (self.is_float, self.is_signed, self.size) {
            (true, _, 4) => Value::Float32(f32::from_bits(bits as u32)),
            (true, ..) => Value::Number(f64::from_bits(bits)),
            (_, true, _) => Value::Integer((bits << spare) as i64 >> spare),
            _ => bits.try_into().map_or(Value::Number(bits as f64), Value::Integer),
        }
    }
}
