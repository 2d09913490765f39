//! Finds the instants at which a replaced sample would have given an atom another truth.
//!
//! On a trace with no replaced samples, all that it does is keep a few of each signal's latest.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use tracegate_operators::kernels::Symbol;
use tracegate_traces::Kind;

use super::atoms::Atoms;
use super::spans::Spans;
use super::truth::{Evaluator, Sample};
use crate::plan::{Lanes, Plan, Points, Symbols};
use crate::program::{Rounding, SignalId};

/// At one instant, so many combinations of an atom's samples are tried.
const MOST_COMBINATIONS: usize = 64;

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

/// Whether some replaced sample of `signal` `matters`, alone or with those of the other signals that are
/// `read`. `tied` has all that were replaced at one instant, by signal and then in their order.
///
/// If there are too many combinations, the samples are taken to be whole rows, provided that each
/// signal has as many. Otherwise they are taken to matter.
fn any_choice(
    tied: &[(SignalId, Sample)],
    signal: SignalId,
    read: &[SignalId],
    mut matters: impl FnMut(&[(SignalId, Sample)]) -> bool,
) -> bool {
    let of = |signal: SignalId| {
        &tied[tied.partition_point(|it| it.0 < signal)..tied.partition_point(|it| it.0 <= signal)]
    };
    let own = of(signal);
    if own.chunks(1).any(&mut matters) {
        return true;
    }
    let others = read.iter().filter(|&&other| other != signal).map(|&other| of(other));
    let others = Vec::from_iter(others.filter(|samples| !samples.is_empty()));
    if others.is_empty() {
        return false;
    }
    // The sample that was judged is one more choice.
    let combinations = others.iter().fold(own.len(), |all, samples| all.saturating_mul(samples.len() + 1));
    if combinations > MOST_COMBINATIONS {
        let row = |row: usize| Vec::from_iter(others.iter().chain([&own]).map(|samples| samples[row]));
        return others.iter().any(|samples| samples.len() != own.len())
            || (0..own.len()).any(|at| matters(&row(at)));
    }
    (own.len()..combinations).any(|number| {
        let (mut chosen, mut rest) = (vec![own[number % own.len()]], number / own.len());
        for samples in &others {
            chosen.extend((rest % (samples.len() + 1)).checked_sub(1).map(|at| samples[at]));
            rest /= samples.len() + 1;
        }
        matters(&chosen)
    })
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
        let is_read = |&&(signal, (time, _)): &&(SignalId, Sample)| {
            job.atoms.readers[signal.0].kept > 2 && samples[signal.0].first().is_some_and(|it| it.0 <= time)
        };
        // Those of one instant stay together, so that their combinations do not depend on the batches.
        let read = BTreeSet::from_iter(self.replaced.iter().filter(is_read).map(|(_, sample)| sample.0));
        self.replaced.retain(|(_, (time, _))| *time > last || read.contains(time));
        self.look_for_changes(job.plan.program.signals.len(), batch);
    }

    /// Evaluates each reader of replaced samples with and without them, at their instant and at the
    /// next samples of their signals, as far as those lie from `first` to `last`.
    fn search(&mut self, job: Job, first: i64, last: i64) {
        let Self { samples, replaced, float32, rounding, harm, .. } = self;
        let rounding =
            rounding.get_or_insert_with(|| job.plan.program.rounding(|it| float32.contains(&it.0)));
        replaced.sort_by_key(|&(signal, (time, _))| (time, signal));
        let mut trials = Vec::new();
        for tied in replaced.chunk_by(|a, b| a.1.0 == b.1.0).take_while(|tied| tied[0].1.0 <= last) {
            for own in tied.chunk_by(|a, b| a.0 == b.0) {
                let (signal, (time, _)) = own[0];
                let all = &samples[signal.0];
                // An incomplete last row may have a sample where the rows have none.
                let (earlier, later) = all.split_at(all.partition_point(|sample| sample.0 <= time));
                let winner =
                    earlier.last().filter(|sample| sample.0 == time).map(|sample| sample.1.to_bits());
                if own.iter().all(|(_, (_, value))| Some(value.to_bits()) == winner) {
                    continue;
                }
                for &id in &job.atoms.readers[signal.0].atoms {
                    let atom = &job.atoms.all[id];
                    let next = later.iter().take(if atom.is_opaque { 0 } else { atom.samples - 1 });
                    let instants = [time].into_iter().chain(next.map(|sample| sample.0));
                    let instants = instants.filter(|now| (first..=last).contains(now));
                    trials.extend(instants.map(|now| (id, now, signal, tied)));
                }
            }
        }
        // In order of time, so that what is kept of many instants does not depend on the batches.
        trials.sort_by_key(|&(id, now, signal, _)| (id, now, signal));

        let mut evaluator = Evaluator::new(job.plan, rounding, samples);
        for (id, now, signal, tied) in trials {
            let atom = &job.atoms.all[id];
            let Harm { lanes, found } = harm.entry(id).or_insert_with(|| {
                let lanes = Lanes::new(&atom.params, job.points, job.block.clone());
                Harm { found: vec![(Spans::default(), signal); lanes.points.len()], lanes }
            });
            for (&point, (spans, culprit)) in lanes.points.iter().zip(found) {
                let (point, is_first) = (job.points.get(point), spans.first().is_none());
                let mut matters = || {
                    let judged = evaluator.truth(atom, point, now, &[]);
                    any_choice(tied, signal, &atom.signals, |others| {
                        evaluator.truth(atom, point, now, others) != judged
                    })
                };
                if (is_first || job.wants_all && spans.within(now, now).is_none())
                    && (atom.is_opaque || matters())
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
