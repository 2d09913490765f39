//! Follows some nodes of a plan through an input, instant by instant.
//!
//! Their chunks go to the caller as they are, so the caller's thread evaluates them. If the input is
//! large, other workers read it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use tracegate_operators::dataflow::Part;
use tracegate_operators::kernels::Detail;
use tracegate_traces::{Input, Request};

use super::dealer::Dealer;
use super::flow::{Crew, Shared};
use super::job::PATIENCE;
use super::layout::{Layout, Way};
use super::{JobPlan, TraceResult};
use crate::error::{Error, Result};
use crate::plan::{Group, Mode, NodeId, Planner, Points, Reach, Site};
use crate::program::{Program, Property};
use crate::{Options, ReadOptions};

pub(crate) const SEVERAL_TRACES: &str = "holds several traces, and eval follows one; name it with --key";

/// How a large input is decoded for taps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Decoding<'a> {
    /// From its start, by one worker.
    InOrder,
    /// In slices if it has any, by all workers. What has been tapped cannot be taken back, so a slice
    /// that is given up is an error.
    Shared,
    /// The same for an input with one trace, if all that is wanted of each formula is where it is
    /// greatest between any two of these instants on the trace's own clock. The workers then find that too.
    Peaks(&'a [i64]),
}

/// Gives `sink` each part of the plan's taps, with its node, until it has had enough. A part's key
/// tells its trace through [`trace_of`](super::evaluator::trace_of). The plan comes with its reach, if it has one.
pub(super) fn tap(
    (mut planned, reach): (JobPlan, Option<Reach>),
    (input, reading, mut request): (&Input, &ReadOptions, Request),
    only: HashSet<usize>,
    decoding: Decoding,
    options: &Options,
    mut sink: impl FnMut(NodeId, &Part) -> Result<ControlFlow<()>>,
) -> Result<Vec<TraceResult>> {
    let has_help = options.workers() > 1 && Layout::is_large(input.size(), options);
    let (way, workers) = match decoding {
        _ if !has_help => (Way::Whole, 1),
        Decoding::InOrder => (Way::Streamed, 2),
        Decoding::Shared | Decoding::Peaks(_) => (Way::Shared, options.workers()),
    };
    let mut layout = Layout::plain(vec![way], options);
    if let (Decoding::Peaks(seams), Way::Shared, Some(_)) = (decoding, way, reach) {
        planned.sites = planned.taps.iter().copied().map(Site::Greatest).collect();
        (planned.seams, layout.groups) = (seams.into(), vec![Group { reach, ..Group::default() }]);
    }
    let planned = Arc::new(planned);
    request.batch_rows = options.batch_size.map_or(request.batch_rows, usize::from);
    request.spare_threads = options.workers() - 1;
    let shared = Arc::new(Shared {
        groups: vec![planned.clone(); layout.groups.len()],
        planned,
        grounds: None,
        layout,
        inputs: vec![input.clone()],
        reading: reading.clone(),
        options: Options { progress: options.progress.clone(), ..Options::default() },
        only: Some(only),
        notify: None,
        is_scored: false,
        request,
    });
    let mut crew = Crew::local(&shared, workers)?;
    let (mut dealer, mut results) = (Dealer::new(&shared, std::iter::once(0..workers).collect()), Vec::new());
    let mut reported = Instant::now();
    while !dealer.turn(crew.ends(), &mut |(_, result)| result.map(|result| results.push(result)))? {
        crew.step(PATIENCE)?;
        for (node, part) in crew.ends().taps.take() {
            if sink(node, &part)?.is_break() {
                return Ok(results);
            }
        }
        if reported.elapsed() >= PATIENCE {
            reported = Instant::now();
            options.report_progress(dealer.progress())?;
        }
    }
    Ok(results)
}

/// Gives `sink` a property's formula over the trace with this number, or with none over the only
/// one, and returns the warnings.
pub(crate) fn follow(
    program: &Arc<Program>,
    property: &Property,
    robustness: bool,
    (input, reading, trace): (&Input, &ReadOptions, Option<usize>),
    options: &Options,
    mut sink: impl FnMut(&Part) -> Result<()>,
) -> Result<Vec<String>> {
    let points = Arc::new(Points::single(&program.point()));
    let mut planner = Planner::new(program.clone(), &points);
    let mode = Mode { settings: &property.settings, detail: Detail { robustness, eager: false } };
    let node = planner.formula(property.formula, mode);
    let (planned, read) =
        (JobPlan::tapping(planner, points, vec![node]), (input, reading, super::request(program)));
    let wanted = trace.map_or(HashSet::from_iter([0, 1]), |trace| HashSet::from_iter([trace]));
    let results = tap((planned, None), read, wanted, Decoding::InOrder, options, |_, part| {
        match super::evaluator::trace_of(part.round.key) {
            number if number == trace.unwrap_or(0) => sink(part).map(ControlFlow::Continue),
            _ => Err(Error::Invalid(format!("{}: {SEVERAL_TRACES}", input.name()))),
        }
    })?;
    Ok(results.first().map_or_else(Vec::new, |result| super::of_reading(&result.summary, program)))
}
