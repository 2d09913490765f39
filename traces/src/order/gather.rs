//! Gathers the rows of many traces, in bounded memory, and gives them back a trace at a time.
//!
//! Rows are held until they fill the memory allowed. They are then grouped by trace, and written to a
//! temporary file as one *run* of small blocks. A trace's rows are its part of each run in turn.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use arrow_array::types::UInt32Type;
use arrow_array::{UInt32Array, cast::AsArray};
use arrow_buffer::ScalarBuffer;

use crate::Problem;
use crate::rows::Rows;
use crate::slices::wire::batch;
use crate::tables::CHUNK_ROWS;

/// The cells that are held, some 16 MB, and the cells in a block.
const HELD_CELLS: usize = 1 << 21;
const BLOCK_CELLS: usize = 1 << 14;

pub(crate) struct Gatherer {
    most_cells: usize,
    cells: usize,
    parts: Vec<Rows>,
    /// The trace of each row of the parts.
    traces: Vec<u32>,
    signals: usize,
    file: Option<File>,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Run {
    /// What is left of the block that is being given, with the trace of each row.
    current: Option<(Rows, ScalarBuffer<u32>)>,
    /// Where the others are in the file, and their lengths.
    blocks: VecDeque<(u64, usize)>,
}

fn no_room(error: impl std::fmt::Display) -> Problem {
    Problem::Unsupported(format!(
        "has so many keys that its rows must wait in a temporary file, which failed: {error}; make room, or set TMPDIR"
    ))
}

impl Gatherer {
    /// One of `shares`, which together take the memory of one.
    pub(crate) fn new(shares: usize) -> Self {
        Self::within((HELD_CELLS / shares).max(HELD_CELLS / 8))
    }

    pub(crate) fn within(most_cells: usize) -> Self {
        Self {
            most_cells,
            cells: 0,
            parts: Vec::new(),
            traces: Vec::new(),
            signals: 0,
            file: None,
            runs: Vec::new(),
        }
    }

    /// Adds rows, with the trace of each.
    pub(crate) fn push(&mut self, rows: Rows, traces: impl Iterator<Item = usize>) -> Result<(), Problem> {
        // A part costs as much as some rows, however short it is.
        self.cells += (rows.len() + 16) * (1 + rows.columns().count());
        self.signals = rows.signals.len();
        self.traces.extend(traces.map(|trace| trace as u32));
        self.parts.push(rows);
        if self.cells < self.most_cells { Ok(()) } else { self.write().map_err(no_room) }
    }

    /// The rows that are held, and their positions in order of trace.
    fn group(&mut self) -> (Rows, Vec<u32>, Vec<u32>) {
        let traces = std::mem::take(&mut self.traces);
        let mut starts = vec![0u32; traces.iter().max().map_or(0, |&last| last as usize + 1)];
        traces.iter().for_each(|&trace| starts[trace as usize] += 1);
        starts.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        let mut order = vec![0; traces.len()];
        for (row, &trace) in traces.iter().enumerate() {
            order[starts[trace as usize] as usize] = row as u32;
            starts[trace as usize] += 1;
        }
        self.cells = 0;
        (Rows::concat(std::mem::take(&mut self.parts)), traces, order)
    }

    fn write(&mut self) -> io::Result<()> {
        let (all, traces, order) = self.group();
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        let (mut position, mut run) = (file.stream_position()?, Run::default());
        let mut out = BufWriter::new(file);
        for rows in order.chunks((BLOCK_CELLS / (1 + all.columns().count())).max(64)) {
            // Copying it leaves out the texts that none of its rows has.
            let mut block = Rows::concat(vec![all.take(rows)]);
            let traces = UInt32Array::from_iter_values(rows.iter().map(|&row| traces[row as usize]));
            block.others.push(("".into(), Arc::new(traces)));
            for block in block.into_batches(usize::MAX) {
                let bytes = batch::bytes(&block).map_err(io::Error::other)?;
                out.write_all(&bytes)?;
                run.blocks.push_back((position, bytes.len()));
                position += bytes.len() as u64;
            }
        }
        self.runs.push(run);
        out.flush()
    }

    /// The next rows of `trace`, until all have been given. Traces are asked for in order, after the last push.
    pub(crate) fn next_of(&mut self, trace: usize) -> Result<Option<Rows>, Problem> {
        if !self.parts.is_empty() {
            let (all, traces, order) = self.group();
            let traces = order.iter().map(|&row| traces[row as usize]).collect();
            self.runs.push(Run { current: Some((all.take(&order), traces)), ..Run::default() });
        }
        let (mut parts, mut count) = (Vec::new(), 0);
        for run in &mut self.runs {
            while count < CHUNK_ROWS
                && let Some((rows, traces)) = run.block(&mut self.file, self.signals).map_err(no_room)?
                && let own @ 1.. =
                    traces.partition_point(|&other| other as usize <= trace).min(CHUNK_ROWS - count)
            {
                let rest = rows.len() - own;
                parts.push(rows.slice(0, own));
                (count, run.current) =
                    (count + own, (rest > 0).then(|| (rows.slice(own, rest), traces.slice(own, rest))));
            }
        }
        Ok((count > 0).then(|| Rows::concat(parts)))
    }
}

impl Run {
    fn block(
        &mut self,
        file: &mut Option<File>,
        signals: usize,
    ) -> io::Result<Option<&(Rows, ScalarBuffer<u32>)>> {
        if let (None, Some(file)) = (&self.current, file)
            && let Some((position, length)) = self.blocks.pop_front()
        {
            let mut bytes = vec![0; length];
            file.seek(SeekFrom::Start(position)).and_then(|_| file.read_exact(&mut bytes))?;
            let mut rows = Rows::from_batch(&batch::of_bytes(&bytes).map_err(io::Error::other)?, signals);
            let (_, traces) = rows.others.pop().expect("a block ends with its traces");
            self.current = Some((rows, traces.as_primitive::<UInt32Type>().values().clone()));
        }
        Ok(self.current.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::{Texts, texts};

    #[test]
    fn each_trace_gets_its_rows_in_the_order_in_which_they_came() {
        let trace = |row: i64| (row * row % 7 + row / 30_000) as usize;
        for most_cells in [1, 9_000, usize::MAX] {
            let mut gatherer = Gatherer::within(most_cells);
            for rows in Vec::from_iter(0..70_000).chunks(1_111) {
                let mut words = Texts::default();
                rows.iter().for_each(|row| words.push(&(row % 13).to_string()));
                let signals = vec![("word".into(), words.finish())];
                let part = Rows { times: rows.to_vec().into(), signals, others: Vec::new() };
                gatherer.push(part, rows.iter().map(|&row| trace(row))).unwrap();
            }
            for wanted in 0..8 {
                let mut times = Vec::new();
                while let Some(rows) = gatherer.next_of(wanted).unwrap() {
                    let words = texts(&rows.signals[0].1).map(|word| word.flatten().unwrap().parse().ok());
                    assert!(words.eq(rows.times.iter().map(|time| Some(time % 13))));
                    times.extend_from_slice(&rows.times);
                }
                assert_eq!(times, Vec::from_iter((0..70_000).filter(|&row| trace(row) == wanted)));
            }
        }
    }
}
