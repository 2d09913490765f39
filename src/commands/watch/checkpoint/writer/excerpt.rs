//! Copies the entries that a checkpoint keeps.

use std::ops::Range;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use tracegate_traces::messages::{Depth, Entry, Timing, What};
use tracegate_traces::recording::{Excerpt, Recording};

use crate::commands::watch::checkpoint::Footing;
use crate::commands::watch::checkpoint::format::excerpt_path;
use crate::commands::watch::judge::Task;
use crate::error::{Error, Result};

/// So many outages in a row are kept beyond those that a check can read, as a report describes that many.
const DESCRIBED: usize = 20;

/// Decides of each entry in turn whether it is kept.
struct Sieve<'a> {
    /// The positions of the messages that are needed and yet to come, and that of the next message.
    needed: &'a [u64],
    position: u64,
    /// With stamps: the topics whose latest message was needed. The next settles whether its stamp is believed.
    unsettled: Option<HashSet<String>>,
    /// By broker: the outages, and the lines that could not be read, since a message was kept.
    losses: HashMap<(String, bool), usize>,
    most_losses: usize,
    /// The brokers whose latest outage was kept.
    lost: HashSet<String>,
}

impl Sieve<'_> {
    fn keeps(&mut self, entry: &Entry<'_>) -> bool {
        match entry.what {
            What::Message(message) => {
                let is_needed = self.needed.first() == Some(&self.position);
                (self.needed, self.position) = (&self.needed[usize::from(is_needed)..], self.position + 1);
                let settles = self.unsettled.as_mut().is_some_and(|topics| {
                    if is_needed {
                        !topics.insert(message.topic.into())
                    } else {
                        topics.remove(message.topic)
                    }
                });
                if (is_needed || settles) && !self.losses.is_empty() {
                    self.losses.clear();
                }
                is_needed || settles
            }
            What::Outage { .. } | What::Garbled(_) => {
                let is_outage = matches!(entry.what, What::Outage { .. });
                let count = self.losses.entry((entry.broker.into(), is_outage)).or_default();
                *count += 1;
                self.lost.extend((is_outage && *count <= self.most_losses).then(|| entry.broker.into()));
                *count <= self.most_losses
            }
            What::Restored => self.lost.remove(entry.broker),
            What::Start | What::Subscribed { .. } => true,
            _ => false,
        }
    }
}

/// Writes that of the checkpoint after `parts`, and gives its checksum and the last arrival.
pub(super) fn write(
    directory: &Path,
    footing: &Footing,
    parts: Range<u64>,
    (needed, depth): (&[u64], Depth),
    task: &Task,
    go_on: impl Fn() -> Result<()>,
) -> Result<(String, i64)> {
    let path = excerpt_path(directory, parts.end);
    let (mut excerpt, mut last) = (Excerpt::create(&path).map_err(Error::writing(&path))?, i64::MIN);
    let (unsettled, most_losses) =
        ((task.timing != Timing::Arrival).then(HashSet::default), depth.messages.saturating_add(DESCRIBED));
    let mut sieve = Sieve {
        needed,
        position: 0,
        unsettled,
        losses: HashMap::default(),
        most_losses,
        lost: HashSet::default(),
    };
    let mut copy = |entry: &Entry<'_>| {
        last = entry.arrival;
        if sieve.keeps(entry) { excerpt.append(entry).map_err(Error::writing(&path)) } else { Ok(()) }
    };
    footing.read_excerpt(directory, &mut copy)?;
    let mut recording = Recording::open_parts(directory, parts)?;
    while go_on().and_then(|()| recording.read(&mut copy))? {}
    let written = excerpt
        .append(&Entry { arrival: last, broker: "", what: What::Clock })
        .and_then(|()| excerpt.finish());
    Ok((written.map_err(Error::writing(&path))?, last))
}
