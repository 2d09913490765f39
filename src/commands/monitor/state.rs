//! What a monitor keeps of one trace.

use std::sync::Arc;

use tracegate_operators::Time;
use tracegate_operators::kernels::Clock;

use super::incremental::Incremental;
use super::slow::Slow;
use super::{MonitorError, Sample, Verdicts};
use crate::program::Program;
use crate::runtime::release::Releaser;
use crate::{Algorithm, Semantics, Step};

/// What belongs to one trace. Times are on its own clock.
pub(super) struct State {
    pub(super) evaluator: Evaluator,
    /// For each signal, the instant up to which it is known.
    pub(super) known: Vec<Option<i64>>,
    /// The earliest and the latest instant so far.
    pub(super) span: Option<(i64, i64)>,
    /// Whether the first instant is settled.
    pub(super) begun: bool,
    pub(super) finished: bool,
    pub(super) releaser: Releaser,
    pub(super) open: Vec<Step>,
}

pub(super) enum Evaluator {
    Incremental(Box<Incremental>),
    Naive(Slow),
}

impl State {
    pub(super) fn new(
        program: &Arc<Program>,
        point: &[f64],
        semantics: Semantics,
        algorithm: Algorithm,
        start_at: Option<Time>,
    ) -> Self {
        let property = &program.properties[0];
        let mut state = Self {
            evaluator: match algorithm {
                Algorithm::Incremental => {
                    Evaluator::Incremental(Box::new(Incremental::new(program, point, semantics, start_at)))
                }
                Algorithm::Naive => Evaluator::Naive(Slow::new(program, point, semantics)),
            },
            known: vec![None; program.signals.len()],
            span: start_at.map(|time| (time.nanos(), time.nanos())),
            begun: false,
            finished: false,
            releaser: Releaser::new(
                semantics,
                property.settings.at_end,
                program.horizon(property.formula, point),
                Vec::new(),
            ),
            open: Vec::new(),
        };
        start_at.into_iter().for_each(|time| state.begin(time.nanos()));
        state
    }

    pub(super) fn begin(&mut self, first: i64) {
        self.begun = true;
        self.known.iter_mut().for_each(|known| *known = known.or(Some(first.saturating_sub(1))));
    }

    #[inline]
    pub(super) fn include(&mut self, time: Time) -> Result<(), MonitorError> {
        let (first, last) = self.span.unwrap_or((time.nanos(), time.nanos()));
        let (first, last) = (first.min(time.nanos()), last.max(time.nanos()));
        match last.checked_sub(first) {
            _ if self.finished => Err(MonitorError::Finished),
            Some(length) if length <= Time::LONGEST.nanos() => {
                self.span = Some((first, last));
                Ok(())
            }
            _ => Err(MonitorError::TooFar(time)),
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, signal: usize, sample: Sample, time: i64) {
        self.known[signal] = Some(time);
        match &mut self.evaluator {
            Evaluator::Incremental(incremental) => incremental.push(signal, sample, time),
            Evaluator::Naive(slow) => slow.push(signal, sample, time),
        }
    }

    /// Whether the next sample may be evaluated with [`Self::push_tick`] and [`Self::tick`].
    #[inline(always)]
    pub(super) fn is_steady(&self) -> bool {
        matches!(&self.evaluator, Evaluator::Incremental(it) if it.is_steady)
    }

    #[inline(always)]
    pub(super) fn push_tick(&mut self, signal: usize, sample: Sample, time: i64) {
        self.known[signal] = Some(time);
        if let Evaluator::Incremental(it) = &mut self.evaluator {
            it.push_tick(signal, sample, time - self.releaser.origin);
        }
    }

    #[inline(always)]
    pub(super) fn tick(&mut self, time: i64) {
        self.releaser.out.clear();
        self.open.clear();
        self.releaser.now = self.releaser.now.max(time - self.releaser.origin);
        if let Evaluator::Incremental(it) = &mut self.evaluator {
            it.tick(&mut self.releaser, &mut self.open);
        }
    }

    #[inline]
    pub(super) fn step(&mut self, origin: i64, clock: Clock) {
        (self.releaser.origin, self.releaser.now) = (origin, clock.now);
        match &mut self.evaluator {
            Evaluator::Incremental(it) => it.step(&self.known, clock, &mut self.releaser, &mut self.open),
            Evaluator::Naive(it) => it.step(&self.known, clock, &mut self.releaser, &mut self.open),
        }
    }

    #[inline]
    pub(super) fn verdicts(&self) -> Verdicts<'_> {
        Verdicts { settled: &self.releaser.out, through: self.releaser.through(), open: &self.open }
    }
}
