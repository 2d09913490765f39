//! Reads an input again, for the values of some formulas and expressions over time.

use std::sync::Arc;

use foldhash::HashMap;
use timely::dataflow::operators::vec::Map;
use tracegate_operators::Interpolation;
use tracegate_operators::kernels::{Chunk, Detail, Interval, Intervals, Steps};
use tracegate_traces::{Event, Input};

use super::driver::Driver;
use super::{Graph, Rounds};
use crate::error::{Error, Result};
use crate::plan::{Mode, Planner, Points};
use crate::program::{FormulaId, Program, Settings, ValueId};
use crate::{Options, ReadOptions};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reading {
    Truth(FormulaId),
    /// Under linear interpolation this is only truth.
    Robustness(FormulaId),
    /// The same, but it gives no intervals.
    Bounds(FormulaId),
    Value(ValueId),
}

/// Something to follow through one trace.
pub(crate) struct Probe<'a> {
    pub(crate) trace: usize,
    pub(crate) reading: Reading,
    pub(crate) settings: &'a Settings,
    /// Reading stops once every probe is known up to its own such instant.
    pub(crate) until: i64,
}

/// The next steps of a formula or of a value.
pub(crate) struct Piece<'a> {
    pub(crate) chunk: &'a Chunk,
    pub(crate) intervals: Steps<Interval>,
}

/// Gives `sink` each probe's position and its pieces, in order.
pub(crate) fn rescan(
    program: &Arc<Program>,
    (input, reading): (&Input, &ReadOptions),
    probes: &[Probe],
    options: &Options,
    mut sink: impl FnMut(usize, &Piece),
) -> Result<()> {
    if probes.is_empty() {
        return Ok(());
    }
    let points = Arc::new(Points::single(&program.point()));
    let (mut planner, mut readers) =
        (Planner::new(program.clone(), &points), HashMap::<_, Vec<usize>>::default());
    for (index, &Probe { reading, settings, trace, .. }) in probes.iter().enumerate() {
        let mode = |robustness| Mode { settings, detail: Detail { robustness, eager: false } };
        let node = match reading {
            Reading::Truth(id) => planner.formula(id, mode(false)),
            Reading::Robustness(id) | Reading::Bounds(id) => {
                planner.formula(id, mode(settings.interpolation == Interpolation::Hold))
            }
            Reading::Value(id) => planner.value(id, settings),
        };
        readers.entry((trace, node)).or_default().push(index);
    }
    let plan = Arc::new(planner.finish());
    let mut driver = Driver::new(|source| {
        let graph = Graph::new(source, plan.clone(), points, 1);
        let nodes: std::collections::BTreeSet<_> = readers.keys().map(|&(_, node)| node).collect();
        let tap = |node| graph.stream(node).map(move |part| (node, part));
        nodes.into_iter().map(tap).collect()
    });

    let mut traces: HashMap<_, _> =
        probes.iter().map(|it| (it.trace, Rounds::new(&plan, it.trace as u64, 0))).collect();
    let mut request = super::request(program);
    request.prefixes.clear();
    request.spare_threads = options.workers() - 1;
    let (mut reader, mut done) =
        (tracegate_traces::open(input, reading, &request)?, vec![false; probes.len()]);
    let mut zippers = vec![Intervals::default(); probes.len()];
    while done.contains(&false)
        && let Some(event) = reader.next().transpose()?
    {
        let part = match event {
            Event::Rows { trace, batch } => traces.get_mut(&trace).map(|it| it.rows(&batch)).transpose(),
            Event::Aside { trace, aside } => {
                traces.get_mut(&trace).into_iter().for_each(|it| it.note(&aside));
                Ok(None)
            }
            Event::End { trace, .. } => Ok(traces.remove(&trace).and_then(Rounds::close)),
        };
        let Some(part) = part.map_err(Error::Invalid)? else { continue };
        driver.send(part);
        for (node, part) in driver.settle() {
            for &probe in readers.get(&(part.round.key as usize, node)).into_iter().flatten() {
                let (chunk, mut intervals) = (&part.lanes[0], Steps::default());
                if !matches!(probes[probe].reading, Reading::Bounds(_)) {
                    zippers[probe].step(&chunk.settled, &mut intervals);
                }
                let through = chunk.settled.lower().through.min(chunk.settled.upper().through);
                done[probe] = through.max(chunk.numbers.through) >= probes[probe].until;
                sink(probe, &Piece { chunk, intervals });
            }
        }
        options.report_progress(reader.progress())?;
    }
    Ok(())
}
