//! What is learnt and kept in one pass over a log.

use std::ops::Range;

use super::Shape;
use super::asks::Asks;
use super::clock::{Clock, Span, Stamp};
use super::spool::{Sorted, Spool};
use super::stream::{Instance, Order, Stream};
use super::timing::Timing;
use super::warnings::Outages;
use crate::error::{Result, quote};
use crate::tables::is_under;
use crate::{Options, Problem};

/// The topics, their instances and the parameters of one log.
const MAX_STREAMS: usize = 100_000;
/// A parser has no more to say than this about a log that is worth reading.
const MAX_WARNINGS: usize = 100;
/// The tags of records that are no messages. Each holds the time until which samples may be missing.
pub(super) const DROPOUT: u32 = u32::MAX;
pub(super) const DAMAGE: u32 = u32::MAX - 1;

/// What a parser keeps of a stream, to show its messages with.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    stream: u32,
    stamp: Option<Stamp>,
    is_kept: bool,
}

pub(crate) struct Gather<'a> {
    asks: &'a Asks,
    options: &'a Options,
    timing: Timing<'a>,
    streams: Vec<Stream>,
    clock: Clock,
    /// When the log says that it began.
    began: Option<i64>,
    /// When it ended, if that is known.
    end: i64,
    must_repeat: bool,
    spool: Spool,
    messages: u64,
    /// The latest time in the spool.
    latest: i64,
    /// The offset of the latest message of which something is in the spool, and of the end of that.
    relied_on: Range<u64>,
    /// Its stream, and the order of that before it.
    before: (u32, Order),
    /// The latest damage, and the time before it, until a later stamp tells how long it is.
    damage: Option<(Range<u64>, i64)>,
    outages: Outages,
    warnings: Vec<String>,
}

/// The outcome of a [`Gather`].
pub(super) struct Gathered {
    pub(super) streams: Vec<Stream>,
    pub(super) span: Span,
    pub(super) records: Sorted,
    pub(super) messages: u64,
    pub(super) warnings: Vec<String>,
}

impl<'a> Gather<'a> {
    pub(super) fn new(asks: &'a Asks, options: &'a Options, timing: Timing<'a>, end: Option<i64>) -> Self {
        Self {
            asks,
            options,
            timing,
            streams: Vec::new(),
            clock: Clock::new(),
            began: None,
            end: end.unwrap_or(i64::MAX),
            must_repeat: false,
            spool: Spool::default(),
            messages: 0,
            latest: i64::MIN,
            relied_on: 0..0,
            before: (0, Order::NEW),
            damage: None,
            outages: Outages::default(),
            warnings: Vec::new(),
        }
    }

    /// Says when the log began.
    pub(crate) fn began(&mut self, time: i64) {
        self.began = Some(time);
    }

    /// Asks for the log to be shown again.
    pub(crate) fn repeat(&mut self) {
        self.must_repeat = true;
    }

    pub(crate) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    /// Whether anything of `topic` may be wanted.
    pub(crate) fn may_want(&self, topic: &str) -> bool {
        self.asks.paths().any(|path| path.is_empty() || path.starts_with(topic))
    }

    /// Whether a signal is asked for by the name of `field`, of any instance of `topic`.
    pub(crate) fn names(&self, topic: &str, field: &str) -> bool {
        let has_field = |path: &str| path.rsplit_once('.').is_some_and(|(_, last)| last == field);
        self.asks.named().any(|path| is_under(path, topic) && has_field(path))
    }

    /// Says that the messages of `topic` cannot be understood, and fails if it is asked for by name.
    pub(crate) fn unreadable(&mut self, topic: &str, offset: u64, cause: &str) -> Result<(), Problem> {
        let flaw = format!("topic {} (at byte {offset}) cannot be read, as {cause}", quote(topic));
        let is_instance =
            |rest: &str| rest.strip_prefix('_').is_some_and(|it| it.starts_with(char::is_numeric));
        let is_named =
            |path: &str| is_under(path, topic) || path.strip_prefix(topic).is_some_and(is_instance);
        if self.asks.paths().any(is_named) {
            return Err(Problem::Malformed(format!("its {flaw}; check the other topics only")));
        }
        if self.may_want(topic) {
            self.warn(format!("The {flaw}."));
        }
        Ok(())
    }

    /// Announces a stream, just before its first message. With no `stamp`, its messages count
    /// where they were written.
    pub(crate) fn stream(
        &mut self,
        topic: &str,
        instance: Instance,
        shape: Shape,
        stamp: Option<Stamp>,
    ) -> Result<Channel, Problem> {
        if self.streams.len() >= MAX_STREAMS {
            return Err(Problem::limit(MAX_STREAMS, "topics, instances and parameters", "log fewer"));
        }
        let chosen = self.timing.stamp(&shape);
        let mut stream = Stream {
            topic: topic.to_owned(),
            names: instance.names(topic),
            instance,
            shape,
            stamp: chosen.or(stamp),
            lacks_time: self.timing.chosen.is_some() && chosen.is_none(),
            kept: None,
            order: Order::NEW,
        };
        let parts = self.asks.paths().filter_map(|path| {
            let rest = if path.is_empty() { path } else { stream.rest(path)? };
            stream.shape.find(rest).map(|(offset, shape)| offset..offset + shape.size())
        });
        stream.kept = parts.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let is_kept = stream.kept.is_some();
        // The usual stamps say nothing of a clock that was chosen in their place.
        let stamp = stream.stamp.filter(|_| is_kept || !stream.lacks_time);
        self.streams.push(stream);
        Ok(Channel { stream: self.streams.len() as u32 - 1, stamp, is_kept })
    }

    /// Takes the message at `offset`, whose `body` follows a header of `header` bytes.
    #[inline]
    pub(crate) fn message(
        &mut self,
        channel: Channel,
        offset: u64,
        header: usize,
        body: &[u8],
    ) -> Result<()> {
        let stamp = channel.stamp.map(|stamp| stamp.read(body));
        if let Some(stamp) = stamp {
            self.clock.see(stamp, offset)?;
        }
        if let Some(stamp) = stamp.filter(|&stamp| stamp <= self.end) {
            if self.damage.as_ref().is_some_and(|(_, before)| stamp > *before) {
                self.close_damage(Some(stamp))?;
            }
            self.clock.tick(stamp, offset);
        }
        if channel.is_kept { self.keep(channel.stream, stamp, offset, header, body) } else { Ok(()) }
    }

    fn keep(
        &mut self,
        number: u32,
        stamp: Option<i64>,
        offset: u64,
        header: usize,
        body: &[u8],
    ) -> Result<()> {
        let stream = &mut self.streams[number as usize];
        self.before = (number, stream.order);
        let time = match stamp {
            Some(stamp) if stamp <= self.end => stream.order.stamped(stamp, self.began),
            Some(_) => stream.order.misdated(self.clock.now()),
            None => stream.order.unstamped(self.clock.now()),
        };
        let kept = stream.kept.clone().expect("the channel is kept");
        let end = kept.end.min(body.len());
        let stamp_end = stream.stamp.map_or(0, |stamp| stamp.offset + stamp.scalar.size());
        if self.relied_on.start != offset {
            self.spool.settle()?;
        }
        self.relied_on = offset..self.relied_on.end.max(offset + (header + end.max(stamp_end)) as u64);
        self.spool.push(time, number, &body[kept.start..end]);
        (self.latest, self.messages) = (self.latest.max(time), self.messages + 1);
        Ok(())
    }

    /// Whether a sample was taken from these last bytes that were shown.
    pub(super) fn relies_on(&self, bytes: Range<u64>) -> bool {
        self.relied_on.end > bytes.start && !bytes.is_empty()
    }

    /// Forgets the latest message, which is at `offset`.
    pub(super) fn take_back(&mut self, offset: u64) {
        self.clock.take_back(offset);
        if self.relied_on.start == offset && !self.relied_on.is_empty() {
            self.spool.take_back();
            self.streams[self.before.0 as usize].order = self.before.1;
        }
    }

    /// Says that the logger could not write for `nanos`, at this place in the file.
    pub(crate) fn dropout(&mut self, nanos: i64) -> Result<()> {
        let now = self.clock.now();
        if self.outage(DROPOUT, now, now, Some(nanos))? {
            self.outages.dropout(now, nanos);
            // Old samples may have been written last, and what was read before must not hold either.
            if self.latest > now {
                self.outage(DROPOUT, self.latest, self.latest, None)?;
            }
        }
        Ok(())
    }

    /// Says that the logger lost messages at some time in the `nanos` up to now.
    pub(crate) fn losses(&mut self, nanos: i64) -> Result<()> {
        let now = self.clock.now();
        if self.outage(DROPOUT, now.saturating_sub(nanos), now, Some(nanos))? {
            self.outages.dropout(now.saturating_sub(nanos), nanos);
        }
        Ok(())
    }

    /// Says that these bytes are no messages.
    pub(super) fn damage(&mut self, bytes: Range<u64>) {
        match &mut self.damage {
            Some((earlier, _)) => earlier.end = bytes.end,
            None => self.damage = Some((bytes, self.clock.now())),
        }
    }

    fn close_damage(&mut self, after: Option<i64>) -> Result<()> {
        let Some((bytes, before)) = self.damage.take() else { return Ok(()) };
        let nanos = after.and_then(|after| after.checked_sub(before));
        self.outage(DAMAGE, before, before, nanos)?;
        self.outages.damage(bytes, nanos);
        Ok(())
    }

    /// Puts an outage in the spool, and says whether it is too long for values to hold across it.
    fn outage(&mut self, tag: u32, from: i64, until: i64, nanos: Option<i64>) -> Result<bool> {
        let allowed = self.options.max_dropout.zip(nanos);
        if allowed.is_some_and(|(allowed, nanos)| nanos as u128 <= allowed.as_nanos()) {
            return Ok(false);
        }
        self.spool.push(from, tag, &until.to_le_bytes());
        self.spool.settle()?;
        self.latest = self.latest.max(until);
        Ok(true)
    }

    /// The log's end, if the log has to be shown again in the knowledge of it.
    pub(super) fn reason_to_repeat(&mut self) -> Result<Option<i64>> {
        self.timing.check(&self.streams)?;
        let end = self.clock.span(self.began)?.end;
        let damaged_at = self.damage.as_ref().map_or(i64::MIN, |(_, before)| *before);
        Ok((self.must_repeat || self.latest.max(damaged_at) > end).then_some(end))
    }

    pub(super) fn finish(mut self) -> Result<Gathered> {
        self.close_damage(None)?;
        let span = self.clock.span(self.began)?;
        self.warnings.extend(self.outages.warnings(span.begin, self.options));
        let Self { streams, messages, warnings, .. } = self;
        Ok(Gathered { streams, span, records: self.spool.sorted(), messages, warnings })
    }
}
