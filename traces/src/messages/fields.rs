//! Picking the wanted samples out of a payload, whatever its encoding.

use std::fmt::Write;
use std::sync::Arc;

use super::MAX_NAME_BYTES;
use super::buffer::{Cell, Sample};
use super::columns::{Column, Columns};
use super::routes::Source;
use super::stamp::Stamp;
use crate::cell::boolean;
use crate::error::quote;
use crate::limits::MAX_NESTING;
use crate::tables::is_under;
use crate::{Kind, TimeUnit};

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

/// What has no parts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    Integer(i64),
    /// A number as it was written, so that a time keeps every digit.
    Digits(&'a [u8]),
    Text(&'a str),
}

#[derive(Clone, Copy, Default)]
struct Level {
    /// The length of the path above it.
    parent: usize,
    node: Option<usize>,
    /// Whether a wanted signal may lie at or under it.
    has_signals: bool,
    /// Whether the message's time may.
    has_time: bool,
}

/// What was found in the latest payload. Its buffers serve every message.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) samples: Vec<Sample>,
    pub(super) stamp: Stamp,
    /// The first field of the wrong type.
    pub(super) flaw: Option<String>,
    /// A top-level field that a strict entity does not have.
    pub(super) stranger: Option<String>,
    path: String,
    levels: Vec<Level>,
}

/// A place in a payload.
pub(crate) struct Fields<'a> {
    columns: &'a mut Columns,
    source: &'a Source,
    time: Option<(&'a str, Option<TimeUnit>)>,
    found: &'a mut Findings,
    here: Level,
}

impl<'a> Fields<'a> {
    pub(super) fn new(
        columns: &'a mut Columns,
        source: &'a Source,
        time: Option<(&'a str, Option<TimeUnit>)>,
        found: &'a mut Findings,
    ) -> Self {
        found.samples.clear();
        found.levels.clear();
        found.path.clone_from(&source.name);
        (found.stamp, found.flaw, found.stranger) = (Stamp::default(), None, None);
        let here = Level {
            parent: 0,
            node: columns.find(&source.name),
            has_signals: true,
            has_time: time.is_some(),
        };
        Self { columns, source, time, found, here }
    }

    /// Whether anything here is of use. If not, its parts need not be shown.
    pub(crate) fn is_wanted(&self) -> bool {
        self.here.has_signals || self.here.has_time
    }

    /// Says that a structure or a list is here.
    pub(crate) fn open(&mut self) {
        let Some(node) = self.here.node.filter(|_| !self.found.levels.is_empty()) else { return };
        for index in 0..self.columns.nodes[node].own.len() {
            let column = self.columns.nodes[node].own[index];
            self.found.samples.push((column, Cell::UNKNOWN));
            if column < self.columns.signals {
                self.complain("an object or a list", "a single value");
            }
        }
    }

    /// Moves into a part of what is here.
    pub(crate) fn enter(&mut self, step: Step<'_>) -> Result<(), String> {
        if self.found.levels.len() >= MAX_NESTING {
            return Err(format!("is nested more than {MAX_NESTING} deep"));
        }
        let (above, is_top) = (self.here, self.found.levels.is_empty());
        if is_top && matches!(step, Step::Index(0)) {
            self.lose_fields(false);
        }
        let may_be_wanted = self.is_wanted();
        self.found.levels.push(above);
        self.here = Level { parent: self.found.path.len(), ..Level::default() };
        if !may_be_wanted {
            return Ok(());
        }
        let path = &mut self.found.path;
        let top = match step {
            Step::Field(name) => {
                path.push('.');
                path.push_str(name);
                name
            }
            Step::Index(index) => {
                let _ = write!(path, "{}[{index}]", if is_top { ".value" } else { "" });
                "value"
            }
        };
        if path.len() > MAX_NAME_BYTES {
            return Err(format!("has a field whose name is over {MAX_NAME_BYTES} bytes"));
        }
        let inner = &path[self.source.name.len() + 1..];
        self.here.has_time =
            self.time.is_some_and(|(field, _)| is_under(field, inner) || is_under(inner, field));
        if is_top && !self.source.has(top) {
            if self.source.strict && !self.here.has_time {
                self.found.stranger.get_or_insert_with(|| quote(top));
            }
        } else if above.has_signals {
            self.here.node = self.columns.find(path);
            self.here.has_signals = self.here.node.is_some() || self.columns.is_whole(path);
        }
        Ok(())
    }

    /// Moves back out.
    pub(crate) fn leave(&mut self) {
        self.found.path.truncate(self.here.parent);
        self.here = self.found.levels.pop().expect("each leave follows an enter");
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
        if let Some((field, unit)) = self.time.filter(|_| self.here.has_time)
            && let Some(part) = self.found.path[self.source.name.len() + 1..].strip_prefix(field)
        {
            self.found.stamp.read(part, value, unit);
        }
        if self.here.has_signals && self.columns.is_whole(&self.found.path) {
            self.here.node = Some(self.columns.list(&self.found.path, self.here.node)?);
        }
        let Some(node) = self.here.node else { return Ok(()) };
        for index in 0..self.columns.nodes[node].own.len() {
            let column = self.columns.nodes[node].own[index];
            self.columns.all[column].owner = Some(self.source.index);
            let cell = cell(value, self.columns.all[column].kind).unwrap_or_else(|text| {
                self.complain(&quote(text), "a number or a Boolean");
                Cell::UNKNOWN
            });
            self.found.samples.push((column, cell));
        }
        self.lose_parts(node, matches!(value, Value::Null), |_| true);
        Ok(())
    }

    /// A payload that is one value or a list is the field `value`, and no other field is known.
    fn lose_fields(&mut self, is_null: bool) {
        let Some(node) = self.here.node else { return };
        let Source { index, name, .. } = self.source;
        // Of a topic that no entity declares, a name not yet seen may belong to a longer topic.
        self.lose_parts(node, is_null, |column| {
            column.owner == Some(*index) && !is_under(&column.name[name.len()..], ".value")
        });
    }

    /// What should have had parts is one value, so the parts are unknown.
    fn lose_parts(&mut self, node: usize, is_null: bool, counts: impl Fn(&Column) -> bool) {
        let parts =
            self.columns.nodes[node].below.iter().filter(|&&column| counts(&self.columns.all[column]));
        let before = self.found.samples.len();
        self.found.samples.extend(parts.map(|&column| (column, Cell::UNKNOWN)));
        let is_read = self.found.samples[before..].iter().any(|&(column, _)| column < self.columns.signals);
        if is_read && !is_null {
            self.complain("a bare value", "an object or a list");
        }
    }

    fn complain(&mut self, found: &str, needed: &str) {
        let path = &self.found.path;
        self.found
            .flaw
            .get_or_insert_with(|| format!("has {found} for {}, where {needed} is needed", quote(path)));
    }
}

/// `value` as `kind`, or the text that cannot be read so.
fn cell<'a>(value: Value<'a>, kind: Kind) -> Result<Cell, &'a str> {
    let text = |text: &str| Cell::Text(Arc::from(text));
    Ok(match (value, kind) {
        (Value::Null, _) => Cell::UNKNOWN,
        (Value::Boolean(truth), Kind::Text | Kind::Any) => text(if truth { "true" } else { "false" }),
        (Value::Boolean(truth), _) => Cell::Number(truth.into()),
        (Value::Text(words), Kind::Text | Kind::Any) => text(words),
        (Value::Text(words), _) => {
            let trimmed = words.trim().as_bytes();
            Cell::Number(
                fast_float2::parse(trimmed).ok().or_else(|| boolean(trimmed).map(f64::from)).ok_or(words)?,
            )
        }
        // An identifier may have more digits than a float keeps.
        (Value::Integer(whole), Kind::Text) => text(&whole.to_string()),
        (Value::Digits(digits), Kind::Text) if digits.iter().all(u8::is_ascii_digit) => {
            text(&String::from_utf8_lossy(digits))
        }
        (Value::Integer(whole), _) => Cell::Number(whole as f64),
        (Value::Digits(digits), _) => Cell::Number(fast_float2::parse(digits).unwrap_or(f64::NAN)),
        (Value::Number(number), _) => Cell::Number(number),
    })
}
