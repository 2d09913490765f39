//! How each signal is read, inferred from its uses.
//!
//! Signals that are compared with each other for equality form a class, and share their uses.

use foldhash::HashMap;
use tracegate_vocabulary::Kind;

/// The ways in which a class of signals has been used.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    pub(super) number: bool,
    boolean: bool,
    text: bool,
}

impl Uses {
    pub(super) const NUMBER: Self = Self { number: true, boolean: false, text: false };
    pub(super) const BOOLEAN: Self = Self { number: false, boolean: true, text: false };
    pub(super) const TEXT: Self = Self { number: false, boolean: false, text: true };

    /// Both together, unless text meets anything else.
    pub(super) fn with(self, other: Self) -> Option<Self> {
        let (number, boolean) = (self.number | other.number, self.boolean | other.boolean);
        let text = self.text | other.text;
        (!(text && (number || boolean))).then_some(Self { number, boolean, text })
    }
}

/// A union-find over signals' names.
#[derive(Default)]
pub(crate) struct Kinds {
    classes: HashMap<String, usize>,
    parents: Vec<usize>,
    /// Up to date at the roots.
    uses: Vec<Uses>,
}

impl Kinds {
    fn root(&mut self, signal: &str) -> usize {
        let mut class = *self.classes.entry(signal.into()).or_insert_with(|| {
            self.parents.push(self.uses.len());
            self.uses.push(Uses::default());
            self.uses.len() - 1
        });
        while self.parents[class] != class {
            self.parents[class] = self.parents[self.parents[class]];
            class = self.parents[class];
        }
        class
    }

    /// Whether any formula of the spec mentions this signal, judged or not.
    pub(crate) fn knows(&self, signal: &str) -> bool {
        self.classes.contains_key(signal)
    }

    pub(super) fn uses(&mut self, signal: &str) -> Uses {
        let root = self.root(signal);
        self.uses[root]
    }

    /// Records a use, unless it conflicts with an earlier one.
    pub(super) fn add(&mut self, signal: &str, uses: Uses) -> Option<()> {
        let root = self.root(signal);
        self.uses[root] = self.uses[root].with(uses)?;
        Some(())
    }

    /// Puts two signals in one class, unless their uses conflict.
    pub(super) fn unite(&mut self, a: &str, b: &str) -> Option<()> {
        let (a, b) = (self.root(a), self.root(b));
        self.uses[a] = self.uses[a].with(self.uses[b])?;
        self.parents[b] = a;
        Some(())
    }

    pub(crate) fn kind(&mut self, signal: &str) -> Kind {
        match self.uses(signal) {
            Uses { text: true, .. } => Kind::Text,
            Uses { boolean: true, .. } => Kind::Boolean,
            Uses { number: true, .. } => Kind::Number,
            _ => Kind::Any,
        }
    }
}
