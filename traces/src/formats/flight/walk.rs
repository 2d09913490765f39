//! From one message of a file to the next, and past damage.

use std::io::{self, Read};
use std::ops::Range;

use super::Gather;
use crate::Problem;
use crate::error::Result;
use crate::input::Handle;

/// The bytes that are read at a time. Any message fits.
const WINDOW_BYTES: usize = 128 << 10;
/// The bytes of a message that tell its length, and whether it is a landmark.
const HEAD_BYTES: usize = 512;
/// Storage is written in blocks of a multiple of this, so a crash cuts a file at one.
const BLOCK_BYTES: u64 = 512;

/// What a parser makes of a message.
#[derive(PartialEq, Eq)]
pub(crate) enum Verdict {
    Sound,
    /// It may be of a kind from a later version, and may be the start of damage.
    Unknown,
    Damaged,
}

/// The messages of one format.
pub(crate) trait Parser {
    const FORMAT: &'static str;
    /// Up to so many bytes at the end that are no message are a message cut short, or padding.
    const SLACK: u64;

    /// The whole length of the message that `bytes` begin with, if they begin with one.
    fn length(&self, bytes: &[u8]) -> Option<usize>;

    /// Whether `bytes` begin with what can hardly be anything but a message.
    fn is_landmark(&self, bytes: &[u8]) -> bool;

    /// Whether enough is known of the log to go on after damage.
    fn can_resume(&self) -> bool;

    /// Takes in the message at `offset`.
    fn read(&mut self, message: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<Verdict>;
}

/// The part of a file that is in memory.
struct Window<'a> {
    file: &'a Handle,
    bytes: Vec<u8>,
    start: u64,
    /// Nothing from here on is shown.
    end: u64,
}

impl Window<'_> {
    /// The bytes from `offset` on: at least `wanted` of them, or all that there are.
    #[inline]
    fn at(&mut self, offset: u64, wanted: usize) -> io::Result<&[u8]> {
        let held = self.start + self.bytes.len() as u64;
        if offset < self.start || (offset + wanted as u64).min(self.end) > held {
            self.start = offset;
            self.bytes.resize((self.end - offset).min(WINDOW_BYTES as u64) as usize, 0);
            self.file.at(offset).read_exact(&mut self.bytes)?;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }

    /// Where the zeros or ones begin with which unwritten storage fills the end.
    fn written(&mut self, start: u64) -> io::Result<u64> {
        let (mut end, mut fill) = (self.end, None);
        while end > start {
            let from = end.saturating_sub(WINDOW_BYTES as u64).max(start);
            let bytes = &self.at(from, WINDOW_BYTES)?[..(end - from) as usize];
            let fill = *fill.get_or_insert(if bytes.ends_with(&[0xff]) { 0xff } else { 0 });
            if let Some(last) = bytes.iter().rposition(|&byte| byte != fill) {
                return Ok(from + last as u64 + 1);
            }
            end = from;
        }
        Ok(start)
    }

    /// The first of `offsets` with a landmark that is followed by a message or the end.
    fn landmark<P: Parser>(&mut self, parser: &P, offsets: Range<u64>) -> io::Result<Option<u64>> {
        for offset in offsets.clone() {
            let head = self.at(offset, HEAD_BYTES)?;
            let Some(length) = parser.is_landmark(head).then(|| parser.length(head)).flatten() else {
                continue;
            };
            let next = self.at(offset, length + HEAD_BYTES)?.get(length..);
            if next.is_some_and(|next| offset + length as u64 >= offsets.end || parser.length(next).is_some())
            {
                return Ok(Some(offset));
            }
        }
        Ok(None)
    }
}

/// Shows `gather` the messages that fill `range` of `file`, and whatever lies between them.
pub(crate) fn walk<P: Parser>(
    parser: &mut P,
    file: &Handle,
    range: Range<u64>,
    gather: &mut Gather<'_>,
) -> Result<()> {
    let mut window = Window { file, bytes: Vec::new(), start: range.start, end: range.end };
    let written = window.written(range.start)?;
    // The latest message, unless damage has come since.
    let (mut offset, mut previous) = (range.start, None);
    while offset < written {
        let head = window.at(offset, HEAD_BYTES)?;
        let length = parser.length(head);
        let message = match length {
            Some(length) if length <= head.len() => Some(&head[..length]),
            Some(length) => window.at(offset, length)?.get(..length),
            None => None,
        };
        if let Some(message) = message {
            let verdict = parser.read(message, offset, gather)?;
            if verdict == Verdict::Sound {
                previous = Some(offset);
            }
            if verdict != Verdict::Damaged {
                offset += message.len() as u64;
                continue;
            }
        }
        let resume = window.landmark(parser, offset + 1..written)?;
        let is_unfinished = length.is_some_and(|length| offset + length as u64 > written);
        if resume.is_none() && (is_unfinished || written - offset <= P::SLACK) {
            break;
        }
        if !parser.can_resume() {
            Err(Problem::damaged(P::FORMAT, format!("at byte {offset}, among the definitions")))?;
        }
        // Damage seldom begins just where a message does.
        if let Some(previous) = previous.take() {
            gather.take_back(previous);
        }
        gather.damage(offset..resume.unwrap_or(range.end));
        offset = resume.unwrap_or(range.end);
    }
    if offset < range.end {
        // The last message may have been written only in part.
        if let Some(previous) = previous.filter(|_| gather.relies_on(written..offset)) {
            gather.take_back(previous);
            if written.next_multiple_of(BLOCK_BYTES) >= offset {
                gather.damage(written..range.end);
            }
            offset = previous;
        }
        gather.warn(format!(
            "The log was cut short: the {} bytes from byte {offset} on hold no whole message, and were left out.",
            range.end - offset
        ));
    }
    Ok(())
}
