//! Going over the records outside chunks. This needs no index, which a file cut short lacks.

use std::ops::Range;

use super::MAGIC;
use super::records::{
    Body, CHANNEL, CHUNK, DATA_END, FOOTER, MESSAGE, MESSAGE_INDEX, PRIVATE, Place, Records, SCHEMA,
    STATISTICS, damaged, message_header, record,
};
use crate::error::Result;
use crate::formats::bag::{Catalog, Container, STRETCH_BYTES, Scan, Sink, Span, Stretch, Window};

/// No chunk's header is longer, with any compression that has a name.
const CHUNK_HEADER: u64 = 128;

/// What a file's summary says of its messages.
struct Statistics {
    channels: u64,
    times: Range<u64>,
    counts: Vec<(u64, u64)>,
}

#[derive(Default)]
struct Scanner {
    records: Records,
    /// For each stretch: its span, and the channels that have an index after it.
    stretches: Vec<(Span, Vec<u64>)>,
    statistics: Option<Statistics>,
}

pub(crate) fn scan(file: &mut Window, catalog: &mut Catalog) -> Result<Scan> {
    let (mut scanner, mut at) = (Scanner::default(), MAGIC.len() as u64);
    let is_finished = file.size >= 2 * at && file.get(file.size - at, MAGIC.len())? == MAGIC;
    let end = if is_finished { file.size - at } else { file.written()?.max(at) };
    let (mut previous, mut data_checksum) = (0, None);
    let cut = loop {
        let (opcode, body) = match record(file, at, end)? {
            Some((opcode, body)) if body.end <= end && !(opcode == CHUNK && body.is_empty()) => {
                (opcode, body)
            }
            _ if is_finished => return Err(damaged(at, "a record runs past the end of the file").into()),
            Some((CHUNK, body)) => {
                scanner.cut_chunk(file, at, body.start..end, catalog)?;
                break Some(end);
            }
            _ => break Some(at),
        };
        let next = body.end;
        match opcode {
            FOOTER if next + MAGIC.len() as u64 >= file.size => {
                break footer(file, at, body).map(|()| (!is_finished).then_some(at))?;
            }
            SCHEMA | CHANNEL => scanner.records.define(opcode, Body::new(file, body, at)?, catalog)?,
            MESSAGE => scanner.message(file, at, body)?,
            CHUNK => scanner.chunk(file, at, body, catalog)?,
            MESSAGE_INDEX if !matches!(previous, CHUNK | MESSAGE_INDEX) => {
                return Err(damaged(at, "an index follows no chunk").into());
            }
            MESSAGE_INDEX => {
                let mut fields = Body::new(file, body.start..body.end.min(body.start + 6), at)?;
                let (channel, bytes) = (fields.number::<2>()?, fields.number::<4>()?);
                if let Some((_, all)) = scanner.stretches.last_mut().filter(|_| bytes > 0) {
                    all.push(channel);
                }
            }
            STATISTICS => scanner.statistics = Some(Statistics::new(Body::new(file, body, at)?)?),
            DATA_END => data_checksum = Some((at, Body::new(file, body, at)?.number::<4>()? as u32)),
            FOOTER => return Err(damaged(at, "there is more after the file's footer").into()),
            1..=DATA_END | PRIVATE.. => {}
            _ => return Err(damaged(at, "a record is of no known kind").into()),
        }
        (at, previous) = (next, opcode);
    };
    // A count of the messages, and a checksum for each chunk, spare a pass over the whole file.
    if let Some((at, stated @ 1..)) = data_checksum
        && (scanner.statistics.is_none() || scanner.records.places.iter().any(|place| place.checksum == 0))
        && file.checksum(0, at)? != stated
    {
        return Err(damaged(at, "the data before it does not match its checksum").into());
    }
    Ok(scanner.finish(cut, catalog))
}

fn footer(file: &mut Window, at: u64, body: Range<u64>) -> Result<()> {
    let mut fields = Body::new(file, body.clone(), at)?;
    let (summary, _, stated) = (fields.number::<8>()?, fields.number::<8>()?, fields.number::<4>()? as u32);
    if summary != 0 && stated != 0 && file.checksum(summary, body.start + 16)? != stated {
        return Err(damaged(summary.min(at), "the summary does not match its checksum").into());
    }
    Ok(())
}

impl Statistics {
    fn new(mut body: Body<'_>) -> Result<Self> {
        let (_messages, _schemas, channels) = (body.number::<8>()?, body.number::<2>()?, body.number::<4>()?);
        let (_attachments_and_metadata, _chunks) = (body.number::<8>()?, body.number::<4>()?);
        let times = body.number::<8>()?..body.number::<8>()?;
        let (mut entries, mut counts) = (body.sized()?, Vec::new());
        while !entries.is_empty() {
            counts.push((entries.number::<2>()?, entries.number::<8>()?));
        }
        Ok(Self { channels, times, counts })
    }
}

impl Scanner {
    fn message(&mut self, file: &mut Window, at: u64, body: Range<u64>) -> Result<()> {
        let [_, time, _] = message_header(file, &body, at)?;
        match self.records.places.last_mut() {
            Some(Place { offset: None, records, .. }) if at - records.start < STRETCH_BYTES => {
                records.end = body.end
            }
            _ => {
                let (records, compression) = (at..body.end, String::new());
                self.records.places.push(Place {
                    offset: None,
                    records,
                    compression,
                    size: Some(0),
                    checksum: 0,
                });
                self.stretches.push(Default::default());
            }
        }
        self.stretches.last_mut().expect("the message's own").0.add(time.try_into().ok());
        Ok(())
    }

    fn chunk(&mut self, file: &mut Window, at: u64, body: Range<u64>, catalog: &mut Catalog) -> Result<()> {
        let (times, place) = chunk_header(file, at, &body)?;
        if place.records.end > body.end
            || place.compression.is_empty() && place.size != Some(place.records.end - place.records.start)
        {
            return Err(damaged(at, "a chunk is not of the size that it states").into());
        }
        // A chunk of no messages starts and ends at zero.
        let stated = times.start.try_into().ok().zip(times.end.try_into().ok());
        self.add(place, stated.filter(|&(first, last)| first <= last && last > 0), file, catalog)
    }

    /// A writer may fill in a chunk's header only when it ends, so all of it that follows is the chunk.
    fn cut_chunk(
        &mut self,
        file: &mut Window,
        at: u64,
        rest: Range<u64>,
        catalog: &mut Catalog,
    ) -> Result<()> {
        let Ok((_, place)) = chunk_header(file, at, &rest) else { return Ok(()) };
        if !place.records.is_empty() && place.records.end < rest.end {
            return Err(damaged(at, "a chunk is not of the size that it states").into());
        }
        self.add(
            Place { records: place.records.start..rest.end, size: None, checksum: 0, ..place },
            None,
            file,
            catalog,
        )
    }

    fn add(
        &mut self,
        place: Place,
        times: Option<(i64, i64)>,
        file: &mut Window,
        catalog: &mut Catalog,
    ) -> Result<()> {
        self.records.places.push(place);
        let span = match times {
            Some(_) => Span(times),
            None => Sink::measure(catalog, |sink| self.records.read(self.stretches.len(), file, sink))?,
        };
        self.stretches.push((span, Vec::new()));
        Ok(())
    }

    /// A chunk may be skipped only if the summary bears out its header and its indexes, which have no
    /// checksum, and repeats whatever channels and schemas it may define.
    fn finish(mut self, cut: Option<u64>, catalog: &mut Catalog) -> Scan {
        let statistics = self.statistics.filter(|all| cut.is_none() && self.records.knows(all.channels));
        let mut channel = |id| self.records.channel(id, catalog);
        let counts = statistics.iter().flat_map(|all| &all.counts);
        let counts: Vec<_> = counts.filter_map(|&(id, count)| Some((channel(id)?, count))).collect();
        let stretch = |(span, indexed): (Span, Vec<u64>)| {
            let is_within = |all: &Statistics| {
                span.0.is_some_and(|(first, last)| {
                    all.times.start <= first as u64 && last as u64 <= all.times.end
                })
            };
            let is_certain =
                !indexed.is_empty() && !counts.is_empty() && statistics.as_ref().is_some_and(is_within);
            Stretch {
                span,
                channels: indexed.into_iter().map(&mut channel).collect::<Option<_>>().filter(|_| is_certain),
            }
        };
        let stretches = self.stretches.into_iter().map(stretch).collect();
        Scan { format: "MCAP", container: Box::new(self.records), stretches, counts, cut }
    }
}

fn chunk_header(file: &mut Window, at: u64, body: &Range<u64>) -> Result<(Range<u64>, Place)> {
    let mut fields = Body::new(file, body.start..body.end.min(body.start + CHUNK_HEADER), at)?;
    let times = fields.number::<8>()?..fields.number::<8>()?;
    let (size, checksum, compression) = (fields.number::<8>()?, fields.number::<4>()? as u32, fields.text()?);
    let start = body.start + 40 + compression.len() as u64;
    let records = start..start.saturating_add(fields.number::<8>()?);
    Ok((times, Place { offset: Some(at), records, compression, size: Some(size), checksum }))
}
