//! The cells of some columns, gathered line by line.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{ArrayBuilder, BinaryBuilder};
use foldhash::HashMap;

use super::walk::{Json, Seen, visit};
use crate::Problem;
use crate::error::{Place, Result, quote};
use crate::lines::{CHUNK_BYTES, Line, Lines};
use crate::tables::picker::Picker;
use crate::tables::{Chunk, Cut, Places};

pub(super) struct Scan {
    lines: Lines,
    wanted: Wanted,
    /// Where each column of a chunk comes from.
    outputs: Vec<Output>,
    rows: usize,
    /// A last row that was cut short, until the rows above it have been given.
    cut: Option<Chunk>,
}

enum Output {
    Slot(usize),
    Picker(usize),
}

/// What to take from each line. A slot is a single value's place among the builders.
#[derive(Default)]
struct Wanted {
    slots: HashMap<String, usize>,
    /// The slots in each object or list. In a list, each comes with the index that it is under.
    within: HashMap<String, Vec<(usize, Option<usize>)>>,
    /// The lists and objects that pickers read, each with its number.
    wholes: HashMap<String, usize>,
    /// Each with the numbers of its list, and of the names beside that.
    pickers: Vec<(Picker, usize, Option<usize>)>,
}

/// The names of the objects and lists that a value is in.
fn containers(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', '[']).map(|(end, _)| &name[..end])
}

fn number_of(name: String, numbers: &mut HashMap<String, usize>) -> usize {
    let next = numbers.len();
    *numbers.entry(name).or_insert(next)
}

impl Scan {
    /// Each column is a name, with its picker if it is a list signal.
    pub(super) fn new<'a>(
        lines: Lines,
        columns: impl Iterator<Item = (&'a str, Option<&'a Picker>)>,
        rows: usize,
    ) -> Self {
        let mut wanted = Wanted::default();
        let output = |(name, picker): (&str, Option<&Picker>)| {
            let Some(picker) = picker else { return Output::Slot(number_of(name.into(), &mut wanted.slots)) };
            let list = number_of(picker.signal.list.clone(), &mut wanted.wholes);
            let names = picker.signal.names().map(|names| number_of(names, &mut wanted.wholes));
            wanted.pickers.push((picker.clone(), list, names));
            Output::Picker(wanted.pickers.len() - 1)
        };
        let outputs = columns.map(output).collect();
        for (name, &slot) in &wanted.slots {
            for container in containers(name) {
                let index = || name[container.len()..].strip_prefix('[')?.split_once(']')?.0.parse().ok();
                wanted.within.entry(container.to_owned()).or_default().push((slot, index()));
            }
        }
        Self { lines, wanted, outputs, rows, cut: None }
    }

    pub(super) fn chunk(&mut self) -> Result<Option<Chunk>> {
        let mut builders: Vec<_> =
            self.wanted.slots.iter().map(|_| BinaryBuilder::with_capacity(0, 0)).collect();
        let (mut numbers, mut bytes, mut name, mut is_whole) = (Vec::new(), 0, String::new(), true);
        while numbers.len() < self.rows
            && bytes < CHUNK_BYTES
            && let Some(line) = self.lines.next_line()?
        {
            if let Some(is_complete) = self.wanted.take(&line, &mut name, &mut builders, numbers.len())? {
                numbers.push(line.number);
                (bytes, is_whole) = (bytes + line.text.len(), is_complete);
            }
        }
        let mut warnings = Vec::new();
        let slots = Vec::from_iter(builders.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef));
        let picked = Vec::from_iter(self.wanted.pickers.iter_mut().map(|(it, ..)| it.finish(&mut warnings)));
        let chunk = |from: usize, lines: Vec<u64>| {
            let column = |output: &Output| match *output {
                Output::Slot(slot) => slots[slot].slice(from, lines.len()),
                Output::Picker(picker) => picked[picker].slice(from, lines.len()),
            };
            Chunk::new(self.outputs.iter().map(column).collect(), Places::Lines(lines))
        };
        if let Some(line) = numbers.pop_if(|_| !is_whole) {
            self.cut =
                Some(Chunk { cut: Some(Cut { line, is_certain: true }), ..chunk(numbers.len(), vec![line]) });
        }
        Ok(if numbers.is_empty() { self.cut.take() } else { Some(Chunk { warnings, ..chunk(0, numbers) }) })
    }
}

impl Wanted {
    /// Adds `line` as the row after `rows` others, and says whether it is whole. `None` if it is empty.
    fn take(
        &mut self,
        line: &Line,
        name: &mut String,
        builders: &mut [BinaryBuilder],
        rows: usize,
    ) -> Result<Option<bool>> {
        // The slots in whose place, or above or below it, the line has some other value.
        let (mut is_empty, mut displaced) = (true, Vec::new());
        let mut wholes = Vec::from_iter(self.wholes.iter().map(|_| None));
        let is_whole = visit(line, name, &mut |name, seen| {
            is_empty = false;
            let whole = match seen {
                Seen::Single(None) => return Ok(()),
                Seen::Single(Some(value)) => {
                    match self.slots.get(name) {
                        Some(&slot) if builders[slot].len() > rows => {
                            return Err(Problem::Duplicate(quote(name)));
                        }
                        Some(&slot) => builders[slot].append_value(value),
                        None => {
                            displaced
                                .extend(containers(name).filter_map(|container| self.slots.get(container)));
                            displaced.extend(self.within.get(name).into_iter().flatten().map(|it| &it.0));
                        }
                    }
                    // It is no list, whatever it is.
                    &b"0"[..]
                }
                Seen::Whole(length, text) => {
                    for (slot, index) in self.within.get(name).into_iter().flatten() {
                        match (index, length) {
                            _ if builders[*slot].len() > rows => {}
                            (Some(index), Some(length)) if *index >= length => {
                                builders[*slot].append_value("NaN")
                            }
                            (Some(_), None) | (None, Some(1..)) => displaced.push(slot),
                            _ => {}
                        }
                    }
                    text
                }
            };
            match self.wholes.get(name).map(|&at| wholes[at].replace(whole)) {
                Some(Some(_)) => Err(Problem::Duplicate(quote(name))),
                _ => Ok(()),
            }
        })?;
        if is_empty && is_whole {
            return Ok(None);
        }
        let here = |problem: Problem| problem.at(Place::Line(line.number));
        if let Some(slot) = displaced.into_iter().find(|&&slot| is_whole && builders[slot].len() == rows) {
            let name = self.slots.iter().find(|(_, other)| *other == slot).map_or("", |(name, _)| name);
            let cause = format!(
                "has a value of another shape in place of {}; correct it, or write null",
                quote(name)
            );
            return Err(here(Problem::Malformed(cause)));
        }
        builders.iter_mut().filter(|builder| builder.len() == rows).for_each(BinaryBuilder::append_null);
        let parsed = wholes.into_iter().map(|text| text.map(Json::parse).transpose());
        let parsed = parsed.collect::<Result<Vec<_>, _>>().map_err(here)?;
        for (picker, list, names) in &mut self.pickers {
            let beside = names.and_then(|names| parsed[names].as_ref());
            let has_lost_names = !is_whole && names.is_some() && beside.is_none();
            picker.push(parsed[*list].as_ref().filter(|_| !has_lost_names), beside).map_err(here)?;
        }
        Ok(Some(is_whole))
    }
}
