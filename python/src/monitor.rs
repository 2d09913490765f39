//! The library's monitor, with mstlo's arguments and defaults.

use std::collections::{BTreeMap, HashSet};
use std::ffi::CStr;

use pyo3::exceptions::PyDeprecationWarning;
use pyo3::prelude::*;
use pyo3::types::PyString;
use tracegate::{Algorithm, Interpolation, MonitorError, Semantics, Time};

use crate::formula::Formula;
use crate::output::{MonitorOutput, Outputs};
use crate::variables::Variables;
use crate::{error, time};

const SEMANTICS: &[(&str, Semantics)] = &[
    ("DelayedQuantitative", Semantics::DelayedQuantitative),
    ("DelayedQualitative", Semantics::DelayedQualitative),
    ("EagerQualitative", Semantics::EagerQualitative),
    ("Rosi", Semantics::Rosi),
];
const ALGORITHMS: &[(&str, Algorithm)] =
    &[("Incremental", Algorithm::Incremental), ("Naive", Algorithm::Naive)];
const INTERPOLATIONS: &[(&str, Interpolation)] =
    &[("ZeroOrderHold", Interpolation::Hold), ("Linear", Interpolation::Linear)];

fn choice<T: Copy>(choices: &[(&'static str, T)], word: &str) -> PyResult<(&'static str, T)> {
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    choices
        .iter()
        .copied()
        .find(|(name, _)| *name == word)
        .ok_or_else(|| error(format!("`{word}` is not one of {}", names())))
}

fn deprecated(py: Python, message: &CStr) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyDeprecationWarning>(), message, 1)
}

/// Follows one formula, a sample at a time.
#[pyclass(module = "tracegate")]
pub(crate) struct Monitor {
    inner: tracegate::Monitor,
    variables: Py<Variables>,
    /// The formula's variables, each with the value that the monitor has.
    params: Vec<(String, Option<f64>)>,
    outputs: Outputs,
    text: String,
    /// The names of the semantics, the algorithm and the interpolation.
    words: [&'static str; 3],
}

impl Monitor {
    #[inline(always)]
    fn follow_variables(&mut self, py: Python) -> PyResult<()> {
        for (name, known) in &mut self.params {
            let value = self.variables.try_borrow(py)?.0.get(name).copied();
            let value = value
                .ok_or_else(|| error(format!("the variable `{name}` has no value; set it in `variables`")))?;
            if *known != Some(value) {
                self.inner.set_variable(name, value).map_err(error)?;
                *known = Some(value);
            }
        }
        Ok(())
    }

    fn reads(&self, signal: &str) -> bool {
        self.inner.signals().any(|name| name == signal)
    }
}

#[pymethods]
impl Monitor {
    #[new]
    #[pyo3(signature = (
        formula, semantics = "DelayedQuantitative", algorithm = "Incremental", synchronization = None,
        signal_interpolation = None, variables = None, init_signals = None,
    ))]
    fn new(
        formula: &Bound<Formula>,
        semantics: &str,
        algorithm: &str,
        synchronization: Option<&str>,
        signal_interpolation: Option<&str>,
        variables: Option<Py<Variables>>,
        init_signals: Option<BTreeMap<String, f64>>,
    ) -> PyResult<Self> {
        let (py, formula) = (formula.py(), &formula.get().0);
        if synchronization.is_some() {
            deprecated(py, c"synchronization is deprecated; pass signal_interpolation instead")?;
        }
        let interpolation = signal_interpolation.or(synchronization.filter(|&word| word != "None"));
        let interpolation = choice(INTERPOLATIONS, interpolation.unwrap_or("ZeroOrderHold"))?;
        let (semantics, algorithm) = (choice(SEMANTICS, semantics)?, choice(ALGORITHMS, algorithm)?);
        let builder = tracegate::Monitor::builder(formula).at_each_sample();
        let mut builder =
            builder.semantics(semantics.1).algorithm(algorithm.1).interpolation(interpolation.1);

        let (variables, signals) =
            (variables.map_or_else(|| Py::new(py, Variables::default()), Ok)?, formula.signals());
        let values = variables.try_borrow(py)?.0.clone();
        if let Some(name) =
            signals.iter().find(|&name| values.contains_key(name) && !formula.params().contains(name))
        {
            return Err(error(format!(
                "`{name}` is a signal in this formula; write `${name}` for the variable"
            )));
        }
        let params: Vec<_> =
            formula.params().into_iter().map(|name| (name.clone(), values.get(&name).copied())).collect();
        builder = params
            .iter()
            .fold(builder, |builder, (name, value)| builder.variable(name, value.unwrap_or(0.0)));
        if signals.len() > 1 {
            let init = |name| init_signals.as_ref().and_then(|all| all.get(name)).copied().unwrap_or(0.0);
            builder = signals
                .iter()
                .fold(builder.start_at(Time::ZERO), |builder, name| builder.init(name, init(name)));
        }
        let words = [semantics.0, algorithm.0, interpolation.0];
        Ok(Self {
            inner: builder.build().map_err(error)?,
            variables,
            params,
            outputs: Outputs::default(),
            text: formula.to_string(),
            words,
        })
    }

    /// Takes a sample. One of a signal that the formula does not read is ignored.
    fn update<'py>(
        &mut self,
        signal: &Bound<'py, PyString>,
        value: f64,
        timestamp: f64,
    ) -> PyResult<Bound<'py, MonitorOutput>> {
        let py = signal.py();
        self.follow_variables(py)?;
        let (name, time, semantics) = (signal.to_str()?, time(timestamp)?, self.inner.semantics());
        let verdicts = match self.inner.update(name, value, time) {
            Err(MonitorError::UnknownSignal(_)) => match self.inner.signals().count() {
                0 => self.inner.advance_to(time),
                _ => self.inner.update_batch::<f64>([]),
            },
            result => result,
        };
        let (verdicts, output) = (verdicts.map_err(error)?, self.outputs.spare(py)?);
        let mut filled = output.try_borrow_mut()?;
        filled.set_input(signal, value, timestamp);
        filled.set_verdicts(verdicts, semantics);
        Ok(output.clone())
    }

    /// Takes `{signal: [(value, timestamp), ...]}`, in order of time.
    fn update_batch(
        &mut self,
        py: Python,
        steps: BTreeMap<String, Vec<(f64, f64)>>,
    ) -> PyResult<MonitorOutput> {
        self.follow_variables(py)?;
        let mut samples = Vec::new();
        for (name, pairs) in steps.iter().filter(|(name, _)| self.reads(name)) {
            pairs
                .iter()
                .try_for_each(|&(value, at)| time(at).map(|at| samples.push((name.as_str(), value, at))))?;
        }
        samples.sort_by_key(|&(.., time)| time);
        let mut output = MonitorOutput::default();
        if let Some(&(name, value, time)) = samples.last() {
            output.set_input(&PyString::new(py, name), value, time.seconds());
        }
        let (semantics, inner) = (self.inner.semantics(), &mut self.inner);
        output.set_verdicts(py.detach(|| inner.update_batch(samples)).map_err(error)?, semantics);
        Ok(output)
    }

    /// Forgets the samples. Variables keep their values.
    fn reset(&mut self) {
        self.inner.reset();
    }

    fn get_signal_identifiers(&self) -> HashSet<&str> {
        self.inner.signals().collect()
    }

    fn get_variables(&self) -> &Py<Variables> {
        &self.variables
    }

    fn get_specification(&self) -> &str {
        &self.text
    }

    fn get_semantics(&self) -> &str {
        self.words[0]
    }

    fn get_algorithm(&self) -> &str {
        self.words[1]
    }

    fn get_signal_interpolation(&self) -> &str {
        self.words[2]
    }

    fn get_synchronization_strategy(&self, py: Python) -> PyResult<&str> {
        deprecated(
            py,
            c"get_synchronization_strategy() is deprecated; call get_signal_interpolation() instead",
        )?;
        Ok(self.words[2])
    }

    /// How far the formula looks ahead, in seconds.
    fn get_temporal_depth(&self) -> f64 {
        self.inner.horizon().seconds()
    }

    fn __repr__(&self) -> String {
        format!("Monitor({}, {})", self.text, self.words.join(", "))
    }
}
