//! A fleet's recording, read in slices of rows.

use std::collections::VecDeque;
use std::fs::File;
use std::task::Poll;

use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use serde::{Deserialize, Serialize};

use super::{NO_END, Recording};
use crate::error::Result;
use crate::guard::guarded;
use crate::messages::{Decoder, Parsed, Parser, What, Writer};
use crate::recording::journal::{Checksum, Partial};
use crate::recording::part::{self, CHUNK_ROWS};
use crate::recording::{ARRIVAL, journal_path, part_path};
use crate::slices::{Assembly, Cut, Extent, Notes, Piece, Reading, Slice, unsliceable};
use crate::{Event, Options, Request};

/// What one share has of a slice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SliceNotes {
    start: u64,
    parsed: Parsed,
    /// Of its rows in each part, by the part's number.
    checksums: Vec<(usize, Partial)>,
    ends_with_stop: bool,
}

struct Sliced {
    recording: Recording,
    /// Its edges are those of the parts, in rows.
    extent: Extent,
    /// What each part states, from version 2 on.
    checksums: Vec<Option<String>>,
    options: Options,
    request: Request,
}

/// A slice as far as it has been read.
struct Read {
    /// The rows that no part has been opened for.
    left: std::ops::Range<u64>,
    part: Option<(usize, ParquetRecordBatchReader, Checksum)>,
    parser: Parser,
    notes: SliceNotes,
}

impl Recording {
    /// `None` unless it is a fleet's on the clock of arrival, and all its journals have been folded.
    pub(crate) fn cut(self, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
        self.decoder(options, request).ok().filter(|it| it.allows_shares() && self.first == 0)?;
        let (mut edges, mut checksums) = (vec![0u64], Vec::new());
        for number in 0..self.parts as usize {
            let builder = self.folded(number)?;
            let metadata = builder.metadata().file_metadata();
            let rows = u64::try_from(metadata.num_rows()).ok()?;
            let in_groups = builder.metadata().row_groups().iter().map(|group| i128::from(group.num_rows()));
            (in_groups.sum::<i128>() == rows.into() && rows <= u32::MAX.into()).then_some(())?;
            edges.push(edges[number] + rows);
            let stated =
                metadata.key_value_metadata().into_iter().flatten().find(|it| it.key == Checksum::KEY);
            checksums.push(stated.and_then(|pair| pair.value.clone()));
        }
        (edges.last() > Some(&0)).then_some(())?;
        let extent = Extent::new(edges, 1, 1);
        Some(Box::new(Sliced {
            recording: self,
            extent,
            checksums,
            options: options.clone(),
            request: request.clone(),
        }))
    }

    fn folded(&self, number: usize) -> Option<ParquetRecordBatchReaderBuilder<File>> {
        (!journal_path(&self.directory, number as u64).exists()).then_some(())?;
        let file = File::open(part_path(&self.directory, number as u64)).ok()?;
        guarded("Parquet", || ParquetRecordBatchReaderBuilder::try_new(file)).ok()
    }
}

impl Sliced {
    fn decoder(&self) -> Decoder {
        self.recording.decoder(&self.options, &self.request).expect("one was made when it was opened")
    }

    /// Reads a little more, and says whether more may follow.
    fn more(&self, Read { left, part, parser, notes }: &mut Read) -> Option<bool> {
        let Some((number, batches, checksum)) = part else {
            if left.is_empty() {
                return Some(false);
            }
            let edges = &self.extent.edges;
            let number = edges.partition_point(|&edge| edge <= left.start) - 1;
            let (start, end) = (left.start, left.end.min(edges[number + 1]));
            let mut builder = self.recording.folded(number)?.with_offset((start - edges[number]) as usize);
            if end < edges[number + 1] {
                builder = builder.with_limit((end - start) as usize);
            }
            let batches = guarded("Parquet", || builder.with_batch_size(CHUNK_ROWS).build()).ok()?;
            (*part, left.start) = (Some((number, batches, Checksum::default())), end);
            return Some(true);
        };
        let Some(batch) = guarded("Parquet", || batches.next().transpose()).ok()? else {
            notes.checksums.push((*number, checksum.partial()));
            *part = None;
            return Some(true);
        };
        for record in part::records(&batch)? {
            checksum.add(&record);
            let entry = record.entry()?;
            notes.ends_with_stop = entry.what == What::Stop;
            parser.push(&entry)?;
        }
        Some(true)
    }
}

impl Cut for Sliced {
    fn extent(&self) -> &Extent {
        &self.extent
    }

    /// It is divided by key, and never in time.
    fn step(&self) -> i64 {
        0
    }

    fn has_keys(&self) -> bool {
        true
    }

    fn read(&mut self, slice: Slice, shares: usize) -> Reading<'_> {
        let notes = SliceNotes { start: slice.start, ..SliceNotes::default() };
        let parser = Parser::new(self.decoder(), shares);
        let mut read = Read { left: slice.start..slice.end, part: None, parser, notes };
        Box::new(move || match self.more(&mut read) {
            None => Poll::Ready(None),
            Some(true) => Poll::Pending,
            Some(false) => {
                let notes = |parsed| Notes::Recording(Box::new(SliceNotes { parsed, ..read.notes.clone() }));
                let piece = |parsed| Piece { notes: notes(parsed), ..Piece::default() };
                Poll::Ready(Some(read.parser.finish().into_iter().map(piece).collect()))
            }
        })
    }

    fn assembly(self: Box<Self>, shares: usize) -> Box<dyn Assembly> {
        Box::new(Share {
            decoder: self.decoder(),
            checksums: self.checksums.into_iter().map(|stated| (stated, Partial::default())).collect(),
            waiting: VecDeque::new(),
            ranks: Vec::new(),
            has_stopped: false,
            owes_ends: false,
            shares,
        })
    }
}

/// The traces of some of the keys.
struct Share {
    decoder: Decoder,
    shares: usize,
    /// By part: the one that it states, and that of its rows so far.
    checksums: Vec<(Option<String>, Partial)>,
    /// Each after the start of its slice.
    waiting: VecDeque<(u64, Writer)>,
    ranks: Vec<(u64, u64)>,
    has_stopped: bool,
    owes_ends: bool,
}

impl Assembly for Share {
    fn push(&mut self, piece: Piece) -> Result<()> {
        let Notes::Recording(slice) = piece.notes else { unreachable!("a recording's pieces are its own") };
        if !slice.checksums.is_empty() {
            self.has_stopped = slice.ends_with_stop;
        }
        for (part, later) in slice.checksums {
            self.checksums.get_mut(part).ok_or_else(unsliceable)?.1.append(later);
        }
        self.waiting.push_back((slice.start, Writer::new(slice.parsed, self.shares)));
        Ok(())
    }

    fn close(&mut self) {
        self.owes_ends = true;
    }

    fn next(&mut self) -> Result<Option<Event>> {
        while let Some((start, writer)) = self.waiting.front_mut()
            && !writer.write(&mut self.decoder, |place| self.ranks.push((*start, place)))?
        {
            self.waiting.pop_front();
        }
        if self.waiting.is_empty() && std::mem::take(&mut self.owes_ends) {
            if self
                .checksums
                .iter()
                .any(|(stated, found)| stated.as_ref().is_some_and(|it| *it != found.text()))
            {
                return Err(unsliceable());
            }
            if !self.has_stopped {
                self.decoder.warn(NO_END.into());
            }
            self.decoder.end_share(ARRIVAL)?;
        }
        Ok(self.decoder.next_event())
    }

    fn rank(&self, trace: usize) -> (u64, u64) {
        self.ranks[trace]
    }
}
