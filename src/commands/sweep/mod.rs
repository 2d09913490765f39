//! Every combination of parameters, on every trace.

mod combinations;
mod rows;
#[cfg(test)]
mod tests;
mod values;

pub use combinations::Combinations;
pub(crate) use combinations::{Grid, position};
pub(crate) use rows::{Batches, Csv, Row};
use tracegate_operators::{Time, Verdict};
pub(crate) use values::{decimal, number, parse as values};

use crate::error::Result;
use crate::plan::Purpose;
use crate::report::Digest;
use crate::report::summary::{self, Summary};
use crate::runtime::Job;
use crate::words::title;
use crate::{Input, Options, Spec, Sweep};

/// Judges `spec` at every combination, on every trace in `inputs`.
///
/// ```
/// use tracegate::{Combinations, Input, Options, Spec};
///
/// let log = tempfile::NamedTempFile::new()?;
/// std::fs::write(&log, "time,speed\n0,1.0\n1,1.75\n2,0.5\n")?;
///
/// let (spec, limits) = (Spec::from_formula("G(speed <= $limit)"), Combinations::new().with("limit", "1:2:0.25"));
/// let sweep = tracegate::sweep(&spec, &limits, &[Input::file(log.path())], &Options::default())?;
/// assert_eq!(sweep.rows[0].num_rows(), 5);
/// assert!(sweep.to_string().contains("2 of 5 combinations pass"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the spec or a combination is wrong, there are more than a million, or no input can be read.
pub fn sweep(spec: &Spec, combinations: &Combinations, inputs: &[Input], options: &Options) -> Result<Sweep> {
    let grid = combinations.grid(spec)?;
    let (mut batches, mut rows) = (Batches::new(&grid), Vec::new());
    let sweep = stream(spec, &grid, inputs, options, &mut |row| {
        rows.extend(batches.push(row));
        Ok(())
    })?;
    rows.push(batches.take());
    Ok(Sweep { rows, ..sweep })
}

/// As [`sweep`], but gives the rows to `sink` and keeps none.
pub(crate) fn stream(
    spec: &Spec,
    Grid { program, points, columns }: &Grid,
    inputs: &[Input],
    options: &Options,
    sink: &mut dyn FnMut(&Row) -> Result<()>,
) -> Result<Sweep> {
    let inputs = &crate::commands::check::arranged(spec, inputs, options)?;
    let (mut digest, reading) = (Digest::default(), options.reading_for(spec)?);
    let (mut traces, mut failures) = (Vec::<String>::new(), Vec::new());
    let (mut errors, mut warnings, mut current) = (Vec::new(), program.warnings.clone(), None);
    let mut doubted = std::collections::BTreeSet::new();
    let tallies = Job::new(program, points.clone(), Purpose::Verdict, inputs, &reading, options).run_scored(
        |(input, judged), board| {
            let Ok(judged) = judged.map_err(|error| errors.push(error)) else { return Ok(()) };
            if current.replace((input, judged.trace)) != Some((input, judged.trace)) {
                let (key, name) = (judged.summary.key.as_deref(), inputs[input].name());
                digest.trace(key, Time::from_nanos(judged.origin), Time::from_nanos(judged.last));
                warnings.extend(
                    judged
                        .warnings(program)
                        .iter()
                        .map(|warning| format!("{}: {warning}", title(&name, key))),
                );
                traces.push(title(&name, key));
                failures.push(0);
                doubted.clear();
            }
            for (name, doubts) in judged.doubts().filter(|(name, _)| doubted.insert((*name).to_owned())) {
                let trace = traces.last().expect("a trace has begun");
                warnings.extend(
                    doubts
                        .iter()
                        .map(|doubt| format!("{trace}: `{name}` is in doubt at some points: {doubt}")),
                );
            }
            let number = traces.len() - 1;
            for (index, found) in (judged.first_point..).zip(&judged.findings) {
                let (trace, point) = (traces[number].as_str(), points.get(index));
                digest.results(point, &found.properties, &found.scenarios);
                digest.metrics(&found.metrics);
                summary::entries((number, index), &found.properties, &found.scenarios)
                    .for_each(|it| board.insert(it));
                let properties = found.properties.iter().map(|it| {
                    (
                        &it.name,
                        it.verdict,
                        [it.robustness.map(|it| it.lower), it.robustness.map(|it| it.upper), None],
                    )
                });
                let scenarios =
                    found.scenarios.iter().map(|it| (&it.name, it.verdict, [None, None, Some(it.score)]));
                for (name, verdict, numbers) in properties.chain(scenarios) {
                    failures[number] += u64::from(verdict != Verdict::Satisfied);
                    sink(&Row {
                        trace,
                        point,
                        check: Some((name, verdict)),
                        numbers,
                        metrics: &found.metrics,
                    })?;
                }
                if found.properties.is_empty() && found.scenarios.is_empty() {
                    sink(&Row { trace, point, check: None, numbers: [None; 3], metrics: &found.metrics })?;
                }
            }
            Ok(())
        },
    )?;
    if traces.is_empty() && errors.len() == 1 {
        return Err(errors.remove(0));
    }
    let swept = points.swept();
    Ok(Sweep {
        rows: Vec::new(),
        errors,
        warnings,
        program: program.clone(),
        points: points.clone(),
        varied: columns.iter().copied().filter(|&param| swept[param]).collect(),
        summary: Summary::new(program, traces, tallies),
        failures,
        digest: digest.finish(),
    })
}
