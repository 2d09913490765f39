//! `include`: one document from several files.
//!
//! An included file's spans count on from the end of the text before it, so that a [`Source`] can
//! tell which file a problem is in.

use std::path::{Path, PathBuf};

use super::document::{Entry, Item, Node};
use super::{MAX_BYTES, check_version, load, too_large};
use crate::diagnostics::{Place, Problem, Source, SpecError, quoted};

const MAX_FILES: usize = 100;
/// The tables in which a file's own value replaces an included one. In all others, a name that comes
/// twice is an error, so that no requirement is replaced unseen.
const DEFAULTS: [&str; 5] = ["params", "settings", "trace", "live", "sweep"];

/// Puts what `document` includes into it, and their texts into `source`.
pub(super) fn expand(
    document: Vec<Entry>,
    source: &mut Source,
    file: Option<&Path>,
) -> Result<Vec<Entry>, SpecError> {
    let open = Vec::from_iter(file.and_then(|file| file.canonicalize().ok()));
    let directory = file.and_then(Path::parent).unwrap_or(Path::new(""));
    Files { end: source.text.len(), source, open, done: Vec::new() }.expand(document, directory)
}

struct Files<'a> {
    source: &'a mut Source,
    /// Where the last text ends.
    end: usize,
    /// The real paths of the files that are being expanded, and of those that have been.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
}

impl Files<'_> {
    fn refuse(&self, node: &Node, problem: impl Into<Problem>) -> SpecError {
        problem
            .into()
            .error(&Place { path: "include".into(), span: node.span.clone(), formula: None }, self.source)
    }

    fn expand(&mut self, mut own: Vec<Entry>, directory: &Path) -> Result<Vec<Entry>, SpecError> {
        if let Some(node) = own.iter().find_map(|entry| misplaced(&entry.node, directory)) {
            return Err(self.refuse(
                node,
                Problem::new("this `include` is inside a table", "move it above the first table"),
            ));
        }
        let named = Vec::from_iter(own.extract_if(.., |entry| entry.key == "include"));
        let mut all = Vec::new();
        for Entry { node, .. } in named {
            let paths = match node.item {
                Item::List(paths) => paths,
                Item::Null => Vec::new(),
                _ => vec![node],
            };
            for node in paths {
                let Item::Text(path) = &node.item else {
                    return Err(self.refuse(&node, "`include` must be a path in quotes, or a list of them"));
                };
                merge(&mut all, self.file(&directory.join(path), &node)?, |_| false);
            }
        }
        if all.is_empty() {
            return Ok(own);
        }
        merge(&mut all, own, |key| DEFAULTS.contains(&key));
        Ok(all)
    }

    /// A file counts once, however many others include it.
    fn file(&mut self, path: &Path, node: &Node) -> Result<Vec<Entry>, SpecError> {
        let name = quoted(&path.display().to_string());
        let real = path.canonicalize().map_err(|error| {
            self.refuse(
                node,
                Problem::new(
                    format!("cannot include {name}: {error}"),
                    "a path is relative to the file that names it",
                ),
            )
        })?;
        if self.open.contains(&real) {
            return Err(self.refuse(node, format!("{name} includes itself")));
        } else if self.done.contains(&real) {
            return Ok(Vec::new());
        } else if self.source.included.len() == MAX_FILES {
            return Err(self.refuse(node, format!("more than the limit of {MAX_FILES} files are included")));
        }
        let (source, mut document) = load(path)?;
        if document.is_empty() {
            return Err(self.refuse(node, format!("{name} is empty")));
        }
        let start = self.end + 1;
        self.end = start + source.text.len();
        if self.end > MAX_BYTES {
            return Err(self.refuse(node, too_large()));
        }
        self.source.included.push((start, source));
        document.iter_mut().for_each(|entry| shift_entry(entry, start));
        for Entry { node, .. } in document.extract_if(.., |entry| entry.key == "version") {
            check_version(&node.item).map_err(|problem| self.refuse(&node, problem))?;
        }
        self.open.push(real);
        let document = self.expand(document, path.parent().unwrap_or(Path::new("")))?;
        self.done.extend(self.open.pop());
        Ok(document)
    }
}

/// An `include` within a table that names a file. In `[params]`, it would pass for a parameter.
fn misplaced<'a>(table: &'a Node, directory: &Path) -> Option<&'a Node> {
    let Item::Table(entries) = &table.item else { return None };
    entries.iter().find_map(|Entry { key, node, .. }| match &node.item {
        Item::Text(path) if key == "include" && directory.join(path).is_file() => Some(node),
        _ => misplaced(node, directory),
    })
}

fn shift_entry(entry: &mut Entry, by: usize) {
    entry.key_span.iter_mut().for_each(|span| *span = span.start + by..span.end + by);
    shift(&mut entry.node, by);
}

fn shift(node: &mut Node, by: usize) {
    node.span.iter_mut().for_each(|span| *span = span.start + by..span.end + by);
    match &mut node.item {
        Item::List(nodes) => nodes.iter_mut().for_each(|node| shift(node, by)),
        Item::Table(entries) => entries.iter_mut().for_each(|entry| shift_entry(entry, by)),
        _ => {}
    }
}

/// Joins the top-level tables of two documents. Within one, `later` wins where it `replaces`.
fn merge(earlier: &mut Vec<Entry>, later: Vec<Entry>, replaces: fn(&str) -> bool) {
    for entry in later {
        let table = earlier.iter_mut().find(|other| other.key == entry.key).map(|other| &mut other.node.item);
        match (table, entry.node.item) {
            (Some(Item::Table(old)), Item::Table(new)) if replaces(&entry.key) => overlay(old, new),
            (Some(Item::Table(old)), Item::Table(new)) => old.extend(new),
            (_, item) => earlier.push(Entry { node: Node { item, ..entry.node }, ..entry }),
        }
    }
}

fn overlay(old: &mut Vec<Entry>, mut new: Vec<Entry>) {
    let positions =
        foldhash::HashMap::from_iter(new.iter().enumerate().map(|(at, entry)| (entry.key.clone(), at)));
    for replaced in old.extract_if(.., |entry| positions.contains_key(&entry.key)) {
        if let (Item::Table(mut below), Item::Table(above)) =
            (replaced.node.item, &mut new[positions[&replaced.key]].node.item)
        {
            overlay(&mut below, std::mem::take(above));
            *above = below;
        }
    }
    old.extend(new);
}
