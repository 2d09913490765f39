//! A run's entries on disk: a directory of Parquet parts, the latest of which may still be journals.
//!
//! A [`Recorder`] appends to a journal, which is readable up to its last whole record whenever the
//! process dies. A thread folds each finished journal into the Parquet part of the same number, and
//! only then removes it. Names that begin with `_` are skipped by readers of Parquet directories.

mod directory;
mod excerpt;
mod journal;
mod manifest;
mod part;
mod reader;
mod recorder;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use directory::{Directory, replace_file};
pub use excerpt::Excerpt;
pub use reader::Recording;
pub(crate) use reader::slices::SliceNotes;
pub use recorder::{Recorder, WriteError};

use crate::messages::{Entry, Message, What};

/// How a live run's times are described, and so its recording's.
pub const ARRIVAL: &str = "the instant of arrival";

/// The `kind` column's values. A journal holds their positions.
const KINDS: [&str; 9] =
    ["start", "message", "garbled", "lost", "restored", "clock", "stop", "subscribed", "forgotten"];
const CLOCK: u8 = 5;

/// An entry as it is stored.
#[derive(Clone, Copy, Debug)]
struct Record<'a> {
    arrival: i64,
    time: Option<i64>,
    kind: u8,
    broker: &'a str,
    topic: &'a str,
    payload: &'a [u8],
    retained: bool,
    late: bool,
}

impl<'a> Record<'a> {
    fn new(entry: &Entry<'a>, mut time: Option<i64>, mut late: bool) -> Self {
        let bare = |payload| Message::new("", payload);
        let (kind, Message { topic, payload, retained, .. }) = match entry.what {
            What::Start => (0, bare(b"")),
            What::Message(message) => (1, message),
            What::Garbled(line) => (2, bare(line)),
            What::Outage { cause, heard } => {
                time = Some(heard.saturating_add(1));
                (3, bare(cause.as_bytes()))
            }
            What::Restored => (4, bare(b"")),
            What::Clock => (CLOCK, bare(b"")),
            What::Stop => (6, bare(b"")),
            What::Subscribed { topic, late: is_late } => {
                late = is_late;
                (7, Message::new(topic, b""))
            }
            What::Forgotten(key) => (8, bare(key.as_bytes())),
        };
        Self { arrival: entry.arrival, time, kind, broker: entry.broker, topic, payload, retained, late }
    }

    fn entry(&self) -> Option<Entry<'a>> {
        let Self { arrival, broker, topic, payload, retained, late, .. } = *self;
        let what = match self.kind {
            0 => What::Start,
            1 => What::Message(Message { topic, payload, retained, late }),
            2 => What::Garbled(payload),
            3 => What::Outage {
                cause: str::from_utf8(payload).ok()?,
                heard: self.time.unwrap_or(arrival).saturating_sub(1),
            },
            4 => What::Restored,
            CLOCK => What::Clock,
            6 => What::Stop,
            7 => What::Subscribed { topic, late },
            8 => What::Forgotten(str::from_utf8(payload).ok()?),
            _ => return None,
        };
        Some(Entry { arrival, broker, what })
    }
}

fn journal_path(directory: &Path, number: u64) -> PathBuf {
    directory.join(format!("_part-{number:06}.journal"))
}

fn part_path(directory: &Path, number: u64) -> PathBuf {
    directory.join(format!("part-{number:06}.parquet"))
}

/// The number of the part that a file holds, in either form.
fn part_number(name: &str) -> Option<u64> {
    let journal = || name.strip_prefix("_part-")?.strip_suffix(".journal");
    let parquet = || name.strip_prefix("part-")?.strip_suffix(".parquet");
    journal().or_else(parquet)?.parse().ok()
}
