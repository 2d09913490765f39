//! A stable sort of any number of records, in bounded memory.
//!
//! Records are gathered until they fill the memory allowed, and are then sorted and written to a
//! temporary file as one run. At the end the runs are merged. What fits in memory is never written.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Take, Write};
use std::ops::Range;
use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use crate::Problem;

/// What is gathered before a run is written, and what the buffers of all runs share afterwards.
const MEMORY_BYTES: usize = 32 << 20;
/// A record's group, time and length, as they are written before it.
const HEAD_BYTES: usize = 16;

/// Takes records in any order.
pub(crate) struct Spill {
    memory_bytes: usize,
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    file: Option<File>,
    runs: Vec<Range<u64>>,
}

#[derive(Clone, Copy)]
struct Entry {
    time: i64,
    group: u32,
    start: u32,
    length: u32,
}

impl Entry {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// One record, as it was given to [`Spill::push`].
pub(crate) struct Record<'a> {
    pub(crate) time: i64,
    pub(crate) bytes: &'a [u8],
}

impl Default for Spill {
    fn default() -> Self {
        Self::within(MEMORY_BYTES)
    }
}

impl Spill {
    pub(crate) fn within(memory_bytes: usize) -> Self {
        Self { memory_bytes, entries: Vec::new(), bytes: Vec::new(), file: None, runs: Vec::new() }
    }

    /// Adds the record that `write` appends to the bytes that it is given.
    #[inline]
    pub(crate) fn push(
        &mut self,
        group: u32,
        time: i64,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Problem> {
        if self.bytes.len() + size_of_val(&self.entries[..]) >= self.memory_bytes {
            self.write_run().map_err(no_room)?;
        }
        let start = self.bytes.len();
        write(&mut self.bytes);
        let length = u32::try_from(self.bytes.len() - start)
            .map_err(|_| Problem::limit(u32::MAX as usize, "bytes in a row to sort", "read fewer signals"))?;
        self.entries.push(Entry { time, group, start: start as u32, length });
        Ok(())
    }

    /// The records by group and then by time. Equal ones keep their order.
    pub(crate) fn sorted(mut self) -> Result<Sorted, Problem> {
        if self.file.is_some() {
            self.write_run().map_err(no_room)?;
        }
        let Some(file) = self.file.take().map(Arc::new) else {
            self.sort();
            return Ok(Sorted { bytes: self.bytes, entries: self.entries.into_iter(), ..Sorted::default() });
        };
        let buffer_bytes = (self.memory_bytes / self.runs.len()).clamp(4 << 10, 128 << 10);
        let mut sorted = Sorted::default();
        for (number, run) in self.runs.iter().enumerate() {
            let part = Part { file: file.clone(), position: run.start }.take(run.end - run.start);
            let mut run = BufReader::with_capacity(buffer_bytes, part);
            sorted.heads.extend(Head::read(&mut run, number).map_err(no_room)?.map(Reverse));
            sorted.runs.push(run);
        }
        Ok(sorted)
    }

    fn sort(&mut self) {
        self.entries.par_sort_by_key(|entry| (entry.group, entry.time));
    }

    fn write_run(&mut self) -> io::Result<()> {
        self.sort();
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::with_capacity(256 << 10, self.file.insert(file));
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + (self.bytes.len() + HEAD_BYTES * self.entries.len()) as u64);
        for entry in self.entries.drain(..) {
            out.write_all(&entry.group.to_ne_bytes())?;
            out.write_all(&entry.time.to_ne_bytes())?;
            out.write_all(&entry.length.to_ne_bytes())?;
            out.write_all(&self.bytes[entry.range()])?;
        }
        self.bytes.clear();
        out.flush()
    }
}

fn no_room(error: io::Error) -> Problem {
    Problem::Unsupported(format!(
        "cannot be sorted by way of a temporary file in {} ({error}); make room there, or name another \
         directory in TMPDIR",
        std::env::temp_dir().display()
    ))
}

/// Gives records in order, either from `entries` or from `runs`.
#[derive(Default)]
pub(crate) struct Sorted {
    entries: std::vec::IntoIter<Entry>,
    /// The bytes of all the entries, or of the record last read from a run.
    bytes: Vec<u8>,
    runs: Vec<Run>,
    heads: BinaryHeap<Reverse<Head>>,
}

type Run = BufReader<Take<Part>>;

/// The next record of a run. Earlier runs have the earlier records, which keeps the sort stable.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    group: u32,
    time: i64,
    run: usize,
    length: u32,
}

impl Head {
    fn read(from: &mut Run, run: usize) -> io::Result<Option<Self>> {
        fn word<const N: usize>(from: &mut Run) -> io::Result<[u8; N]> {
            let mut word = [0; N];
            from.read_exact(&mut word).map(|()| word)
        }
        if from.buffer().is_empty() && from.get_ref().limit() == 0 {
            return Ok(None);
        }
        let (group, time) = (u32::from_ne_bytes(word(from)?), i64::from_ne_bytes(word(from)?));
        Ok(Some(Self { group, time, run, length: u32::from_ne_bytes(word(from)?) }))
    }
}

impl Sorted {
    /// The next record, if it is in `group`.
    #[inline]
    pub(crate) fn next_in(&mut self, group: u32) -> Result<Option<Record<'_>>, Problem> {
        if let Some(&entry) = self.entries.as_slice().first().filter(|entry| entry.group == group) {
            self.entries.next();
            return Ok(Some(Record { time: entry.time, bytes: &self.bytes[entry.range()] }));
        }
        let Some(mut least) = self.heads.peek_mut().filter(|least| least.0.group == group) else {
            return Ok(None);
        };
        let Head { time, run, length, .. } = least.0;
        self.bytes.resize(length as usize, 0);
        self.runs[run].read_exact(&mut self.bytes).map_err(no_room)?;
        match Head::read(&mut self.runs[run], run).map_err(no_room)? {
            Some(next) => least.0 = next,
            None => _ = PeekMut::pop(least),
        }
        Ok(Some(Record { time, bytes: &self.bytes }))
    }
}

/// A place in a file that the runs take turns to read.
struct Part {
    file: Arc<File>,
    position: u64,
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        self.file.read(buffer).inspect(|&read| self.position += read as u64)
    }
}
