//! A bag's messages in order of time, whatever their order in the file.
//!
//! Every chunk states its earliest time. Those are read first, so a message waits only while an
//! earlier one may still follow. This needs no index, which a bag cut short by a crash lacks.

use std::collections::BTreeMap;
use std::io::{BufReader, ErrorKind, Read};

use mcap::records::op;

use super::records::Message;
use crate::Problem;
use crate::error::Result;
use crate::input::Handle;
use crate::limits::MAX_SORTED_BYTES;

/// Stretches of the file shorter than this are taken together.
const STRETCH_BYTES: u64 = 1 << 16;

pub(super) struct Queue {
    /// Where each stretch of the file starts, and the earliest time from there to the end.
    stretches: Vec<(u64, u64)>,
    /// By time, and then by place in the file.
    waiting: BTreeMap<(i64, u64), Message>,
    pushed: u64,
    bytes: usize,
}

impl Queue {
    pub(super) fn new(file: &Handle) -> Result<Self> {
        let (mut stretches, mut position) = (vec![(0, u64::MAX)], mcap::MAGIC.len() as u64);
        let mut bytes = BufReader::new(file.at(position));
        // An opcode, a length, and as much of a record as holds its time.
        let mut start = [0; 25];
        while position < file.size {
            match bytes.read_exact(&mut start) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                read => read?,
            }
            let word = |at: usize| u64::from_le_bytes(*start[at..].first_chunk().expect("within the start"));
            let earliest = match start[0] {
                // A chunk of no messages starts and ends at zero.
                op::CHUNK if word(17) > 0 || position < STRETCH_BYTES => word(9),
                op::MESSAGE => word(15),
                _ => u64::MAX,
            };
            match stretches.last_mut() {
                Some((from, time)) if position - *from < STRETCH_BYTES => *time = earliest.min(*time),
                _ => stretches.push((position, earliest)),
            }
            let length = word(1).min(file.size) + 9;
            bytes.seek_relative(length as i64 - start.len() as i64)?;
            position += length;
        }
        for index in (1..stretches.len()).rev() {
            stretches[index - 1].1 = stretches[index - 1].1.min(stretches[index].1);
        }
        Ok(Self { stretches, waiting: BTreeMap::new(), pushed: 0, bytes: 0 })
    }

    pub(super) fn push(&mut self, message: Message) -> Result<(), Problem> {
        self.bytes += message.size();
        if self.bytes > MAX_SORTED_BYTES {
            return Err(Problem::limit(
                MAX_SORTED_BYTES,
                "bytes of messages out of order",
                "sort it with `mcap sort`",
            ));
        }
        self.pushed += 1;
        self.waiting.insert((message.time, self.pushed), message);
        Ok(())
    }

    /// The earliest message, unless one before it may lie at or after `position` in the file.
    pub(super) fn pop(&mut self, position: Option<u64>) -> Option<Message> {
        let stretch =
            |position| self.stretches.partition_point(|&(from, _)| from < position).saturating_sub(1);
        let earliest = position.map_or(u64::MAX, |position| self.stretches[stretch(position)].1);
        let message = self.waiting.first_entry().filter(|first| first.key().0 as u64 <= earliest)?.remove();
        self.bytes -= message.size();
        Some(message)
    }
}
