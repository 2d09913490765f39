//! A formula's value over a recorded trace.

mod columns;

use std::sync::Arc;

use arrow_array::RecordBatch;
pub(crate) use columns::Columns;
use tracegate_language::quoted;
use tracegate_operators::Time;
use tracegate_operators::kernels::NEVER;
use tracegate_traces::{Aside, Event, Keys, Reader};

use crate::error::{Error, Result};
use crate::program::{Program, Property};
use crate::reference::naive;
use crate::runtime::release::{Outlet, Releaser};
use crate::runtime::{self, SEVERAL_TRACES};
use crate::{Algorithm, Input, Options, ReadOptions, Semantics, Spec, Step};

/// A formula's value over time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// How the formula was read.
    pub semantics: Semantics,
    /// A step at the formula's start, at each change, and at the last instant that has a verdict.
    pub steps: Vec<Step>,
    /// What there is to say about the trace, a sentence each.
    pub warnings: Vec<String>,
}

impl Series {
    /// The steps as a table: `time` in seconds, then `value` (null where unknown) or `lower` and
    /// `upper`, then the exact `time_ns`.
    pub fn to_batch(&self) -> RecordBatch {
        let mut columns = Columns::new(self.semantics);
        self.steps.iter().for_each(|&step| columns.add(step));
        columns.take()
    }
}

/// The value over time of the one property of `spec`, on the one trace in `input`, or on the one
/// that [`Options::key`] names.
///
/// The property may be a number, such as `rms(past(x, 2s))`, whose value is then given as a
/// robustness is. A name alone is a formula, unless it comes from [`Spec::with_number`].
///
/// ```
/// use tracegate::{Answer, Input, Options, Semantics, Spec, Truth};
///
/// let log = tempfile::NamedTempFile::new()?;
/// std::fs::write(&log, "time,x\n0,1\n5,-1\n10,-1\n")?;
///
/// let (spec, input) = (Spec::from_formula("F[0,2](x < 0)"), Input::file(log.path()));
/// let series = tracegate::eval(&spec, &input, Semantics::DelayedQualitative, &Options::default())?;
/// assert_eq!(series.steps[1].time.seconds(), 3.0);
/// assert_eq!(series.steps[1].answer, Answer::Truth(Truth::True));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the spec is wrong or has several properties, or the trace cannot be read.
pub fn eval(spec: &Spec, input: &Input, semantics: Semantics, options: &Options) -> Result<Series> {
    let mut steps = Vec::new();
    let warnings = stream(spec, input, semantics, options, Vec::new(), &mut |more| {
        steps.append(more);
        Ok(())
    })?;
    Ok(Series { semantics, steps, warnings })
}

/// As [`eval`], but gives the batches of [`Series::to_batch`]'s table, and the warnings.
#[doc(hidden)]
pub fn eval_batches(
    spec: &Spec,
    input: &Input,
    semantics: Semantics,
    options: &Options,
) -> Result<(Vec<RecordBatch>, Vec<String>)> {
    let mut batches = Vec::new();
    let warnings = stream(spec, input, semantics, options, Columns::new(semantics), &mut |columns| {
        batches.extend(Some(columns.take()).filter(|batch| batches.is_empty() || batch.num_rows() > 0));
        Ok(())
    })?;
    Ok((batches, warnings))
}

/// As [`eval`], but has `sink` empty `out` as steps come into it, and returns the warnings.
pub(crate) fn stream<O: Outlet>(
    spec: &Spec,
    input: &Input,
    semantics: Semantics,
    options: &Options,
    mut out: O,
    sink: &mut dyn FnMut(&mut O) -> Result<()>,
) -> Result<Vec<String>> {
    let (program, reading) =
        (crate::commands::check::runnable(&spec.for_following(true))?, options.reading_for(spec)?);
    semantics.only_property(&program)?;
    if !options.cross_check {
        return follow((&program, 0), (input, &reading), semantics, options, out, sink);
    }
    let run = |algorithm| {
        eval(spec, input, semantics, &Options { algorithm, cross_check: false, ..options.clone() })
    };
    let (fast, naive) = (run(Algorithm::Incremental)?, run(Algorithm::Naive)?);
    match first_difference(&fast.steps, &naive.steps) {
        Some(difference) => Err(Error::of_difference(&input.name(), difference)),
        None => {
            fast.steps.into_iter().for_each(|step| out.add(step));
            sink(&mut out).map(|()| fast.warnings)
        }
    }
}

pub(crate) fn first_difference(a: &[Step], b: &[Step]) -> Option<(String, String)> {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    (a != b).then(|| (format!("{:?}", a.get(same)), format!("{:?}", b.get(same))))
}

/// As [`stream`], for a property by its position.
pub(crate) fn follow<O: Outlet>(
    (program, property): (&Arc<Program>, usize),
    (input, reading): (&Input, &ReadOptions),
    semantics: Semantics,
    options: &Options,
    out: O,
    sink: &mut dyn FnMut(&mut O) -> Result<()>,
) -> Result<Vec<String>> {
    let property = &program.properties[property];
    semantics.allow(&property.settings)?;
    if property.is_number && !semantics.is_quantitative() {
        return Err(Error::Invalid(format!(
            "a number has no truth for {semantics} to give; compare it with something"
        )));
    }
    let trace = options.key.as_deref().map(|key| number_of(key, program, input, reading)).transpose()?;
    let horizon = program.horizon(property.formula, &program.point());
    let mut releaser = Releaser::new(semantics, property.settings.at_end, horizon, out);

    let mut warnings = match options.algorithm {
        Algorithm::Naive => {
            let reader = tracegate_traces::open(input, reading, &runtime::request(program))?;
            naively(program, property, semantics, (&input.name(), reader, trace), &mut releaser)?
        }
        Algorithm::Incremental => runtime::follow(
            program,
            property,
            semantics.is_quantitative(),
            (input, reading, trace),
            options,
            |part| {
                releaser.release_part(semantics, part);
                sink(&mut releaser.out)
            },
        )?,
    };
    releaser.finish();
    sink(&mut releaser.out)?;
    // A series shows every instant.
    warnings.splice(..0, program.warnings.iter().filter(|it| !it.contains("at one instant only")).cloned());
    if releaser.through().is_none() {
        warnings.push(match releaser.start {
            NEVER => "there is no verdict, because a signal that the formula reads never began".into(),
            _ => format!(
                "there is no verdict, because the formula looks {} s ahead, past the end of the trace; \
                 try the semantics rosi, or --at-end hold",
                Time::from_nanos(horizon)
            ),
        });
    }
    Ok(warnings)
}

/// The number of the trace with this key, by a reading of its own.
fn number_of(key: &str, program: &Program, input: &Input, reading: &ReadOptions) -> Result<usize> {
    let (invalid, mut keys) = (|problem| Error::Invalid(format!("{}: {problem}", input.name())), Vec::new());
    if input.size().is_none() {
        return Err(invalid("can be read only once, and --key needs two readings; save it as a file".into()));
    }
    let mut request = runtime::request(program);
    request.keys = Keys::Together;
    for event in tracegate_traces::open(input, reading, &request)? {
        match event? {
            Event::End { trace, summary } if summary.key.as_deref() == Some(key) => return Ok(trace),
            Event::End { summary, .. } if keys.len() < 10 => keys.extend(summary.key.as_deref().map(quoted)),
            _ => {}
        }
    }
    Err(invalid(match keys.is_empty() {
        true => "is one trace, with no key; name the column of keys with --by".into(),
        false => format!("has no trace with the key {}; its first keys are {}", quoted(key), keys.join(", ")),
    }))
}

fn naively<O: Outlet>(
    program: &Program,
    property: &Property,
    semantics: Semantics,
    (name, reader, wanted): (&str, Reader, Option<usize>),
    releaser: &mut Releaser<O>,
) -> Result<Vec<String>> {
    let (mut trace, mut span, mut warnings) = (naive::Trace::default(), None, Vec::new());
    let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
    for event in reader {
        match event? {
            event if event.trace() != wanted.unwrap_or(0) => {
                wanted.map(drop).ok_or_else(|| invalid(SEVERAL_TRACES.into()))?
            }
            Event::Rows { batch, .. } => {
                (releaser.origin, releaser.now) =
                    *span.insert(runtime::extend(span, &batch).map_err(invalid)?);
                trace.push_batch(&batch);
            }
            Event::Aside { aside: Aside::Float32(signal), .. } => trace.note_float32(signal),
            Event::Aside { .. } => {}
            Event::End { summary, .. } => warnings = runtime::of_reading(&summary, program),
        }
    }
    trace.close();
    let series = naive::series(program, property, &program.point(), &trace);
    releaser.start = series.start.unwrap_or(NEVER);
    releaser.release(series.steps.iter().map(|step| semantics.read_naive(step)), releaser.now);
    Ok(warnings)
}
