//! The records that define topics and hold messages.

use std::fmt::Display;
use std::ops::Range;

use foldhash::HashMap;

use crate::Problem;
use crate::error::Result;
use crate::formats::bag::{
    self, Catalog, Channel, Container, Description, MAX_RECORD_BYTES, Message, Packing, Sink, Span, Window,
    too_large,
};
use crate::formats::schemas::Schema;

pub(super) const FORMAT: &str = "ROS 1 bag data";

pub(super) const MESSAGE: u8 = 2;
pub(super) const BAG_HEADER: u8 = 3;
pub(super) const INDEX: u8 = 4;
pub(super) const CHUNK: u8 = 5;
pub(super) const CHUNK_INFO: u8 = 6;
pub(super) const CONNECTION: u8 = 7;

pub(super) fn damaged(offset: u64, detail: impl Display) -> Problem {
    bag::damaged(FORMAT, offset, detail)
}

pub(super) fn bytes<'a>(window: &'a mut Window, range: &Range<u64>) -> Result<&'a [u8]> {
    let length = Some(range.end - range.start).filter(|&length| length <= MAX_RECORD_BYTES as u64);
    Ok(window.get(range.start, length.ok_or_else(|| too_large(range.start))? as usize)?)
}

/// Seconds and nanoseconds, as one number.
#[inline]
pub(super) fn time(both: u64) -> i64 {
    i64::from(both as u32) * 1_000_000_000 + (both >> 32) as i64
}

/// Fields that are each a length and `name=value`, and the offset of their record.
#[derive(Clone, Copy)]
pub(super) struct Header<'a>(&'a [u8], u64);

impl<'a> Header<'a> {
    #[inline]
    pub(super) fn find(self, name: &str) -> Option<&'a [u8]> {
        let mut rest = self.0;
        loop {
            let (length, after) = rest.split_first_chunk()?;
            let field;
            (field, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            if let Some([b'=', value @ ..]) = field.strip_prefix(name.as_bytes()) {
                return Some(value);
            }
        }
    }

    #[cold]
    fn lacks(self, name: &str) -> Problem {
        damaged(self.1, format!("a record lacks its field `{name}`"))
    }

    #[inline]
    pub(super) fn number<const N: usize>(self, name: &str) -> Result<u64, Problem> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(
            self.find(name).filter(|value| value.len() == N).ok_or_else(|| self.lacks(name))?,
        );
        Ok(u64::from_le_bytes(bytes))
    }

    pub(super) fn text(self, name: &str) -> Result<String, Problem> {
        Ok(String::from_utf8_lossy(self.find(name).ok_or_else(|| self.lacks(name))?).into_owned())
    }
}

/// The header and the data of the record at `at`, if its header ends by `end`. Its data may not.
#[inline]
pub(super) fn record(
    window: &mut Window,
    at: u64,
    end: u64,
    offset: u64,
) -> Result<Option<(Header<'_>, Range<u64>)>> {
    if end - at < 8 {
        return Ok(None);
    }
    let start = at + 8 + u64::from(u32::from_le_bytes(window.array(at)?));
    if start > end {
        return Ok(None);
    }
    let (header, length) =
        bytes(window, &(at + 4..start))?.split_last_chunk().expect("it has the data's length");
    Ok(Some((Header(header, offset), start..start + u64::from(u32::from_le_bytes(*length)))))
}

/// Where a stretch's records are.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) records: Range<u64>,
    pub(super) packing: Option<Packing>,
    /// Their size when decompressed, unless they are cut short.
    pub(super) size: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Records {
    pub(super) places: Vec<Place>,
    pub(super) connections: HashMap<u64, Channel>,
    /// For each place, once all have been found: the times that its indexes give.
    pub(super) spans: Vec<Span>,
}

impl Records {
    /// Takes a connection, which may be repeated, but never differently.
    pub(super) fn connect(
        &mut self,
        (id, topic): (u64, String),
        data: &[u8],
        offset: u64,
        catalog: &mut Catalog,
    ) -> Result<()> {
        let fields = Header(data, offset);
        let (name, text) = (fields.text("type")?, fields.text("message_definition")?.into_bytes());
        let schema = catalog.share(Schema { name, language: "ros1msg".to_owned(), text });
        let channel = catalog.add(Description { topic, encoding: "ros1".to_owned(), schema });
        match *self.connections.entry(id).or_insert(channel) == channel {
            true => Ok(()),
            false => Err(damaged(offset, "a connection differs from its other copy").into()),
        }
    }
}

impl Container for Records {
    fn copy(&self) -> Option<Box<dyn Container>> {
        Some(Box::new(self.clone()))
    }

    fn read(&mut self, stretch: usize, file: &mut Window, sink: &mut Sink<'_>) -> Result<()> {
        let Place { offset, records, packing, size } = self.places[stretch].clone();
        let mut unpacked =
            packing.map(|packing| packing.chunk(file, &records, size, FORMAT, offset)).transpose()?;
        let Range { start: mut at, end } = unpacked.as_ref().map_or(records, |window| 0..window.size);
        let window = unpacked.as_mut().unwrap_or(file);
        let indexed = self.spans.get(stretch).and_then(|span| span.0).map(|(first, last)| first..=last);
        while at < end {
            let offset = if packing.is_some() { offset } else { at };
            let Some((header, data)) = record(window, at, end, offset)?.filter(|(_, data)| data.end <= end)
            else {
                return size.map_or(Ok(()), |_| Err(damaged(offset, "a record runs past its chunk").into()));
            };
            at = data.end;
            match header.number::<1>("op")? as u8 {
                MESSAGE => {
                    let (id, log_time) =
                        (header.number::<4>("conn")?, Some(time(header.number::<8>("time")?)));
                    if !sink.only_measures(log_time) {
                        if indexed.as_ref().zip(log_time).is_some_and(|(all, time)| !all.contains(&time)) {
                            return Err(
                                damaged(offset, "a message's time is not in its chunk's index").into()
                            );
                        }
                        let channel = self.connections.get(&id);
                        let channel =
                            *channel.ok_or_else(|| damaged(offset, "a message has no connection"))?;
                        sink.put(Message { channel, log_time, publish_time: None, offset }, window, data)?;
                    }
                }
                CONNECTION => {
                    let names = (header.number::<4>("conn")?, header.text("topic")?);
                    self.connect(names, bytes(window, &data)?, offset, sink.catalog)?;
                }
                _ => return Err(damaged(offset, "a chunk holds a record that no chunk may").into()),
            }
        }
        Ok(())
    }
}
