//! How near a goal came that was not reached, by a second reading of the trace up to the goal's end.

use tracegate_operators::Time;
use tracegate_operators::goals::{State, Tag};
use tracegate_operators::kernels::{Extreme, Peak};

use crate::commands::watch::standing::is_resumable;
use crate::error::Result;
use crate::program::{FormulaId, GoalId, GoalKind, Program};
use crate::runtime::{Decoding, Probe, Reading, rescan};
use crate::words::rounded;
use crate::{GoalResult, Nearest, Options, Report};

/// The most goals of one trace that are looked into.
const MOST_GOALS: u64 = 20;
/// So that the second reading stays short beside the first, a long trace has fewer: as many as make
/// this many rows together, and at least one.
const MOST_ROWS: u64 = 30_000_000;

/// A goal that waited in vain for any of some conditions.
struct Missed<'a> {
    trace: usize,
    result: &'a mut GoalResult,
    conditions: Vec<FormulaId>,
    from: i64,
    to: i64,
}

/// Adds the nearest approach to the failed goals of the runs that the text report shows. An input
/// that cannot be read again, as on another machine of a cluster, is passed over.
pub(crate) fn add_nearest(report: &mut Report, options: &Options) -> Result<()> {
    if report.origin.inputs.is_empty() || report.program.scenarios.is_empty() {
        return Ok(());
    }
    let shown: Vec<_> = report.shown().iter().map(|run| run.source).collect();
    let Report { runs, program, origin, .. } = report;
    for runs in runs.chunk_by_mut(|a, b| a.source.0 == b.source.0) {
        let (input, mut missed) = (&origin.inputs[runs[0].source.0], Vec::new());
        // It may hold months, which is why it has checkpoints.
        if is_resumable(input, &origin.reading) {
            continue;
        }
        let first = matches!(runs, [run] if run.key.is_none()).then(|| runs[0].start.nanos());
        for run in runs.iter_mut().filter(|run| shown.contains(&run.source)) {
            let most = missed.len() + (MOST_ROWS / run.rows.max(1)).clamp(1, MOST_GOALS) as usize;
            for (scenario, result) in program.scenarios.iter().zip(&mut run.scenarios) {
                for (&(id, _), goal) in scenario.goals.iter().zip(&mut result.goals) {
                    gather(program, id, run.source.1, goal, &mut missed);
                }
            }
            missed.truncate(most);
        }
        let (mut probes, mut owners) = (Vec::new(), Vec::new());
        for (index, goal) in missed.iter().enumerate() {
            for &id in &goal.conditions {
                let reading = Reading::Bounds(id);
                probes.push(Probe {
                    trace: goal.trace,
                    reading,
                    settings: &program.settings,
                    until: goal.to,
                });
                owners.push((index, Peak::new(Extreme::Max)));
            }
        }
        let ends = || missed.iter().flat_map(|goal| [goal.from, goal.to]);
        let seams = first.map(|first| Vec::from_iter(ends().map(|time| first.saturating_add(time))));
        let mut read = |decoding| {
            owners.iter_mut().for_each(|(_, peak)| *peak = Peak::new(Extreme::Max));
            rescan(program, (input, &origin.reading), &probes, decoding, options, |probe, piece| {
                let (index, peak) = &mut owners[probe];
                peak.step(piece.chunk.settled.lower(), missed[*index].from, missed[*index].to);
            })
        };
        let outcome = match read(seams.as_deref().map_or(Decoding::Shared, Decoding::Peaks)) {
            Err(crate::Error::Invalid(_)) => read(Decoding::InOrder),
            outcome => outcome,
        };
        match outcome {
            Err(error @ crate::Error::Interrupted) => return Err(error),
            Err(_) => continue,
            Ok(()) => {}
        }
        for (Missed { result, .. }, peaks) in missed.into_iter().zip(owners.chunk_by(|a, b| a.0 == b.0)) {
            let found =
                peaks.iter().filter_map(|(_, peak)| peak.found()).map(|(it, time)| (it.value(), time));
            let best = found.min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            if let Some((margin, time)) = best.filter(|(margin, _)| (f64::MIN..=0.0).contains(margin)) {
                let (short, time) = (0.0 - margin, Time::from_nanos(time));
                result.reason += &format!("; came within {} of it, at {time} s", rounded(short));
                result.nearest = Some(Nearest { missed_by: short, time });
            }
        }
    }
    Ok(())
}

fn gather<'a>(
    program: &Program,
    id: GoalId,
    trace: usize,
    result: &'a mut GoalResult,
    missed: &mut Vec<Missed<'a>>,
) {
    let (Some(mut from), Some(to)) = (result.start, result.end) else { return };
    let conditions = match &program.goals[id.0].kind {
        GoalKind::Complex { goals, .. } if result.state != State::Completed => {
            return goals
                .iter()
                .zip(&mut result.children)
                .for_each(|(&id, child)| gather(program, id, trace, child, missed));
        }
        GoalKind::Repeat { goal, .. } => {
            return result.children.iter_mut().for_each(|child| gather(program, *goal, trace, child, missed));
        }
        _ if result.state == State::Completed => return,
        GoalKind::Condition { conditions, tag: Tag::Enter, .. } => conditions.clone(),
        GoalKind::Waypoints { points } => {
            from = result.reached.last().copied().unwrap_or(from);
            points.get(result.reached.len()).copied().into_iter().collect()
        }
        _ => return,
    };
    if !conditions.is_empty() {
        missed.push(Missed { trace, result, conditions, from: from.nanos(), to: to.nanos() });
    }
}
