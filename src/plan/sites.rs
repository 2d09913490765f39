//! The places in a plan that read a formula over the whole trace, and so must hear of every slice.

use tracegate_operators::kernels::Extreme;

use super::{NodeId, Outlet, Plan, Task, Witness};
use crate::program::Formula;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Site {
    /// The fold at this node, which is unbounded.
    Fold(NodeId),
    /// The spans in which this node is false.
    Violations(NodeId),
    /// Where this node has its extreme. An explanation starts from there.
    Peak(NodeId, Extreme),
    /// Where it is greatest, with no explanation. That tells how near a goal came.
    Greatest(NodeId),
    /// Whether a premise ever holds, which its extreme so far tells.
    Premise(NodeId, Extreme),
    /// Every change of this node's truth, which goals read.
    Truth(NodeId),
}

impl Site {
    pub(crate) fn all<'a>(
        plan: &Plan,
        outlets: &[Outlet],
        witnesses: impl Iterator<Item = &'a Witness>,
    ) -> Vec<Self> {
        let is_fold = |&node: &NodeId| matches!(plan.nodes[node].task, Task::Fold(_, bounds, _) | Task::FoldFronts(_, _, bounds, _) if bounds.to.is_none());
        let mut sites = Vec::from_iter((0..plan.nodes.len()).filter(is_fold).map(Self::Fold));
        let operands =
            outlets.iter().filter_map(|outlet| outlet.operand).filter(|(bounds, _)| bounds.to.is_none());
        let followed = witnesses.flat_map(|witness| witness.sites(plan)).map(|(_, site)| site);
        for site in operands.map(|(_, p)| Self::Violations(p)).chain(followed) {
            if !sites.contains(&site) {
                sites.push(site);
            }
        }
        sites
    }

    pub(crate) fn node(self) -> NodeId {
        let (Self::Fold(node)
        | Self::Violations(node)
        | Self::Peak(node, _)
        | Self::Premise(node, _)
        | Self::Greatest(node)
        | Self::Truth(node)) = self;
        node
    }
}

impl Witness {
    /// What an explanation follows, each with its slot. Every process finds them in the same order.
    pub(crate) fn sites(&self, plan: &Plan) -> Vec<(usize, Site)> {
        let unbounded = self.leaves.iter().filter_map(|leaf| leaf.extreme_of).filter(|it| it.1.to.is_none());
        let peaks = unbounded.map(|(extreme, _, p)| (self.formulas[&p].0, extreme));
        let mut sites =
            Vec::from_iter(peaks.map(|(slot, extreme)| (slot, Site::Peak(self.nodes[slot], extreme))));
        for &id in std::collections::BTreeSet::from_iter(self.formulas.keys()) {
            if let Formula::Implies(premise, _) = plan.program.terms[id] {
                let (slot, negated) = self.formulas[&premise];
                let extreme = if negated { Extreme::Min } else { Extreme::Max };
                sites.push((slot, Site::Premise(self.nodes[slot], extreme)));
            }
        }
        sites
    }
}
