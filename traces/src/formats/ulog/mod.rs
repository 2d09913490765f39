//! ULog, which PX4 writes.
//!
//! After a header, each message is its length, a letter for its kind, and a body. Definitions come
//! first. A subscription then gives a topic's instance a number, which its data messages carry.

mod formats;

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::Format;
use super::flight::{
    self, Channel, Field, Gather, Instance, PARAMETERS, Parser, Scalar, Shape, Stamp, Verdict, text, walk,
};
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request, TimeUnit};
use formats::{Formats, MAX_DEFINITION_BYTES};

const MAGIC: &[u8] = b"ULog\x01\x12\x35";
/// The magic, a version and the time at which logging began.
const FILE_HEADER: usize = 16;
/// A message's length and kind.
const HEADER: usize = 3;
/// Those, and the number of a data message's subscription.
const DATA_HEADER: usize = 5;
/// The body of a message that is there to be found after damage.
const SYNC: &[u8] = b"\x2f\x73\x13\x20\x25\x0c\xbb\x12";
/// The topic of what the controller printed.
const PRINTED: &str = "logged_messages";
const MICROS: i64 = TimeUnit::Micros.nanos();

pub(super) struct Ulog;

impl Format for Ulog {
    fn is_in_file(&self, start: &[u8], _: &Handle) -> bool {
        start.starts_with(MAGIC)
    }

    fn has_messages(&self) -> bool {
        false
    }

    fn open(
        &self,
        log: &Location,
        options: &Options,
        request: &Request,
        progress: &Progress,
    ) -> Result<Events> {
        let file = log.open()?;
        let (began, borders) = header(&file)?;
        flight::read("timestamp", options, request, progress, |gather| {
            let mut parser = Messages::default();
            gather.began(began);
            borders.windows(2).try_for_each(|part| walk(&mut parser, &file, part[0]..part[1], gather))
        })
    }
}

/// When logging began, and the offsets between which messages lie end to end. After a crash, PX4
/// appends more to a log that may stop in the middle of one.
fn header(file: &Handle) -> Result<(i64, Vec<u64>)> {
    const FLAGS: usize = FILE_HEADER + HEADER + 8;
    let start = file.at(0).bytes(file.size.min(FLAGS as u64 + 32) as usize)?;
    let word = |at: usize| start.get(at..)?.first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
    let began = word(8).ok_or(Problem::NoRows)?;
    let mut borders = vec![FILE_HEADER as u64];
    match word(FLAGS).filter(|_| start[FILE_HEADER + 2] == b'B') {
        None | Some(0) => {}
        Some(1) => {
            let appended = (1..=3).filter_map(|index| word(FLAGS + 8 * index)).filter(|&offset| offset > 0);
            borders.extend(appended.map(|offset| offset.min(file.size)));
        }
        Some(flags) => Err(Problem::Unsupported(format!(
            "is a ULog with features that this version does not know (incompatible flags {flags:#x} at byte \
             {FLAGS}); convert it with a recent `ulog2csv` from pyulog"
        )))?,
    }
    borders.push(file.size);
    if !borders.is_sorted() {
        Err(Problem::damaged("ULog", format!("the offsets of appended data at byte {} go back", FLAGS + 8)))?;
    }
    Ok((i64::try_from(began).unwrap_or(i64::MAX).saturating_mul(MICROS), borders))
}

/// A topic's instance, under its number.
struct Subscription {
    topic: String,
    instance: u8,
    /// Absent if its type cannot be understood.
    shape: Option<Shape>,
    /// The lengths that its messages may have. Padding at the end need not be written.
    lengths: RangeInclusive<usize>,
    /// From its first message on.
    channel: Option<Channel>,
}

#[derive(Default)]
struct Messages {
    formats: Formats,
    subscriptions: Vec<Option<Subscription>>,
    /// By topic and instance, or by the type and name of a parameter.
    channels: HashMap<(String, Option<u8>), Channel>,
    printed: Option<Channel>,
}

fn short(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|&bytes| u16::from_le_bytes(bytes).into())
}

/// The type, the name and the value in a body that starts with the length of the first two.
fn keyed(body: &[u8]) -> Option<(&str, &str, &[u8])> {
    let (&length, rest) = body.split_first()?;
    let (key, value) = rest.split_at_checked(length.into())?;
    let (kind, name) = str::from_utf8(key).ok()?.split_once(' ')?;
    Some((kind, name, value))
}

impl Messages {
    #[inline]
    fn subscription(&self, message: &[u8]) -> Option<&Subscription> {
        let subscription = self.subscriptions.get(short(message.get(HEADER..)?)?)?.as_ref()?;
        subscription.lengths.contains(&(HEADER + short(message)?)).then_some(subscription)
    }

    /// Whether `bytes` begin with a data message of the very length that its type has.
    fn is_data(&self, bytes: &[u8]) -> bool {
        bytes.get(2) == Some(&b'D') && self.subscription(bytes).is_some_and(|it| it.shape.is_some())
    }

    /// Whether a wrong length has made data messages a part of `body`.
    fn holds_data(&self, body: &[u8]) -> bool {
        memchr::memchr_iter(b'D', body).filter_map(|at| Some(&body[at.checked_sub(2)?..])).any(|inner| {
            let next = || inner.get(HEADER + short(inner)?..);
            self.is_data(inner) && next().is_some_and(|next| next.is_empty() || self.is_data(next))
        })
    }

    fn subscribe(&mut self, body: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<bool> {
        let [instance, low, high, topic @ ..] = body else { return Ok(false) };
        let (topic, number) = (text(topic), usize::from(u16::from_le_bytes([*low, *high])));
        if topic.is_empty() || topic.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
            return Ok(false);
        }
        let shape = match self.formats.shape(&topic) {
            Ok(shape) => Some(shape),
            Err(cause) => gather.unreadable(&topic, offset, &cause).map(|()| None)?,
        };
        let lengths = shape.as_ref().map_or(DATA_HEADER..=usize::MAX, |shape| {
            let needed = shape.fields().last().map_or(0, |last| last.offset + last.shape.size());
            DATA_HEADER + needed..=DATA_HEADER + shape.size()
        });
        self.subscriptions.resize_with(self.subscriptions.len().max(number + 1), || None);
        self.subscriptions[number] =
            Some(Subscription { topic: topic.into(), instance: *instance, shape, lengths, channel: None });
        Ok(true)
    }

    /// The channel of a subscription that has its first message.
    #[cold]
    fn open_channel(&mut self, number: usize, gather: &mut Gather<'_>) -> Result<Option<Channel>> {
        let subscription = self.subscriptions[number].as_mut().expect("the message has a subscription");
        let Subscription { topic, instance, shape: Some(shape), .. } = subscription else { return Ok(None) };
        let stamp = shape.field("timestamp").and_then(|field| match field.shape {
            Shape::Number(scalar) if scalar.size() >= 4 => {
                Some(Stamp { offset: field.offset, scalar, unit: MICROS })
            }
            _ => None,
        });
        let key = (topic.clone(), Some(*instance));
        let channel = match self.channels.get(&key) {
            Some(&channel) => channel,
            None => gather.stream(topic, Instance::Numbered(*instance), shape.clone(), stamp)?,
        };
        self.channels.insert(key, channel);
        subscription.channel = Some(channel);
        Ok(Some(channel))
    }

    fn parameter(&mut self, body: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<bool> {
        let Some((kind, name, value)) = keyed(body) else { return Ok(false) };
        let Some(scalar) = formats::scalar(kind).filter(|it| it.size() == value.len()) else {
            return Ok(false);
        };
        if gather.may_want(PARAMETERS) {
            let key = (format!("{kind} {name}"), None);
            let shape =
                Shape::record([Field { name: name.to_owned(), offset: 0, shape: Shape::Number(scalar) }]);
            let channel = match self.channels.get(&key) {
                Some(&channel) => channel,
                None => gather.stream(PARAMETERS, Instance::Only, shape, None)?,
            };
            self.channels.insert(key, channel);
            gather.message(channel, offset, HEADER + body.len() - value.len(), value)?;
        }
        Ok(true)
    }

    /// Takes a line that was printed. Its level is followed by a tag of `tag` bytes, a stamp and the text.
    fn print(&mut self, body: &[u8], tag: usize, offset: u64, gather: &mut Gather<'_>) -> Result<bool> {
        let (Some(level @ (0..=7 | b'0'..=b'7')), true) = (body.first(), body.len() >= tag + 9) else {
            return Ok(false);
        };
        let field = |name: &str, offset, shape| Field { name: name.to_owned(), offset, shape };
        let channel = match self.printed {
            Some(channel) => channel,
            None => {
                let shape = Shape::record([
                    field("level", 0, Shape::Number(Scalar::U8)),
                    field("timestamp", 1, Shape::Number(Scalar::U64)),
                    field("text", 9, Shape::Text(u16::MAX.into())),
                ]);
                let stamp = Stamp { offset: 1, scalar: Scalar::U64, unit: MICROS };
                *self.printed.insert(gather.stream(PRINTED, Instance::Only, shape, Some(stamp))?)
            }
        };
        gather.message(channel, offset, HEADER + tag, &[&[level & 7], &body[1 + tag..]].concat())?;
        Ok(true)
    }

    /// Takes a message that is not data.
    #[cold]
    fn read_other(&mut self, message: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<Verdict> {
        let (kind, body) = (message[2], &message[HEADER..]);
        // Data with a wrong letter has the number and the length of a subscription, and is no text.
        let may_be_data = self.subscription(message).is_some();
        let is_binary = || body.iter().skip(if kind == b'C' { 11 } else { 9 }).any(|&byte| byte < b'\t');
        let is_sound = match (kind, body) {
            _ if self.holds_data(body) => false,
            (b'L' | b'C', _) if may_be_data && is_binary() => false,
            (b'F', _) if self.formats.bytes > MAX_DEFINITION_BYTES => {
                Err(Problem::limit(MAX_DEFINITION_BYTES, "bytes of definitions", "log fewer types"))?
            }
            (b'F', _) => self.formats.define(body),
            (b'A', _) => self.subscribe(body, offset, gather)?,
            (b'P', _) => self.parameter(body, offset, gather)?,
            (b'L', _) => self.print(body, 0, offset, gather)?,
            (b'C', _) => self.print(body, 2, offset, gather)?,
            (b'O', &[low, high]) => {
                gather.dropout(i64::from(u16::from_le_bytes([low, high])) * TimeUnit::Millis.nanos())?;
                true
            }
            (b'I', rest) | (b'M' | b'Q', [_, rest @ ..]) => keyed(rest).is_some(),
            (b'B', _) => offset == FILE_HEADER as u64,
            (b'S', _) => body == SYNC,
            (b'R', _) => body.len() == 2,
            (b'O' | b'M' | b'Q', _) => false,
            _ if may_be_data => false,
            _ => return Ok(Verdict::Unknown),
        };
        Ok(if is_sound { Verdict::Sound } else { Verdict::Damaged })
    }
}

impl Parser for Messages {
    const FORMAT: &'static str = "ULog";
    const SLACK: u64 = DATA_HEADER as u64 - 1;

    #[inline]
    fn length(&self, bytes: &[u8]) -> Option<usize> {
        let (size, kind) = (short(bytes)?, *bytes.get(2)?);
        let is_sound = if kind == b'D' {
            self.subscription(bytes).is_some()
        } else {
            kind.is_ascii_alphabetic() && size > 0
        };
        is_sound.then_some(HEADER + size)
    }

    fn is_landmark(&self, bytes: &[u8]) -> bool {
        let body = || bytes.get(HEADER..HEADER + short(bytes)?);
        match bytes.get(2) {
            Some(b'D') => self.is_data(bytes),
            Some(b'S') => body() == Some(SYNC),
            Some(b'A') => {
                body().and_then(|it| it.get(3..)).is_some_and(|topic| self.formats.has(&text(topic)))
            }
            _ => false,
        }
    }

    fn can_resume(&self) -> bool {
        !self.subscriptions.is_empty()
    }

    #[inline]
    fn read(&mut self, message: &[u8], offset: u64, gather: &mut Gather<'_>) -> Result<Verdict> {
        let [_, _, b'D', low, high, body @ ..] = message else {
            return self.read_other(message, offset, gather);
        };
        let number = usize::from(u16::from_le_bytes([*low, *high]));
        let channel = match self.subscriptions[number].as_ref().and_then(|it| it.channel) {
            None => self.open_channel(number, gather)?,
            open => open,
        };
        if let Some(channel) = channel {
            gather.message(channel, offset, DATA_HEADER, body)?;
        }
        Ok(Verdict::Sound)
    }
}
