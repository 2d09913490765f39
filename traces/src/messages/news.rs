//! What an update tells the code that computes signals from its entity's messages.

use std::sync::Arc;

use tracegate_vocabulary::Data;

use super::update::{get, put};

#[derive(Clone, Debug, Default)]
pub(super) enum News {
    #[default]
    Nothing,
    Message(Data),
    /// A message was missed, or may have been.
    Lost,
}

impl News {
    #[inline]
    pub(super) fn is_some(&self) -> bool {
        !matches!(self, Self::Nothing)
    }

    pub(super) fn message(&self) -> Option<&Data> {
        if let Self::Message(message) = self { Some(message) } else { None }
    }

    /// About the bytes that it takes.
    pub(super) fn weight(&self) -> usize {
        self.message().map_or(0, Data::weight)
    }

    pub(super) fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Nothing => bytes.push(0),
            Self::Lost => bytes.push(1),
            Self::Message(message) => {
                bytes.push(2);
                encode(message, bytes);
            }
        }
    }

    pub(super) fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(match bytes.split_off_first()? {
            0 => Self::Nothing,
            1 => Self::Lost,
            _ => Self::Message(decode(bytes)?),
        })
    }
}

fn put_text(bytes: &mut Vec<u8>, text: &str) {
    put(bytes, text.len());
    bytes.extend_from_slice(text.as_bytes());
}

fn get_text(bytes: &mut &[u8]) -> Option<Arc<str>> {
    let length = get(bytes)?;
    Some(str::from_utf8(bytes.split_off(..length)?).ok()?.into())
}

fn encode(data: &Data, bytes: &mut Vec<u8>) {
    match data {
        Data::Boolean(truth) => bytes.push(if *truth { b't' } else { b'f' }),
        Data::Integer(whole) => bytes.extend([b'i'].into_iter().chain(whole.to_le_bytes())),
        Data::Number(number) => bytes.extend([b'n'].into_iter().chain(number.to_le_bytes())),
        Data::Text(text) => {
            bytes.push(b'"');
            put_text(bytes, text);
        }
        Data::List(elements) => {
            bytes.push(b'[');
            put(bytes, elements.len());
            elements.iter().for_each(|element| encode(element, bytes));
        }
        Data::Object(fields) => {
            bytes.push(b'{');
            put(bytes, fields.len());
            for (name, value) in fields.iter() {
                put_text(bytes, name);
                encode(value, bytes);
            }
        }
        _ => bytes.push(b'-'),
    }
}

fn decode(bytes: &mut &[u8]) -> Option<Data> {
    Some(match bytes.split_off_first()? {
        b't' => Data::Boolean(true),
        b'f' => Data::Boolean(false),
        b'i' => Data::Integer(i128::from_le_bytes(bytes.split_off(..16)?.try_into().ok()?)),
        b'n' => Data::Number(f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)),
        b'"' => Data::Text(get_text(bytes)?),
        b'[' => Data::List((0..get(bytes)?).map(|_| decode(bytes)).collect::<Option<_>>()?),
        b'{' => Data::Object(
            (0..get(bytes)?).map(|_| Some((get_text(bytes)?, decode(bytes)?))).collect::<Option<_>>()?,
        ),
        _ => Data::Null,
    })
}
