//! The warnings that one trace's payloads give rise to.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Findings;
use crate::error::printable;
use crate::lists::Why;
use crate::messages::columns::Columns;

/// So many of the names that a label has had are told, and so many characters of each are compared.
const TOLD_NAMES: usize = 6;
const NAME_CHARS: usize = 200;

/// What there is to remark on in one message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::messages) struct Notes {
    /// Each label that it has, with its place in `text`.
    labels: Vec<(usize, Range<usize>)>,
    text: String,
    /// The list signals that are unknown for a reason that could surprise.
    pub(super) unknown: Vec<(usize, Why)>,
    /// Whether its entity's `payload` had no say in how it was read.
    pub(super) overrules_encoding: bool,
}

impl Notes {
    pub(in crate::messages) fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.unknown.is_empty() && !self.overrules_encoding
    }

    pub(super) fn clear(&mut self) {
        self.labels.clear();
        self.text.clear();
        self.unknown.clear();
        self.overrules_encoding = false;
    }

    pub(super) fn label(&mut self, label: usize, name: &str) {
        let start = self.text.len();
        match name.len() {
            ..=NAME_CHARS => self.text.push_str(name),
            _ => self.text.extend(name.chars().take(NAME_CHARS)),
        }
        self.labels.push((label, start..self.text.len()));
    }
}

/// What there is to remark on in a trace's messages so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::messages) struct Remarks {
    /// By label, the names that it has had.
    names: BTreeMap<usize, Vec<Box<str>>>,
    /// In how many messages each column was unknown for each reason.
    unknown: BTreeMap<(usize, Why), u64>,
    overrules_encoding: bool,
}

impl Remarks {
    /// Takes in the message that was read last.
    #[inline]
    pub(in crate::messages) fn note(&mut self, found: &Findings) {
        let notes = &found.notes;
        for (label, range) in &notes.labels {
            let (names, name) = (self.names.entry(*label).or_default(), &notes.text[range.clone()]);
            if names.len() < TOLD_NAMES && names.iter().all(|known| **known != *name) {
                names.push(name.into());
            }
        }
        for &unknown in &notes.unknown {
            *self.unknown.entry(unknown).or_default() += 1;
        }
        self.overrules_encoding |= notes.overrules_encoding;
    }

    /// Takes in those of another period. It fails if a label has changed, since its names are told in
    /// the order in which they were read.
    pub(in crate::messages) fn absorb(&mut self, other: Self) -> Option<()> {
        other
            .unknown
            .into_iter()
            .for_each(|(unknown, count)| *self.unknown.entry(unknown).or_default() += count);
        self.overrules_encoding |= other.overrules_encoding;
        let mut labels = other.names.into_iter();
        labels
            .all(|(label, names)| *self.names.entry(label).or_insert_with(|| names[..1].to_vec()) == names)
            .then_some(())
    }

    pub(in crate::messages) fn warnings(&self, columns: &Columns) -> Vec<String> {
        let changed = self.names.iter().filter(|(_, names)| names.len() > 1);
        let mut warnings: Vec<_> =
            changed.map(|(&label, names)| columns.labels[label].warning(names)).collect();
        for (&(column, why), count) in &self.unknown {
            let (name, plural) = (printable(&columns.all[column].name), if *count == 1 { "" } else { "s" });
            warnings.push(format!("`{name}` is unknown in {count} message{plural}, because {why}."));
        }
        if self.overrules_encoding {
            warnings
                .push("An entity's `payload` does not apply to this log, which has its own encoding.".into());
        }
        warnings
    }
}
