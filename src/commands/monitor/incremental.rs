//! Drives a plan's kernels directly, with one reused chunk for each node.

use std::sync::Arc;

use tracegate_operators::kernels::{
    Chunk, Clock, Detail, Inputs, Interval, Intervals, Kernel, Steps, Symbol,
};
use tracegate_traces::Kind;

use super::Sample;
use crate::plan::{Mode, NodeId, Plan, Planner, Points};
use crate::program::Program;
use crate::runtime::release::Releaser;
use crate::{Interpolation, Semantics, Step, Time};

pub(super) struct Incremental {
    plan: Plan,
    semantics: Semantics,
    /// By node. Between steps, the signals' have the new samples, on the trace's own clock.
    chunks: Vec<Chunk>,
    /// For the nodes after the signals.
    kernels: Vec<Box<dyn Kernel>>,
    root: NodeId,
    intervals: Intervals,
    steps: Steps<Interval>,
}

impl Incremental {
    pub(super) fn new(
        program: &Arc<Program>,
        point: &[f64],
        semantics: Semantics,
        start_at: Option<Time>,
    ) -> Self {
        let (mut planner, property) =
            (Planner::new(program.clone(), &Points::single(point)), &program.properties[0]);
        // A formula that is always final up to the latest instant has nothing open to work out.
        let looks_ahead =
            program.formulas_of(property.formula).iter().any(|&id| program.terms[id].future().is_some());
        let is_linear = property.settings.interpolation == Interpolation::Linear;
        let lags = looks_ahead
            || is_linear
            || program.signals.len() != 1
            || start_at.is_some()
            || program.has_measure(property.formula);
        let detail =
            Detail { robustness: semantics.is_quantitative(), eager: lags && !semantics.is_delayed() };
        let root = planner.formula(property.formula, Mode { settings: &property.settings, detail });
        let plan = planner.finish();
        Self {
            chunks: vec![Chunk::default(); plan.nodes.len()],
            kernels: (program.signals.len()..plan.nodes.len())
                .map(|node| plan.bind(node, point).kernel())
                .collect(),
            plan,
            semantics,
            root,
            intervals: Intervals::default(),
            steps: Steps::default(),
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, signal: usize, sample: Sample, time: i64) {
        let value = match sample {
            Sample::Number(number) => Symbol::plain(number),
            Sample::Text(text) => {
                self.plan.symbols.sample(text, self.plan.program.signals[signal].kind == Kind::Any)
            }
        };
        self.chunks[signal].numbers.push(time, value);
    }

    pub(super) fn step(
        &mut self,
        known: &[Option<i64>],
        clock: Clock,
        releaser: &mut Releaser,
        open: &mut Vec<Step>,
    ) {
        for (signal, known) in self.chunks.iter_mut().zip(known) {
            signal.numbers.times.iter_mut().for_each(|time| *time -= releaser.origin);
            signal.numbers.through = known.map_or(-1, |known| known - releaser.origin);
        }
        self.plan.symbols.pass(&self.chunks[..known.len()]);
        for (kernel, id) in self.kernels.iter_mut().zip(known.len()..) {
            let (earlier, rest) = self.chunks.split_at_mut(id);
            rest[0].clear();
            kernel.step(Inputs::Picked(earlier, &self.plan.nodes[id].inputs), clock, &mut rest[0]);
        }
        self.chunks[..known.len()].iter_mut().for_each(Chunk::clear);

        let root = &self.chunks[self.root];
        releaser.start = root.start;
        if let Some(exact) = self.intervals.exact(&root.settled) {
            releaser.release(self.semantics.read_all(exact), exact.through);
        } else {
            self.steps.clear();
            self.intervals.step(&root.settled, &mut self.steps);
            releaser.release(self.semantics.read_all(self.steps.view()), self.steps.through);
        }
        if let Some(tail) = root.tail() {
            self.steps.clear();
            self.intervals.clone().step(tail, &mut self.steps);
            releaser.peek(self.semantics.read_all(self.steps.view()), open);
        }
    }

    pub(super) fn held(&self) -> usize {
        let unread: usize =
            self.chunks[..self.plan.program.signals.len()].iter().map(|it| it.numbers.times.len()).sum();
        unread + self.kernels.iter().map(|kernel| kernel.held()).sum::<usize>()
    }
}
