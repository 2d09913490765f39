//! The compression of chunks, of messages and of whole files.

use std::io::{self, Read};
use std::ops::Range;

use super::{MAX_RECORD_BYTES, Window, damaged, too_large};
use crate::Problem;
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::limits::MAX_EXPANSION;

pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Clone, Copy)]
pub(crate) enum Packing {
    Zstd,
    Lz4,
    Bzip2,
}

impl Packing {
    /// The contents of the chunk at `offset`, which are `size` bytes packed into `range` of `file`. A
    /// chunk that was cut short has no size, and gives what it can.
    pub(crate) fn chunk(
        self,
        file: &mut Window,
        range: &Range<u64>,
        size: Option<u64>,
        format: &'static str,
        offset: u64,
    ) -> Result<Window> {
        if (range.end - range.start).max(size.unwrap_or(0)) > MAX_RECORD_BYTES as u64 {
            return Err(too_large(offset).into());
        }
        let packed = file.get(range.start, (range.end - range.start) as usize)?;
        Ok(self
            .unpack(packed, size.map(|size| size as usize))
            .map_err(|detail| damaged(format, offset, detail))?)
    }

    fn unpack(self, packed: &[u8], size: Option<usize>) -> Result<Window, String> {
        // This needs no window of its own to copy from. If it fails, the slower way says why.
        if let (Self::Zstd, Some(size)) = (self, size)
            && let Some(bytes) = zstd::bulk::decompress(packed, size).ok().filter(|bytes| bytes.len() == size)
        {
            return Ok(Window::of(bytes));
        }
        let reader: Box<dyn Read> = match self {
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(packed).map_err(|error| error.to_string())?),
            Self::Lz4 => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(packed)),
        };
        // Asking for one byte more reaches the checksum at the end.
        let mut bytes = Vec::with_capacity(size.map_or(0, |size| size + 1));
        let outcome = reader.take(size.unwrap_or(MAX_RECORD_BYTES) as u64 + 1).read_to_end(&mut bytes);
        match (outcome, size) {
            (Err(error), _) if size.is_some() || error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(format!("a chunk cannot be decompressed: {error}"))
            }
            _ if size.map_or(bytes.len() > MAX_RECORD_BYTES, |size| bytes.len() != size) => {
                Err("a chunk is not of the size that it states".to_owned())
            }
            _ => Ok(Window::of(bytes)),
        }
    }
}

/// The first bytes within a zstd file.
pub(crate) fn start_within(file: &Handle, length: u64) -> Vec<u8> {
    let mut start = Vec::new();
    // What came before an error still tells the format.
    let _ = zstd::Decoder::new(file.at(0)).and_then(|within| within.take(length).read_to_end(&mut start));
    start
}

/// The file at `location`, or a temporary copy of what is within it if it is zstd, and whether that
/// was cut short.
pub(super) fn open(location: &Location) -> Result<(Handle, bool)> {
    let file = location.open()?;
    if !file.magic()?.starts_with(ZSTD_MAGIC) {
        return Ok((file, false));
    }
    let allowance = file.size.saturating_mul(MAX_EXPANSION).max(MAX_RECORD_BYTES as u64);
    let (mut within, mut copy) = (zstd::Decoder::new(file)?.take(allowance), tempfile::NamedTempFile::new()?);
    let is_cut = match io::copy(&mut within, &mut copy) {
        Ok(size) if size == allowance => Err(Problem::limit(
            MAX_EXPANSION as usize,
            "times its size when decompressed",
            "decompress it first",
        ))?,
        Ok(_) => false,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => true,
        Err(error) if error.raw_os_error().is_some() => Err(error)?,
        Err(error) => {
            Err(damaged("zstd", allowance - within.limit(), format!("{error}; counted decompressed")))?
        }
    };
    Ok((Location::new(copy.path()).open()?, is_cut))
}
