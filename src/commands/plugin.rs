//! A formula's text, compiled onto a stream of Arrow batches in the caller's dataflow.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::vec::Map;
use timely::order::TotalOrder;
use timely::progress::Timestamp;
use tracegate_operators::dataflow::{Part, by_epoch, keyed};
use tracegate_operators::kernels::Detail;
use tracegate_traces::Event;

use crate::error::{Error, Result};
use crate::plan::{Mode, NodeId, Plan, Planner, Points};
use crate::runtime::release::Releaser;
use crate::runtime::{Graph, Rounds, request};
use crate::{Input, ReadOptions, Semantics, Spec, Step};

/// A checked formula that can be added to any timely dataflow, with one operator for each distinct
/// sub-formula. Workers may share it.
///
/// ```
/// use std::sync::Arc;
///
/// use tracegate::arrow_array::{ArrayRef, Float64Array, RecordBatch};
/// use tracegate::timely::dataflow::operators::capture::{Capture, Extract};
/// use tracegate::timely::dataflow::operators::vec::{Map, ToStream};
/// use tracegate::{Answer, Compiled, Semantics, Spec, Time, Truth};
///
/// let formula = Compiled::new(&Spec::from_formula("F[0,2](x < 0)"), Semantics::DelayedQualitative)?;
/// let column = |values: [f64; 3]| Arc::new(Float64Array::from(values.to_vec())) as ArrayRef;
/// let batch = RecordBatch::try_from_iter([("time", column([0., 5., 10.])), ("x", column([1., -1., -1.]))])?;
///
/// let steps = tracegate::timely::example(move |scope| {
///     let (steps, _errors) = formula.attach([(7, Some(batch))].to_stream(scope));
///     steps.map(|(_, step)| (step.time, step.answer == Answer::Truth(Truth::True))).capture()
/// });
/// assert_eq!(steps.extract()[0].1[..2], [(Time::ZERO, false), (Time::from_secs(3), true)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiled {
    plan: Arc<Plan>,
    points: Arc<Points>,
    root: NodeId,
    semantics: Semantics,
    reading: ReadOptions,
}

/// A trace that has had rows, and its latest instant.
type Open = (Rounds, Option<i64>);

impl Compiled {
    /// For the one property of a spec, with its named expressions, parameters and settings.
    ///
    /// # Errors
    ///
    /// If the spec is wrong, or does not have exactly one property.
    pub fn new(spec: &Spec, semantics: Semantics) -> Result<Self> {
        let program = crate::commands::check::runnable(&spec.for_following(false))?;
        let (property, points) =
            (semantics.only_property(&program)?, Arc::new(Points::single(&program.point())));
        let (mut planner, detail) = (
            Planner::new(program.clone(), &points),
            Detail { robustness: semantics.is_quantitative(), eager: false },
        );
        let root = planner.formula(property.formula, Mode { settings: &property.settings, detail });
        Ok(Self { plan: Arc::new(planner.finish()), points, root, semantics, reading: spec.trace_options()? })
    }

    /// Follows the formula on each trace in a stream of `(trace, batch)`, where `None` ends a trace.
    /// The end of the stream ends them all.
    ///
    /// Each batch is read as a Parquet file of its own would be, so state the unit of times that are
    /// plain numbers and not seconds. A trace must stay on one worker, and each of its batches must
    /// begin after the one before has ended.
    ///
    /// It gives the steps that [`eval`](crate::eval()) would, as they become final, and why any batch
    /// was refused. A trace's rows are ignored from such a batch on.
    #[expect(clippy::type_complexity, reason = "they are two streams")]
    pub fn attach<'scope, T: Timestamp + TotalOrder>(
        &self,
        batches: StreamVec<'scope, T, (u64, Option<RecordBatch>)>,
    ) -> (StreamVec<'scope, T, (u64, Step)>, StreamVec<'scope, T, (u64, String)>) {
        // A trace whose latest instant is `i64::MAX` has been refused.
        let (this, mut open) = (self.clone(), BTreeMap::<u64, Open>::new());
        let both = by_epoch("Batches", batches, Pipeline, move |batches, out| {
            for (key, batch) in batches.unwrap_or_else(|| open.keys().map(|&key| (key, None)).collect()) {
                let Some(batch) = batch else {
                    out.extend(open.remove(&key).and_then(|(ingest, _)| ingest.close()).map(Ok));
                    continue;
                };
                let trace = open.entry(key).or_insert_with(|| (Rounds::new(&this.plan, key, 0..1), None));
                if batch.num_rows() > 0
                    && trace.1 != Some(i64::MAX)
                    && let Err(error) = this.read(key, batch, trace, |part| out.push(Ok(part)))
                {
                    trace.1 = Some(i64::MAX);
                    out.push(Err((key, error.to_string())));
                }
            }
        });

        let (program, semantics) = (&self.plan.program, self.semantics);
        let property = &program.properties[0];
        let releaser = Releaser::new(
            semantics,
            property.settings.at_end,
            program.horizon(property.formula, &program.point()),
            Vec::new(),
        );
        let (source, stepping) = (both.clone().flat_map(Result::ok), self.plan.stepping_always());
        let graph = Graph::new(source, self.plan.clone(), self.points.clone(), &[], &stepping);
        let steps = keyed(
            "Steps",
            vec![graph.stream(self.root)],
            move |_| releaser.clone(),
            move |releaser, parts, out| {
                let round = &parts[0].round;
                releaser.release_part(semantics, &parts[0]);
                if round.clock.closed {
                    releaser.finish();
                }
                out.extend(releaser.out.drain(..).map(|step| (round.key, step)));
            },
        );
        (steps, both.flat_map(Result::err))
    }

    fn read(
        &self,
        key: u64,
        batch: RecordBatch,
        (ingest, latest): &mut Open,
        mut send: impl FnMut(Part),
    ) -> Result<()> {
        let input = Input::table(format!("trace {key}"), vec![batch]);
        let invalid = |problem: &str| Error::Invalid(format!("{}: {problem}", input.name()));
        for event in tracegate_traces::open(&input, &self.reading, &request(&self.plan.program))? {
            let event = event?;
            if let Event::Aside { aside, .. } = &event {
                ingest.note(aside);
            }
            let Event::Rows { trace, batch } = event else { continue };
            let times = batch.column(0).as_primitive::<Int64Type>().values();
            if trace > 0 {
                return Err(invalid("has a batch with several keys; give each key its own trace"));
            } else if latest.replace(times[times.len() - 1]) >= Some(times[0]) {
                return Err(invalid(
                    "has a batch that does not begin after the one before; send them in order",
                ));
            }
            send(ingest.rows(&batch).map_err(|problem| invalid(&problem))?);
        }
        Ok(())
    }
}
