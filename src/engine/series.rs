//! Follows formulas through a trace, instant by instant.

use std::sync::Arc;

use tracegate_operators::dataflow::keyed;
use tracegate_operators::kernels::{Detail, Interval, Intervals, Steps};
use tracegate_traces::{Event, Reader};

use super::driver::Driver;
use super::{Graph, Ingest};
use crate::error::{Error, Result};
use crate::plan::{Mode, Planner, Points};
use crate::program::{Program, Property};

/// The next piece of a formula's value.
#[derive(Clone, Debug)]
pub(crate) struct Watched {
    /// The trace's first instant, on its own clock. The other times count from it.
    pub(crate) origin: i64,
    /// The trace's latest instant so far.
    pub(crate) now: i64,
    /// The formula's start, or [`NEVER`](tracegate_operators::kernels::NEVER) so far.
    pub(crate) start: i64,
    /// In the last piece, they go on for ever.
    pub(crate) steps: Steps<Interval>,
}

/// Gives `sink` a property's formula over the one trace of the input `name`, and how much is read.
pub(crate) fn follow(
    program: &Arc<Program>,
    property: &Property,
    robustness: bool,
    (name, mut reader): (&str, Reader),
    mut sink: impl FnMut(Watched, f64) -> Result<()>,
) -> Result<Vec<String>> {
    let points = Arc::new(Points::single(&program.point()));
    let mut planner = Planner::new(program.clone(), &points);
    let mode = Mode { settings: &property.settings, detail: Detail { robustness, eager: false } };
    let (node, plan) = (planner.formula(property.formula, mode), Arc::new(planner.finish()));
    let mut driver = Driver::new(|source| {
        let formula = Graph::new(source, plan.clone(), points, 1).stream(node);
        vec![keyed(
            "Series",
            vec![formula],
            |_| Intervals::default(),
            |intervals, parts, out| {
                let (round, chunk, mut steps) = (&parts[0].round, &parts[0].lanes[0], Steps::default());
                intervals.step(&chunk.settled, &mut steps);
                out.push(Watched { origin: round.origin, now: round.clock.now, start: chunk.start, steps });
            },
        )]
    });

    let (mut ingest, mut warnings) = (Some(Ingest::new(&plan, 0, 0)), Vec::new());
    while let Some(event) = reader.next().transpose()? {
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        let part = match (event, &mut ingest) {
            (Event::Rows { trace: 0, batch }, Some(ingest)) => Some(ingest.rows(&batch).map_err(invalid)?),
            (Event::End { trace: 0, summary }, _) => {
                warnings = summary.warnings;
                ingest.take().and_then(Ingest::close)
            }
            _ => return Err(invalid(crate::eval::SEVERAL_TRACES.into())),
        };
        part.into_iter().for_each(|part| driver.send(part));
        driver.settle().into_iter().try_for_each(|watched| sink(watched, reader.progress()))?;
    }
    Ok(warnings)
}
