//! `check`, `eval`, `sweep` and `mine`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use tracegate::cli::Keywords;
use tracegate::live::WatchOptions;
use tracegate::{Combinations, Input, Options, Search, Semantics};

use crate::arrow::{self, Batches};
use crate::conditions::Conditions;
use crate::error;
use crate::watch::Watch;

#[pyclass(frozen)]
pub(crate) struct Spec(tracegate::Spec);

#[pymethods]
impl Spec {
    #[staticmethod]
    fn from_file(path: PathBuf) -> PyResult<Self> {
        tracegate::Spec::from_file(path).map(Self).map_err(error)
    }

    #[staticmethod]
    fn from_toml(text: &str) -> PyResult<Self> {
        tracegate::Spec::from_toml(text).map(Self).map_err(error)
    }

    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        tracegate::Spec::from_json(text).map(Self).map_err(error)
    }

    #[staticmethod]
    fn from_formula(text: &str) -> Self {
        Self(tracegate::Spec::from_formula(text))
    }

    fn with_conditions(&self, conditions: &Conditions) -> Self {
        Self(self.0.clone().with_computation(conditions.computed()))
    }

    /// Its warnings.
    fn check(&self) -> PyResult<Vec<String>> {
        self.0.check().map_err(error)
    }
}

/// Runs `job` without the GIL, until it ends or a signal's handler raises.
fn detached<T: Send>(
    py: Python,
    options: &Options,
    job: impl FnOnce(&Options) -> Result<T, tracegate::Error> + Send,
) -> PyResult<T> {
    detached_with(py, options, None, job)
}

/// The same, but it also ends if `conditions` raise.
fn detached_with<T: Send>(
    py: Python,
    options: &Options,
    conditions: Option<Conditions>,
    job: impl FnOnce(&Options) -> Result<T, tracegate::Error> + Send,
) -> PyResult<T> {
    let check = move |py: Python| conditions.iter().try_for_each(|it| it.check(py)).and(py.check_signals());
    let (raised, mut options) = (Arc::new(Mutex::new(None)), options.clone());
    let kept = raised.clone();
    options.progress = Some(Arc::new(move |_| match Python::attach(&check) {
        Ok(()) => ControlFlow::Continue(()),
        Err(exception) => {
            let _ = kept.lock().map(|mut kept| *kept = Some(exception));
            ControlFlow::Break(())
        }
    }));
    let result = py.detach(|| job(&options));
    raised.lock().ok().and_then(|mut raised| raised.take()).map_or_else(|| result.map_err(error), Err)
}

/// A spec, flags and traces.
#[pyclass(frozen)]
pub(crate) struct Job {
    spec: tracegate::Spec,
    inputs: Vec<Input>,
    options: Options,
    semantics: Semantics,
}

/// A file, a directory or a table.
fn inputs(name: &str, trace: &Bound<PyAny>) -> PyResult<Vec<Input>> {
    match trace.hasattr("__arrow_c_stream__")? {
        true => Ok(vec![arrow::input(name, trace)?]),
        false => tracegate::expand(&[trace.extract()?]).map_err(error),
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(spec: &Spec, traces: Vec<(String, Bound<PyAny>)>, flags: Vec<String>) -> PyResult<Self> {
        let keywords = Keywords::new(flags).map_err(error)?;
        let (spec, options) = (keywords.apply(spec.0.clone()), keywords.options());
        let mut named = Vec::new();
        for (name, trace) in traces {
            named.extend(inputs(&name, &trace)?);
        }
        let all = keywords.inputs(&spec, named).map_err(error)?;
        Ok(Self { spec, inputs: all, options, semantics: keywords.semantics })
    }

    /// How many inputs it has.
    fn __len__(&self) -> usize {
        self.inputs.len()
    }

    #[pyo3(signature = (conditions = None))]
    fn check(&self, py: Python, conditions: Option<&Conditions>) -> PyResult<Report> {
        let check = |options: &Options| tracegate::check(&self.spec, &self.inputs, options);
        let report = detached_with(py, &self.options, conditions.cloned(), check)?;
        Ok(Report(report, self.options.clone()))
    }

    /// The table, and the warnings.
    fn eval(&self, py: Python) -> PyResult<(Batches, Vec<String>)> {
        let [input] = &self.inputs[..] else {
            return Err(error(format!("eval follows one trace, and was given {}", self.inputs.len())));
        };
        detached(py, &self.options, |options| {
            let (batches, warnings) = tracegate::eval_batches(&self.spec, input, self.semantics, options)?;
            Ok((Batches(batches), warnings))
        })
    }

    fn sweep(
        &self,
        py: Python,
        values: Vec<(String, String)>,
        table: Option<Bound<PyAny>>,
    ) -> PyResult<Sweep> {
        let table = table.map(|table| inputs("params_from", &table)).transpose()?.into_iter().flatten();
        let combinations = table.fold(Combinations::new(), Combinations::with_table);
        let combinations = values.iter().fold(combinations, |all, (name, values)| all.with(name, values));
        detached(py, &self.options, |options| {
            tracegate::sweep(&self.spec, &combinations, &self.inputs, options)
        })
        .map(Sweep)
    }

    /// As JSON.
    fn mine(
        &self,
        py: Python,
        param: &str,
        range: (f64, f64),
        property: Option<String>,
        tolerance: Option<f64>,
    ) -> PyResult<String> {
        let mut search = Search::new(param, range.0, range.1);
        (search.property, search.tolerance) = (property, tolerance);
        detached(py, &self.options, |options| tracegate::mine(&self.spec, &search, &self.inputs, options))
            .map(|it| it.to_json())
    }

    fn watch(
        &self,
        py: Python,
        record: Option<PathBuf>,
        duration: Option<&str>,
        fail_fast: bool,
    ) -> PyResult<Watch> {
        let mut options = WatchOptions::default();
        options.duration = duration.map(tracegate::parse_duration).transpose().map_err(error)?;
        (options.record, options.fail_fast) = (record, fail_fast);
        (options.workers, options.batch_size) = (self.options.workers, self.options.batch_size);
        py.detach(|| tracegate::live::watch(&self.spec, &options)).map(Watch::new).map_err(error)
    }
}

#[pyclass(frozen)]
pub(crate) struct Report(pub(crate) tracegate::Report, pub(crate) Options);

#[pymethods]
impl Report {
    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn rows(&self) -> Batches {
        Batches(vec![self.0.to_table()])
    }

    fn to_html(&self, py: Python) -> PyResult<String> {
        detached(py, &self.1, |options| self.0.to_html(options))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

#[pyclass(frozen)]
pub(crate) struct Sweep(tracegate::Sweep);

#[pymethods]
impl Sweep {
    fn rows(&self) -> Batches {
        Batches(self.0.rows.clone())
    }

    /// The errors, and then the warnings.
    fn complaints(&self) -> Vec<String> {
        self.0.errors.iter().map(ToString::to_string).chain(self.0.warnings.iter().cloned()).collect()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn to_html(&self) -> String {
        self.0.to_html()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
