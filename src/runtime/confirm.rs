//! Reads an input again, for the verdicts that a first reading could not clear of doubt.
//!
//! Whether a violation rests on doubtful data depends on where each part of its property is false,
//! and on when each goal ran. Few traces have doubts, so a first reading does not pay for that.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use tracegate_traces::Input;

use super::{Evaluator, Job, JobPlan, TraceResult};
use crate::Options;
use crate::error::Result;
use crate::plan::{Points, Purpose};
use crate::results::Findings;

/// The most points, and the most rows, that are evaluated at a time. No threshold is shared here.
const POINTS: usize = 256;
const ROWS: usize = 4096;

/// Restores the verdicts that stand. `traces` are those of `input`, in order, at one block of points.
pub(super) fn confirm(job: &Job, input: &Input, traces: &mut [TraceResult]) -> Result<()> {
    let unsure: BTreeSet<_> = traces.iter().flat_map(|judged| judged.unsure.iter().copied()).collect();
    for positions in Vec::from_iter(unsure).chunks(POINTS) {
        let (all, first) = (&job.planned.points, traces[0].first_point);
        let mut points = Points::new(all.get(0).len());
        positions.iter().for_each(|position| points.push(all.get(first + position)));
        let mut again = read(job, input, points, traces)?;
        for judged in traces.iter_mut() {
            // A recording may have grown meanwhile. Its doubts then stay.
            let is_same = |it: &TraceResult| (it.origin, it.last) == (judged.origin, judged.last);
            let Some(again) = again.remove(&judged.trace).filter(is_same) else { continue };
            for (position, findings) in positions.iter().zip(again.findings) {
                if judged.unsure.binary_search(position).is_ok() {
                    adopt(&mut judged.findings[*position], findings);
                }
            }
        }
    }
    Ok(())
}

fn read(
    job: &Job,
    input: &Input,
    points: Points,
    traces: &[TraceResult],
) -> Result<HashMap<usize, TraceResult>> {
    let (name, count, mut request) = (input.name(), points.len(), job.request.clone());
    request.batch_rows = if count > 1 { request.batch_rows.min(ROWS) } else { request.batch_rows };
    let planned = JobPlan::new(&job.planned.plan.program, Arc::new(points), Purpose::Grounds);
    let (mut judge, mut judged) = (Evaluator::new(Arc::new(planned), count, &Options::default()), Vec::new());
    for event in tracegate_traces::open(input, job.reading, &request)? {
        let event = event?;
        if traces.get(event.trace()).is_some_and(|it| !it.unsure.is_empty()) {
            judge.feed(&name, event)?;
            judged.extend(judge.settle(&name, |_, _| ())?);
        }
    }
    Ok(judged.into_iter().map(|judged| (judged.trace, judged)).collect())
}

fn adopt(findings: &mut Findings, weighed: Findings) {
    for (property, weighed) in findings.properties.iter_mut().zip(weighed.properties) {
        (property.verdict, property.doubts) = (weighed.verdict, weighed.doubts);
    }
    for (scenario, weighed) in findings.scenarios.iter_mut().zip(weighed.scenarios) {
        (scenario.verdict, scenario.doubts) = (weighed.verdict, weighed.doubts);
    }
}
