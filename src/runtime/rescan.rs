//! Reads an input again, for the values of some formulas and expressions over time.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashMap;
use tracegate_operators::Interpolation;
use tracegate_operators::kernels::{Chunk, Detail, Interval, Intervals, Steps};
use tracegate_traces::Input;

use super::JobPlan;
use super::evaluator::trace_of;
use super::taps::{Decoding, tap};
use crate::error::Result;
use crate::plan::{Mode, Planner, Points, Reach};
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
    decoding: Decoding,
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
    let nodes = std::collections::BTreeSet::from_iter(readers.keys().map(|&(_, node)| node));
    let own = |probe: &Probe| match probe.reading {
        Reading::Bounds(id) => Reach::of_all(program, [id], probe.settings, &points),
        _ => None,
    };
    let reach = probes.iter().try_fold(Reach::default(), |all, probe| Some(all.or(own(probe)?)));
    let (planned, mut request) =
        (JobPlan::tapping(planner, points, nodes.into_iter().collect()), super::request(program));
    request.prefixes.clear();
    let (mut done, mut zippers) = (vec![false; probes.len()], vec![Intervals::default(); probes.len()]);
    let only = probes.iter().map(|probe| probe.trace).collect();
    let slice_size = options.slice_size.filter(|_| decoding != Decoding::InOrder);
    let options = Options { batch_size: None, slice_size, ..options.clone() };
    tap((planned, reach), (input, reading, request), only, decoding, &options, |node, part| {
        for &probe in readers.get(&(trace_of(part.round.key), node)).into_iter().flatten() {
            let (chunk, mut intervals) = (&part.lanes[0], Steps::default());
            if !matches!(probes[probe].reading, Reading::Bounds(_)) {
                zippers[probe].step(&chunk.settled, &mut intervals);
            }
            let through = chunk.settled.lower().through.min(chunk.settled.upper().through);
            done[probe] = through.max(chunk.numbers.through) >= probes[probe].until;
            sink(probe, &Piece { chunk, intervals });
        }
        Ok(if done.contains(&false) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })
    .map(drop)
}
