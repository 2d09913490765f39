//! An atom's truth at one instant, from its signals' latest samples, with some of them exchanged.

use tracegate_operators::kernels::Symbol;
use tracegate_operators::math::Binary;
use tracegate_operators::{Aggregate, Comparison};

use super::atoms::Atom;
use crate::plan::Plan;
use crate::program::{Formula, Rounding, SignalId, Value, ValueId};

/// An instant on the trace's own clock, and a number or a [`Symbol`].
pub(super) type Sample = (i64, f64);

/// A value at one of the instants that are looked at.
#[derive(Clone, Copy)]
struct Cell {
    value: f64,
    is_sample: bool,
    has_started: bool,
}

/// Evaluates atoms. A sample that has gone stale still counts here, which can only add a doubt.
pub(super) struct Evaluator<'a> {
    pub(super) plan: &'a Plan,
    pub(super) rounding: &'a Rounding,
    /// By signal, in order.
    pub(super) samples: &'a [Vec<Sample>],
    instants: Vec<i64>,
    /// For each of the atom's values, a cell for each instant.
    cells: Vec<Cell>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(plan: &'a Plan, rounding: &'a Rounding, samples: &'a [Vec<Sample>]) -> Self {
        Self { plan, rounding, samples, instants: Vec::new(), cells: Vec::new() }
    }

    /// Its truth at `now`, or `None` for unknown, with each of `others` in place of its signal's sample
    /// of that instant.
    pub(super) fn truth(
        &mut self,
        atom: &Atom,
        point: &[f64],
        now: i64,
        others: &[(SignalId, Sample)],
    ) -> Option<bool> {
        self.instants.clear();
        self.instants.push(now);
        for signal in atom.signals.iter().filter(|_| atom.samples > 1) {
            let so_far = self.so_far(*signal, now);
            self.instants.extend(so_far.iter().rev().take(atom.samples + 1).map(|sample| sample.0));
        }
        self.instants.sort_unstable();
        self.instants.dedup();
        self.cells.clear();
        for &id in &atom.values {
            for row in 0..self.instants.len() {
                let cell = self.cell(atom, point, id, row, others);
                self.cells.push(cell);
            }
        }
        let value = |id| self.column(atom, id)[self.instants.len() - 1].value;
        let known = |id| Some(value(id)).filter(|&value| Symbol::is_known(value));
        match self.plan.program.terms[atom.formula] {
            Formula::Compare(comparison, a, b) => {
                let (a, b) = self.rounding.sides((a, value(a)), (b, value(b)));
                let order = a.partial_cmp(&b)?;
                Some(match comparison {
                    Comparison::Less => order.is_lt(),
                    Comparison::AtMost => order.is_le(),
                    Comparison::Greater => order.is_gt(),
                    Comparison::AtLeast => order.is_ge(),
                    Comparison::Equal => order.is_eq(),
                    Comparison::NotEqual => order.is_ne(),
                })
            }
            Formula::Same(a, b) => Some(Symbol::same(known(a)?, known(b)?)),
            Formula::NonZero(a) => Some(!Symbol::same(known(a)?, 0.0)),
            Formula::Known(a) => Some(known(a).is_some()),
            formula => unreachable!("{formula:?} reads no value"),
        }
    }

    fn so_far(&self, signal: SignalId, now: i64) -> &'a [Sample] {
        let samples = &self.samples[signal.0];
        &samples[..samples.partition_point(|sample| sample.0 <= now)]
    }

    fn column(&self, atom: &Atom, id: ValueId) -> &[Cell] {
        let position = atom.values.binary_search(&id).expect("an atom lists all its values");
        &self.cells[position * self.instants.len()..][..self.instants.len()]
    }

    fn cell(
        &self,
        atom: &Atom,
        point: &[f64],
        id: ValueId,
        row: usize,
        others: &[(SignalId, Sample)],
    ) -> Cell {
        let (program, now) = (&self.plan.program, self.instants[row]);
        let operand = |id| self.column(atom, id)[row];
        // The operand's latest samples, the newest first.
        let latest = |id| {
            let cells = self.instants.iter().zip(self.column(atom, id)).take(row + 1).rev();
            cells
                .filter(|(_, cell)| cell.is_sample && cell.has_started)
                .map(|(&time, cell)| (time, cell.value))
        };
        let of_history = |id, value: Option<f64>, needed| Cell {
            value: value.unwrap_or(f64::NAN),
            is_sample: operand(id).is_sample,
            has_started: latest(id).nth(needed).is_some(),
        };
        match program.terms[id] {
            Value::Signal(signal) => {
                let sample = self.so_far(signal, now).last().copied();
                let sample = others
                    .iter()
                    .find(|&&(of, (at, _))| of == signal && at <= now && sample.is_none_or(|it| it.0 <= at))
                    .map(|it| it.1)
                    .or(sample);
                let init = atom.settings(program).init.get(&program.signals[signal.0].name);
                let init = init.map(|value| self.plan.constant(value, program.is_loose(id), point));
                let value = sample.map(|sample| sample.1).or(init);
                let is_sample = sample.is_some_and(|sample| sample.0 == now);
                Cell { value: value.unwrap_or(f64::NAN), is_sample, has_started: value.is_some() }
            }
            Value::Unary(function, x) => Cell { value: function.apply(operand(x).value), ..operand(x) },
            Value::Binary(function, a, b) => {
                let (function, a, b) = (self.rounding.function(function, a, b), operand(a), operand(b));
                Cell {
                    value: function.apply(a.value, b.value),
                    is_sample: a.is_sample || b.is_sample,
                    has_started: a.has_started && b.has_started,
                }
            }
            Value::Distance(region, x, y) => {
                let (x, y) = (operand(x), operand(y));
                Cell {
                    value: program.regions[region.0].1.distance(x.value, y.value),
                    is_sample: x.is_sample || y.is_sample,
                    has_started: x.has_started && y.has_started,
                }
            }
            Value::Prev(x) => of_history(x, latest(x).nth(1).map(|sample| sample.1), 1),
            Value::Rate(x) => {
                let pair = latest(x).next().zip(latest(x).nth(1));
                of_history(x, pair.map(|((t1, x1), (t0, x0))| (x1 - x0) / ((t1 - t0) as f64 / 1e9)), 1)
            }
            Value::Last(aggregate, x, count) => {
                let needed = usize::from(matches!(aggregate, Aggregate::Std | Aggregate::Var));
                of_history(x, summary(aggregate, latest(x).take(count).map(|sample| sample.1)), needed)
            }
            ref constant => {
                let sides = program.terms[atom.formula].values();
                let is_loose =
                    matches!(constant, Value::Text(_)) && sides.iter().any(|&it| program.is_loose(it));
                Cell {
                    value: self.plan.constant(constant, is_loose, point),
                    is_sample: false,
                    has_started: true,
                }
            }
        }
    }
}

fn summary(aggregate: Aggregate, window: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let fold = |function: Binary| window.clone().reduce(|a, b| function.apply(a, b));
    let count = window.clone().count() as f64;
    let mean = fold(Binary::Add)? / count;
    let variance = || window.clone().map(|x| (x - mean) * (x - mean)).sum::<f64>() / (count - 1.0);
    match aggregate {
        Aggregate::Min => fold(Binary::Min),
        Aggregate::Max => fold(Binary::Max),
        Aggregate::Sum => fold(Binary::Add),
        Aggregate::Mean => Some(mean),
        Aggregate::Var => Some(variance()),
        Aggregate::Rms => Some((window.clone().map(|x| x * x).sum::<f64>() / count).sqrt()),
        _ => Some(variance().sqrt()),
    }
}
