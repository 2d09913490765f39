//! Topics as a spec writes them: dotted, with at most one `{placeholder}` segment.

use crate::Error;

/// The longest topic, in bytes, which is what an AMQP routing key can hold.
const MAX_TOPIC_BYTES: usize = 255;

/// What to subscribe to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Topic {
    /// All of it, or what comes before the placeholder.
    pub(crate) head: String,
    /// What comes after the placeholder, if there is one.
    pub(crate) tail: Option<String>,
}

impl Topic {
    fn parse(text: &str) -> Result<Self, Error> {
        check(text)?;
        let placeholder = text.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?.1)));
        Ok(match placeholder {
            Some((head, tail)) => Self { head: head.to_owned(), tail: Some(tail.to_owned()) },
            None => Self { head: text.to_owned(), tail: None },
        })
    }

    /// The subscriptions for `topics`, less those that another covers: a broker may deliver a
    /// message once for each subscription that it matches.
    pub(crate) fn subscriptions(topics: &[String]) -> Result<Vec<Self>, Error> {
        let all = topics.iter().map(|topic| Self::parse(topic)).collect::<Result<Vec<_>, _>>()?;
        let covered = |topic: &Self| {
            let mut fillings = all.iter().filter_map(|pattern| pattern.filling(&topic.head));
            topic.tail.is_none() && fillings.any(|id| !id.is_empty() && !id.contains(['.', '/']))
        };
        let needed =
            all.iter().enumerate().filter(|&(i, topic)| !all[..i].contains(topic) && !covered(topic));
        Ok(needed.map(|(_, topic)| topic.clone()).collect())
    }

    /// What `name` has in place of the placeholder.
    pub(crate) fn filling<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.head)?.strip_suffix(self.tail.as_ref()?)
    }

    /// In a protocol's own spelling, given how it writes a literal and its wildcard.
    pub(crate) fn spelt(&self, literal: impl Fn(&str) -> String, wildcard: &str) -> String {
        match &self.tail {
            Some(tail) => literal(&self.head) + wildcard + &literal(tail),
            None => literal(&self.head),
        }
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
    fn covered_and_repeated_topics_are_subscribed_to_once() {
        let topics = ["r.a.pose", "r.{id}.pose", "r.a.b.pose", "gate", "gate", "r.{name}.pose"];
        let needed = Topic::subscriptions(&topics.map(String::from)).unwrap();
        let spelt: Vec<_> = needed.iter().map(|topic| topic.spelt(str::to_owned, "*")).collect();
        assert_eq!(spelt, ["r.*.pose", "r.a.b.pose", "gate"]);
    }

    #[test]
    fn wildcards_are_refused() {
        let error = Topic::subscriptions(&["robots.#".into()]).unwrap_err();
        assert!(error.to_string().contains("robots.{id}.pose"));
    }
}
