//! Records one after another, each a fixed header and then its broker, topic and payload.
//!
//! The header is little-endian: arrival and time (`i64`), kind and flags (`u8`), and the three
//! lengths (`u32`). A last record that is cut short was never committed, and is no error.
//! Nor are the zeros with which a power cut may leave a file filled.

use std::fs::File;
use std::io::{self, BufReader, Read};

use crc32fast::Hasher;

use super::Record;

const HEADER_BYTES: usize = 30;
const HAS_TIME: u8 = 1;
const RETAINED: u8 = 2;
const LATE: u8 = 4;

pub(super) fn encode(record: &Record<'_>, bytes: &mut Vec<u8>) {
    let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
    let flags =
        flag(record.time.is_some(), HAS_TIME) | flag(record.retained, RETAINED) | flag(record.late, LATE);
    let parts = [record.broker.as_bytes(), record.topic.as_bytes(), record.payload];
    bytes.extend(record.arrival.to_le_bytes());
    bytes.extend(record.time.unwrap_or(0).to_le_bytes());
    bytes.extend([record.kind, flags]);
    for part in parts {
        bytes.extend(u32::try_from(part.len()).expect("no broker carries 4 GiB in a message").to_le_bytes());
    }
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
}

/// A checksum of records, which is that of their journal. Parquet's own are not written.
#[derive(Default)]
pub(super) struct Checksum {
    crc: Hasher,
    bytes: u64,
    /// The latest records, which have yet to be summed. That is much quicker for many bytes at a time.
    pending: Vec<u8>,
}

impl Checksum {
    /// Its key among a Parquet part's metadata.
    pub(super) const KEY: &str = "tracegate.crc32";

    pub(super) fn add(&mut self, record: &Record<'_>) {
        encode(record, &mut self.pending);
        if self.pending.len() >= 1 << 14 {
            self.sum_up();
        }
    }

    fn sum_up(&mut self) {
        self.crc.update(&self.pending);
        self.bytes += self.pending.len() as u64;
        self.pending.clear();
    }

    pub(super) fn text(&mut self) -> String {
        self.partial().text()
    }

    pub(super) fn partial(&mut self) -> Partial {
        self.sum_up();
        Partial { sum: self.crc.clone().finalize(), bytes: self.bytes }
    }
}

/// The checksum of some records, to which that of the next ones can be appended.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Partial {
    sum: u32,
    bytes: u64,
}

impl Partial {
    pub(super) fn append(&mut self, later: Self) {
        let [mut both, rest] = [*self, later].map(|it| Hasher::new_with_initial_len(it.sum, it.bytes));
        both.combine(&rest);
        *self = Self { sum: both.finalize(), bytes: self.bytes + later.bytes };
    }

    pub(super) fn text(self) -> String {
        format!("{:08x}", self.sum)
    }
}

pub(super) struct Journal {
    file: BufReader<File>,
    /// The bytes not yet read, of those that it had when it was opened.
    left: u64,
    has_records: bool,
    body: Vec<u8>,
}

impl Journal {
    pub(super) fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            left: file.metadata()?.len(),
            file: BufReader::with_capacity(1 << 16, file),
            has_records: false,
            body: Vec::new(),
        })
    }

    /// The bytes after its last whole record, once [`Self::next`] has given `None`.
    pub(super) fn torn_bytes(&self) -> u64 {
        self.left
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Record<'_>>> {
        if self.left < HEADER_BYTES as u64 {
            return Ok(None);
        }
        let mut header = [0; HEADER_BYTES];
        self.file.read_exact(&mut header)?;
        let instant = |at: usize| i64::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
        let lengths =
            [18, 22, 26].map(|at| u32::from_le_bytes(std::array::from_fn(|byte| header[at + byte])) as usize);
        let body: u64 = lengths.iter().map(|&length| length as u64).sum();
        let left = self.left.checked_sub(HEADER_BYTES as u64 + body);
        // A start may have nothing but zeros, and is always first.
        let is_blank = std::mem::replace(&mut self.has_records, true) && header == [0; HEADER_BYTES];
        let Some(left) = left.filter(|_| !is_blank) else { return Ok(None) };
        self.left = left;
        self.body.resize(body as usize, 0);
        self.file.read_exact(&mut self.body)?;
        let (broker, rest) = self.body.split_at(lengths[0]);
        let (topic, payload) = rest.split_at(lengths[1]);
        let text = |bytes| str::from_utf8(bytes).map_err(io::Error::other);
        let has = |flag: u8| header[17] & flag != 0;
        Ok(Some(Record {
            arrival: instant(0),
            time: has(HAS_TIME).then(|| instant(8)),
            kind: header[16],
            broker: text(broker)?,
            topic: text(topic)?,
            payload,
            retained: has(RETAINED),
            late: has(LATE),
        }))
    }
}
