//! Plans signals and arithmetic.
//!
//! Arithmetic is fused into whatever reads it, down to its *leaves*, which are nodes: signals,
//! functions of a signal's history, and costly expressions that would otherwise be repeated.

use std::collections::BTreeSet;

use tracegate_operators::Aggregate;
use tracegate_operators::kernels::History;
use tracegate_operators::math::{Binary, Unary};

use super::{NodeId, Planner, Task};
use crate::program::{Program, Settings, SignalId, Value, ValueId};

/// `roots` and their operands, in order of id, without looking inside what `stop` picks.
pub(super) fn reach(
    program: &Program,
    roots: &[ValueId],
    stop: impl Fn(ValueId) -> bool,
) -> BTreeSet<ValueId> {
    let (mut found, mut pending) = (BTreeSet::new(), roots.to_vec());
    while let Some(id) = pending.pop() {
        if found.insert(id) && !stop(id) {
            pending.extend(program.terms[id].operands());
        }
    }
    found
}

/// Whether it comes from samples, and not from other values at the same instant.
pub(super) fn is_sampled(value: &Value) -> bool {
    matches!(value, Value::Signal(_) | Value::Prev(_) | Value::Rate(_) | Value::Last(..))
}

/// For each value, whether it is costly and has several readers, or one reader in many lanes.
pub(super) fn worth_sharing(program: &Program, swept: &[bool]) -> Vec<bool> {
    let values = program.terms.values();
    let (mut varies, mut in_lanes) = (Vec::<bool>::new(), Vec::<bool>::new());
    for value in values {
        let operands = value.operands();
        varies.push(is_sampled(value) || operands.iter().any(|operand| varies[operand.0]));
        let own = matches!(value, Value::Param(param) if swept[param.0]);
        in_lanes.push(own || operands.iter().any(|operand| in_lanes[operand.0]));
    }
    let mut readers = vec![0; values.len()];
    let of_formulas = program.terms.formulas().iter().map(|formula| formula.values());
    for operands in values.iter().map(Value::operands).chain(of_formulas) {
        let swept = operands.iter().any(|operand| in_lanes[operand.0]);
        for operand in operands {
            readers[operand.0] += 1 + usize::from(swept && !in_lanes[operand.0]);
        }
    }
    let costly = |value: &Value| match value {
        Value::Unary(function, _) => !matches!(function, Unary::Negate | Unary::Abs),
        Value::Binary(function, ..) => {
            !matches!(function, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Min | Binary::Max)
        }
        _ => false,
    };
    values.iter().enumerate().map(|(id, value)| varies[id] && readers[id] > 1 && costly(value)).collect()
}

impl Planner {
    /// The leaves under `roots`, and their nodes. Unless `share`, all arithmetic is fused.
    pub(super) fn leaves(
        &mut self,
        roots: &[ValueId],
        share: bool,
        settings: &Settings,
    ) -> (Vec<ValueId>, Vec<NodeId>) {
        let program = self.program();
        let is_leaf = |id: ValueId| is_sampled(&program.terms[id]) || (share && self.shared[id.0]);
        let leaves: Vec<_> = reach(program, roots, is_leaf).into_iter().filter(|&id| is_leaf(id)).collect();
        let nodes = leaves.iter().map(|&leaf| self.value(leaf, settings)).collect();
        (leaves, nodes)
    }

    /// The node that gives a value at every instant.
    pub(crate) fn value(&mut self, id: ValueId, settings: &Settings) -> NodeId {
        let key = (id, self.settings_id(settings));
        if let Some(&node) = self.values.get(&key) {
            return node;
        }
        let node = match self.program().terms[id].clone() {
            Value::Signal(signal) => self.signal(signal, settings),
            Value::Prev(operand) => self.history(History::Prev, operand, settings),
            Value::Rate(operand) => self.history(History::Rate, operand, settings),
            Value::Last(aggregate, operand, size) => {
                self.history(History::Last(aggregate, size), operand, settings)
            }
            value => {
                let (leaves, inputs) = self.leaves(&value.operands(), true, settings);
                self.node(Task::Compute(id, leaves), inputs)
            }
        };
        self.values.insert(key, node);
        node
    }

    /// The node that gives a signal at every instant.
    pub(crate) fn signal(&mut self, signal: SignalId, settings: &Settings) -> NodeId {
        let init = settings.init.get(&self.program().signals[signal.0].name).cloned();
        let needed = usize::from(init.is_none());
        self.hold(signal.0, init, needed, settings)
    }

    fn hold(&mut self, samples: NodeId, init: Option<Value>, needed: usize, settings: &Settings) -> NodeId {
        let Settings { stale_after, at_end, .. } = *settings;
        self.node(Task::Hold { init, stale_after, at_end, needed }, vec![samples])
    }

    fn history(&mut self, history: History, operand: ValueId, settings: &Settings) -> NodeId {
        let program = self.program().clone();
        let signals: Vec<_> =
            program.signals_under(&[operand]).into_iter().map(|(signal, _)| signal.0).collect();
        let samples = if let Value::Signal(signal) = program.terms[operand] {
            signal.0
        } else {
            let value = self.value(operand, settings);
            self.node(Task::Resample, [&[value], &signals[..]].concat())
        };
        let of_pairs = matches!(
            history,
            History::Prev | History::Rate | History::Last(Aggregate::Std | Aggregate::Var, _)
        );
        let waits = signals.iter().any(|&signal| !settings.init.contains_key(&program.signals[signal].name));
        let samples =
            if waits { self.node(Task::Samples(1 + usize::from(of_pairs)), vec![samples]) } else { samples };
        let results = self.node(Task::History(history), vec![samples]);
        self.hold(results, None, 0, settings)
    }
}
