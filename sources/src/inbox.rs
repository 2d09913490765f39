//! The one queue between the threads that read sockets and the thread that judges.
//!
//! Arrivals are stamped under the queue's lock, so their order is the order of their instants, and
//! whoever finds the queue empty knows that nothing earlier than now can still come. They are copied
//! into shared buffers, so a busy reader takes thousands at a time and an idle one takes each at once.
//!
//! An instant is given out only with an arrival or a batch. So an outage, which is noticed late, can
//! still be put where it began, unless another broker's messages have passed that instant.

use std::collections::VecDeque;
use std::time::{Instant, SystemTime};

/// The most that may wait to be taken, in bytes. Past it, messages are lost and that is an outage.
pub(crate) const MAX_WAITING_BYTES: usize = 256 << 20;

/// A batch is full at this many bytes.
pub(crate) const BATCH_BYTES: usize = 4 << 20;

/// Something that happened on a broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrival<'a> {
    /// Nanoseconds since 1970, from a clock that never steps. No two arrivals share an instant,
    /// except that the retained messages which come with the subscriptions all have the start's.
    pub time: i64,
    /// When the broker was last heard. That is `time`, except that it is before a [`News::Lost`].
    pub heard: i64,
    /// The broker's position among those given to the listener.
    pub broker: usize,
    /// What happened.
    pub news: News<'a>,
}

/// What can happen on a broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News<'a> {
    /// A message came.
    Message {
        /// As the broker spells it.
        topic: &'a str,
        /// Its body.
        payload: &'a [u8],
        /// Whether the broker had kept it from before the subscription.
        retained: bool,
    },
    /// A line came on standard input. It holds both the topic and the payload.
    Line(&'a [u8]),
    /// Messages may be missed from now on, for this reason.
    Lost(&'a str),
    /// Messages are no longer being missed.
    Restored,
}

#[derive(Clone, Copy, Debug)]
enum Tag {
    Message,
    Retained,
    Line,
    /// Its bytes are the instant at which the broker was last heard.
    Lost,
    Restored,
}

/// An arrival whose text and bytes run from the end of the one before to these ends.
#[derive(Clone, Copy, Debug)]
struct Item {
    time: i64,
    text_end: u32,
    bytes_end: u32,
    broker: u32,
    tag: Tag,
}

/// Arrivals, in order.
#[derive(Debug, Default)]
pub struct Batch {
    items: Vec<Item>,
    text: String,
    bytes: Vec<u8>,
    until: i64,
}

impl Batch {
    /// The arrivals.
    pub fn iter(&self) -> impl Iterator<Item = Arrival<'_>> {
        self.items.iter().scan((0, 0), |starts, item| {
            let ends = (item.text_end as usize, item.bytes_end as usize);
            let (text, bytes) = (&self.text[starts.0..ends.0], &self.bytes[starts.1..ends.1]);
            *starts = ends;
            let news = match item.tag {
                Tag::Message => News::Message { topic: text, payload: bytes, retained: false },
                Tag::Retained => News::Message { topic: text, payload: bytes, retained: true },
                Tag::Line => News::Line(bytes),
                Tag::Lost => News::Lost(text),
                Tag::Restored => News::Restored,
            };
            let heard = match (item.tag, bytes.try_into()) {
                (Tag::Lost, Ok(heard)) => i64::from_ne_bytes(heard),
                _ => item.time,
            };
            Some(Arrival { time: item.time, heard, broker: item.broker as usize, news })
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The instant up to which everything has now been given: every later batch comes after it,
    /// unless it is the start. In silence it moves on only as far as the brokers have answered.
    pub fn until(&self) -> i64 {
        self.until
    }

    fn size(&self) -> usize {
        self.items.len() * size_of::<Item>() + self.text.len() + self.bytes.len()
    }
}

pub(crate) struct Inbox {
    batches: VecDeque<Batch>,
    /// The sum of the batches' sizes.
    waiting: usize,
    /// One moment, on the monotonic clock and on the wall clock.
    origin: (Instant, i64),
    /// The last instant given out.
    latest: i64,
}

impl Inbox {
    pub(crate) fn new() -> Self {
        let wall = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64);
        Self { batches: VecDeque::new(), waiting: 0, origin: (Instant::now(), wall), latest: 0 }
    }

    /// Moves its clock on, if the wall clock says that it is before `time`.
    pub(crate) fn set_after(&mut self, time: i64) {
        self.origin.1 = self.origin.1.max(time.saturating_add(1));
    }

    /// The present instant, which is after all that have been given out.
    pub(crate) fn now(&self) -> i64 {
        (self.origin.1 + self.origin.0.elapsed().as_nanos() as i64).max(self.latest + 1)
    }

    /// Gives out the instants up to `time`, and says which is the last that has been given.
    pub(crate) fn reach(&mut self, time: i64) -> i64 {
        self.latest = self.latest.max(time);
        self.latest
    }

    /// Takes now as the start. Retained messages say how things stood then, so they move to it,
    /// and whatever else has already come moves to just after it.
    pub(crate) fn start(&mut self) -> i64 {
        let (start, early) = (self.reach(self.now()), std::mem::take(&mut self.batches));
        self.waiting = 0;
        let arrivals = || early.iter().flat_map(Batch::iter);
        let is_retained =
            |arrival: &Arrival<'_>| matches!(arrival.news, News::Message { retained: true, .. });
        for arrival in arrivals().filter(is_retained) {
            self.push_at(start, start, arrival.broker, arrival.news);
        }
        for arrival in arrivals().filter(|arrival| !is_retained(arrival)) {
            let time = self.reach(self.latest + 1);
            self.push_at(time, time - 1, arrival.broker, arrival.news);
        }
        start
    }

    pub(crate) fn waiting(&self) -> usize {
        self.waiting
    }

    /// Adds what has just happened, and gives its instant.
    ///
    /// The caller keeps [`Self::waiting`] within [`MAX_WAITING_BYTES`], so offsets fit 32 bits.
    pub(crate) fn push(&mut self, broker: usize, news: News<'_>) -> i64 {
        let time = self.reach(self.now());
        self.push_at(time, time - 1, broker, news);
        time
    }

    /// Adds an outage, at the first instant after `heard` that has not been given out.
    pub(crate) fn lose(&mut self, broker: usize, cause: &str, heard: i64) {
        let time = self.reach(self.latest.max(heard) + 1);
        self.push_at(time, heard, broker, News::Lost(cause));
    }

    fn push_at(&mut self, time: i64, heard: i64, broker: usize, news: News<'_>) {
        let heard = heard.to_ne_bytes();
        let (tag, text, bytes): (_, _, &[u8]) = match news {
            News::Message { topic, payload, retained: false } => (Tag::Message, topic, payload),
            News::Message { topic, payload, retained: true } => (Tag::Retained, topic, payload),
            News::Line(line) => (Tag::Line, "", line),
            News::Lost(cause) => (Tag::Lost, cause, &heard),
            News::Restored => (Tag::Restored, "", &[]),
        };
        if self.batches.back().is_none_or(|batch| batch.size() >= BATCH_BYTES) {
            self.batches.push_back(Batch::default());
        }
        let batch = self.batches.back_mut().expect("a batch was just added");
        batch.text.push_str(text);
        batch.bytes.extend_from_slice(bytes);
        let (text_end, bytes_end) = (batch.text.len() as u32, batch.bytes.len() as u32);
        batch.items.push(Item { time, text_end, bytes_end, broker: broker as u32, tag });
        batch.until = time;
        self.waiting += size_of::<Item>() + text.len() + bytes.len();
    }

    /// The oldest batch, or an empty one that reaches to `horizon`.
    pub(crate) fn take(&mut self, horizon: i64) -> Batch {
        let batch = self
            .batches
            .pop_front()
            .unwrap_or_else(|| Batch { until: self.reach(horizon), ..Batch::default() });
        self.waiting -= batch.size();
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retained_messages_open_the_run_and_the_rest_have_instants_of_their_own() {
        let large = vec![b'x'; BATCH_BYTES];
        let sent = [
            News::Message { topic: "é", payload: b"1", retained: true },
            News::Lost("gone"),
            News::Line(&large),
            News::Restored,
            News::Message { topic: "b", payload: b"", retained: false },
        ];
        let mut inbox = Inbox::new();
        sent[..2].iter().rev().for_each(|&news| _ = inbox.push(0, news));
        let start = inbox.start();
        sent[2..].iter().for_each(|&news| _ = inbox.push(0, news));

        let batches = [(); 3].map(|()| inbox.take(inbox.now()));
        assert_eq!(batches.each_ref().map(Batch::len), [3, 2, 0]);
        assert!(batches.iter().flat_map(Batch::iter).map(|arrival| arrival.news).eq(sent));
        let mut times: Vec<_> = batches.iter().flat_map(Batch::iter).map(|arrival| arrival.time).collect();
        times.push(batches[2].until());
        assert!(times[0] == start && times.is_sorted_by(|a, b| a < b));
        assert_eq!(inbox.waiting(), 0);
    }
}
