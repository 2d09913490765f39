//! CSV and its relatives.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::BinaryBuilder;

use super::dialect::{Dialect, filled};
use super::tokens::{Cell, End, Extent, Syntax};
use super::{Chunk, Chunks, Column, Cut, Pace, Places, Table};
use crate::ahead::Ahead;
use crate::cell::{self, DecimalMark};
use crate::error::{Place, Result};
use crate::lines::{CHUNK_BYTES, Lines, Text};
use crate::{Options, Problem};

pub(crate) struct Delimited {
    text: Text,
    dialect: Dialect,
    columns: Vec<Column>,
}

impl Delimited {
    pub(crate) fn open(mut text: Text, options: &Options) -> Result<Box<Self>> {
        let dialect = Dialect::detect(text.start(), options)?;
        Ok(Box::new(Self { columns: dialect.names.iter().map(Column::untyped).collect(), text, dialect }))
    }
}

impl Table for Delimited {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let Dialect { syntax, ref names, time_is_first, above: (bytes, above), .. } = self.dialect;
        let mut lines = self.text.lines(&pace.progress)?;
        while lines.window().len() < bytes && !lines.at_end {
            lines.widen()?;
        }
        lines.consume(bytes.min(lines.window().len()), above);
        let shape = Shape { syntax, least: filled(names), most: names.len(), time_is_first };
        let mut scan = Scan { lines, shape, columns: columns.to_vec(), rows: pace.rows, cells: Vec::new() };
        let chunks = std::iter::from_fn(move || scan.chunk().transpose());
        Ok(Box::new(Ahead::new(vec![Box::new(chunks)], pace.spare_threads).flatten()))
    }

    fn decimal_mark(&self) -> DecimalMark {
        self.dialect.mark
    }
}

/// What a row must look like.
struct Shape {
    syntax: Syntax,
    /// The cells up to the last that has a name.
    least: usize,
    most: usize,
    time_is_first: bool,
}

impl Shape {
    /// Cuts up the row at the start of `text`. A comment has no cells.
    #[inline]
    fn split(&self, text: &[u8], cells: &mut Vec<Cell>) -> Extent {
        let indent = text.iter().take_while(|&&byte| byte == b' ').count();
        if text.get(indent) != Some(&b'#') {
            return self.syntax.split(text, cells, self.most);
        }
        // A first cell such as `#3` must not hide its row.
        if !self.time_is_first && text.get(indent + 1) != Some(&b' ') {
            let extent = self.syntax.split(text, cells, self.most);
            if (self.least..=self.most).contains(&cells.len()) {
                return extent;
            }
        }
        cells.clear();
        match memchr::memchr(self.syntax.line_end, text) {
            Some(end) => Extent { bytes: end + 1, lines: 1, end: End::Line },
            None => Extent { bytes: text.len(), lines: 1, end: End::Text },
        }
    }

    fn misfit(&self, cells: usize) -> Problem {
        Problem::Malformed(match cells < self.least {
            true => format!(
                "has only {cells} of the header's {} cells; complete the row or remove it",
                self.least
            ),
            false => format!(
                "has more cells than the header's {}; put quotes around cells that hold the separator, or name it with --delimiter",
                self.most
            ),
        })
    }
}

struct Scan {
    lines: Lines,
    shape: Shape,
    columns: Vec<usize>,
    rows: usize,
    cells: Vec<Cell>,
}

impl Scan {
    fn chunk(&mut self) -> Result<Option<Chunk>> {
        let Self { lines, shape, cells, .. } = self;
        let rows = if lines.at_end { self.rows.min(lines.window().len() / 2) } else { self.rows };
        let mut builders: Vec<_> =
            self.columns.iter().map(|_| BinaryBuilder::with_capacity(rows, 8 * rows)).collect();
        let (mut numbers, mut bytes, mut cut) = (Vec::with_capacity(rows), 0, None);
        while numbers.len() < self.rows && bytes < CHUNK_BYTES && !(lines.at_end && lines.window().is_empty())
        {
            let row = lines.window();
            let extent = shape.split(row, cells);
            let mut is_row = cells.iter().any(|cell| !cell.is_empty());
            if extent.end != End::Line {
                if !lines.at_end {
                    lines.widen()?;
                    continue;
                }
                if extent.end == End::Quotes && row.contains(&shape.syntax.line_end) {
                    let cause = "has a quote that is never closed; close it or remove it".to_owned();
                    return Err(Problem::Malformed(cause).at(Place::Line(lines.number)));
                }
                let is_cut = extent.end == End::Quotes || is_row && cells.len() < shape.least;
                if is_cut || cells.last().is_some_and(|last| cell::is_unfinished(&last.text(row))) {
                    if !numbers.is_empty() {
                        break;
                    }
                    if is_cut {
                        cells.truncate(cells.len() - usize::from(extent.end != End::Quotes));
                    }
                    (cut, is_row) = (Some(Cut { line: lines.number, is_certain: is_cut }), true);
                }
            }
            if is_row {
                if cells.len() > shape.most || cells.len() < shape.least && cut.is_none() {
                    // The rows above go first, since one of them may be at fault too.
                    if !numbers.is_empty() {
                        break;
                    }
                    return Err(shape.misfit(cells.len()).at(Place::Line(lines.number)));
                }
                for (builder, &column) in builders.iter_mut().zip(&self.columns) {
                    match cells.get(column) {
                        Some(cell) if !cell.is_empty() => builder.append_value(cell.text(row)),
                        _ => builder.append_null(),
                    }
                }
                numbers.push(lines.number);
                bytes += extent.bytes;
            }
            lines.consume(extent.bytes, extent.lines);
        }
        let columns = builders.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef).collect();
        Ok((!numbers.is_empty()).then(|| Chunk { cut, ..Chunk::new(columns, Places::Lines(numbers)) }))
    }
}
