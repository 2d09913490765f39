//! Descriptions, tags and severities, and picking checks by name or by tag.

use std::collections::BTreeSet;

use super::document::Item;
use super::field::{Field, Table};
use crate::diagnostics::{Diagnostics, Place};
use crate::program::{Notebook, Notes, Section};

const SECTIONS: [(Section, &str); 4] = [
    (Section::Properties, "properties"),
    (Section::Scenarios, "scenarios"),
    (Section::Goals, "goals"),
    (Section::Metrics, "metrics"),
];

/// The name of the scenario that runs all goals, in a spec that has no other.
pub(super) const IMPLICIT: &str = "default";

fn notes(field: &Field<'_>) -> Notes {
    let given = |key| field.child(key).filter(|child| !matches!(child.item(), Item::Null));
    let tags = given("tags").and_then(|tags| match tags.item() {
        Item::List(_) => tags.each(|tag| tag.string()),
        _ => tags.string().map(|tag| vec![tag]),
    });
    Notes {
        description: given("description").and_then(|it| it.string()).map(|it| it.trim().into()),
        tags: tags.unwrap_or_default(),
        severity: given("severity").and_then(|it| it.choice()).unwrap_or_default(),
    }
}

/// The names under a key, as far as they are text.
fn named_by<'a>(field: &Field<'a>, keys: &[&str]) -> Vec<&'a str> {
    let items = keys.iter().filter_map(|key| field.child(key)).flat_map(|child| match child.item() {
        Item::List(nodes) => nodes.iter().map(|node| &node.item).collect(),
        item => vec![item],
    });
    items.filter_map(|item| if let Item::Text(name) = item { Some(&**name) } else { None }).collect()
}

/// Reads all the notes. Unless `only` is empty, whatever has none of its names or tags is left out.
/// Picking a goal picks what it is part of.
pub(super) fn read(root: &Table<'_>, only: &[String], diagnostics: &Diagnostics) -> Notebook {
    let (mut book, mut words, mut picked) = (Notebook::default(), BTreeSet::new(), BTreeSet::new());
    let fields = SECTIONS.map(|(_, key)| root.named(key));
    let all = || {
        SECTIONS.iter().zip(&fields).flat_map(|((section, _), fields)| fields.iter().map(|it| (*section, it)))
    };
    let is_implicit = fields[1].is_empty() && !fields[2].is_empty();
    for (section, field) in all() {
        let notes = notes(field);
        let mut own = Vec::from_iter(notes.tags.iter().chain([&field.name]).cloned());
        own.extend((section == Section::Goals && is_implicit).then(|| IMPLICIT.into()));
        picked.extend(own.iter().any(|word| only.contains(word)).then_some((section, &*field.name)));
        words.extend(own);
        book.add(section, &field.name, notes);
    }
    for word in only.iter().filter(|word| !words.contains(*word)) {
        let remedy = "give the name or a tag of a property, a goal, a scenario or a metric";
        diagnostics.unknown(
            &Place::flag("only"),
            ("name or tag", word),
            words.iter().map(String::as_str),
            remedy,
        );
    }
    if only.is_empty() {
        return book;
    }
    loop {
        let has_picked_part = |(section, field): &(Section, &Field<'_>)| {
            let parts = named_by(field, &["goals", "goal", "anti_goals", "fatal_goals"]);
            !picked.contains(&(*section, &*field.name))
                && parts.iter().any(|part| picked.contains(&(Section::Goals, *part)))
        };
        let wholes = Vec::from_iter(all().filter(has_picked_part));
        if wholes.is_empty() {
            break;
        }
        picked.extend(wholes.into_iter().map(|(section, field)| (section, &*field.name)));
    }
    let others = all().filter(|(section, field)| !picked.contains(&(*section, &*field.name)));
    book.left_out.extend(others.map(|(section, field)| (section, field.name.clone())));
    if is_implicit && picked.iter().all(|(section, _)| *section != Section::Goals) {
        book.left_out.push((Section::Scenarios, IMPLICIT.into()));
    }
    book.left_out.sort();
    book
}
