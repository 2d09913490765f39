//! What a monitor's call gives, in mstlo's shapes.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tracegate::{Answer, Semantics, Step, Truth, Verdicts};

/// The verdicts that one call has added or, in RoSI, refined.
#[pyclass(module = "tracegate")]
#[derive(Default)]
pub(crate) struct MonitorOutput {
    /// A signal, a value and a time.
    input: Option<(Py<PyString>, f64, f64)>,
    steps: Vec<Step>,
    is_interval: bool,
}

/// A monitor's latest outputs. One that the caller has let go of is filled again, which is much
/// quicker than making an object. There are two, as a loop's variable keeps one during the next call.
#[derive(Default)]
pub(crate) struct Outputs([Option<Py<MonitorOutput>>; 2]);

impl Outputs {
    /// One that nobody else has.
    #[inline]
    pub(crate) fn spare<'a, 'py>(&'a mut self, py: Python<'py>) -> PyResult<&'a Bound<'py, MonitorOutput>> {
        // SAFETY: the object is alive, and the thread is attached.
        let is_spare = |output: &Py<_>| unsafe { pyo3::ffi::Py_REFCNT(output.as_ptr()) } == 1;
        if !self.0[0].as_ref().is_some_and(is_spare) {
            self.0.swap(0, 1);
            self.0[0].take_if(|output| !is_spare(output));
        }
        match &mut self.0[0] {
            Some(output) => Ok(output.bind(py)),
            none => Ok(none.insert(Py::new(py, MonitorOutput::default())?).bind(py)),
        }
    }
}

impl MonitorOutput {
    #[inline(always)]
    pub(crate) fn set_input(&mut self, signal: &Bound<PyString>, value: f64, time: f64) {
        match &mut self.input {
            Some(input) if input.0.is(signal) => (input.1, input.2) = (value, time),
            input => *input = Some((signal.clone().unbind(), value, time)),
        }
    }

    #[inline(always)]
    pub(crate) fn set_verdicts(&mut self, verdicts: Verdicts, semantics: Semantics) {
        self.is_interval = semantics == Semantics::Rosi;
        self.steps.clear();
        let open = if self.is_interval { verdicts.open } else { &[] };
        match (verdicts.settled, open) {
            // Most calls give one, and a list of outputs should not hold room for more.
            ([step], []) => {
                self.steps.reserve_exact(1);
                self.steps.push(*step);
            }
            (settled, open) => self.steps.extend(settled.iter().chain(open)),
        }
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
        self.steps.iter().map(|step| Ok((step.time.seconds(), self.value(py, step.answer)?))).collect()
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
        self.steps.len()
    }

    fn total_raw_outputs(&self) -> usize {
        self.total_outputs()
    }

    fn has_verdicts(&self) -> bool {
        !self.steps.is_empty()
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
