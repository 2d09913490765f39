//! What MCAP, rosbag2 and ROS 1 bags share: files of timed messages on topics, read as one trace.
//!
//! Each file is first scanned, which takes only its headers and indexes. That divides it into
//! stretches of about a chunk, and tells the times and, where it can, the topics in each. A stretch
//! with no wanted topic is never read. If the stretches follow one another in time, each is sorted
//! and decoded in turn; otherwise the decoder sorts the samples of them all.

mod feed;
mod packing;
mod sink;
pub(super) mod split;
mod survey;
mod window;

use std::fmt::Display;

use super::schemas::Library;
use super::{mcap, ros1, rosbag2};
use crate::error::Result;
use crate::input::Location;
use crate::messages::{About, read_log};
use crate::reader::{Events, Progress};
use crate::slices::Cut;
use crate::{Options, Problem, Request};
use feed::Feed;
pub(crate) use feed::slices::SliceNotes;
pub(super) use feed::slices::cut;
pub(super) use packing::{Packing, ZSTD_MAGIC, start_within};
pub(super) use sink::{Catalog, Channel, Description, Message, Sink, too_large};
pub(super) use window::Window;

/// The bytes in one record that is read, such as a message or a chunk.
pub(super) const MAX_RECORD_BYTES: usize = 256 << 20;
/// Messages outside chunks make a stretch when they take this many bytes.
pub(super) const STRETCH_BYTES: u64 = 256 << 10;

/// The way in which one file holds its messages.
pub(super) trait Container: Send {
    /// Gives `sink` the messages of a stretch. Stretches are read in their order.
    fn read(&mut self, stretch: usize, file: &mut Window, sink: &mut Sink<'_>) -> Result<()>;

    /// Another for the same file, if reading may begin at any stretch.
    fn copy(&self) -> Option<Box<dyn Container>> {
        None
    }
}

/// What a file's headers and indexes tell.
pub(super) struct Scan {
    /// For errors.
    pub(super) format: &'static str,
    pub(super) container: Box<dyn Container>,
    pub(super) stretches: Vec<Stretch>,
    /// How many messages the file says that each channel has. Finding fewer is damage.
    pub(super) counts: Vec<(Channel, u64)>,
    /// Where its whole records end, if it was never finished.
    pub(super) cut: Option<u64>,
}

pub(super) struct Stretch {
    pub(super) span: Span,
    /// The channels in it, if that is certain.
    pub(super) channels: Option<Vec<Channel>>,
}

/// The earliest and the latest of some log times.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Span(pub(super) Option<(i64, i64)>);

impl Span {
    #[inline]
    pub(super) fn add(&mut self, time: Option<i64>) {
        if let Some(time) = time {
            self.0 = Some(self.0.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
    }

    fn join(mut self, other: Self) -> Self {
        other.0.into_iter().flat_map(<[_; 2]>::from).for_each(|time| self.add(Some(time)));
        self
    }
}

impl Scan {
    fn span(&self) -> Span {
        self.stretches.iter().fold(Span::default(), |all, stretch| all.join(stretch.span))
    }
}

/// One file of a bag.
struct Part {
    location: Location,
    /// A compressed file is not scanned until its turn, so that only one is decompressed at a time.
    scan: Option<Scan>,
}

/// Opens and scans a file, on at most so many threads. There is no scan of one that was cut short before it could be recognised.
fn scan(location: &Location, catalog: &mut Catalog, threads: usize) -> Result<(Window, Option<Scan>)> {
    let (file, is_cut) = packing::open(location)?;
    let mut window = Window::on(file.clone());
    let mut scan = match &*window.get(0, file.size.min(16) as usize)?.to_vec() {
        start if start.starts_with(mcap::MAGIC) => mcap::scan(&mut window, catalog)?,
        start if start.starts_with(ros1::MAGIC) => ros1::scan(&mut window, catalog)?,
        rosbag2::SQLITE_MAGIC => rosbag2::scan(&mut window, &location.path, catalog, threads)?,
        _ if file.size < 16 || window.written()? == 0 => return Ok((window, None)),
        _ => Err(damaged("bag data", 0, "it begins as neither MCAP, SQLite nor a ROS 1 bag does"))?,
    };
    scan.cut = scan.cut.or(is_cut.then_some(file.size));
    Ok((window, Some(scan)))
}

/// The events of one file.
pub(super) fn open_file(
    file: &Location,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    open(vec![file.clone()], Vec::from_iter(split::alone(&file.path)), options, request, progress)
}

/// Opens one file to be read in slices.
pub(super) fn cut_file(file: &Location, options: &Options, request: &Request) -> Option<Box<dyn Cut>> {
    cut(file, || Some((vec![file.clone()], Vec::from_iter(split::alone(&file.path)))), options, request)
}

/// The events of the files `parts`, which are in their order. `warnings` are about the bag as a whole.
pub(super) fn open(
    parts: Vec<Location>,
    warnings: Vec<String>,
    options: &Options,
    request: &Request,
    progress: &Progress,
) -> Result<Events> {
    let is_survey = request.signals.is_empty() && request.prefixes.iter().any(String::is_empty);
    let mut catalog = Catalog::new(Library::new(&options.msg_path)?, is_survey);
    let (is_split, mut has_publish_times) = (parts.len() > 1, true);
    let mut prepare = |location: &Location| -> Result<Option<Scan>> {
        let file = location.open()?;
        progress.expect(file.size);
        let magic = file.magic()?;
        let is_packed = magic.starts_with(ZSTD_MAGIC);
        let start = if is_packed { start_within(&file, 8) } else { magic.to_vec() };
        has_publish_times &= !ros1::MAGIC.starts_with(&start) && !rosbag2::SQLITE_MAGIC.starts_with(&start);
        if is_packed { Ok(None) } else { Ok(scan(location, &mut catalog, 1)?.1) }
    };
    let part = |location: Location| match prepare(&location) {
        Ok(scan) => Ok(Part { location, scan }),
        Err(error) if is_split => Err(error.within(&location.path.display().to_string())),
        Err(error) => Err(error),
    };
    let parts: Vec<_> = parts.into_iter().map(part).collect::<Result<_>>()?;
    let is_by_publishing = has_publish_times && options.time.as_deref() == Some("publish_time");
    let about = match is_by_publishing {
        true => About {
            clock: "the publish time of each message",
            clock_names: &["publish_time"],
            is_ordered: false,
            applies: &["--msg-path"],
        },
        false => by_log_time(are_in_order(&parts)),
    };
    let mut feed = Feed::new(parts, catalog, warnings, is_by_publishing, progress.clone());
    read_log(about, options, request, move |decoder| feed.more(decoder))
}

fn by_log_time(is_ordered: bool) -> About<'static> {
    About {
        clock: "the log time of each message",
        clock_names: &["log_time"],
        is_ordered,
        applies: &["--msg-path"],
    }
}

fn are_in_order(parts: &[Part]) -> bool {
    let stretches = parts.iter().flat_map(|part| &part.scan).flat_map(|scan| &scan.stretches);
    let ends = stretches.filter_map(|stretch| stretch.span.0).flat_map(<[_; 2]>::from);
    parts.iter().all(|part| part.scan.is_some()) && ends.is_sorted()
}

/// Damage at `offset` in a file.
pub(super) fn damaged(format: &'static str, offset: u64, detail: impl Display) -> Problem {
    Problem::damaged(format, format!("at byte {offset}, {detail}"))
}
