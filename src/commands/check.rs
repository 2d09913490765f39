//! Judges recorded traces.

use std::sync::Arc;

use crate::commands::keep::add_kept;
use crate::commands::nearest::add_nearest;
use crate::commands::watch::standing;
use crate::error::{Error, Refusal, Result};
use crate::plan::{Points, Purpose};
use crate::program::Program;
use crate::report::Origin;
use crate::runtime::Job;
use crate::{Input, Options, Report, Run, Spec};

/// Judges every property and scenario of `spec` on every trace in `inputs`.
///
/// An input that cannot be read does not stop the others: see [`Report::errors`]. If there is no
/// input, the spec's `[trace] merge` is judged.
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
    let inputs = &arranged(spec, inputs, options)?;
    let mut report = check_program(&runnable(spec)?, spec, inputs, options)?;
    if report.runs.is_empty() && report.errors.len() == 1 {
        return Err(report.errors.remove(0));
    }
    add_kept(&mut report, &options.keep)?;
    add_nearest(&mut report, options)?;
    Ok(report)
}

/// The inputs as the reading options would have them, of which there is at least one.
pub(crate) fn arranged(spec: &Spec, inputs: &[Input], options: &Options) -> Result<Vec<Input>> {
    let (mut inputs, merge) = (inputs.to_vec(), spec.merge()?);
    if inputs.is_empty() && merge.is_empty() {
        return Err(Error::refused(Refusal::NoTraces, "check; name a file or a directory that has one"));
    } else if inputs.is_empty() {
        inputs = Input::merged_runs(merge)?;
    } else if !merge.is_empty() && !inputs.iter().any(Input::is_merge) {
        inputs[0].warn("the spec's `merge` was not judged; give no input to judge it".into());
    }
    Ok(Input::arrange(inputs, &options.reading_for(spec)?))
}

pub(crate) fn check_program(
    program: &Arc<Program>,
    spec: &Spec,
    inputs: &[Input],
    options: &Options,
) -> Result<Report> {
    let (point, reading, mut report) = (program.point(), options.reading_for(spec)?, Report::new(program));
    let points = Arc::new(Points::single(&point));
    let is_shared = options.cluster.is_some() || options.shard.is_some();
    let is_standing = |&at: &usize| !is_shared && standing::is_resumable(&inputs[at], &reading);
    let (resumable, others): (Vec<_>, Vec<_>) = (0..inputs.len()).partition(is_standing);
    let plain = Vec::from_iter(others.iter().map(|&at| inputs[at].clone()));
    let paths = Input::relative_names(inputs);
    let fail = |report: &mut Report, input: usize, error| {
        report.errors.push(error);
        report.unread.push((inputs[input].name(), paths[input].clone()));
    };
    if !plain.is_empty() {
        Job::new(program, points, Purpose::Report, &plain, &reading, options).run(|(input, judged)| {
            let input = others[input];
            match judged {
                Ok(judged) => report.runs.push(Run::new(program, inputs[input].name(), input, judged)),
                Err(error) => fail(&mut report, input, error),
            }
            Ok(())
        })?;
    }
    for input in resumable {
        match standing::check(program, (&inputs[input], input), &reading, options) {
            Ok(runs) => report.runs.extend(runs),
            Err(error @ (Error::Interrupted | Error::Fault(_))) => return Err(error),
            Err(error) => fail(&mut report, input, error),
        }
    }
    report.runs.sort_by_key(|run| run.source.0);
    add_absent(&mut report, inputs, &spec.live()?.expect, is_shared);
    report.runs.iter_mut().for_each(|run| run.path.clone_from(&paths[run.source.0]));
    Ok(Report { origin: Origin { inputs: inputs.to_vec(), reading }, ..report })
}

/// Gives each input a run for each expected id that it lacks.
fn add_absent(report: &mut Report, inputs: &[Input], expected: &[String], is_shared: bool) {
    if expected.is_empty() {
        return;
    }
    // Otherwise an input with no run may be one that was not read.
    let were_all_read = report.errors.is_empty() && !is_shared;
    let mut judged = std::mem::take(&mut report.runs).into_iter().peekable();
    for (at, input) in inputs.iter().enumerate() {
        let mut runs = Vec::from_iter(std::iter::from_fn(|| judged.next_if(|run| run.source.0 == at)));
        if were_all_read || !runs.is_empty() {
            Run::add_absent(&mut runs, &report.program, (&input.name(), at), expected);
        }
        report.runs.append(&mut runs);
    }
}

/// The operators of a job, and how it would divide the work on `inputs`, of which there may be none.
pub(crate) fn explain(
    spec: &Spec,
    (program, points, purpose): (&Arc<Program>, Arc<Points>, Purpose),
    inputs: Vec<Input>,
    options: &Options,
) -> Result<String> {
    let reading = options.reading_for(spec)?;
    let inputs = if inputs.is_empty() { inputs } else { Input::arrange(inputs, &reading) };
    Ok(Job::new(program, points, purpose, &inputs, &reading, options).explain())
}

/// The program of a spec that has something to check, at a point that has a meaning.
pub(crate) fn runnable(spec: &Spec) -> Result<Arc<Program>> {
    let program = spec.compile()?;
    program.validate(&program.point()).map_err(Error::Invalid)?;
    Ok(Arc::new(program))
}
