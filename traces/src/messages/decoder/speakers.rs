//! Who has spoken, and when.

use super::Decoder;

/// Something that sends messages in a live run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker<'a> {
    /// An entity whose topic has no placeholder.
    Entity(&'a str),
    /// A fleet's id, with the number of its trace once that has a row.
    Key(&'a str, Option<usize>),
}

impl Decoder {
    /// Each with the arrival of its latest message, if it has had one. A forgotten id is left out.
    pub fn speakers(&self) -> impl Iterator<Item = (Speaker<'_>, Option<i64>)> {
        let (routes, traces) = (&self.traces.routes, &self.traces);
        let entities = routes.sources[..routes.entities].iter().filter(|it| routes.is_shared(it.index));
        let keys = traces.all.iter().enumerate().filter(|&(index, _)| Some(index) != traces.other_keys);
        let keys = keys
            .filter_map(|(_, it)| Some((Speaker::Key(it.key.as_deref()?, it.number), Some(it.last_arrival))));
        entities.map(|it| (Speaker::Entity(&it.name), it.last_arrival)).chain(keys)
    }

    /// Whether a fleet has a trace for this id.
    pub fn has_key(&self, key: &str) -> bool {
        self.traces.by_key.contains_key(key)
    }
}
