//! The watch on whether an element that is read by its index stays the same thing.

use arrow_array::{ArrayRef, cast::AsArray};

use super::select::Index;
use super::{Table, Wish, convert};
use crate::error::Result;
use crate::lists::{self, Label};

/// The different names that are kept for a warning.
const NAMES: usize = 4;

/// A column of the text that names such an element.
pub(super) struct Watch {
    pub(super) column: usize,
    label: Label,
    names: Vec<String>,
}

impl Watch {
    /// One for each label of the columns called `read` that `table` has.
    pub(super) fn all<'a>(table: &mut dyn Table, read: impl Iterator<Item = &'a str>) -> Result<Vec<Self>> {
        let mut labels = Vec::from_iter(read.flat_map(lists::labels));
        if labels.is_empty() {
            return Ok(Vec::new());
        }
        // Wishing for what is not there would cost a reading of the whole table.
        let shape = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let shapes = foldhash::HashSet::from_iter(table.columns().iter().map(|column| shape(&column.name)));
        labels.retain(|label| shapes.contains(&shape(&label.path)));
        table.discover(&Wish {
            names: labels.iter().map(|label| &*label.path).collect(),
            ..Wish::default()
        })?;
        let index = Index::new(table.columns());
        let watch =
            |label: Label| Some(Self { column: index.exactly(&label.path)?, label, names: Vec::new() });
        Ok(labels.into_iter().filter_map(watch).collect())
    }

    pub(super) fn add(&mut self, cells: &ArrayRef) {
        let Ok(texts) = convert::text_of(cells, "") else { return };
        for text in texts.as_binary::<i32>().iter().flatten().map(String::from_utf8_lossy) {
            // NaN is what a list that is too short gives.
            if self.names.len() < NAMES && text != "NaN" && !self.names.iter().any(|name| *name == text) {
                self.names.push(text.into_owned());
            }
        }
    }

    pub(super) fn warning(&self) -> Option<String> {
        (self.names.len() > 1).then(|| self.label.warning(&self.names))
    }
}
