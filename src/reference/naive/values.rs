//! Signals and expressions over time, with every sample held.
//!
//! A value has a step wherever something that it reads has a sample, goes stale or ends, whether
//! or not it changes there. Those are the knots of linear interpolation.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use tracegate_operators::AtEnd;
use tracegate_operators::math::choose;

use super::aggregate::aggregate;
use super::linear;
use super::steps::{FOR_EVER, Memo, Steps};
use super::trace::{Sample, Trace};
use crate::Interpolation;
use crate::program::{Formula, Program, Rounding, Settings, SignalId, Value, ValueId};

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
    pub(super) rounding: Rounding,
    steps: Memo<ValueId, Rc<Steps<Sample>>>,
    reads: Memo<ValueId, Reads<'a>>,
    starts: Memo<ValueId, Option<i64>>,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        program: &'a Program,
        point: &'a [f64],
        settings: &'a Settings,
        trace: &'a Trace,
    ) -> Self {
        let rounding = program.rounding(|signal| trace.is_float32(signal.0));
        let (steps, reads, starts) = Default::default();
        Self { program, point, settings, trace, rounding, steps, reads, starts }
    }

    pub(super) fn over_time(&self, id: ValueId) -> Rc<Steps<Sample>> {
        self.steps.get(id, || Rc::new(self.work_out(id)))
    }

    fn work_out(&self, id: ValueId) -> Steps<Sample> {
        match self.program.terms[id] {
            Value::Signal(signal) => self.signal(self.name(signal)),
            Value::Unary(f, a) => self.over_time(a).map(|a| Sample::from_number(f.apply(a.number()))),
            Value::Binary(f, a, b) => {
                let f = self.rounding.function(f, a, b);
                self.over_time(a)
                    .zip(&self.over_time(b), |a, b| Sample::from_number(f.apply(a.number(), b.number())))
            }
            Value::Prev(_) => self.history(id, |samples| match samples {
                [.., (_, earlier), _] => earlier.clone(),
                _ => Sample::Unknown,
            }),
            Value::Rate(_) => self.history(id, |samples| match samples {
                [.., (t0, x0), (t1, x1)] => {
                    Sample::from_number((x1.number() - x0.number()) / ((t1 - t0) as f64 / 1e9))
                }
                _ => Sample::Unknown,
            }),
            Value::Last(summary, _, n) => self.history(id, |samples| {
                let latest = &samples[samples.len().saturating_sub(n)..];
                let window: Vec<f64> = latest.iter().map(|(_, x)| x.number()).collect();
                Sample::from_number(aggregate(summary, &window))
            }),
            Value::Past(summary, a, length) => self.history(id, |samples| {
                let t = samples[samples.len() - 1].0;
                let from = self.after(t, length).max(samples[0].0);
                let window =
                    Vec::from_iter(samples.iter().filter(|(at, _)| *at >= from).map(|(_, x)| x.number()));
                if self.has_gap(a, from, t) {
                    Sample::Unknown
                } else {
                    Sample::from_number(aggregate(summary, &window))
                }
            }),
            Value::Integral(a, length) => {
                self.history(id, |samples| self.integral(a, samples, samples[samples.len() - 1].0, length))
            }
            Value::Measure(measure) => self.measure(id, measure),
            Value::Truth(p, _) => self.truth(p),
            Value::If(p, a, b) => {
                let choices = self.over_time(a).zip(&self.over_time(b), |a, b| (a.number(), b.number()));
                let chosen = self
                    .over_time(p)
                    .zip(&choices, |p, &(a, b)| Sample::from_number(choose(p.number(), a, b)));
                // It waits for all three, whichever it takes.
                chosen
                    .after(if self.trace.is_closed() { FOR_EVER } else { self.through(id) }, Sample::Unknown)
            }
            Value::Distance(region, x, y) => self.over_time(x).zip(&self.over_time(y), |x, y| {
                Sample::from_number(self.program.regions[region.0].1.plain_distance(x.number(), y.number()))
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

    /// A value that has a sample wherever its operand has one: `f` of the operand's samples so far.
    fn history(&self, id: ValueId, f: impl Fn(&[(i64, Sample)]) -> Sample) -> Steps<Sample> {
        let operand = self.program.terms[id].operands()[0];
        let (steps, last) = (self.over_time(operand), self.trace.last());
        let mut samples: Vec<_> = self.instants_of(operand).map(|t| (t, steps.at(t).clone())).collect();
        let is_behind = samples.last().is_some_and(|&(t, _)| t < last && last < self.stale_at(t));
        if is_behind && matches!(self.program.terms[id], Value::Integral(..)) {
            samples.push((last, Sample::Unknown));
        }
        let results: Vec<_> = (0..samples.len()).map(|i| (samples[i].0, f(&samples[..=i]))).collect();
        self.hold(Sample::Unknown, &results).after(self.through(id), Sample::Unknown)
    }

    /// The instant after which a value is unknown for want of data. Whatever is brought up to date at
    /// the last instant cannot yet tell that the latest instant of an open trace is not the last.
    pub(super) fn through(&self, id: ValueId) -> i64 {
        let last = self.trace.last();
        let known = self.known_until(self.reads(id).into_keys()).min(self.conditions_drawn_until(id));
        let waits = |&(id, _): &(ValueId, usize)| match self.program.terms[id] {
            Value::Integral(a, _) => self.instants_of(a).last().is_some_and(|t| t < last),
            _ => false,
        };
        if !self.trace.is_closed() && self.program.values_under(&[id]).iter().any(waits) {
            known.min(last - 1)
        } else {
            known
        }
    }

    /// Under linear interpolation, a value also waits for the comparisons in its conditions.
    fn conditions_drawn_until(&self, id: ValueId) -> i64 {
        let (program, is_linear) = (self.program, self.settings.interpolation == Interpolation::Linear);
        let conditions =
            program.values_under(&[id]).into_iter().flat_map(|(id, _)| match program.terms[id] {
                Value::Truth(p, _) if is_linear => program.formulas_of(p),
                _ => BTreeSet::new(),
            });
        let drawn_until = |p| match program.terms[p] {
            Formula::Compare(_, a, b) => linear::drawn_until(self, a, b),
            _ => FOR_EVER,
        };
        conditions.map(drawn_until).min().unwrap_or(FOR_EVER)
    }

    /// The instants of a value's own samples.
    fn instants_of(&self, id: ValueId) -> impl Iterator<Item = i64> {
        let start = self.start(id).unwrap_or(FOR_EVER);
        self.sample_instants(self.reads(id).into_keys()).into_iter().filter(move |&t| t >= start)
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
            ref value if value.needs_pairs() => {
                self.reads(value.operands()[0]).into_iter().map(|(name, needed)| (name, needed + 1)).collect()
            }
            ref value => union(value.operands().into_iter().map(|operand| self.reads(operand))),
        })
    }

    /// A value's start, if it has come. Nothing waits for signals that have an `init`.
    pub(super) fn start(&self, id: ValueId) -> Option<i64> {
        self.starts.get(id, || match self.program.terms[id] {
            _ if self.reads(id).keys().all(|name| self.settings.init.contains_key(*name)) => Some(0),
            Value::Signal(signal) => self.trace.samples(self.name(signal)).next().map(|(t, _)| t),
            ref value if value.is_history() => {
                let known = self.known_until(self.reads(id).into_keys());
                self.instants_of(value.operands()[0]).nth(value.needs_pairs().into()).filter(|&t| t <= known)
            }
            ref value => value.operands().into_iter().try_fold(0, |start, a| Some(self.start(a)?.max(start))),
        })
    }

    /// Whether something that reads these signals, and starts at `start`, is late. Waiting for
    /// further samples is not, if every first came in time and there was no other.
    pub(super) fn is_late(&self, reads: &Reads, start: i64) -> bool {
        let grace = self.start_grace();
        let hides = |(name, &needed): (&&str, &usize)| {
            let times = || self.trace.samples(name).map(|(t, _)| t);
            let is_in_time = self.settings.init.contains_key(*name) || times().any(|t| t <= grace);
            !is_in_time || times().filter(|&t| t < start).count() > needed
        };
        start > grace && reads.iter().any(hides)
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
