//! Makes one unit's results of those of its seats.

use crate::plan::Group;
use crate::runtime::TraceResult;
use crate::runtime::flow::{Ranked, Seat};

/// Each seat has judged some of the traces.
pub(super) fn shares(seats: Vec<(Seat, Vec<Ranked>)>) -> Vec<TraceResult> {
    let mut all = Vec::from_iter(seats.into_iter().flat_map(|(_, results)| results));
    all.sort_by_key(|(rank, _)| *rank);
    all.into_iter().enumerate().map(|(trace, (_, result))| TraceResult { trace, ..result }).collect()
}

/// Each seat has judged some of the checks, on every trace.
pub(super) fn groups(groups: &[Group], mut seats: Vec<(Seat, Vec<Ranked>)>) -> Vec<TraceResult> {
    // What is known of the trace itself comes from a group that has seen all its rows, or else from that
    // of the properties, which has seen the first samples of their signals.
    let group = |seat: &Seat| &groups[seat.group.expect("a seat has a group")];
    seats.sort_by_key(|(seat, _)| (group(seat).reach.is_some(), seat.group));
    let groups = Vec::from_iter(seats.iter().map(|(seat, _)| group(seat)));
    let mut seats = seats.into_iter().map(|(_, results)| results.into_iter().map(|(_, result)| result));
    let mut merged = Vec::from_iter(seats.next().into_iter().flatten());
    for (result, other) in seats.flat_map(|results| results.enumerate()) {
        let result = &mut merged[result];
        result.unsure.extend(other.unsure);
        for (findings, other) in result.findings.iter_mut().zip(other.findings) {
            findings.properties.extend(other.properties);
            findings.scenarios.extend(other.scenarios);
            findings.metrics.extend(other.metrics);
        }
    }
    let properties = Vec::from_iter(groups.iter().flat_map(|group| &group.properties));
    let scenarios = Vec::from_iter(groups.iter().flat_map(|group| &group.scenarios));
    for result in &mut merged {
        result.unsure.sort_unstable();
        result.unsure.dedup();
        for findings in &mut result.findings {
            arrange(&mut findings.properties, &properties);
            arrange(&mut findings.scenarios, &scenarios);
        }
    }
    merged
}

/// Moves each item to its position.
fn arrange<T>(items: &mut Vec<T>, positions: &[&usize]) {
    assert_eq!(items.len(), positions.len(), "every check has a result");
    let mut placed = Vec::from_iter(positions.iter().zip(items.drain(..)));
    placed.sort_by_key(|(position, _)| **position);
    items.extend(placed.into_iter().map(|(_, item)| item));
}
