//! `tracegate._native`, which converts between Python's types and the library's.

mod arrow;
mod conditions;
mod formula;
mod jobs;
mod monitor;
mod output;
mod variables;
mod watch;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tracegate::Time;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(tracegate, Error, PyValueError, "Why something could not be run.");

fn error(error: impl ToString) -> PyErr {
    let text = error.to_string();
    Error::new_err(text.strip_prefix("error: ").unwrap_or(&text).to_owned())
}

/// A float is read as its shortest decimal, as in a table.
#[inline(always)]
fn time(seconds: f64) -> PyResult<Time> {
    let nanos = tracegate_traces::float_nanos(seconds, 1_000_000_000);
    nanos.map(Time::from_nanos).ok_or_else(|| error(format!("{seconds} is not a time in seconds")))
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        Error,
        conditions::Conditions,
        formula::{Formula, parse_formula},
        jobs::{Job, Report, Spec, Sweep},
        monitor::Monitor,
        output::MonitorOutput,
        variables::Variables,
        watch::Watch,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| tracegate::cli::run(arguments))
    }
}
