//! Picking the wanted samples out of a payload, whatever its encoding.
//!
//! A [`Payload`] moves [`Fields`] through its parts, and says what is at each place. Plain signals
//! get their samples on the way. List signals get theirs at the end, from what was kept for them.

mod capture;
mod kept;
mod lists;
mod remarks;
mod samples;
mod shapes;
mod spot;
mod steps;
#[cfg(test)]
mod tests;
mod value;

use super::buffer::Sample;
use super::columns::Columns;
use super::news::News;
use super::routes::Source;
use super::stamp::Stamp;
use crate::limits::MAX_NESTING;
use crate::{Encoding, TimeUnit};
use capture::Capture;
use kept::Kept;
pub(super) use remarks::{Notes, Remarks};
pub(super) use shapes::Shapes;
pub(crate) use spot::Spot;
pub(crate) use value::Value;

/// The body of a message.
pub(crate) trait Payload {
    /// Shows `fields` around it, or says what is wrong, to follow "a message that".
    fn walk(&self, fields: &mut Fields<'_>) -> Result<(), String>;
}

/// From a container to one of its parts.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Field(&'a str),
    Index(usize),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Holds {
    #[default]
    Nothing,
    Structure,
    List,
}

#[derive(Clone, Copy, Default)]
struct Level {
    /// The length of the path above it.
    parent: u32,
    node: Option<u32>,
    /// What list signals need of it, and where it has been kept for them.
    shape: Option<u32>,
    item: Option<u32>,
    /// The tally of its elements.
    tally: Option<u32>,
    /// How many parts it has had.
    count: usize,
    holds: Holds,
    /// Whether everything at and under it is wanted.
    is_whole: bool,
    /// Whether the message's time may lie at or under it.
    has_time: bool,
    /// Whether it goes into the tally of the list above.
    is_tallied: bool,
}

/// What was found in the latest payload. Its buffers serve every message.
#[derive(Default)]
pub(super) struct Findings {
    /// No column has more than one.
    pub(super) samples: Vec<Sample>,
    pub(super) stamp: Stamp,
    /// The first field of the wrong type.
    pub(super) flaw: Option<String>,
    /// A top-level field that a strict entity does not have.
    pub(super) stranger: Option<String>,
    /// The columns that have had two different values.
    twice: Vec<usize>,
    kept: Kept,
    /// All of it, if its source is heard.
    capture: Capture,
    /// The nodes that list signals start from, each with its item.
    lists: Vec<(usize, u32)>,
    pub(super) notes: Notes,
    /// Whether any payload so far was one value or a list. What that loses depends on those before it.
    pub(super) was_bare: bool,
    /// By source: its node, once it has one, and whether it is read whole.
    tops: Vec<(Option<u32>, bool)>,
    path: String,
    levels: Vec<Level>,
}

impl Findings {
    /// What a payload of `source` that has been read whole tells the signals computed from it.
    #[inline]
    pub(super) fn news(&mut self, source: &Source) -> News {
        if source.is_heard { self.capture.take().map_or(News::Lost, News::Message) } else { News::Nothing }
    }
}

/// A place in a payload.
pub(crate) struct Fields<'a> {
    columns: &'a mut Columns,
    source: &'a Source,
    time: Option<(&'a str, Option<TimeUnit>)>,
    found: &'a mut Findings,
    here: Level,
    /// The position in its fleet of the trace that the payload is for.
    trace: usize,
    /// Whether the payload has asked for the source's encoding.
    heeds_encoding: bool,
}

impl<'a> Fields<'a> {
    pub(super) fn new(
        columns: &'a mut Columns,
        source: &'a Source,
        time: Option<(&'a str, Option<TimeUnit>)>,
        found: &'a mut Findings,
    ) -> Self {
        let mut fields =
            Self { columns, source, time, found, here: Level::default(), trace: 0, heeds_encoding: false };
        fields.restart();
        fields
    }

    /// Says which of a fleet's traces the payload is for, unless it is for all.
    #[inline]
    pub(super) fn of_trace(self, trace: Option<usize>) -> Self {
        Self { trace: trace.unwrap_or(0), ..self }
    }

    /// Leaves all that `payload` has in the findings, or says what is wrong, to follow "a message that".
    pub(super) fn read(mut self, payload: &dyn Payload) -> Result<(), String> {
        let read = payload.walk(&mut self).and_then(|()| self.finish());
        if read.is_err() || self.found.stranger.is_some() {
            self.found.notes.clear();
        }
        self.found.notes.overrules_encoding = self.source.payload != Encoding::Json && !self.heeds_encoding;
        read
    }

    fn finish(&mut self) -> Result<(), String> {
        // A payload that is a list was moved into the field `value`.
        if !self.found.levels.is_empty() {
            self.leave();
        }
        if let Some(flaw) = self.found.kept.flaw.take() {
            return Err(flaw);
        }
        while let Some((node, item)) = self.found.lists.pop() {
            self.pick(node, item);
        }
        self.lose_repeats();
        Ok(())
    }

    /// Forgets all that has been shown, and moves to the top.
    pub(super) fn restart(&mut self) {
        let (found, name) = (&mut *self.found, &self.source.name);
        found.samples.clear();
        found.twice.clear();
        found.kept.clear();
        if self.source.is_heard {
            found.capture.clear();
        }
        found.lists.clear();
        found.notes.clear();
        found.levels.clear();
        found.path.clone_from(name);
        (found.stamp, found.flaw, found.stranger) = (Stamp::default(), None, None);
        if found.tops.len() <= self.source.index {
            found.tops.resize(self.source.index + 1, (None, false));
        }
        let top = &mut found.tops[self.source.index];
        if top.0.is_none() {
            *top = (self.columns.at(name).map(|node| node as u32), self.columns.is_whole(name));
        }
        self.here = Level { node: top.0, is_whole: top.1, has_time: self.time.is_some(), ..Level::default() };
    }

    /// How the source's payloads are written.
    pub(super) fn encoding(&mut self) -> Encoding {
        self.heeds_encoding = true;
        self.source.payload
    }

    /// Whether text with no quotes can be the whole payload, and not what is left of a damaged one.
    pub(super) fn expects_text(&self, is_one_word: bool) -> bool {
        let value = self.columns.at(&format!("{}.value", self.source.name));
        let own = value.map_or(&[][..], |node| &self.columns.nodes[node].own);
        own.iter().any(|&column| column < self.columns.signals)
            || self.source.is_heard && self.source.lists("value") && !self.source.needs_object()
            || is_one_word && self.other_fields().is_empty()
    }

    /// Whether anything here is of use. If not, its parts need not be shown.
    #[inline]
    pub(crate) fn is_wanted(&self) -> bool {
        let Level { node, shape, is_whole, has_time, is_tallied, .. } = self.here;
        node.is_some() || shape.is_some() || is_whole || has_time || is_tallied || self.source.is_heard
    }

    /// How many levels of parts may lie under this place.
    pub(super) fn room(&self) -> usize {
        MAX_NESTING - self.found.levels.len()
    }

    /// Says that a structure is here.
    #[inline]
    pub(crate) fn open(&mut self) {
        self.here.holds = Holds::Structure;
        self.keep(None);
    }

    /// Says that a single value is here.
    pub(crate) fn value(&mut self, value: Value<'_>) -> Result<(), String> {
        if self.found.levels.is_empty() {
            self.lose_fields(matches!(value, Value::Null));
            self.enter(Step::Field("value"))?;
            self.value(value)?;
            self.leave();
            return Ok(());
        }
        let mut is_stamp = false;
        if let Some((field, unit)) = self.time.filter(|_| self.here.has_time)
            && let Some(part) = self.found.path[self.source.name.len() + 1..].strip_prefix(field)
        {
            self.found.stamp.read(part, value, unit);
            is_stamp = part.is_empty() || part.starts_with('.');
        }
        self.keep(Some(value));
        if self.source.is_heard {
            self.found.capture.value(value);
        }
        let mut node = self.here.node.map(|node| node as usize);
        if self.here.is_whole {
            node = Some(self.columns.list(&self.found.path, node)?);
        }
        let Some(node) = node else { return Ok(()) };
        self.store(node, value, is_stamp);
        if let (Some(label), Value::Text(name)) = (self.columns.nodes[node].label, value) {
            self.found.notes.label(label, name);
        }
        if !self.columns.nodes[node].below.is_empty() {
            self.lose_parts(node, matches!(value, Value::Null));
        }
        Ok(())
    }

    /// Says that `what` is here, which has no meaning as a signal.
    pub(crate) fn opaque(&mut self, what: &str) -> Result<(), String> {
        if self.is_wanted() {
            self.complain(what, "a number, a Boolean or text");
        }
        self.value(Value::Null)
    }
}

/// What is wrong with a payload that has too many levels.
pub(super) fn too_deep() -> String {
    format!("is nested more than {MAX_NESTING} deep")
}
