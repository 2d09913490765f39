//! Finds the instants at which a replaced sample would have given an atom another truth.
//!
//! On a trace with no replaced samples, all that it does is keep a few of each signal's latest.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use tracegate_operators::kernels::Symbol;
use tracegate_traces::Kind;

use super::atoms::{Atoms, MOST_SAMPLES};
use super::spans::Spans;
use super::truth::{Evaluator, Sample};
use crate::plan::{Lanes, Plan, Points, Symbols};
use crate::program::{Rounding, SignalId};

/// What the search needs to know of the job.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) plan: &'a Plan,
    pub(super) atoms: &'a Atoms,
    pub(super) points: &'a Points,
    pub(super) block: &'a Range<usize>,
    /// Whether all such instants are wanted, and not only the first.
    pub(super) wants_all: bool,
}

/// Where replaced samples matter to one atom.
pub(super) struct Harm {
    /// The distinct values of its parameters.
    pub(super) lanes: Lanes,
    /// By lane: the instants, and the signal whose replaced sample mattered first.
    pub(super) found: Vec<(Spans, SignalId)>,
}

#[derive(Default)]
pub(super) struct Ties {
    /// By signal: its latest samples.
    samples: Vec<Vec<Sample>>,
    /// The replaced samples whose rows have not come, or which an atom may still read.
    replaced: Vec<(SignalId, Sample)>,
    /// The same for the signals of entities that are read whole, whose rows have not come.
    others: Vec<(String, i64, Option<String>)>,
    symbols: Option<Symbols>,
    float32: Vec<usize>,
    rounding: Option<Rounding>,
    /// By atom.
    pub(super) harm: BTreeMap<usize, Harm>,
    /// By the signal of an entity that is read whole: where a replaced sample hides a change.
    pub(super) changes: BTreeMap<String, Spans>,
}

fn times(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

/// The text in a row that has a sample, or `None` if that is unknown.
fn text(column: &dyn Array, row: usize) -> Option<&str> {
    let texts = column.as_dictionary::<Int32Type>();
    let words = texts.values().as_string::<i32>();
    texts.key(row).filter(|&key| words.is_valid(key)).map(|key| words.value(key))
}

/// A sample in either layout, spelt so that equal values are equal texts.
fn spelt(column: &dyn Array, row: usize) -> Option<String> {
    let number = |number: f64| Some(number).filter(|it| !it.is_nan()).map(|it| it.to_string());
    match column.as_primitive_opt::<Float64Type>() {
        Some(numbers) => number(numbers.value(row)),
        None => {
            text(column, row).map(|text| text.parse().ok().and_then(number).unwrap_or_else(|| text.into()))
        }
    }
}

impl Ties {
    pub(super) fn note_float32(&mut self, signal: usize) {
        self.float32.push(signal);
        self.rounding = None;
    }

    /// Takes a batch in the layout of [`Aside::Replaced`](tracegate_traces::Aside::Replaced).
    pub(super) fn note_replaced(&mut self, plan: &Plan, batch: &RecordBatch) {
        let signals = plan.program.signals.len();
        for (signal, column) in batch.columns()[1..].iter().enumerate() {
            for (row, &time) in times(batch).iter().enumerate().filter(|&(row, _)| column.is_valid(row)) {
                if signal < signals {
                    let value = self.value(plan, signal, column, row);
                    self.replaced.push((SignalId(signal), (time, value)));
                } else {
                    self.others.push((
                        batch.schema_ref().field(signal + 1).name().clone(),
                        time,
                        spelt(column, row),
                    ));
                }
            }
        }
    }

    fn value(&mut self, plan: &Plan, signal: usize, column: &dyn Array, row: usize) -> f64 {
        if let Some(numbers) = column.as_primitive_opt::<Float64Type>() {
            return Symbol::plain(numbers.value(row));
        }
        let symbols = self.symbols.get_or_insert_with(|| plan.symbols.clone());
        let is_loose = plan.program.signals[signal].kind == Kind::Any;
        text(column, row).map_or(f64::NAN, |text| symbols.sample(text, is_loose))
    }

    /// Takes the next rows.
    pub(super) fn note_rows(&mut self, job: Job, batch: &RecordBatch) {
        let times = times(batch);
        let (first, last) = (times[0], times[times.len() - 1]);
        let is_tied = self.replaced.iter().any(|(_, sample)| sample.0 <= last);
        self.samples.resize(job.atoms.readers.len(), Vec::new());
        for (signal, (readers, column)) in job.atoms.readers.iter().zip(&batch.columns()[1..]).enumerate() {
            let (count, old) = (if is_tied { usize::MAX } else { readers.kept }, self.samples[signal].len());
            let count = count.min(column.len() - column.null_count());
            for row in (0..times.len()).rev().filter(|&row| column.is_valid(row)).take(count) {
                let value = self.value(job.plan, signal, column, row);
                self.samples[signal].push((times[row], value));
            }
            self.samples[signal][old..].reverse();
        }
        if is_tied {
            self.search(job, first, last);
        }
        for (samples, readers) in self.samples.iter_mut().zip(&job.atoms.readers) {
            samples.drain(..samples.len().saturating_sub(readers.kept));
            samples.shrink_to(2 * readers.kept);
        }
        let samples = &self.samples;
        self.replaced.retain(|&(signal, (time, _))| {
            time > last
                || job.atoms.readers[signal.0].kept > 2
                    && samples[signal.0].first().is_some_and(|it| it.0 <= time)
        });
        self.look_for_changes(job.plan.program.signals.len(), batch);
    }

    /// Evaluates each reader of a replaced sample with and without it, at its instant and at the
    /// next samples of its signal, as far as those lie from `first` to `last`.
    fn search(&mut self, job: Job, first: i64, last: i64) {
        let Self { samples, replaced, float32, rounding, harm, .. } = self;
        let rounding =
            rounding.get_or_insert_with(|| job.plan.program.rounding(|it| float32.contains(&it.0)));
        let mut trials = Vec::new();
        for &(signal, (time, value)) in replaced.iter() {
            let own = &samples[signal.0];
            // An incomplete last row may have a sample where the rows have none.
            let later = &own[own.partition_point(|sample| sample.0 <= time)..];
            let winner = own[..own.len() - later.len()].last().filter(|sample| sample.0 == time);
            if winner.is_some_and(|sample| sample.1.to_bits() == value.to_bits()) {
                continue;
            }
            for &id in &job.atoms.readers[signal.0].atoms {
                let read = job.atoms.all[id].samples;
                let next = later.iter().take(if read > MOST_SAMPLES { 0 } else { read - 1 });
                let instants = [time].into_iter().chain(next.map(|sample| sample.0));
                let instants = instants.filter(|now| (first..=last).contains(now));
                trials.extend(instants.map(|now| (id, now, signal, (time, value))));
            }
        }
        // In order of time, so that what is kept of many instants does not depend on the batches.
        trials.sort_by_key(|&(id, now, signal, _)| (id, now, signal));

        let mut evaluator = Evaluator::new(job.plan, rounding, samples);
        for (id, now, signal, sample) in trials {
            let atom = &job.atoms.all[id];
            let Harm { lanes, found } = harm.entry(id).or_insert_with(|| {
                let lanes = Lanes::new(&atom.params, job.points, job.block.clone());
                Harm { found: vec![(Spans::default(), signal); lanes.points.len()], lanes }
            });
            for (&point, (spans, culprit)) in lanes.points.iter().zip(found) {
                let (point, is_first) = (job.points.get(point), spans.first().is_none());
                let mut truth = |other| evaluator.truth(atom, point, now, other);
                if (is_first || job.wants_all && spans.within(now, now).is_none())
                    && (atom.samples > MOST_SAMPLES || truth(None) != truth(Some((signal, sample))))
                {
                    spans.add(now, now);
                    *culprit = if is_first { signal } else { *culprit };
                }
            }
        }
    }

    fn look_for_changes(&mut self, signals: usize, batch: &RecordBatch) {
        let (times, fields) = (times(batch), batch.schema_ref().fields());
        let mut due: Vec<_> = self.others.extract_if(.., |it| it.1 <= times[times.len() - 1]).collect();
        due.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        for replaced in due.chunk_by(|a, b| a.0 == b.0) {
            let name = &replaced[0].0;
            let column = fields.iter().zip(batch.columns()).skip(signals + 1).find(|it| it.0.name() == name);
            for (_, time, value) in replaced {
                let winner =
                    column.zip(times.binary_search(time).ok()).map(|((_, column), row)| spelt(column, row));
                if winner.as_ref() != Some(value) {
                    self.changes.entry(name.clone()).or_default().add(*time, *time);
                }
            }
        }
    }
}
