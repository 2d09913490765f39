//! What a checkpoint keeps of one trace.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tracegate_operators::kernels::NEVER;
use tracegate_traces::Gap;
use tracegate_traces::messages::{Counts, Tallies};

use crate::commands::watch::checkpoint::Past;
use crate::commands::watch::checkpoint::demands::family;
use crate::commands::watch::checkpoint::format::{Closed, Number, Outcome, Property, Scenario, Trace};
use crate::commands::watch::checkpoint::seam::Stitch;
use crate::commands::watch::status::TraceStatus;
use crate::program::{FormulaId, GoalId, GoalKind, Program};
use crate::runtime::TraceResult;
use crate::{GoalResult, PropertyResult, Run, ScenarioResult, Truth, Verdict};

/// The most gaps that are kept for each signal and cause. Those that lie closest together become one.
const MOST_GAPS: usize = 64;

const TIES: &str = "before the latest checkpoint, a sample that a later one of the same time replaced could have changed \
                    the result; record with --ties each or --ties last";

pub(super) struct Judged<'a> {
    pub(super) masked: &'a Program,
    pub(super) status: &'a TraceStatus,
    pub(super) stitch: &'a Stitch,
    /// How long before the end nothing was judged, and how far back from there the excerpt reaches.
    pub(super) margin: i64,
    pub(super) behind: i64,
}

fn members(result: &ScenarioResult) -> impl Iterator<Item = &GoalResult> {
    result.goals.iter().chain(&result.anti_goals).chain(&result.fatal_goals)
}

/// Adds to each formula under a goal the time in which it was read.
fn add_lives(
    program: &Program,
    id: GoalId,
    result: &GoalResult,
    lives: &mut HashMap<FormulaId, Vec<(i64, i64)>>,
) {
    let Some(life) = result.start.zip(result.end).map(|(start, end)| (start.nanos(), end.nanos())) else {
        return;
    };
    match &program.goals[id.0].kind {
        GoalKind::Complex { goals, .. } => {
            goals.iter().zip(&result.children).for_each(|(&id, child)| add_lives(program, id, child, lives))
        }
        _ => family(program, [id].into_iter())
            .flat_map(GoalKind::formulas)
            .for_each(|formula| lives.entry(formula).or_default().push(life)),
    }
}

impl Judged<'_> {
    fn past(&self) -> &Past {
        self.status.past.as_ref().expect("a seam gives each trace one")
    }

    /// `tallies` are those of a trace that is open.
    pub(super) fn store(&self, result: TraceResult, tallies: Option<Tallies>) -> Trace {
        let (past, is_open) = (self.past(), self.stitch.is_paused);
        let (old, demands) = (past.stored(), &past.footing.demands);
        let has_doubtful_ties = result.has_doubtful_ties || old.is_some_and(|old| old.has_doubtful_ties);
        let spacings = demands.signals.iter().cloned().zip(result.spacings.clone());
        let spacings = spacings.filter(|&(_, longest)| longest > 0 && is_open).collect();
        let mut run = Run::new(self.masked, String::new(), 0, result);
        // An open trace was given a row after its last, and the properties that leave out the margin.
        let (last, count) = (run.duration.nanos() - i64::from(is_open), demands.properties.len());
        let (end, first) = if is_open { (run.duration.nanos() - self.margin, 0) } else { (NEVER, count) };
        let cut = old.map_or(end, |old| end.max(old.cut));
        let tallies = tallies.unwrap_or(Tallies { counts: Counts::new(run.rows, 0, 0), others: 0 }).into();
        let mut trace = Trace {
            key: run.key.clone(),
            origin: past.origin,
            last,
            cut,
            tallies,
            has_doubtful_ties,
            spacings,
            ..Trace::default()
        };

        // A violation of a property that has been taken out is kept, in case that is put back.
        let retired = old
            .iter()
            .flat_map(|old| &old.properties)
            .filter(|(_, it)| it.result.verdict == Verdict::Violated);
        trace.properties.extend(
            retired.map(|(print, it)| (print.clone(), Property { is_broken_off: true, ..it.clone() })),
        );
        for (property, result) in run.properties.drain(first..first + count).enumerate() {
            let stored = self.property((property, first + property), result, (last, end));
            trace.properties.extend(stored.map(|it| (demands.properties[property].print.clone(), it)));
        }
        if is_open {
            self.add_scenarios(&mut trace, &run.scenarios);
            trace.gaps_from = old
                .map_or(i64::MIN, |old| old.gaps_from)
                .max(cut.saturating_sub(self.behind).saturating_sub(1));
            let ends = run.scenarios.iter().flat_map(members).filter_map(|goal| goal.end);
            self.add_gaps(
                &mut trace,
                ends.max().map_or(i64::MIN, |end| end.nanos().saturating_add(self.margin)),
            );
            return trace;
        }
        past.restore_others(&mut run);
        for (demand, result) in demands.scenarios.iter().zip(run.scenarios) {
            trace.scenarios.insert(
                demand.print.clone(),
                Scenario { has_ended: true, doubts: Vec::new(), result: Some(result) },
            );
        }
        let metrics = demands
            .metrics
            .iter()
            .zip(run.metrics)
            .map(|(demand, it)| (demand.print.clone(), (it.value.map(Number), it.doubts)));
        // Each property was there twice.
        let mut seen = foldhash::HashSet::default();
        run.warnings.retain(|warning| seen.insert(warning.clone()));
        Trace {
            closed: Some(Closed { clock: run.clock, warnings: run.warnings, metrics: metrics.collect() }),
            ..trace
        }
    }

    /// A property has its position in the spec, and one in the masked program. It was judged up to `end`.
    fn property(
        &self,
        (property, index): (usize, usize),
        mut result: PropertyResult,
        (last, end): (i64, i64),
    ) -> Option<Property> {
        let (past, status) = (self.past(), &self.status.properties[index]);
        let Some(from) = past.froms[property].filter(|_| !past.is_final(property)) else {
            return past.property(property).map(|old| Property { is_broken_off: true, ..old.clone() });
        };
        let old_overlap = past.property(property).is_some_and(|old| old.overlaps && old.next == from);
        let (next, overlaps) = match end {
            NEVER => (NEVER, false),
            _ if from < end => (end - 1, true),
            _ => (from, old_overlap),
        };
        result.explanation = result.explanation.filter(|_| from < end);
        let recent = status
            .recent
            .iter()
            .map(|it| (it.start, it.end.filter(|it| it.nanos() < end), (&*it.why).into()));
        // The close that ends the stretch may violate `F p`, but that has not been announced.
        let is_told = end == NEVER
            || past.footing.demands.extremes[property] == Some(tracegate_operators::kernels::Extreme::Min);
        Some(Property {
            result: Outcome::new(&past.joined(property, result, last)),
            next,
            overlaps,
            is_broken_off: false,
            lacks: past.lacks(property),
            announced: if is_told { status.violations } else { 0 },
            recent: recent.filter(|_| is_told).collect(),
            margin: status.margin.map(Number),
        })
    }

    fn add_scenarios(&self, trace: &mut Trace, results: &[ScenarioResult]) {
        let (past, cut, mut lives) = (self.past(), trace.cut, HashMap::default());
        let (program, demands) = (&*past.program, &past.footing.demands);
        for (index, (scenario, result)) in program.scenarios.iter().zip(results).enumerate() {
            scenario
                .members()
                .zip(members(result))
                .for_each(|(id, goal)| add_lives(program, id, goal, &mut lives));
            let has_ended = members(result).all(|goal| goal.end.is_none_or(|end| end.nanos() < cut));
            let mut doubts = past.doubts[index].clone();
            // Gaps are kept, and weighed again. Ties are not.
            if trace.has_doubtful_ties
                && doubts.is_empty()
                && !(has_ended && result.verdict != Verdict::Inconclusive)
            {
                doubts.push(TIES.into());
            }
            trace
                .scenarios
                .insert(demands.scenarios[index].print.clone(), Scenario { has_ended, doubts, result: None });
        }
        let Some(memory) = &self.status.saw else { return };
        for (formula, changes) in &memory.truths {
            let lives = lives.get(formula).map_or(&[][..], Vec::as_slice);
            let ends = changes.iter().skip(1).map(|next| next.0).chain([NEVER]);
            let was_read = |from: i64, next: i64| {
                from < cut && lives.iter().any(|&(start, end)| from <= end && start < next)
            };
            let kept = changes.iter().zip(ends).filter(|&(&(from, _), next)| was_read(from, next));
            let kept = kept
                .map(|(&(time, truth), _)| (time, (truth != Truth::Unknown).then_some(truth == Truth::True)));
            trace.truths.insert(demands.conditions[formula].clone(), kept.collect());
        }
        let early = |time: i64| (time < cut).then_some(time);
        trace.sightings.extend(
            memory
                .sightings
                .iter()
                .map(|it| (it.signal.clone(), (early(it.first_known), early(it.first_loss)))),
        );
    }

    /// After `until`, when no goal reads them any more, only the first and last gaps of each kind can matter.
    fn add_gaps(&self, trace: &mut Trace, until: i64) {
        let mut kinds = BTreeMap::<_, Vec<(i64, i64)>>::new();
        for Gap { cause, name, from, to } in &self.stitch.gaps {
            let (from, to) = (from.saturating_sub(trace.origin), to.max(from).saturating_sub(trace.origin));
            if from < trace.gaps_from {
                kinds.entry((*cause, name)).or_default().push((from, to.min(trace.gaps_from - 1)));
            }
        }
        for ((cause, name), mut spans) in kinds {
            spans.sort_unstable();
            let (read, last) = (spans.partition_point(|span| span.0 <= until).max(1), spans.len() - 1);
            spans.drain(read.min(last)..last);
            let mut space = 1;
            while space == 1 || spans.len() > MOST_GAPS {
                spans.dedup_by(|next, span| {
                    let is_near = next.0.saturating_sub(span.1) <= space;
                    span.1 = if is_near { span.1.max(next.1) } else { span.1 };
                    is_near
                });
                space = space.saturating_mul(2);
            }
            trace.gaps.extend(spans.into_iter().map(|(from, to)| (cause, name.to_string(), from, to)));
        }
    }
}
