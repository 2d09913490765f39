//! What a monitor's call gives, in mstlo's shapes.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tracegate::{Answer, Semantics, Step, Truth, Verdicts};

/// A signal, a value and a time.
pub(crate) type Given = (Py<PyString>, f64, f64);

/// The verdicts that one call has added or, in RoSI, refined.
#[pyclass(frozen, module = "tracegate")]
pub(crate) struct MonitorOutput {
    input: Option<Given>,
    /// The first is apart, because most calls give exactly one.
    steps: (Option<Step>, Vec<Step>),
    is_interval: bool,
}

impl MonitorOutput {
    #[inline]
    pub(crate) fn new(input: Option<Given>, verdicts: Verdicts, semantics: Semantics) -> Self {
        let is_interval = semantics == Semantics::Rosi;
        let mut steps = verdicts.settled.iter().chain(if is_interval { verdicts.open } else { &[] }).copied();
        Self { input, steps: (steps.next(), steps.collect()), is_interval }
    }

    fn value(&self, py: Python, answer: Answer) -> PyResult<Py<PyAny>> {
        match answer {
            Answer::Truth(truth) => (truth != Truth::Unknown).then_some(truth == Truth::True).into_py_any(py),
            Answer::Robustness(it) if self.is_interval => (it.lower, it.upper).into_py_any(py),
            Answer::Robustness(it) => it.exact().unwrap_or(f64::NAN).into_py_any(py),
        }
    }
}

#[pymethods]
impl MonitorOutput {
    /// Each time, with the formula's value from then on.
    fn verdicts(&self, py: Python) -> PyResult<Vec<(f64, Py<PyAny>)>> {
        let steps = self.steps.0.iter().chain(&self.steps.1);
        steps.map(|step| Ok((step.time.seconds(), self.value(py, step.answer)?))).collect()
    }

    fn finalize(&self, py: Python) -> PyResult<Vec<(f64, Py<PyAny>)>> {
        self.verdicts(py)
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let sample = |prefix: &str| {
            let dict = PyDict::new(py);
            dict.set_item(format!("{prefix}_signal"), self.input_signal())?;
            dict.set_item(format!("{prefix}_timestamp"), self.input_timestamp())?;
            dict.set_item(format!("{prefix}_value"), self.input_value()).map(|()| dict)
        };
        let output = |(time, value)| {
            let dict = PyDict::new(py);
            dict.set_item("timestamp", time)?;
            dict.set_item("value", value).map(|()| dict)
        };
        let (all, evaluation) = (sample("input")?, sample("sync_step")?);
        evaluation
            .set_item("outputs", self.verdicts(py)?.into_iter().map(output).collect::<PyResult<Vec<_>>>()?)?;
        all.set_item("evaluations", [evaluation]).map(|()| all)
    }

    #[getter]
    fn input_signal(&self) -> Option<&Py<PyString>> {
        self.input.as_ref().map(|input| &input.0)
    }

    #[getter]
    fn input_value(&self) -> Option<f64> {
        self.input.as_ref().map(|input| input.1)
    }

    #[getter]
    fn input_timestamp(&self) -> Option<f64> {
        self.input.as_ref().map(|input| input.2)
    }

    fn total_outputs(&self) -> usize {
        usize::from(self.steps.0.is_some()) + self.steps.1.len()
    }

    fn total_raw_outputs(&self) -> usize {
        self.total_outputs()
    }

    fn has_verdicts(&self) -> bool {
        self.steps.0.is_some()
    }

    fn has_outputs(&self) -> bool {
        self.has_verdicts()
    }

    fn is_empty(&self) -> bool {
        !self.has_verdicts()
    }

    fn is_pending(&self) -> bool {
        !self.has_verdicts()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let lines: Vec<_> =
            self.verdicts(py)?.iter().map(|(time, value)| format!("t={time}s: {value}")).collect();
        Ok(if lines.is_empty() { "no verdicts yet".into() } else { lines.join("\n") })
    }
}
