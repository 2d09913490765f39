//! A spec as plain data, whether it came from TOML, from JSON or from code.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostics::{Place, Problem, Source, SpecError};

/// A value, and its bytes in the file if it has any.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) item: Item,
    pub(super) span: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Null,
    Boolean(bool),
    /// In decimal, so that a duration can be read exactly.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) key_span: Option<Range<usize>>,
    pub(super) node: Node,
}

impl From<Item> for Node {
    fn from(item: Item) -> Self {
        Self { item, span: None }
    }
}

impl Entry {
    pub(super) fn new(key: &str, item: Item) -> Self {
        Self { key: key.into(), key_span: None, node: item.into() }
    }
}

impl Item {
    /// What it is, for a message. Never its content, which could be a password.
    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a Boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::List(_) => "a list",
            Self::Table(_) => "a table",
        }
    }
}

pub(super) fn from_toml(source: &Source) -> Result<Vec<Entry>, SpecError> {
    let table = DeTable::parse(&source.text).map_err(|error| {
        let help = toml_help(&source.text, error.span().map_or(0, |span| span.start));
        let problem = Problem::new(format!("the spec is not valid TOML: {}", error.message()), help);
        problem.error(&Place { span: error.span().or(Some(0..0)), ..Place::default() }, source)
    })?;
    Ok(entries(table.into_inner()))
}

/// The likeliest remedy for a syntax error at this byte.
fn toml_help(text: &str, at: usize) -> &'static str {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    let line = &text
        [before.rfind('\n').map_or(0, |end| end + 1)..before.len() + after.find('\n').unwrap_or(after.len())];
    if line.trim_end().contains('\r') {
        "end each line with LF or CRLF, and not with CR alone"
    } else if line.contains(|char: char| char.is_whitespace() && !char.is_ascii()) {
        "this line has a no-break space or the like; replace it with an ordinary one"
    } else if line.starts_with("```") {
        "remove the Markdown fence"
    } else if line.contains('\\') {
        "text with a backslash in it goes between single quotes"
    } else {
        "each key is given once, text and formulas go between straight quotes, and a fraction has a point"
    }
}

fn entries(table: DeTable<'_>) -> Vec<Entry> {
    let entry = |(key, value): (Spanned<_>, _)| Entry {
        key_span: Some(key.span()),
        key: String::from(key.into_inner()),
        node: node(value),
    };
    table.into_iter().map(entry).collect()
}

fn node(value: Spanned<DeValue<'_>>) -> Node {
    let span = Some(value.span());
    let item = match value.into_inner() {
        DeValue::Boolean(truth) => Item::Boolean(truth),
        DeValue::Integer(whole) if whole.radix() == 10 => Item::Number(whole.as_str().into()),
        DeValue::Integer(whole) => Item::Number(
            u128::from_str_radix(whole.as_str(), whole.radix()).map_or("NaN".into(), |n| n.to_string()),
        ),
        DeValue::Float(number) => Item::Number(number.as_str().into()),
        DeValue::String(text) => Item::Text(text.into()),
        DeValue::Datetime(time) => Item::Text(time.to_string()),
        DeValue::Array(list) => Item::List(list.into_iter().map(node).collect()),
        DeValue::Table(table) => Item::Table(entries(table)),
    };
    Node { item, span }
}

pub(super) fn from_json(source: &Source) -> Result<Vec<Entry>, SpecError> {
    let problem = match serde_json::from_str(&source.text) {
        Ok(Item::Table(entries)) => return Ok(entries),
        Ok(other) => format!("a spec in JSON is an object, and this is {}", other.describe()),
        Err(error) => format!("the spec is not valid JSON: {error}"),
    };
    Err(Problem::from(problem).error(&Place::default(), source))
}

/// Unlike `serde_json::Value`, this keeps a repeated key, so that it can be refused.
impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Json)
    }
}

struct Json;

impl<'de> Visitor<'de> for Json {
    type Value = Item;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Item, E> {
        Ok(Item::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Item, E> {
        Ok(Item::Boolean(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Item, E> {
        Ok(Item::Number(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Item, E> {
        Ok(Item::Number(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Item, E> {
        Ok(Item::Number(number.to_string()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Item, E> {
        Ok(Item::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Item, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element::<Item>()? {
            list.push(item.into());
        }
        Ok(Item::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut items: A) -> Result<Item, A::Error> {
        let mut table = Vec::new();
        while let Some((key, item)) = items.next_entry::<String, Item>()? {
            table.push(Entry::new(&key, item));
        }
        Ok(Item::Table(table))
    }
}
