//! Plans a formula's value at every instant.

use tracegate_operators::Interpolation;
use tracegate_operators::kernels::{Detail, Extreme};

use super::{Atom, Mode, NodeId, Planner, Task};
use crate::program::{Bounds, Formula, FormulaId, Length};

impl Planner {
    /// The node that gives a formula at every instant.
    pub(crate) fn formula(&mut self, id: FormulaId, mode: Mode) -> NodeId {
        let key = (id, self.settings_id(mode.settings), mode.detail);
        if let Some(&node) = self.formulas.get(&key) {
            return node;
        }
        let node = self.hoisted(id, mode).unwrap_or_else(|| self.operator(id, mode));
        self.formulas.insert(key, node);
        node
    }

    fn operator(&mut self, id: FormulaId, mode: Mode) -> NodeId {
        let formula = self.program().terms[id];
        match formula {
            Formula::Constant(holds) => self.atom(Atom::Constant(holds), mode),
            Formula::Compare(comparison, a, b) => self.atom(Atom::Compare(comparison, a, b), mode),
            Formula::Same(a, b) => self.atom(Atom::Same(a, b), mode),
            Formula::NonZero(a) => self.atom(Atom::NonZero(a), mode),
            Formula::Known(a) => {
                let known = self.atom(Atom::Known(a), mode);
                self.node(Task::Known(mode.settings.at_end), vec![known])
            }
            Formula::Rise(p) => {
                let just_before = Bounds { from: Length::Nanos(1), to: Some(Length::Nanos(1)) };
                let (now, not) = (self.formula(p, mode), self.negation(p, mode));
                let was_not = self.node(Task::Past(Extreme::Max, just_before), vec![not]);
                self.node(Task::Connective(Extreme::Min), vec![now, was_not])
            }
            _ => match temporal(formula, mode) {
                Some(task) => {
                    let inputs = formula.operands().into_iter().map(|p| self.formula(p, mode)).collect();
                    self.node(task, inputs)
                }
                None => self.connective(formula, &mut |planner, p, negated| planner.signed(p, negated, mode)),
            },
        }
    }

    /// A Boolean operator, given a way to plan an operand or its negation.
    pub(super) fn connective(
        &mut self,
        formula: Formula,
        operand: &mut dyn FnMut(&mut Self, FormulaId, bool) -> NodeId,
    ) -> NodeId {
        let mut join = |planner: &mut Self, extreme, (p, negated), q| {
            let inputs = vec![operand(planner, p, negated), operand(planner, q, false)];
            planner.node(Task::Connective(extreme), inputs)
        };
        match formula {
            Formula::And(p, q) => join(self, Extreme::Min, (p, false), q),
            Formula::Or(p, q) => join(self, Extreme::Max, (p, false), q),
            Formula::Implies(p, q) => join(self, Extreme::Max, (p, true), q),
            Formula::Iff(p, q) => {
                let both =
                    vec![join(self, Extreme::Max, (p, true), q), join(self, Extreme::Max, (q, true), p)];
                self.node(Task::Connective(Extreme::Min), both)
            }
            Formula::Not(p) => operand(self, p, true),
            _ => unreachable!("{formula:?} is not a Boolean operator"),
        }
    }

    /// The node that gives `p`, or `!p` if it is `negated`.
    pub(super) fn signed(&mut self, p: FormulaId, negated: bool, mode: Mode) -> NodeId {
        if negated { self.negation(p, mode) } else { self.formula(p, mode) }
    }

    /// The node that gives `!p`. A comparison is turned round, which costs nothing.
    pub(super) fn negation(&mut self, p: FormulaId, mode: Mode) -> NodeId {
        match self.program().terms[p] {
            Formula::Compare(comparison, a, b) => self.atom(Atom::Compare(comparison.opposite(), a, b), mode),
            Formula::Not(p) => self.formula(p, mode),
            _ => {
                let p = self.formula(p, mode);
                self.node(Task::Not, vec![p])
            }
        }
    }

    pub(super) fn atom(&mut self, atom: Atom, Mode { settings, detail }: Mode) -> NodeId {
        let linear = settings.interpolation == Interpolation::Linear;
        let (leaves, inputs) = self.leaves(&atom.values(), !linear, settings);
        let task = match atom {
            Atom::Compare(comparison, a, b) if linear && !leaves.is_empty() => {
                Task::Linear { comparison, sides: (a, b), leaves, eager: detail.eager }
            }
            Atom::Compare(..) | Atom::Level(_) | Atom::Same(..) => Task::Test(atom, leaves, detail),
            // Their robustness is infinite, so the changes of their truth say it all.
            _ => Task::Test(atom, leaves, Detail { robustness: false, ..detail }),
        };
        self.node(task, inputs)
    }
}

/// The task of an operator that takes a window.
pub(super) fn temporal(formula: Formula, Mode { settings, .. }: Mode) -> Option<Task> {
    Some(match formula {
        Formula::Always(bounds, _) => Task::Future(Extreme::Min, bounds, settings.at_end),
        Formula::Eventually(bounds, _) => Task::Future(Extreme::Max, bounds, settings.at_end),
        Formula::Historically(bounds, _) => Task::Past(Extreme::Min, bounds),
        Formula::Once(bounds, _) => Task::Past(Extreme::Max, bounds),
        Formula::Until(bounds, ..) => Task::Until(bounds, settings.until, settings.at_end),
        Formula::Since(bounds, ..) => Task::Since(bounds, settings.until),
        _ => return None,
    })
}
