//! Reading a recording, whether its run ended, was killed or still goes on.

pub(super) mod slices;

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::journal::{Checksum, Journal};
use super::manifest::{self, Manifest};
use super::part::{self, CHUNK_ROWS};
use super::{ARRIVAL, Record, journal_path, part_number, part_path};
use crate::error::{Result, quote};
use crate::guard::guarded;
use crate::messages::{Decoded, Decoder, Entry, Order, Timing, What, refuse_splitting};
use crate::reader::{Events, Progress};
use crate::{Error, Options, Problem, Request, Ties};

const NO_END: &str = "The recording has no end: its run was cut short, or still goes on.";

enum Part {
    Journal(Journal),
    Parquet(Batches),
}

/// Gives a part's next batch, or none once they have matched its checksum, or else what is wrong.
type Batches = Box<dyn FnMut() -> Result<Option<RecordBatch>, String> + Send>;

/// The entries of a recording, in order.
pub struct Recording {
    directory: PathBuf,
    timing: Timing,
    ties: Option<Ties>,
    is_resumable: bool,
    /// Whether Parquet is decoded on another thread.
    reads_ahead: bool,
    /// The number of its first part, and the one after its last.
    first: u64,
    parts: u64,
    /// The number of the first part that has not been read to its end.
    done: u64,
    part: Option<Part>,
    /// The arrival of the last entry read.
    latest: i64,
    /// The bytes at the end that are no whole record.
    torn_bytes: u64,
}

impl Recording {
    /// Whether `path` is a recording's directory.
    pub fn is_at(path: &Path) -> bool {
        manifest::path(path).is_file()
    }

    /// Opens the one in `directory`.
    pub fn open(directory: &Path) -> Result<Self> {
        Self::open_with(directory, None)
    }

    /// The same, to read only these parts, which are decoded on another thread.
    pub fn open_parts(directory: &Path, parts: Range<u64>) -> Result<Self> {
        Self::open_with(directory, Some(parts))
    }

    fn open_with(directory: &Path, only: Option<Range<u64>>) -> Result<Self> {
        let open = || {
            let manifest = Manifest::read(directory)?;
            let ((timing, ties), mut parts) = (manifest.clock()?, manifest.first_part);
            for file in only.is_none().then(|| fs::read_dir(directory)).transpose()?.into_iter().flatten() {
                parts = parts.max(
                    file?.file_name().to_str().and_then(part_number).map_or(0, |last| last.saturating_add(1)),
                );
            }
            Ok(Self {
                directory: directory.into(),
                timing,
                ties,
                is_resumable: manifest.resumable,
                first: manifest.first_part,
                reads_ahead: only.is_some(),
                parts: only.as_ref().map_or(parts, |only| only.end.max(only.start)),
                done: only.as_ref().map_or(manifest.first_part, |only| only.start),
                part: None,
                latest: i64::MIN,
                torn_bytes: 0,
            })
        };
        open().map_err(|error: Error| error.within(&directory.display().to_string()))
    }

    /// The clock of its run, and its rule for ties.
    pub fn clock(&self) -> (&Timing, Option<Ties>) {
        (&self.timing, self.ties)
    }

    /// Whether its run may go on later.
    pub fn is_resumable(&self) -> bool {
        self.is_resumable
    }

    /// The numbers of its parts. They begin at 0, unless some were deleted.
    pub fn parts(&self) -> Range<u64> {
        self.first..self.parts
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
        let latest = &mut self.latest;
        let mut show = |record: Record<'_>| {
            if record.arrival < std::mem::replace(latest, record.arrival) {
                return Err(damaged(&"its times of arrival go back").into());
            }
            visit(&record.entry().ok_or_else(|| damaged(&"a row of no known kind"))?)
        };
        let part = match &mut self.part {
            Some(part) => part,
            none => {
                none.insert(open_part(directory, number, self.reads_ahead).map_err(|error| damaged(&error))?)
            }
        };
        match part {
            Part::Parquet(batches) => {
                if let Some(batch) = batches().map_err(|detail| damaged(&detail))? {
                    part::records(&batch).expect("its columns have been looked at").try_for_each(show)?;
                    return Ok(true);
                }
            }
            Part::Journal(journal) => {
                if let Some(record) = journal.next().map_err(|error| damaged(&error))? {
                    show(record)?;
                    return Ok(true);
                }
                self.torn_bytes = journal.torn_bytes();
                if self.torn_bytes > 0 && number + 1 < self.parts {
                    return Err(damaged(&"it ends in the middle of a record").into());
                }
            }
        }
        (self.part, self.done) = (None, self.done + 1);
        Ok(true)
    }

    /// Decodes it as its run did, for whatever `request` now asks.
    pub(crate) fn events(
        mut self,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let decoder = self.decoder(options, request)?;
        let (progress, mut has_stopped) = (progress.clone(), false);
        progress.expect(self.parts - self.first);
        Ok(Decoded::new(decoder, ARRIVAL, move |decoder| {
            let done = self.done;
            let more = self.read(|entry| {
                has_stopped = entry.what == What::Stop;
                decoder.push(entry).map(drop)
            })?;
            progress.advance(self.done - done);
            if !more && !has_stopped {
                decoder.warn(NO_END.into());
            }
            if !more && self.torn_bytes > 0 {
                let bytes = self.torn_bytes;
                decoder.warn(format!("Its last {bytes} bytes are no whole entry, and were left out."));
            }
            Ok(more)
        }))
    }

    fn decoder(&self, options: &Options, request: &Request) -> Result<Decoder> {
        refuse_splitting(options)?;
        let (field, unit) = match &self.timing {
            Timing::Arrival => (None, None),
            Timing::Payload { field, unit, .. } => (Some(field), *unit),
        };
        let order = if options.include_late && field.is_some() { Order::WithLate } else { Order::AsGiven };
        let mut decoder = Decoder::in_order(request, self.timing.clone(), order);
        decoder.ties(options.ties.or(self.ties));
        decoder.let_keys_rest();
        if self.is_resumable {
            decoder.warn(
                "Its run can be resumed, but is taken here to have ended where the recording does.".into(),
            );
        }
        if self.first > 0 {
            decoder.lacks_start = true;
            decoder.warn("Its start was deleted by --retain, and only what is left was read.".into());
        }
        let clock = field.map_or(ARRIVAL.to_owned(), |field| format!("the field {}", quote(field)));
        let keeps_clock = format!("a recording keeps its own clock, which here is {clock}");
        let is_in_order = "a recording is in order of time; --include-late adds its late messages";
        let flags = [
            ("--time", options.time.is_some() && options.time.as_ref() != field, &*keeps_clock),
            ("--time-unit", options.time_unit.is_some() && options.time_unit != unit, &keeps_clock),
            ("--time-format", options.time_format.is_some(), &keeps_clock),
            ("--time-zone", options.time_zone.is_some(), &keeps_clock),
            ("--sort", options.sort, is_in_order),
            ("--missing", !options.missing.is_empty(), "it is for tables"),
            (
                "--include-late",
                options.include_late && field.is_none(),
                "no message is late by the clock of arrival",
            ),
        ];
        for (flag, _, reason) in flags.into_iter().filter(|flag| flag.1) {
            decoder.warn(format!("{flag} does not apply, and was not used: {reason}."));
        }
        Ok(decoder)
    }
}

/// The journal is tried first, since a part that is being folded loses it last.
fn open_part(directory: &Path, number: u64, reads_ahead: bool) -> std::io::Result<Part> {
    if let Ok(file) = File::open(journal_path(directory, number)) {
        return Journal::new(file).map(Part::Journal);
    }
    let file = File::open(part_path(directory, number))?;
    let open = || {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        let mut metadata = builder.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let stated = metadata.find(|pair| pair.key == Checksum::KEY).and_then(|pair| pair.value.clone());
        builder.with_batch_size(CHUNK_ROWS).build().map(|reader| (reader, stated))
    };
    let (mut reader, stated) =
        guarded("Parquet", open).map_err(|problem| std::io::Error::other(detail(problem)))?;
    let mut checksum = Checksum::default();
    let batches: Batches = Box::new(move || {
        let batch = guarded("Parquet", || reader.next().transpose()).map_err(detail)?;
        match &batch {
            Some(batch) => {
                part::records(batch).ok_or("a column is missing")?.for_each(|record| checksum.add(&record))
            }
            // A part of version 1 states none.
            None if stated.as_ref().is_some_and(|stated| *stated != checksum.text()) => {
                return Err("its rows do not match their checksum".into());
            }
            None => {}
        }
        Ok(batch)
    });
    Ok(Part::Parquet(if reads_ahead { ahead(batches)? } else { batches }))
}

/// The same batches, from a thread that keeps a few ready.
fn ahead(mut batches: Batches) -> std::io::Result<Batches> {
    let (ready, taken) = std::sync::mpsc::sync_channel(4);
    std::thread::Builder::new().spawn(move || {
        loop {
            let next = batches();
            let is_last = !matches!(next, Ok(Some(_)));
            if ready.send(next).is_err() || is_last {
                break;
            }
        }
    })?;
    Ok(Box::new(move || taken.recv().unwrap_or_else(|_| Err("its reader has failed".into()))))
}

fn detail(problem: Problem) -> String {
    if let Problem::Damaged { detail, .. } = problem { detail } else { problem.to_string() }
}
