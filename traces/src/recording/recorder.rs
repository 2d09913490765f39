//! Writing a recording.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use super::{Directory, Record, journal, journal_path, part};
use crate::Ties;
use crate::messages::{Entry, Receipt, Timing};

/// A journal is folded when it has this many bytes, or covers this many nanoseconds.
const PART_BYTES: usize = 32 << 20;
const PART_NANOS: i64 = 600_000_000_000;

/// The journals that may wait to be folded before the run waits too.
const UNFOLDED: usize = 64;

/// A recording could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The directory holds something already.
    #[error("{} is not empty, and a recording never overwrites; name a new directory", .0.display())]
    Occupied(PathBuf),
    /// Another process is writing to it.
    #[error("another tracegate is recording to {}; stop it, or name another directory", .0.display())]
    Busy(PathBuf),
    /// The disk refused. What was committed before can still be read.
    #[error("cannot record to {}: {}; check the path and the free space", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

/// A recording that is being made.
pub struct Recorder {
    directory: Directory,
    /// Whether it took the directory for itself alone.
    is_owner: bool,
    journal: File,
    number: u64,
    /// The journal's size, its first arrival and its latest.
    bytes: usize,
    span: Option<(i64, i64)>,
    uncommitted: Vec<u8>,
    /// The way to the thread that folds, which ends early only if it fails.
    folder: Option<(SyncSender<u64>, JoinHandle<io::Result<()>>)>,
}

impl Recorder {
    /// Starts one in `directory`, which must be new or empty.
    pub fn create(directory: &Path, timing: &Timing) -> Result<Self, WriteError> {
        Self::create_with(directory, timing, None)
    }

    /// The same, for a run that was given `ties`.
    pub fn create_with(directory: &Path, timing: &Timing, ties: Option<Ties>) -> Result<Self, WriteError> {
        let recorder = Self::append_to(&Directory::create(directory, timing, ties)?)?;
        Ok(Self { is_owner: true, ..recorder })
    }

    /// Starts a part after those that there are.
    pub fn append_to(directory: &Directory) -> Result<Self, WriteError> {
        let (path, mut earlier) =
            (directory.path(), directory.parts().map_err(|error| directory.failed(error))?);
        let number = earlier.last().map_or(0, |last| last + 1);
        let journal =
            File::create_new(journal_path(path, number)).map_err(|error| directory.failed(error))?;
        earlier.retain(|&number| journal_path(path, number).exists());
        let (numbers, finished) = sync_channel(UNFOLDED);
        let thread = std::thread::spawn({
            let directory = directory.clone();
            move || {
                earlier
                    .into_iter()
                    .chain(finished)
                    .try_for_each(|number| part::fold(directory.path(), number))
            }
        });
        Ok(Self {
            directory: directory.clone(),
            is_owner: false,
            journal,
            number,
            bytes: 0,
            span: None,
            uncommitted: Vec::new(),
            folder: Some((numbers, thread)),
        })
    }

    /// Where it writes.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// The number of the part that is being written. Those before it are whole.
    pub fn part(&self) -> u64 {
        self.number
    }

    /// Commits, and makes all the entries so far lie in whole parts.
    pub fn end_part(&mut self) -> Result<(), WriteError> {
        let ended = self.write().and_then(|()| if self.bytes > 0 { self.rotate() } else { Ok(()) });
        ended.map_err(|error| self.directory.failed(error))
    }

    /// Adds an entry, with what the decoder made of it. It is written by the next commit.
    pub fn append(&mut self, entry: &Entry<'_>, receipt: &Receipt) {
        self.span = Some((self.span.map_or(entry.arrival, |(first, _)| first), entry.arrival));
        journal::encode(&Record::new(entry, receipt.time, receipt.late), &mut self.uncommitted);
    }

    /// Hands every entry so far to the operating system, so that it outlives this process.
    pub fn commit(&mut self) -> Result<(), WriteError> {
        let is_due =
            self.bytes >= PART_BYTES || self.span.is_some_and(|(first, last)| last - first >= PART_NANOS);
        let rotated =
            if is_due && self.bytes > 0 && !self.uncommitted.is_empty() { self.rotate() } else { Ok(()) };
        rotated.and_then(|()| self.write()).map_err(|error| self.directory.failed(error))
    }

    /// Commits, and folds all that is left.
    pub fn finish(mut self) -> Result<(), WriteError> {
        let outcome = self.write().and_then(|()| self.hand_over(self.number)).and_then(|()| self.join());
        let outcome = outcome.and_then(|()| if self.is_owner { self.directory.release() } else { Ok(()) });
        outcome.map_err(|error| self.directory.failed(error))
    }

    fn write(&mut self) -> io::Result<()> {
        self.journal.write_all(&self.uncommitted)?;
        self.bytes += self.uncommitted.len();
        self.uncommitted.clear();
        if self.folder.as_ref().is_some_and(|(_, thread)| thread.is_finished()) {
            self.join()
        } else {
            Ok(())
        }
    }

    fn rotate(&mut self) -> io::Result<()> {
        self.journal = File::create_new(journal_path(self.directory.path(), self.number + 1))?;
        (self.number, self.bytes, self.span) = (self.number + 1, 0, None);
        self.hand_over(self.number - 1)
    }

    fn hand_over(&mut self, number: u64) -> io::Result<()> {
        match &self.folder {
            Some((numbers, _)) if numbers.send(number).is_ok() => Ok(()),
            _ => self.join(),
        }
    }

    fn join(&mut self) -> io::Result<()> {
        let (numbers, thread) = self.folder.take().ok_or_else(|| io::Error::other("it has failed before"))?;
        drop(numbers);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
