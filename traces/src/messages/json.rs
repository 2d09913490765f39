//! Payloads as they come from a broker: JSON as devices write it, or one of its binary relatives.

mod cbor;
mod msgpack;

use jiter::{Jiter, JiterError, Peek};

use super::fields::too_deep;
use super::{Fields, MAX_PAYLOAD_BYTES, Payload, Step, Value};
use crate::Encoding;
pub(crate) use cbor::Cbor;
pub(crate) use msgpack::Msgpack;

/// A payload in whichever encoding its entity has.
pub(crate) struct Encoded<'a>(pub(crate) &'a [u8]);

impl Payload for Encoded<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        match fields.encoding() {
            Encoding::Json => Json(self.0).walk(fields),
            Encoding::Cbor => Cbor(self.0).walk(fields),
            Encoding::Msgpack => Msgpack(self.0).walk(fields),
        }
    }
}

fn within_limit(payload: &[u8]) -> Result<&[u8], String> {
    if payload.len() > MAX_PAYLOAD_BYTES {
        return Err(format!("is over {} MiB", MAX_PAYLOAD_BYTES >> 20));
    }
    Ok(payload)
}

/// JSON, in which `nan` and `inf` are numbers in any letter case, or else bare text such as `on`.
pub(crate) struct Json<'a>(pub(crate) &'a [u8]);

fn malformed(error: JiterError) -> String {
    format!("is not JSON ({} at byte {})", error.error_type, error.index)
}

impl Payload for Json<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        let text = within_limit(self.0)?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        // C programs often send a string's terminator with it.
        let text = text.strip_suffix(&[0]).unwrap_or(text);
        let Err(mut failure) = document(text, text, fields) else { return Ok(()) };
        if let Some(masked) = mask(text) {
            fields.restart();
            let Err(remaining) = document(&masked, text, fields) else { return Ok(()) };
            failure = remaining;
        }
        let Some(words) = bare(text) else { return Err(failure) };
        fields.restart();
        if fields.expects_text(!words.contains(char::is_whitespace)) {
            fields.value(Value::Text(words))
        } else {
            Err(failure)
        }
    }
}

/// A line of text, if it has nothing that could be left of an object, a list or a string.
fn bare(text: &[u8]) -> Option<&str> {
    let words = str::from_utf8(text).ok()?.trim();
    let is_odd = |char: char| char.is_control() || "{}[]\"".contains(char);
    (!words.is_empty() && !words.contains(is_odd)).then_some(words)
}

/// `text` with digits in the place of each `nan` and `inf` outside its strings, if it has any.
///
/// The parser knows only Python's spellings. So it is given the copy, and each number is taken from
/// the same place in the original.
pub(crate) fn mask(text: &[u8]) -> Option<Vec<u8>> {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let (mut masked, mut at, mut in_string) = (None, 0, false);
    while let Some(&byte) = text.get(at) {
        let word = &text[at..][..if in_string { 0 } else { text[at..].iter().take_while(in_word).count() }];
        let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
        if ["nan", "inf", "infinity"].iter().any(|special| unsigned.eq_ignore_ascii_case(special.as_bytes()))
        {
            masked.get_or_insert_with(|| text.to_vec())[at..][..word.len()].fill(b'1');
        }
        in_string ^= byte == b'"';
        at += if byte == b'\\' { 2 } else { word.len().max(1) };
    }
    masked
}

/// Walks `text`, with the numbers that `original` has in the same places.
fn document(text: &[u8], original: &[u8], fields: &mut Fields<'_>) -> Result<(), String> {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    let first = json.peek().map_err(malformed)?;
    walk(&mut json, first, original, fields)?;
    json.finish().map_err(malformed)
}

/// [`Fields::enter`] bounds the depth of the recursion.
fn walk(json: &mut Jiter<'_>, next: Peek, original: &[u8], fields: &mut Fields<'_>) -> Result<(), String> {
    let value = match next {
        Peek::Object => {
            fields.open();
            let mut key = json.known_object().map_err(malformed)?;
            while let Some(name) = key {
                fields.enter(Step::Field(name))?;
                let next = json.peek().map_err(malformed)?;
                match fields.is_wanted() {
                    true => walk(json, next, original, fields)?,
                    false => pass(json, next, fields.room())?,
                }
                fields.leave();
                key = json.next_key().map_err(malformed)?;
            }
            return Ok(());
        }
        Peek::Array => {
            let shown = fields.open_list()?;
            let (mut element, mut index) = (json.known_array().map_err(malformed)?, 0);
            while let Some(next) = element {
                if index < shown {
                    fields.enter(Step::Index(index))?;
                    walk(json, next, original, fields)?;
                    fields.leave();
                } else {
                    pass(json, next, fields.room().checked_sub(1).ok_or_else(too_deep)?)?;
                }
                (element, index) = (json.array_step().map_err(malformed)?, index + 1);
            }
            fields.set_length(index);
            return Ok(());
        }
        Peek::Null => json.known_null().map(|()| Value::Null),
        Peek::True | Peek::False => json.known_bool(next).map(Value::Boolean),
        Peek::String => json.known_str().map(Value::Text),
        _ => {
            let start = json.current_index();
            json.known_number_bytes(next).map(|digits| Value::Digits(&original[start..][..digits.len()]))
        }
    };
    fields.value(value.map_err(malformed)?)
}

/// Checks a value that nothing reads, which may have `room` levels of parts.
fn pass(json: &mut Jiter<'_>, next: Peek, room: usize) -> Result<(), String> {
    let within = || room.checked_sub(1).ok_or_else(too_deep);
    match next {
        Peek::Object => {
            let mut has_more = json.known_object().map_err(malformed)?.is_some();
            while has_more {
                let next = json.peek().map_err(malformed)?;
                pass(json, next, within()?)?;
                has_more = json.next_key().map_err(malformed)?.is_some();
            }
            Ok(())
        }
        Peek::Array => {
            let mut element = json.known_array().map_err(malformed)?;
            while let Some(next) = element {
                pass(json, next, within()?)?;
                element = json.array_step().map_err(malformed)?;
            }
            Ok(())
        }
        Peek::Null => json.known_null().map_err(malformed),
        Peek::True | Peek::False => json.known_bool(next).map(drop).map_err(malformed),
        Peek::String => json.known_str().map(drop).map_err(malformed),
        _ => json.known_number_bytes(next).map(drop).map_err(malformed),
    }
}

/// Shows `visit` each key of the object `line`, with the JSON of its value.
pub(super) fn members<'a>(line: &'a [u8], mut visit: impl FnMut(&str, &'a [u8])) -> Result<(), JiterError> {
    // A second try passes over the members that end before `shown`.
    let (mut shown, mut name) = (0, String::new());
    let mut read = |text: &[u8]| {
        let mut json = Jiter::new(text).with_allow_inf_nan();
        let mut key = json.next_object()?;
        while let Some(text) = key {
            text.clone_into(&mut name);
            let next = json.peek()?;
            let start = json.current_index();
            json.known_skip(next)?;
            if start >= shown {
                shown = json.current_index();
                visit(&name, &line[start..shown]);
            }
            key = json.next_key()?;
        }
        json.finish()
    };
    read(line).or_else(|error| read(&mask(line).ok_or(error)?))
}

/// The topic and the payload of a line such as `{"topic": "pump", "payload": {"on": true}}`.
///
/// ```
/// let line = br#"{"topic": "pump", "payload": {"flow": NaN}}"#;
/// let (topic, payload) = tracegate_traces::messages::split_line(line).unwrap();
/// assert_eq!((&*topic, payload), ("pump", &br#"{"flow": NaN}"#[..]));
/// ```
pub fn split_line(line: &[u8]) -> Option<(String, &[u8])> {
    let (mut topic, mut payload, mut has_repeat) = (None, None, false);
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    members(line, |key, value| match key {
        "topic" => has_repeat |= topic.replace(value).is_some(),
        "payload" => has_repeat |= payload.replace(value).is_some(),
        _ => {}
    })
    .ok()?;
    Some((Jiter::new(topic?).next_str().ok()?.to_owned(), payload.filter(|_| !has_repeat)?))
}
