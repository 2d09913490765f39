//! Payloads in JSON, with the bare `NaN` and `Infinity` that Python writes.

use jiter::{Jiter, JiterError, Peek};

use super::{Fields, MAX_PAYLOAD_BYTES, Payload, Step, Value};

pub(crate) struct Json<'a>(pub(crate) &'a [u8]);

fn malformed(error: JiterError) -> String {
    format!("is not JSON ({} at byte {})", error.error_type, error.index)
}

impl Payload for Json<'_> {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        if self.0.len() > MAX_PAYLOAD_BYTES {
            return Err(format!("is over {} MiB", MAX_PAYLOAD_BYTES >> 20));
        }
        let mut json = Jiter::new(self.0).with_allow_inf_nan();
        let first = json.peek().map_err(malformed)?;
        walk(&mut json, first, fields)?;
        json.finish().map_err(malformed)
    }
}

/// [`Fields::enter`] bounds the depth of the recursion.
fn walk(json: &mut Jiter<'_>, next: Peek, fields: &mut Fields<'_>) -> Result<(), String> {
    match next {
        Peek::Object => {
            fields.open();
            let mut key = json.known_object().map_err(malformed)?;
            while let Some(name) = key {
                fields.enter(Step::Field(name))?;
                let next = json.peek().map_err(malformed)?;
                walk(json, next, fields)?;
                fields.leave();
                key = json.next_key().map_err(malformed)?;
            }
            Ok(())
        }
        Peek::Array => {
            fields.open();
            let (mut element, mut index) = (json.known_array().map_err(malformed)?, 0);
            while let Some(next) = element {
                fields.enter(Step::Index(index))?;
                walk(json, next, fields)?;
                fields.leave();
                (element, index) = (json.array_step().map_err(malformed)?, index + 1);
            }
            Ok(())
        }
        _ => fields.value(scalar(json, next).map_err(malformed)?),
    }
}

pub(super) fn scalar<'a>(json: &'a mut Jiter<'_>, next: Peek) -> Result<Value<'a>, JiterError> {
    match next {
        Peek::Null => json.known_null().map(|()| Value::Null),
        Peek::True | Peek::False => json.known_bool(next).map(Value::Boolean),
        Peek::String => json.known_str().map(Value::Text),
        _ => json.known_number_bytes(next).map(Value::Digits),
    }
}

/// Shows `visit` each key of the object `line`, with the JSON of its value.
pub(super) fn members<'a>(line: &'a [u8], mut visit: impl FnMut(&str, &'a [u8])) -> Result<(), JiterError> {
    let (mut json, mut name) = (Jiter::new(line).with_allow_inf_nan(), String::new());
    let mut key = json.next_object()?;
    while let Some(text) = key {
        text.clone_into(&mut name);
        let next = json.peek()?;
        let start = json.current_index();
        json.known_skip(next)?;
        visit(&name, json.slice_to_current(start));
        key = json.next_key()?;
    }
    json.finish()
}

/// The topic and the payload of a line such as `{"topic": "pump", "payload": {"on": true}}`.
///
/// ```
/// let line = br#"{"topic": "pump", "payload": {"flow": NaN}}"#;
/// let (topic, payload) = tracegate_traces::messages::split_line(line).unwrap();
/// assert_eq!((&*topic, payload), ("pump", &br#"{"flow": NaN}"#[..]));
/// ```
pub fn split_line(line: &[u8]) -> Option<(String, &[u8])> {
    let (mut topic, mut payload) = (None, None);
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    members(line, |key, value| match key {
        "topic" => topic = Some(value),
        "payload" => payload = Some(value),
        _ => {}
    })
    .ok()?;
    Some((Jiter::new(topic?).next_str().ok()?.to_owned(), payload?))
}
