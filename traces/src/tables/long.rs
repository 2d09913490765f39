//! A table with a row per sample, seen as one with a column per signal.

use arrow_array::{Array, ArrayRef, cast::AsArray, new_null_array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::DataType;
use foldhash::{HashMap, HashSet};

use super::select::Index;
use super::{Chunk, Chunks, Column, Pace, Table, Wish, convert};
use crate::Problem;
use crate::cell::DecimalMark;
use crate::error::{Result, quote};
use crate::limits::too_many_columns;

pub(super) struct Long<'a> {
    table: &'a mut dyn Table,
    /// In `table`: the time, any key, the name and the value.
    pub(super) scanned: Vec<usize>,
    name_column: String,
    /// The time and any key, and then a column for each name.
    columns: Vec<Column>,
    names: HashSet<String>,
    has_all_names: bool,
}

impl<'a> Long<'a> {
    pub(super) fn new(table: &'a mut dyn Table, axes: &[usize], names: &str, values: &str) -> Result<Self> {
        table.discover(&Wish { names: vec![names, values], ..Wish::default() })?;
        let index = Index::new(table.columns());
        let scanned =
            [axes, &[index.require("--long column", names)?, index.require("--long column", values)?]]
                .concat();
        let columns = axes.iter().map(|&axis| table.columns()[axis].clone()).collect();
        Ok(Self {
            table,
            scanned,
            name_column: names.to_owned(),
            columns,
            names: HashSet::default(),
            has_all_names: false,
        })
    }

    fn axes(&self) -> usize {
        self.scanned.len() - 2
    }
}

fn names(cells: &ArrayRef, column: &str) -> Result<ArrayRef, Problem> {
    convert::text_of(cells, column).map_err(|fault| fault.1)
}

impl Table for Long<'_> {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        let axes = self.columns[..self.axes()].to_vec();
        let is_met = |names: &HashSet<String>| {
            wish.is_met(|name| names.contains(name) || axes.iter().any(|axis| axis.name == name))
        };
        if self.has_all_names || is_met(&self.names) {
            return Ok(());
        }
        for chunk in self.table.scan(&[self.scanned[self.axes()]], &Pace::default())? {
            for name in names(&chunk?.columns[0], &self.name_column)?.as_binary::<i32>().iter().flatten() {
                let name = String::from_utf8_lossy(name);
                if !self.names.contains(&*name) {
                    self.columns.push(Column::untyped(&*name));
                    self.names.insert(name.into_owned());
                    too_many_columns(self.columns.len(), &self.columns[self.columns.len() - 1].name)?;
                }
            }
            if is_met(&self.names) {
                return Ok(());
            }
        }
        self.has_all_names = true;
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let mut pivot =
            Pivot { name_column: self.name_column.clone(), slots: HashMap::default(), outputs: Vec::new() };
        for &column in columns {
            let slots = pivot.slots.len();
            pivot.outputs.push(match column < self.axes() {
                true => Output::Axis(column),
                false => Output::Slot(
                    *pivot.slots.entry(self.columns[column].name.as_bytes().into()).or_insert(slots),
                ),
            });
        }
        Ok(Box::new(self.table.scan(&self.scanned, pace)?.map(move |chunk| pivot.spread(chunk?))))
    }

    fn decimal_mark(&self) -> DecimalMark {
        self.table.decimal_mark()
    }
}

struct Pivot {
    name_column: String,
    slots: HashMap<Box<[u8]>, usize>,
    outputs: Vec<Output>,
}

enum Output {
    Axis(usize),
    Slot(usize),
}

impl Pivot {
    /// Each signal is the value column, with the rows of other signals made null.
    fn spread(&self, chunk: Chunk) -> Result<Chunk> {
        let [.., cells, values] = &chunk.columns[..] else { unreachable!("a name and a value are scanned") };
        let values = convert::plain(values, "value").map_err(|fault| fault.1)?;
        let mut masks: Vec<Option<BooleanBufferBuilder>> = self.slots.iter().map(|_| None).collect();
        for (row, name) in names(cells, &self.name_column)?.as_binary::<i32>().iter().enumerate() {
            if name.is_none() && values.is_valid(row) && chunk.cut.is_none() {
                return Err(Problem::Empty(quote(&self.name_column)).at(chunk.places.of(row)));
            }
            if let Some(&slot) = name.and_then(|name| self.slots.get(name)) {
                let all_hidden = || {
                    let mut mask = BooleanBufferBuilder::new(chunk.len());
                    mask.append_n(chunk.len(), true);
                    mask
                };
                masks[slot].get_or_insert_with(all_hidden).set_bit(row, false);
            }
        }
        let hidden = Vec::from_iter(masks.into_iter().map(|mask| mask.map(|mut mask| mask.finish())));
        let absent = new_null_array(&DataType::Float64, chunk.len());
        let signal = |hidden: &Option<BooleanBuffer>| match hidden {
            Some(rows) => arrow_select::nullif::nullif(&values, &rows.clone().into()).expect("one length"),
            None => absent.clone(),
        };
        let signals: Vec<_> = hidden.iter().map(signal).collect();
        let columns = self.outputs.iter().map(|output| match *output {
            Output::Axis(axis) => chunk.columns[axis].clone(),
            Output::Slot(slot) => signals[slot].clone(),
        });
        let unknown = self.outputs.iter().enumerate().filter_map(|(at, output)| {
            let (Output::Slot(slot), rows) = (output, chunk.unknown_in(chunk.columns.len() - 1)?) else {
                return None;
            };
            let hidden: &BooleanBuffer = hidden[*slot].as_ref()?;
            Some((at, rows & &!hidden))
        });
        Ok(Chunk { columns: columns.collect(), unknown: unknown.collect(), ..chunk })
    }
}
