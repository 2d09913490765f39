//! Keeping the whole of a payload as it is shown, for the code that computes signals from it.

use std::sync::Arc;

use tracegate_vocabulary::Data;

use super::{Holds, Step, Value};

/// A part of the payload that has been entered.
struct Open {
    /// An element has none.
    name: Option<Arc<str>>,
    value: Data,
    /// Where its own parts begin.
    fields: usize,
    elements: usize,
}

#[derive(Default)]
pub(super) struct Capture {
    open: Vec<Open>,
    /// The finished parts of all that is open.
    fields: Vec<(Arc<str>, Data)>,
    elements: Vec<Data>,
    /// Whether the payload is one value or a list, where its entity has other attributes than `value`.
    pub(super) is_misfit: bool,
}

impl Capture {
    pub(super) fn clear(&mut self) {
        self.open.clear();
        self.fields.clear();
        self.elements.clear();
        self.is_misfit = false;
    }

    pub(super) fn enter(&mut self, step: Step<'_>) {
        let name = if let Step::Field(name) = step { Some(name.into()) } else { None };
        self.open.push(Open {
            name,
            value: Data::Null,
            fields: self.fields.len(),
            elements: self.elements.len(),
        });
    }

    pub(super) fn value(&mut self, value: Value<'_>) {
        let number = || Data::Number(value.number().unwrap_or(f64::NAN));
        self.open.last_mut().expect("a value is in a field").value = match value {
            Value::Null => Data::Null,
            Value::Boolean(truth) => Data::Boolean(truth),
            Value::Integer(whole) | Value::Named(whole, _) => Data::Integer(whole.into()),
            Value::Digits(digits) => {
                str::from_utf8(digits).ok().and_then(|it| it.parse().ok()).map_or_else(number, Data::Integer)
            }
            Value::Text(text) => Data::Text(text.into()),
            Value::Number(_) | Value::Float32(_) => number(),
        };
    }

    pub(super) fn leave(&mut self, holds: Holds) {
        let Open { name, value, fields, elements } = self.open.pop().expect("each leave follows an enter");
        let value = match holds {
            Holds::List => Data::List(self.elements.drain(elements..).collect()),
            Holds::Nothing if self.fields.len() == fields => value,
            _ => Data::Object(self.fields.drain(fields..).collect()),
        };
        match name {
            Some(name) => self.fields.push((name, value)),
            None => self.elements.push(value),
        }
    }

    /// The payload that has been shown, unless it says nothing of its entity's attributes.
    pub(super) fn take(&mut self) -> Option<Data> {
        (!self.is_misfit).then(|| Data::Object(self.fields.drain(..).collect()))
    }
}
