//! A bag's messages in the order of the file, each with how to decode it.

use std::io::{BufReader, Read};
use std::sync::Arc;

use foldhash::HashMap;
use mcap::McapError;
use mcap::records::{self, Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};

use super::cdr;
use super::definition::Definition;
use crate::Problem;
use crate::error::{Result, quote};
use crate::input::Handle;
use crate::limits::MAX_RECORD_BYTES;
use crate::messages::{Decoder, Fields, Json, Payload};
use crate::reader::{Followed, Progress};

pub(super) struct Message {
    pub(super) time: i64,
    pub(super) channel: Arc<Channel>,
    /// Empty if nothing on its topic is wanted, when it only moves the clock.
    payload: Vec<u8>,
}

pub(super) struct Channel {
    pub(super) topic: String,
    is_wanted: bool,
    encoding: Encoding,
}

#[derive(Clone)]
enum Encoding {
    Json,
    Cdr(Arc<Definition>),
    /// Why not, to follow "a message that".
    Unreadable(String),
}

impl Message {
    /// About the memory that it takes while it waits.
    pub(super) fn size(&self) -> usize {
        2 * size_of::<Self>() + self.payload.len()
    }
}

impl Payload for Message {
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String> {
        match &self.channel.encoding {
            Encoding::Json => Json(&self.payload).walk(fields),
            Encoding::Cdr(definition) => cdr::walk(definition, &self.payload, fields),
            Encoding::Unreadable(cause) => Err(cause.clone()),
        }
    }
}

pub(super) struct Records {
    bytes: BufReader<Followed<Handle>>,
    position: u64,
    /// Whether the file ends as a finished one does, so that running out of bytes is damage.
    is_finished: bool,
    reader: LinearReader,
    /// How CDR is read under each schema.
    schemas: HashMap<u16, Encoding>,
    channels: HashMap<u16, Arc<Channel>>,
}

impl Records {
    pub(super) fn new(file: Handle, progress: &Progress) -> Result<Self> {
        let mut end = Vec::new();
        file.at(file.size.saturating_sub(mcap::MAGIC.len() as u64)).read_to_end(&mut end)?;
        let options = LinearReaderOptions::default().with_validate_chunk_crcs(true);
        Ok(Self {
            bytes: BufReader::with_capacity(1 << 16, progress.follow(file.at(0), file.size)),
            position: 0,
            is_finished: end == mcap::MAGIC,
            reader: LinearReader::new_with_options(options.with_record_length_limit(MAX_RECORD_BYTES)),
            schemas: HashMap::default(),
            channels: HashMap::default(),
        })
    }

    /// The bytes of the file that have been taken. The next message is in the record that holds
    /// the last of them, or after it.
    pub(super) fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn next(&mut self, decoder: &mut Decoder) -> Result<Option<Message>> {
        while let Some(event) = self.reader.next_event() {
            match event {
                Ok(LinearReadEvent::ReadRequest(wanted)) => {
                    let read = self.bytes.read(self.reader.insert(wanted.min(1 << 16)))?;
                    self.reader.notify_read(read);
                    self.position += read as u64;
                }
                Ok(LinearReadEvent::Record {
                    opcode: opcode @ (op::SCHEMA | op::CHANNEL | op::MESSAGE),
                    data,
                }) => match mcap::parse_record(opcode, data).map_err(damaged)? {
                    Record::Schema { header, data } => {
                        self.schemas.entry(header.id).or_insert_with(|| cdr_encoding(&header, &data));
                    }
                    Record::Channel(channel) => {
                        let known = Channel::new(&channel, self.schemas.get(&channel.schema_id), decoder);
                        self.channels.insert(channel.id, Arc::new(known));
                    }
                    Record::Message { header, data } => {
                        let channel = self.channels.get(&header.channel_id).cloned();
                        let channel = channel.ok_or_else(|| damaged("a message has no channel"))?;
                        let time =
                            header.log_time.try_into().map_err(|_| damaged("a log time is past 2261"))?;
                        let payload = if channel.is_wanted { data.into_owned() } else { Vec::new() };
                        return Ok(Some(Message { time, channel, payload }));
                    }
                    _ => {}
                },
                Ok(LinearReadEvent::Record { .. }) => {}
                Err(McapError::UnexpectedEof) if !self.is_finished && !self.channels.is_empty() => {
                    decoder.warn("The bag is cut short, and was read as far as it goes.".to_owned());
                    break;
                }
                Err(error) => Err(damaged(error))?,
            }
        }
        Ok(None)
    }
}

impl Channel {
    fn new(record: &records::Channel, schema: Option<&Encoding>, decoder: &mut Decoder) -> Self {
        let encoding = match (record.message_encoding.as_str(), schema) {
            ("json", _) => Encoding::Json,
            ("cdr", Some(schema)) => schema.clone(),
            ("cdr", None) => Encoding::Unreadable("has no definition in the bag".to_owned()),
            (other, _) => Encoding::Unreadable(format!(
                "is encoded as {}, and only JSON and CDR are read",
                quote(other)
            )),
        };
        Self { is_wanted: decoder.wants(&record.topic), topic: record.topic.clone(), encoding }
    }
}

fn cdr_encoding(header: &records::SchemaHeader, text: &[u8]) -> Encoding {
    let definition = match header.encoding.as_str() {
        "ros2msg" => Definition::parse(&header.name, &String::from_utf8_lossy(text)),
        other => Err(format!("is defined in {}, and only `ros2msg` is read", quote(other))),
    };
    definition.map_or_else(Encoding::Unreadable, |definition| Encoding::Cdr(Arc::new(definition)))
}

fn damaged(detail: impl std::fmt::Display) -> Problem {
    Problem::damaged("MCAP", detail)
}
