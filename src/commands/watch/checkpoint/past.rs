//! Joins what a checkpoint has of one trace to what is found after it.

use std::sync::Arc;

use tracegate_operators::goals::Sighting;
use tracegate_operators::kernels::{Extreme, NEVER};

use super::{Footing, format};
use crate::commands::watch::status::{Episode, PropertyStatus, TraceStatus};
use crate::plan::Memory;
use crate::program::{Formula, Program};
use crate::runtime::{LISTED, Notice};
use crate::words::clock_time;
use crate::{MetricResult, PropertyResult, Run, ScenarioResult, Time, Truth, Verdict, Violations};

pub(super) const GONE: &str = "it is new or changed, and the start of the recording was deleted by --retain";

pub(in crate::commands::watch) struct Past {
    pub(super) footing: Arc<Footing>,
    pub(super) program: Arc<Program>,
    pub(super) origin: i64,
    /// Its position in the latest checkpoint.
    pub(super) position: Option<usize>,
    /// By property and then by metric: the instant from which its rows are right, once that is known.
    pub(super) froms: Vec<Option<i64>>,
    /// By scenario: why it can have no verdict.
    pub(super) doubts: Vec<Vec<String>>,
    /// Whether the scenarios go by the checkpoint up to its cut, and whether the next is being made.
    pub(super) recalls: bool,
    pub(super) is_writing: bool,
    /// If the excerpt lacks some of its messages: the instant on its own clock from which it has them all.
    pub(super) whole_from: Option<i64>,
}

impl Past {
    /// That of a trace of which only the checkpoint tells.
    pub(super) fn departed(footing: &Arc<Footing>, program: &Arc<Program>, position: usize) -> Self {
        Self {
            footing: footing.clone(),
            program: program.clone(),
            origin: footing.latest.traces[position].origin,
            position: Some(position),
            froms: vec![None; program.properties.len() + program.metrics.len()],
            doubts: vec![vec![GONE.into()]; program.scenarios.len()],
            recalls: false,
            is_writing: false,
            whole_from: None,
        }
    }

    pub(super) fn stored(&self) -> Option<&format::Trace> {
        self.position.map(|position| &self.footing.latest.traces[position])
    }

    pub(super) fn property(&self, property: usize) -> Option<&format::Property> {
        self.stored()?.properties.get(&self.footing.demands.properties[property].print)
    }

    pub(super) fn scenario(&self, scenario: usize) -> Option<&format::Scenario> {
        self.stored()?.scenarios.get(&self.footing.demands.scenarios[scenario].print)
    }

    /// Whether the checkpoint has a property's last word.
    pub(super) fn is_final(&self, property: usize) -> bool {
        self.property(property).is_some_and(|it| it.next == NEVER)
    }

    fn final_scenario(&self, scenario: usize) -> Option<ScenarioResult> {
        let name = self.program.scenarios[scenario].name.clone();
        Some(ScenarioResult { name, ..self.scenario(scenario)?.result.clone()? })
    }

    fn is_always(&self, property: usize) -> bool {
        matches!(self.program.terms[self.program.properties[property].formula], Formula::Always(..))
    }

    /// The instant that both the checkpoint and the rows are judged at, which shows whether a
    /// violation runs on from the one into the other.
    fn overlap(&self, property: usize) -> Option<Time> {
        let stored =
            self.property(property).filter(|it| it.overlaps && Some(it.next) == self.froms[property]);
        stored.map(|it| Time::from_nanos(it.next))
    }

    /// If a property is not judged on all the trace: a sentence that says so.
    pub(super) fn lacks(&self, property: usize) -> Option<String> {
        let stored = self.property(property);
        match (self.froms[property], self.footing.demands.properties[property].reach) {
            _ if self.is_final(property) => stored?.lacks.clone(),
            (Some(from), _) if from <= stored.map_or(0, |it| it.next) => stored?.lacks.clone(),
            (Some(from), _) => {
                let at = clock_time(Time::from_nanos(self.origin.saturating_add(from)));
                Some(format!("{GONE}, so it was judged only from {} s ({at})", Time::from_nanos(from)))
            }
            (None, Ok(_)) => Some(format!("{GONE}; what is left is too little to judge it on")),
            (None, Err(why)) => {
                Some(format!("it {why}, and the start of the recording was deleted by --retain"))
            }
        }
    }

    /// Has a new status begin where the checkpoint left off.
    pub(in crate::commands::watch) fn seed(&self, status: &mut TraceStatus) {
        for (index, status) in status.properties.iter_mut().enumerate() {
            let Some(stored) = self.property(index % self.program.properties.len()) else { continue };
            let recent = stored.recent.iter().map(|(start, end, why)| Episode {
                start: *start,
                end: *end,
                why: Arc::new(why.into()),
            });
            *status = PropertyStatus {
                violations: stored.announced,
                recent: recent.collect(),
                margin: stored.margin.map(|it| it.0),
                closed: None,
            };
        }
        for (scenario, status) in status.scenarios.iter_mut().enumerate() {
            status.result = self.final_scenario(scenario).map(Box::new);
            status.has_ended = status.result.is_some();
        }
    }

    /// What the trace's scenarios begin with.
    pub(in crate::commands::watch) fn memory(&self) -> Option<Memory> {
        let spacings = self.stored().zip(self.whole_from).map(|(stored, from)| {
            let signals = self.footing.demands.signals.iter();
            (signals.map(|print| stored.spacings.get(print).copied().unwrap_or(0)).collect(), from)
        });
        let fresh = Memory { is_wanted_back: self.is_writing, spacings, ..Memory::default() };
        let Some(stored) = self.stored().filter(|_| self.recalls) else {
            return (self.is_writing || fresh.spacings.is_some()).then_some(fresh);
        };
        let truth = |truth: Option<bool>| {
            truth.map_or(Truth::Unknown, |holds| if holds { Truth::True } else { Truth::False })
        };
        let truths = self.footing.demands.conditions.iter().filter_map(|(&formula, print)| {
            Some((formula, stored.truths.get(print)?.iter().map(|&(time, it)| (time, truth(it))).collect()))
        });
        let sightings = stored.sightings.iter().map(|(signal, (known, loss))| Sighting {
            signal: signal.clone(),
            first_known: known.unwrap_or(NEVER),
            first_loss: loss.unwrap_or(NEVER),
        });
        Some(Memory { until: stored.cut, truths: truths.collect(), sightings: sightings.collect(), ..fresh })
    }

    /// What a notice about the masked program says about the trace, if anything.
    pub(in crate::commands::watch) fn sift(
        &self,
        mut notice: Notice,
        status: &TraceStatus,
    ) -> Option<Notice> {
        let (extremes, count) = (&self.footing.demands.extremes, self.program.properties.len());
        let is_judged = |index: usize| self.froms[index % count].is_some() && !self.is_final(index % count);
        let is_news = match &mut notice {
            &mut Notice::Violation { property: index, time, .. } => match index % count {
                _ if !is_judged(index) => false,
                // One that runs on from the checkpoint is news only if it was in doubt there.
                property if self.is_always(property) => {
                    self.overlap(property) != Some(time) || !status.properties[index].is_raised()
                }
                property if extremes[property] == Some(Extreme::Max) => {
                    self.lacks(property).is_none()
                        && self.property(property).is_none_or(|it| it.result.verdict == Verdict::Violated)
                }
                _ => status.properties[index].violations == 0,
            },
            &mut Notice::ViolationWithdrawn { property, time, .. } => {
                let is_own = self.is_always(property % count) && self.overlap(property % count) != Some(time);
                is_judged(property)
                    && (is_own || status.properties[property].recent.iter().any(|it| it.start == time))
            }
            &mut (Notice::Holds { property, .. } | Notice::Margin { property, .. }) => is_judged(property),
            Notice::ScenarioEnded { scenario, result } => {
                self.doubt(*scenario, result);
                self.final_scenario(*scenario).is_none()
            }
            &mut (Notice::Goal { scenario, .. } | Notice::ScenarioOver { scenario }) => {
                self.final_scenario(scenario).is_none()
            }
            &mut Notice::ScenarioWithdrawn { scenario, .. } => {
                self.final_scenario(scenario).is_none() && self.doubts[scenario].is_empty()
            }
            Notice::Closed(findings) => {
                self.complete(&mut findings.properties[..count], &mut findings.scenarios, 0);
                true
            }
            Notice::Timer(..) | Notice::Saw(_) => true,
        };
        is_news.then_some(notice)
    }

    fn doubt(&self, scenario: usize, result: &mut ScenarioResult) {
        for doubt in &self.doubts[scenario] {
            if std::mem::replace(&mut result.verdict, Verdict::Inconclusive) != Verdict::Inconclusive {
                result.reason += ", but some of the data is in doubt";
            }
            result.doubts.extend((!result.doubts.contains(doubt)).then(|| doubt.clone()));
        }
    }

    /// A property's result on all that has been judged, from that of its masked form. `last` is the
    /// trace's last instant.
    pub(super) fn joined(&self, property: usize, later: PropertyResult, last: i64) -> PropertyResult {
        let stored = self.property(property).map(|it| it.result.result(&later.name));
        match (stored, self.footing.demands.extremes[property]) {
            (Some(earlier), _) if self.is_final(property) || self.froms[property].is_none() => earlier,
            (Some(earlier), Some(extreme)) => {
                let grace = self.program.properties[property].settings.grace(last);
                let is_in_time = !self.stored().is_some_and(|it| it.has_doubtful_ties)
                    && earlier.start.or(later.start).is_some_and(|start| start.nanos() <= grace);
                join([earlier, later], extreme, self.overlap(property), is_in_time)
            }
            _ if self.froms[property].is_none() => self.unjudged(property),
            _ if later.verdict == Verdict::Violated => PropertyResult { doubts: Vec::new(), ..later },
            _ => later,
        }
    }

    fn unjudged(&self, property: usize) -> PropertyResult {
        let result =
            PropertyResult::unjudged(&self.program, &self.program.properties[property], String::new());
        PropertyResult { doubts: Vec::new(), ..result }
    }

    fn complete(&self, properties: &mut [PropertyResult], scenarios: &mut [ScenarioResult], last: i64) {
        for (property, result) in properties.iter_mut().enumerate() {
            *result = self.joined(property, result.clone(), last);
            let is_worst = self.footing.demands.extremes[property] == Some(Extreme::Min);
            self.lacks(property).into_iter().for_each(|lacks| allow_for_gap(result, is_worst, lacks));
        }
        for (scenario, result) in scenarios.iter_mut().enumerate() {
            self.doubt(scenario, result);
            self.final_scenario(scenario).into_iter().for_each(|stored| *result = stored);
        }
    }

    /// As [`Self::restore`], but for the properties.
    pub(super) fn restore_others(&self, run: &mut Run) {
        let last = run.duration.nanos();
        self.complete(&mut [], &mut run.scenarios, last);
        run.metrics.iter_mut().enumerate().for_each(|(metric, result)| self.metric(metric, result, last));
    }

    /// A metric's result, from that on the rows.
    fn metric(&self, metric: usize, result: &mut MetricResult, last: i64) {
        let print = &self.footing.demands.metrics[metric].print;
        if let Some((value, doubts)) = self.stored().and_then(|it| it.closed.as_ref()?.metrics.get(print)) {
            (result.value, result.doubts) = (value.map(|it| it.0), doubts.clone());
        } else if self.froms[self.program.properties.len() + metric].is_none_or(|from| from > last) {
            (result.value, result.doubts) = (None, vec![GONE.into()]);
        }
    }

    /// Makes a run on the rows one on the whole trace.
    pub(in crate::commands::watch) fn restore(&self, run: &mut Run) {
        self.complete(&mut run.properties, &mut [], run.duration.nanos());
        self.restore_others(run);
        // The rows alone cannot tell whether a pass was an empty one.
        run.warnings.retain(|warning| {
            !run.properties.iter().any(|it| warning.starts_with(&format!("`{}` passes, but ", it.name)))
        });
        for (property, result) in run.properties.iter().enumerate() {
            let flaws = result
                .explanation
                .iter()
                .filter(|_| result.verdict == Verdict::Satisfied)
                .flat_map(|it| &it.warnings);
            run.warnings.extend(flaws.map(|flaw| format!("`{}` passes, but {flaw}", result.name)));
            let lacks = self.lacks(property).filter(|_| result.verdict == Verdict::Violated);
            run.warnings
                .extend(lacks.map(|lacks| format!("`{}` may have more violations: {lacks}", result.name)));
        }
    }

    /// The run of a trace of which only the checkpoint tells.
    pub(super) fn run(&self, input: (&str, usize)) -> Run {
        let stored = self.stored().expect("it is in the checkpoint");
        let mut run = Run::unjudged(&self.program, input, stored.key.clone(), GONE);
        let tallies = tracegate_traces::messages::Tallies::from(stored.tallies);
        (run.start, run.duration, run.rows) =
            (Time::from_nanos(stored.origin), Time::from_nanos(stored.last), tallies.counts.messages);
        if let Some(closed) = &stored.closed {
            (run.clock, run.warnings) = (closed.clock.clone(), closed.warnings.clone());
        }
        self.restore(&mut run);
        run
    }
}

/// Anything may have happened in a stretch that was not judged. That leaves only a violation of a
/// property that `is_worst` of its stretches.
fn allow_for_gap(result: &mut PropertyResult, is_worst: bool, doubt: String) {
    if let Some(robustness) = &mut result.robustness {
        robustness.lower = f64::NEG_INFINITY;
        robustness.upper = if is_worst { robustness.upper } else { f64::INFINITY };
    }
    if !is_worst || result.verdict != Verdict::Violated {
        (result.verdict, result.explanation) = (Verdict::Inconclusive, None);
        result.doubts.push(doubt);
    }
}

/// The result on two stretches in a row. `is_in_time` says that the property's start is not late.
fn join(
    [mut earlier, later]: [PropertyResult; 2],
    extreme: Extreme,
    overlap: Option<Time>,
    is_in_time: bool,
) -> PropertyResult {
    let is_worst = extreme == Extreme::Min;
    // What came before the start only caps the result.
    if earlier.start.is_none() && later.start.is_some() {
        match &mut earlier.robustness {
            Some(robustness) if is_worst => robustness.lower = robustness.upper,
            _ => return later,
        }
    }
    // The default grace grows with the trace, and may since have taken in a start that was late.
    let was_only_late = earlier.doubts.is_empty() && earlier.robustness.is_some_and(|it| it.lower > 0.0);
    if earlier.verdict == Verdict::Inconclusive
        && was_only_late
        && is_in_time
        && later.verdict == Verdict::Satisfied
    {
        (earlier.verdict, earlier.explanation) = (Verdict::Satisfied, None);
    }
    let pick = if is_worst { f64::min } else { f64::max };
    let robustness = earlier.robustness.zip(later.robustness).map(|(mut both, other)| {
        (both.lower, both.upper) = (pick(both.lower, other.lower), pick(both.upper, other.upper));
        both
    });
    let mut doubts = earlier.doubts.clone();
    doubts.extend(later.doubts.iter().filter(|it| !earlier.doubts.contains(it)).cloned());
    let verdict = match if is_worst {
        earlier.verdict.max(later.verdict)
    } else {
        earlier.verdict.min(later.verdict)
    } {
        Verdict::Satisfied if !doubts.is_empty() => Verdict::Inconclusive,
        verdict => verdict,
    };
    doubts.retain(|_| verdict == Verdict::Inconclusive);

    let bound = |it: Option<crate::Robustness>| {
        it.map(|it| if verdict == Verdict::Violated { it.upper } else { it.lower })
    };
    let decides = earlier.explanation.is_some() && bound(earlier.robustness) == bound(robustness);
    let [explanation, other] = if decides {
        [earlier.explanation, later.explanation]
    } else {
        [later.explanation, earlier.explanation]
    };
    let explanation = explanation.map(|mut it| {
        if let Some(other) = other {
            it.warnings.retain(|warning| other.warnings.contains(warning));
            it.is_exercised = it.is_exercised.max(other.is_exercised);
        }
        it
    });
    let violations =
        earlier.violations.zip(later.violations).map(|(earlier, later)| append(earlier, later, overlap));
    PropertyResult {
        name: later.name,
        verdict,
        start: earlier.start.or(later.start),
        robustness,
        violations,
        explanation,
        doubts,
    }
}

fn append(mut all: Violations, mut later: Violations, overlap: Option<Time>) -> Violations {
    if later.spans.first().is_some_and(|first| Some(first.start) == overlap) && all.count > 0 {
        let rest = later.spans.remove(0);
        later.count -= 1;
        let is_listed = all.count == all.spans.len() as u64;
        all.spans.last_mut().filter(|_| is_listed).into_iter().for_each(|last| last.end = rest.end);
    }
    all.count += later.count;
    all.spans.extend(later.spans);
    all.spans.truncate(LISTED);
    all
}
