//! Plans signals and arithmetic.
//!
//! Arithmetic is fused into whatever reads it, down to its *leaves*, which are nodes: signals,
//! functions of a signal's history, measures, and costly expressions that would otherwise be repeated.

use std::collections::BTreeSet;

use tracegate_operators::kernels::{self, Detail, History, Lookback};
use tracegate_operators::math::{Binary, Unary};

use super::{Mode, NodeId, Planner, Task};
use crate::program::{Length, Measure, Program, Settings, SignalId, Value, ValueId};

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
    matches!(value, Value::Signal(_)) || value.is_history() || value.is_measure()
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
        Value::Distance(..) => true,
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
        let lookback = Lookback { width: None, stale_after: settings.stale_after };
        let node = match self.program().terms[id].clone() {
            Value::Signal(signal) => self.signal(signal, settings),
            Value::Prev(_) => self.history(History::Prev, id, settings),
            Value::Rate(_) => self.history(History::Rate, id, settings),
            Value::Last(aggregate, _, size) => self.history(History::Last(aggregate, size), id, settings),
            Value::Past(aggregate, ..) => self.history(History::Past(aggregate, lookback), id, settings),
            Value::Integral(..) => self.history(History::Integral(lookback), id, settings),
            Value::Truth(p, _) => {
                let p =
                    self.formula(p, Mode { settings, detail: Detail { robustness: false, eager: false } });
                self.node(Task::Truths, vec![p])
            }
            Value::Measure(measure) => self.measure(measure, settings),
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

    fn measure(&mut self, measure: Measure, settings: &Settings) -> NodeId {
        let (kernel, length, operands): (_, Option<Length>, _) = match measure {
            Measure::Ago(x, delay) => (kernels::Measure::Ago(0), Some(delay), vec![x]),
            Measure::Latch(x, p) => (kernels::Measure::Latch, None, vec![x, p]),
            Measure::Count(p, width) => (kernels::Measure::Count(None), width, vec![p]),
            Measure::Duration(p, width) => (kernels::Measure::Duration(None), width, vec![p]),
            Measure::Lasts(comparison, duration, limit) => {
                let Value::Measure(Measure::Duration(p, width)) = self.program().terms[duration] else {
                    unreachable!("only a duration lasts")
                };
                (kernels::Measure::Lasts(comparison, None), width, vec![p, limit])
            }
        };
        let mut inputs = Vec::from_iter(operands.into_iter().map(|operand| self.value(operand, settings)));
        if let Measure::Duration(p, _) = measure {
            let signals = self.program().signals_under(&[p]);
            inputs.extend(signals.into_iter().map(|(signal, _)| self.signal(signal, settings)));
        }
        self.node(Task::Measure(kernel, length, settings.at_end), inputs)
    }

    fn history(&mut self, history: History, id: ValueId, settings: &Settings) -> NodeId {
        let program = self.program().clone();
        let (function, operand) = (&program.terms[id], program.terms[id].operands()[0]);
        let signals: Vec<_> =
            program.signals_under(&[operand]).into_iter().map(|(signal, _)| signal.0).collect();
        let samples = if let Value::Signal(signal) = program.terms[operand] {
            signal.0
        } else {
            let value = self.value(operand, settings);
            self.node(Task::Resample, [&[value], &signals[..]].concat())
        };

        let waits = signals.iter().any(|&signal| !settings.init.contains_key(&program.signals[signal].name));
        let samples = if waits {
            self.node(Task::Samples(1 + usize::from(function.needs_pairs())), vec![samples])
        } else {
            samples
        };
        let may_go_stale =
            signals.into_iter().filter(|_| function.is_measure() && settings.stale_after.is_some());
        let inputs = [samples].into_iter().chain(may_go_stale).collect();
        let results = self.node(Task::History(history, function.span().flatten()), inputs);
        self.hold(results, None, 0, settings)
    }
}
