//! Finds the nodes that an explanation of a property reads.

use std::collections::BTreeSet;

use foldhash::HashMap;
use tracegate_operators::Interpolation;
use tracegate_operators::kernels::{Detail, Extreme};

use super::{Mode, NodeId, Outlet, Planner};
use crate::program::{Bounds, Formula, FormulaId, Length, Program, Property, Value, ValueId};

/// A *slot* is a position in `nodes`.
#[derive(Debug, Default)]
pub(crate) struct Witness {
    pub(crate) nodes: Vec<NodeId>,
    /// The Boolean operators at the top and their operands, at the first instant and the start.
    pub(crate) tops: HashMap<FormulaId, usize>,
    /// What is under them, at every instant. The slot may hold the negation.
    pub(crate) formulas: HashMap<FormulaId, (usize, bool)>,
    /// The signals that atoms read, and the functions of their history.
    pub(crate) values: HashMap<ValueId, usize>,
    pub(crate) leaves: Vec<Leaf>,
}

/// An operand of the Boolean operators at the top.
#[derive(Debug)]
pub(crate) struct Leaf {
    pub(crate) id: FormulaId,
    /// It is the extreme of this formula over this window, unless it is an until that is folded.
    pub(crate) extreme_of: Option<(Extreme, Bounds, FormulaId)>,
}

impl Witness {
    /// The nodes of those `values` that are not plain signals.
    pub(crate) fn histories(&self, program: &Program) -> impl Iterator<Item = NodeId> {
        let values = self.values.iter().filter(|(id, _)| !matches!(program.terms[**id], Value::Signal(_)));
        values.map(|(_, &slot)| self.nodes[slot])
    }

    fn slot(&mut self, node: NodeId) -> usize {
        self.nodes.iter().position(|&other| other == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}

impl Planner {
    /// Nearly all of these nodes are in the plan already.
    pub(crate) fn witness(&mut self, property: &Property, outlet: Outlet) -> Witness {
        let (program, root, settings) = (self.program().clone(), property.formula, &property.settings);
        let robustness = settings.interpolation == Interpolation::Hold;
        let (mode, mut witness) =
            (Mode { settings, detail: Detail { robustness, eager: false } }, Witness::default());
        let (mut pending, mut below) = (vec![root], BTreeSet::new());
        while let Some(id) = pending.pop() {
            let slot = witness.slot(if id == root { outlet.root } else { self.judged(id, root, mode) });
            let formula = program.terms[id];
            let extreme_of = match formula {
                _ if witness.tops.insert(id, slot).is_some() => continue,
                _ if formula.is_boolean() => {
                    pending.extend(formula.operands());
                    continue;
                }
                Formula::Always(bounds, p) => Some((Extreme::Min, bounds, p)),
                Formula::Eventually(bounds, p) => Some((Extreme::Max, bounds, p)),
                Formula::Until(Bounds { from: Length::Nanos(0), .. }, ..) => None,
                _ => Some((Extreme::Min, Bounds::NOW, id)),
            };
            let operands = extreme_of.map_or_else(|| formula.operands(), |(.., p)| vec![p]);
            below.extend(operands.into_iter().flat_map(|p| program.formulas_of(p)));
            witness.leaves.push(Leaf { id, extreme_of });
        }
        // Parents come first, and plan each operand one way round or the other.
        let settings_id = self.settings_id(settings);
        let operands: Vec<_> =
            witness.leaves.iter().filter_map(|leaf| leaf.extreme_of).map(|(.., p)| p).collect();
        let nested = self.nested_nodes(&witness.leaves, &below, root, mode);
        for id in below.into_iter().rev() {
            let is_planned =
                operands.contains(&id) || self.formulas.contains_key(&(id, settings_id, mode.detail));
            let (node, negated) = match nested.get(&id) {
                Some(&node) => (node, false),
                None if is_planned => (self.formula(id, mode), false),
                None => (self.negation(id, mode), true),
            };
            let slot = witness.slot(node);
            witness.formulas.insert(id, (slot, negated));
            let (values, nodes) = self.leaves(&program.terms[id].values(), false, settings);
            for (value, node) in values.into_iter().zip(nodes) {
                let slot = witness.slot(node);
                witness.values.insert(value, slot);
            }
        }
        witness
    }

    /// The nodes for the leaves' operands that are [nested](super::nested), and for their unbounded
    /// operators. An operand that something else reads too is needed at every instant.
    fn nested_nodes(
        &mut self,
        leaves: &[Leaf],
        below: &BTreeSet<FormulaId>,
        root: FormulaId,
        mode: Mode,
    ) -> HashMap<FormulaId, NodeId> {
        let (program, mut readers) = (self.program().clone(), HashMap::<FormulaId, usize>::default());
        let of_leaves = leaves.iter().flat_map(|leaf| program.terms[leaf.id].operands());
        for id in of_leaves.chain(below.iter().flat_map(|&id| program.terms[id].operands())) {
            *readers.entry(id).or_default() += 1;
        }
        let mut nodes = HashMap::default();
        for (id, outer @ (.., p)) in leaves.iter().filter_map(|leaf| Some((leaf.id, leaf.extreme_of?))) {
            let starts = self.starts(id, root, mode);
            if readers.get(&p) == Some(&1)
                && let Some((node, inner)) = self.nested(outer, &starts, mode)
            {
                nodes.insert(p, node);
                if inner != p {
                    nodes.insert(inner, self.nested_alone(inner, mode));
                }
            }
        }
        nodes
    }
}
