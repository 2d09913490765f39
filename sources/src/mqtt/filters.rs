//! From a spec's topics to MQTT's filters.

use crate::topic::Topic;

/// The narrowest filter for a topic that is spelt as on the broker.
pub(super) fn filter(topic: &Topic) -> String {
    let segments = topic.segments('/').into_iter();
    let levels: Vec<_> = match topic.takes_several {
        true => segments.map_while(|segment| segment).chain(["#"]).collect(),
        false => segments.map(|segment| segment.unwrap_or("+")).collect(),
    };
    levels.join("/")
}

/// The narrowest filter that covers both, if some topic matches both.
pub(super) fn union(first: &str, second: &str) -> Option<String> {
    // No wildcard matches the first level of a topic such as `$SYS/uptime`.
    if first.starts_with('$') != second.starts_with('$') {
        return None;
    }
    let (mut first, mut second, mut levels) = (first.split('/'), second.split('/'), Vec::new());
    while levels.last() != Some(&"#") {
        levels.push(match (first.next(), second.next()) {
            (None, None) => break,
            (Some("#"), _) | (_, Some("#")) => "#",
            (Some("+"), Some(_)) | (Some(_), Some("+")) => "+",
            (Some(one), Some(other)) if one == other => one,
            _ => return None,
        });
    }
    Some(levels.join("/"))
}

/// Filters that cover `topics` and do not overlap: a broker may deliver a message once for each
/// filter that it matches, and a copy could not be told from a second message.
pub(super) fn disjoint(topics: &[Topic]) -> Vec<String> {
    let mut filters = Vec::<String>::new();
    for mut new in topics.iter().map(filter) {
        while let Some((index, both)) =
            filters.iter().enumerate().find_map(|(index, old)| Some((index, union(old, &new)?)))
        {
            filters.remove(index);
            new = both;
        }
        filters.push(new);
    }
    filters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_cover_every_spelling_once() {
        for (topics, filters) in [
            (
                &["r.a.pose", "r.{id}.pose", "r.a.b.pose", "/gate"][..],
                &["r/+/pose", "r/a/b/pose", "/gate"][..],
            ),
            (&["spBv1.0/plant/{id}"], &["spBv1.0/plant/+", "spBv1/0/plant/+"]),
            (&["robot_{id}.pose", "gate.pose"], &["+/pose"]),
            (&["r.{id}.pose", "r.a.{part}"], &["r/+/+"]),
            (&["r.base", "r.{id...}.pose", "s.base"], &["r/#", "s/base"]),
            (&["{id}.uptime", "$SYS.uptime"], &["+/uptime", "$SYS/uptime"]),
        ] {
            let spelt: Vec<_> =
                topics.iter().flat_map(|topic| Topic::parse(topic).unwrap().with_slashes()).collect();
            assert_eq!(disjoint(&spelt), filters);
        }
    }
}
