//! Plans properties, whose value is needed at two instants only: the trace's first, and their start.
//!
//! The Boolean operators at the top of a property stay as they are, and each operand under them
//! becomes a running fold. So an outermost unbounded operator holds nothing.

use tracegate_operators::Interpolation;
use tracegate_operators::kernels::{Detail, Extreme, Folded};

use super::values::{is_sampled, reach};
use super::{Mode, NodeId, Planner, Task};
use crate::program::{Bounds, Formula, FormulaId, Length, Property, Value};

/// What is wanted of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The verdict and the robustness.
    Verdict,
    /// Those, and the violations.
    Report,
    /// The verdict, and all that it rests on, for doubts to be weighed against.
    Grounds,
    /// Only truth, as early as it is certain.
    Alarm,
}

/// The nodes from which a property is judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlet {
    /// Its value, right at the trace's first instant and at its start.
    pub(crate) root: NodeId,
    /// If it is `G p`, and violations are wanted: the window, and `p`.
    pub(crate) operand: Option<(Bounds, NodeId)>,
}

impl Planner {
    pub(crate) fn property(&mut self, property: &Property, purpose: Purpose) -> Outlet {
        let (root, settings, eager) = (property.formula, &property.settings, purpose == Purpose::Alarm);
        let robustness = !eager && settings.interpolation == Interpolation::Hold;
        let mode = Mode { settings, detail: Detail { robustness, eager } };
        match self.program().terms[root] {
            Formula::Always(bounds, p) if purpose != Purpose::Verdict => {
                let nested = self.nested((Extreme::Min, bounds, p), &[], mode);
                let p = nested.map_or_else(|| self.formula(p, mode), |(node, _)| node);
                let root = self.node(Task::Fold(Folded::One(Extreme::Min), bounds, settings.at_end), vec![p]);
                Outlet { root, operand: Some((bounds, p)) }
            }
            _ => Outlet { root: self.judged(root, root, mode), operand: None },
        }
    }

    /// A part of the property `root`, at the trace's first instant and at the start of `root`.
    pub(super) fn judged(&mut self, id: FormulaId, root: FormulaId, mode: Mode) -> NodeId {
        let key = (id, root, self.settings_id(mode.settings), mode.detail);
        if let Some(&node) = self.judged.get(&key) {
            return node;
        }
        let node = match self.program().terms[id] {
            formula if formula.is_boolean() => self.connective(formula, &mut |planner, p, negated| {
                let p = planner.judged(p, root, mode);
                if negated { planner.node(Task::Not, vec![p]) } else { p }
            }),
            _ => self.folded(id, root, mode),
        };
        self.judged.insert(key, node);
        node
    }

    fn folded(&mut self, id: FormulaId, root: FormulaId, mode: Mode) -> NodeId {
        let starts = self.starts(id, root, mode);
        let fold = |planner: &mut Self, folded, bounds, operands: &[NodeId]| {
            planner.node(Task::Fold(folded, bounds, mode.settings.at_end), [operands, &starts].concat())
        };
        let (extreme, bounds, p) = match self.program().terms[id] {
            Formula::Always(bounds, p) => (Extreme::Min, bounds, p),
            Formula::Eventually(bounds, p) => (Extreme::Max, bounds, p),
            Formula::Until(bounds @ Bounds { from: Length::Nanos(0), .. }, p, q) => {
                let operands = [self.formula(p, mode), self.formula(q, mode)];
                return fold(self, Folded::Until(mode.settings.until), bounds, &operands);
            }
            _ => (Extreme::Min, Bounds::NOW, id),
        };
        if let Some(mut hoist) = self.hoist(p, mode) {
            hoist.level = fold(self, Folded::One(extreme), bounds, &[hoist.level]);
            return self.apply(hoist);
        }
        if let Some((operand, _)) = self.nested((extreme, bounds, p), &starts, mode) {
            return fold(self, Folded::One(extreme), bounds, &[operand]);
        }
        // Each side says whether it is negated.
        let sides = match (extreme, self.program().terms[p]) {
            (Extreme::Min, Formula::Implies(p, q)) => [(p, true), (q, false)],
            (Extreme::Min, Formula::Or(p, q)) | (Extreme::Max, Formula::And(p, q)) => {
                [(p, false), (q, false)]
            }
            _ => {
                let operand = self.formula(p, mode);
                return fold(self, Folded::One(extreme), bounds, &[operand]);
            }
        };
        self.fold_fronts((extreme, bounds), sides, &starts, mode).unwrap_or_else(|| {
            let operands = sides.map(|(p, negated)| self.signed(p, negated, mode));
            fold(self, Folded::Two(extreme), bounds, &operands)
        })
    }

    /// The nodes that make a `part` of a formula start when that does.
    pub(super) fn starts(&mut self, part: FormulaId, formula: FormulaId, mode: Mode) -> Vec<NodeId> {
        if part == formula {
            return Vec::new();
        }
        let program = self.program().clone();
        let atoms = program.formulas_of(formula).into_iter();
        let read: Vec<_> = atoms.flat_map(|id| program.terms[id].values()).collect();
        let leaves = reach(&program, &read, |id| is_sampled(&program.terms[id]));
        let start = |id| match program.terms[id] {
            Value::Signal(signal) if mode.settings.init.contains_key(&program.signals[signal.0].name) => None,
            Value::Signal(signal) => Some(self.node(Task::Start(1), vec![signal.0])),
            ref value => is_sampled(value).then(|| self.value(id, mode.settings)),
        };
        leaves.into_iter().filter_map(start).collect()
    }
}
