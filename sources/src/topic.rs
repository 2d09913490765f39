//! Topics as a spec writes them: with dots or as the broker spells them, and at most one `{placeholder}`.

use crate::Error;
use crate::protocol::Protocol;

/// The longest topic, in bytes, which is what an AMQP routing key can hold.
const MAX_TOPIC_BYTES: usize = 255;

/// What to subscribe to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Topic {
    /// All of it, or what comes before the placeholder.
    pub(crate) head: String,
    /// What comes after the placeholder, if there is one.
    pub(crate) tail: Option<String>,
    /// Whether the placeholder is written `{id...}`, and takes any number of segments.
    pub(crate) takes_several: bool,
}

impl Topic {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        check(text)?;
        let placeholder = text.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
        Ok(match placeholder {
            Some((head, (name, tail))) => Self {
                head: head.to_owned(),
                tail: Some(tail.to_owned()),
                takes_several: name.ends_with("..."),
            },
            None => Self { head: text.to_owned(), tail: None, takes_several: false },
        })
    }

    /// Each of `topics` once, if `protocol` can follow them all.
    pub(crate) fn subscriptions(topics: &[String], protocol: &dyn Protocol) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for text in topics {
            let topic = Self::parse(text)?;
            if let Some(problem) = protocol.cannot_follow(&topic) {
                return Err(Error::Topic { topic: text.clone(), problem });
            }
            if !all.contains(&topic) {
                all.push(topic);
            }
        }
        Ok(all)
    }

    /// Whether `name` is this topic, with anything in place of the placeholder.
    pub(crate) fn matches(&self, name: &str) -> bool {
        name.strip_prefix(&self.head)
            .is_some_and(|rest| self.tail.as_ref().map_or(rest.is_empty(), |tail| rest.ends_with(tail)))
    }

    /// The ways in which a broker that parts segments by slashes may spell it. Its dots stand for
    /// slashes, but one that is written with slashes too, such as `spBv1.0/plant/state`, may mean real dots.
    pub(crate) fn with_slashes(&self) -> Vec<Self> {
        let slashed = |part: &String| part.replace('.', "/");
        let usual = Self { head: slashed(&self.head), tail: self.tail.as_ref().map(slashed), ..*self };
        if self.has('/') && self.has('.') { vec![self.clone(), usual] } else { vec![usual] }
    }

    /// Whether it is written with `character`, outside its placeholder.
    pub(crate) fn has(&self, character: char) -> bool {
        self.head.contains(character) || self.tail.as_ref().is_some_and(|tail| tail.contains(character))
    }

    /// Its segments. `None` is the one that holds the placeholder, be that all of it or a part.
    ///
    /// Brokers match only whole segments, so they may deliver more than [`Self::matches`].
    pub(crate) fn segments(&self, separator: char) -> Vec<Option<&str>> {
        let mut segments: Vec<_> = self.head.split(separator).map(Some).collect();
        if let Some(tail) = &self.tail {
            segments.pop();
            segments.extend([None].into_iter().chain(tail.split(separator).skip(1).map(Some)));
        }
        segments
    }
}

/// Refuses what one of the protocols would take for something other than a name.
pub(crate) fn check(topic: &str) -> Result<(), Error> {
    let problem = if topic.is_empty() || topic.len() > MAX_TOPIC_BYTES {
        "must have from 1 to 255 bytes"
    } else if topic.contains(['*', '#', '+', '\0']) {
        "has a wildcard; name one topic, or follow a fleet with a placeholder, as in `robots.{id}.pose`"
    } else {
        return Ok(());
    };
    Err(Error::Topic { topic: topic.to_owned(), problem })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_stands_for_its_whole_segment() {
        let topic = Topic::parse("lab.robot_{id}_left.pose").unwrap();
        assert_eq!(topic.segments('.'), [Some("lab"), None, Some("pose")]);
        assert!(topic.matches("lab.robot_7_left.pose") && !topic.matches("lab.gate.pose"));
    }

    #[test]
    fn wildcards_are_refused() {
        let error = Topic::parse("robots.#").unwrap_err();
        assert!(error.to_string().contains("robots.{id}.pose"));
    }
}
