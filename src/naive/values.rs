//! Signals and expressions over time, with every sample held.
//!
//! A value has a step wherever something that it reads has a sample, goes stale or ends, whether
//! or not it changes there. Those are the knots of linear interpolation.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tracegate_operators::{Aggregate, AtEnd};

use super::aggregate::aggregate;
use super::steps::{FOR_EVER, Memo, Steps};
use super::trace::{Sample, Trace};
use crate::program::{Program, Settings, SignalId, Value, ValueId};

/// The default `start_grace` is this, or a hundredth of the trace if that is more.
const LEAST_GRACE: i64 = 10_000_000_000;

/// The signals that a term reads, each with the number of samples that the term's start needs.
pub(super) type Reads<'a> = BTreeMap<&'a str, usize>;

/// The values of a program on one trace, at one point, under one set of settings.
pub(super) struct Values<'a> {
    pub(super) program: &'a Program,
    pub(super) point: &'a [f64],
    pub(super) settings: &'a Settings,
    pub(super) trace: &'a Trace,
    steps: Memo<ValueId, Rc<Steps<Sample>>>,
    reads: Memo<ValueId, Reads<'a>>,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        program: &'a Program,
        point: &'a [f64],
        settings: &'a Settings,
        trace: &'a Trace,
    ) -> Self {
        Self { program, point, settings, trace, steps: Memo::default(), reads: Memo::default() }
    }

    pub(super) fn over_time(&self, id: ValueId) -> Rc<Steps<Sample>> {
        self.steps.get(id, || Rc::new(self.work_out(id)))
    }

    fn work_out(&self, id: ValueId) -> Steps<Sample> {
        match self.program.terms[id] {
            Value::Signal(signal) => self.signal(self.name(signal)),
            Value::Unary(f, a) => self.over_time(a).map(|a| Sample::from_number(f.apply(a.number()))),
            Value::Binary(f, a, b) => self
                .over_time(a)
                .zip(&self.over_time(b), |a, b| Sample::from_number(f.apply(a.number(), b.number()))),
            Value::Prev(a) => self.history(a, |samples| match samples {
                [.., (_, earlier), _] => earlier.clone(),
                _ => Sample::Unknown,
            }),
            Value::Rate(a) => self.history(a, |samples| match samples {
                [.., (t0, x0), (t1, x1)] => {
                    Sample::from_number((x1.number() - x0.number()) / ((t1 - t0) as f64 / 1e9))
                }
                _ => Sample::Unknown,
            }),
            Value::Last(summary, a, n) => self.history(a, |samples| {
                let latest = &samples[samples.len().saturating_sub(n)..];
                let window: Vec<f64> = latest.iter().map(|(_, x)| x.number()).collect();
                Sample::from_number(aggregate(summary, &window))
            }),
            ref constant => Steps::tabulate([], |_| self.constant(constant)),
        }
    }

    fn constant(&self, value: &Value) -> Sample {
        match value {
            Value::Number(number) => Sample::from_number(number.0),
            Value::Boolean(holds) => Sample::Number(f64::from(*holds)),
            Value::Text(text) => Sample::Text(text.clone()),
            Value::Param(param) => Sample::from_number(self.point[param.0]),
            _ => unreachable!("{value:?} is not a constant"),
        }
    }

    pub(super) fn name(&self, signal: SignalId) -> &'a str {
        &self.program.signals[signal.0].name
    }

    pub(super) fn signal(&self, name: &str) -> Steps<Sample> {
        let init = self.settings.init.get(name).map_or(Sample::Unknown, |value| self.constant(value));
        let samples: Vec<_> = self.trace.samples(name).map(|(t, sample)| (t, sample.clone())).collect();
        self.hold(init, &samples).after(self.known_until([name]), Sample::Unknown)
    }

    /// A signal that has a sample wherever `operand` has one: `f` of the operand's samples so far.
    fn history(&self, operand: ValueId, f: impl Fn(&[(i64, Sample)]) -> Sample) -> Steps<Sample> {
        let (steps, names) = (self.over_time(operand), self.reads(operand));
        let instants = self.sample_instants(names.keys().copied());
        let samples: Vec<_> = instants.into_iter().map(|t| (t, steps.at(t).clone())).collect();
        let results: Vec<_> = (0..samples.len()).map(|i| (samples[i].0, f(&samples[..=i]))).collect();
        self.hold(Sample::Unknown, &results).after(self.known_until(names.into_keys()), Sample::Unknown)
    }

    /// The instants at which any of these signals has a sample.
    pub(super) fn sample_instants<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> BTreeSet<i64> {
        names.into_iter().flat_map(|name| self.trace.samples(name)).map(|(t, _)| t).collect()
    }

    /// Each sample until the next, or until it goes stale. Nothing goes stale after the trace.
    fn hold(&self, init: Sample, samples: &[(i64, Sample)]) -> Steps<Sample> {
        let mut instants = Vec::new();
        for (i, &(t, _)) in samples.iter().enumerate() {
            let next = samples.get(i + 1).map_or(self.trace.last() + 1, |&(next, _)| next);
            instants.push(t);
            instants.extend(Some(self.stale_at(t)).filter(|&stale| stale < next));
        }
        Steps::tabulate(instants, |t| match &samples[..samples.partition_point(|&(at, _)| at <= t)] {
            [] => init.clone(),
            [.., (at, sample)] if t < self.stale_at(*at) => sample.clone(),
            _ => Sample::Unknown,
        })
    }

    /// The first instant at which a sample at `t` is no longer good.
    pub(super) fn stale_at(&self, t: i64) -> i64 {
        self.settings.stale_after.map_or(FOR_EVER, |good_for| good_for.saturating_add(t + 1))
    }

    /// The instant after which at least one of these signals is unknown for want of data.
    pub(super) fn known_until<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> i64 {
        if self.trace.is_closed() && self.settings.at_end == AtEnd::Hold {
            return FOR_EVER;
        }
        names.into_iter().map(|name| self.trace.known_until(name)).fold(self.trace.last(), i64::min)
    }

    pub(super) fn reads(&self, id: ValueId) -> Reads<'a> {
        self.reads.get(id, || match self.program.terms[id] {
            Value::Signal(signal) => Reads::from([(self.name(signal), 1)]),
            Value::Prev(a) | Value::Rate(a) | Value::Last(Aggregate::Std | Aggregate::Var, a, _) => {
                self.reads(a).into_iter().map(|(name, needed)| (name, needed + 1)).collect()
            }
            ref value => union(value.operands().into_iter().map(|operand| self.reads(operand))),
        })
    }

    /// The first instant by which each signal without an `init` has had the samples needed.
    pub(super) fn start(&self, reads: &Reads) -> Option<i64> {
        let mut awaited = reads.iter().filter(|(name, _)| !self.settings.init.contains_key(**name));
        awaited
            .try_fold(0, |start, (name, needed)| Some(self.trace.samples(name).nth(needed - 1)?.0.max(start)))
    }

    pub(super) fn start_grace(&self) -> i64 {
        self.settings.start_grace.unwrap_or(LEAST_GRACE.max(self.trace.last() / 100))
    }
}

pub(super) fn union<'a>(parts: impl Iterator<Item = Reads<'a>>) -> Reads<'a> {
    let mut all = Reads::new();
    for (name, needed) in parts.flatten() {
        all.entry(name).and_modify(|most| *most = needed.max(*most)).or_insert(needed);
    }
    all
}
