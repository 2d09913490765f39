//! Sets a monitor up.

use std::sync::Arc;

use super::marks::Marks;
use super::state::State;
use super::{Monitor, variables};
use crate::error::Result;
use crate::{Algorithm, Interpolation, Semantics, Settings, Spec, Time};

/// The choices behind a [`Monitor`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MonitorBuilder {
    spec: Spec,
    semantics: Semantics,
    algorithm: Algorithm,
    start_at: Option<Time>,
    at_each_sample: bool,
}

impl MonitorBuilder {
    /// For the one property of a spec, with its named expressions, parameters and settings.
    pub fn from_spec(spec: Spec) -> Self {
        Self {
            spec,
            semantics: Semantics::default(),
            algorithm: Algorithm::default(),
            start_at: None,
            at_each_sample: false,
        }
    }

    /// How the formula is read. The default is [`Semantics::DelayedQuantitative`].
    pub fn semantics(self, semantics: Semantics) -> Self {
        Self { semantics, ..self }
    }

    /// Which evaluator runs. The naive one starts over at every call.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// What a number does between two samples.
    pub fn interpolation(self, interpolation: Interpolation) -> Self {
        let mut settings = Settings::default();
        settings.interpolation = Some(interpolation);
        self.settings(&settings)
    }

    /// A signal's value before its first sample: a number, a Boolean or text.
    pub fn init(self, signal: &str, value: impl ToString) -> Self {
        let mut settings = Settings::default();
        settings.init.insert(signal.to_owned(), value.to_string());
        self.settings(&settings)
    }

    /// Any of the settings.
    pub fn settings(mut self, settings: &Settings) -> Self {
        self.spec.override_settings(settings);
        self
    }

    /// The first value of `$name`.
    pub fn variable(mut self, name: &str, value: f64) -> Self {
        self.spec.set_param(name, &format!("{value:?}"));
        self
    }

    /// The trace's first instant. A sample before it is refused.
    pub fn start_at(self, time: Time) -> Self {
        Self { start_at: Some(time), ..self }
    }

    /// Gives a step at the instant of each sample and each `advance_to`, and not only at changes.
    /// Eager verdicts then count as settled once all before them are certain too.
    pub fn at_each_sample(self) -> Self {
        Self { at_each_sample: true, ..self }
    }

    /// Checks the formula.
    ///
    /// # Errors
    ///
    /// If it is wrong, a variable has no value, or robustness is asked of linear interpolation.
    pub fn build(self) -> Result<Monitor> {
        let Self { spec, semantics, algorithm, start_at, at_each_sample } = self;
        let mut program = Arc::unwrap_or_clone(crate::commands::check::runnable(&spec.for_following(false))?);
        semantics.only_property(&program)?;
        let (followers, point) = (variables::follow(&mut program), program.point());
        let program = Arc::new(program);
        let state = State::new(&program, &point, semantics, algorithm, start_at);
        let marks = at_each_sample.then(Marks::default);
        Ok(Monitor { marks, program, followers, semantics, algorithm, start_at, point, state })
    }
}
