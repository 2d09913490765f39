//! The parts of one message that list signals need. They are kept until its end, because what
//! names an element may come after its value.

use std::ops::Range;

use super::{Shapes, Value};
use crate::lists::{Form, Tally, Tree};

/// The values that are kept of one message. Those that are only added up do not count.
const MAX_KEPT: usize = 1_000_000;

enum Content {
    /// One that borrows nothing.
    Single(Value<'static>),
    /// These are places in [`Kept::text`].
    Text(Range<usize>),
    Digits(Range<usize>),
    Named(i64, Range<usize>),
    List(usize),
    Structure,
}

struct Item {
    shape: u32,
    /// The place of the first item that is not within it.
    end: u32,
    tally: Option<u32>,
    content: Content,
}

/// Values in the order in which they came, so that the parts of each follow it.
#[derive(Default)]
pub(super) struct Kept {
    items: Vec<Item>,
    pub(super) tallies: Vec<Tally>,
    text: String,
    /// By shape, the place of its latest item. It may be left from an earlier message.
    latest: Vec<u32>,
    /// Why the items are not to be trusted, to follow "a message that".
    pub(super) flaw: Option<String>,
}

impl Kept {
    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.tallies.clear();
        self.text.clear();
        self.flaw = None;
    }

    /// The latest item of this shape.
    pub(super) fn find(&self, shape: u32) -> Option<u32> {
        let latest = self.latest.get(shape as usize).copied();
        latest.filter(|&at| self.items.get(at as usize).is_some_and(|item| item.shape == shape))
    }

    /// Keeps a single value, or with none a structure or a list, as a part of the item `parent`.
    pub(super) fn push(
        &mut self,
        shapes: &Shapes,
        shape: u32,
        parent: Option<u32>,
        value: Option<Value<'_>>,
    ) -> Option<u32> {
        if self.items.len() >= MAX_KEPT {
            self.flaw.get_or_insert_with(|| format!("has more than {MAX_KEPT} values to pick from"));
            return None;
        }
        if !shapes[shape].is_element && self.find(shape) > parent {
            self.flaw.get_or_insert_with(|| "has a list, or a field within one, twice".into());
        }
        let content = match value {
            None => Content::Structure,
            Some(Value::Text(text)) => Content::Text(self.copy(text)),
            Some(Value::Digits(digits)) => Content::Digits(self.copy(str::from_utf8(digits).unwrap_or(""))),
            Some(Value::Named(number, name)) => Content::Named(number, self.copy(name)),
            Some(Value::Null) => Content::Single(Value::Null),
            Some(Value::Boolean(truth)) => Content::Single(Value::Boolean(truth)),
            Some(Value::Number(number)) => Content::Single(Value::Number(number)),
            Some(Value::Float32(number)) => Content::Single(Value::Float32(number)),
            Some(Value::Integer(whole)) => Content::Single(Value::Integer(whole)),
        };
        let at = self.items.len() as u32;
        self.items.push(Item { shape, end: at + 1, tally: None, content });
        if self.latest.len() <= shape as usize {
            self.latest.resize(shape as usize + 1, 0);
        }
        self.latest[shape as usize] = at;
        Some(at)
    }

    fn copy(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    /// Gives a list a tally for its elements.
    pub(super) fn add_tally(&mut self, list: u32) -> u32 {
        self.tallies.push(Tally::default());
        *self.items[list as usize].tally.insert(self.tallies.len() as u32 - 1)
    }

    /// Ends a structure, or a list of this length.
    pub(super) fn close(&mut self, at: u32, length: Option<usize>) {
        let end = self.items.len() as u32;
        let item = &mut self.items[at as usize];
        (item.end, item.content) = (end, length.map_or(Content::Structure, Content::List));
    }

    pub(super) fn tree<'a>(&'a self, shapes: &'a Shapes, at: u32) -> Branch<'a> {
        Branch { kept: self, shapes, at }
    }
}

/// An item, with all that is within it.
#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    kept: &'a Kept,
    shapes: &'a Shapes,
    at: u32,
}

impl Branch<'_> {
    fn item(&self) -> &Item {
        &self.kept.items[self.at as usize]
    }
}

impl Tree for Branch<'_> {
    fn form(&self) -> Form<'_> {
        match &self.item().content {
            Content::Single(value) => Form::Single(*value),
            Content::Text(range) => Form::Single(Value::Text(&self.kept.text[range.clone()])),
            Content::Digits(range) => Form::Single(Value::Digits(&self.kept.text.as_bytes()[range.clone()])),
            Content::Named(number, range) => {
                Form::Single(Value::Named(*number, &self.kept.text[range.clone()]))
            }
            Content::List(length) => Form::List(*length),
            Content::Structure => Form::Structure,
        }
    }

    fn field(&self, name: &str) -> Option<Self> {
        let shape = self.shapes[self.item().shape].field(name)?;
        self.elements().find(|part| part.item().shape == shape)
    }

    fn elements(&self) -> impl Iterator<Item = Self> {
        let part = |at| (at < self.item().end).then_some(Self { at, ..*self });
        std::iter::successors(part(self.at + 1), move |before| part(before.item().end))
    }

    fn tally(&self) -> Option<Tally> {
        self.item().tally.map(|tally| self.kept.tallies[tally as usize])
    }
}
