//! The records that define topics and hold messages, in a chunk or outside one.

use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::Problem;
use crate::error::{Result, quote};
use crate::formats::bag::{
    self, Catalog, Channel, Container, Description, MAX_RECORD_BYTES, Message, Packing, Sink, Window,
    too_large,
};
use crate::formats::schemas::Schema;

pub(super) const FOOTER: u8 = 0x02;
pub(super) const SCHEMA: u8 = 0x03;
pub(super) const CHANNEL: u8 = 0x04;
pub(super) const MESSAGE: u8 = 0x05;
pub(super) const CHUNK: u8 = 0x06;
pub(super) const MESSAGE_INDEX: u8 = 0x07;
pub(super) const STATISTICS: u8 = 0x0b;
pub(super) const DATA_END: u8 = 0x0f;
/// Applications may use the opcodes from here on for records of their own.
pub(super) const PRIVATE: u8 = 0x80;

/// A message's channel, sequence number and two times.
const MESSAGE_HEADER: u64 = 22;
const TOO_SHORT: &str = "a record is too short for its fields";

pub(super) fn damaged(offset: u64, detail: impl Display) -> Problem {
    bag::damaged("MCAP", offset, detail)
}

/// The opcode and the body of the record at `at`, if its header ends by `end`. Its body may not.
#[inline]
pub(super) fn record(window: &mut Window, at: u64, end: u64) -> Result<Option<(u8, Range<u64>)>> {
    if end - at < 9 {
        return Ok(None);
    }
    let [opcode, length @ ..] = window.array::<9>(at)?;
    Ok(Some((opcode, at + 9..(at + 9).saturating_add(u64::from_le_bytes(length)))))
}

/// The rest of a record's fields, and its offset for errors.
pub(super) struct Body<'a>(&'a [u8], u64);

impl<'a> Body<'a> {
    pub(super) fn new(window: &'a mut Window, range: Range<u64>, offset: u64) -> Result<Self> {
        let length = Some(range.end - range.start).filter(|&length| length <= MAX_RECORD_BYTES as u64);
        Ok(Self(window.get(range.start, length.ok_or_else(|| too_large(offset))? as usize)?, offset))
    }

    #[inline]
    pub(super) fn number<const N: usize>(&mut self) -> Result<u64, Problem> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.0.split_off(..N).ok_or_else(|| damaged(self.1, TOO_SHORT))?);
        Ok(u64::from_le_bytes(bytes))
    }

    /// The bytes after a length.
    pub(super) fn sized(&mut self) -> Result<Self, Problem> {
        let length = self.number::<4>()? as usize;
        Ok(Self(self.0.split_off(..length).ok_or_else(|| damaged(self.1, TOO_SHORT))?, self.1))
    }

    pub(super) fn text(&mut self) -> Result<String, Problem> {
        Ok(String::from_utf8_lossy(self.sized()?.0).into_owned())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A message's channel, its log time and its publish time.
#[inline]
pub(super) fn message_header(window: &mut Window, body: &Range<u64>, offset: u64) -> Result<[u64; 3]> {
    let mut fields = Body::new(window, body.start..body.end.min(body.start + MESSAGE_HEADER), offset)?;
    let (channel, _) = (fields.number::<2>()?, fields.number::<4>()?);
    Ok([channel, fields.number::<8>()?, fields.number::<8>()?])
}

/// Where a stretch's records are.
#[derive(Clone)]
pub(super) struct Place {
    /// Of the chunk, if they are in one.
    pub(super) offset: Option<u64>,
    pub(super) records: Range<u64>,
    pub(super) compression: String,
    /// Their size when decompressed, unless they are cut short.
    pub(super) size: Option<u64>,
    /// Zero means none.
    pub(super) checksum: u32,
}

#[derive(Clone, Default)]
pub(super) struct Records {
    pub(super) places: Vec<Place>,
    schemas: HashMap<u64, Arc<Schema>>,
    /// Each one's topic, encoding and schema.
    channels: HashMap<u64, (String, String, u64)>,
    resolved: HashMap<u64, Channel>,
}

impl Records {
    /// Takes a schema or a channel. Each may be repeated, but never differently.
    pub(super) fn define(&mut self, opcode: u8, mut body: Body<'_>, catalog: &mut Catalog) -> Result<()> {
        fn agrees<T: PartialEq>(entry: Entry<'_, u64, T>, value: T) -> bool {
            match entry {
                Entry::Occupied(known) => *known.get() == value,
                Entry::Vacant(room) => {
                    room.insert(value);
                    true
                }
            }
        }
        let id = body.number::<2>()?;
        let is_sound = if opcode == SCHEMA {
            let schema =
                Schema { name: body.text()?, language: body.text()?, text: body.sized()?.0.to_vec() };
            agrees(self.schemas.entry(id), catalog.share(schema))
        } else {
            let schema = body.number::<2>()?;
            agrees(self.channels.entry(id), (body.text()?, body.text()?, schema))
        };
        if is_sound {
            Ok(())
        } else {
            Err(damaged(body.1, "a channel or a schema differs from its other copy").into())
        }
    }

    /// Whether so many channels are known, each with its schema.
    pub(super) fn knows(&self, channels: u64) -> bool {
        self.channels.len() as u64 >= channels
            && self.channels.values().all(|(.., schema)| *schema == 0 || self.schemas.contains_key(schema))
    }

    #[inline]
    pub(super) fn channel(&mut self, id: u64, catalog: &mut Catalog) -> Option<Channel> {
        if let Some(&channel) = self.resolved.get(&id) {
            return Some(channel);
        }
        let (topic, encoding, schema) = self.channels.get(&id)?.clone();
        let schema = self.schemas.get(&schema).cloned().unwrap_or_default();
        Some(*self.resolved.entry(id).or_insert(catalog.add(Description { topic, encoding, schema })))
    }

    fn messages(
        &mut self,
        window: &mut Window,
        range: Range<u64>,
        place: &Place,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let mut at = range.start;
        while at < range.end {
            let offset = place.offset.filter(|_| !place.compression.is_empty()).unwrap_or(at);
            let Some((opcode, body)) =
                record(window, at, range.end)?.filter(|(_, body)| body.end <= range.end)
            else {
                return place
                    .size
                    .map_or(Ok(()), |_| Err(damaged(offset, "a record runs past its chunk").into()));
            };
            at = body.end;
            match opcode {
                MESSAGE => {
                    let [id, logged, published] = message_header(window, &body, offset)?;
                    let log_time = logged.try_into().ok();
                    if sink.only_measures(log_time) {
                        continue;
                    }
                    let channel = self.channel(id, sink.catalog);
                    let channel = channel.ok_or_else(|| damaged(offset, "a message has no channel"))?;
                    let publish_time = published.try_into().ok().filter(|_| published > 0 || logged == 0);
                    let message = Message { channel, log_time, publish_time, offset };
                    sink.put(message, window, body.start + MESSAGE_HEADER..body.end)?;
                }
                SCHEMA | CHANNEL => self.define(opcode, Body::new(window, body, offset)?, sink.catalog)?,
                _ if place.offset.is_none() || opcode >= PRIVATE => {}
                _ => return Err(damaged(offset, "a chunk holds a record that no chunk may").into()),
            }
        }
        Ok(())
    }
}

impl Container for Records {
    fn copy(&self) -> Option<Box<dyn Container>> {
        Some(Box::new(self.clone()))
    }

    fn read(&mut self, stretch: usize, file: &mut Window, sink: &mut Sink<'_>) -> Result<()> {
        let place = self.places[stretch].clone();
        let offset = place.offset.unwrap_or(place.records.start);
        let packing = match &*place.compression {
            "" => None,
            "zstd" => Some(Packing::Zstd),
            "lz4" => Some(Packing::Lz4),
            other => Err(Problem::Unsupported(format!(
                "has a chunk at byte {offset} whose compression is {}; only zstd and lz4 are read",
                quote(other)
            )))?,
        };
        let mut unpacked = packing
            .map(|packing| packing.chunk(file, &place.records, place.size, "MCAP", offset))
            .transpose()?;
        let range = unpacked.as_ref().map_or(place.records.clone(), |window| 0..window.size);
        let window = unpacked.as_mut().unwrap_or(file);
        if place.checksum != 0 && window.checksum(range.start, range.end)? != place.checksum {
            return Err(damaged(offset, "a chunk does not match its checksum").into());
        }
        self.messages(window, range, &place, sink)
    }
}
