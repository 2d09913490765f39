//! Signals that pick from a list by meaning, or reduce it.
//!
//! Such a signal is asked for by its name alone, in one spelling:
//!
//! | Name | Is |
//! |---|---|
//! | `arm.position["elbow"]` | the element whose place in the list `arm.name` holds `elbow` |
//! | `tf.transforms[child_frame_id == "base"].x` | a field of the element that has that `child_frame_id` |
//! | `min(scan.ranges[*])`, `max(a.poses[*].x)` | a reduction of every element, as are `mean` and `sum` |
//! | `len(scan.ranges)` | the number of elements |
//!
//! ```
//! use tracegate_vocabulary::lists::{ListSignal, Reduction, path};
//!
//! assert_eq!(ListSignal::parse("max(a.poses[*].x)").unwrap().reduction, Some(Reduction::Max));
//! assert_eq!(path("max(a.poses[*].x)"), "a.poses");
//! assert_eq!(ListSignal::parse("a.poses[0].x"), None);
//! ```

#[cfg(test)]
mod tests;

use std::fmt;

use crate::MAX_NESTING;

/// The list that names the elements of the lists beside it.
pub const NAMES: &str = "name";

/// The most picks, other than by index, in one signal.
pub const MAX_PICKS: usize = 8;

/// How a list becomes one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The least element.
    Min,
    /// The greatest.
    Max,
    /// Their mean.
    Mean,
    /// Their sum.
    Sum,
    /// How many there are.
    Len,
}

impl Reduction {
    /// The one that a function of this name is.
    pub fn named(word: &str) -> Option<Self> {
        [Self::Min, Self::Max, Self::Mean, Self::Sum, Self::Len].into_iter().find(|it| it.word() == word)
    }

    fn word(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Mean => "mean",
            Self::Sum => "sum",
            Self::Len => "len",
        }
    }
}

/// What a field must be for its element to be picked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    /// `"base_link"`
    Text(String),
    /// `3`
    Integer(i64),
    /// `true`
    Boolean(bool),
}

/// A step from a value to one or all of its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// `.x`
    Field(String),
    /// `[2]`
    Index(usize),
    /// `["elbow"]`. Of a structure, it is the field of that name.
    Named(String),
    /// `[header.frame_id == "map"]`
    Where(String, Key),
    /// `[*]`
    Every,
}

impl Part {
    /// Whether it is more than a step of a plain path.
    pub fn is_pick(&self) -> bool {
        !matches!(self, Self::Field(_) | Self::Index(_))
    }
}

/// A signal that is no plain path. It is displayed as its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListSignal {
    /// What is made of the parts. It is one of the first four exactly if they have a [`Part::Every`].
    pub reduction: Option<Reduction>,
    /// The plain path of the list.
    pub list: String,
    /// The steps from the list on. Only a length may have none.
    pub parts: Vec<Part>,
}

impl ListSignal {
    /// What a name stands for, unless it is a plain path.
    pub fn parse(name: &str) -> Option<Self> {
        let call = name.strip_suffix(')').and_then(|call| call.split_once('('));
        let (reduction, inner) = match call.and_then(|(word, inner)| Some((Reduction::named(word)?, inner))) {
            Some((reduction, inner)) => (Some(reduction), inner),
            None => (None, name),
        };
        let is_pick = |&at: &usize| part(&inner[at..]).is_some_and(|(part, _)| part.is_pick());
        let end = brackets(inner).find(is_pick).unwrap_or(inner.len());
        let parts = parts(&inner[end..])?;
        let is_sound = match reduction {
            None => !parts.is_empty() && !parts.contains(&Part::Every),
            Some(Reduction::Len) => !parts.contains(&Part::Every),
            Some(_) => parts.contains(&Part::Every),
        };
        let fits = parts.iter().filter(|part| part.is_pick()).count() <= MAX_PICKS;
        (is_sound && fits && end > 0).then(|| Self { reduction, list: inner[..end].into(), parts })
    }

    /// The path of the list of names that the first pick needs, if it needs one.
    pub fn names(&self) -> Option<String> {
        matches!(self.parts.first(), Some(Part::Named(_))).then(|| names_beside(&self.list)).flatten()
    }

    /// The same signal, taken from the outermost list on its path.
    pub fn outermost(mut self) -> Self {
        let steps = brackets(&self.list).find_map(|at| Some((at, parts(&self.list[at..])?)));
        if let Some((end, steps)) = steps {
            self.list.truncate(end);
            self.parts.splice(..0, steps);
        }
        self
    }
}

/// The plain path that a signal is at or under.
pub fn path(name: &str) -> &str {
    ListSignal::parse(name).map_or(name, |signal| {
        let start = signal.reduction.map_or(0, |reduction| reduction.word().len() + 1);
        &name[start..][..signal.list.len()]
    })
}

/// A signal's name, with `path` in the place of its own [`path`].
pub fn with_path(name: &str, path: &str) -> String {
    match ListSignal::parse(name) {
        Some(signal) => ListSignal { list: path.into(), ..signal }.to_string(),
        None => path.into(),
    }
}

/// A list that is itself an element has no names beside it.
#[doc(hidden)]
pub fn names_beside(list: &str) -> Option<String> {
    let parent = list.rfind('.').map_or("", |dot| &list[..=dot]);
    (!list.ends_with(']')).then(|| format!("{parent}{NAMES}"))
}

#[doc(hidden)]
pub fn brackets(name: &str) -> impl Iterator<Item = usize> {
    name.match_indices('[').map(|(at, _)| at).take(MAX_NESTING)
}

fn parts(mut text: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while !text.is_empty() {
        let (next, rest) = part(text).filter(|_| parts.len() < MAX_NESTING)?;
        parts.push(next);
        text = rest;
    }
    Some(parts)
}

/// The step with which `text` begins, and what follows it.
#[doc(hidden)]
pub fn part(text: &str) -> Option<(Part, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        let (field, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        return Some((Part::Field(field.into()), rest));
    }
    let inside = text.strip_prefix('[')?;
    if let Some((name, rest)) = quoted(inside) {
        return Some((Part::Named(name), rest.strip_prefix(']')?));
    }
    let (word, rest) = inside.split_once(']')?;
    let Some((field, key)) = word.split_once(" == ") else {
        return Some((if word == "*" { Part::Every } else { Part::Index(word.parse().ok()?) }, rest));
    };
    let (key, rest) = match quoted(&inside[word.len() - key.len()..]) {
        Some((text, rest)) => (Key::Text(text), rest.strip_prefix(']')?),
        None => (key.parse().map(Key::Integer).ok().or_else(|| key.parse().map(Key::Boolean).ok())?, rest),
    };
    Some((Part::Where(field.into(), key), rest))
}

/// The text between the quotes with which `text` begins, where two stand for one, and what follows.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut content, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (piece, after) = rest.split_once('"')?;
        content += piece;
        let Some(more) = after.strip_prefix('"') else { return Some((content, after)) };
        content.push('"');
        rest = more;
    }
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |text: &str| text.replace('"', "\"\"");
        match self {
            Self::Field(field) => write!(out, ".{field}"),
            Self::Index(index) => write!(out, "[{index}]"),
            Self::Named(name) => write!(out, "[\"{}\"]", escaped(name)),
            Self::Where(field, Key::Text(text)) => write!(out, "[{field} == \"{}\"]", escaped(text)),
            Self::Where(field, Key::Integer(whole)) => write!(out, "[{field} == {whole}]"),
            Self::Where(field, Key::Boolean(truth)) => write!(out, "[{field} == {truth}]"),
            Self::Every => out.write_str("[*]"),
        }
    }
}

impl fmt::Display for ListSignal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: String = self.parts.iter().map(Part::to_string).collect();
        match self.reduction {
            Some(reduction) => write!(out, "{}({}{parts})", reduction.word(), self.list),
            None => write!(out, "{}{parts}", self.list),
        }
    }
}
