//! A recording's directory, as the one process that may write to it has it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::Journal;
use super::manifest::{self, Manifest};
use super::{Recording, WriteError, journal_path, part_number, part_path};
use crate::messages::{Timing, What};
use crate::{Error, Ties};

const LOCK: &str = "_lock";

/// The right to write to a recording. It lasts until the last copy is dropped, or the process dies.
#[derive(Clone)]
pub struct Directory {
    pub(super) path: PathBuf,
    _lock: Arc<File>,
}

/// Writes a file, so that whenever the process or the power fails it is the old one or the new one.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let partial = path.with_extension("partial");
    let mut file = io::BufWriter::new(File::create(&partial)?);
    write(&mut file)?;
    file.into_inner()?.sync_all()?;
    fs::rename(partial, path)
}

impl Directory {
    fn lock(path: &Path) -> Result<Self, WriteError> {
        let failed = |error| WriteError::Io(path.into(), error);
        let file = File::create(path.join(LOCK)).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: Arc::new(file) }),
            Err(TryLockError::WouldBlock) => Err(WriteError::Busy(path.into())),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// Makes a recording with no entry at `path`, which must be new or empty.
    pub fn create(path: &Path, timing: &Timing, ties: Option<Ties>) -> Result<Self, WriteError> {
        let failed = |error| WriteError::Io(path.into(), error);
        // A process that is killed here leaves only these.
        let leftovers = [path.join(LOCK), manifest::path(path).with_extension("partial")];
        let refuse_others = || {
            let mut files = fs::create_dir_all(path).and_then(|()| fs::read_dir(path)).map_err(failed)?;
            let is_empty = files.all(|file| file.is_ok_and(|file| leftovers.contains(&file.path())));
            if is_empty { Ok(()) } else { Err(WriteError::Occupied(path.into())) }
        };
        refuse_others()?;
        let directory = Self::lock(path)?;
        refuse_others()?;
        Manifest::new(timing, ties).write(path).map_err(failed)?;
        Ok(directory)
    }

    /// Takes the recording at `path`, if there is one, and drops what a killed run left half written.
    pub fn reopen(path: &Path) -> Result<Option<Self>, WriteError> {
        if !Recording::is_at(path) {
            return Ok(None);
        }
        let directory = Self::lock(path)?;
        let trim = || {
            let last = directory.parts()?.last().map(|&last| journal_path(path, last));
            let Some(last) = last.filter(|last| last.exists()) else { return Ok(()) };
            let mut journal = Journal::new(File::open(&last)?)?;
            while journal.next()?.is_some() {}
            let file = File::options().write(true).open(last)?;
            file.set_len(file.metadata()?.len() - journal.torn_bytes())
        };
        trim().map_err(|error| directory.failed(error))?;
        Ok(Some(directory))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Says that writing to it went wrong.
    pub fn failed(&self, error: io::Error) -> WriteError {
        WriteError::Io(self.path.clone(), error)
    }

    /// The numbers of the parts that it has, in order.
    pub(super) fn parts(&self) -> io::Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for file in fs::read_dir(&self.path)? {
            numbers.extend(file?.file_name().to_str().and_then(part_number));
        }
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }

    /// The arrival of its last entry, and whether that is a stop.
    pub fn last_entry(&self) -> Result<Option<(i64, bool)>, Error> {
        for number in Recording::open(&self.path)?.parts().rev() {
            let (mut part, mut last) = (Recording::open_parts(&self.path, number..number + 1)?, None);
            while part.read(|entry| {
                last = Some((entry.arrival, entry.what == What::Stop));
                Ok::<_, Error>(())
            })? {}
            if last.is_some() {
                return Ok(last);
            }
        }
        Ok(None)
    }

    fn amend(&self, change: impl FnOnce(&mut Manifest)) -> Result<(), WriteError> {
        let mut manifest =
            Manifest::read(&self.path).map_err(|error| self.failed(io::Error::other(error)))?;
        manifest.version = manifest::LATEST;
        change(&mut manifest);
        manifest.write(&self.path).map_err(|error| self.failed(error))
    }

    /// Marks it as one whose ids may be forgotten and, if `is_resumable`, whose run may go on later.
    pub fn upgrade(&self, is_resumable: bool) -> Result<(), WriteError> {
        self.amend(|manifest| manifest.resumable |= is_resumable)
    }

    /// Deletes the parts before `first`, and says whether it did. It waits for them to be folded.
    pub fn delete_before(&self, first: u64) -> Result<bool, WriteError> {
        let mut numbers = self.parts().map_err(|error| self.failed(error))?;
        numbers.retain(|&number| number < first);
        if numbers.iter().any(|&number| journal_path(&self.path, number).exists()) {
            return Ok(false);
        }
        self.amend(|manifest| manifest.first_part = manifest.first_part.max(first))?;
        let delete = |&number| fs::remove_file(part_path(&self.path, number));
        numbers.iter().try_for_each(delete).map(|()| true).map_err(|error| self.failed(error))
    }

    /// Leaves no trace of the lock. That is only for a recording that nothing is about to resume.
    pub(super) fn release(&self) -> io::Result<()> {
        fs::remove_file(self.path.join(LOCK))
    }
}
