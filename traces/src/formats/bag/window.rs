//! A file's bytes by their offsets, so that what is not wanted is never read.

use std::io::{self, Read};

use crate::input::Handle;

/// What is read after a jump. It doubles for as long as reading goes straight on.
const LEAST_BYTES: usize = 4 << 10;
const MOST_BYTES: usize = 128 << 10;
/// A step over no more than this is not a jump.
const STEP_BYTES: u64 = 16 << 10;
/// So many zeros at the end of a file are room that a crash left unwritten.
const UNWRITTEN_BYTES: u64 = 512;

pub(crate) struct Window {
    file: Option<Handle>,
    pub(crate) size: u64,
    /// `bytes[..filled]` is the file from `start` on.
    bytes: Vec<u8>,
    start: u64,
    filled: usize,
}

impl Window {
    pub(crate) fn on(file: Handle) -> Self {
        Self { size: file.size, file: Some(file), bytes: Vec::new(), start: 0, filled: 0 }
    }

    /// Another on the same file.
    pub(crate) fn copy(&self) -> Option<Self> {
        self.file.clone().map(Self::on)
    }

    /// A window on bytes that are all in memory.
    pub(crate) fn of(bytes: Vec<u8>) -> Self {
        Self { file: None, size: bytes.len() as u64, filled: bytes.len(), bytes, start: 0 }
    }

    /// `length` bytes from `at`, which the caller has found to be within the file.
    #[inline]
    pub(crate) fn get(&mut self, at: u64, length: usize) -> io::Result<&[u8]> {
        if at < self.start || at.saturating_add(length as u64) > self.start + self.filled as u64 {
            self.slide(at, length)?;
        }
        Ok(&self.bytes[(at - self.start) as usize..][..length])
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self, at: u64) -> io::Result<[u8; N]> {
        Ok(*self.get(at, N)?.first_chunk().expect("as many as were asked for"))
    }

    #[cold]
    fn slide(&mut self, at: u64, length: usize) -> io::Result<()> {
        let rest = self.size.checked_sub(at).filter(|&rest| rest >= length as u64);
        let (file, rest) = self.file.as_ref().zip(rest).ok_or(io::ErrorKind::UnexpectedEof)?;
        let goes_on = (self.start..self.start + self.filled as u64 + STEP_BYTES).contains(&at);
        let ahead = if goes_on { (2 * self.filled).clamp(LEAST_BYTES, MOST_BYTES) } else { LEAST_BYTES };
        let wanted = rest.min(ahead.max(length) as u64) as usize;
        self.bytes.resize(self.bytes.len().max(wanted), 0);
        (self.start, self.filled) = (at, 0);
        file.at(at).read_exact(&mut self.bytes[..wanted])?;
        self.filled = wanted;
        Ok(())
    }

    /// Where the written bytes of an unfinished file end.
    pub(crate) fn written(&mut self) -> io::Result<u64> {
        let mut end = self.size;
        while end > 0 {
            let from = end.saturating_sub(LEAST_BYTES as u64);
            if let Some(last) = self.get(from, (end - from) as usize)?.iter().rposition(|&byte| byte != 0) {
                end = from + last as u64 + 1;
                break;
            }
            end = from;
        }
        Ok(if self.size - end >= UNWRITTEN_BYTES { end } else { self.size })
    }

    /// The CRC-32 of the bytes from `at` to `end`.
    pub(crate) fn checksum(&mut self, mut at: u64, end: u64) -> io::Result<u32> {
        let mut crc = crc32fast::Hasher::new();
        while at < end {
            let length = (end - at).min(MOST_BYTES as u64);
            crc.update(self.get(at, length as usize)?);
            at += length;
        }
        Ok(crc.finalize())
    }
}
