//! Takes the events of an input, and gives the findings of its traces.

#[cfg(test)]
pub(super) mod alone;
mod open;
mod operators;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use open::Open;
use operators::operators;
use timely::dataflow::Scope;
use tracegate_operators::dataflow::Part;
use tracegate_traces::{Aside, Event, Input, Summary};

use super::flow::pause;
use super::kernels::Kernels;
use super::live::Notify;
use super::memory::{Guard, MOST_HELD};
use super::slices::Abridged;
use super::{Graph, JobPlan, Output, TraceResult, rounds};
use crate::error::{Error, Result};
use crate::plan::{NodeId, Purpose};
use crate::{Algorithm, Options};

/// The end of a trace weighs as much as this many rows, for each point.
const END_ROWS: usize = 128;

/// Its beginning weighs this many, so that memory is looked at again before very many keys are new.
const BEGINNING_ROWS: usize = 32;

/// Short events are evaluated once they weigh this many. More would leave the cache.
const TOGETHER_ROWS: usize = 8192;

/// Where the parts of a plan's taps wait for the caller.
pub(super) type Taps = Rc<RefCell<Vec<(NodeId, Part)>>>;

/// One of the inputs that an evaluator is being fed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source(u32);

impl Source {
    /// Tells one of its traces from all others in the dataflow.
    fn key(self, trace: usize) -> u64 {
        u64::from(self.0) << 32 | trace as u64
    }

    fn of(key: u64) -> Self {
        Self((key >> 32) as u32)
    }
}

/// The number that a trace has in its input.
pub(super) fn trace_of(key: u64) -> usize {
    key as u32 as usize
}

struct Fed {
    name: String,
    points: Range<usize>,
    /// Whether it could be read again for fewer points.
    is_divisible: bool,
    results: Vec<TraceResult>,
    /// The traces that have ended early, each with its whole summary once that has come.
    early: HashMap<usize, Option<Summary>>,
}

/// The work that an event makes at so many points, in rows.
pub(super) fn weight(event: &Event, points: usize) -> usize {
    match event {
        Event::Rows { batch, .. } => batch.num_rows(),
        Event::Aside { .. } => 0,
        Event::End { .. } => END_ROWS * points,
    }
}

/// One worker's evaluator: a graph of kernels, the naive one, or both.
pub(super) struct Evaluator {
    planned: Arc<JobPlan>,
    kernels: Option<Kernels>,
    naive: bool,
    pub(super) notify: Option<Notify>,
    pub(super) taps: Taps,
    sources: HashMap<Source, Fed>,
    latest: Source,
    /// By key.
    open: HashMap<u64, Open>,
    /// Since the last settling: the weight of the events, the traces that have ended and, in a live
    /// run, those whose doubts may bear on what has been announced.
    pending: usize,
    ended: Vec<(u64, Summary)>,
    to_review: Vec<u64>,
    batch_rows: usize,
    guard: Guard,
    was_crowded: bool,
}

impl Evaluator {
    pub(super) fn new(
        scope: Scope<'_, u64>,
        planned: &Arc<JobPlan>,
        options: &Options,
        batch_rows: usize,
    ) -> Self {
        let mut guard = Guard::default();
        let kernels = || {
            Kernels::new(scope, |source| {
                let JobPlan { plan, points, sites, purpose, .. } = &**planned;
                let stepping = match purpose {
                    Purpose::Verdict => plan.stepping_for_verdicts(),
                    _ => plan.stepping_always(),
                };
                let graph = Graph::new(source, plan.clone(), points.clone(), sites, &stepping);
                guard.held = graph.context.held.clone();
                operators(&graph, planned)
            })
        };
        Self {
            kernels: (options.cross_check || options.algorithm == Algorithm::Incremental).then(kernels),
            naive: options.cross_check || options.algorithm == Algorithm::Naive,
            planned: planned.clone(),
            notify: None,
            taps: Taps::default(),
            sources: HashMap::default(),
            latest: Source(0),
            open: HashMap::default(),
            pending: 0,
            ended: Vec::new(),
            to_review: Vec::new(),
            guard,
            was_crowded: false,
            batch_rows,
        }
    }

    /// Makes ready for the input called `name`, whose traces are judged at `points`.
    pub(super) fn begin(&mut self, name: String, points: Range<usize>) -> Source {
        self.latest.0 = self.latest.0.wrapping_add(1);
        self.sources.insert(
            self.latest,
            Fed { name, points, is_divisible: false, results: Vec::new(), early: HashMap::default() },
        );
        self.latest
    }

    /// The same, but feeding it fails if it could be read again and its points hold too much together.
    pub(super) fn begin_input(&mut self, input: &Input, points: Range<usize>) -> Source {
        let (is_divisible, source) =
            (points.len() > 1 && input.size().is_some(), self.begin(input.name(), points));
        self.sources.entry(source).and_modify(|fed| fed.is_divisible = is_divisible);
        source
    }

    /// Whether that was the latest failure. It says so once.
    pub(super) fn was_crowded(&mut self) -> bool {
        std::mem::take(&mut self.was_crowded)
    }

    /// The results of an input whose traces have all ended and been settled, in order.
    pub(super) fn finish(&mut self, source: Source) -> Vec<TraceResult> {
        let Fed { mut results, early, .. } = self.sources.remove(&source).expect("an input is finished once");
        results.sort_by_key(|result| result.trace);
        for (trace, summary) in early {
            let position = results.partition_point(|result| result.trace < trace);
            results[position].summary = summary.expect("a trace that ends early ends again");
        }
        results
    }

    /// Forgets an input that could not be read to its end.
    pub(super) fn abandon(&mut self, source: Source) {
        self.sources.remove(&source);
        self.ended.retain(|(key, _)| Source::of(*key) != source);
        for (_, open) in self.open.extract_if(|&key, _| Source::of(key) == source) {
            self.kernels.iter_mut().zip(open.rounds).for_each(|(kernels, it)| kernels.abandon(it.abandon()));
        }
    }

    /// Takes what was found in the rows that the next piece of an input's only trace lacks.
    pub(super) fn skip(&mut self, source: Source, Abridged { skip, last, spacings, lookalikes }: Abridged) {
        let (key, fed) = (source.key(0), &self.sources[&source]);
        let open = self.open.entry(key).or_insert_with(|| Open::new(&self.planned, key, &fed.points));
        open.ledger.spacings.absorb(&spacings, skip.origin, last);
        open.lookalikes.absorb(lookalikes);
        open.rounds.as_mut().expect("nothing follows a trace's end").skips.push(Rc::new(skip));
    }

    /// Takes an event. Short ones wait to be evaluated together, until [`Self::settle`] at the latest.
    pub(super) async fn feed(&mut self, source: Source, event: Event) -> Result<()> {
        self.take(source, event)?;
        if self.pending > TOGETHER_ROWS.min(self.batch_rows / 2) {
            self.settle_for(source).await
        } else {
            Ok(())
        }
    }

    /// As [`Self::settle`], and fails if there is too little memory to go on with `source`.
    pub(super) async fn settle_for(&mut self, source: Source) -> Result<()> {
        let is_growing = self.ended.is_empty();
        self.settle().await?;
        self.was_crowded = self.sources[&source].is_divisible && self.guard.steps() > MOST_HELD;
        if self.was_crowded {
            Err(Error::Interrupted)
        } else if is_growing {
            self.guard.check(&self.planned, &self.sources[&source].name, self.open.len())
        } else {
            Ok(())
        }
    }

    fn take(&mut self, source: Source, event: Event) -> Result<()> {
        let (trace, key) = (event.trace(), source.key(event.trace()));
        let Fed { name, points, early, .. } = self.sources.get_mut(&source).expect("an input is begun first");
        if let (Event::End { summary, .. }, Some(whole)) = (&event, early.get_mut(&trace)) {
            *whole = Some(summary.clone());
            return Ok(());
        }
        self.pending += weight(&event, points.len());
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        let JobPlan { plan, purpose, constants, first_samples, taps, .. } = &*self.planned;
        let open = self.open.entry(key).or_insert_with(|| {
            self.pending += BEGINNING_ROWS;
            Open::new(&self.planned, key, points)
        });
        let rounds = open.rounds.as_mut().expect("nothing follows a trace's end");
        match event {
            Event::Rows { batch, .. } => {
                let (origin, _) = *open.span.insert(rounds::extend(open.span, &batch).map_err(invalid)?);
                if taps.is_empty() {
                    open.arrivals.note(&batch, (plan.program.signals.len(), *first_samples), origin);
                    open.lookalikes.note(constants, &batch, ..);
                    open.ledger.note_rows(&batch);
                }
                if let Some(kernels) = &mut self.kernels {
                    kernels.send(rounds.rows(&batch).map_err(invalid)?);
                }
                if self.naive {
                    open.whole.push_batch(&batch);
                }
            }
            Event::Aside { aside, .. } => {
                rounds.note(&aside);
                if taps.is_empty() {
                    open.ledger.note(&aside);
                }
                if let Aside::Float32(signal) = aside {
                    open.whole.note_float32(signal);
                }
            }
            Event::End { summary, .. } => {
                open.ledger.note_end(&summary);
                let close = open.rounds.take().and_then(|rounds| rounds.close_after(&open.arrivals));
                self.kernels.iter_mut().zip(close).for_each(|(kernels, close)| kernels.send(close));
                early.extend(summary.is_early.then_some((trace, None)));
                self.ended.push((key, summary));
            }
        }
        if *purpose == Purpose::Alarm && !open.ledger.is_clear() {
            self.to_review.push(key);
        }
        Ok(())
    }

    /// Whether every trace that has ended has its result.
    pub(super) fn is_settled(&self) -> bool {
        self.ended.is_empty()
    }

    /// Evaluates all that has been fed. It fails only if the two algorithms disagree.
    pub(super) async fn settle(&mut self) -> Result<()> {
        let outputs = match &mut self.kernels {
            Some(kernels) => kernels.settle().await,
            None => Vec::new(),
        };
        if self.naive {
            pause().await;
        }
        let (notify, mut notices) = (self.notify.clone(), Vec::new());
        let notify =
            |key, notice| notify.iter().zip([notice]).for_each(|(notify, it)| notify(trace_of(key), it));
        let program = &*self.planned.plan.program;
        self.pending = 0;
        for (key, output) in outputs {
            let Some(open) = self.open.get_mut(&key) else { continue };
            match output {
                Output::Notice(notice) => notices.push((key, notice)),
                Output::Grounds(property, grounds) => drop(open.grounds.insert(property, grounds)),
                Output::Tapped(node, part) => self.taps.borrow_mut().push((node, part)),
                result => open.results.push(result),
            }
        }
        for (key, notice) in notices {
            let Open { announced, ledger, grounds, .. } = self.open.get_mut(&key).expect("it was just seen");
            announced.pass_on((program, ledger, grounds), notice, &mut |notice| notify(key, notice));
        }
        self.to_review.sort_unstable();
        self.to_review.dedup();
        for key in self.to_review.drain(..) {
            if let Some(Open { announced, ledger, grounds, .. }) = self.open.get_mut(&key) {
                announced.review((program, ledger, grounds), &mut |notice| notify(key, notice));
            }
        }
        for (key, summary) in std::mem::take(&mut self.ended) {
            let open = self.open.remove(&key).expect("a trace is open until it is concluded");
            let Fed { name, results, .. } =
                self.sources.get_mut(&Source::of(key)).expect("its input is not finished");
            let (how, which) = ((&*self.planned, self.naive), (&**name, trace_of(key)));
            results.push(open.conclude(how, which, summary, &mut |notice| notify(key, notice))?);
        }
        Ok(())
    }
}
