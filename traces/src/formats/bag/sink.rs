//! Where a container puts its topics and its messages.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{MAX_RECORD_BYTES, Span, Window};
use crate::Problem;
use crate::error::Result;
use crate::formats::schemas::{Codec, Library, Schema};
use crate::messages::{Decoder, Topic};

/// A topic with one schema, by its place in the [`Catalog`].
pub(crate) type Channel = usize;

/// What a container says of a topic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Description {
    pub(crate) topic: String,
    /// Such as `cdr`.
    pub(crate) encoding: String,
    pub(crate) schema: Arc<Schema>,
}

/// The channels of all a bag's files, each once.
pub(crate) struct Catalog {
    pub(super) entries: Vec<Entry>,
    channels: HashMap<Description, Channel>,
    schemas: HashSet<Arc<Schema>>,
    library: Library,
    is_survey: bool,
}

pub(super) struct Entry {
    pub(super) description: Description,
    /// Once the decoder has been asked: how to read it, if it is wanted.
    pub(super) reading: Option<Option<(Topic, Codec)>>,
    /// The messages read from the latest file.
    pub(super) count: u64,
}

impl Catalog {
    pub(super) fn new(library: Library, is_survey: bool) -> Self {
        Self {
            entries: Vec::new(),
            channels: HashMap::default(),
            schemas: HashSet::default(),
            library,
            is_survey,
        }
    }

    /// The one copy of `schema` that all files share.
    pub(crate) fn share(&mut self, schema: Schema) -> Arc<Schema> {
        let shared = self.schemas.get(&schema).cloned().unwrap_or_else(|| Arc::new(schema));
        self.schemas.insert(Arc::clone(&shared));
        shared
    }

    pub(crate) fn add(&mut self, description: Description) -> Channel {
        *self.channels.entry(description).or_insert_with_key(|description| {
            self.entries.push(Entry { description: description.clone(), reading: None, count: 0 });
            self.entries.len() - 1
        })
    }

    #[inline]
    pub(super) fn is_wanted(&mut self, channel: Channel, decoder: &mut Decoder) -> bool {
        let Entry { description: Description { topic, encoding, schema }, reading, .. } =
            &mut self.entries[channel];
        let read = || {
            let topic = decoder.topic(topic);
            topic.is_wanted().then(|| (topic, Codec::new(encoding, schema, &self.library, self.is_survey)))
        };
        reading.get_or_insert_with(read).is_some()
    }
}

/// A message as a container has it. Its times are `None` if they are past the year 2261.
pub(crate) struct Message {
    pub(crate) channel: Channel,
    pub(crate) log_time: Option<i64>,
    pub(crate) publish_time: Option<i64>,
    /// The offset of it, or of its chunk, for errors.
    pub(crate) offset: u64,
}

/// The wanted messages of one stretch.
#[derive(Default)]
pub(super) struct Block {
    /// Each with its place in `payloads`.
    pub(super) messages: Vec<(Message, Range<usize>)>,
    pub(super) payloads: Vec<u8>,
    /// Of the log times of all its messages, wanted or not.
    pub(super) span: Span,
}

pub(crate) struct Sink<'a> {
    pub(crate) catalog: &'a mut Catalog,
    /// With no decoder nothing is wanted, and only the span is found.
    pub(super) decoder: Option<&'a mut Decoder>,
    pub(super) block: &'a mut Block,
}

impl Sink<'_> {
    /// The span of the messages that `read` gives.
    pub(crate) fn measure(
        catalog: &mut Catalog,
        read: impl FnOnce(&mut Sink<'_>) -> Result<()>,
    ) -> Result<Span> {
        let mut block = Block::default();
        read(&mut Sink { catalog, decoder: None, block: &mut block })?;
        Ok(block.span)
    }

    /// Whether only the span is sought, in which case this has taken `time`. The channels are not
    /// needed for that, and the stretches that define them may be unread.
    #[inline]
    pub(crate) fn only_measures(&mut self, time: Option<i64>) -> bool {
        if self.decoder.is_none() {
            self.block.span.add(time);
        }
        self.decoder.is_none()
    }

    /// Takes a message of `length` bytes. Only if it is wanted does `append` add them to a buffer.
    #[inline]
    pub(crate) fn put_with(
        &mut self,
        message: Message,
        length: u64,
        append: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        self.block.span.add(message.log_time);
        if self.decoder.as_mut().is_some_and(|decoder| self.catalog.is_wanted(message.channel, decoder)) {
            let start = self.block.payloads.len();
            if length.saturating_add(start as u64) > MAX_RECORD_BYTES as u64 {
                return Err(too_large(message.offset).into());
            }
            append(&mut self.block.payloads)?;
            self.catalog.entries[message.channel].count += 1;
            self.block.messages.push((message, start..self.block.payloads.len()));
        }
        Ok(())
    }

    /// Takes a message whose payload is `range` of `window`.
    #[inline]
    pub(crate) fn put(&mut self, message: Message, window: &mut Window, range: Range<u64>) -> Result<()> {
        let length = range.end - range.start;
        self.put_with(message, length, |payloads| {
            payloads.extend_from_slice(window.get(range.start, length as usize)?);
            Ok(())
        })
    }
}

pub(crate) fn too_large(offset: u64) -> Problem {
    Problem::Unsupported(format!(
        "has a message or a chunk of more than {} MiB at byte {offset}; if it is not damaged, write it again \
        with smaller ones",
        MAX_RECORD_BYTES >> 20
    ))
}
