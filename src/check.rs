//! Judges recorded traces.

use std::sync::Arc;

use crate::engine::Job;
use crate::error::{Error, Result};
use crate::explain::add_nearest;
use crate::plan::{Points, Purpose};
use crate::program::Program;
use crate::report::Origin;
use crate::{Input, Options, Report, Run, Spec};

/// Judges every property and scenario of `spec` on every trace in `inputs`.
///
/// An input that cannot be read does not stop the others: see [`Report::errors`].
///
/// ```
/// use tracegate::{Input, Options, Spec, Verdict};
///
/// let log = tempfile::NamedTempFile::new()?;
/// std::fs::write(&log, "time,speed\n0,1.0\n1,1.75\n2,0.5\n")?;
///
/// let spec = Spec::from_formula("G(speed <= 1.5)");
/// let report = tracegate::check(&spec, &[Input::file(log.path())], &Options::default())?;
/// assert_eq!(report.verdict(), Verdict::Violated);
/// assert_eq!(report.runs[0].properties[0].robustness.unwrap().upper, -0.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the spec is wrong, there is nothing to check, or no input can be read.
pub fn check(spec: &Spec, inputs: &[Input], options: &Options) -> Result<Report> {
    require_some(inputs)?;
    let mut report = check_program(&runnable(spec)?, spec, inputs, options)?;
    if report.runs.is_empty() && report.errors.len() == 1 {
        return Err(report.errors.remove(0));
    }
    add_nearest(&mut report, options)?;
    Ok(report)
}

pub(crate) fn require_some(inputs: &[Input]) -> Result<()> {
    match inputs {
        [] => {
            Err(Error::Invalid("there is no trace to check; name a file or a directory that has one".into()))
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_program(
    program: &Arc<Program>,
    spec: &Spec,
    inputs: &[Input],
    options: &Options,
) -> Result<Report> {
    let (point, reading, mut report) = (program.point(), options.reading_for(spec)?, Report::new(program));
    let points = Arc::new(Points::single(&point));
    Job::new(program, points, Purpose::Report, inputs, &reading, options).run(|(input, judged)| {
        match judged {
            Ok(judged) => report.runs.push(Run::new(program, inputs[input].name(), input, judged)),
            Err(error) => report.errors.push(error),
        }
        Ok(())
    })?;
    Ok(Report { origin: Origin { inputs: inputs.to_vec(), reading }, ..report })
}

/// The program of a spec that has something to check, at a point that has a meaning.
pub(crate) fn runnable(spec: &Spec) -> Result<Arc<Program>> {
    let program = spec.compile()?;
    program.validate(&program.point()).map_err(Error::Invalid)?;
    Ok(Arc::new(program))
}
