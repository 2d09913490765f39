//! A formula's value over a recorded trace.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch};
use tracegate_operators::kernels::NEVER;
use tracegate_operators::{Robustness, Time, Truth};
use tracegate_traces::{Event, Reader};

use crate::clip::Clip;
use crate::engine::{self, Watched};
use crate::error::{Error, Result};
use crate::program::{Program, Property};
use crate::{Algorithm, Answer, Input, Options, ReadOptions, Semantics, Spec, Step, naive};

pub(crate) const SEVERAL_TRACES: &str =
    "holds several traces, and eval follows one; use check, or split the file";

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
        table(self.semantics, &self.steps)
    }
}

pub(crate) fn table(semantics: Semantics, steps: &[Step]) -> RecordBatch {
    let bounds = steps.iter().map(|step| match step.answer {
        Answer::Robustness(bounds) => bounds,
        Answer::Truth(_) => Robustness { lower: f64::NEG_INFINITY, upper: f64::INFINITY },
    });
    let truth = |step: &Step| match step.answer {
        Answer::Truth(Truth::True) => Some(true),
        Answer::Truth(Truth::False) => Some(false),
        _ => None,
    };
    let numbers = |numbers: Vec<f64>, nulls| Arc::new(Float64Array::new(numbers.into(), nulls)) as ArrayRef;
    let lower = |nulls| numbers(bounds.clone().map(|it| it.lower).collect(), nulls);
    let mut columns =
        vec![("time", numbers(steps.iter().map(|step| step.time.seconds()).collect(), None), false)];
    match semantics {
        Semantics::Rosi => {
            let upper = numbers(bounds.clone().map(|it| it.upper).collect(), None);
            columns.extend([("lower", lower(None), false), ("upper", upper, false)]);
        }
        Semantics::DelayedQuantitative => {
            let known = bounds.clone().map(|it| it.lower == it.upper);
            let nulls = (!known.clone().all(|known| known)).then(|| known.collect());
            columns.push(("value", lower(nulls), true));
        }
        _ => columns.push(("value", Arc::new(steps.iter().map(truth).collect::<BooleanArray>()), true)),
    }
    let nanos = Int64Array::from(Vec::from_iter(steps.iter().map(|step| step.time.nanos())));
    columns.push(("time_ns", Arc::new(nanos), false));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are equally long")
}

/// The value over time of the one property of `spec`, on the one trace in `input`.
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
    let warnings = stream(spec, input, semantics, options, &mut |more| {
        steps.extend_from_slice(more);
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
    let warnings = stream(spec, input, semantics, options, &mut |steps| {
        batches.extend((batches.is_empty() || !steps.is_empty()).then(|| table(semantics, steps)));
        Ok(())
    })?;
    Ok((batches, warnings))
}

/// As [`eval`], but gives `sink` the steps as they come, and returns the warnings.
pub(crate) fn stream(
    spec: &Spec,
    input: &Input,
    semantics: Semantics,
    options: &Options,
    sink: &mut dyn FnMut(&[Step]) -> Result<()>,
) -> Result<Vec<String>> {
    let (program, reading) = (crate::check::runnable(spec)?, options.reading_for(spec)?);
    program.only_property(semantics)?;
    if !options.cross_check {
        return follow((&program, 0), (input, &reading), semantics, options, sink);
    }
    let run = |algorithm| {
        eval(spec, input, semantics, &Options { algorithm, cross_check: false, ..options.clone() })
    };
    let (fast, naive) = (run(Algorithm::Incremental)?, run(Algorithm::Naive)?);
    match first_difference(&fast.steps, &naive.steps) {
        Some(difference) => Err(Error::of_difference(&input.name(), difference)),
        None => sink(&fast.steps).map(|()| fast.warnings),
    }
}

pub(crate) fn first_difference(a: &[Step], b: &[Step]) -> Option<(String, String)> {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    (a != b).then(|| (format!("{:?}", a.get(same)), format!("{:?}", b.get(same))))
}

/// As [`stream`], for a property by its position.
pub(crate) fn follow(
    (program, property): (&Arc<Program>, usize),
    (input, reading): (&Input, &ReadOptions),
    semantics: Semantics,
    options: &Options,
    sink: &mut dyn FnMut(&[Step]) -> Result<()>,
) -> Result<Vec<String>> {
    let property = &program.properties[property];
    semantics.allow(&property.settings)?;
    let horizon = program.horizon(property.formula, &program.point());
    let mut clip = Clip::new(semantics, property.settings.at_end, horizon);

    let mut request = engine::request(program);
    request.batch_rows = options.batch_size.map_or(request.batch_rows, usize::from);
    request.spare_threads = options.workers() - 1;
    let (name, reader) = (input.name(), tracegate_traces::open(input, reading, &request)?);
    let mut reported = Instant::now();
    let mut warnings = match options.algorithm {
        Algorithm::Naive => naively(program, property, semantics, (&name, reader), &mut clip)?,
        Algorithm::Incremental => engine::follow(
            program,
            property,
            semantics.is_quantitative(),
            (&name, reader),
            |watched, done| {
                let Watched { origin, now, start, steps } = watched;
                (clip.origin, clip.now, clip.start) = (origin, now, start);
                clip.release(semantics.read_all(&steps), steps.through);
                sink(&clip.out)?;
                clip.out.clear();
                if reported.elapsed() > Duration::from_millis(50) {
                    reported = Instant::now();
                    options.report_progress(done)?;
                }
                Ok(())
            },
        )?,
    };
    clip.finish();
    sink(&clip.out)?;
    if clip.through().is_none() {
        warnings.push(match clip.start {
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

fn naively(
    program: &Program,
    property: &Property,
    semantics: Semantics,
    (name, reader): (&str, Reader),
    clip: &mut Clip,
) -> Result<Vec<String>> {
    let (mut trace, mut span, mut warnings) = (naive::Trace::default(), None, Vec::new());
    let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
    for event in reader {
        match event? {
            Event::Rows { trace: 0, batch } => {
                (clip.origin, clip.now) = *span.insert(engine::extend(span, &batch).map_err(invalid)?);
                trace.push_batch(&batch);
            }
            Event::End { trace: 0, summary } => warnings = summary.warnings,
            _ => return Err(invalid(SEVERAL_TRACES.into())),
        }
    }
    trace.close();
    let series = naive::series(program, property, &program.point(), &trace);
    clip.start = series.start.unwrap_or(NEVER);
    clip.release(series.steps.iter().map(|step| semantics.read_naive(step)), clip.now);
    Ok(warnings)
}
