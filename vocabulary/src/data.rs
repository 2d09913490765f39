//! A message's contents, whatever its encoding.

use std::sync::Arc;

/// A message, or a part of one. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// A message's `null`.
    Null,
    /// A field that a table or a flight log has as unknown. No message has it.
    Unknown,
    /// `true` or `false`.
    Boolean(bool),
    /// A number that was written as a whole one.
    Integer(i128),
    /// Any other number, which may be NaN or infinite.
    Number(f64),
    /// Text.
    Text(Arc<str>),
    /// A list.
    List(Arc<[Data]>),
    /// Fields, in the order in which they came.
    Object(Arc<[(Arc<str>, Data)]>),
}

impl Data {
    /// Its field of this name. Of several, that is the last.
    pub fn get(&self, field: &str) -> Option<&Self> {
        self.fields().iter().rfind(|(name, _)| **name == *field).map(|(_, value)| value)
    }

    /// Its fields, if it is an object, and otherwise none.
    pub fn fields(&self) -> &[(Arc<str>, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    /// Its value, if it is a number other than NaN.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(whole) => Some(whole as f64),
            Self::Number(number) if !number.is_nan() => Some(number),
            _ => None,
        }
    }

    /// Its truth, if it is a Boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(truth) = *self { Some(truth) } else { None }
    }

    /// Its text, if it is text.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Its elements, if it is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(elements) = self { Some(elements) } else { None }
    }

    /// About the bytes that it takes.
    #[doc(hidden)]
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::List(elements) => elements.iter().map(Self::weight).sum(),
                Self::Object(fields) => {
                    fields.iter().map(|(name, value)| size_of::<Self>() + name.len() + value.weight()).sum()
                }
                _ => 0,
            }
    }
}
