//! A live run.

use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use pyo3::prelude::*;
use tracegate::live::{self, Stopper};

use crate::error;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

#[pyclass(frozen)]
pub(crate) struct Watch {
    run: Mutex<live::Watch>,
    stopper: Stopper,
}

impl Watch {
    pub(crate) fn new(run: live::Watch) -> Self {
        Self { stopper: run.stopper(), run: Mutex::new(run) }
    }
}

#[pymethods]
impl Watch {
    /// The next event as JSON, or `None` after the last.
    fn next(&self, py: Python) -> PyResult<Option<String>> {
        loop {
            match py.detach(|| self.run.lock().unwrap_or_else(PoisonError::into_inner).poll(PATIENCE)) {
                Poll::Ready(event) => {
                    return event.map(|event| event.map(|it| it.to_json()).map_err(error)).transpose();
                }
                Poll::Pending => py.check_signals()?,
            }
        }
    }

    fn stop(&self) {
        self.stopper.stop();
    }
}
