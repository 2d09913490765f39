//! Opening an input: its first bytes choose the format, whatever its name.

mod unused;

pub use unused::check_names;

use std::any::Any;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::computed::Stage;
use crate::error::{Result, quote};
use crate::formats::Format;
use crate::input::{Handle, Location, Origin};
use crate::lines::Text;
use crate::messages::{Decoded, Log};
use crate::recording::Recording;
use crate::slices::Cut;
use crate::tables::{self, Delimited, InMemory, Ipc, JsonTable, Nested, Parquet, Table};
use crate::{Error, Event, Input, Options, Problem, Request, formats, join, merge};

/// The events of one input, in any format.
pub(crate) type Events = Box<dyn Stream>;

/// It is `Any` so that a join can tell a message log from a table.
pub(crate) trait Stream: Iterator<Item = Result<Event>> + Send + Any {}

impl<I: Iterator<Item = Result<Event>> + Send + Any> Stream for I {}

/// The events of an open input. It ends after the first error.
pub struct Reader {
    name: String,
    events: Option<Events>,
    /// About the input as a whole. They go with the first trace that ends.
    warnings: Vec<String>,
    progress: Progress,
}

/// Starts reading what `request` asks for from `input`.
///
/// ```
/// use tracegate_traces::{Event, Input, Kind, Options, Request, Wanted, open};
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "time;speed\n0;1,5\n0,1;2\n")?;
/// let mut request = Request::default();
/// request.signals.push(Wanted::new("speed", Kind::Number));
///
/// let mut reader = open(&Input::file(file.path()), &Options::default(), &request)?;
/// assert!(matches!(reader.next(), Some(Ok(Event::Rows { batch, .. })) if batch.num_rows() == 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn open(input: &Input, options: &Options, request: &Request) -> Result<Reader> {
    match Stage::new(request) {
        Some((stage, inner)) => stage.open(input, options, inner),
        None => open_part(input, options, request, &Progress::default()),
    }
}

/// Opens an input whose work counts towards `progress`.
pub(crate) fn open_part(
    input: &Input,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Reader> {
    let (name, mut warnings) = (input.name(), input.1.clone());
    let events = match &input.0 {
        Origin::File(location) => Source::of(location, options).and_then(|source| {
            warnings.extend(unused::warnings(source.layout(), options));
            source
                .open(location, options, request, progress)
                .map_err(|error| advise_join(error, input, options))
        }),
        Origin::Merge(_, parts) => merge::open(parts, options, request, progress),
        Origin::Join(_, parts) => join::open(parts, options, request, progress),
        Origin::Table(_, batches) => {
            warnings.extend(unused::warnings(Layout::Columnar, options));
            InMemory::new(batches)
                .and_then(Nested::new)
                .and_then(|table| tables::read(table, options, request, progress))
        }
        Origin::Refused(_, cause) => Err(Problem::Unsupported(cause.clone()).into()),
    };
    let events = Some(events.map_err(|error| error.within(&name))?);
    Ok(Reader { name, events, warnings, progress: progress.clone() })
}

/// Opens an input to be read in slices, if it can be, and gives the warnings about it as a whole.
pub(crate) fn cut(
    input: &Input,
    options: &Options,
    request: &Request,
) -> Option<(Box<dyn Cut>, Vec<String>)> {
    // The code that computes a signal may keep state, so it must see all in order.
    if !request.computed.is_empty() {
        return None;
    }
    let (layout, cut) = match &input.0 {
        Origin::File(location) => {
            let source = Source::of(location, options).ok()?;
            (source.layout(), source.cut(location, options, request)?)
        }
        Origin::Table(_, batches) => {
            let table = InMemory::new(batches).and_then(Nested::new).ok()?;
            (Layout::Columnar, tables::cut(table, None, options, request)?)
        }
        Origin::Merge(..) | Origin::Join(..) | Origin::Refused(..) => return None,
    };
    Some((cut, input.1.iter().cloned().chain(unused::warnings(layout, options)).collect()))
}

/// Explains a `--by` column that is missing because only the file's path has it.
fn advise_join(error: Error, input: &Input, options: &Options) -> Error {
    match (error.problem(), &options.by) {
        (Problem::Missing { name, .. }, Some(by))
            if *name == quote(by) && join::partition(input, by).is_some() =>
        {
            Problem::Unsupported(format!(
                "has the column {name} only in its path; add --join to use it in --by"
            ))
            .into()
        }
        _ => error,
    }
}

/// Whether a directory is one recording or bag, and not a collection of traces.
pub(crate) fn is_one_log(directory: &Path) -> bool {
    Recording::is_at(directory) || formats::of_directory(directory).is_some()
}

/// The kinds of input that differ in the options that they take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    Columnar,
    Delimited,
    JsonTable,
    JsonLog,
    Recording,
    /// Any [`Format`].
    Robots,
}

/// That of one file or table, if it can be told.
pub(crate) fn layout(input: &Input, options: &Options) -> Option<Layout> {
    match &input.0 {
        Origin::File(location) => Source::of(location, options).ok().map(|source| source.layout()),
        Origin::Table(..) => Some(Layout::Columnar),
        _ => None,
    }
}

/// Whether the input is one log whose messages go through a decoder.
pub(crate) fn has_messages(input: &Input, options: &Options) -> bool {
    let Origin::File(location) = &input.0 else { return false };
    match Source::of(location, options) {
        Ok(Source::JsonLog(_) | Source::Recording) => true,
        Ok(Source::Robots(format)) => format.has_messages(),
        _ => false,
    }
}

/// A file or a directory whose format is known.
enum Source {
    Parquet(Handle),
    Ipc(Handle),
    Delimited(Text),
    JsonTable(Text),
    JsonLog(Text),
    Recording,
    Robots(&'static dyn Format),
}

impl Source {
    fn of(location: &Location, options: &Options) -> Result<Self> {
        let file = match location.open() {
            Err(_) if Recording::is_at(&location.path) => return Ok(Self::Recording),
            Err(_) if location.path.is_dir() => {
                let cause = "is a directory; name one file, or use --join to read its files as one table";
                let format = formats::of_directory(&location.path)
                    .ok_or_else(|| Problem::Unsupported(cause.into()))?;
                return Ok(Self::Robots(format));
            }
            file => file?,
        };
        match &file.magic()? {
            [b'P', b'A', b'R', b'1', ..] => Ok(Self::Parquet(file)),
            b"ARROW1\0\0" | [0xff, 0xff, 0xff, 0xff, ..] => Ok(Self::Ipc(file)),
            _ => match formats::of_file(&file)? {
                Some(format) => Ok(Self::Robots(format)),
                None => Self::of_text(Text::open(file, options)?, options),
            },
        }
    }

    fn of_text(mut text: Text, options: &Options) -> Result<Self> {
        let start = text.start().window().trim_ascii_start();
        if start.starts_with(b"{") {
            return Ok(if Log::is_in(&mut text, options)? {
                Self::JsonLog(text)
            } else {
                Self::JsonTable(text)
            });
        }
        match other_format(start) {
            Some(remedy) => Err(Problem::Unsupported(remedy.to_owned()).into()),
            None => Ok(Self::Delimited(text)),
        }
    }

    fn layout(&self) -> Layout {
        match self {
            Self::Parquet(_) | Self::Ipc(_) => Layout::Columnar,
            Self::Delimited(_) => Layout::Delimited,
            Self::JsonTable(_) => Layout::JsonTable,
            Self::JsonLog(_) => Layout::JsonLog,
            Self::Recording => Layout::Recording,
            Self::Robots(_) => Layout::Robots,
        }
    }

    fn cut(self, location: &Location, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
        let cut = |table| tables::cut(table, Some(&location.path), options, request);
        match self {
            Self::Parquet(file) => cut(Nested::new(Parquet::open(file).ok()?).ok()?),
            Self::Delimited(text) => cut(Delimited::open(text, options).ok()?),
            Self::Recording => Recording::open(&location.path).ok()?.cut(options, request),
            Self::Robots(format) => format.cut(location, options, request),
            _ => None,
        }
    }

    fn open(
        self,
        location: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let read = |table| tables::read(table, options, request, progress);
        match self {
            Self::Parquet(file) => read(Nested::new(Parquet::open(file)?)?),
            Self::Ipc(file) => read(Nested::new(Ipc::open(file)?)?),
            Self::Delimited(text) => read(Delimited::open(text, options)?),
            Self::JsonTable(text) => read(JsonTable::open(text)?),
            Self::JsonLog(text) => Log::read(text, options, request, progress),
            Self::Recording => Recording::open(&location.path)?.events(options, request, progress),
            Self::Robots(format) => format.open(location, options, request, progress),
        }
    }
}

/// The named columns of a table with no time in it, each with its cells as text.
pub fn cells(input: &Input, options: &Options) -> Result<Vec<(String, Vec<String>)>> {
    let table = || -> Result<Box<dyn Table>> {
        Ok(match &input.0 {
            Origin::Table(_, batches) => Nested::new(InMemory::new(batches)?)?,
            Origin::Merge(..) | Origin::Join(..) | Origin::Refused(..) => {
                Err(Problem::Unsupported("is several files; name one".into()))?
            }
            Origin::File(location) => match location.open()? {
                file if file.magic()?.starts_with(b"PAR1") => Nested::new(Parquet::open(file)?)?,
                file => Delimited::open(Text::open(file, options)?, options)?,
            },
        })
    };
    table().and_then(tables::cells).map_err(|error| error.within(&input.name()))
}

/// What to do with a file that is plainly not delimited text.
fn other_format(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        [b'P', b'A', b'R', b'1', ..]
        | [b'A', b'R', b'R', b'O', b'W', b'1', ..]
        | [0x89, b'M', b'C', b'A', b'P', ..] => "is a binary format inside gzip or zstd; decompress it first",
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            "is bzip2 or xz; decompress it, or use gzip or zstd"
        }
        [b'P', b'K', 3, 4, ..] => "is a zip archive or a workbook; unpack it, or save the sheet as CSV",
        [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => {
            "is one JSON array; write an object on each line instead, as `jq -c '.[]'` does"
        }
        // Zeros at the very end are what a crash leaves of text.
        _ if start.windows(2).take(64).any(|pair| pair[0] == 0 && pair[1] != 0) => {
            "is not Parquet, Arrow, MCAP, a ROS bag, ULog, DataFlash or UTF-8 text; convert it, or if it is text \
             name its --encoding"
        }
        _ => return None,
    })
}

impl Reader {
    /// The same, with the signals that `stage` computes.
    pub(crate) fn through(mut self, mut stage: Stage) -> Self {
        self.events = self.events.map(|mut events| -> Events {
            Box::new(std::iter::from_fn(move || stage.next(|| events.next())))
        });
        self
    }

    /// The message log that it is about to read, if it is one.
    pub(crate) fn into_log(self) -> Option<Decoded> {
        let events: Box<dyn Any> = self.events?;
        Some(events.downcast::<Decoded>().ok()?.with_warnings(self.warnings))
    }

    /// How much has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let [done, total] = &*self.progress.0;
        match self.events {
            Some(_) => (done.load(Relaxed) as f64 / total.load(Relaxed).max(1) as f64).min(1.0),
            None => 1.0,
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        let mut event = self.events.as_mut()?.next();
        if let Some(Ok(Event::End { summary, .. })) = &mut event
            && !summary.is_early
        {
            summary.warnings.append(&mut self.warnings);
        }
        if !matches!(event, Some(Ok(_))) {
            self.events = None;
        }
        Some(event?.map_err(|error| error.within(&self.name)))
    }
}

/// Work done and work expected, in whatever unit suits the format.
#[derive(Clone, Default)]
pub(crate) struct Progress(Arc<[AtomicU64; 2]>);

impl Progress {
    pub(crate) fn expect(&self, work: u64) {
        self.0[1].fetch_add(work, Relaxed);
    }

    pub(crate) fn advance(&self, work: u64) {
        self.0[0].fetch_add(work, Relaxed);
    }

    pub(crate) fn done(&self) -> u64 {
        self.0[0].load(Relaxed)
    }

    /// Expects `size` bytes, and counts them as they are read.
    pub(crate) fn follow<R>(&self, bytes: R, size: u64) -> Followed<R> {
        self.expect(size);
        Followed(bytes, self.clone())
    }
}

/// Bytes whose reading counts as progress.
pub(crate) struct Followed<R>(R, Progress);

impl<R: Seek> Seek for Followed<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl<R: Read> Read for Followed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.advance(read as u64))
    }
}
