//! CSV and its relatives.

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{ArrayRef, BinaryArray};

use super::block::Block;
use super::dialect::Dialect;
use super::labview::LabView;
use super::tokens::{Cell, End};
use super::{Chunk, Chunks, Column, Cut, Pace, Places, Table, Wish};
use crate::cell::{self, DecimalMark};
use crate::error::{Place, Result, list};
use crate::lines::{CHUNK_BYTES, Lines, Text};
use crate::slices::Extent;
use crate::{Options, Problem};

pub(crate) struct Delimited {
    text: Text,
    dialect: Dialect,
    columns: Vec<Column>,
    /// Whether later headers are to be searched for columns, and have not been yet.
    has_more_columns: bool,
    /// What the first lines take on average.
    line_bytes: u64,
}

impl Delimited {
    pub(crate) fn open(mut text: Text, options: &Options) -> Result<Box<dyn Table>> {
        if LabView::is_in(text.start().window()) {
            return Ok(Box::new(LabView::open(text, options)?));
        }
        let dialect = Dialect::detect(text.start(), options)?;
        let start = text.start().window();
        let lines = memchr::memchr_iter(dialect.syntax.line_end, start).count();
        Ok(Box::new(Self {
            line_bytes: (start.len() / lines.max(1)).max(1) as u64,
            columns: dialect.columns(),
            has_more_columns: dialect.is_annotated,
            text,
            dialect,
        }))
    }

    fn start(&mut self, columns: &[usize], pace: &Pace) -> Result<Scan> {
        let (bytes, above) = self.dialect.above;
        let lines = match pace.slice {
            Some(slice) => self.text.part(slice.start..slice.end, self.dialect.syntax.line_end)?,
            None => {
                let mut lines = self.text.lines(&pace.progress)?;
                while lines.window().len() < bytes && !lines.at_end {
                    lines.widen()?;
                }
                lines.consume(bytes.min(lines.window().len()), above);
                lines
            }
        };
        let names = columns.iter().map(|&column| self.columns[column].name.clone()).collect();
        Ok(Scan {
            lines,
            block: Block::new(&self.dialect, columns, names),
            rows: pace.rows,
            cells: Vec::new(),
            has_byte_strings: self.dialect.has_byte_strings(),
            reports_strangers: !self.dialect.is_annotated,
        })
    }
}

impl Table for Delimited {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        if self.has_more_columns && !wish.is_met(|name| self.columns.iter().any(|it| it.name == name)) {
            let mut scan = self.start(&[0], &Pace::default())?;
            while scan.chunk()?.is_some() {}
            self.columns.extend(scan.block.strangers.into_iter().map(Column::untyped));
            self.has_more_columns = false;
        }
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let mut scan = self.start(columns, pace)?;
        let is_slice = pace.slice.is_some();
        Ok(Box::new(std::iter::from_fn(move || match scan.chunk() {
            _ if is_slice && scan.block.has_changed => Some(Err(Problem::Unsupported(
                "has a header that later slices would not know of".into(),
            )
            .into())),
            chunk => chunk.transpose(),
        })))
    }

    /// A slice has the lines that begin in it. If a quoted cell goes on past its end, it gives an error.
    fn extent(&self, columns: &[usize]) -> Option<Extent> {
        let (start, end) = self.text.plain_bytes().filter(|_| !self.dialect.is_annotated)?;
        let start = start + self.dialect.above.0 as u64;
        (start < end).then(|| Extent::new(vec![start, end], self.line_bytes, columns.len()))
    }

    fn decimal_mark(&self) -> DecimalMark {
        self.dialect.mark
    }

    fn warnings(&self) -> Vec<String> {
        self.dialect.warnings.clone()
    }
}

struct Scan {
    lines: Lines,
    block: Block,
    rows: usize,
    cells: Vec<Cell>,
    has_byte_strings: bool,
    reports_strangers: bool,
}

impl Scan {
    fn chunk(&mut self) -> Result<Option<Chunk>> {
        let Self { lines, block, cells, .. } = self;
        let rows = if lines.at_end { self.rows.min(lines.window().len() / 2) } else { self.rows };
        let mut builders: Vec<_> =
            block.places.iter().map(|_| BinaryBuilder::with_capacity(rows, 8 * rows)).collect();
        let (mut numbers, mut bytes, mut cut) = (Vec::with_capacity(rows), 0, None);
        while numbers.len() < self.rows && bytes < CHUNK_BYTES && !(lines.at_end && lines.window().is_empty())
        {
            let row = lines.window();
            let extent = block.split(row, cells);
            if extent.end != End::Line && !lines.at_end {
                lines.widen()?;
                continue;
            }
            let here = |problem: Problem| problem.at(Place::Line(lines.number));
            let is_header = block.takes(&row[..extent.bytes], cells).map_err(here)?;
            let mut is_row = !is_header && cells.iter().any(|cell| !cell.is_empty());
            if extent.end != End::Line && !is_header {
                if extent.end == End::Quotes && row.contains(&block.syntax.line_end) {
                    let cause = "has a quote that is never closed; close it or remove it".to_owned();
                    return Err(here(Problem::Malformed(cause)));
                }
                let is_certain = extent.end == End::Quotes || is_row && cells.len() < block.least;
                if is_certain || cells.last().is_some_and(|last| cell::is_unfinished(&last.text(row))) {
                    if !numbers.is_empty() {
                        break;
                    }
                    cells.truncate(cells.len() - usize::from(is_certain && extent.end == End::Text));
                    (cut, is_row) = (Some(Cut { line: lines.number, is_certain }), true);
                }
            }
            if is_row {
                if cells.len() > block.most || cells.len() < block.least && cut.is_none() {
                    // The rows above go first, since one of them may be at fault too.
                    if !numbers.is_empty() {
                        break;
                    }
                    return Err(here(block.misfit(cells.len())));
                }
                for (builder, &place) in builders.iter_mut().zip(&block.places) {
                    match cells.get(place) {
                        Some(cell) if !cell.is_empty() => builder.append_value(cell.text(row)),
                        _ => builder.append_option(block.defaults.get(place).filter(|it| !it.is_empty())),
                    }
                }
                numbers.push(lines.number);
                bytes += extent.bytes;
            }
            lines.consume(extent.bytes, extent.lines);
        }
        if numbers.is_empty() {
            return Ok(None);
        }
        let finish = |builder: &mut BinaryBuilder| match builder.finish() {
            cells if self.has_byte_strings => Arc::new(unwrapped(&cells)) as ArrayRef,
            cells => Arc::new(cells),
        };
        let mut chunk =
            Chunk { cut, ..Chunk::new(builders.iter_mut().map(finish).collect(), Places::Lines(numbers)) };
        if self.reports_strangers && !block.strangers.is_empty() {
            let names = list(std::mem::take(&mut block.strangers).iter().map(String::as_str));
            chunk.warnings.push(format!(
                "A later header has columns that the first lacks, which were not read: {names}."
            ));
        }
        Ok(Some(chunk))
    }
}

/// The cells without the `b'` and `'` that some have around them.
fn unwrapped(cells: &BinaryArray) -> BinaryArray {
    let inner =
        |cell| <[u8]>::strip_prefix(cell, b"b'").and_then(|rest| rest.strip_suffix(b"'")).unwrap_or(cell);
    cells.iter().map(|cell| cell.map(inner)).collect()
}
