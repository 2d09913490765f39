//! Places that are found once, for payloads that all have the same layout.

use super::{Fields, Level, Value};

/// A place in the payloads of one [source](Fields::source), with no list above it.
pub(crate) struct Spot {
    level: Level,
    /// What follows the source's name in its path.
    path: Box<str>,
    /// Its node, if a value there is wanted only by the columns of its own name.
    simple: Option<usize>,
}

impl Fields<'_> {
    /// The number of the entity or topic that the payload is being read for.
    pub(crate) fn source(&self) -> usize {
        self.source.index
    }

    /// Whether a structure here need not be shown, as long as its wanted fields are.
    pub(crate) fn is_plain(&self) -> bool {
        let node = self.here.node.map(|node| &self.columns.nodes[node as usize]);
        let is_unasked = match self.found.levels.len() {
            0 => !self.source.strict,
            _ => node.is_none_or(|node| node.own.is_empty() && node.elements.is_empty()),
        };
        is_unasked && !self.here.is_whole && self.here.shape.is_none() && !self.source.is_heard
    }

    /// This place, which was reached by entering fields of plain structures.
    pub(crate) fn spot(&self) -> Spot {
        let level = Level { parent: self.source.name.len() as u32, count: 0, ..self.here };
        let is_simple = |&node: &usize| {
            let node = &self.columns.nodes[node];
            node.below.is_empty() && node.label.is_none()
        };
        let is_alone = !level.has_time && !level.is_whole && level.shape.is_none();
        Spot {
            level,
            path: self.found.path[self.source.name.len()..].into(),
            simple: level.node.map(|node| node as usize).filter(is_simple).filter(|_| is_alone),
        }
    }

    /// Moves from the top of the payload to `spot`, until [`leave`](Self::leave).
    #[inline]
    pub(crate) fn jump(&mut self, spot: &Spot) {
        self.found.levels.push(self.here);
        self.found.path.push_str(&spot.path);
        self.here = spot.level;
    }

    /// Says, from the top of the payload, that a single value is at `spot`.
    #[inline]
    pub(crate) fn put(&mut self, spot: &Spot, value: Value<'_>) -> Result<(), String> {
        if let Some(node) = spot.simple {
            self.store(node, value, false);
            return Ok(());
        }
        self.jump(spot);
        self.value(value)?;
        self.leave();
        Ok(())
    }
}
