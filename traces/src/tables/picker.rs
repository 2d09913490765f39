//! Columns that pick from a list by meaning, or reduce it, in any format that has lists.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{ArrayRef, Float32Array, Float64Array};

use super::Wish;
use super::samples::Missing;
use crate::error::quote;
use crate::lists::{Form, ListSignal, Reading, Tree, Why};
use crate::messages::Value;
use crate::{Problem, cell};

/// Makes one such column, a row at a time.
#[derive(Clone)]
pub(super) struct Picker {
    pub(super) name: String,
    /// Its `list` has no index in it.
    pub(super) signal: ListSignal,
    missing: Missing,
    /// The cells so far. They are numbers until one is not, and from then on all are text.
    numbers: Vec<Option<f64>>,
    texts: Vec<Option<Vec<u8>>>,
    /// Whether any of the numbers came as a 32-bit float, and whether any came as another.
    widths: [bool; 2],
    whys: BTreeSet<Why>,
}

impl Picker {
    /// One for each name in `wish` that is a list signal, unless a column `has` that very name.
    pub(super) fn wished(wish: &Wish, has: impl Fn(&str) -> bool) -> Vec<Self> {
        let picker = |name: &str| {
            Some(Self {
                signal: ListSignal::parse(name).filter(|_| !has(name))?.outermost(),
                name: name.to_owned(),
                missing: wish.missing.clone(),
                numbers: Vec::new(),
                texts: Vec::new(),
                widths: [false; 2],
                whys: BTreeSet::new(),
            })
        };
        BTreeSet::from_iter(wish.names.iter().copied()).into_iter().filter_map(picker).collect()
    }

    /// Adds the cell of a row that has this list, and these names beside it. A null list is no sample.
    pub(super) fn push<T: Tree>(&mut self, list: Option<T>, names: Option<T>) -> Result<(), Problem> {
        let screened = |tree| Screened { tree, missing: self.signal.reduction.map(|_| &self.missing) };
        let list = list.filter(|list| !matches!(list.form(), Form::Single(Value::Null)));
        let reading = list.map_or(Reading::Absent, |list| {
            crate::lists::read(&self.signal, screened(list), names.map(screened))
        });
        let number = match reading {
            Reading::Absent => None,
            Reading::Unknown(why) if why.is_mismatch() => {
                let name = quote(&self.name);
                return Err(Problem::Malformed(format!(
                    "{name} cannot be read, because {why}; correct the row or the signal"
                )));
            }
            Reading::Unknown(why) => {
                self.whys.insert(why);
                Some(f64::NAN)
            }
            Reading::Number { value, is_float32 } => {
                self.widths[usize::from(!is_float32)] = true;
                Some(value)
            }
            Reading::Element(Screened { tree, .. }) => match tree.form() {
                Form::Single(Value::Text(text) | Value::Named(_, text)) => {
                    return self.push_text(text.into());
                }
                Form::Single(Value::Digits(digits)) => return self.push_text(digits.into()),
                Form::Single(Value::Integer(whole)) => return self.push_text(whole.to_string().into()),
                Form::Single(Value::Boolean(truth)) => return self.push_text(truth.to_string().into()),
                Form::Single(Value::Null) | Form::List(_) | Form::Structure => Some(f64::NAN),
                Form::Single(value) => {
                    self.widths[usize::from(!matches!(value, Value::Float32(_)))] = true;
                    value.number()
                }
            },
        };
        self.numbers.push(number);
        Ok(())
    }

    fn push_text(&mut self, text: Vec<u8>) -> Result<(), Problem> {
        self.spell_numbers();
        self.texts.push(Some(text));
        Ok(())
    }

    fn spell_numbers(&mut self) {
        self.texts.extend(self.numbers.drain(..).map(|number| Some(number?.to_string().into())));
    }

    /// The cells since the last call. It adds to `warnings` why any of them are unknown.
    pub(super) fn finish(&mut self, warnings: &mut Vec<String>) -> ArrayRef {
        let whys = std::mem::take(&mut self.whys).into_iter().filter(|why| *why != Why::Null);
        warnings
            .extend(whys.map(|why| format!("{} is unknown in some rows, because {why}.", quote(&self.name))));
        if !self.texts.is_empty() {
            self.spell_numbers();
            let mut texts = BinaryBuilder::new();
            texts.extend(self.texts.drain(..));
            return Arc::new(texts.finish());
        }
        match self.widths {
            [true, false] => {
                Arc::new(Float32Array::from_iter(self.numbers.drain(..).map(|it| Some(it? as f32))))
            }
            _ => Arc::new(Float64Array::from_iter(self.numbers.drain(..))),
        }
    }
}

/// A value in which whatever stands for an unknown number is null, if it is to be reduced.
#[derive(Clone, Copy)]
struct Screened<'a, T> {
    tree: T,
    missing: Option<&'a Missing>,
}

impl<T: Tree> Tree for Screened<'_, T> {
    #[inline]
    fn form(&self) -> Form<'_> {
        let form = self.tree.form();
        let (Form::Single(value), Some(missing)) = (form, self.missing) else { return form };
        let is_missing = match value {
            Value::Text(text) if missing.has_word(text.as_bytes()) || cell::is_missing(text.as_bytes()) => {
                true
            }
            _ if !missing.has_numbers() => false,
            _ => value
                .number()
                .is_some_and(|it| missing.number(it, matches!(value, Value::Float32(_))).is_some()),
        };
        if is_missing { Form::Single(Value::Null) } else { form }
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.tree.field(name).map(|tree| Self { tree, ..*self })
    }

    fn elements(&self) -> impl Iterator<Item = Self> {
        self.tree.elements().map(|tree| Self { tree, ..*self })
    }
}
