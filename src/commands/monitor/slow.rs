//! Runs the naive evaluator on all the samples so far, at every call.

use std::sync::Arc;

use tracegate_operators::kernels::{Clock, NEVER};
use tracegate_operators::{Interpolation, Truth};

use super::Sample;
use crate::program::{FormulaId, Program, Value};
use crate::reference::naive;
use crate::runtime::release::Releaser;
use crate::{Semantics, Step};

pub(super) struct Slow {
    program: Arc<Program>,
    point: Vec<f64>,
    semantics: Semantics,
    /// How long after an instant its value is final, if there is such a time.
    patience: Option<i64>,
    trace: naive::Trace,
    samples: usize,
    /// All up to here has been passed on as final.
    through: i64,
}

impl Slow {
    pub(super) fn new(program: &Arc<Program>, point: &[f64], semantics: Semantics) -> Self {
        let property = &program.properties[0];
        let unbounded = |id: FormulaId| program.terms[id].future().is_some_and(|bounds| bounds.to.is_none());
        let has_integral = program.terms.values().iter().any(|value| matches!(value, Value::Integral(..)));
        let waits = property.settings.interpolation == Interpolation::Linear
            || program.formulas_of(property.formula).into_iter().any(unbounded);
        Self {
            // An integral waits a nanosecond, to see whether an instant is the last.
            patience: (!waits).then(|| program.horizon(property.formula, point) + i64::from(has_integral)),
            program: program.clone(),
            point: point.to_vec(),
            semantics,
            trace: naive::Trace::default(),
            samples: 0,
            through: -1,
        }
    }

    pub(super) fn push(&mut self, signal: usize, sample: Sample, time: i64) {
        let sample = match sample {
            Sample::Number(number) => naive::Sample::Number(number),
            Sample::Text(text) => naive::Sample::Text(text.into()),
        };
        self.trace.push_sample(&self.program.signals[signal].name, time, sample);
        self.samples += 1;
    }

    pub(super) fn step(
        &mut self,
        known: &[Option<i64>],
        clock: Clock,
        releaser: &mut Releaser,
        open: &mut Vec<Step>,
    ) {
        let all_known =
            known.iter().flatten().fold(clock.now, |least, known| least.min(known - releaser.origin));
        self.trace.include(releaser.origin);
        self.trace.include(releaser.origin + clock.now);
        if all_known >= 0 {
            self.trace.advance_to(releaser.origin + all_known);
        }
        if clock.closed {
            self.trace.close();
        }
        let series = naive::series(&self.program, &self.program.properties[0], &self.point, &self.trace);

        // A value is final once its window has passed, or there is no doubt left in it.
        let waited = if clock.closed { clock.now } else { self.patience.map_or(-1, |wait| all_known - wait) };
        let doubtful = |step: &naive::Step| {
            step.truth == Truth::Unknown || (self.semantics.is_quantitative() && step.lower != step.upper)
        };
        let from = series.steps.partition_point(|step| step.time <= waited.max(self.through) + 1) - 1;
        let certain =
            series.steps[from..].iter().find(|step| doubtful(step)).map_or(clock.now, |step| step.time - 1);
        let through = waited.max(certain.min(all_known)).max(self.through);

        let fresh = series
            .steps
            .iter()
            .filter(|step| step.time > self.through)
            .map(|step| self.semantics.read_naive(step));
        releaser.start = series.start.unwrap_or(NEVER);
        releaser.release(fresh.clone().take_while(|&(time, _)| time <= through), through);
        if !self.semantics.is_delayed() {
            let mut add = releaser.peek(open);
            fresh.skip_while(|&(time, _)| time <= through).for_each(|(time, answer)| add(time, answer));
        }
        self.through = through;
    }

    pub(super) fn held(&self) -> usize {
        self.samples
    }
}
