//! In which rounds each node of a plan has work to do.
//!
//! A sweep may have thousands of lanes above its folds. They would cost more than all the rest if
//! each were stepped in every round, and begun in every slice.

use super::{NodeId, Plan, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stepping {
    Always,
    AtClose,
    Never,
}

impl Plan {
    pub(crate) fn stepping_always(&self) -> Vec<Stepping> {
        vec![Stepping::Always; self.nodes.len()]
    }

    /// If nothing but `roots` is read.
    pub(crate) fn stepping_under(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<Stepping> {
        let mut all = vec![Stepping::Never; self.nodes.len()];
        self.under(roots).into_iter().for_each(|id| all[id] = Stepping::Always);
        all
    }

    /// If what follows from folds is read only at the close.
    pub(crate) fn stepping_for_verdicts(&self) -> Vec<Stepping> {
        let mut all = self.stepping_always();
        for (id, node) in self.nodes.iter().enumerate() {
            let is_late = |&input: &NodeId| {
                all[input] == Stepping::AtClose
                    || matches!(self.nodes[input].task, Task::Fold(..) | Task::FoldFronts(..))
            };
            // Its other inputs are late too, apart from the test that tells a threshold how to round.
            if node.inputs.first().is_some_and(is_late) {
                all[id] = Stepping::AtClose;
            }
        }
        all
    }
}
