//! Reading a recording, whether its run ended, was killed or still goes on.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::journal::Journal;
use super::part::{self, CHUNK_ROWS};
use super::{ARRIVAL, Record, journal_path, manifest, part_number, part_path};
use crate::error::Result;
use crate::messages::{Decoded, Decoder, Entry, Timing, What};
use crate::reader::{Events, Progress};
use crate::{Error, Problem, Request};

enum Part {
    Journal(Journal),
    Parquet(ParquetRecordBatchReader),
}

/// The entries of a recording, in order.
pub struct Recording {
    directory: PathBuf,
    timing: Timing,
    parts: u64,
    /// How many parts have been read to their ends.
    done: u64,
    part: Option<Part>,
}

impl Recording {
    /// Whether `path` is a recording's directory.
    pub(crate) fn is_at(path: &Path) -> bool {
        manifest::path(path).is_file()
    }

    /// Opens the one in `directory`.
    pub fn open(directory: &Path) -> Result<Self> {
        let open = || {
            let (timing, mut parts) = (manifest::read(directory)?, 0);
            for file in fs::read_dir(directory)? {
                parts = parts.max(
                    file?.file_name().to_str().and_then(part_number).map_or(0, |last| last.saturating_add(1)),
                );
            }
            Ok(Self { directory: directory.into(), timing, parts, done: 0, part: None })
        };
        open().map_err(|error: Error| error.within(&directory.display().to_string()))
    }

    /// Shows `visit` some more entries, and says whether any may follow.
    pub fn read<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&Entry<'_>) -> Result<(), E>,
    ) -> Result<bool, E> {
        if self.done == self.parts {
            return Ok(false);
        }
        let (directory, number) = (&self.directory, self.done);
        let damaged = |detail: &dyn std::fmt::Display| {
            let problem = Problem::damaged("as a recording", format!("part {number}: {detail}"));
            Error::from(problem).within(&directory.display().to_string())
        };
        let mut show =
            |record: Record<'_>| visit(&record.entry().ok_or_else(|| damaged(&"a row of no known kind"))?);
        let part = match &mut self.part {
            Some(part) => part,
            none => none.insert(open_part(directory, number).map_err(|error| damaged(&error))?),
        };
        match part {
            Part::Parquet(batches) => {
                if let Some(batch) = batches.next() {
                    let batch = batch.map_err(|error| damaged(&error))?;
                    part::records(&batch)
                        .ok_or_else(|| damaged(&"a column is missing"))?
                        .try_for_each(show)?;
                    return Ok(true);
                }
            }
            Part::Journal(journal) => {
                if let Some(record) = journal.next().map_err(|error| damaged(&error))? {
                    show(record)?;
                    return Ok(true);
                }
                if journal.is_torn() && number + 1 < self.parts {
                    return Err(damaged(&"it ends in the middle of a record").into());
                }
            }
        }
        (self.part, self.done) = (None, self.done + 1);
        Ok(true)
    }

    /// Decodes it as its run did, for whatever `request` now asks.
    pub(crate) fn events(mut self, request: &Request, progress: &Progress) -> Events {
        let (progress, mut has_stopped) = (progress.clone(), false);
        progress.expect(self.parts);
        Decoded::new(Decoder::new(request, self.timing.clone()), ARRIVAL, move |decoder| {
            let done = self.done;
            let more = self.read(|entry| {
                has_stopped = entry.what == What::Stop;
                decoder.push(entry).map(drop)
            })?;
            progress.advance(self.done - done);
            if !more && !has_stopped {
                decoder.warn("The recording has no end: its run was cut short, or still goes on.".into());
            }
            Ok(more)
        })
    }
}

/// The journal is tried first, since a part that is being folded loses it last.
fn open_part(directory: &Path, number: u64) -> std::io::Result<Part> {
    if let Ok(file) = File::open(journal_path(directory, number)) {
        return Journal::new(file).map(Part::Journal);
    }
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(part_path(directory, number))?)?;
    Ok(Part::Parquet(builder.with_batch_size(CHUNK_ROWS).build()?))
}
