//! Giving a bag's messages to the decoder, a stretch at a time.

pub(super) mod slices;

use std::io::Read;

use foldhash::HashMap;

use super::sink::{Block, Entry};
use super::{
    Catalog, MAX_RECORD_BYTES, Part, Scan, Sink, Span, Window, ZSTD_MAGIC, damaged, scan, too_large,
};
use crate::Problem;
use crate::error::{Result, list, quote};
use crate::formats::schemas::{Codec, Encoded};
use crate::input::Location;
use crate::messages::Decoder;
use crate::reader::Progress;
use crate::time::seconds;

/// A recorder's threads can put parts out of order by about this many nanoseconds.
pub(super) const USUAL_OVERLAP: i64 = 1_000_000_000;

pub(super) struct Feed {
    parts: std::vec::IntoIter<Part>,
    is_split: bool,
    open: Option<Open>,
    catalog: Catalog,
    warnings: Vec<String>,
    is_by_publishing: bool,
    progress: Progress,
    block: Block,
    /// The latest time that the decoder has been given, and the log times of the files so far.
    latest: Option<i64>,
    span: Span,
    /// For messages that are each compressed.
    context: zstd::zstd_safe::DCtx<'static>,
    unpacked: Vec<u8>,
}

/// The file that is being read.
struct Open {
    location: Location,
    window: Window,
    scan: Scan,
    next: usize,
    /// The progress that each stretch makes.
    share: u64,
}

impl Feed {
    pub(super) fn new(
        parts: Vec<Part>,
        catalog: Catalog,
        warnings: Vec<String>,
        is_by_publishing: bool,
        progress: Progress,
    ) -> Self {
        let (block, latest, span, context, unpacked) = Default::default();
        let (is_split, parts) = (parts.len() > 1, parts.into_iter());
        Self {
            parts,
            is_split,
            open: None,
            catalog,
            warnings,
            is_by_publishing,
            progress,
            block,
            latest,
            span,
            context,
            unpacked,
        }
    }

    /// Gives `decoder` some more of the bag, and says whether more may follow.
    pub(super) fn more(&mut self, decoder: &mut Decoder) -> Result<bool> {
        let (location, outcome) = match self.open.take() {
            Some(mut open) if open.next < open.scan.stretches.len() => match self.stretch(&mut open, decoder)
            {
                Ok(()) => return Ok(self.open.replace(open).is_none()),
                failure => (open.location, failure),
            },
            Some(open) => (open.location.clone(), self.close(&open, decoder)),
            None => match self.parts.next() {
                Some(part) => (part.location.clone(), self.begin(part, decoder)),
                None => {
                    self.finish(decoder);
                    return Ok(false);
                }
            },
        };
        let name = if self.is_split { location.path.display().to_string() } else { String::new() };
        outcome.map(|()| true).map_err(|error| error.within(&name))
    }

    fn begin(&mut self, Part { location, scan: known }: Part, decoder: &mut Decoder) -> Result<()> {
        let file = location.open()?;
        let size = file.size;
        let (window, scan) = match known {
            Some(scan) => (Window::on(file), Some(scan)),
            None => scan(&location, &mut self.catalog, 1)?,
        };
        let Some(scan) = scan else { return self.cut(&location, 0, size, decoder) };
        if let (Some((_, before)), Some((first, _))) = (self.span.0, scan.span().0)
            && before.saturating_sub(first) > USUAL_OVERLAP
        {
            self.warnings.push(format!(
                "The part {} begins {} s before the part before it ends, as when a clock is set back. Their \
                messages were put in one order of time.",
                name(&location),
                seconds(i128::from(before) - i128::from(first))
            ));
        }
        self.span = self.span.join(scan.span());
        self.catalog.entries.iter_mut().for_each(|entry| entry.count = 0);
        let share = size / scan.stretches.len().max(1) as u64;
        self.open = Some(Open { location, window, scan, next: 0, share });
        Ok(())
    }

    fn stretch(&mut self, open: &mut Open, decoder: &mut Decoder) -> Result<()> {
        let (index, stretch) = (open.next, &open.scan.stretches[open.next]);
        open.next += 1;
        self.progress.advance(open.share);
        self.block.messages.clear();
        self.block.payloads.clear();
        self.block.span = Span::default();
        match &stretch.channels {
            Some(all) if !all.iter().any(|&channel| self.catalog.is_wanted(channel, decoder)) => {
                self.block.span = stretch.span;
            }
            _ => {
                let mut sink =
                    Sink { catalog: &mut self.catalog, decoder: Some(decoder), block: &mut self.block };
                open.scan.container.read(index, &mut open.window, &mut sink)?;
            }
        }
        let Some((first, last)) = self.block.span.0.filter(|_| !self.is_by_publishing) else {
            return self.messages(open.scan.format, decoder);
        };
        decoder.pass(first)?;
        self.block.messages.sort_by_key(|(message, _)| message.log_time);
        self.messages(open.scan.format, decoder)?;
        self.latest = self.latest.max(Some(last));
        Ok(decoder.pass(last)?)
    }

    fn messages(&mut self, format: &'static str, decoder: &mut Decoder) -> Result<()> {
        for (message, range) in &self.block.messages {
            let Entry { description, reading, .. } = &self.catalog.entries[message.channel];
            let (topic, codec) = reading.iter().flatten().next().expect("only wanted messages are kept");
            let time = if self.is_by_publishing { message.publish_time } else { message.log_time };
            let Some(time) = time else {
                return Err(match self.is_by_publishing {
                    true => Problem::Unsupported(format!(
                        "has a message on {} with no publish time; leave out --time, or name a field",
                        quote(&description.topic)
                    )),
                    false => damaged(format, message.offset, "a log time is past 2261"),
                }
                .into());
            };
            let mut payload = &self.block.payloads[range.clone()];
            // No message in CDR begins so.
            if payload.starts_with(ZSTD_MAGIC) && description.encoding == "cdr" {
                self.unpacked.clear();
                zstd::Decoder::with_context(payload, &mut self.context)
                    .take(MAX_RECORD_BYTES as u64 + 1)
                    .read_to_end(&mut self.unpacked)
                    .map_err(|error| {
                        damaged(format, message.offset, format!("a message cannot be decompressed: {error}"))
                    })?;
                payload = Some(&self.unpacked)
                    .filter(|bytes| bytes.len() <= MAX_RECORD_BYTES)
                    .ok_or_else(|| too_large(message.offset))?;
            }
            decoder.log(time, *topic, &Encoded(codec, payload))?;
            self.latest = self.latest.max(Some(time));
        }
        Ok(())
    }

    fn close(&mut self, Open { location, window, scan, .. }: &Open, decoder: &mut Decoder) -> Result<()> {
        let mut counts = HashMap::<_, u64>::default();
        for &(channel, count) in &scan.counts {
            let total = counts.entry(channel).or_default();
            *total = total.saturating_add(count);
        }
        for &(channel, _) in &scan.counts {
            let is_wanted = self.catalog.is_wanted(channel, decoder);
            let (Entry { description, count, .. }, stated) =
                (&self.catalog.entries[channel], counts[&channel]);
            if is_wanted && *count < stated {
                let topic = quote(&description.topic);
                let detail = format!(
                    "by its end, {count} messages on {topic} were found, and its index counts {stated}"
                );
                return Err(damaged(scan.format, window.size, detail).into());
            }
        }
        scan.cut.map_or(Ok(()), |offset| self.cut(location, offset, window.size, decoder))
    }

    /// Where more parts follow, the end that is missing is a gap in the trace.
    fn cut(&mut self, location: &Location, offset: u64, size: u64, decoder: &mut Decoder) -> Result<()> {
        let subject =
            if self.is_split { format!("The part {}", name(location)) } else { "The bag".to_owned() };
        self.warnings.push(format!(
            "{subject} is cut short at byte {offset} of {size}, and was read as far as it goes."
        ));
        if let Some(latest) = self.latest.filter(|_| self.parts.len() > 0) {
            decoder.damage(latest.saturating_add(1), &format!("the end of {} is missing", name(location)))?;
        }
        Ok(())
    }

    fn finish(&mut self, decoder: &mut Decoder) {
        let topics = |test: fn(&Codec) -> bool| {
            let passes = |entry: &&Entry| matches!(&entry.reading, Some(Some((_, codec))) if test(codec));
            let names = self.catalog.entries.iter().filter(passes).map(|entry| &*entry.description.topic);
            Some(list(names)).filter(|names| !names.is_empty())
        };
        self.warnings.extend(topics(Codec::is_overruled).map(|names| {
            format!(
                "The messages on {names} do not fit the bag's definition of their type. They were read by the \
                built-in one, or that of --msg-path, which they fit."
            )
        }));
        self.warnings.extend(topics(Codec::has_left_out).map(|names| {
            format!("Long lists, such as images, were left out of {names}. A formula can still read them.")
        }));
        self.warnings.drain(..).for_each(|warning| decoder.warn(warning));
    }
}

fn name(location: &Location) -> String {
    quote(location.path.file_name().unwrap_or_default().as_encoded_bytes())
}
