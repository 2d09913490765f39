//! Typed access to a document. Whatever returns `None` for a value that is there has reported why.

use std::ops::Range;

use foldhash::HashSet;
use tracegate_vocabulary::Time;

use super::document::{Entry, Item, Node};
use super::keys::{Choice, Key};
use crate::diagnostics::{Diagnostics, Place, Problem, listed, nearest, quoted};
use crate::formulas::{MAX_NAME, parse_duration};

/// A value, with the way to it.
#[derive(Clone)]
pub(super) struct Field<'a> {
    /// Its key.
    pub(super) name: String,
    pub(super) path: String,
    key_span: Option<Range<usize>>,
    node: &'a Node,
    pub(super) diagnostics: &'a Diagnostics,
}

/// A table whose keys have been checked.
pub(super) struct Table<'a> {
    place: Place,
    fields: Vec<Field<'a>>,
    /// Whether it has an unknown key, which may be a misspelling of one that is missing.
    misspelt: bool,
    diagnostics: &'a Diagnostics,
}

impl<'a> Field<'a> {
    pub(super) fn item(&self) -> &'a Item {
        &self.node.item
    }

    pub(super) fn place(&self) -> Place {
        Place { path: self.path.clone(), span: self.node.span.clone(), formula: None }
    }

    pub(super) fn key_place(&self) -> Place {
        Place { span: self.key_span.clone(), ..self.place() }
    }

    pub(super) fn fail<T>(&self, problem: impl Into<Problem>) -> Option<T> {
        self.diagnostics.fail(&self.place(), problem)
    }

    /// Reports what is wrong with it, in words that follow its path.
    pub(super) fn refuse<T>(&self, predicate: &str) -> Option<T> {
        self.fail(format!("{} {predicate}", quoted(&self.path)))
    }

    pub(super) fn expected<T>(&self, what: &str) -> Option<T> {
        self.refuse(&format!("must be {what}, not {}", self.item().describe()))
    }

    pub(super) fn text(&self) -> Option<&'a str> {
        match self.item() {
            Item::Text(text) if text.is_empty() => self.refuse("is empty"),
            Item::Text(text) => Some(text),
            _ => self.expected("text in quotes"),
        }
    }

    pub(super) fn string(&self) -> Option<String> {
        self.text().map(String::from)
    }

    pub(super) fn boolean(&self) -> Option<bool> {
        if let Item::Boolean(truth) = self.item() { Some(*truth) } else { self.expected("`true` or `false`") }
    }

    pub(super) fn number(&self) -> Option<f64> {
        let Item::Number(number) = self.item() else { return self.expected("a number") };
        number.parse().ok().filter(|number: &f64| !number.is_nan()).or_else(|| self.refuse("is not a number"))
    }

    /// A number, a Boolean or text, as a flag would spell it.
    pub(super) fn spelling(&self) -> Option<String> {
        match self.item() {
            Item::Number(text) | Item::Text(text) => Some(text.clone()),
            Item::Boolean(truth) => Some(truth.to_string()),
            _ => self.expected("a number, a Boolean or text"),
        }
    }

    pub(super) fn duration(&self) -> Option<Time> {
        let (Item::Number(text) | Item::Text(text)) = self.item() else {
            return self.expected("seconds, or text such as \"250ms\"");
        };
        parse_duration(text).map_or_else(|error| self.fail(format!("{}: {error}", quoted(&self.path))), Some)
    }

    /// The place of the formula that it is.
    pub(super) fn formula(&self) -> Option<Place> {
        let Item::Text(text) = self.item() else { return self.expected("a formula in quotes") };
        Some(self.place().holding(text))
    }

    /// One of several words, in any letter case.
    pub(super) fn choice<T: Choice>(&self) -> Option<T> {
        let word = self.text()?;
        let plain = word.trim().to_lowercase().replace('-', "_");
        T::WORDS.iter().position(|known| *known == plain).map(|at| T::ALL[at]).or_else(|| {
            let words = || T::WORDS.iter().copied();
            let remedy = format!("the choices are {}", listed(words()));
            self.diagnostics.unknown(&self.place(), (&quoted(&self.name), word), words(), &remedy);
            None
        })
    }

    /// Reads every element of a list, even after one has failed.
    pub(super) fn each<T>(&self, mut read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        let Item::List(nodes) = self.item() else { return self.expected("a list in square brackets") };
        let element = |(at, node)| Self { path: format!("{}[{at}]", self.path), node, ..self.clone() };
        let all: Vec<_> = nodes.iter().enumerate().map(element).filter_map(&mut read).collect();
        (all.len() == nodes.len()).then_some(all)
    }

    /// As [`each`](Self::each), for a list that must have an element.
    pub(super) fn one_or_more<T>(&self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        let all = self.each(read)?;
        if all.is_empty() { self.refuse("is empty, and needs at least one element") } else { Some(all) }
    }

    /// How many elements it has, if it is a list. Reports nothing.
    pub(super) fn length(&self) -> Option<usize> {
        if let Item::List(nodes) = self.item() { Some(nodes.len()) } else { None }
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.item(), Item::Table(_))
    }

    /// One field of a table whose keys are not known yet. Reports nothing.
    pub(super) fn child(&self, key: &str) -> Option<Self> {
        let Item::Table(entries) = self.item() else { return None };
        fields(entries, &self.path, self.diagnostics).into_iter().find(|field| field.name == key)
    }

    /// The fields of a table whose keys are the user's own names.
    pub(super) fn named(&self) -> Vec<Self> {
        let Item::Table(entries) = self.item() else { return self.expected("a table").unwrap_or_default() };
        distinct(fields(entries, &self.path, self.diagnostics))
    }

    /// As [`named`](Self::named), where `a.b = 1` means `"a.b" = 1`.
    pub(super) fn dotted(&self) -> Vec<Self> {
        let (mut leaves, mut pending) = (Vec::new(), self.named());
        pending.reverse();
        while let Some(field) = pending.pop() {
            if matches!(field.item(), Item::Table(entries) if !entries.is_empty()) {
                let below = |child: Self| Self { name: format!("{}.{}", field.name, child.name), ..child };
                pending.extend(distinct(field.named().into_iter().rev().map(below)));
            } else {
                leaves.push(field);
            }
        }
        distinct(leaves)
    }

    /// A table that may have the keys of these groups.
    pub(super) fn table(&self, keys: &[&[Key]]) -> Option<Table<'a>> {
        let Item::Table(entries) = self.item() else { return self.expected("a table") };
        Some(Table::new(entries, self.key_place(), keys, self.diagnostics))
    }
}

fn fields<'a>(entries: &'a [Entry], path: &str, diagnostics: &'a Diagnostics) -> Vec<Field<'a>> {
    let dot = if path.is_empty() { "" } else { "." };
    let field = |entry: &'a Entry| Field {
        name: entry.key.clone(),
        path: format!("{path}{dot}{}", entry.key),
        key_span: entry.key_span.clone(),
        node: &entry.node,
        diagnostics,
    };
    entries.iter().map(field).collect()
}

fn distinct<'a>(fields: impl IntoIterator<Item = Field<'a>>) -> Vec<Field<'a>> {
    let mut seen = HashSet::default();
    let usable = |field: &Field<'_>| {
        let problem = match field.name.len() {
            0 => "a name cannot be empty".into(),
            1..=MAX_NAME if seen.insert(field.name.clone()) => return true,
            1..=MAX_NAME => format!("{} is given twice", quoted(&field.path)),
            _ => format!("a name is longer than the limit of {MAX_NAME} bytes"),
        };
        field.diagnostics.add(&field.key_place(), problem);
        false
    };
    fields.into_iter().filter(usable).collect()
}

impl<'a> Table<'a> {
    pub(super) fn new(
        entries: &'a [Entry],
        place: Place,
        keys: &[&[Key]],
        diagnostics: &'a Diagnostics,
    ) -> Self {
        let names = || keys.iter().copied().flatten().map(|key| key.name);
        let (fields, unknown): (Vec<_>, Vec<_>) = distinct(fields(entries, &place.path, diagnostics))
            .into_iter()
            .partition(|field| names().any(|name| name == field.name));
        let owner = if place.path.is_empty() { "a spec".into() } else { quoted(&place.path) };
        for field in &unknown {
            let remedy = format!("the keys of {owner} are {}", listed(names()));
            diagnostics.unknown(&field.key_place(), ("key", &field.name), names(), &remedy);
        }
        let misspelt = unknown.iter().any(|field| nearest(&field.name, names()).is_some());
        Self { place, fields, misspelt, diagnostics }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.name == key && !matches!(field.item(), Item::Null))
    }

    pub(super) fn require(&self, key: &str) -> Option<&Field<'a>> {
        self.get(key).or_else(|| match self.misspelt {
            true => None,
            false => self.fail(format!("{} needs the key `{key}`", quoted(&self.place.path))),
        })
    }

    pub(super) fn fail<T>(&self, problem: impl Into<Problem>) -> Option<T> {
        self.diagnostics.fail(&self.place, problem)
    }

    pub(super) fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub(super) fn choice<T: Choice>(&self, key: &str) -> Option<T> {
        self.get(key)?.choice()
    }

    /// Whether a key is given as true.
    pub(super) fn flag(&self, key: &str) -> bool {
        self.get(key).and_then(Field::boolean).unwrap_or(false)
    }

    /// The named fields under a key, if it is there.
    pub(super) fn named(&self, key: &str) -> Vec<Field<'a>> {
        self.get(key).map(Field::named).unwrap_or_default()
    }

    pub(super) fn dotted(&self, key: &str) -> Vec<Field<'a>> {
        self.get(key).map(Field::dotted).unwrap_or_default()
    }
}
