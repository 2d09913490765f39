//! A text file as UTF-8 lines, whatever its compression, encoding and line ends.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Place, Result, quote};
use crate::input::Handle;
use crate::limits::{MAX_EXPANSION, MAX_LINE_BYTES};
use crate::reader::Progress;
use crate::{Options, Problem};

const BLOCK_BYTES: usize = 128 << 10;

/// The text after which a chunk of long rows ends early.
pub(crate) const CHUNK_BYTES: usize = 1 << 20;

/// A text file that can be read from its start any number of times.
pub(crate) struct Text {
    file: Handle,
    encoding: Option<&'static Encoding>,
    /// The first reading, until it is handed out.
    start: Option<Lines>,
}

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding, Problem> {
    let unknown =
        || Problem::Unsupported(format!("--encoding {} is unknown; try windows-1252", quote(label)));
    Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
}

impl Text {
    pub(crate) fn open(file: Handle, options: &Options) -> Result<Self> {
        let encoding = options.encoding.as_deref().map(encoding_named).transpose()?;
        Ok(Self { start: Some(Lines::open(&file, encoding)?), file, encoding })
    }

    /// The start of the text, to look at and not to consume. Call it before [`Self::lines`].
    pub(crate) fn start(&mut self) -> &mut Lines {
        self.start.as_mut().expect("the start is looked at before the text is read")
    }

    /// Reads from the first line, counting the file's bytes towards `progress`.
    pub(crate) fn lines(&mut self, progress: &Progress) -> Result<Lines> {
        let lines = self.start.take().map_or_else(|| Lines::open(&self.file, self.encoding), Ok)?;
        progress.expect(self.file.size);
        Ok(Lines { progress: progress.clone(), counted: 0, ..lines })
    }

    /// Where the text begins and ends in the file, if the file holds it as it is.
    pub(crate) fn plain_bytes(&self) -> Option<(u64, u64)> {
        let magic =
            self.file.magic().ok().filter(|magic| self.encoding.is_none() && packing(magic).is_none())?;
        match Encoding::for_bom(&magic) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => None,
            mark => Some((mark.map_or(0, |(_, bytes)| bytes as u64), self.file.size)),
        }
    }

    /// The lines that begin within some [plain bytes](Self::plain_bytes). They count from 1.
    pub(crate) fn part(&self, bytes: Range<u64>, line_end: u8) -> Result<Lines> {
        let first = self.plain_bytes().map_or(0, |(first, _)| first);
        let line_from = |position: u64| -> io::Result<u64> {
            if position <= first {
                return Ok(position);
            }
            let rest = self.file.at(position - 1).take(self.file.size.saturating_sub(position - 1));
            Ok(position - 1 + BufReader::new(rest).skip_until(line_end)? as u64)
        };
        let (start, end) = (line_from(bytes.start)?, line_from(bytes.end)?);
        let text = Box::new(self.file.at(start).take(end.saturating_sub(start)));
        Ok(Lines { line_end, ..Lines::new(text, end.saturating_sub(start), Progress::default()) })
    }
}

/// A window on the text that slides forward as it is consumed.
pub(crate) struct Lines {
    text: Box<dyn Read + Send>,
    /// What the text may still expand by.
    allowance: u64,
    block_bytes: usize,
    /// `buffer[start..end]` is read and not yet consumed.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Whether the window reaches the end of the text.
    pub(crate) at_end: bool,
    /// The byte that ends a line. Carriage returns before a line feed count as padding.
    pub(crate) line_end: u8,
    /// The number of the line at the window's start.
    pub(crate) number: u64,
    /// The file's bytes that have been read, and how many of them `progress` has been told of.
    read: Progress,
    counted: u64,
    progress: Progress,
}

enum Packing {
    Gzip,
    Zstd,
}

fn packing(magic: &[u8; 8]) -> Option<Packing> {
    match magic {
        [0x1f, 0x8b, ..] => Some(Packing::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Packing::Zstd),
        _ => None,
    }
}

impl Lines {
    fn new(text: Box<dyn Read + Send>, size: u64, read: Progress) -> Self {
        Self {
            text,
            allowance: size.saturating_mul(MAX_EXPANSION),
            block_bytes: size.saturating_add(1).clamp(4096, BLOCK_BYTES as u64) as usize,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            at_end: false,
            line_end: b'\n',
            number: 1,
            read,
            counted: 0,
            progress: Progress::default(),
        }
    }

    fn open(file: &Handle, encoding: Option<&'static Encoding>) -> Result<Self> {
        let (magic, size, read) = (file.magic()?, file.size, Progress::default());
        let file = read.follow(file.at(0), size);
        let bytes: Box<dyn Read + Send> = match packing(&magic) {
            Some(Packing::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some(Packing::Zstd) => Box::new(zstd::Decoder::new(file)?),
            None => Box::new(file),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let mut lines = Self::new(Box::new(decoder.build(bytes)), size, read);
        loop {
            lines.widen()?;
            let mut from_break = lines.window().iter().skip_while(|byte| !matches!(byte, b'\r' | b'\n'));
            match from_break.find(|&&byte| byte != b'\r') {
                Some(b'\n') => return Ok(lines),
                None if !lines.at_end => {}
                _ => return Ok(Self { line_end: b'\r', ..lines }),
            }
        }
    }

    /// The text that is read and not yet consumed.
    #[inline]
    pub(crate) fn window(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Moves past `bytes`, which hold `lines` lines.
    #[inline]
    pub(crate) fn consume(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.number += lines;
    }

    /// Reads more into the window. It at least doubles, so that rescanning a long row stays linear.
    pub(crate) fn widen(&mut self) -> Result<()> {
        let kept = self.end - self.start;
        if kept > MAX_LINE_BYTES {
            let remedy = "check that this is a text file, and that its quotes are closed";
            return Err(
                Problem::limit(MAX_LINE_BYTES, "bytes in one row", remedy).at(Place::Line(self.number))
            );
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, kept);
        let wanted = (kept + kept.max(self.block_bytes)).min(MAX_LINE_BYTES + 1);
        self.buffer.resize(wanted.max(self.buffer.len()), 0);
        while self.end < wanted && !self.at_end {
            match self.text.read(&mut self.buffer[self.end..wanted]) {
                Ok(read) => (self.end, self.at_end) = (self.end + read, read == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.raw_os_error().is_none() => Err(Problem::damaged("gzip or zstd", error))?,
                Err(error) => Err(error)?,
            }
        }
        self.progress.advance(self.read.done() - self.counted);
        self.counted = self.read.done();
        let too_much = || {
            Problem::limit(MAX_EXPANSION as usize, "times its size when decompressed", "decompress it first")
        };
        self.allowance = self.allowance.checked_sub((self.end - kept) as u64).ok_or_else(too_much)?;
        Ok(())
    }

    /// Up to `count` whole lines from the start of the window, which stay unconsumed. There are
    /// fewer if the text ends or they are very long.
    pub(crate) fn peek(&mut self, count: usize) -> Result<Vec<&[u8]>> {
        let line_end = self.line_end;
        let has_enough = |window: &[u8]| memchr::memchr_iter(line_end, window).nth(count - 1).is_some();
        while !self.at_end && !has_enough(self.window()) && self.window().len() <= MAX_LINE_BYTES {
            self.widen()?;
        }
        let mut rest = self.window();
        let lines = std::iter::from_fn(|| {
            let last = (self.at_end && !rest.is_empty()).then_some(rest.len());
            rest.split_off(..memchr::memchr(line_end, rest).map(|end| end + 1).or(last)?)
        });
        Ok(lines.take(count).collect())
    }

    /// The next line that is not blank, without its padding.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        Ok(self.next_padded_line()?.map(|line| Line { text: line.text.trim_ascii(), ..line }))
    }

    /// The next line that is not blank, with its padding and its line end.
    pub(crate) fn next_padded_line(&mut self) -> Result<Option<Line<'_>>> {
        loop {
            let (bytes, is_ended) = match memchr::memchr(self.line_end, self.window()) {
                Some(end) => (end + 1, true),
                None if !self.at_end => {
                    self.widen()?;
                    continue;
                }
                None if self.window().is_empty() => return Ok(None),
                None => (self.window().len(), false),
            };
            let (range, number) = (self.start..self.start + bytes, self.number);
            self.consume(bytes, 1);
            if !self.buffer[range.clone()].trim_ascii().is_empty() {
                return Ok(Some(Line { text: &self.buffer[range], number, is_ended }));
            }
        }
    }
}

/// One line of text.
pub(crate) struct Line<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) number: u64,
    /// False for a last line with no line end, which a crash may have cut short.
    pub(crate) is_ended: bool,
}

/// The warning for a last line that is left out.
pub(crate) fn cut_short(number: u64) -> String {
    format!("The last row (line {number}) is incomplete, and was left out.")
}
