//! Short byte strings, put in a stable order of time in flat memory.
//!
//! They are sorted a run at a time, and the runs go to a temporary file. A log is nearly in order,
//! so the merge seldom has more than two runs open.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// The bytes in one run, about.
const RUN_BYTES: usize = if cfg!(test) { 1 << 10 } else { 2 << 20 };
/// The bytes of a run that are read back at a time.
const READ_BYTES: usize = if cfg!(test) { 50 } else { 32 << 10 };
/// A record starts with its time, its tag and the length of the rest.
const HEAD: usize = 16;

fn time_of(record: &[u8]) -> i64 {
    i64::from_le_bytes(*record.first_chunk().expect("a record has a head"))
}

fn word(record: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(*record[at..].first_chunk().expect("a record has a head"))
}

fn length_of(record: &[u8]) -> usize {
    HEAD + word(record, 12) as usize
}

#[derive(Default)]
pub(super) struct Spool {
    /// The records of the open run, end to end.
    bytes: Vec<u8>,
    /// The time and the start of each.
    index: Vec<(i64, usize)>,
    /// How many of them came before the latest [`Spool::settle`].
    settled: usize,
    file: Option<File>,
    runs: Vec<Run>,
    heap: BinaryHeap<Reverse<(i64, usize)>>,
}

/// Sorted records: some in memory from `at` on, and the `rest` in the file.
struct Run {
    bytes: Vec<u8>,
    at: usize,
    rest: Range<u64>,
}

impl Spool {
    #[inline]
    pub(super) fn push(&mut self, time: i64, tag: u32, bytes: &[u8]) {
        let mut head = [0; HEAD];
        head[..8].copy_from_slice(&time.to_le_bytes());
        head[8..12].copy_from_slice(&tag.to_le_bytes());
        head[12..].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        self.index.push((time, self.bytes.len()));
        self.bytes.extend_from_slice(&head);
        self.bytes.extend_from_slice(bytes);
    }

    /// Makes final what has been pushed.
    #[inline]
    pub(super) fn settle(&mut self) -> io::Result<()> {
        if self.bytes.len() >= RUN_BYTES {
            self.spill()?;
        }
        self.settled = self.index.len();
        Ok(())
    }

    /// Removes what is not final.
    pub(super) fn take_back(&mut self) {
        if let Some(&(_, start)) = self.index.get(self.settled) {
            self.bytes.truncate(start);
            self.index.truncate(self.settled);
        }
    }

    /// Sorts the open run, and enters it in the merge.
    fn close_run(&mut self) {
        if !self.index.is_sorted_by_key(|&(time, _)| time) {
            self.index.sort_by_key(|&(time, _)| time);
            let mut sorted = Vec::with_capacity(self.bytes.capacity());
            for record in self.index.iter().map(|&(_, start)| &self.bytes[start..]) {
                sorted.extend_from_slice(&record[..length_of(record)]);
            }
            self.bytes = sorted;
        }
        self.heap.extend(self.index.first().map(|&(time, _)| Reverse((time, self.runs.len()))));
        self.index.clear();
    }

    fn spill(&mut self) -> io::Result<()> {
        self.close_run();
        let mut write = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            file.write_all(&self.bytes)
        };
        write().map_err(|error| {
            io::Error::other(format!(
                "its samples need a temporary file ({error}); set TMPDIR to a folder with room"
            ))
        })?;
        let start = self.runs.last().map_or(0, |run| run.rest.end);
        self.runs.push(Run { bytes: Vec::new(), at: 0, rest: start..start + self.bytes.len() as u64 });
        self.bytes.clear();
        Ok(())
    }

    pub(super) fn sorted(mut self) -> Sorted {
        self.close_run();
        self.runs.push(Run { bytes: self.bytes, at: 0, rest: 0..0 });
        Sorted { file: self.file, runs: self.runs, heap: self.heap }
    }
}

pub(super) struct Sorted {
    file: Option<File>,
    runs: Vec<Run>,
    /// The time of the next record of each run that has one, and the run's number.
    heap: BinaryHeap<Reverse<(i64, usize)>>,
}

impl Sorted {
    /// Shows `take` the time, the tag and the bytes of each next record, until it declines one.
    /// Says whether any are left.
    pub(super) fn drain(&mut self, mut take: impl FnMut(i64, u32, &[u8]) -> bool) -> io::Result<bool> {
        while let Some(Reverse((_, number))) = self.heap.pop() {
            let (run, rival) = (&mut self.runs[number], self.heap.peek().map(|rival| rival.0));
            while let Some(record) = run.peek(self.file.as_ref())? {
                let (time, length) = (time_of(record), record.len());
                let has_turn = rival.is_none_or(|rival| (time, number) < rival);
                if has_turn && take(time, word(record, 8), &record[HEAD..]) {
                    run.at += length;
                    continue;
                }
                self.heap.push(Reverse((time, number)));
                if has_turn {
                    return Ok(true);
                }
                break;
            }
        }
        Ok(false)
    }
}

impl Run {
    #[inline]
    fn peek(&mut self, file: Option<&File>) -> io::Result<Option<&[u8]>> {
        loop {
            let held = &self.bytes[self.at..];
            if held.len() >= HEAD && held.len() >= length_of(held) {
                return Ok(Some(&self.bytes[self.at..][..length_of(&self.bytes[self.at..])]));
            }
            let Some(mut file) = file.filter(|_| !self.rest.is_empty()) else {
                (self.bytes, self.at) = (Vec::new(), 0);
                return Ok(None);
            };
            self.bytes.drain(..std::mem::take(&mut self.at));
            let (held, more) = (self.bytes.len(), (self.rest.end - self.rest.start).min(READ_BYTES as u64));
            self.bytes.resize(held + more as usize, 0);
            file.seek(SeekFrom::Start(self.rest.start))?;
            file.read_exact(&mut self.bytes[held..])?;
            self.rest.start += more;
        }
    }
}
