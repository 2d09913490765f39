//! The texts that say what an element is. If one changes, its index has changed its meaning.

use super::{Key, Part, brackets, names_beside, part, path};
use crate::error::{list, printable, quote};

/// The fields by which the elements of common lists name themselves.
const NAMING_FIELDS: [&str; 3] = ["child_frame_id", "name", "key"];

/// A text that may name an element which a signal reads by its index.
pub(crate) struct Label {
    /// The plain path of the text.
    pub(crate) path: String,
    /// The element's own field that it is, or none if it is in the list beside.
    field: Option<&'static str>,
    /// The signal's name, cut into what is before the index, the index, and what is after it.
    signal: [String; 3],
}

/// The labels of the elements that the signal `name` reads by index.
pub(crate) fn labels(name: &str) -> Vec<Label> {
    let plain = path(name);
    let start =
        if plain.len() == name.len() { 0 } else { name.find(&format!("({plain}")).map_or(0, |at| at + 1) };
    let mut labels = Vec::new();
    for at in brackets(plain) {
        let Some((Part::Index(_), rest)) = part(&plain[at..]) else { continue };
        let end = plain.len() - rest.len();
        let signal = [&name[..start + at], &plain[at..end], &name[start + end..]].map(String::from);
        let beside = names_beside(&plain[..at]).map(|names| (names + &plain[at..end], None));
        let fields = NAMING_FIELDS.iter().filter(|_| rest.starts_with('.'));
        let within = fields.map(|&field| (format!("{}.{field}", &plain[..end]), Some(field)));
        let others = beside.into_iter().chain(within).filter(|(path, _)| path != plain);
        labels.extend(others.map(|(path, field)| Label { path, field, signal: signal.clone() }));
    }
    labels
}

impl Label {
    /// The warning that it has been each of `names`.
    pub(crate) fn warning(&self, names: &[impl AsRef<str>]) -> String {
        let first = names.first().map_or("", AsRef::as_ref).to_owned();
        let pick = match self.field {
            Some(field) => Part::Where(field.into(), Key::Text(first)),
            None => Part::Named(first),
        };
        let [before, index, after] = &self.signal;
        format!(
            "`{}` is not always the same element: {} has been {}. Pick one by name, as in `{}`.",
            printable(&format!("{before}{index}{after}")),
            quote(&self.path),
            list(names.iter().map(AsRef::as_ref)),
            printable(&format!("{before}{pick}{after}")),
        )
    }
}
