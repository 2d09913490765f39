//! Which entities a topic feeds, and which of a fleet's traces.

use std::sync::Arc;

use foldhash::HashMap;
pub(super) use tracegate_vocabulary::topics::{SEVERAL, dotted, placeholder};

use super::columns::Columns;
use crate::Entity;
use crate::tables::is_under;

/// The routes of so many topics are remembered, if the topics are short.
const REMEMBERED_TOPICS: usize = 250_000;
const REMEMBERED_BYTES: usize = 256;

/// An entity, or a topic that stands for one where none is declared.
#[derive(Default)]
pub(super) struct Source {
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) strict: bool,
    pub(super) payload: crate::Encoding,
    pub(super) messages: u64,
    /// Whether signals are computed from its messages.
    pub(super) is_heard: bool,
    pub(super) last_arrival: Option<i64>,
    attributes: Vec<String>,
    broker: Option<String>,
    /// The topic with dots, or its part before the placeholder.
    head: String,
    /// Its part after the placeholder, if it has one.
    tail: Option<String>,
    /// Whether the placeholder is written `{id...}`, and takes any number of segments.
    takes_several: bool,
}

impl Source {
    pub(super) fn has(&self, field: &str) -> bool {
        self.attributes.is_empty() || self.lists(field)
    }

    pub(super) fn lists(&self, field: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == field)
    }

    /// Whether it lists an attribute that a bare value cannot be.
    pub(super) fn needs_object(&self) -> bool {
        self.attributes.iter().any(|attribute| !is_under(attribute, "value"))
    }

    /// How long the part of a dotted topic is that fills the placeholder, if the rest of it fits.
    fn filling(&self, name: &str) -> Option<usize> {
        Some(name.strip_prefix(&self.head)?.strip_suffix(self.tail.as_ref()?)?.len())
    }

    /// Whether its topic is this one, whatever the placeholder is called.
    pub(super) fn has_topic(&self, topic: &str) -> bool {
        let topic = dotted(topic);
        let parts = placeholder(&topic).map_or((&*topic, None), |(head, _, tail)| (head, Some(tail)));
        parts == (&*self.head, self.tail.as_deref())
    }

    pub(super) fn is_on(&self, broker: &str) -> bool {
        broker.is_empty() || self.broker.as_ref().is_none_or(|own| own == broker)
    }
}

/// A source, and the key that the topic holds if the source is a fleet.
pub(super) type Route = (usize, Option<Box<str>>);

pub(super) struct Routes {
    pub(super) sources: Vec<Source>,
    /// How many of the sources are declared entities.
    pub(super) entities: usize,
    /// The sources that topics stand for, if no entity has a topic.
    undeclared: Option<HashMap<String, usize>>,
    remembered: HashMap<Box<str>, Arc<[Route]>>,
}

impl Routes {
    pub(super) fn new(entities: &[Entity], columns: &mut Columns) -> Self {
        let source = |(index, entity): (usize, &Entity)| {
            let topic = dotted(entity.topic.as_ref().unwrap_or(&entity.name));
            let parts = placeholder(&topic);
            Source {
                index,
                name: entity.name.clone(),
                strict: entity.strict,
                payload: entity.payload,
                messages: 0,
                is_heard: false,
                last_arrival: None,
                attributes: entity.attributes.clone(),
                broker: entity.broker.clone(),
                head: parts.map_or(&*topic, |(head, ..)| head).to_owned(),
                tail: parts.map(|(.., tail)| tail.to_owned()),
                takes_several: parts.is_some_and(|(_, name, _)| name.ends_with(SEVERAL)),
            }
        };
        let sources: Vec<_> = entities.iter().enumerate().map(source).collect();
        for column in &mut columns.all {
            let above = sources.iter().filter(|source| is_under(&column.path, &source.name));
            column.owner = above.max_by_key(|source| source.name.len()).map(|source| source.index);
        }
        let undeclared = entities.iter().all(|entity| entity.topic.is_none()).then(HashMap::default);
        Self { sources, entities: entities.len(), undeclared, remembered: HashMap::default() }
    }

    pub(super) fn is_fleet(&self) -> bool {
        self.sources.iter().any(|source| source.tail.is_some())
    }

    /// Whether `source` feeds every trace, and not one key's.
    pub(super) fn is_shared(&self, source: usize) -> bool {
        self.sources[source].tail.is_none()
    }

    pub(super) fn find(&mut self, topic: &str, columns: &Columns) -> Arc<[Route]> {
        if let Some(routes) = self.remembered.get(topic) {
            return Arc::clone(routes);
        }
        let routes: Arc<[Route]> = self.work_out(topic, columns).into();
        if self.remembered.len() >= REMEMBERED_TOPICS {
            self.remembered.clear();
        }
        if topic.len() <= REMEMBERED_BYTES {
            self.remembered.insert(topic.into(), Arc::clone(&routes));
        }
        routes
    }

    /// The topics that have been looked up, as they were spelt, unless entities say what they are.
    pub(super) fn topics(&self) -> Vec<String> {
        let seen = self.remembered.keys().filter(|_| self.undeclared.is_some());
        let mut topics: Vec<_> = seen.map(|topic| topic.to_string()).collect();
        topics.sort();
        topics
    }

    /// Whether a topic would be a fleet's, if an id could be empty or have several segments.
    pub(super) fn nearly_fits(&self, topic: &str) -> bool {
        self.is_fleet() && self.sources.iter().any(|source| source.filling(&dotted(topic)).is_some())
    }

    fn work_out(&mut self, topic: &str, columns: &Columns) -> Vec<Route> {
        let (name, spelt) = (dotted(topic), topic.trim_start_matches('/'));
        let separator = if topic.contains('/') { '/' } else { '.' };
        let route = |source: &Source| {
            if source.tail.is_none() {
                return (name == source.head).then_some((source.index, None));
            }
            let length = source.filling(&name)?;
            let key = &spelt[source.head.len()..][..length];
            let fits = !key.is_empty() && (source.takes_several || !key.contains(separator));
            fits.then(|| (source.index, Some(key.into())))
        };
        let mut routes: Vec<_> = self.sources[..self.entities].iter().filter_map(route).collect();
        if let Some(undeclared) = &mut self.undeclared
            && routes.is_empty()
            && (columns.find(&name).is_some() || columns.is_whole(&name))
        {
            let index = *undeclared.entry(name).or_insert_with_key(|name| {
                self.sources.push(Source {
                    index: self.sources.len(),
                    name: name.clone(),
                    ..Source::default()
                });
                self.sources.len() - 1
            });
            routes.push((index, None));
        }
        routes
    }

    /// The columns that come, or may come, from `source`.
    pub(super) fn columns_of(&self, source: usize, columns: &Columns) -> Vec<usize> {
        let below =
            columns.find(&self.sources[source].name).map_or(&[][..], |node| &columns.nodes[node].below);
        below
            .iter()
            .copied()
            .filter(|&column| columns.all[column].owner.is_none_or(|owner| owner == source))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Request;

    fn entity(name: &str, topic: &str) -> Entity {
        Entity { name: name.into(), topic: Some(topic.into()), ..Entity::default() }
    }

    #[test]
    fn a_placeholder_takes_one_segment_or_part_of_one_unless_it_ends_in_dots() {
        for (pattern, topic, key) in [
            ("robots.{id}.pose", "robots/10.0.0.7/pose", Some("10.0.0.7")),
            ("robots.{id}.pose", "robots/hall/7/pose", None),
            ("robots.{id...}.pose", "robots/hall/7/pose", Some("hall/7")),
            ("robots.{id...}", "robots.10.0.0.7", Some("10.0.0.7")),
            ("robots.{id...}", "robots/", None),
            ("robot_{id}.pose", "robot_7/pose", Some("7")),
            ("robot_{id}.pose", "gate/pose", None),
            ("spBv1.0/plant/{id}", "spBv1.0/plant/press", Some("press")),
        ] {
            let mut columns = Columns::new(&Request::default());
            let routes = Routes::new(&[entity("robot", pattern)], &mut columns).find(topic, &columns);
            assert_eq!(routes.first().and_then(|route| route.1.as_deref()), key, "{pattern} on {topic}");
        }
    }

    #[test]
    fn topics_that_differ_only_in_the_name_of_the_placeholder_are_a_problem() {
        let earlier = [entity("a", "robots.{id}.pose")];
        let cause = |topic| entity("b", topic).topic_problem(&earlier).map(|(cause, _)| cause);
        for topic in ["robots.{other}.pose", "/robots/{other}/pose", "robots.{other...}.pose"] {
            assert!(cause(topic).unwrap().contains("`a` and `b` differ only"), "{topic}");
        }
        assert!(cause("{site}.{id}").unwrap().contains("two placeholders"));
        for topic in ["robots.{id}.pose", "robots.{name}.battery", "robots.base.pose"] {
            assert_eq!(cause(topic), None, "{topic}");
        }
    }
}
