//! The signals that are wanted, looked up by name as a payload is walked.

use std::sync::Arc;

use foldhash::HashMap;

use super::MAX_FIELDS;
use crate::tables::is_under;
use crate::{Kind, Request};

pub(super) struct Column {
    pub(super) name: Arc<str>,
    pub(super) kind: Kind,
    /// The source that it comes from, once that is known.
    pub(super) owner: Option<usize>,
}

/// The columns that have to do with one name.
#[derive(Default)]
pub(super) struct Node {
    /// Those of that very name.
    pub(super) own: Vec<usize>,
    /// Those of its fields and elements, at any depth.
    pub(super) below: Vec<usize>,
    /// Whether `own` has the column for an entity that is read whole.
    is_listed: bool,
}

/// The requested signals, then the fields that have turned up under the requested prefixes.
pub(super) struct Columns {
    pub(super) all: Vec<Column>,
    /// How many were requested by name.
    pub(super) signals: usize,
    pub(super) nodes: Vec<Node>,
    names: HashMap<Box<str>, usize>,
    prefixes: Vec<String>,
}

fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', '[']).map(|(end, _)| &name[..end])
}

impl Columns {
    pub(super) fn new(request: &Request) -> Self {
        let mut columns = Self {
            all: Vec::new(),
            signals: request.signals.len(),
            nodes: Vec::new(),
            names: HashMap::default(),
            prefixes: request.prefixes.clone(),
        };
        for wanted in &request.signals {
            columns.add(&wanted.name, wanted.kind);
        }
        for ancestor in request.prefixes.iter().flat_map(|prefix| ancestors(prefix)) {
            columns.node(ancestor);
        }
        columns
    }

    fn node(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.names.insert(name.into(), self.nodes.len());
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    fn add(&mut self, name: &str, kind: Kind) -> usize {
        let column = self.all.len();
        self.all.push(Column { name: name.into(), kind, owner: None });
        for ancestor in ancestors(name) {
            let node = self.node(ancestor);
            self.nodes[node].below.push(column);
        }
        let node = self.node(name);
        self.nodes[node].own.push(column);
        node
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    /// Whether everything at and under `name` is wanted.
    pub(super) fn is_whole(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| is_under(name, prefix))
    }

    /// Makes sure that a field of an entity that is read whole has its column.
    pub(super) fn list(&mut self, name: &str, node: Option<usize>) -> Result<usize, String> {
        match node {
            Some(node) if self.nodes[node].is_listed => Ok(node),
            _ if self.all.len() - self.signals >= MAX_FIELDS => {
                Err(format!("has more than {MAX_FIELDS} fields; list the entity's `attributes` that matter"))
            }
            _ => {
                let node = self.add(name, Kind::Any);
                self.nodes[node].is_listed = true;
                Ok(node)
            }
        }
    }
}
