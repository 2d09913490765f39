//! Takes the events of an input, and gives the findings of its traces.

use std::sync::Arc;

use foldhash::HashMap;
use tracegate_operators::Verdict;
use tracegate_traces::{Event, Summary};

use super::arrivals::Arrivals;
use super::driver::Driver;
use super::{Graph, Ingest, Judging, Notice, Output, ingest, properties, scenarios};
use crate::error::{Error, Result};
use crate::plan::Purpose;
use crate::program::Program;
use crate::results::Findings;
use crate::words::counted;
use crate::{Algorithm, Options, naive};

/// One trace, judged at the points of one block.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Judged {
    /// Its number in its input.
    pub(crate) trace: usize,
    /// Its first instant, on its own clock.
    pub(crate) origin: i64,
    /// Its last instant, counted from the first.
    pub(crate) last: i64,
    pub(crate) summary: Summary,
    pub(crate) arrivals: Arrivals,
    /// The point of the first findings. The others follow.
    pub(crate) first_point: usize,
    pub(crate) findings: Vec<Findings>,
}

impl Judged {
    /// What the user should know about the trace, a sentence each.
    pub(crate) fn warnings(&self, program: &Program) -> Vec<String> {
        let mut warnings = self.summary.warnings.clone();
        if self.summary.replaced > 0 {
            let samples = counted(self.summary.replaced, "sample");
            warnings.push(format!("later rows with the same time replaced {samples}"));
        }
        warnings
            .extend(program.properties.iter().filter_map(|it| self.arrivals.warning(program, it, self.last)));
        for property in &self.findings[0].properties {
            let doubts = property.explanation.iter().flat_map(|it| &it.warnings);
            warnings.extend(doubts.map(|doubt| format!("`{}` passes, but {doubt}", property.name)));
        }
        warnings
    }
}

/// A trace that is being read.
struct Open {
    span: Option<(i64, i64)>,
    arrivals: Arrivals,
    ingest: Ingest,
    whole: naive::Trace,
}

/// One worker's evaluator: the dataflow, the naive one, or both.
pub(crate) struct Judge {
    judging: Arc<Judging>,
    driver: Option<Driver<(u64, Output)>>,
    naive: bool,
    block_size: usize,
    /// The block at which traces that begin now are judged.
    pub(crate) block: usize,
    open: HashMap<usize, Open>,
    /// The traces that have ended since the last settling, with the naive evaluator's findings.
    ended: Vec<Judged>,
}

impl Judge {
    pub(crate) fn new(judging: Arc<Judging>, block_size: usize, options: &Options) -> Self {
        let dataflow = || {
            Driver::new(|source| {
                let graph = Graph::new(source, judging.plan.clone(), judging.points.clone(), block_size);
                let mut outputs = scenarios::judge(&graph, &judging);
                let (judged, alarms) =
                    (judging.properties.iter().enumerate(), judging.alarms.iter().enumerate());
                outputs.extend(judged.map(|(index, &outlet)| properties::judge(&graph, index, outlet)));
                outputs.extend(alarms.map(|(index, &outlet)| properties::alarm(&graph, index, outlet)));
                let witnesses = judging.witnesses.iter().cloned().enumerate();
                outputs.extend(witnesses.map(|(index, witness)| properties::explain(&graph, index, witness)));
                outputs
            })
        };
        Self {
            driver: (options.cross_check || options.algorithm == Algorithm::Incremental).then(dataflow),
            naive: options.cross_check || options.algorithm == Algorithm::Naive,
            judging,
            block_size,
            block: 0,
            open: HashMap::default(),
            ended: Vec::new(),
        }
    }

    /// Takes an event of the input called `name`. Nothing comes of it before [`Self::settle`].
    pub(crate) fn feed(&mut self, name: &str, event: Event) -> Result<()> {
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        match event {
            Event::Rows { trace, batch } => {
                let plan = &self.judging.plan;
                let open = self.open.entry(trace).or_insert_with(|| Open {
                    span: None,
                    arrivals: Arrivals::default(),
                    ingest: Ingest::new(plan, trace as u64, self.block),
                    whole: naive::Trace::default(),
                });
                let (origin, _) = *open.span.insert(ingest::extend(open.span, &batch).map_err(invalid)?);
                open.arrivals.note(&batch, plan.program.signals.len(), origin);
                if let Some(driver) = &mut self.driver {
                    driver.send(open.ingest.rows(&batch).map_err(invalid)?);
                }
                if self.naive {
                    open.whole.push_batch(&batch);
                }
            }
            Event::Aside { .. } => {}
            Event::End { trace, summary } => {
                let open = self.open.remove(&trace).expect("a trace has rows before its end");
                self.end(trace, open, summary);
            }
        }
        Ok(())
    }

    fn end(&mut self, trace: usize, Open { span, arrivals, ingest, mut whole }: Open, summary: Summary) {
        if let Some((driver, close)) = self.driver.as_mut().zip(ingest.close()) {
            driver.send(close);
        }
        let Judging { plan, points, .. } = &*self.judging;
        let (first_point, mut findings) = (self.block * self.block_size, Vec::new());
        if self.naive {
            whole.close();
            let block = first_point..points.len().min(first_point + self.block_size);
            findings.extend(block.map(|point| naive::judge(&plan.program, points.get(point), &whole)));
        }
        let (origin, last) = span.unwrap_or_default();
        self.ended.push(Judged { trace, origin, last, summary, arrivals, first_point, findings });
    }

    /// Evaluates what has been fed. Notices, each with its trace, go to `notify`, and the traces
    /// that have ended are returned.
    pub(crate) fn settle(
        &mut self,
        name: &str,
        mut notify: impl FnMut(usize, Notice),
    ) -> Result<Vec<Judged>> {
        let mut results = HashMap::<u64, Vec<Output>>::default();
        for (key, output) in self.driver.as_mut().map_or_else(Vec::new, Driver::settle) {
            match output {
                Output::Notice(notice) => notify(key as usize, notice),
                result => results.entry(key).or_default().push(result),
            }
        }
        let mut ended = std::mem::take(&mut self.ended);
        for judged in &mut ended {
            if self.judging.purpose == Purpose::Verdict {
                judged.findings.iter_mut().for_each(Findings::keep_verdicts_only);
            }
            if let Some(outputs) = results.remove(&(judged.trace as u64)) {
                let mut findings = gather(outputs);
                if self.judging.purpose == Purpose::Verdict {
                    findings.iter_mut().for_each(Findings::keep_verdicts_only);
                }
                let naive = std::mem::replace(&mut judged.findings, findings);
                let differ = |(fast, naive): (&Findings, Findings)| {
                    fast.without_reasons().first_difference(&naive.without_reasons())
                };
                if let Some(difference) = judged.findings.iter().zip(naive).find_map(differ) {
                    return Err(Error::of_difference(name, difference));
                }
            }
            if judged.summary.late > 0 {
                judged.findings.iter_mut().for_each(doubt);
            }
        }
        Ok(ended)
    }

    /// Forgets the open traces, of an input that could not be read to its end.
    pub(crate) fn abandon(&mut self) {
        let closes = self.open.drain().filter_map(|(_, open)| open.ingest.close());
        if let Some(driver) = &mut self.driver {
            closes.for_each(|close| driver.send(close));
        }
    }
}

/// From results by check to findings by point.
fn gather(mut outputs: Vec<Output>) -> Vec<Findings> {
    outputs.sort_by_key(|output| match output {
        Output::Property(index, _) | Output::Scenario(index, _) => *index,
        Output::Explanation(..) | Output::Notice(_) => usize::MAX,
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
            Output::Notice(_) => {}
        }
    }
    findings
}

/// A message that was left out might have shown a violation.
fn doubt(findings: &mut Findings) {
    const LATE: &str = "messages were left out for being late";
    for property in findings.properties.iter_mut().filter(|property| property.verdict == Verdict::Satisfied) {
        property.verdict = Verdict::Inconclusive;
        property
            .explanation
            .iter_mut()
            .for_each(|it| it.text = format!("{LATE}; in the others, {}", it.text));
    }
    for scenario in findings.scenarios.iter_mut().filter(|scenario| scenario.verdict == Verdict::Satisfied) {
        scenario.verdict = Verdict::Inconclusive;
        scenario.reason = LATE.into();
    }
}
