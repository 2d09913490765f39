//! Messages made of columns: a row with any sample of an entity is a message of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use tracegate_vocabulary::computed::Heard;
use tracegate_vocabulary::{Data, MAX_NESTING};

use crate::cell::boolean;
use crate::column::texts;
use crate::rows::Rows;
use crate::tables::is_under;

/// A larger index in a column's name is taken for a field, so that one column cannot make a long list.
const MAX_INDEX: usize = 100_000;

/// Whole numbers up to this are exact in a float.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Index(usize),
    Field(Arc<str>),
}

/// The latest samples at and under one name.
#[derive(Default)]
struct Held {
    value: Option<Data>,
    parts: BTreeMap<Key, Held>,
}

impl Held {
    /// An object leaves its unknown fields out. A list ends at its last known element, and has NaN for
    /// the unknown ones before that.
    fn data(&self) -> Option<Data> {
        if self.value.is_some() || self.parts.is_empty() {
            return self.value.clone();
        }
        let (mut elements, mut fields) = (Vec::new(), Vec::new());
        for (key, data) in self.parts.iter().filter_map(|(key, part)| Some((key, part.data()?))) {
            match key {
                Key::Index(index) => {
                    elements.resize(*index, Data::Number(f64::NAN));
                    elements.push(data);
                }
                Key::Field(name) => fields.push((name.clone(), data)),
            }
        }
        match (fields.is_empty(), elements.is_empty()) {
            (false, _) => Some(Data::Object(fields.into())),
            (true, false) => Some(Data::List(elements.into())),
            (true, true) => None,
        }
    }
}

/// The way to a column, from the rest of its name after its entity's. It begins with a field.
fn keys(rest: &str) -> Vec<Key> {
    let key = |part: &str| {
        let index = part.strip_suffix(']').and_then(|digits| digits.parse().ok());
        index.filter(|&index| index <= MAX_INDEX).map_or_else(|| Key::Field(part.into()), Key::Index)
    };
    let mut keys = Vec::from_iter(rest.splitn(MAX_NESTING, ['.', '[']).skip(1).map(key));
    if !matches!(keys.first(), Some(Key::Field(_))) {
        keys.insert(0, Key::Field("value".into()));
    }
    keys
}

fn number(number: f64) -> Option<Data> {
    let is_whole = number.fract() == 0.0 && number.abs() <= MAX_EXACT;
    (!number.is_nan()).then_some(if is_whole { Data::Integer(number as i128) } else { Data::Number(number) })
}

/// Each row's sample, if it has one, with `None` for unknown.
fn samples(column: &ArrayRef, is_untyped: bool) -> Box<dyn Iterator<Item = Option<Option<Data>>> + '_> {
    if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
        return Box::new(numbers.iter().map(|cell| cell.map(number)));
    }
    // One word in a batch of such a column makes text of the numbers beside it.
    let read = move |text: &str| match (boolean(text.as_bytes()), text.parse()) {
        (Some(truth), _) => Some(Data::Boolean(truth)),
        (_, Ok(parsed)) if is_untyped => number(parsed),
        _ => Some(Data::Text(text.into())),
    };
    Box::new(texts(column).map(move |cell| cell.map(|text| text.and_then(read))))
}

/// By entity: what one trace holds.
#[derive(Default)]
pub(super) struct Rebuild(Vec<Held>);

impl Rebuild {
    /// Each has the top-level fields with a sample in its row, and in them all that still holds.
    pub(super) fn messages(&mut self, rows: &Rows, entities: &[Arc<str>], is_untyped: bool) -> Vec<Heard> {
        self.0.resize_with(entities.len(), Held::default);
        let columns_of = |entity: &Arc<str>| {
            let own = rows.others.iter().filter(|(name, _)| is_under(name, entity));
            Vec::from_iter(
                own.map(|(name, column)| (keys(&name[entity.len()..]), samples(column, is_untyped))),
            )
        };
        let (mut columns, mut heard) = (Vec::from_iter(entities.iter().map(columns_of)), Vec::new());
        for &time in &rows.times {
            for ((entity, held), columns) in entities.iter().zip(&mut self.0).zip(&mut columns) {
                let mut sampled = BTreeSet::new();
                for (keys, samples) in columns {
                    let Some(value) = samples.next().flatten() else { continue };
                    keys.iter()
                        .fold(&mut *held, |held, key| held.parts.entry(key.clone()).or_default())
                        .value = value;
                    sampled.insert(keys[0].clone());
                }
                let field = |key: &Key| match key {
                    Key::Field(name) => (name.clone(), held.parts[key].data().unwrap_or(Data::Unknown)),
                    Key::Index(_) => unreachable!("the way to a column begins with a field"),
                };
                if !sampled.is_empty() {
                    let message = Some(Data::Object(sampled.iter().map(field).collect()));
                    heard.push(Heard { time, entity: entity.clone(), message, is_tie: false });
                }
            }
        }
        heard
    }
}
