//! Reads an input again, for the values of some formulas and expressions over time.

use std::sync::Arc;

use foldhash::HashMap;
use tracegate_operators::Interpolation;
use tracegate_operators::dataflow::keyed;
use tracegate_operators::kernels::{Detail, Interval, Intervals, Steps};
use tracegate_traces::{Event, Input};

use super::driver::Driver;
use super::{Graph, Ingest};
use crate::error::{Error, Result};
use crate::plan::{Mode, Planner, Points};
use crate::program::{FormulaId, Program, Settings, ValueId};
use crate::{Options, ReadOptions};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reading {
    Truth(FormulaId),
    /// Under linear interpolation this is only truth.
    Robustness(FormulaId),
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
#[derive(Clone, Default)]
pub(crate) struct Piece {
    pub(crate) intervals: Steps<Interval>,
    pub(crate) numbers: Steps<f64>,
}

/// Gives `sink` each probe's position and its pieces, in order.
pub(crate) fn look(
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
            Reading::Robustness(id) => {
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
        let tap = |node| {
            keyed(
                "Look",
                vec![graph.stream(node)],
                |_| Intervals::default(),
                move |intervals, parts, out| {
                    let chunk = &parts[0].lanes[0];
                    let mut piece = Piece { numbers: chunk.numbers.clone(), ..Piece::default() };
                    intervals.step(&chunk.settled, &mut piece.intervals);
                    out.push(((parts[0].round.key as usize, node), piece));
                },
            )
        };
        nodes.into_iter().map(tap).collect()
    });

    let mut traces: HashMap<_, _> =
        probes.iter().map(|it| (it.trace, Ingest::new(&plan, it.trace as u64, 0))).collect();
    let mut request = super::request(program);
    request.spare_threads = options.workers() - 1;
    let (mut reader, mut done) =
        (tracegate_traces::open(input, reading, &request)?, vec![false; probes.len()]);
    while done.contains(&false)
        && let Some(event) = reader.next().transpose()?
    {
        let part = match event {
            Event::Rows { trace, batch } => traces.get_mut(&trace).map(|it| it.rows(&batch)).transpose(),
            Event::End { trace, .. } => Ok(traces.remove(&trace).and_then(Ingest::close)),
        };
        let Some(part) = part.map_err(Error::Invalid)? else { continue };
        driver.send(part);
        for (source, piece) in driver.settle() {
            for &probe in readers.get(&source).into_iter().flatten() {
                done[probe] = piece.intervals.through.max(piece.numbers.through) >= probes[probe].until;
                sink(probe, &piece);
            }
        }
        options.report_progress(reader.progress())?;
    }
    Ok(())
}
