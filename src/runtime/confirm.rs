//! Reads an input again, for the verdicts that a first reading could not clear of doubt.
//!
//! Whether a violation rests on doubtful data depends on where each part of its property is false,
//! and on when each goal ran. Few traces have doubts, so a first reading does not pay for that.

use std::collections::BTreeSet;

use tracegate_traces::{Input, Keys, Request};

use super::TraceResult;
use super::evaluator::Evaluator;
use super::flow::pause;
use crate::ReadOptions;
use crate::error::Result;
use crate::results::Findings;

/// The most points, and the most rows, that are evaluated at a time. No threshold is shared here.
const POINTS: usize = 256;
const ROWS: usize = 4096;

/// Restores the verdicts that stand. `traces` are those of `input`, in order, at one block of points.
pub(super) async fn confirm(
    grounds: &mut Evaluator,
    input: &Input,
    reading: &ReadOptions,
    request: &Request,
    traces: &mut [TraceResult],
) -> Result<()> {
    let unsure = Vec::from_iter(BTreeSet::from_iter(traces.iter().flat_map(|it| it.unsure.iter().copied())));
    for positions in unsure.chunk_by(|a, b| a / POINTS == b / POINTS) {
        let (first, count) = (positions[0], positions[positions.len() - 1] - positions[0] + 1);
        let (mut request, start) = (request.clone(), traces[0].first_point + first);
        request.keys = Keys::InTurn;
        request.batch_rows = if count > 1 { request.batch_rows.min(ROWS) } else { request.batch_rows };
        let source = grounds.begin(input.name(), start..start + count);
        let outcome = async {
            for event in tracegate_traces::open(input, reading, &request)? {
                let event = event?;
                let is_unsure = traces.get(event.trace()).is_some_and(|it| !it.unsure.is_empty());
                if is_unsure { grounds.feed(source, event).await? } else { pause().await }
            }
            grounds.settle().await
        };
        outcome.await.inspect_err(|_| grounds.abandon(source))?;
        for again in grounds.finish(source) {
            // A recording may have grown meanwhile. Its doubts then stay.
            let judged = &mut traces[again.trace];
            if again.extent() != judged.extent() {
                continue;
            }
            for (position, findings) in (first..).zip(again.findings) {
                if judged.unsure.binary_search(&position).is_ok() {
                    adopt(&mut judged.findings[position], findings);
                }
            }
        }
    }
    Ok(())
}

fn adopt(findings: &mut Findings, weighed: Findings) {
    for (property, weighed) in findings.properties.iter_mut().zip(weighed.properties) {
        (property.verdict, property.doubts) = (weighed.verdict, weighed.doubts);
    }
    for (scenario, weighed) in findings.scenarios.iter_mut().zip(weighed.scenarios) {
        (scenario.verdict, scenario.doubts) = (weighed.verdict, weighed.doubts);
    }
}
