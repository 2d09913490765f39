//! A live run.

use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use pyo3::prelude::*;
use tracegate::Options;
use tracegate::live::{self, Event, Stopper};

use crate::error;
use crate::jobs::Report;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

#[pyclass(frozen)]
pub(crate) struct Watch {
    /// Absent only while it is dropped.
    run: Mutex<Option<live::Watch>>,
    stopper: Stopper,
    report: Mutex<Option<tracegate::Report>>,
}

impl Watch {
    pub(crate) fn new(run: live::Watch) -> Self {
        Self { stopper: run.stopper(), run: Mutex::new(Some(run)), report: Mutex::default() }
    }
}

#[pymethods]
impl Watch {
    /// The next event as JSON, or `None` after the last.
    fn next(&self, py: Python) -> PyResult<Option<String>> {
        let poll = || Some(self.run.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?.poll(PATIENCE));
        let event = loop {
            match py.detach(poll) {
                Some(Poll::Ready(Some(event))) => break event.map_err(error)?,
                Some(Poll::Pending) => py.check_signals()?,
                _ => return Ok(None),
            }
        };
        let json = event.to_json();
        if let Event::Result(outcome) = event {
            *self.report.lock().unwrap_or_else(PoisonError::into_inner) = outcome.report;
        }
        Ok(Some(json))
    }

    fn stop(&self) {
        self.stopper.stop();
    }

    /// Hands over the report of a run that has ended, with its trace called `name` if that is given.
    fn take_report(&self, name: Option<&str>) -> Option<Report> {
        let mut report = self.report.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        report.runs.iter_mut().zip(name).for_each(|(run, name)| run.trace = name.into());
        Some(Report(report, Options::default()))
    }
}

/// Ending a run waits for its thread, which may be waiting to call Python.
impl Drop for Watch {
    fn drop(&mut self) {
        let run = self.run.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        Python::try_attach(|py| py.detach(|| drop(run)));
    }
}
