//! From what is at a place in a payload to the samples of its columns.

use super::{Fields, Holds, Value};
use crate::error::quote;
use crate::lists::{Form, Reading, Tree, Why};
use crate::messages::buffer::{Cell, Sample};
use crate::messages::columns::{Column, Columns};
use crate::tables::is_under;

/// A message's samples, as they are gathered.
pub(super) struct Sink<'a> {
    all: &'a mut [Column],
    signals: usize,
    trace: usize,
    samples: &'a mut Vec<Sample>,
    twice: &'a mut Vec<usize>,
    flaw: &'a mut Option<String>,
}

/// Borrows only those parts of `Fields` that a [`Sink`] has, so that its nodes can still be read.
macro_rules! sink {
    ($fields:ident) => {
        Sink {
            all: &mut $fields.columns.all,
            signals: $fields.columns.signals,
            trace: $fields.trace,
            samples: &mut $fields.found.samples,
            twice: &mut $fields.found.twice,
            flaw: &mut $fields.found.flaw,
        }
    };
}

impl Sink<'_> {
    /// Gives a column its one sample in this message.
    #[inline]
    fn set(&mut self, column: usize, cell: Cell) {
        let place = &mut self.all[column].place;
        match self.samples.get_mut(*place).filter(|sample| sample.0 == column) {
            None => {
                *place = self.samples.len();
                self.samples.push((column, cell));
            }
            Some((_, earlier)) => {
                if differ(earlier, &cell) && !self.twice.contains(&column) {
                    self.twice.push(column);
                }
                *earlier = cell;
            }
        }
    }

    #[inline]
    fn take(&mut self, column: usize, source: usize, value: Value<'_>) {
        self.all[column].owner = Some(source);
        if column >= self.signals {
            self.all[column].add_trace(self.trace);
        }
        let cell = value.cell(self.all[column].kind).unwrap_or_else(|text| {
            complain(self.flaw, &quote(text), &self.all[column].name, "a number or a Boolean");
            Cell::UNKNOWN
        });
        self.set(column, cell);
    }

    /// Makes columns unknown, and says whether any of them was requested by name.
    fn lose(&mut self, columns: impl IntoIterator<Item = usize>) -> bool {
        columns.into_iter().fold(false, |is_read, column| {
            // One robot does not lack an element just because another has it.
            if column < self.signals || self.all[column].is_in_trace(self.trace) {
                self.set(column, Cell::UNKNOWN);
            }
            is_read || column < self.signals
        })
    }
}

/// Whether these are two values, and not the same one.
fn differ(a: &Cell, b: &Cell) -> bool {
    let is_same = match (a, b) {
        (Cell::Number(a), Cell::Number(b)) => a == b,
        (Cell::Text(a), Cell::Text(b)) => a == b,
        _ => false,
    };
    !is_same && a.is_known() && b.is_known()
}

#[cold]
fn complain(flaw: &mut Option<String>, found: &str, path: &str, needed: &str) {
    flaw.get_or_insert_with(|| format!("has {found} for {}, where {needed} is needed", quote(path)));
}

impl Fields<'_> {
    /// Gives a single value to the columns that are called as `node` is.
    /// To an entity that is read whole, a stamp shows that a message came, and never that anything changed.
    #[inline]
    pub(super) fn store(&mut self, node: usize, value: Value<'_>, is_stamp: bool) {
        for at in 0..self.columns.nodes[node].own.len() {
            let column = self.columns.nodes[node].own[at];
            let value = if is_stamp && column >= self.columns.signals { Value::Number(0.0) } else { value };
            sink!(self).take(column, self.source.index, value);
            if let Value::Float32(_) = value {
                self.columns.note_float32(column);
            }
        }
    }

    /// What should have had parts is one value, so the parts are unknown.
    pub(super) fn lose_parts(&mut self, node: usize, is_null: bool) {
        if sink!(self).lose(self.columns.nodes[node].below.iter().copied()) && !is_null {
            self.complain("a bare value", "an object or a list");
        }
    }

    /// The columns of the source's fields other than `value`.
    pub(super) fn other_fields(&self) -> Vec<usize> {
        let Columns { all, nodes, .. } = &*self.columns;
        // Of a topic that no entity declares, a name not yet seen may belong to a longer topic.
        let is_other = |&column: &usize| {
            all[column].owner == Some(self.source.index)
                && !is_under(&all[column].path[self.source.name.len()..], ".value")
        };
        self.here
            .node
            .map_or(&[][..], |node| &nodes[node as usize].below)
            .iter()
            .copied()
            .filter(is_other)
            .collect()
    }

    /// A payload that is one value or a list is the field `value`, and no other field is known.
    pub(super) fn lose_fields(&mut self, is_null: bool) {
        self.found.was_bare = true;
        let others = self.other_fields();
        self.found.capture.is_misfit = self.source.is_heard && self.source.needs_object();
        if (sink!(self).lose(others) || self.found.capture.is_misfit) && !is_null {
            self.complain("a bare value", "an object or a list");
        }
    }

    /// Makes unknown whatever is asked of the structure or list here that it cannot have.
    pub(super) fn lose_misfits(&mut self, node: usize) {
        let (node, count, is_list) =
            (&self.columns.nodes[node], self.here.count, self.here.holds == Holds::List);
        let mut sink = sink!(self);
        if sink.lose(node.own.iter().copied()) {
            complain(sink.flaw, "an object or a list", &self.found.path, "a single value");
        }
        let missing = node.elements.iter().filter(|(index, _)| !is_list || *index >= count);
        let lacks_elements = sink.lose(missing.map(|&(_, column)| column));
        let lacks_fields = is_list && sink.lose(node.fields.iter().copied());
        // Some writers cannot tell an empty list from an empty object.
        match (is_list, count) {
            (true, 1..) if lacks_fields => self.complain("a list", "an object"),
            (false, 1..) if lacks_elements => self.complain("an object", "a list"),
            _ => {}
        }
    }

    /// Gives the list signals that start from `node` their samples.
    pub(super) fn pick(&mut self, node: usize, item: u32) {
        for at in 0..self.columns.nodes[node].picks.len() {
            let (pick, kept) = (&self.columns.nodes[node].picks[at], &self.found.kept);
            let (column, tree) = (pick.column, |at| kept.tree(&self.columns.shapes, at));
            let names = pick.names.and_then(|shape| kept.find(shape));
            let reading = crate::lists::read(&pick.signal, tree(item), names.map(tree));
            let (value, is_float32) = match &reading {
                Reading::Absent => continue,
                Reading::Number { value, is_float32 } => (Value::Number(*value), *is_float32),
                Reading::Element(element) => match element.form() {
                    Form::Single(value) => (value, matches!(value, Value::Float32(_))),
                    _ => (Value::Null, false),
                },
                Reading::Unknown(why) => {
                    if why.is_mismatch() {
                        let name = quote(&*self.columns.all[column].name);
                        self.found.flaw.get_or_insert_with(|| format!("does not fit {name}, because {why}"));
                    } else if *why != Why::Null {
                        self.found.notes.unknown.push((column, *why));
                    }
                    (Value::Null, false)
                }
            };
            sink!(self).take(column, self.source.index, value);
            if is_float32 {
                self.columns.note_float32(column);
            }
        }
    }

    /// Of two values for one field, neither can be preferred.
    pub(super) fn lose_repeats(&mut self) {
        while let Some(column) = self.found.twice.pop() {
            let Column { name, place, .. } = &self.columns.all[column];
            self.found.samples[*place].1 = Cell::UNKNOWN;
            self.found.flaw.get_or_insert_with(|| format!("has two values for {}", quote(&**name)));
        }
    }

    pub(super) fn complain(&mut self, found: &str, needed: &str) {
        complain(&mut self.found.flaw, found, &self.found.path, needed);
    }
}
