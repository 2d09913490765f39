//! Follows one formula inside a program, a sample at a time.

mod builder;
mod calls;
mod incremental;
mod marks;
mod slow;
mod state;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

pub use builder::MonitorBuilder;
pub use calls::{MonitorError, Sample, Verdicts};
use marks::Marks;
use state::{Evaluator, State};
use tracegate_operators::Time;
use tracegate_operators::kernels::Clock;
use tracegate_traces::Kind;
use variables::Follower;

use crate::program::Program;
use crate::{Algorithm, Semantics};

/// Follows one formula, a sample at a time, on the kernels that the dataflow uses.
///
/// Each signal is known up to its own latest sample, so signals may come in any interleaving. The
/// trace's first instant is that of the earliest sample, once every signal without an initial value
/// has had one, unless it is [given](MonitorBuilder::start_at).
///
/// ```
/// use tracegate::{Answer, Monitor, Semantics, Time, Truth};
///
/// let mut monitor = Monitor::builder("G[0,10](speed < $limit)")
///     .semantics(Semantics::EagerQualitative)
///     .variable("limit", 1.5)
///     .build()?;
///
/// let verdicts = monitor.update("speed", 1.0, Time::from_secs(0))?;
/// assert_eq!(verdicts.open[0].answer, Answer::Truth(Truth::Unknown));
///
/// // The window has 8 s to go, and the verdict is already certain.
/// let verdicts = monitor.update("speed", 1.75, Time::from_secs(2))?;
/// assert_eq!(verdicts.open[0].answer, Answer::Truth(Truth::False));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Monitor {
    /// Its signals are the formula's, and then one for each follower.
    program: Arc<Program>,
    followers: Vec<Follower>,
    semantics: Semantics,
    algorithm: Algorithm,
    start_at: Option<Time>,
    /// The variables' present values.
    point: Vec<f64>,
    state: State,
    marks: Option<Marks>,
}

impl Monitor {
    /// Starts building a monitor for a formula, given as text or as a [`Formula`](crate::Formula).
    pub fn builder(formula: impl ToString) -> MonitorBuilder {
        MonitorBuilder::from_spec(crate::Spec::from_formula(formula.to_string()))
    }

    /// Takes a sample.
    ///
    /// # Errors
    ///
    /// If the signal is unknown or of another type, or the sample is not later than its last.
    #[inline]
    pub fn update<'a>(
        &mut self,
        signal: &str,
        value: impl Into<Sample<'a>>,
        time: Time,
    ) -> Result<Verdicts<'_>, MonitorError> {
        self.update_signal(self.find(signal)?, value.into(), time)?;
        Ok(self.verdicts())
    }

    /// Takes many samples, and evaluates once, which is much faster.
    ///
    /// # Errors
    ///
    /// As [`update`](Self::update). The samples before the one refused are kept, and their verdicts
    /// come with the next call.
    pub fn update_batch<'a, S: Into<Sample<'a>>>(
        &mut self,
        samples: impl IntoIterator<Item = (&'a str, S, Time)>,
    ) -> Result<Verdicts<'_>, MonitorError> {
        for (signal, value, time) in samples {
            self.push(self.find(signal)?, value.into(), time)?;
        }
        self.evaluate();
        Ok(self.verdicts())
    }

    /// Declares that no signal has any further sample up to and at `time`, so that a silent signal
    /// does not hold up the verdicts.
    ///
    /// # Errors
    ///
    /// If the trace is finished, or would be too long.
    pub fn advance_to(&mut self, time: Time) -> Result<Verdicts<'_>, MonitorError> {
        if !self.state.begun || self.state.span.is_some_and(|(first, _)| first <= time.nanos()) {
            self.state.include(time)?;
            self.marks.iter_mut().for_each(|marks| marks.add(time));
            self.state.known.iter_mut().for_each(|known| *known = Some(time.nanos()).max(*known));
        }
        self.evaluate();
        Ok(self.verdicts())
    }

    /// Ends the trace at its latest instant, and gives the remaining verdicts.
    pub fn finish(&mut self) -> Verdicts<'_> {
        let state = &mut self.state;
        state.releaser.out.clear();
        state.open.clear();
        if let Some((first, last)) = state.span.filter(|_| !state.finished) {
            state.known.fill(Some(last));
            state.step(first, Clock { now: last - first, closed: false });
            state.open.clear();
            state.step(first, Clock { now: last - first, closed: true });
            state.releaser.finish();
        }
        state.finished = true;
        self.verdicts()
    }

    /// Forgets the trace. Variables keep their values.
    pub fn reset(&mut self) {
        self.state = State::new(&self.program, &self.point, self.semantics, self.algorithm, self.start_at);
        self.marks.iter_mut().for_each(|marks| *marks = Marks::default());
    }

    /// Changes a variable for the samples that come later.
    ///
    /// # Errors
    ///
    /// If the formula has no such variable, or has it in a window.
    pub fn set_variable(&mut self, name: &str, value: f64) -> Result<(), MonitorError> {
        let param = self.program.params.iter().position(|param| param.name == name);
        let param = param.filter(|&param| variables::can_change(&self.program, param));
        self.point[param.ok_or_else(|| MonitorError::UnknownVariable(name.into()))?] = value;
        let before_start = self.start_at.map(|time| time.nanos().saturating_sub(1));
        // Until something is known, the variable's initial value can change with it.
        if !self.state.finished && self.state.known.iter().all(|&known| known == before_start) {
            self.reset();
        }
        Ok(())
    }

    /// The variables, with their present values.
    pub fn variables(&self) -> impl Iterator<Item = (&str, f64)> {
        self.program.params.iter().map(|param| param.name.as_str()).zip(self.point.iter().copied())
    }

    /// The signals that the formula reads.
    #[inline]
    pub fn signals(&self) -> impl Iterator<Item = &str> {
        let own = self.program.signals.len() - self.followers.len();
        self.program.signals[..own].iter().map(|signal| signal.name.as_str())
    }

    /// How far the formula looks ahead: the sum of the finite upper bounds of `G`, `F` and `U` along
    /// the deepest chain.
    pub fn horizon(&self) -> Time {
        Time::from_nanos(self.program.horizon(self.program.properties[0].formula, &self.point))
    }

    /// How the formula is read.
    #[inline]
    pub fn semantics(&self) -> Semantics {
        self.semantics
    }

    /// How many samples and steps it is holding on to.
    pub fn held(&self) -> usize {
        match &self.state.evaluator {
            Evaluator::Incremental(incremental) => incremental.held(),
            Evaluator::Naive(slow) => slow.held(),
        }
    }

    #[inline(always)]
    fn verdicts(&mut self) -> Verdicts<'_> {
        match (&mut self.marks, self.state.span) {
            (Some(marks), Some((_, now))) => marks.apply(self.state.verdicts(), Time::from_nanos(now)),
            _ => self.state.verdicts(),
        }
    }

    /// It is inlined, since the caller mostly knows the name.
    #[inline(always)]
    fn find(&self, name: &str) -> Result<usize, MonitorError> {
        self.signals()
            .position(|signal| signal == name)
            .ok_or_else(|| MonitorError::UnknownSignal(name.into()))
    }

    fn update_signal(&mut self, signal: usize, sample: Sample, time: Time) -> Result<(), MonitorError> {
        if self.state.is_steady() {
            self.take(signal, sample, time, State::push_tick)?;
            self.state.tick(time.nanos());
        } else {
            self.push(signal, sample, time)?;
            self.evaluate();
        }
        Ok(())
    }

    #[inline(never)]
    fn push(&mut self, signal: usize, sample: Sample, time: Time) -> Result<(), MonitorError> {
        self.take(signal, sample, time, State::push)
    }

    /// Checks a sample, and hands it and its followers' to `push`.
    #[inline(always)]
    fn take(
        &mut self,
        signal: usize,
        sample: Sample,
        time: Time,
        push: impl Fn(&mut State, usize, Sample, i64),
    ) -> Result<(), MonitorError> {
        let name = &self.program.signals[signal].name;
        match (self.program.signals[signal].kind, sample) {
            (Kind::Any, _) | (Kind::Text, Sample::Text(_)) => {}
            (kind, Sample::Number(number)) if kind != Kind::Text || number.is_nan() => {}
            _ => return Err(MonitorError::WrongType(name.into())),
        }
        let state = &mut self.state;
        if let Some(known) = state.known[signal].filter(|&known| known >= time.nanos() && !state.finished) {
            return Err(MonitorError::Backwards {
                signal: name.into(),
                time,
                known: Time::from_nanos(known),
            });
        }
        state.include(time)?;
        push(state, signal, sample, time.nanos());
        self.marks.iter_mut().for_each(|marks| marks.add(time));
        for follower in self.followers.iter().filter(|follower| follower.leaders.contains(&signal)) {
            if state.known[follower.signal] < Some(time.nanos()) {
                push(state, follower.signal, Sample::Number(self.point[follower.param]), time.nanos());
            }
        }
        Ok(())
    }

    fn evaluate(&mut self) {
        let state = &mut self.state;
        state.releaser.out.clear();
        state.open.clear();
        if let Some((first, last)) = state.span.filter(|_| !state.finished) {
            if !state.begun {
                let init = &self.program.properties[0].settings.init;
                let mut signals = self.program.signals.iter().zip(&state.known);
                if signals.all(|(signal, known)| known.is_some() || init.contains_key(&signal.name)) {
                    state.begin(first);
                }
            }
            if state.begun {
                state.step(first, Clock { now: last - first, closed: false });
            }
        }
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let formula = &self.program.properties[0].text;
        f.debug_struct("Monitor")
            .field("formula", formula)
            .field("semantics", &self.semantics)
            .finish_non_exhaustive()
    }
}
