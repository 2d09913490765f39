//! A table's cells as the events of its traces.

use std::collections::VecDeque;

use arrow_array::{Array, ArrayRef, new_null_array};

use super::apart::Search;
use super::axes::{self, Axes};
use super::convert::{self, Fault};
use super::labels::Watch;
use super::long::Long;
use super::samples::{Missing, Notes, Spelling};
use super::select::{Pick, Selection};
use super::split::Split;
use super::{CHUNK_CELLS, CHUNK_ROWS, Chunk, Chunks, Clock, Cut, Pace, Table};
use crate::error::Result;
use crate::lines::cut_short;
use crate::reader::{Events, Progress};
use crate::rows::Rows;
use crate::{Event, Kind, Options, Problem, Request, Summary, Ties};

/// The different warnings that the rows of one table may give.
const WARNINGS: usize = 20;

/// Starts reading what `request` asks for from `table`.
pub(crate) fn read(
    table: Box<dyn Table>,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    Ok(Box::new(Traces::open(table, options, request, progress, Opening::Whole)?))
}

/// What is read when a table is opened.
pub(super) enum Opening {
    /// Its first rows, which settle its clock, and later the others.
    Whole,
    /// The same, but only the time and the key.
    Axes,
    /// Nothing, as its clock is known.
    Settled(Clock),
}

impl Traces {
    pub(super) fn open(
        table: Box<dyn Table>,
        options: &Options,
        request: &Request,
        progress: &Progress,
        opening: Opening,
    ) -> Result<Self> {
        let (mut table, axes) = axes::find(table, options)?;
        let spelling = Spelling { mark: table.decimal_mark(), missing: Missing::new(&options.missing) };
        let chunk_rows = |selection: &Selection| {
            request
                .batch_rows
                .max(CHUNK_ROWS)
                .min(CHUNK_CELLS / selection.columns.len())
                .max(Clock::SAMPLE_ROWS)
        };
        let scan = |table: &mut dyn Table, axes: &[usize]| -> Result<_> {
            let selection = Selection::new(table, axes, request, &spelling.missing)?;
            let pace = Pace { rows: chunk_rows(&selection), progress: progress.clone(), ..Pace::default() };
            let count =
                if matches!(opening, Opening::Axes) { selection.axes } else { selection.columns.len() };
            Ok((table.scan(&selection.columns[..count], &pace)?, selection))
        };
        let ((mut chunks, selection), apart, read) = match &options.long {
            Some((names, values)) => {
                let mut long = Long::new(&mut *table, &axes.columns, names, values)?;
                let (apart, value) = long.scanned.split_at(axes.columns.len() + 1);
                let (apart, value) = (apart.to_vec(), value.to_vec());
                (scan(&mut long, &Vec::from_iter(0..axes.columns.len()))?, apart, value)
            }
            None => {
                let (chunks, selection) = scan(&mut *table, &axes.columns)?;
                let read = selection.columns.clone();
                ((chunks, selection), axes.columns.clone(), read)
            }
        };
        let (clock, first) = match opening {
            Opening::Settled(clock) => (clock, Vec::new()),
            Opening::Whole | Opening::Axes => settle_clock(&mut chunks, &axes, options, &spelling)?,
        };
        let (description, assumed_step) = (clock.description.clone(), clock.assumed_step);
        let is_in_order = !options.sort && options.by.is_none();
        Ok(Self {
            chunk_rows: chunk_rows(&selection),
            spreads_ties: options.ties == Some(Ties::Each),
            float32: Vec::new(),
            chunks: Some(Box::new(first.into_iter().map(Ok).chain(chunks))),
            split: Split::new(options, request),
            common: Summary {
                clock: description,
                assumed_step,
                warnings: table.warnings(),
                ..Summary::default()
            },
            search: Some(Search { table, axes: apart, read, is_in_order }),
            told_apart_by: None,
            notes: selection.signals.iter().map(|_| Notes::default()).collect(),
            ready: VecDeque::new(),
            selection,
            clock,
            spelling,
        })
    }
}

/// The clock, and the chunks that were read to settle it.
fn settle_clock(
    chunks: &mut Chunks,
    axes: &Axes,
    options: &Options,
    spelling: &Spelling,
) -> Result<(Clock, Vec<Chunk>)> {
    let (mut first, mut sample, mut sampled) = (Vec::new(), Vec::<ArrayRef>::new(), 0);
    // A step needs two instants, and a long table may take many rows to reach its second.
    let (mut start, mut has_step) = (None::<ArrayRef>, false);
    while (sampled < Clock::SAMPLE_ROWS || !has_step && sampled < CHUNK_ROWS)
        && let Some(chunk) = chunks.next().transpose()?
    {
        let whole = if chunk.cut.is_some_and(|cut| cut.is_certain) { 0 } else { chunk.len() };
        let mut rows = whole.min(Clock::SAMPLE_ROWS.saturating_sub(sampled));
        let searched = if has_step { 0 } else { whole.min(CHUNK_ROWS - sampled) };
        for row in 0..searched {
            let time = chunk.columns[0].slice(row, 1);
            rows = rows.max(row + 1);
            if !convert::is_same_cell(start.get_or_insert_with(|| time.clone()), &time) {
                has_step = true;
                break;
            }
        }
        sample.push(chunk.columns[0].slice(0, rows));
        sampled += rows;
        first.push(chunk);
    }
    if sampled == 0 {
        Err(Problem::NoRows)?;
    }
    let sample = arrow_select::concat::concat(&Vec::from_iter(sample.iter().map(|part| &**part)));
    let sample = sample.map_err(|error| Problem::damaged("Arrow", error))?;
    let mut clock = Clock::from_cells(&axes.time, &sample, options, spelling.mark)?;
    if let Some(first) = &axes.first_day {
        clock.count_from_midnight(first);
    }
    Ok((clock, first))
}

pub(super) struct Traces {
    pub(super) chunk_rows: usize,
    pub(super) spreads_ties: bool,
    /// The requested signals that are stored as 32-bit floats.
    pub(super) float32: Vec<usize>,
    /// Absent once all are read.
    pub(super) chunks: Option<Chunks>,
    pub(super) selection: Selection,
    pub(super) clock: Clock,
    spelling: Spelling,
    /// One for each signal.
    pub(super) notes: Vec<Notes>,
    pub(super) split: Split,
    /// What the summaries of all the traces share.
    common: Summary,
    /// Absent once it has been run.
    pub(super) search: Option<Search>,
    told_apart_by: Option<String>,
    pub(super) ready: VecDeque<Event>,
}

impl Traces {
    /// The samples of a chunk, at no times yet. In a row that is cut short, a cell that cannot be
    /// read has none.
    pub(super) fn samples(&mut self, chunk: &Chunk, is_cut: bool) -> Result<Rows, Fault> {
        let Selection { signals: picks, named, axes, .. } = &self.selection;
        let (mut signals, mut others) = (Vec::new(), Vec::new());
        for (at, (Pick { signal, column, kind, .. }, notes)) in picks.iter().zip(&mut self.notes).enumerate()
        {
            let (cells, unknown) = (&chunk.columns[axes + at], chunk.unknown_in(axes + at));
            if at >= *named && unknown.is_none() && cells.logical_null_count() == cells.len() {
                continue;
            }
            let mut read = |cells| self.spelling.samples(cells, unknown, column, *kind, notes);
            let none = is_cut.then(|| new_null_array(cells.data_type(), cells.len()));
            let samples = read(cells).or_else(|fault| none.as_ref().map_or(Err(fault), read))?;
            if at < *named
                && *kind != Kind::Text
                && convert::is_float32(cells.data_type())
                && !self.float32.contains(&at)
            {
                self.float32.push(at);
                self.split.mark_float32(at);
            }
            if at < *named { &mut signals } else { &mut others }.push((signal.clone(), samples));
        }
        Ok(Rows { times: Vec::new().into(), signals, others })
    }

    pub(super) fn warn(&mut self, warnings: &[String]) {
        for warning in warnings {
            if self.common.warnings.len() < WARNINGS && !self.common.warnings.contains(warning) {
                self.common.warnings.push(warning.clone());
            }
        }
    }

    fn push(&mut self, chunk: &Chunk) -> Result<(), Fault> {
        self.warn(&chunk.warnings);
        let key = self.selection.key.clone();
        let keys = key.as_deref().map(|name| (name, &chunk.columns[1]));
        if let Some(Cut { line, is_certain }) = chunk.cut {
            let has_time = || self.clock.anew().instants(&chunk.columns[0], None).is_ok();
            if is_certain || !has_time() || self.samples(chunk, false).is_err() {
                self.common.warnings.push(cut_short(line));
                let samples = Rows { times: vec![0].into(), ..self.samples(chunk, true)? };
                self.split.leave_out(samples, keys.and_then(|(_, keys)| convert::cell_text(keys, 0)));
                return Ok(());
            }
        }
        if chunk.len() == 0 {
            return Ok(());
        }
        let watched = &chunk.columns[chunk.columns.len() - self.selection.watches.len()..];
        self.selection.watches.iter_mut().zip(watched).for_each(|(watch, cells)| watch.add(cells));
        let numbers = keys.map(|(name, keys)| self.split.numbers(name, keys)).transpose()?;
        let times = self.clock.instants(&chunk.columns[0], numbers.as_deref())?;
        let rows = Rows { times, ..self.samples(chunk, false)? };
        match numbers {
            Some(numbers) => self.split.deal(&rows, &numbers, &mut self.ready),
            None => self.split.push(rows, None, &mut self.ready),
        }
    }

    pub(super) fn end_rows(&mut self) {
        self.chunks = None;
        let picks = self.selection.signals.iter().zip(&self.notes);
        let noted = picks.flat_map(|(pick, notes)| notes.warnings(&pick.column, pick.is_derived));
        let noted = noted.chain(self.selection.watches.iter().filter_map(Watch::warning));
        for warning in self.clock.warnings().into_iter().chain(noted.take(WARNINGS)) {
            if !self.common.warnings.contains(&warning) {
                self.common.warnings.push(warning);
            }
        }
    }

    /// The next event that needs no more rows.
    pub(super) fn next_ready(&mut self) -> Option<Event> {
        let mut event = self.ready.pop_front()?;
        if let Event::End { summary, .. } = &mut event
            && summary.replaced > 0
            && !self.split.tied_instants.is_empty()
        {
            if let Some(search) = self.search.take() {
                self.told_apart_by = search.run(&self.clock, &self.split.tied_instants);
            }
            summary.told_apart_by.clone_from(&self.told_apart_by);
        }
        Some(event)
    }

    pub(super) fn step(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(event) = self.next_ready() {
                return Ok(Some(event));
            }
            let Some(chunks) = &mut self.chunks else {
                let has_more = self.split.finish_some(&self.common, &mut self.ready)?;
                if has_more {
                    continue;
                }
                return Ok(None);
            };
            match chunks.next().transpose()? {
                Some(chunk) => self
                    .push(&chunk)
                    .map_err(|(row, problem)| self.clock.advise(problem).at(chunk.places.of(row)))?,
                None => self.end_rows(),
            }
        }
    }
}

impl Iterator for Traces {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        self.step().transpose()
    }
}
