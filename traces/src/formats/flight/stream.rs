//! The messages of one instance of a topic.

use std::ops::Range;

use super::Shape;
use super::clock::{JUMP, Stamp};

/// Which of a topic's sources a stream is.
#[derive(Clone, Debug)]
pub(crate) enum Instance {
    /// It has no others.
    Only,
    /// `topic_1` or `topic[1]`. The first is plain `topic` too.
    Numbered(u8),
    /// `topic[key]`, or plain `topic` if there is no other.
    Keyed(String),
}

impl Instance {
    pub(super) fn names(&self, topic: &str) -> Vec<String> {
        match self {
            Self::Only => vec![topic.to_owned()],
            Self::Numbered(0) => vec![topic.to_owned(), format!("{topic}_0"), format!("{topic}[0]")],
            Self::Numbered(number) => vec![format!("{topic}_{number}"), format!("{topic}[{number}]")],
            Self::Keyed(key) => vec![format!("{topic}[{key}]"), topic.to_owned()],
        }
    }
}

/// Messages of one topic and instance, with one shape.
pub(super) struct Stream {
    pub(super) topic: String,
    pub(super) instance: Instance,
    /// What it may be called, the usual name first.
    pub(super) names: Vec<String>,
    pub(super) shape: Shape,
    pub(super) stamp: Option<Stamp>,
    /// Whether it lacks the field that `--time` names.
    pub(super) lacks_time: bool,
    /// The bytes of each message that are kept.
    pub(super) kept: Option<Range<usize>>,
    pub(super) order: Order,
}

impl Stream {
    /// What follows its name in `path`.
    pub(super) fn rest<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut rests = self.names.iter().filter_map(|name| path.strip_prefix(name));
        rests.find(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// How a stream's stamps have followed each other. Each method takes a message, and gives its time.
#[derive(Clone, Copy)]
pub(super) struct Order {
    /// The time of the latest message.
    last: i64,
    /// Whether a stamp was earlier than the one before.
    pub(super) has_gone_back: bool,
    /// Whether one was after the log's end.
    pub(super) is_misdated: bool,
    /// The time in which those leave the order of the messages in doubt.
    pub(super) doubt: Option<(i64, i64)>,
}

impl Order {
    pub(super) const NEW: Self =
        Self { last: i64::MIN, has_gone_back: false, is_misdated: false, doubt: None };

    /// A stamp from before the log `began` is no step back: it has its place at the beginning.
    #[inline]
    pub(super) fn stamped(&mut self, stamp: i64, began: Option<i64>) -> i64 {
        if stamp < self.last && began.is_none_or(|began| stamp >= began) {
            self.has_gone_back = true;
            if self.last.abs_diff(stamp) > JUMP as u64 {
                self.widen_doubt(stamp, self.last);
            }
        }
        self.last = stamp;
        stamp
    }

    /// A message with no stamp was made at about the time `now` at which it was written.
    pub(super) fn unstamped(&mut self, now: i64) -> i64 {
        self.last = self.last.max(now);
        self.last
    }

    /// The same for one with a wrong stamp, which is a guess. But a topic's first message is often
    /// one that was kept from an earlier boot, and has held ever since.
    pub(super) fn misdated(&mut self, now: i64) -> i64 {
        if std::mem::replace(&mut self.is_misdated, true) || self.last > i64::MIN {
            self.widen_doubt(self.last, i64::MAX);
        }
        self.unstamped(now)
    }

    fn widen_doubt(&mut self, from: i64, to: i64) {
        self.doubt = Some(self.doubt.map_or((from, to), |doubt| (doubt.0.min(from), doubt.1.max(to))));
    }
}
