//! Makes a checkpoint, by judging from the one before.

mod excerpt;
mod traces;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracegate_traces::messages::Depth;

use super::demands::Reach;
use super::format::{Checkpoint, Head, VERSION};
use super::{Demands, Footing, Seam};
use crate::commands::watch::board::Board;
use crate::commands::watch::judge::{Judge, Task};
use crate::commands::watch::lock;
use crate::commands::watch::status::Status;
use crate::error::{Error, Result};

/// The messages that a lane keeps beyond its samples, for those that turn out to give none.
const SPARE: usize = 2;

/// Makes the one that stands for the parts before `part`, which is later than any there is. Its cuts
/// lie `margin` further back than the checks need. The spec has no [hindrance](Demands::hindrance).
pub(super) fn write(
    directory: &Path,
    task: &Task,
    part: u64,
    margin: i64,
    is_called_off: &AtomicBool,
) -> Result<()> {
    let footing = Footing::find(directory, task, true)?.unwrap_or_else(|| {
        let nothing = Arc::<Checkpoint>::default();
        Footing {
            demands: Demands::new(&task.program, task.ties),
            base: nothing.clone(),
            latest: nothing,
            is_pruned: false,
        }
    });
    let (reach, program) = (footing.demands.reach(), &task.program);
    let margin = reach.ahead.saturating_add(margin);
    let firsts =
        program.properties.iter().flat_map(|it| program.signals_of(it.formula)).map(|(_, needed)| needed);
    let depth = Depth {
        first: firsts.max().unwrap_or(1) + SPARE,
        nanos: margin.saturating_add(reach.behind).saturating_add(1),
        messages: reach.samples.saturating_add(SPARE),
        rounds: reach.rounds,
    };
    let seam = Seam::new(footing, program, Some(margin));
    let (footing, board) = (seam.footing(), Board::mute(&seam.masked));
    let mut judge = Judge::new(&Task { workers: 1, ..task.clone() }, board, None, Some(seam))?;
    judge.decoder.select(depth);
    let go_on = || if is_called_off.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) };
    let parts = judge.read_excerpt(directory)?..part;
    parts.clone().try_for_each(|part| go_on().and_then(|()| judge.read(directory, part..part + 1)))?;
    judge.hand_on()?;

    let (excerpt_crc32, arrival) =
        excerpt::write(directory, &footing, parts, (&judge.decoder.needed(), depth), task, go_on)?;
    let mut head = Head {
        version: VERSION,
        part,
        arrival,
        excerpt_crc32,
        checks: footing.demands.all().map(|demand| demand.print.clone()).collect(),
        signals: BTreeMap::new(),
        tallies: judge.decoder.tallies(None).unwrap_or_default().into(),
        entities: judge.decoder.entities().map(|(name, messages)| (name.into(), messages)).collect(),
    };
    let numbers = (0..).take_while(|&number| judge.decoder.origin(number).is_some());
    let tallies = Vec::from_iter(numbers.map(|number| judge.decoder.tallies(Some(number))));
    judge.seam.iter_mut().for_each(|seam| seam.is_pausing = true);
    judge.decoder.pause();
    judge.hand_on()?;

    let results = judge.results()?;
    let (seam, board) = (judge.seam.as_ref().expect("it was given one"), lock(&judge.board));
    let traces = results.into_iter().zip(&board.status.traces).zip(&seam.stitches).enumerate().map(
        |(number, ((result, status), stitch))| {
            let judged =
                traces::Judged { masked: &seam.masked, status, stitch, margin, behind: reach.behind };
            judged.store(result, tallies.get(number).copied().flatten())
        },
    );
    let traces = Vec::from_iter(traces);
    head.signals = claims(
        &footing,
        &board.status,
        &Vec::from_iter(traces.iter().map(|it| it.closed.is_none().then_some(it.cut))),
    );
    Checkpoint { head, traces: seam.arrange(traces, &board.status, |_, stored| stored.clone()) }
        .write(directory)
}

/// How far back the new excerpt is known to have each signal. It keeps all that the checks need, but
/// cannot have what the old one had already left out. `cuts` are those of the traces that are open.
fn claims(footing: &Footing, status: &Status, cuts: &[Option<i64>]) -> BTreeMap<String, Reach> {
    let (demands, base, kept) = (&footing.demands, &footing.base.head, footing.demands.reach());
    let mut claims = BTreeMap::new();
    for signal in demands.all().flat_map(|demand| &demand.signals) {
        let old = if base.part == 0 { Some(&kept) } else { base.signals.get(&signal.print) };
        let within = |old: &Reach| Reach {
            ahead: 0,
            behind: old.behind.min(kept.behind),
            samples: old.samples.min(kept.samples),
            rounds: old.rounds.min(kept.rounds),
        };
        claims.extend(old.map(|old| (signal.print.clone(), within(old))));
    }
    for (index, demand) in demands.properties.iter().chain(&demands.metrics).enumerate() {
        let is_judged = |(trace, cut): (&crate::commands::watch::status::TraceStatus, &Option<i64>)| {
            cut.is_none_or(|cut| {
                trace.past.as_ref().and_then(|past| past.froms[index]).is_some_and(|from| from < cut.max(1))
            })
        };
        if let Some(reach) = demand.reach.ok().filter(|_| status.traces.iter().zip(cuts).all(is_judged)) {
            for signal in &demand.signals {
                let claim = claims.entry(signal.print.clone()).or_insert(reach);
                *claim = if claim.covers(reach) { *claim } else { reach };
            }
        }
    }
    claims
}
