//! Stands between the decoder and the workers of a judge that begins at a checkpoint.
//!
//! It lifts each property's mask at the instant from which that is to be judged, and replaces the gaps
//! that the excerpt has wrong by those that the checkpoint has.

use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use tracegate_traces::messages::{Decoder, Entry};
use tracegate_traces::recording::Excerpt;
use tracegate_traces::{Aside, Cause, Event, Gap};

use super::demands::{Demand, Reach};
use super::format::{self, Checkpoint, excerpt_path};
use super::past::GONE;
use super::rows::{Columns, Wait, times};
use super::{Footing, Past, masks};
use crate::Run;
use crate::commands::watch::board::Board;
use crate::commands::watch::lock;
use crate::commands::watch::status::{Status, TraceStatus};
use crate::error::Result;
use crate::program::Program;
use crate::results::Findings;

/// What is kept for one trace. Instants are on its own clock.
#[derive(Default)]
pub(super) struct Stitch {
    origin: i64,
    last: i64,
    /// The masks' samples that are still to come, each with its property.
    samples: Vec<(i64, usize)>,
    /// Each with the position of its check among the properties and metrics, and its earliest instant.
    waits: Vec<(usize, i64, Wait)>,
    gaps_from: i64,
    /// Those of the checkpoint, until they have been given.
    stored_gaps: Vec<Gap>,
    /// If a checkpoint is being made: all that have been given, and whether the trace is still open.
    pub(super) gaps: Vec<Gap>,
    pub(super) is_paused: bool,
}

pub(in crate::commands::watch) struct Seam {
    pub(super) footing: Arc<Footing>,
    program: Arc<Program>,
    /// What the workers judge.
    pub(in crate::commands::watch) masked: Arc<Program>,
    /// The traces' positions in the base and in the latest checkpoint, by key and first instant.
    positions: [HashMap<(Option<String>, i64), usize>; 2],
    /// How many traces the excerpt has, once it has been read.
    excerpted: Option<usize>,
    columns: Columns,
    pub(super) stitches: Vec<Stitch>,
    is_writing: bool,
    /// Whether the traces that end from now on do so only for the next checkpoint.
    pub(super) is_pausing: bool,
}

impl Seam {
    /// With a `margin`, it is for making the next checkpoint, whose cuts lie that far before its end.
    pub(in crate::commands::watch) fn new(
        footing: Footing,
        program: &Arc<Program>,
        margin: Option<i64>,
    ) -> Self {
        let masked = Arc::new(masks::masked(program, &footing.demands, margin));
        let positions = |it: &Checkpoint| {
            it.traces.iter().enumerate().map(|(at, it)| ((it.key.clone(), it.origin), at)).collect()
        };
        Self {
            positions: [positions(&footing.base), positions(&footing.latest)],
            columns: Columns::new(program.signals.len(), masked.signals.len() - program.signals.len()),
            footing: Arc::new(footing),
            program: program.clone(),
            masked,
            excerpted: None,
            stitches: Vec::new(),
            is_writing: margin.is_some(),
            is_pausing: false,
        }
    }

    pub(in crate::commands::watch) fn footing(&self) -> Arc<Footing> {
        self.footing.clone()
    }

    /// Comes before the excerpt.
    pub(in crate::commands::watch) fn begin_excerpt(&self, decoder: &mut Decoder) {
        let open = self.footing.base.traces.iter().filter(|trace| trace.closed.is_none());
        open.for_each(|trace| decoder.set_origin(trace.key.clone(), trace.origin));
    }

    /// Follows the excerpt, and gives the number of the part that comes next.
    pub(in crate::commands::watch) fn end_excerpt(&mut self, decoder: &mut Decoder) -> u64 {
        let (base, mut number) = (&self.footing.base, 0);
        while let Some((key, origin)) = decoder.origin(number) {
            if let Some(&position) = self.positions[0].get(&(key.map(String::from), origin)) {
                decoder.set_tallies(Some(number), base.traces[position].tallies.into());
            }
            number += 1;
        }
        decoder.set_tallies(None, base.head.tallies.into());
        base.head.entities.iter().for_each(|(entity, messages)| decoder.set_messages(entity, *messages));
        self.excerpted = Some(number);
        base.head.part
    }

    /// The signals of a check for which the excerpt does not reach far enough back. A trace that is
    /// `whole` has all its own messages.
    fn uncovered(&self, demand: &Demand, whole: bool) -> Vec<(usize, Option<Reach>)> {
        let (head, reach) = (&self.footing.base.head, demand.reach.unwrap_or(Reach::LEAST));
        let signals = demand.signals.iter().filter(|signal| head.part > 0 && (signal.is_shared || !whole));
        let claims = signals.map(|signal| (signal.id.0, head.signals.get(&signal.print).copied()));
        claims.filter(|(_, claim)| !claim.is_some_and(|claim| claim.covers(reach))).collect()
    }

    /// Takes note of the next trace.
    pub(in crate::commands::watch) fn begin(&mut self, key: Option<&str>, origin: i64) -> Past {
        let (footing, identity) = (self.footing.clone(), (key.map(String::from), origin));
        let [base, position] = self.positions.each_ref().map(|positions| positions.get(&identity).copied());
        let base = base.map(|position| &footing.base.traces[position]);
        let whole = self.excerpted.is_some_and(|count| self.stitches.len() >= count)
            || base.is_some_and(|it| it.cut <= 0);
        let mut past = Past { origin, position, is_writing: self.is_writing, ..self.past() };
        let mut stitch = Stitch { origin, gaps_from: i64::MIN, ..Stitch::default() };

        let (demands, properties) = (&footing.demands, self.program.properties.len());
        for (index, demand) in demands.properties.iter().chain(&demands.metrics).enumerate() {
            let stored = (index < properties).then(|| past.property(index)).flatten();
            let (next, uncovered) = (stored.map_or(0, |it| it.next), self.uncovered(demand, whole));
            let is_known = footing.base.head.checks.contains(&demand.print)
                && Arc::ptr_eq(&footing.base, &footing.latest);
            let from = match (demand.reach, base) {
                _ if (is_known && stored.is_some_and(|it| !it.is_broken_off))
                    || (whole && uncovered.is_empty()) =>
                {
                    Some(next)
                }
                (Ok(_), Some(base)) if uncovered.is_empty() => Some(next.max(base.cut - 1)),
                // A window with an end lies by the property's start, which the excerpt may have wrong.
                (Ok(reach), _)
                    if (whole || base.is_some())
                        && (index >= properties
                            || masks::is_endless(&self.program, self.program.properties[index].formula)) =>
                {
                    let lacks_samples = |claim: Option<Reach>| {
                        reach.rounds > 1 || claim.is_none_or(|it| it.samples < reach.samples)
                    };
                    let signals = uncovered
                        .into_iter()
                        .filter(|&(_, claim)| lacks_samples(claim))
                        .map(|(signal, _)| signal);
                    stitch.waits.push((
                        index,
                        next,
                        Wait::new(reach, origin + base.map_or(0, |it| it.last), signals),
                    ));
                    None
                }
                _ => None,
            };
            stitch
                .samples
                .extend(from.filter(|_| index < properties).map(|from| (origin.saturating_add(from), index)));
            past.froms.push(from);
        }

        let is_covered = |demand: &Demand| self.uncovered(demand, whole).is_empty();
        past.recalls = past.stored().is_some() && !(whole && demands.scenarios.iter().all(is_covered));
        past.doubts = Vec::from_iter(demands.scenarios.iter().enumerate().map(|(index, demand)| {
            match past.scenario(index) {
                _ if whole && is_covered(demand) && !past.recalls => Vec::new(),
                Some(stored)
                    if stored.has_ended
                        || is_covered(demand)
                        || Arc::ptr_eq(&footing.base, &footing.latest) =>
                {
                    stored.doubts.clone()
                }
                _ => vec![demand.reach.map_or_else(
                    |why| format!("it {why}, and the start of the recording was deleted by --retain"),
                    |_| {
                        format!(
                            "{GONE}, so its goals saw nothing before {} s",
                            crate::Time::from_nanos(past.stored().map_or(0, |it| it.cut))
                        )
                    },
                )],
            }
        }));
        if let Some((base, stored)) = base.zip(past.stored()).filter(|_| !whole) {
            let gap = |(cause, name, from, to): &(Cause, String, i64, i64)| Gap {
                cause: *cause,
                name: name.as_str().into(),
                from: origin.saturating_add(*from),
                to: origin.saturating_add(*to),
            };
            (stitch.gaps_from, stitch.stored_gaps) =
                (origin.saturating_add(base.gaps_from), stored.gaps.iter().map(gap).collect());
            past.whole_from = Some(stitch.gaps_from);
        }
        self.stitches.push(stitch);
        past
    }

    fn past(&self) -> Past {
        let (footing, program, (origin, position, froms, doubts, recalls, is_writing)) =
            (self.footing.clone(), self.program.clone(), Default::default());
        Past { footing, program, origin, position, froms, doubts, recalls, is_writing, whole_from: None }
    }

    /// Gives `feed` what the workers are to have for an event.
    pub(in crate::commands::watch) fn pass(
        &mut self,
        event: Event,
        board: &Mutex<Board>,
        mut feed: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let (trace, stitch) = (event.trace(), &mut self.stitches[event.trace()]);
        let mut gaps = std::mem::take(&mut stitch.stored_gaps);
        let mut events = [None, None];
        match event {
            Event::Rows { batch, .. } => {
                stitch.last = *times(&batch).last().expect("a batch is never empty");
                stitch.waits.retain_mut(|(index, next, wait)| {
                    let Some(ready) = wait.take(&batch) else { return true };
                    let from = ready.saturating_sub(stitch.origin).max(*next);
                    lock(board).status.traces[trace]
                        .past
                        .iter_mut()
                        .for_each(|past| past.froms[*index] = Some(from));
                    stitch.samples.extend(
                        (*index < self.program.properties.len())
                            .then_some((stitch.origin.saturating_add(from), *index)),
                    );
                    false
                });
                let due = Vec::from_iter(stitch.samples.extract_if(.., |sample| sample.0 <= stitch.last));
                events[0] = Some(Event::Rows { trace, batch: self.columns.widen(&batch, &due) });
            }
            Event::Aside { aside: Aside::Replaced(batch), .. } => {
                events[0] =
                    Some(Event::Aside { trace, aside: Aside::Replaced(self.columns.widen(&batch, &[])) });
            }
            // The length of a silence is all that counts.
            Event::Aside { aside: Aside::Gap(gap), .. } if gap.cause != Cause::Silent => {
                gaps.extend(
                    (gap.to >= stitch.gaps_from).then(|| Gap { from: gap.from.max(stitch.gaps_from), ..gap }),
                );
            }
            Event::End { .. } if self.is_pausing => {
                stitch.is_paused = true;
                events =
                    [Some(Event::Rows { trace, batch: self.columns.last_row(stitch.last + 1) }), Some(event)];
            }
            event => events[0] = Some(event),
        }
        stitch.gaps.extend(gaps.iter().filter(|_| self.is_writing).cloned());
        let gaps = gaps.into_iter().map(|gap| Event::Aside { trace, aside: Aside::Gap(gap) });
        gaps.chain(events.into_iter().flatten()).try_for_each(&mut feed)
    }

    /// Gives a status the traces that had closed by the latest checkpoint, until the recording has them too.
    pub(in crate::commands::watch) fn add_departed(&self, status: &mut Status) {
        for (position, stored) in
            self.footing.latest.traces.iter().enumerate().filter(|(_, it)| it.closed.is_some())
        {
            let (past, mut trace) = (
                Past::departed(&self.footing, &self.program, position),
                TraceStatus::new(&self.program, stored.key.clone(), stored.origin),
            );
            past.seed(&mut trace);
            let Run { properties, scenarios, metrics, .. } = past.run(("", 0));
            trace.close(&Findings { properties, scenarios, metrics });
            status.departed.insert((stored.key.clone(), stored.origin), trace);
        }
    }

    /// Puts something of each of the status's traces in the order in which the traces began, with
    /// those that only the checkpoint has.
    pub(super) fn arrange<T>(
        &self,
        items: Vec<T>,
        status: &Status,
        departed: impl Fn(usize, &format::Trace) -> T,
    ) -> Vec<T> {
        let (mut stored, mut later) =
            (Vec::from_iter(self.footing.latest.traces.iter().map(|_| None)), Vec::new());
        for (item, trace) in items.into_iter().zip(&status.traces) {
            match trace.past.as_ref().and_then(|past| past.position) {
                Some(position) => stored[position] = Some(item),
                None => later.push(item),
            }
        }
        let stored = stored.into_iter().zip(&self.footing.latest.traces).enumerate();
        stored
            .map(|(position, (item, trace))| item.unwrap_or_else(|| departed(position, trace)))
            .chain(later)
            .collect()
    }

    /// All the runs, from those of the status's traces.
    pub(in crate::commands::watch) fn all_runs(
        &self,
        runs: Vec<Run>,
        status: &Status,
        input: (&str, usize),
    ) -> Vec<Run> {
        let mut runs = self.arrange(runs, status, |position, _| {
            Past::departed(&self.footing, &self.program, position).run(input)
        });
        for (number, run) in runs.iter_mut().enumerate() {
            run.source.1 = if self.footing.is_pruned { Run::UNREAD - 1 - number } else { number };
        }
        runs
    }
}

impl Footing {
    /// Shows `visit` the entries that stand for the parts before the base.
    pub(in crate::commands::watch) fn read_excerpt(
        &self,
        directory: &Path,
        visit: impl FnMut(&Entry<'_>) -> Result<()>,
    ) -> Result<()> {
        let head = &self.base.head;
        if head.part == 0 {
            Ok(())
        } else {
            Excerpt::read(&excerpt_path(directory, head.part), &head.excerpt_crc32, visit)
        }
    }
}
