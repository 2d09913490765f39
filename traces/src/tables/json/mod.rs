//! JSON Lines with an object for each row. Its values are read as the cells of a CSV file are,
//! and `null` is an empty cell.

mod scan;
mod walk;

use foldhash::{HashMap, HashSet};

use super::picker::Picker;
use super::{Chunks, Column, Pace, Table, Wish};
use crate::error::Result;
use crate::limits::too_many_columns;
use crate::lines::{Lines, Text};
use crate::reader::Progress;
use scan::Scan;
use walk::{Seen, visit};

pub(crate) struct JsonTable {
    text: Text,
    columns: Vec<Column>,
    /// The names of the single values, and those of the lists and objects.
    names: HashSet<String>,
    containers: HashSet<String>,
    /// What makes each column that is a list signal.
    pickers: HashMap<usize, Picker>,
    /// The lines that have not been searched for columns.
    unsearched: Lines,
}

impl JsonTable {
    pub(crate) fn open(mut text: Text) -> Result<Box<Self>> {
        let unsearched = text.lines(&Progress::default())?;
        let (names, containers, pickers) = Default::default();
        let mut table = Self { text, columns: Vec::new(), names, containers, pickers, unsearched };
        while table.columns.is_empty() && table.search_line()? {}
        Ok(Box::new(table))
    }

    /// Adds the columns of the next line, and says whether there was one.
    fn search_line(&mut self) -> Result<bool> {
        let Some(line) = self.unsearched.next_line()? else { return Ok(false) };
        visit(&line, &mut String::new(), &mut |name, seen| {
            let is_single = matches!(seen, Seen::Single(_));
            let known = if is_single { &mut self.names } else { &mut self.containers };
            if !known.contains(name) {
                too_many_columns(known.len() + 1, name)?;
                known.insert(name.to_owned());
                self.columns.extend(is_single.then(|| Column::untyped(name)));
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
        let pickers = Picker::wished(wish, |name| self.names.contains(name));
        let lists = HashMap::from_iter(pickers.iter().map(|it| (it.name.clone(), it.signal.list.clone())));
        let has_list =
            |table: &Self, name: &str| lists.get(name).is_some_and(|list| table.containers.contains(list));
        while !wish.is_met(|name| self.names.contains(name) || has_list(self, name)) && self.search_line()? {}
        for picker in pickers {
            if has_list(self, &picker.name) && self.names.insert(picker.name.clone()) {
                self.columns.push(Column { is_derived: true, ..Column::untyped(&picker.name) });
                self.pickers.insert(self.columns.len() - 1, picker);
            }
        }
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let columns = columns.iter().map(|column| (&*self.columns[*column].name, self.pickers.get(column)));
        let mut scan = Scan::new(self.text.lines(&pace.progress)?, columns, pace.rows);
        let chunks = std::iter::from_fn(move || scan.chunk().transpose());
        Ok(Box::new(chunks))
    }
}
