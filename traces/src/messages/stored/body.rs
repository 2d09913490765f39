//! A payload made of samples.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use serde_json::Value;

use crate::{Encoding, cell, column};

/// Each row's sample, if it has one.
pub(super) fn values(samples: &dyn Array) -> Vec<Option<Value>> {
    let number = |number: f64| match number {
        _ if number.is_infinite() => Value::from(if number > 0.0 { "Infinity" } else { "-Infinity" }),
        _ if number.fract() == 0.0 && number.abs() < 1e15 => Value::from(number as i64),
        _ => Value::from(number),
    };
    let text = |text: &str| match (cell::boolean(text.as_bytes()), text.parse::<serde_json::Number>()) {
        (Some(truth), _) => Value::from(truth),
        (_, Ok(number)) if number.to_string() == text => Value::from(number),
        _ => Value::from(text),
    };
    match samples.as_primitive_opt::<Float64Type>() {
        Some(numbers) => numbers.iter().map(|sample| sample.map(number)).collect(),
        None => column::texts(samples).map(|sample| Some(sample?.map_or(Value::Null, text))).collect(),
    }
}

/// Puts `value` at a path such as `pose.q[2]`. A part of the path that cannot be nested, because
/// its place is taken or an element before it is absent, stays in the key, which reads the same.
pub(super) fn insert(mut body: &mut Value, mut path: &str, value: Value) {
    for _ in 0..crate::limits::MAX_NESTING - 2 {
        match path.split_once('.') {
            Some((head, rest)) if body.get(head).is_none_or(Value::is_object) => {
                (body, path) = (&mut body[head], rest)
            }
            _ => break,
        }
    }
    let element = path.strip_suffix(']').and_then(|path| path.rsplit_once('['));
    let Some((list, index)) = element.and_then(|(list, index)| Some((list, index.parse::<usize>().ok()?)))
    else {
        return body[path] = value;
    };
    match body.get_mut(list) {
        None if index == 0 => body[list] = Value::Array(vec![value]),
        Some(Value::Array(elements)) if elements.len() == index => elements.push(value),
        _ => body[path] = value,
    }
}

pub(super) fn encode(body: &Value, encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    let is_written = match encoding {
        Encoding::Json => serde_json::to_writer(&mut bytes, body).is_ok(),
        Encoding::Cbor => cbor(body, &mut minicbor::Encoder::new(&mut bytes)).is_some(),
        Encoding::Msgpack => msgpack(body, &mut bytes).is_some(),
    };
    assert!(is_written, "a vector takes whatever is written to it");
    bytes
}

fn cbor(value: &Value, out: &mut minicbor::Encoder<&mut Vec<u8>>) -> Option<()> {
    match value {
        Value::Null => out.null(),
        Value::Bool(truth) => out.bool(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => out.i64(whole),
            None => out.f64(number.as_f64()?),
        },
        Value::String(text) => out.str(text),
        Value::Array(elements) => {
            out.array(elements.len() as u64).ok()?;
            return elements.iter().try_for_each(|element| cbor(element, out));
        }
        Value::Object(fields) => {
            out.map(fields.len() as u64).ok()?;
            return fields.iter().try_for_each(|(name, field)| cbor(field, out.str(name).ok()?));
        }
    }
    .ok()
    .map(drop)
}

fn msgpack(value: &Value, out: &mut Vec<u8>) -> Option<()> {
    use rmp::encode::{
        write_array_len, write_bool, write_f64, write_map_len, write_nil, write_sint, write_str,
    };
    match value {
        Value::Null => write_nil(out).ok(),
        Value::Bool(truth) => write_bool(out, *truth).ok(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => write_sint(out, whole).ok().map(drop),
            None => write_f64(out, number.as_f64()?).ok(),
        },
        Value::String(text) => write_str(out, text).ok(),
        Value::Array(elements) => {
            write_array_len(out, elements.len() as u32).ok()?;
            elements.iter().try_for_each(|element| msgpack(element, out))
        }
        Value::Object(fields) => {
            write_map_len(out, fields.len() as u32).ok()?;
            fields
                .iter()
                .try_for_each(|(name, field)| write_str(out, name).ok().and_then(|()| msgpack(field, out)))
        }
    }
}
