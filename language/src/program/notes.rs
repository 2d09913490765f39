//! What a spec says about its checks, besides what they ask.

use std::collections::BTreeMap;

/// Whether a check that is not satisfied fails the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Severity {
    #[default]
    Error,
    Warning,
}

impl Severity {
    pub fn word(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub severity: Severity,
}

impl Notes {
    pub fn is_warning(&self) -> bool {
        self.severity == Severity::Warning
    }
}

/// The table of a spec that something is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Properties,
    Scenarios,
    Goals,
    Metrics,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notebook {
    /// By section, for those that have any.
    notes: [BTreeMap<String, Notes>; 4],
    /// What the spec has, but was not picked to be judged. It is in order.
    pub(crate) left_out: Vec<(Section, String)>,
}

impl Notebook {
    pub fn of(&self, section: Section, name: &str) -> &Notes {
        static NONE: Notes = Notes { description: None, tags: Vec::new(), severity: Severity::Error };
        self.notes[section as usize].get(name).unwrap_or(&NONE)
    }

    pub fn is_left_out(&self, section: Section, name: &str) -> bool {
        self.left_out.binary_search_by(|(own, other)| (*own, &**other).cmp(&(section, name))).is_ok()
    }

    pub(crate) fn add(&mut self, section: Section, name: &str, notes: Notes) {
        if notes != Notes::default() {
            self.notes[section as usize].insert(name.into(), notes);
        }
    }
}
