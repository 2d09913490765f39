//! The signals that are wanted, looked up by name as a payload is walked.

use std::sync::Arc;

use foldhash::HashMap;

use super::MAX_FIELDS;
use super::fields::Shapes;
use crate::lists::{self, Label, ListSignal};
use crate::tables::is_under;
use crate::{Entity, Kind, Request};

pub(super) struct Column {
    pub(super) name: Arc<str>,
    /// The plain path that it is at or under.
    pub(super) path: Arc<str>,
    pub(super) kind: Kind,
    /// The source that it comes from, once that is known.
    pub(super) owner: Option<usize>,
    /// Whether it is in [`Columns::float32`].
    pub(super) is_float32: bool,
    /// Its place among the samples of the latest message that had it.
    pub(super) place: usize,
    /// If it was not requested by name, a bit for each trace that has had it.
    traces: Vec<u64>,
}

impl Column {
    pub(super) fn add_trace(&mut self, trace: usize) {
        self.traces.resize(self.traces.len().max(trace / 64 + 1), 0);
        self.traces[trace / 64] |= 1 << (trace % 64);
    }

    /// Notes that the trace at `last` has taken the place of another, which is gone.
    pub(super) fn move_trace(&mut self, last: usize, place: usize) {
        let was_in = last != place && self.is_in_trace(last);
        for trace in [last, place] {
            self.traces.get_mut(trace / 64).into_iter().for_each(|bits| *bits &= !(1 << (trace % 64)));
        }
        if was_in {
            self.add_trace(place);
        }
    }

    pub(super) fn is_in_trace(&self, trace: usize) -> bool {
        self.traces.get(trace / 64).is_some_and(|bits| bits >> (trace % 64) & 1 == 1)
    }
}

/// A column that picks from a list, or reduces it.
pub(super) struct Pick {
    pub(super) column: usize,
    pub(super) signal: ListSignal,
    /// The shape of the `name` list that it needs.
    pub(super) names: Option<u32>,
}

/// The columns that have to do with one path.
#[derive(Default)]
pub(super) struct Node {
    /// Those of that very name.
    pub(super) own: Vec<usize>,
    /// Those of its fields and elements, at any depth.
    pub(super) below: Vec<usize>,
    /// Those of `below` that need it to be a structure.
    pub(super) fields: Vec<usize>,
    /// Those of `below` that need it to be a list, each after the index that it is under.
    pub(super) elements: Vec<(usize, usize)>,
    /// So many of its first elements include all that have a node.
    pub(super) reach: usize,
    /// The list signals that start from it, and what must be kept of it for those and others.
    pub(super) picks: Vec<Pick>,
    pub(super) shape: Option<u32>,
    /// Its place in [`Columns::labels`], if it is one.
    pub(super) label: Option<usize>,
    /// Whether everything at and under it is wanted.
    pub(super) is_whole: bool,
    /// The entity whose `attributes` it counts among, listed or not, because the spec asks for it.
    pub(super) asked_of: Option<usize>,
    /// Whether it is there for more than a label.
    pub(super) is_read: bool,
    /// Whether `own` has the column for an entity that is read whole.
    is_listed: bool,
}

/// The requested signals, then the fields that have turned up under the requested prefixes.
pub(super) struct Columns {
    pub(super) all: Vec<Column>,
    /// How many were requested by name.
    pub(super) signals: usize,
    /// The requested signals that have come as 32-bit floats, in the order in which they first did.
    pub(super) float32: Vec<usize>,
    pub(super) nodes: Vec<Node>,
    pub(super) shapes: Shapes,
    pub(super) labels: Vec<Label>,
    names: HashMap<Box<str>, usize>,
    /// The [`hint`]s of those, which spare most unwanted fields a look-up.
    hints: u64,
    prefixes: Vec<String>,
}

/// One bit, chosen by a path's length and its last byte.
#[inline]
fn hint(path: &str) -> u64 {
    1 << ((path.len() * 7 + usize::from(path.bytes().last().unwrap_or(0))) % 64)
}

/// Each path that `name` is a part of, with the rest of the name.
fn ancestors(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices(['.', '[']).map(|(end, _)| name.split_at(end))
}

/// The index with which the rest of a name begins.
fn index(rest: &str) -> Option<usize> {
    rest.strip_prefix('[')?.split_once(']')?.0.parse().ok()
}

impl Columns {
    pub(super) fn new(request: &Request) -> Self {
        let mut columns = Self {
            all: Vec::new(),
            signals: request.signals.len(),
            float32: Vec::new(),
            nodes: Vec::new(),
            shapes: Shapes::default(),
            labels: Vec::new(),
            names: HashMap::default(),
            hints: 0,
            prefixes: request.prefixes.clone(),
        };
        for wanted in &request.signals {
            match ListSignal::parse(&wanted.name) {
                Some(signal) => columns.add_pick(&wanted.name, wanted.kind, signal, &request.entities),
                None => {
                    let node = columns.ask(&wanted.name, &request.entities);
                    let column = columns.add(&wanted.name, &wanted.name, wanted.kind);
                    columns.nodes[node].own.push(column);
                }
            }
        }
        for prefix in &request.prefixes {
            let node = columns.node(prefix, true);
            columns.nodes[node].is_whole = true;
        }
        // An attribute such as `pose.x` lets in that part of `pose`.
        for entity in &request.entities {
            for attribute in entity.attributes.iter().filter(|attribute| attribute.contains(['.', '['])) {
                let node = columns.ask(&format!("{}.{attribute}", entity.name), &request.entities);
                columns.nodes[node].is_whole |= columns.is_whole(&entity.name);
            }
        }
        for label in request.signals.iter().flat_map(|wanted| lists::labels(&wanted.name)) {
            let node = columns.node(&label.path, false);
            // A spec that reads the label itself knows that it changes.
            if columns.nodes[node].own.is_empty() && columns.nodes[node].label.is_none() {
                columns.nodes[node].label = Some(columns.labels.len());
                columns.labels.push(label);
            }
        }
        columns
    }

    /// The node of `path`, made along with those above it if need be.
    fn node(&mut self, path: &str, is_read: bool) -> usize {
        let mut node = 0;
        for (path, rest) in ancestors(path).chain([(path, "")]) {
            node = self.at(path).unwrap_or_else(|| {
                self.names.insert(path.into(), self.nodes.len());
                self.hints |= hint(path);
                self.nodes.push(Node::default());
                self.nodes.len() - 1
            });
            let node = &mut self.nodes[node];
            node.is_read |= is_read;
            node.reach = node.reach.max(index(rest).map_or(0, |index| index.saturating_add(1)));
        }
        node
    }

    /// The node of a path that the spec names, which its entity's `attributes` then do not hide.
    fn ask(&mut self, path: &str, entities: &[Entity]) -> usize {
        let node = self.node(path, true);
        let above = entities.iter().enumerate().filter(|(_, entity)| is_under(path, &entity.name));
        if let Some((owner, entity)) = above.max_by_key(|(_, entity)| entity.name.len()) {
            let paths = ancestors(path).map(|(path, _)| path).chain([path]);
            for path in paths.filter(|path| path.len() > entity.name.len()) {
                self.nodes[self.names[path]].asked_of = Some(owner);
            }
        }
        node
    }

    /// Adds a column at or under `path`, which has its node.
    fn add(&mut self, name: &str, path: &str, kind: Kind) -> usize {
        let (column, name) = (self.all.len(), Arc::from(name));
        for (ancestor, rest) in ancestors(path) {
            let node = &mut self.nodes[self.names[ancestor]];
            node.below.push(column);
            node.fields.extend(rest.starts_with('.').then_some(column));
            node.elements.extend(index(rest).map(|index| (index, column)));
        }
        self.all.push(Column {
            name,
            path: path.into(),
            kind,
            owner: None,
            is_float32: false,
            place: 0,
            traces: Vec::new(),
        });
        column
    }

    fn add_pick(&mut self, name: &str, kind: Kind, signal: ListSignal, entities: &[Entity]) {
        let signal = signal.outermost();
        let names = signal.names().map(|path| {
            let (node, shape) = (self.ask(&path, entities), self.shapes.add_names(&path));
            *self.nodes[node].shape.insert(shape)
        });
        let node = self.ask(&signal.list, entities);
        let column = self.add(name, &signal.list, kind);
        self.nodes[node].shape = Some(self.shapes.add(&signal));
        self.nodes[node].picks.push(Pick { column, signal, names });
    }

    /// The node of a path at or under which something is read.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.at(name).filter(|&node| self.nodes[node].is_read)
    }

    /// The node of a path, even if it only leads to a label.
    #[inline]
    pub(super) fn at(&self, path: &str) -> Option<usize> {
        if self.hints & hint(path) == 0 { None } else { self.names.get(path).copied() }
    }

    /// Whether everything at and under `name` is wanted.
    pub(super) fn is_whole(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| is_under(name, prefix))
    }

    /// Makes sure that a field of an entity that is read whole has its column.
    pub(super) fn list(&mut self, name: &str, node: Option<usize>) -> Result<usize, String> {
        match node.or_else(|| self.at(name)) {
            Some(node) if self.nodes[node].is_listed => Ok(node),
            _ if self.all.len() - self.signals >= MAX_FIELDS => {
                Err(format!("has more than {MAX_FIELDS} fields; list the entity's `attributes` that matter"))
            }
            _ => {
                let node = self.node(name, true);
                let column = self.add(name, name, Kind::Any);
                self.nodes[node].own.push(column);
                self.nodes[node].is_listed = true;
                Ok(node)
            }
        }
    }

    /// Notes that a column has come as a 32-bit float.
    #[inline]
    pub(super) fn note_float32(&mut self, column: usize) {
        if column < self.signals && !self.all[column].is_float32 {
            self.all[column].is_float32 = true;
            self.float32.push(column);
        }
    }
}
