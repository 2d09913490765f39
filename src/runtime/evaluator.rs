//! Takes the events of an input, and gives the findings of its traces.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use tracegate_traces::{Aside, Event, Summary};

use super::announced::Announced;
use super::arrivals::Arrivals;
use super::driver::Driver;
use super::lookalikes::Lookalikes;
use super::memory::Guard;
use super::{
    Graph, JobPlan, Notice, Output, Rounds, TraceResult, grounds, properties, rounds, scenarios, timers,
};
use crate::error::{Error, Result};
use crate::plan::Purpose;
use crate::reference::naive;
use crate::results::Findings;
use crate::runtime::doubts::{Grounds, Ledger};
use crate::{Algorithm, Options};

/// A trace that is being read, or has just ended.
struct Open {
    points: Range<usize>,
    span: Option<(i64, i64)>,
    arrivals: Arrivals,
    lookalikes: Lookalikes,
    /// Absent once it has ended.
    ingest: Option<Rounds>,
    whole: naive::Trace,
    ledger: Ledger,
    /// By property and point, if they are wanted.
    grounds: HashMap<usize, Vec<Grounds>>,
    announced: Announced,
    /// What the dataflow gave at the close.
    results: Vec<Output>,
}

/// One worker's evaluator: the dataflow, the naive one, or both.
pub(crate) struct Evaluator {
    planned: Arc<JobPlan>,
    driver: Option<Driver<(u64, Output)>>,
    naive: bool,
    block_size: usize,
    /// The block at which traces that begin now are judged.
    pub(crate) block: usize,
    open: HashMap<usize, Open>,
    /// Since the last settling: the traces that have ended and, in a live run, those whose doubts
    /// may bear on what has been announced.
    ended: Vec<(usize, Summary)>,
    to_review: Vec<usize>,
    guard: Guard,
}

impl Evaluator {
    pub(crate) fn new(planned: Arc<JobPlan>, block_size: usize, options: &Options) -> Self {
        let mut guard = Guard::default();
        let dataflow = || {
            Driver::new(|source| {
                let graph = Graph::new(source, planned.plan.clone(), planned.points.clone(), block_size);
                guard.held = graph.context.held.clone();
                let mut outputs = scenarios::judge(&graph, &planned);
                outputs.extend(timers::follow(&graph, &planned));
                let (judged, alarms) =
                    (planned.properties.iter().enumerate(), planned.alarms.iter().enumerate());
                outputs.extend(judged.map(|(index, &outlet)| properties::judge(&graph, index, outlet)));
                outputs.extend(alarms.map(|(index, &outlet)| properties::alarm(&graph, index, outlet)));
                let witnesses = planned.witnesses.iter().cloned().enumerate();
                outputs
                    .extend(witnesses.map(|(index, witness)| {
                        properties::explain(&graph, index, witness, &planned.budget)
                    }));
                outputs.extend(planned.obligations.iter().enumerate().map(|(index, parts)| {
                    let is_live = planned.purpose == Purpose::Alarm;
                    grounds::follow(&graph, (index, planned.properties[index].root), parts, is_live)
                }));
                outputs
            })
        };
        Self {
            driver: (options.cross_check || options.algorithm == Algorithm::Incremental).then(dataflow),
            naive: options.cross_check || options.algorithm == Algorithm::Naive,
            planned,
            block_size,
            block: 0,
            open: HashMap::default(),
            ended: Vec::new(),
            to_review: Vec::new(),
            guard,
        }
    }

    /// Takes an event of the input called `name`. Nothing comes of it before [`Self::settle`].
    pub(crate) fn feed(&mut self, name: &str, event: Event) -> Result<()> {
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        let (trace, JobPlan { plan, points, atoms, purpose, constants, first_samples, .. }) =
            (event.trace(), &*self.planned);
        let open = self.open.entry(trace).or_insert_with(|| {
            let block = self.block * self.block_size..points.len().min((self.block + 1) * self.block_size);
            Open {
                ledger: Ledger::new(
                    (plan.clone(), atoms.clone(), points.clone()),
                    block.clone(),
                    *purpose != Purpose::Verdict,
                ),
                points: block,
                span: None,
                arrivals: Arrivals::default(),
                lookalikes: Lookalikes::default(),
                ingest: Some(Rounds::new(plan, trace as u64, self.block)),
                whole: naive::Trace::default(),
                grounds: HashMap::default(),
                announced: Announced::default(),
                results: Vec::new(),
            }
        });
        let ingest = open.ingest.as_mut().expect("nothing follows a trace's end");
        match event {
            Event::Rows { batch, .. } => {
                let (origin, _) = *open.span.insert(rounds::extend(open.span, &batch).map_err(invalid)?);
                open.arrivals.note(&batch, (plan.program.signals.len(), *first_samples), origin);
                open.lookalikes.note(constants, &batch);
                open.ledger.note_rows(&batch);
                if let Some(driver) = &mut self.driver {
                    driver.send(ingest.rows(&batch).map_err(invalid)?);
                }
                if self.naive {
                    open.whole.push_batch(&batch);
                }
            }
            Event::Aside { aside, .. } => {
                ingest.note(&aside);
                open.ledger.note(&aside);
                if let Aside::Float32(signal) = aside {
                    open.whole.note_float32(signal);
                }
            }
            Event::End { summary, .. } => {
                open.ledger.note_end(&summary);
                let close = open.ingest.take().and_then(|ingest| ingest.close_after(&open.arrivals));
                self.driver.iter_mut().zip(close).for_each(|(driver, close)| driver.send(close));
                self.ended.push((trace, summary));
            }
        }
        if *purpose == Purpose::Alarm && !open.ledger.is_clear() {
            self.to_review.push(trace);
        }
        Ok(())
    }

    /// Evaluates what has been fed. Notices, each with its trace, go to `notify`, and the traces
    /// that have ended are returned.
    pub(crate) fn settle(
        &mut self,
        name: &str,
        mut notify: impl FnMut(usize, Notice),
    ) -> Result<Vec<TraceResult>> {
        let (program, mut notices) = (&*self.planned.plan.program, Vec::new());
        for (key, output) in self.driver.as_mut().map_or_else(Vec::new, Driver::settle) {
            let Some(open) = self.open.get_mut(&(key as usize)) else { continue };
            match output {
                Output::Notice(notice) => notices.push((key as usize, notice)),
                Output::Grounds(property, grounds) => drop(open.grounds.insert(property, grounds)),
                result => open.results.push(result),
            }
        }
        for (trace, notice) in notices {
            let Open { announced, ledger, grounds, .. } =
                self.open.get_mut(&trace).expect("it was just seen");
            announced.pass_on((program, ledger, grounds), notice, &mut |notice| notify(trace, notice));
        }
        self.to_review.sort_unstable();
        self.to_review.dedup();
        for trace in self.to_review.drain(..) {
            if let Some(Open { announced, ledger, grounds, .. }) = self.open.get_mut(&trace) {
                announced.review((program, ledger, grounds), &mut |notice| notify(trace, notice));
            }
        }
        if self.ended.is_empty() {
            self.guard.check(&self.planned, name, self.open.len())?;
        }
        let ended = std::mem::take(&mut self.ended).into_iter();
        ended
            .map(|(trace, summary)| self.conclude(name, trace, summary, &mut |notice| notify(trace, notice)))
            .collect()
    }

    fn conclude(
        &mut self,
        name: &str,
        trace: usize,
        summary: Summary,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<TraceResult> {
        let mut open = self.open.remove(&trace).expect("a trace is open until it is concluded");
        let (program, mut findings) = (&self.planned.plan.program, self.findings(name, &mut open)?);
        let mut unsure = Vec::new();
        for (position, findings) in findings.iter_mut().enumerate().filter(|_| !open.ledger.is_clear()) {
            let (point, mut lacks) = (open.points.start + position, false);
            for (index, (property, result)) in
                program.properties.iter().zip(&mut findings.properties).enumerate()
            {
                let grounds = open.grounds.get(&index).map(|grounds| &grounds[position]);
                lacks |= open.ledger.weigh_property(property, point, grounds, result);
            }
            for (scenario, result) in program.scenarios.iter().zip(&mut findings.scenarios) {
                lacks |= open.ledger.weigh_scenario(scenario, point, result);
            }
            unsure.extend(lacks.then_some(position));
        }
        open.announced.close(&findings[0], notify);
        let (arrivals, lookalikes, (origin, last)) =
            (open.arrivals, open.lookalikes, open.span.unwrap_or_default());
        Ok(TraceResult {
            trace,
            origin,
            last,
            summary,
            arrivals,
            lookalikes,
            first_point: open.points.start,
            findings,
            unsure,
        })
    }

    /// What the evaluators make of the rows of a trace that has ended, by point. If both ran, they must agree.
    fn findings(&self, name: &str, open: &mut Open) -> Result<Vec<Findings>> {
        let (JobPlan { plan, points, purpose, .. }, mut slow) = (&*self.planned, Vec::new());
        if self.naive {
            open.whole.close();
            slow.extend(
                open.points.clone().map(|point| naive::judge(&plan.program, points.get(point), &open.whole)),
            );
        }
        let mut fast = gather(std::mem::take(&mut open.results));
        if *purpose == Purpose::Verdict {
            fast.iter_mut().chain(&mut slow).for_each(Findings::keep_verdicts_only);
        }
        let differ = |(fast, slow): (&Findings, &Findings)| {
            fast.without_reasons().first_difference(&slow.without_reasons())
        };
        match fast.iter().zip(&slow).find_map(differ) {
            Some(difference) => Err(Error::of_difference(name, difference)),
            None => Ok(if fast.is_empty() { slow } else { fast }),
        }
    }

    /// Forgets the open traces, of an input that could not be read to its end.
    pub(crate) fn abandon(&mut self) {
        for (_, open) in self.open.extract_if(|_, open| open.ingest.is_some()) {
            let close = open.ingest.and_then(|ingest| ingest.close_after(&open.arrivals));
            self.driver.iter_mut().zip(close).for_each(|(driver, close)| driver.send(close));
        }
    }
}

/// From results by check to findings by point.
fn gather(mut outputs: Vec<Output>) -> Vec<Findings> {
    outputs.sort_by_key(|output| match output {
        Output::Property(index, _) | Output::Scenario(index, _) => *index,
        Output::Explanation(..) | Output::Grounds(..) | Output::Notice(_) => usize::MAX,
    });
    let properties = outputs.iter().filter(|output| matches!(output, Output::Property(..))).count();
    let scenarios = outputs.iter().filter(|output| matches!(output, Output::Scenario(..))).count();
    let mut findings = Vec::new();
    let room =
        || Findings { properties: Vec::with_capacity(properties), scenarios: Vec::with_capacity(scenarios) };
    for output in outputs {
        match output {
            Output::Property(_, results) => {
                findings.resize_with(results.len(), room);
                findings.iter_mut().zip(results).for_each(|(found, result)| found.properties.push(result));
            }
            Output::Scenario(_, results) => {
                findings.resize_with(results.len(), room);
                findings.iter_mut().zip(results).for_each(|(found, result)| found.scenarios.push(result));
            }
            Output::Explanation(index, it) => findings[0].properties[index].explanation = Some(it),
            Output::Grounds(..) | Output::Notice(_) => {}
        }
    }
    findings
}
