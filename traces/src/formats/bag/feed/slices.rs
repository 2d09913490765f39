//! A bag, read in slices.
//!
//! A slice is a period of log time, and reads every stretch that reaches into it. So no instant is
//! divided, and chunks that overlap need no merging afterwards.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::task::Poll;

use serde::{Deserialize, Serialize};

use super::Feed;
use crate::error::Result;
use crate::formats::bag::survey::{Placed, Survey};
use crate::formats::bag::{Catalog, Channel, Container, Sink, Span, Window, by_log_time};
use crate::formats::schemas::Library;
use crate::input::Location;
use crate::messages::{Decoder, Period, log_decoder};
use crate::reader::Progress;
use crate::slices::{Assembly, Cut, Extent, Notes, Piece, Reading, Slice, unsliceable};
use crate::{Aside, Event, Options, Request};

/// What a slice of a bag has besides its rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SliceNotes {
    period: Period,
    /// By part and channel: the wanted messages in the stretches that start within it.
    counts: BTreeMap<(usize, Channel), u64>,
}

/// Opens the bag at `log`. `parts` gives its files in order, and the warnings about it as a whole.
pub(in crate::formats) fn cut(
    log: &Location,
    parts: impl FnOnce() -> Option<(Vec<Location>, Vec<String>)>,
    options: &Options,
    request: &Request,
) -> Option<Box<dyn Cut>> {
    log_decoder(&by_log_time(true), options, request).ok().filter(Decoder::allows_periods)?;
    let (survey, containers) = request.memo.with(
        &log.path,
        || parts().and_then(|(files, warnings)| Survey::new(files, warnings, request.spare_threads + 1)),
        |found| {
            let (survey, containers) = found.as_ref()?;
            Some((survey.clone(), containers.iter().map(|it| it.copy()).collect::<Option<_>>()?))
        },
    )?;
    let mut catalog = Catalog::new(Library::new(&options.msg_path).ok()?, false);
    for description in &survey.channels {
        catalog.add(description.clone());
    }
    let edges = (0..survey.starts.len() as u64).map(|stretch| stretch * survey.weight).collect();
    Some(Box::new(Sliced {
        extent: Extent::new(edges, 1, request.signals.len()),
        feed: Feed::new(Vec::new(), catalog, Vec::new(), false, Progress::default()),
        options: options.clone(),
        request: request.clone(),
        survey,
        containers,
    }))
}

struct Sliced {
    survey: Survey,
    containers: Vec<Box<dyn Container>>,
    extent: Extent,
    feed: Feed,
    options: Options,
    request: Request,
}

/// A slice as far as it has been read.
struct Read {
    period: Range<i64>,
    decoder: Decoder,
    /// The part that is open.
    window: Option<(usize, Window)>,
    counts: BTreeMap<(usize, Channel), u64>,
}

impl Sliced {
    /// A new decoder, which has yet to be asked about every channel.
    fn decoder(&mut self) -> Option<Decoder> {
        self.feed.catalog.entries.iter_mut().for_each(|entry| entry.reading = None);
        log_decoder(&by_log_time(self.survey.is_ordered), &self.options, &self.request).ok()
    }

    fn begin(&mut self, period: Range<i64>) -> Option<Read> {
        let mut decoder = self.decoder()?;
        for &mark in self.survey.marks[1..].iter().filter(|mark| period.contains(mark)) {
            decoder.pass(mark).ok()?;
        }
        Some(Read { period, decoder, window: None, counts: BTreeMap::new() })
    }

    fn stretch(&mut self, stretch: usize, read: &mut Read) -> Option<()> {
        let Read { period, decoder, window, counts } = read;
        let (Placed { part, index, span, channels }, feed) =
            (&self.survey.stretches[stretch], &mut self.feed);
        if channels.as_ref().is_some_and(|all| !all.iter().any(|&it| feed.catalog.is_wanted(it, decoder))) {
            return Some(());
        }
        let (location, format) = &self.survey.parts[*part];
        let window = match window {
            Some((open, window)) if open == part => window,
            _ => &mut window.insert((*part, Window::on(location.open().ok()?))).1,
        };
        feed.block.messages.clear();
        feed.block.payloads.clear();
        feed.block.span = Span::default();
        feed.catalog.entries.iter_mut().for_each(|entry| entry.count = 0);
        let mut sink = Sink { catalog: &mut feed.catalog, decoder: Some(decoder), block: &mut feed.block };
        self.containers[*part].read(*index, window, &mut sink).ok()?;
        // The periods were planned by the indexes, so those must have told the truth.
        (feed.block.span == *span && feed.catalog.entries.len() == self.survey.channels.len())
            .then_some(())?;
        if span.0.is_some_and(|(first, _)| period.contains(&first)) {
            for (channel, entry) in feed.catalog.entries.iter().enumerate().filter(|it| it.1.count > 0) {
                *counts.entry((*part, channel)).or_default() += entry.count;
            }
        }
        feed.block.messages.retain(|(message, _)| message.log_time.is_none_or(|time| period.contains(&time)));
        feed.block.messages.sort_by_key(|(message, _)| message.log_time);
        feed.messages(format, decoder).ok().filter(|()| !decoder.crosses_periods())
    }

    fn end(&self, Read { period, decoder, counts, .. }: &mut Read) -> Option<Vec<Piece>> {
        // A channel's first message in the whole bag decides which of two definitions is used.
        let mut codecs =
            self.feed.catalog.entries.iter().filter_map(|entry| entry.reading.as_ref()?.as_ref());
        codecs.all(|(_, codec)| !codec.is_overruled()).then_some(())?;
        if period.contains(&self.survey.marks[0]) {
            decoder.pass(self.survey.marks[0]).ok()?;
        }
        let (events, period) = decoder.end_period()?;
        let is_plain = !events.iter().any(|it| matches!(it, Event::Aside { aside: Aside::Replaced(_), .. }));
        let notes = Notes::Bag(Box::new(SliceNotes { period, counts: std::mem::take(counts) }));
        Some(vec![Piece { events, is_plain, notes, ..Piece::default() }])
    }
}

impl Cut for Sliced {
    fn extent(&self) -> &Extent {
        &self.extent
    }

    fn step(&self) -> i64 {
        let work = self.extent.edges[self.extent.edges.len() - 1];
        let all = self.survey.period(0..work);
        (all.end - all.start) / work as i64
    }

    fn has_keys(&self) -> bool {
        false
    }

    fn read(&mut self, slice: Slice, _shares: usize) -> Reading<'_> {
        let period = self.survey.period(slice.start..slice.end);
        // The first slice sees to it that a stretch with no times is as empty as it seems.
        let is_needed = |stretch: &usize| match self.survey.stretches[*stretch].span.0 {
            Some((first, last)) => !period.is_empty() && first < period.end && period.start <= last,
            None => slice.start == 0,
        };
        let mut stretches = Vec::from_iter((0..self.survey.stretches.len()).filter(is_needed)).into_iter();
        let mut read = self.begin(period);
        Box::new(move || match (&mut read, stretches.next()) {
            (Some(read), Some(next)) => {
                self.stretch(next, read).map_or(Poll::Ready(None), |()| Poll::Pending)
            }
            (Some(read), None) => Poll::Ready(self.end(read)),
            (None, _) => Poll::Ready(None),
        })
    }

    fn assembly(self: Box<Self>, _shares: usize) -> Box<dyn Assembly> {
        Box::new(Assembled {
            bag: *self,
            so_far: SliceNotes::default(),
            ready: VecDeque::new(),
            owes_end: false,
        })
    }
}

struct Assembled {
    bag: Sliced,
    so_far: SliceNotes,
    ready: VecDeque<Event>,
    owes_end: bool,
}

impl Assembled {
    /// There is none if messages are missing that the indexes count.
    fn end(&mut self) -> Option<Event> {
        let (mut decoder, SliceNotes { period, counts }) =
            (self.bag.decoder()?, std::mem::take(&mut self.so_far));
        let Sliced { survey, feed, .. } = &mut self.bag;
        for (place, &stated) in &survey.counts {
            if feed.catalog.is_wanted(place.1, &mut decoder)
                && counts.get(place).copied().unwrap_or(0) < stated
            {
                return None;
            }
        }
        survey.warnings.drain(..).for_each(|warning| decoder.warn(warning));
        decoder.end_after(period, by_log_time(true).clock)
    }
}

impl Assembly for Assembled {
    fn push(&mut self, Piece { mut events, notes, .. }: Piece) -> Result<()> {
        let Notes::Bag(slice) = notes else { unreachable!("a bag's pieces are its own") };
        self.so_far.period.absorb(slice.period, &mut events).ok_or_else(unsliceable)?;
        for (place, count) in slice.counts {
            *self.so_far.counts.entry(place).or_default() += count;
        }
        self.ready.extend(events);
        Ok(())
    }

    fn close(&mut self) {
        self.owes_end = true;
    }

    fn next(&mut self) -> Result<Option<Event>> {
        match self.ready.pop_front() {
            None if std::mem::take(&mut self.owes_end) => self.end().map(Some).ok_or_else(unsliceable),
            event => Ok(event),
        }
    }

    fn rank(&self, _trace: usize) -> (u64, u64) {
        (0, 0)
    }
}
