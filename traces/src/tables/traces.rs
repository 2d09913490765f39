//! A table's cells as the events of its traces.

use std::collections::VecDeque;

use arrow_array::{Array, ArrayRef};

use super::convert::{self, Fault};
use super::long::Long;
use super::select::{self, Selection};
use super::split::Split;
use super::{CHUNK_ROWS, Chunk, Chunks, Clock, Pace, Table};
use crate::cell::DecimalMark;
use crate::error::Result;
use crate::lines::cut_short;
use crate::reader::{Events, Progress};
use crate::rows::Rows;
use crate::{Event, Options, Problem, Request, Summary};

/// The cells decoded at a time, which makes the chunks of a very wide selection shorter.
const CHUNK_CELLS: usize = 1 << 20;

/// Starts reading what `request` asks for from `table`.
pub(crate) fn read(
    mut table: Box<dyn Table>,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    let mut axes = select::axes(&mut *table, options)?;
    if let Some((names, values)) = &options.long {
        table = Box::new(Long::new(table, &axes, names, values)?);
        axes = (0..axes.len()).collect();
    }
    let selection = Selection::new(&mut *table, &axes, request)?;
    let rows =
        request.batch_rows.max(CHUNK_ROWS).min(CHUNK_CELLS / selection.columns.len()).max(Clock::SAMPLE_ROWS);
    let pace = Pace { rows, spare_threads: request.spare_threads, progress: progress.clone() };
    let mut chunks = table.scan(&selection.columns, &pace)?;

    let (mut first, mut sample, mut sampled) = (Vec::new(), Vec::new(), 0);
    while sampled < Clock::SAMPLE_ROWS
        && let Some(chunk) = chunks.next().transpose()?
    {
        let rows = chunk.len().min(Clock::SAMPLE_ROWS - sampled);
        sample.push(chunk.columns[0].slice(0, rows));
        sampled += rows;
        first.push(Ok(chunk));
    }
    if sampled == 0 {
        Err(Problem::NoRows)?;
    }
    let sample = arrow_select::concat::concat(&Vec::from_iter(sample.iter().map(|part| &**part)));
    let sample = sample.map_err(|error| Problem::damaged("Arrow", error))?;
    let mark = table.decimal_mark();
    let clock = Clock::from_cells(&selection.time, &sample, options, mark).map_err(|(_, problem)| problem)?;
    Ok(Box::new(Traces {
        chunks: Some(Box::new(first.into_iter().chain(chunks))),
        split: Split::new(options.sort, request.batch_rows),
        common: Summary { clock: clock.description.clone(), ..Summary::default() },
        ready: VecDeque::new(),
        selection,
        clock,
        mark,
    }))
}

struct Traces {
    /// Absent once all are read.
    chunks: Option<Chunks>,
    selection: Selection,
    clock: Clock,
    mark: DecimalMark,
    split: Split,
    /// What the summaries of all the traces share.
    common: Summary,
    ready: VecDeque<Event>,
}

impl Traces {
    fn rows(&self, chunk: &Chunk) -> Result<Rows, Fault> {
        let Selection { signals: picks, named, .. } = &self.selection;
        let times = self.clock.instants(&chunk.columns[0])?;
        let cells = &chunk.columns[chunk.columns.len() - picks.len()..];
        let (mut signals, mut others) = (Vec::new(), Vec::new());
        for (pick, cells) in picks.iter().zip(cells) {
            let is_named = signals.len() < *named;
            if is_named || cells.logical_null_count() < cells.len() {
                let samples = convert::samples(cells, &pick.column, pick.kind, self.mark)?;
                if is_named { &mut signals } else { &mut others }.push((pick.signal.clone(), samples));
            }
        }
        Ok(Rows { times, signals, others })
    }

    fn push(&mut self, chunk: &Chunk) -> Result<(), Fault> {
        let rows = match (self.rows(chunk), chunk.cut_short) {
            (Ok(rows), _) if rows.len() > 0 => rows,
            (_, Some(line)) => {
                self.common.warnings.push(cut_short(line));
                return Ok(());
            }
            (rows, None) => return rows.map(drop),
        };
        let keys: Option<(&str, &ArrayRef)> =
            self.selection.key.as_deref().map(|name| (name, &chunk.columns[1]));
        self.split.push(rows, keys, &mut self.ready)
    }

    fn step(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(event) = self.ready.pop_front() {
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
                Some(chunk) => self.push(&chunk).map_err(|(row, problem)| match chunk.len() {
                    0 => problem.into(),
                    _ => problem.at(chunk.places.of(row)),
                })?,
                None => self.chunks = None,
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
