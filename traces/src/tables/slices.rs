//! A table, read in slices.

use std::path::Path;
use std::task::Poll;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::keys::{Numbers, is_consecutive};
use super::samples::Notes;
use super::traces::{Opening, Traces};
use super::{Chunk, Pace, Table};
use crate::error::Result;
use crate::order::is_increasing;
use crate::reader::Progress;
use crate::rows::{self, Rows};
use crate::slices::{self, Assembly, Cut, Extent, Piece, Reading, Slice, share_of};
use crate::{Aside, Event, Options, Request};

/// With `--by`, a piece ends once it has so many rows, and so many for each of its keys.
const KEYED_PIECE_ROWS: u64 = 1 << 17;
const ROWS_PER_KEY: u64 = 64;

/// Otherwise each chunk is a piece. A short slice still has so many, as a tie spoils the whole of one.
const LEAST_PIECES: u64 = 8;
/// A piece is [late](Piece::is_late) once no more chunks than these are left.
const LAST_CHUNKS: u64 = 2;

/// What a slice of a table has besides its rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SliceNotes {
    start: u64,
    /// The rows in the earlier pieces of the slice, and in this one.
    before: u64,
    rows: u64,
    /// By signal.
    notes: Vec<Notes>,
    warnings: Vec<String>,
    /// With `--by`: whose the piece's rows are, in order. No run goes on into the next batch.
    runs: Vec<Run>,
    is_consecutive: bool,
}

impl SliceNotes {
    /// Takes in those of the piece before, in a table that has no keys.
    pub(crate) fn follow(&mut self, mut earlier: Self) {
        earlier.notes.iter_mut().zip(self.notes.drain(..)).for_each(|(notes, later)| notes.absorb(later));
        self.warnings.retain(|warning| !earlier.warnings.contains(warning));
        earlier.warnings.append(&mut self.warnings);
        *self = Self { rows: earlier.rows + self.rows, ..earlier };
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    key: Vec<u8>,
    /// The key's place among those of the piece.
    number: usize,
    rows: usize,
}

/// What the first rows of a table tell.
#[derive(Clone)]
struct Start {
    clock: Clock,
    step: i64,
    /// With `--by`: whether runs follow one another.
    is_consecutive: bool,
}

impl Start {
    fn of(traces: &mut Traces) -> Option<Self> {
        if traces.clock.is_adjusted() || !traces.selection.watches.is_empty() {
            return None;
        }
        let first = traces.chunks.take()?.next()?.ok()?;
        let times = traces.clock.instants(&first.columns[0], None).ok()?;
        let step = times.last()?.saturating_sub(times[0]) / times.len() as i64;
        let is_consecutive = match &traces.selection.key {
            Some(name) => is_consecutive(&Numbers::default().of_rows(name, &first.columns[1]).ok()?),
            None => false,
        };
        Some(Self { clock: traces.clock.clone(), step, is_consecutive })
    }
}

/// `None` if a row's meaning depends on the rows before it, or the format cannot start in the middle.
/// The first rows of a table with a `path` are read only once.
pub(crate) fn cut(
    table: Box<dyn Table>,
    path: Option<&Path>,
    options: &Options,
    request: &Request,
) -> Option<Box<dyn Cut>> {
    // Finding all the elements of a list takes a reading of the whole table.
    let has_lists = !request.prefixes.is_empty() && table.columns().iter().any(|it| it.name.contains('['));
    if options.sort || options.long.is_some() || has_lists || table.extent(&[]).is_none() {
        return None;
    }
    let (mut table, mut opened) = (Some(table), None);
    let mut open = |how| Traces::open(table.take()?, options, request, &Progress::default(), how).ok();
    let mut find = || Start::of(opened.insert(open(Opening::Axes)?));
    let Start { clock, step, is_consecutive } = match path {
        Some(path) => request.memo.with(path, find, Option::clone),
        None => find(),
    }?;
    let mut traces = opened.or_else(|| open(Opening::Settled(clock)))?;
    traces.chunks = None;
    let mut extent = traces.search.as_ref()?.table.extent(&traces.selection.columns)?;
    // Runs that follow one another need no long slices, and every slice on its way is held whole.
    if is_consecutive {
        extent.most_rows = extent.most_rows.min(2 * KEYED_PIECE_ROWS);
    }

    Some(Box::new(Sliced { traces, extent, step, ranks: Vec::new(), is_closed: false }))
}

struct Sliced {
    traces: Traces,
    extent: Extent,
    step: i64,
    /// As an assembly: each key's rank, and whether all pieces have come.
    ranks: Vec<(u64, u64)>,
    is_closed: bool,
}

/// A slice as far as it has been read.
#[derive(Default)]
struct Read {
    parts: Vec<Rows>,
    is_plain: bool,
    /// The rows of the slice after which a piece is late.
    late: u64,
    keys: Numbers,
    /// With `--by`, for each row.
    numbers: Vec<usize>,
    notes: SliceNotes,
}

impl Read {
    fn push(&mut self, traces: &mut Traces, chunk: Chunk) -> Option<()> {
        if chunk.cut.is_some() {
            return None;
        }
        for warning in &chunk.warnings {
            if !self.notes.warnings.contains(warning) {
                self.notes.warnings.push(warning.clone());
            }
        }
        if chunk.len() == 0 {
            return Some(());
        }
        if let Some(name) = &traces.selection.key {
            self.numbers.extend(self.keys.of_rows(name, &chunk.columns[1]).ok()?);
        }
        let times = traces.clock.instants(&chunk.columns[0], None).ok()?;
        let latest = self.parts.last().and_then(|rows| rows.times.last());
        self.is_plain = self.is_plain && latest < times.first() && is_increasing(&times);
        self.notes.rows += times.len() as u64;
        self.parts.push(Rows { times, ..traces.samples(&chunk, false).ok()? });
        Some(())
    }

    /// Each share's rows, key by key.
    fn divide(&mut self, shares: usize) -> Vec<(Vec<Rows>, Vec<Run>)> {
        let (mut divided, keys) = (vec![(Vec::new(), Vec::new()); shares], &self.keys.keys);
        let run = |number: usize, rows| Run { key: keys[number].to_vec(), number, rows };
        if self.numbers.is_empty() {
            divided[0].0 = std::mem::take(&mut self.parts);
        } else if is_consecutive(&self.numbers) {
            self.notes.is_consecutive = true;
            let mut numbers = &self.numbers[..];
            for part in &self.parts {
                let mut from = 0;
                for own in numbers[..part.len()].chunk_by(|a, b| a == b) {
                    let (parts, runs) = &mut divided[share_of(&keys[own[0]], shares)];
                    parts.push(part.slice(from, own.len()));
                    runs.push(run(own[0], own.len()));
                    from += own.len();
                }
                numbers = &numbers[part.len()..];
            }
        } else {
            let mut by_key = vec![Vec::new(); keys.len()];
            self.numbers.iter().enumerate().for_each(|(row, &number)| by_key[number].push(row as u32));
            let mut picked = vec![Vec::new(); shares];
            for (number, rows) in by_key.into_iter().enumerate() {
                let share = share_of(&keys[number], shares);
                divided[share].1.push(run(number, rows.len()));
                picked[share].extend(rows);
            }
            let all = Rows::concat(std::mem::take(&mut self.parts));
            for ((parts, _), rows) in divided.iter_mut().zip(picked).filter(|(_, rows)| !rows.is_empty()) {
                parts.push(all.take(&rows));
            }
        }
        divided
    }

    fn pieces(&mut self, traces: &mut Traces, shares: usize, has_more: bool) -> Vec<Piece> {
        self.notes.notes = traces.notes.iter_mut().map(std::mem::take).collect();
        let divided = self.divide(shares);
        let piece = |(parts, runs): (Vec<Rows>, Vec<Run>)| {
            let asides =
                traces.float32.iter().map(|&at| Event::Aside { trace: 0, aside: Aside::Float32(at) });
            let batches = parts.into_iter().flat_map(|rows| rows.into_batches(usize::MAX));
            Piece {
                events: asides.chain(batches.map(|batch| Event::Rows { trace: 0, batch })).collect(),
                is_plain: self.is_plain,
                has_more,
                is_late: self.notes.before + self.notes.rows >= self.late,
                notes: slices::Notes::Table(SliceNotes { runs, ..self.notes.clone() }),
            }
        };
        divided.into_iter().map(piece).collect()
    }
}

impl Cut for Sliced {
    fn extent(&self) -> &Extent {
        &self.extent
    }

    fn step(&self) -> i64 {
        self.step
    }

    fn has_keys(&self) -> bool {
        self.traces.selection.key.is_some()
    }

    fn read(&mut self, slice: Slice, shares: usize) -> Reading<'_> {
        let is_plain = !self.has_keys() && !self.traces.spreads_ties;
        let (most, rows) = match self.has_keys() {
            true => (KEYED_PIECE_ROWS, u64::MAX),
            false => (1, (slice.end - slice.start).div_ceil(LEAST_PIECES * self.extent.per_row).max(1)),
        };
        let rows = rows.min(self.traces.chunk_rows as u64);
        let late = (slice.length() / self.extent.per_row).saturating_sub(LAST_CHUNKS * rows);
        let new = move |before| Read {
            is_plain,
            late,
            notes: SliceNotes { start: slice.start, before, ..SliceNotes::default() },
            ..Read::default()
        };
        let (traces, mut read) = (&mut self.traces, new(0));
        let pace = Pace { rows: rows as usize, slice: Some(slice), ..Pace::default() };
        let table = traces.search.as_mut().map(|search| &mut search.table);
        let mut chunks = table.and_then(|table| table.scan(&traces.selection.columns, &pace).ok());
        Box::new(move || match chunks.as_mut().map(Iterator::next) {
            Some(None) => Poll::Ready(Some(read.pieces(traces, shares, false))),
            Some(Some(Ok(chunk))) => {
                if read.push(traces, chunk).is_none() {
                    return Poll::Ready(None);
                }
                let SliceNotes { before, rows, .. } = read.notes;
                if rows < most.max(ROWS_PER_KEY * read.keys.keys.len() as u64) {
                    return Poll::Pending;
                }
                Poll::Ready(Some(
                    std::mem::replace(&mut read, new(before + rows)).pieces(traces, shares, true),
                ))
            }
            _ => Poll::Ready(None),
        })
    }

    fn assembly(mut self: Box<Self>, shares: usize) -> Box<dyn Assembly> {
        self.traces.split.share(shares);
        self
    }
}

impl Assembly for Sliced {
    fn push(&mut self, piece: Piece) -> Result<()> {
        let slices::Notes::Table(slice) = piece.notes else { unreachable!("a table's pieces are its own") };
        self.traces.warn(&slice.warnings);
        let Traces { split, ready, notes, selection, .. } = &mut self.traces;
        notes.iter_mut().zip(slice.notes).for_each(|(notes, later)| notes.absorb(later));
        let (mut runs, mut unseen) = (slice.runs.iter(), slice.rows);
        for event in piece.events {
            let batch = match event {
                Event::Rows { batch, .. } => batch,
                Event::Aside { aside: Aside::Float32(signal), .. } => {
                    split.mark_float32(signal);
                    continue;
                }
                _ => unreachable!("a slice of a table has nothing else"),
            };
            let (rows, mut from) = (Rows::from_batch(&batch, selection.named), 0);
            if selection.key.is_none() {
                unseen -= rows::times(&batch).len() as u64;
                split.push(rows, None, ready).map_err(|(_, problem)| problem)?;
                continue;
            }
            while from < rows.len() {
                let run = runs.next().expect("the runs cover the rows");
                let number = split.number(Some(&run.key))?;
                if number == self.ranks.len() {
                    self.ranks.push((slice.start, slice.before + run.number as u64));
                }
                split
                    .push_run(number, rows.slice(from, run.rows), slice.is_consecutive, ready)
                    .map_err(|it| it.1)?;
                from += run.rows;
            }
        }
        if selection.key.is_none() && unseen > 0 {
            split.count_unseen(unseen);
        }
        Ok(())
    }

    fn close(&mut self) {
        self.traces.end_rows();
        // A share may have no key.
        self.is_closed = !(self.has_keys() && self.traces.split.is_empty());
    }

    fn next(&mut self) -> Result<Option<Event>> {
        if self.is_closed { self.traces.step() } else { Ok(self.traces.next_ready()) }
    }

    fn rank(&self, trace: usize) -> (u64, u64) {
        self.ranks.get(trace).copied().unwrap_or_default()
    }
}
