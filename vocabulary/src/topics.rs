//! Topics, and the placeholders in them.

use crate::{Entity, quote};

/// The end of the name of a placeholder that takes any number of segments.
pub const SEVERAL: &str = "...";

/// A topic with dots between its segments, whichever way its broker writes it.
pub fn dotted(topic: &str) -> String {
    topic.trim_start_matches('/').replace('/', ".")
}

/// What comes before a topic's placeholder, what is between its braces, and what comes after.
pub fn placeholder(topic: &str) -> Option<(&str, &str, &str)> {
    let (head, rest) = topic.split_once('{')?;
    let (name, tail) = rest.split_once('}')?;
    Some((head, name, tail))
}

impl Entity {
    /// Why its topic cannot mean what it seems to, beside those of `earlier`, and what to do about it.
    pub fn topic_problem(&self, earlier: &[Entity]) -> Option<(String, String)> {
        let (head, name, tail) = placeholder(self.topic.as_ref()?)?;
        if placeholder(tail).is_some() {
            return Some((
                format!("the topic of {} has two placeholders, and a trace has one id", quote(&self.name)),
                "keep one; written as `{id...}`, it takes several segments".into(),
            ));
        }
        let is_twin = |other: &&Entity| {
            let is_elsewhere = self.broker.is_some() && other.broker.is_some() && self.broker != other.broker;
            !is_elsewhere
                && other.topic.as_deref().and_then(placeholder).is_some_and(|(before, own, after)| {
                    own.trim_end_matches(SEVERAL) != name.trim_end_matches(SEVERAL)
                        && dotted(&format!("{before}{{}}{after}")) == dotted(&format!("{head}{{}}{tail}"))
                })
        };
        let (first, second) = (quote(&earlier.iter().find(is_twin)?.name), quote(&self.name));
        Some((
            format!(
                "the topics of {first} and {second} differ only in the placeholder's name, so in each \
                 id's trace they would be one and the same"
            ),
            "to compare two devices, give one of them, or both, a topic with no placeholder".into(),
        ))
    }
}
