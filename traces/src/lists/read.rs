//! What a list signal is in one message or row, whatever holds the list.

use std::fmt;

use super::{Key, ListSignal, NAMES, Part, Reduction, Tally};
use crate::messages::Value;

/// A value in one message or row.
pub(crate) trait Tree: Copy {
    fn form(&self) -> Form<'_>;

    /// A structure's field, if it has it.
    fn field(&self, name: &str) -> Option<Self>;

    /// A list's elements, in order.
    fn elements(&self) -> impl Iterator<Item = Self>;

    /// A list's elements added up, where there is a quicker way than to go through them.
    fn tally(&self) -> Option<Tally> {
        None
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Single(Value<'a>),
    /// With its length.
    List(usize),
    Structure,
}

pub(crate) enum Reading<T> {
    /// There is no sample.
    Absent,
    Unknown(Why),
    /// A reduction.
    Number {
        value: f64,
        is_float32: bool,
    },
    /// A single value that was picked.
    Element(T),
}

/// Why a list signal is unknown. It is displayed as a phrase to follow "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) enum Why {
    /// A null, or an index past the end. A plain signal is unknown for these too, with no warning.
    Null,
    Empty,
    NaN,
    Lacking,
    Twice,
    Unnamed,
    NoNumber,
    NoList,
    NoStructure,
    NoSingle,
}

impl Why {
    /// Whether the data does not have the type that the signal needs.
    pub(crate) fn is_mismatch(self) -> bool {
        matches!(self, Self::NoNumber | Self::NoList | Self::NoStructure | Self::NoSingle)
    }
}

impl fmt::Display for Why {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Null => "it is null, or past the end of its list",
            Self::Empty => "the list is empty",
            Self::NaN => "an element is NaN or null",
            Self::Lacking => "an element lacks that part",
            Self::Twice => "more than one element fits",
            Self::Unnamed => "there is no `name` list of the same length beside the values",
            Self::NoNumber => "an element is not a number",
            Self::NoList => "what should be a list is none",
            Self::NoStructure => "what should have fields has none",
            Self::NoSingle => "it is an object or a list, where a single value is needed",
        })
    }
}

/// Whether a field has this value, when it is read as a signal of the key's type would be.
fn is_key(key: &Key, value: Value<'_>) -> bool {
    match key {
        Key::Text(text) => is_spelt(value, text),
        Key::Boolean(truth) => value.number() == Some(f64::from(*truth)),
        Key::Integer(key) => match value.integer() {
            Some(whole) => whole == *key,
            None => value.number() == Some(*key as f64),
        },
    }
}

fn is_spelt(value: Value<'_>, text: &str) -> bool {
    match value {
        Value::Text(own) | Value::Named(_, own) => own == text,
        Value::Digits(digits) => digits == text.as_bytes(),
        Value::Integer(whole) => whole.to_string() == text,
        Value::Boolean(truth) => text.parse() == Ok(truth),
        Value::Null | Value::Number(_) | Value::Float32(_) => false,
    }
}

/// Why a path leads to no value. `None` means that there is no sample.
type Stop = Option<Why>;

/// The signal's sample, given what is at its `list` and at its [`names`](ListSignal::names).
pub(crate) fn read<T: Tree>(signal: &ListSignal, list: T, names: Option<T>) -> Reading<T> {
    let mut tally = Tally::default();
    let end = follow(&signal.parts, list, names, &mut tally);
    let reading = end.and_then(|end| match (end, signal.reduction) {
        (Some(end), None) => match end.form() {
            Form::Single(_) => Ok(Reading::Element(end)),
            _ => Err(Some(Why::NoSingle)),
        },
        (Some(end), Some(_)) => Ok(Reading::Number { value: length(&end)? as f64, is_float32: false }),
        (None, reduction) => {
            let reduction = reduction.filter(|it| *it != Reduction::Len).ok_or(Why::NoSingle)?;
            let (value, is_float32) = (tally.get(reduction), tally.is_float32(reduction));
            tally.doubt().map_or(Ok(Reading::Number { value, is_float32 }), |why| Err(Some(why)))
        }
    });
    reading.unwrap_or_else(|stop| stop.map_or(Reading::Absent, Reading::Unknown))
}

/// Where `parts` lead. If they have a `[*]`, all that they lead to is added to `tally` instead.
fn follow<T: Tree>(parts: &[Part], here: T, names: Option<T>, tally: &mut Tally) -> Result<Option<T>, Stop> {
    let Some((part, rest)) = parts.split_first() else { return Ok(Some(here)) };
    let next = match (part, here.form()) {
        (_, Form::Single(Value::Null)) => return Err(Some(Why::Null)),
        (Part::Field(field) | Part::Named(field), Form::Structure) => {
            let names = matches!(rest.first(), Some(Part::Named(_))).then(|| here.field(NAMES)).flatten();
            return follow(rest, here.field(field).ok_or(None)?, names, tally);
        }
        (Part::Field(_), _) => return Err(Some(Why::NoStructure)),
        (_, Form::Single(_) | Form::Structure) => return Err(Some(Why::NoList)),
        (Part::Index(index), _) => here.elements().nth(*index),
        (Part::Named(name), Form::List(length)) => here.elements().nth(place_of(name, names, length)?),
        (Part::Where(field, key), _) => {
            let fits = |element: &T| {
                let value = field.split('.').try_fold(*element, |it, field| it.field(field));
                value.map_or(Some(false), |value| is_a(&value, |value| is_key(key, value)))
            };
            Some(only(here.elements().map(|element| (element, fits(&element))))?)
        }
        (Part::Every, _) => return every(rest, here, tally).map(|()| None),
    };
    follow(rest, next.ok_or(Why::Null)?, None, tally)
}

fn every<T: Tree>(rest: &[Part], list: T, tally: &mut Tally) -> Result<(), Stop> {
    if rest.is_empty()
        && tally.count == 0
        && let Some(whole) = list.tally()
    {
        *tally = whole;
        return Ok(());
    }
    for element in list.elements() {
        if let Some(end) = follow(rest, element, None, tally).map_err(|why| why.unwrap_or(Why::Lacking))? {
            tally.add_value(if let Form::Single(value) = end.form() { Some(value) } else { None });
        }
    }
    Ok(())
}

fn length(list: &impl Tree) -> Result<usize, Why> {
    match list.form() {
        Form::List(length) => Ok(length),
        Form::Single(Value::Null) => Err(Why::Null),
        _ => Err(Why::NoList),
    }
}

/// The place of `name` in a list of so many values. Values that have no name could be the one.
fn place_of<T: Tree>(name: &str, names: Option<T>, values: usize) -> Result<usize, Stop> {
    let Some((names, count)) = names.and_then(|names| Some((names, length(&names).ok()?))) else {
        return Err((values > 0).then_some(Why::Unnamed));
    };
    match only(names.elements().map(|it| is_a(&it, |value| is_spelt(value, name))).enumerate()) {
        Ok(_) if values == 0 => Err(Some(Why::Empty)),
        Ok(_) if values != count => Err(Some(Why::Unnamed)),
        Err(None) if values > count => Err(Some(Why::Unnamed)),
        place => place,
    }
}

/// Whether `tree` is a single value that passes `test`. It is `None` if that is unknown.
fn is_a(tree: &impl Tree, test: impl Fn(Value<'_>) -> bool) -> Option<bool> {
    match tree.form() {
        Form::Single(Value::Null) => None,
        Form::Single(value) => Some(test(value)),
        _ => Some(false),
    }
}

/// The one candidate that fits. If none does, but one may, it is unknown.
fn only<T>(candidates: impl Iterator<Item = (T, Option<bool>)>) -> Result<T, Stop> {
    let mut found = Err(None);
    for (candidate, fits) in candidates {
        match (fits, &found) {
            (Some(true), Ok(_)) => return Err(Some(Why::Twice)),
            (Some(true), _) => found = Ok(candidate),
            (None, Err(_)) => found = Err(Some(Why::Null)),
            _ => {}
        }
    }
    found
}
