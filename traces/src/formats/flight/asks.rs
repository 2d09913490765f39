//! What is requested, in the log's own names.

use crate::error::quote;
use crate::lists::{self, ListSignal};
use crate::tables::is_under;
use crate::{Entity, Problem, Request};

/// A requested signal.
pub(super) struct Signal {
    /// Where to look for it, or for its list: the first of these that the log has.
    pub(super) paths: Vec<String>,
    pub(super) list: Option<ListSignal>,
}

/// A requested prefix: the signals under `path` are wanted, with `name` in its place.
pub(super) struct Prefix {
    pub(super) name: String,
    pub(super) path: String,
}

pub(super) struct Asks {
    pub(super) signals: Vec<Signal>,
    pub(super) prefixes: Vec<Prefix>,
    pub(super) entities: Vec<Entity>,
}

/// The topic of an entity, as the start of a path.
pub(super) fn topic_of(entity: &Entity) -> &str {
    entity.topic.as_deref().unwrap_or(&entity.name).trim_start_matches('/')
}

impl Asks {
    pub(super) fn new(request: &Request) -> Result<Self, Problem> {
        let entities = &request.entities;
        if let Some(fleet) = entities.iter().map(topic_of).find(|topic| topic.contains('{')) {
            return Err(Problem::Unsupported(format!(
                "is the log of one vehicle, so the topic {} can have no placeholder; name one topic",
                quote(fleet)
            )));
        }
        let path = |name: &str| {
            let above = entities.iter().filter(|entity| is_under(name, &entity.name));
            match above.max_by_key(|entity| entity.name.len()) {
                Some(entity) => format!("{}{}", topic_of(entity), &name[entity.name.len()..]),
                None => name.to_owned(),
            }
        };
        let signals = request.signals.iter().map(|wanted| {
            let fallback = wanted.fallback.as_deref().map(|name| lists::path(name).to_owned());
            let (mut first, mut list) = (path(lists::path(&wanted.name)), ListSignal::parse(&wanted.name));
            // A topic is no list: `NVF["name"].Value` names one of its instances.
            if list.take_if(|_| !first.contains('.') && fallback.is_none()).is_some() {
                first = lists::with_path(&wanted.name, &first);
            }
            Signal { paths: [first].into_iter().chain(fallback).collect(), list }
        });
        // Where entities have topics, they are all that there is to read whole.
        let has_topics = entities.iter().any(|entity| entity.topic.is_some());
        let mut names = Vec::new();
        for prefix in &request.prefixes {
            let below =
                entities.iter().filter(|it| is_under(&it.name, prefix) && (has_topics || it.name == *prefix));
            let before = names.len();
            for entity in below {
                names.extend(entity.attributes.iter().map(|field| format!("{}.{field}", entity.name)));
                names.extend(entity.attributes.is_empty().then(|| entity.name.clone()));
            }
            names.extend((names.len() == before).then(|| prefix.clone()));
        }
        let prefixes = names.into_iter().map(|name| Prefix { path: path(&name), name }).collect();
        Ok(Self { signals: signals.collect(), prefixes, entities: entities.clone() })
    }

    /// The paths of the signals, which unlike a prefix must lead somewhere.
    pub(super) fn named(&self) -> impl Iterator<Item = &str> {
        self.signals.iter().flat_map(|signal| &signal.paths).map(String::as_str)
    }

    /// Every path at or under which something is wanted. An empty one stands for everything.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.named().chain(self.prefixes.iter().map(|prefix| &*prefix.path))
    }
}
