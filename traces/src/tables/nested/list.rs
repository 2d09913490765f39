//! A list signal in a format with an Arrow schema.

use arrow_array::ArrayRef;

use super::path::{Roots, Step, name};
use super::tree::{Node, Row};
use super::{Leaf, Path};
use crate::lists::{NAMES, Part};
use crate::tables::convert::Fault;
use crate::tables::picker::Picker;

#[derive(Clone)]
pub(super) struct ListColumn {
    pub(super) picker: Picker,
    /// The leaves that it needs.
    pub(super) leaves: Vec<Leaf>,
    list: Vec<Step>,
    names: Option<Vec<Step>>,
}

/// The paths that go through the field called `place`, each with the steps that lead there.
fn through<'a>(paths: &'a [Path], place: &'a str) -> impl Iterator<Item = (&'a Path, usize)> {
    let depth = move |path: &Path| (1..=path.steps.len()).find(|&depth| name(&path.steps[..depth]) == place);
    paths.iter().filter_map(move |path| Some((path, depth(path)?)))
}

fn fields(steps: &[Step]) -> impl Iterator<Item = &str> {
    steps
        .iter()
        .filter_map(|step| if let Step::Field(field) = step { Some(field.name().as_str()) } else { None })
}

impl ListColumn {
    /// `None` unless the leaves at `paths` have the list, and every field that the signal names.
    pub(super) fn new(picker: Picker, paths: &[Path]) -> Option<Self> {
        let (mut needed, mut optional) = (Vec::new(), vec![NAMES]);
        for part in &picker.signal.parts {
            match part {
                Part::Field(field) | Part::Where(field, _) => needed.extend(field.split('.')),
                Part::Named(name) => optional.push(name),
                Part::Index(_) | Part::Every => {}
            }
        }
        let within = Vec::from_iter(through(paths, &picker.signal.list));
        let &(first, depth) = within.first()?;
        let below =
            |&(path, depth): &(&Path, usize)| Vec::from_iter(fields(&path.steps[depth..]).map(str::to_owned));
        let is_there = |field: &&str| within.iter().any(|path| below(path).iter().any(|own| own == field));
        needed.iter().all(is_there).then_some(())?;
        let is_used = |path: &&(&Path, usize)| {
            below(path).iter().all(|it| needed.contains(&&**it) || optional.contains(&&**it))
        };
        let mut leaves = Vec::from_iter(within.iter().filter(is_used).map(|(path, _)| path.leaf));
        // A length needs some leaf, and a signal that ends at a struct must find one there.
        if leaves.is_empty()
            || !needed
                .iter()
                .all(|field| within.iter().filter(is_used).any(|it| below(it).iter().any(|own| own == field)))
        {
            leaves = within.iter().map(|(path, _)| path.leaf).collect();
        }
        let beside = picker.signal.names().unwrap_or_default();
        let names = through(paths, &beside).next().filter(|_| !beside.is_empty());
        leaves.extend(names.map(|(path, _)| path.leaf));
        let names = names.map(|(path, depth)| path.steps[..depth].to_vec());
        Some(Self { leaves, list: first.steps[..depth].to_vec(), names, picker })
    }

    pub(super) fn cells(
        &mut self,
        roots: &Roots,
        rows: usize,
        warnings: &mut Vec<String>,
    ) -> Result<ArrayRef, Fault> {
        let node = |steps: &Vec<Step>| {
            let cells = roots.cells(steps)?.0;
            (cells.len() == rows).then_some(()).ok_or_else(super::path::unlike_schema)?;
            Node::new(&cells, &self.picker.name)
        };
        let list = node(&self.list).map_err(|problem| (0, problem))?;
        let names = self.names.as_ref().map(node).transpose().map_err(|problem| (0, problem))?;
        for row in 0..rows {
            let names = names.as_ref().map(|names| Row(names, row));
            self.picker.push(Some(Row(&list, row)), names).map_err(|problem| (row, problem))?;
        }
        Ok(self.picker.finish(warnings))
    }
}
