//! The write-ahead log that a crash leaves beside a file, with the latest messages in it.
//!
//! It is a header and then frames, each a newer copy of one page. A frame counts if the checksum,
//! which runs on through the log, is right, and it or a later one ends a transaction.

use std::path::PathBuf;

use foldhash::HashMap;

use super::damaged;
use super::page::word;
use crate::error::Result;
use crate::formats::bag::Window;
use crate::input::Location;

const HEADER: u64 = 32;
const FRAME_HEADER: u64 = 24;
/// Its lowest bit is whether the checksum takes words as big-endian.
const MAGIC: u32 = 0x377f_0682;

pub(super) struct Log {
    location: Location,
    window: Option<Window>,
    /// Where the latest copy of each page is.
    offsets: HashMap<u32, u64>,
    /// The pages that the file has after the last transaction.
    pub(super) pages: Option<u64>,
}

fn checksum([mut a, mut b]: [u32; 2], bytes: &[u8], is_big_endian: bool) -> [u32; 2] {
    let word = |bytes| if is_big_endian { word(bytes) } else { word(bytes).swap_bytes() };
    for pair in bytes.chunks(8) {
        a = a.wrapping_add(word(pair)).wrapping_add(b);
        b = b.wrapping_add(word(&pair[4..])).wrapping_add(a);
    }
    [a, b]
}

impl Log {
    pub(super) fn open(path: PathBuf, page_size: u64) -> Result<Self> {
        let mut log =
            Self { location: Location::new(path), window: None, offsets: HashMap::default(), pages: None };
        let mut file = Window::on(log.location.open()?);
        if file.size < HEADER {
            return Ok(log);
        }
        let header = file.array::<{ HEADER as usize }>(0)?;
        let is_big_endian = word(&header) & 1 == 1;
        let mut sum = checksum([0, 0], &header[..24], is_big_endian);
        let name = log.location.path.display().to_string();
        let fail = |at| {
            Err(crate::Error::from(damaged(at, "the write-ahead log does not match its checksum"))
                .within(&name))
        };
        if word(&header) & !1 != MAGIC
            || u64::from(word(&header[8..])) != page_size
            || sum != [word(&header[24..]), word(&header[28..])]
        {
            return fail(0);
        }
        let (mut at, mut pending, mut torn) = (HEADER, Vec::new(), None);
        while at + FRAME_HEADER + page_size <= file.size {
            let frame = file.get(at, (FRAME_HEADER + page_size) as usize)?;
            // The log is written over from its start, with a new salt each time.
            if frame[8..16] != header[16..24] {
                break;
            }
            let (stated, pages) = ([word(&frame[16..]), word(&frame[20..])], word(&frame[4..]));
            let is_sound =
                checksum(checksum(sum, &frame[..8], is_big_endian), &frame[24..], is_big_endian) == stated;
            torn = torn.or((!is_sound || word(frame) == 0).then_some(at));
            pending.push((word(frame), at + FRAME_HEADER));
            match torn {
                // A crash can tear only the last transaction.
                Some(offset)
                    if pages != 0
                        && at + 2 * (FRAME_HEADER + page_size) <= file.size
                        && is_sound
                        && file.get(at + FRAME_HEADER + page_size + 8, 8)? == &header[16..24] =>
                {
                    return fail(offset);
                }
                None if pages != 0 => {
                    log.offsets.extend(pending.drain(..));
                    log.pages = Some(pages.into());
                }
                _ => {}
            }
            (sum, at) = (stated, at + FRAME_HEADER + page_size);
        }
        Ok(log)
    }

    pub(super) fn len(&self) -> u64 {
        self.offsets.len() as u64
    }

    pub(super) fn has(&self, number: u32) -> bool {
        self.offsets.contains_key(&number)
    }

    pub(super) fn page(&mut self, number: u32, length: usize) -> Result<&[u8]> {
        let window = match self.window.take() {
            Some(window) => window,
            None => Window::on(self.location.open()?),
        };
        Ok(self.window.insert(window).get(self.offsets[&number], length)?)
    }

    pub(super) fn close(&mut self) {
        self.window = None;
    }
}
