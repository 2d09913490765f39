//! LabVIEW's measurement files (`.lvm`): a header, and then segments that may each have their own.

mod segment;

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{ArrayRef, DurationNanosecondArray};

use super::{Chunk, Chunks, Column, Cut, Pace, Places, Table, Wish};
use crate::cell::DecimalMark;
use crate::error::{Place, Result};
use crate::limits::too_many_columns;
use crate::lines::{CHUNK_BYTES, Lines, Text};
use crate::reader::Progress;
use crate::{Options, Problem};
use segment::{Segments, X_VALUE};

const SIGNATURE: &[u8] = b"LabVIEW Measurement";

/// Its first column is the time, and the others are its channels.
pub(super) struct LabView {
    text: Text,
    delimiter: u8,
    columns: Vec<Column>,
    /// The lines that have not been searched for channels.
    unsearched: (Lines, Segments),
}

impl LabView {
    pub(super) fn is_in(start: &[u8]) -> bool {
        start.trim_ascii_start().starts_with(SIGNATURE)
    }

    pub(super) fn open(mut text: Text, options: &Options) -> Result<Self> {
        let mut tags = text.start().peek(100)?.into_iter();
        let stated = tags.find_map(|line| line.strip_prefix(b"Separator")?.first().copied());
        let delimiter = options.delimiter.or(stated).unwrap_or(b'\t');
        let unsearched = (text.lines(&Progress::default())?, Segments::new(delimiter));
        let time = Column { is_temporal: true, ..Column::untyped(X_VALUE) };
        let mut table = Self { text, delimiter, columns: vec![time], unsearched };
        while table.columns.len() == 1 && table.search_segment()? {}
        Ok(table)
    }

    /// Adds the channels of the next segment, and says whether there was one.
    fn search_segment(&mut self) -> Result<bool> {
        let (lines, segments) = &mut self.unsearched;
        let before = segments.headings;
        while segments.headings == before {
            let Some(line) = lines.next_padded_line()? else { return Ok(false) };
            segments.read(&line).map_err(|problem| problem.at(Place::Line(line.number)))?;
        }
        let known = foldhash::HashSet::from_iter(self.columns.iter().map(|column| &column.name));
        let new =
            Vec::from_iter(segments.names.iter().filter(|name| !known.contains(name)).map(Column::untyped));
        new.iter().try_for_each(|column| too_many_columns(self.columns.len() + new.len(), &column.name))?;
        self.columns.extend(new);
        Ok(true)
    }
}

impl Table for LabView {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn discover(&mut self, wish: &Wish) -> Result<()> {
        while !wish.is_met(|name| self.columns.iter().any(|it| it.name == name)) && self.search_segment()? {}
        Ok(())
    }

    fn scan(&mut self, columns: &[usize], pace: &Pace) -> Result<Chunks> {
        let mut scan = Scan {
            lines: self.text.lines(&pace.progress)?,
            segments: Segments::new(self.delimiter),
            names: columns.iter().map(|&column| self.columns[column].name.clone()).collect(),
            places: (0, Vec::new()),
            rows: pace.rows,
            cut: None,
        };
        Ok(Box::new(std::iter::from_fn(move || scan.chunk().transpose())))
    }

    fn decimal_mark(&self) -> DecimalMark {
        // It never separates thousands.
        DecimalMark::Either
    }
}

struct Scan {
    lines: Lines,
    segments: Segments,
    names: Vec<String>,
    /// The number of a heading, and the position that it gives each of `names` that is a channel.
    places: (u64, Vec<Option<usize>>),
    rows: usize,
    /// A last row that was cut short, until the rows above it have been given.
    cut: Option<Chunk>,
}

/// Rows on their way to becoming a chunk.
struct Gathered {
    times: Vec<i64>,
    cells: Vec<BinaryBuilder>,
    lines: Vec<u64>,
}

impl Gathered {
    fn new(columns: usize) -> Self {
        let cells = (0..columns).map(|_| BinaryBuilder::with_capacity(0, 0)).collect();
        Self { times: Vec::new(), cells, lines: Vec::new() }
    }

    fn push<'a>(&mut self, time: i64, line: u64, cells: impl Iterator<Item = Option<&'a [u8]>>) {
        self.cells.iter_mut().zip(cells).for_each(|(builder, cell)| builder.append_option(cell));
        self.times.push(time);
        self.lines.push(line);
    }

    fn finish(self, names: &[String]) -> Chunk {
        let times: ArrayRef = Arc::new(DurationNanosecondArray::from(self.times));
        let column = |(name, mut cells): (&String, BinaryBuilder)| match name == X_VALUE {
            true => times.clone(),
            false => Arc::new(cells.finish()),
        };
        Chunk::new(names.iter().zip(self.cells).map(column).collect(), Places::Lines(self.lines))
    }
}

impl Scan {
    fn chunk(&mut self) -> Result<Option<Chunk>> {
        let Self { lines, segments, names, places, .. } = self;
        let is_timed = names.iter().any(|name| name == X_VALUE);
        let (mut rows, mut bytes) = (Gathered::new(names.len()), 0);
        while rows.lines.len() < self.rows
            && bytes < CHUNK_BYTES
            && let Some(line) = lines.next_padded_line()?
        {
            let here = |problem: Problem| problem.at(Place::Line(line.number));
            let Some(cells) = segments.read(&line).map_err(here)? else { continue };
            if places.0 != segments.headings {
                let found = names.iter().map(|name| segments.place(name)).collect::<Result<_, _>>();
                *places = (segments.headings, found.map_err(here)?);
            }
            let is_cut = !line.is_ended && cells.len() < segments.width();
            let whole = &cells[..cells.len() - usize::from(is_cut)];
            let cell = |place: &Option<usize>| whole.get((*place)?).copied().filter(|cell| !cell.is_empty());
            if is_cut {
                let mut row = Gathered::new(names.len());
                row.push(0, line.number, places.1.iter().map(cell));
                self.cut = Some(Chunk {
                    cut: Some(Cut { line: line.number, is_certain: true }),
                    ..row.finish(names)
                });
            } else if is_timed {
                // Channels may each have their own times, and one line is then several rows.
                let first = segments.begin_row(&cells).map_err(here)?;
                let time = |place: &Option<usize>| {
                    cell(place).and(*place).map(|at| segments.time(at, &cells)).transpose()
                };
                let times = places.1.iter().map(time).collect::<Result<Vec<_>, _>>().map_err(here)?;
                let mut instants = Vec::from_iter(times.iter().flatten().copied());
                instants.sort_unstable();
                instants.dedup();
                for &instant in if instants.is_empty() { first.as_slice() } else { &instants } {
                    let own = places
                        .1
                        .iter()
                        .zip(&times)
                        .map(|(place, time)| cell(place).filter(|_| *time == Some(instant)));
                    rows.push(instant, line.number, own);
                }
            } else {
                rows.push(0, line.number, places.1.iter().map(cell));
            }
            bytes += line.text.len();
        }
        if rows.lines.is_empty() {
            return Ok(self.cut.take());
        }
        let mut chunk = rows.finish(names);
        if is_timed && segments.is_evenly_spaced {
            chunk.warnings.push(
                "The file has no X values, so times were counted from X0 in steps of Delta_X, which LabVIEW rounds, \
                 and sets to 1 if it does not know the rate."
                    .to_owned(),
            );
        }
        Ok(Some(chunk))
    }
}
