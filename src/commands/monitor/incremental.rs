//! Drives a plan's kernels directly, with one reused chunk and one tick for each node.
//!
//! A lone sample goes through the kernels as ticks for as long as each can take them, and as chunks
//! from there on.

use std::sync::Arc;

use tracegate_operators::kernels::{
    Chunk, Clock, Detail, Interval, Intervals, NEVER, Stage, Steps, Symbol, Tick,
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
    /// By node. Between rounds, the signals' say how far those have come.
    ticks: Vec<Tick>,
    /// For the nodes after the signals.
    stages: Vec<Stage>,
    /// Whether every node's start has come and no sample is unread, so that the next may be a tick.
    pub(super) is_steady: bool,
    is_eager: bool,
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
            ticks: vec![Tick::default(); plan.nodes.len()],
            stages: (program.signals.len()..plan.nodes.len())
                .map(|node| Stage::new(plan.bind(node, point), &plan.nodes[node].inputs))
                .collect(),
            is_steady: false,
            is_eager: detail.eager,
            plan,
            semantics,
            root,
            intervals: Intervals::default(),
            steps: Steps::default(),
        }
    }

    #[inline(always)]
    fn number(&mut self, signal: usize, sample: Sample) -> f64 {
        match sample {
            Sample::Number(number) => Symbol::plain(number),
            Sample::Text(text) => {
                self.plan.symbols.sample(text, self.plan.program.signals[signal].kind == Kind::Any)
            }
        }
    }

    /// Takes a sample for the next [step](Self::step).
    #[inline(always)]
    pub(super) fn push(&mut self, signal: usize, sample: Sample, time: i64) {
        let number = self.number(signal, sample);
        self.chunks[signal].numbers.push(time, number);
        self.is_steady = false;
    }

    /// Takes a sample for the next [tick](Self::tick). Its time counts from the first instant.
    #[inline(always)]
    pub(super) fn push_tick(&mut self, signal: usize, sample: Sample, time: i64) {
        let (number, tick) = (self.number(signal, sample), &mut self.ticks[signal]);
        (tick.through, tick.number) = (time, Some(number));
    }

    #[inline(always)]
    pub(super) fn tick(&mut self, releaser: &mut Releaser, open: &mut Vec<Step>) {
        let (signals, ticked) =
            (self.ticks.len() - self.stages.len(), Stage::tick_all(&mut self.stages, &mut self.ticks));
        if ticked == self.ticks.len()
            && !self.is_eager
            && let root = &self.ticks[self.root]
            && let Some(step) = self.intervals.tick(root)
        {
            let step = step.map(|value| (root.through, self.semantics.read(value.into())));
            releaser.release(step.into_iter(), root.through);
        } else {
            self.ticks.iter().zip(&mut self.chunks[..signals]).for_each(|(tick, chunk)| tick.write(chunk));
            self.complete(ticked, Clock { now: releaser.now, closed: false }, releaser, open);
        }
        // The next sample replaces that of an only signal.
        if signals > 1 {
            self.ticks[..signals].iter_mut().for_each(|tick| tick.number = None);
        }
    }

    pub(super) fn step(
        &mut self,
        known: &[Option<i64>],
        clock: Clock,
        releaser: &mut Releaser,
        open: &mut Vec<Step>,
    ) {
        for ((signal, tick), known) in self.chunks.iter_mut().zip(&mut self.ticks).zip(known) {
            signal.numbers.times.iter_mut().for_each(|time| *time -= releaser.origin);
            signal.numbers.through = known.map_or(-1, |known| known - releaser.origin);
            tick.through = signal.numbers.through;
        }
        self.plan.symbols.pass(&self.chunks[..known.len()]);
        self.complete(0, clock, releaser, open);
        self.is_steady = !self.plan.symbols.may_forget() && self.chunks.iter().all(|it| it.start != NEVER);
    }

    /// Completes a round in which the signals' chunks are filled, and the nodes before `ticked` have ticked.
    #[inline(never)]
    fn complete(&mut self, ticked: NodeId, clock: Clock, releaser: &mut Releaser, open: &mut Vec<Step>) {
        let signals = self.chunks.len() - self.stages.len();
        Stage::step_all(&mut self.stages, &self.ticks[..ticked], clock, &mut self.chunks);
        self.chunks[..signals].iter_mut().for_each(Chunk::clear);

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
            let (semantics, mut add) = (self.semantics, releaser.peek(open));
            self.intervals.foresee(
                tail,
                clock.now,
                #[inline(always)]
                |time, value| add(time, semantics.read(value)),
            );
        }
    }

    pub(super) fn held(&self) -> usize {
        let unread: usize =
            self.chunks[..self.plan.program.signals.len()].iter().map(|it| it.numbers.times.len()).sum();
        unread + self.stages.iter().map(Stage::held).sum::<usize>()
    }
}
