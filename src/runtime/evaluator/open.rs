//! One trace in an evaluator, and how its findings come together at its end.

use std::ops::Range;

use foldhash::HashMap;
use tracegate_traces::Summary;

use crate::error::{Error, Result};
use crate::plan::Purpose;
use crate::reference::naive;
use crate::results::Findings;
use crate::runtime::announced::Announced;
use crate::runtime::arrivals::Arrivals;
use crate::runtime::doubts::{Grounds, Ledger};
use crate::runtime::lookalikes::Lookalikes;
use crate::runtime::{JobPlan, Notice, Output, Rounds, TraceResult};

/// A trace that is being read, or has just ended.
pub(super) struct Open {
    points: Range<usize>,
    pub(super) span: Option<(i64, i64)>,
    pub(super) arrivals: Arrivals,
    pub(super) lookalikes: Lookalikes,
    /// Absent once it has ended.
    pub(super) rounds: Option<Rounds>,
    pub(super) whole: naive::Trace,
    pub(super) ledger: Ledger,
    /// By property and point, if they are wanted.
    pub(super) grounds: HashMap<usize, Vec<Grounds>>,
    pub(super) announced: Announced,
    /// What the dataflow gave at the close.
    pub(super) results: Vec<Output>,
}

impl Open {
    pub(super) fn new(planned: &JobPlan, key: u64, block: &Range<usize>) -> Self {
        let JobPlan { plan, points, atoms, purpose, .. } = planned;
        let wants_all = *purpose != Purpose::Verdict || !plan.program.metrics.is_empty();
        let mut ledger = Ledger::new((plan.clone(), atoms.clone(), points.clone()), block.clone(), wants_all);
        let memory = planned.memories.as_ref().and_then(|memories| memories(super::trace_of(key)));
        memory
            .and_then(|it| it.spacings)
            .into_iter()
            .for_each(|(longest, until)| ledger.spacings.recall(&longest, until));
        Self {
            ledger,
            points: block.clone(),
            span: None,
            arrivals: Arrivals::default(),
            lookalikes: Lookalikes::default(),
            rounds: Some(Rounds::new(plan, key, block.clone())),
            whole: naive::Trace::default(),
            grounds: HashMap::default(),
            announced: Announced::default(),
            results: Vec::new(),
        }
    }

    /// Its result, once it has ended and been settled. `name` is its input's.
    pub(super) fn conclude(
        mut self,
        (planned, naive): (&JobPlan, bool),
        (name, trace): (&str, usize),
        summary: Summary,
        notify: &mut dyn FnMut(Notice),
    ) -> Result<TraceResult> {
        let (program, mut findings) = (&planned.plan.program, self.findings((planned, naive), name)?);
        let mut unsure = Vec::new();
        for (position, findings) in findings.iter_mut().enumerate().filter(|_| !self.ledger.is_clear()) {
            let (point, mut lacks) = (self.points.start + position, false);
            for (index, (property, result)) in
                program.properties.iter().zip(&mut findings.properties).enumerate()
            {
                let grounds = self.grounds.get(&index).map(|grounds| &grounds[position]);
                lacks |= self.ledger.weigh_property(property, point, grounds, result);
            }
            for (scenario, result) in program.scenarios.iter().zip(&mut findings.scenarios) {
                lacks |= self.ledger.weigh_scenario(scenario, point, result);
            }
            for (metric, result) in program.metrics.iter().zip(&mut findings.metrics) {
                self.ledger.weigh_metric(metric, point, result);
            }
            unsure.extend(lacks.then_some(position));
        }
        if let Some(findings) = findings.first_mut() {
            self.announced.close(findings, notify);
            let results = program.properties.iter().zip(&mut findings.properties);
            for (property, result) in
                results.filter(|_| planned.memories.is_some() && !self.ledger.is_clear())
            {
                self.ledger.weigh_earlier_pass(property, result);
            }
            if planned.purpose == Purpose::Alarm {
                notify(Notice::Closed(findings.clone().into()));
            }
        }
        let (arrivals, lookalikes, (origin, last)) =
            (self.arrivals, self.lookalikes, self.span.unwrap_or_default());
        Ok(TraceResult {
            trace,
            origin,
            last,
            summary,
            arrivals,
            lookalikes,
            first_point: self.points.start,
            findings,
            unsure,
            has_doubtful_ties: self.ledger.has_doubtful_ties(),
            spacings: planned.memories.as_ref().map_or_else(Vec::new, |_| self.ledger.spacings.all()),
        })
    }

    /// What the evaluators make of the rows of a trace that has ended, by point. If both ran, they must agree.
    fn findings(&mut self, (planned, naive): (&JobPlan, bool), name: &str) -> Result<Vec<Findings>> {
        let (JobPlan { plan, points, purpose, .. }, mut slow) = (planned, Vec::new());
        if naive {
            self.whole.close();
            slow.extend(
                self.points.clone().map(|point| naive::judge(&plan.program, points.get(point), &self.whole)),
            );
        }
        let mut fast = gather(std::mem::take(&mut self.results));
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
}

/// From results by check to findings by point.
fn gather(mut outputs: Vec<Output>) -> Vec<Findings> {
    outputs.sort_by_key(|output| match output {
        Output::Property(index, _) | Output::Scenario(index, _) | Output::Metric(index, _) => *index,
        _ => usize::MAX,
    });
    let properties = outputs.iter().filter(|output| matches!(output, Output::Property(..))).count();
    let scenarios = outputs.iter().filter(|output| matches!(output, Output::Scenario(..))).count();
    let mut findings = Vec::new();
    let room = || Findings {
        properties: Vec::with_capacity(properties),
        scenarios: Vec::with_capacity(scenarios),
        metrics: Vec::new(),
    };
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
            Output::Metric(_, results) => {
                findings.resize_with(results.len(), room);
                findings.iter_mut().zip(results).for_each(|(found, result)| found.metrics.push(result));
            }
            Output::Explanation(index, it) => findings[0].properties[index].explanation = Some(it),
            _ => {}
        }
    }
    findings
}
