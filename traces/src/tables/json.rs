//! JSON Lines with an object for each row. Its values are read as the cells of a CSV file are,
//! and `null` is an empty cell.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, BinaryBuilder};
use arrow_array::{ArrayRef, BinaryArray};
use foldhash::{HashMap, HashSet};
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Chunk, Chunks, Column, Cut, Pace, Places, Table, Wish};
use crate::Problem;
use crate::ahead::Ahead;
use crate::error::{Place, Result, quote};
use crate::limits::{too_deep, too_many_columns};
use crate::lines::{CHUNK_BYTES, Line, Lines, Text};
use crate::reader::Progress;

pub(crate) struct JsonTable {
    text: Text,
    columns: Vec<Column>,
    names: HashSet<String>,
    /// The lines that have not been searched for columns.
    unsearched: Lines,
}

impl JsonTable {
    pub(crate) fn open(mut text: Text) -> Result<Box<Self>> {
        let unsearched = text.lines(&Progress::default())?;
        let mut table = Self { text, columns: Vec::new(), names: HashSet::default(), unsearched };
        while table.columns.is_empty() && table.search_line()? {}
        Ok(Box::new(table))
    }

    /// Adds the columns of the next line, and says whether there was one.
    fn search_line(&mut self) -> Result<bool> {
        let Some(line) = self.unsearched.next_line()? else { return Ok(false) };
        visit(&line, &mut String::new(), &mut |name, _| {
            if !self.names.contains(name) {
                too_many_columns(self.columns.len() + 1, name)?;
                self.names.insert(name.to_owned());
                self.columns.push(Column::untyped(name));
            }
            Ok(())
        })?;
        Ok(true)
    }
}

impl Table for JsonTable {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        while !wish.is_met(|name| self.names.contains(name)) && self.search_line()? {}
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let mut slots = HashMap::<String, usize>::default();
        let mut slot = |&column: &usize| {
            let next = slots.len();
            *slots.entry(self.columns[column].name.clone()).or_insert(next)
        };
        let outputs = columns.iter().map(&mut slot).collect();
        let mut within = HashMap::<_, Vec<_>>::default();
        for (name, &slot) in &slots {
            containers(name).for_each(|container| within.entry(container.to_owned()).or_default().push(slot));
        }
        let mut scan = Scan {
            within,
            lines: self.text.lines(&pace.progress)?,
            slots,
            outputs,
            rows: pace.rows,
            cut: None,
        };
        let chunks = std::iter::from_fn(move || scan.chunk().transpose());
        Ok(Box::new(Ahead::new(vec![Box::new(chunks)], pace.spare_threads).flatten()))
    }
}

/// The names of the objects and lists that a value is in.
fn containers(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', '[']).map(|(end, _)| &name[..end])
}

struct Scan {
    lines: Lines,
    slots: HashMap<String, usize>,
    /// The slots in each object or list.
    within: HashMap<String, Vec<usize>>,
    /// The slot of each column of a chunk.
    outputs: Vec<usize>,
    rows: usize,
    /// The cells of a last row that was cut short, until the rows above it have been given.
    cut: Option<Chunk>,
}

impl Scan {
    fn chunk(&mut self) -> Result<Option<Chunk>> {
        let mut builders: Vec<_> = self.slots.iter().map(|_| BinaryBuilder::with_capacity(0, 0)).collect();
        let (mut numbers, mut bytes, mut name) = (Vec::new(), 0, String::new());
        while numbers.len() < self.rows
            && bytes < CHUNK_BYTES
            && let Some(line) = self.lines.next_line()?
        {
            // The slots in whose place, or above or below it, the line has some other value.
            let (mut is_empty, mut displaced) = (true, Vec::new());
            let is_whole = visit(&line, &mut name, &mut |name, value| {
                is_empty = false;
                // A number at the very end of a line may have lost digits.
                let is_complete = |value: &&[u8]| value.as_ptr_range().end != line.text.as_ptr_range().end;
                let Some(value) = value.filter(is_complete) else { return Ok(()) };
                let Some(&slot) = self.slots.get(name) else {
                    displaced.extend(containers(name).filter_map(|container| self.slots.get(container)));
                    displaced.extend(self.within.get(name).into_iter().flatten());
                    return Ok(());
                };
                if builders[slot].len() > numbers.len() {
                    return Err(Problem::Duplicate(quote(name)));
                }
                builders[slot].append_value(value);
                Ok(())
            })?;
            if !is_whole {
                let cell = |&slot: &usize| {
                    let cells = builders[slot].finish_cloned();
                    Arc::new(BinaryArray::from(vec![cells.iter().nth(numbers.len()).flatten()])) as ArrayRef
                };
                let row =
                    Chunk::new(self.outputs.iter().map(cell).collect(), Places::Lines(vec![line.number]));
                self.cut = Some(Chunk { cut: Some(Cut { line: line.number, is_certain: true }), ..row });
            } else if let Some(slot) =
                displaced.into_iter().find(|&&slot| builders[slot].len() == numbers.len())
            {
                let name = self.slots.iter().find(|(_, other)| *other == slot).map_or("", |(name, _)| name);
                let cause = format!(
                    "has a value of another shape in place of {}; correct it, or write null",
                    quote(name)
                );
                return Err(Problem::Malformed(cause).at(Place::Line(line.number)));
            } else if !is_empty {
                numbers.push(line.number);
                bytes += line.text.len();
                builders
                    .iter_mut()
                    .filter(|builder| builder.len() < numbers.len())
                    .for_each(BinaryBuilder::append_null);
            }
        }
        if numbers.is_empty() {
            return Ok(self.cut.take());
        }
        let slots: Vec<ArrayRef> = builders
            .iter_mut()
            .map(|builder| Arc::new(builder.finish().slice(0, numbers.len())) as _)
            .collect();
        let columns = self.outputs.iter().map(|&slot| slots[slot].clone()).collect();
        Ok(Some(Chunk::new(columns, Places::Lines(numbers))))
    }
}

/// Is given the name and the text of each value.
type Visitor<'a> = dyn FnMut(&str, Option<&[u8]>) -> Result<(), Problem> + 'a;

enum Stop {
    Syntax(JiterError),
    Refused(Problem),
}

impl From<JiterError> for Stop {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

/// Visits the values of a line, and says whether it was whole.
fn visit(line: &Line, name: &mut String, visitor: &mut Visitor) -> Result<bool> {
    use JsonErrorType::{
        EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
    };
    let mut json = Jiter::new(line.text).with_allow_inf_nan();
    name.clear();
    let problem = match walk(&mut json, Peek::Object, name, 0, visitor).and_then(|()| Ok(json.finish()?)) {
        Ok(()) => return Ok(true),
        Err(Stop::Refused(problem)) => problem,
        Err(Stop::Syntax(error)) => match error.error_type {
            JiterErrorType::JsonError(
                EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
            ) if !line.is_ended => return Ok(false),
            cause => Problem::Malformed(format!(
                "is not a JSON object ({cause} at byte {}); write one whole object on each line, in UTF-8 or with --encoding",
                error.index + 1
            )),
        },
    };
    Err(problem.at(Place::Line(line.number)))
}

fn walk(
    json: &mut Jiter,
    next: Peek,
    name: &mut String,
    depth: usize,
    visitor: &mut Visitor,
) -> Result<(), Stop> {
    too_deep(depth).map_err(Stop::Refused)?;
    let stem = name.len();
    let value = match next {
        Peek::Object => {
            let mut key = json.next_object()?;
            while let Some(field) = key {
                name.truncate(stem);
                name.extend([if depth == 0 { "" } else { "." }, field]);
                let next = json.peek()?;
                walk(json, next, name, depth + 1, visitor)?;
                key = json.next_key()?;
            }
            return Ok(());
        }
        Peek::Array => {
            let (mut element, mut index) = (json.known_array()?, 0);
            while let Some(next) = element {
                name.truncate(stem);
                write!(name, "[{index}]").expect("writing to a string");
                walk(json, next, name, depth + 1, visitor)?;
                (element, index) = (json.array_step()?, index + 1);
            }
            return Ok(());
        }
        Peek::String => Some(json.known_str()?.as_bytes()),
        Peek::Null => json.known_null().map(|()| None)?,
        _ => {
            let start = json.current_index();
            json.known_skip(next)?;
            Some(json.slice_to_current(start))
        }
    };
    visitor(name, value).map_err(Stop::Refused)
}
