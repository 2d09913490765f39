//! Signals that a Python function computes.
//!
//! The engine may read a trace several times, as for a plot, and a Python function cannot be cloned
//! for each. So it is shown each message once, and later readings get what it said then.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use tracegate_traces::{Compute, Computed, Data, Heard};

/// From the message with this number on, the signal with this number has this value.
type Change = (usize, usize, f64);

/// What the function has said so far.
#[derive(Default)]
struct Tape {
    messages: usize,
    changes: Vec<Change>,
}

struct Shared {
    function: Py<PyAny>,
    entities: Vec<String>,
    is_read_again: bool,
    /// Never locked by a thread that is attached to Python.
    tape: Mutex<Tape>,
    /// What the function raised. It is not called again, and all its signals are unknown from there.
    failure: OnceLock<PyErr>,
}

/// A function that takes a list of messages, each after its entity's number, and gives the changes.
#[pyclass(frozen)]
#[derive(Clone)]
pub(crate) struct Conditions {
    shared: Arc<Shared>,
    signals: Vec<(String, Vec<String>)>,
}

#[pymethods]
impl Conditions {
    #[new]
    fn new(
        function: Py<PyAny>,
        entities: Vec<String>,
        signals: Vec<(String, Vec<String>)>,
        is_read_again: bool,
    ) -> Self {
        let (tape, failure) = Default::default();
        Self { shared: Arc::new(Shared { function, entities, is_read_again, tape, failure }), signals }
    }

    /// Ends a check that is under way on another thread, as if the function had raised `exception`.
    fn abandon(&self, exception: Bound<PyAny>) {
        self.shared.failure.get_or_init(|| PyErr::from_value(exception));
    }

    /// Raises what the function raised, if anything.
    pub(crate) fn check(&self, py: Python) -> PyResult<()> {
        self.shared.failure.get().map_or(Ok(()), |error| Err(error.clone_ref(py)))
    }
}

impl Conditions {
    pub(crate) fn computed(&self) -> Computed {
        let (shared, signals) = (self.shared.clone(), self.signals.len());
        let begin = move || -> Box<dyn Compute> {
            Box::new(Reading {
                shared: shared.clone(),
                messages: 0,
                changes: 0,
                values: vec![f64::NAN; signals],
            })
        };
        Computed {
            entities: self.shared.entities.clone(),
            signals: self.signals.clone(),
            begin: Arc::new(begin),
        }
    }
}

impl Shared {
    fn call(&self, py: Python, heard: &[Heard]) -> PyResult<Vec<Change>> {
        let pair = |heard: &Heard| {
            let entity = self.entities.iter().position(|name| **name == *heard.entity);
            Ok((entity, heard.message.as_ref().map(|message| object(py, message)).transpose()?))
        };
        self.function.call1(py, (heard.iter().map(pair).collect::<PyResult<Vec<_>>>()?,))?.extract(py)
    }
}

/// A place on the tape.
struct Reading {
    shared: Arc<Shared>,
    messages: usize,
    changes: usize,
    values: Vec<f64>,
}

impl Compute for Reading {
    fn compute(&mut self, heard: &[Heard], values: &mut Vec<f64>) {
        let shared = &*self.shared;
        let tape = &mut *shared.tape.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(new @ [_, ..]) = heard.get(tape.messages - self.messages..) {
            let changes = Python::try_attach(|py| match shared.failure.get() {
                Some(_) => None,
                None => shared.call(py, new).map_err(|error| shared.failure.set(error)).ok(),
            });
            let unknown = || Vec::from_iter((0..self.values.len()).map(|signal| (0, signal, f64::NAN)));
            let changes = changes.flatten().unwrap_or_else(unknown).into_iter();
            tape.changes
                .extend(changes.map(|(message, signal, value)| (tape.messages + message, signal, value)));
            tape.messages += new.len();
        }
        for _ in heard {
            while let Some(&(_, signal, value)) =
                tape.changes.get(self.changes).filter(|it| it.0 == self.messages)
            {
                self.values[signal] = value;
                self.changes += 1;
            }
            values.extend(&self.values);
            self.messages += 1;
        }
        if !shared.is_read_again {
            tape.changes.clear();
            self.changes = 0;
        }
    }
}

/// As `json.loads` would give it, with `...` for a field that a table has as unknown.
fn object<'py>(py: Python<'py>, data: &Data) -> PyResult<Bound<'py, PyAny>> {
    match data {
        Data::Null => py.None().into_bound_py_any(py),
        Data::Boolean(truth) => truth.into_bound_py_any(py),
        Data::Integer(whole) => match i64::try_from(*whole) {
            Ok(small) => small.into_bound_py_any(py),
            Err(_) => whole.into_bound_py_any(py),
        },
        Data::Number(number) => number.into_bound_py_any(py),
        Data::Text(text) => (&**text).into_bound_py_any(py),
        Data::List(elements) => {
            let elements =
                elements.iter().map(|element| object(py, element)).collect::<PyResult<Vec<_>>>()?;
            Ok(PyList::new(py, elements)?.into_any())
        }
        Data::Object(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| dict.set_item(&**name, object(py, value)?))?;
            Ok(dict.into_any())
        }
        _ => py.Ellipsis().into_bound_py_any(py),
    }
}
