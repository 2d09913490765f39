//! Follows formulas through a trace, instant by instant.

use std::sync::Arc;

use tracegate_operators::dataflow::Part;
use tracegate_operators::kernels::Detail;
use tracegate_traces::{Event, Reader};

use super::driver::Driver;
use super::{Graph, Rounds};
use crate::error::{Error, Result};
use crate::plan::{Mode, Planner, Points};
use crate::program::{Program, Property};

pub(crate) const SEVERAL_TRACES: &str =
    "holds several traces, and eval follows one; use check, or split the file";

/// Gives `sink` a property's formula over the one trace of the input `name`, and how much is read.
pub(crate) fn follow(
    program: &Arc<Program>,
    property: &Property,
    robustness: bool,
    (name, mut reader): (&str, Reader),
    mut sink: impl FnMut(&Part, f64) -> Result<()>,
) -> Result<Vec<String>> {
    let points = Arc::new(Points::single(&program.point()));
    let mut planner = Planner::new(program.clone(), &points);
    let mode = Mode { settings: &property.settings, detail: Detail { robustness, eager: false } };
    let (node, plan) = (planner.formula(property.formula, mode), Arc::new(planner.finish()));
    let mut driver = Driver::new(|source| vec![Graph::new(source, plan.clone(), points, 1).stream(node)]);

    let (mut ingest, mut warnings) = (Some(Rounds::new(&plan, 0, 0)), Vec::new());
    while let Some(event) = reader.next().transpose()? {
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        let part = match (event, &mut ingest) {
            (Event::Rows { trace: 0, batch }, Some(ingest)) => Some(ingest.rows(&batch).map_err(invalid)?),
            (Event::Aside { trace: 0, aside }, Some(ingest)) => {
                ingest.note(&aside);
                None
            }
            (Event::End { trace: 0, summary }, _) => {
                warnings = super::of_reading(&summary, program);
                ingest.take().and_then(Rounds::close)
            }
            _ => return Err(invalid(SEVERAL_TRACES.into())),
        };
        part.into_iter().for_each(|part| driver.send(part));
        driver.settle().into_iter().try_for_each(|part| sink(&part, reader.progress()))?;
    }
    Ok(warnings)
}
