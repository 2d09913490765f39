//! What the indexes of a bag tell, if that is enough to read it from anywhere in the middle.

use std::collections::BTreeMap;
use std::ops::Range;

use super::feed::USUAL_OVERLAP;
use super::{Catalog, Channel, Container, Description, Part, Span, are_in_order, scan};
use crate::formats::schemas::Library;
use crate::formats::{mcap, ros1, rosbag2};
use crate::input::Location;
use crate::limits::MAX_SPAN_NANOS;

/// Getting through so many bytes is about as much work as decoding a message.
const BYTES_PER_MESSAGE: u64 = 256;
/// A stretch may overlap so many others on average. With more, each would be read for too many slices.
const MOST_OVERLAPS: usize = 3;

/// A stretch among those of all the parts.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) part: usize,
    /// Its place in its part.
    pub(super) index: usize,
    pub(super) span: Span,
    pub(super) channels: Option<Vec<Channel>>,
}

#[derive(Clone)]
pub(super) struct Survey {
    /// Each with the name of its format.
    pub(super) parts: Vec<(Location, &'static str)>,
    pub(super) stretches: Vec<Placed>,
    pub(super) channels: Vec<Description>,
    /// How many messages each part says that each channel has.
    pub(super) counts: BTreeMap<(usize, Channel), u64>,
    pub(super) is_ordered: bool,
    /// The times that have a row even with no wanted message, from the latest to the earliest. They
    /// are the bag's end, and each start of a stretch that is before all those ahead of it in the file.
    pub(super) marks: Vec<i64>,
    /// The starts of the stretches in order of time, and then the instant after the bag.
    pub(super) starts: Vec<i64>,
    /// The work in a stretch, counted in messages. Slices are measured in this unit.
    pub(super) weight: u64,
    pub(super) warnings: Vec<String>,
}

impl Survey {
    /// With the container of each part. There is none of a bag that is unfinished, compressed as a
    /// whole, or far out of order.
    pub(super) fn new(
        files: Vec<Location>,
        warnings: Vec<String>,
        threads: usize,
    ) -> Option<(Self, Vec<Box<dyn Container>>)> {
        let (mut catalog, mut scanned, mut bytes) = (Catalog::new(Library::default(), false), Vec::new(), 0);
        for location in files {
            let file = location.open().ok()?;
            let magic = file.magic().ok()?;
            [mcap::MAGIC, ros1::MAGIC, rosbag2::SQLITE_MAGIC]
                .iter()
                .any(|it| it.starts_with(&magic))
                .then_some(())?;
            bytes += file.size;
            scanned.push(Part { scan: scan(&location, &mut catalog, threads).ok()?.1, location });
        }
        let is_ordered = are_in_order(&scanned);
        let (mut parts, mut containers, mut stretches) = (Vec::new(), Vec::new(), Vec::new());
        let (mut counts, mut whole) = (BTreeMap::<_, u64>::new(), Span::default());
        for (part, Part { location, scan }) in scanned.into_iter().enumerate() {
            // Counts come only with a summary that defines every channel.
            let scan =
                scan.filter(|it| it.cut.is_none() && (it.span().0.is_none() || !it.counts.is_empty()))?;
            if let (Some((_, before)), Some((first, _))) = (whole.0, scan.span().0) {
                (before.saturating_sub(first) <= USUAL_OVERLAP).then_some(())?;
            }
            whole = whole.join(scan.span());
            for (channel, count) in scan.counts {
                let total = counts.entry((part, channel)).or_default();
                *total = total.saturating_add(count);
            }
            for (index, stretch) in scan.stretches.into_iter().enumerate() {
                stretches.push(Placed { part, index, span: stretch.span, channels: stretch.channels });
            }
            parts.push((location, scan.format));
            containers.push(scan.container);
        }

        let (_, last) = whole.0.filter(|(first, last)| last.abs_diff(*first) <= MAX_SPAN_NANOS)?;
        let spans = || stretches.iter().filter_map(|stretch| stretch.span.0);
        let (mut starts, mut marks) = (Vec::from_iter(spans().map(|(first, _)| first)), vec![last]);
        for &start in &starts {
            if Some(&start) < marks.last() {
                marks.push(start);
            }
        }
        starts.sort_unstable();
        let up_to = |time: i64| starts.partition_point(|&start| start <= time);
        let overlaps: usize = spans().map(|(first, last)| up_to(last) - up_to(first)).sum();
        (overlaps <= MOST_OVERLAPS * starts.len()).then_some(())?;
        // A damaged count may be anything, but no file packs very many messages into a byte.
        let messages = counts.values().fold(0u64, |all, &count| all.saturating_add(count)).min(bytes);
        let weight = messages.max(bytes / BYTES_PER_MESSAGE).div_ceil(starts.len() as u64).max(1);
        starts.push(last.checked_add(1)?);
        let channels = catalog.entries.into_iter().map(|entry| entry.description).collect();
        let survey = Self { parts, stretches, channels, counts, is_ordered, marks, starts, weight, warnings };
        Some((survey, containers))
    }

    /// The log times that belong to a range of work. Those of neighbouring ranges meet.
    pub(super) fn period(&self, work: Range<u64>) -> Range<i64> {
        let time = |work: u64| {
            let (from, rest) = (&self.starts[(work / self.weight) as usize..], work % self.weight);
            let length = from.get(1).map_or(0, |next| next - from[0]);
            from[0] + (i128::from(length) * i128::from(rest) / i128::from(self.weight)) as i64
        };
        time(work.start)..time(work.end)
    }
}
