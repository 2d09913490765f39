//! From a formula at an instant, down to the atom that gives it its value.

use tracegate_operators::kernels::{FOREVER, Interval, Margin, Symbol};
use tracegate_operators::{AtEnd, Truth, UntilMode};

use super::history::{History, zip};
use crate::plan::Witness;
use crate::program::{Bounds, Formula, FormulaId, Program, Settings, ValueId};

/// A formula or its negation, at an instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FormulaAt {
    pub(super) id: FormulaId,
    pub(super) negated: bool,
    pub(super) time: i64,
}

/// What is being accounted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aim {
    Lower(Margin),
    Upper(Margin),
    Unknown,
}

impl Aim {
    /// That it is unknown, or else its upper or its lower bound.
    pub(super) fn of(value: Interval, upper: bool) -> Self {
        match value.truth() {
            Truth::Unknown => Self::Unknown,
            _ if upper => Self::Upper(value.upper),
            _ => Self::Lower(value.lower),
        }
    }

    pub(super) fn fits(self, value: Interval) -> bool {
        match self {
            Self::Lower(lower) => value.lower == lower,
            Self::Upper(upper) => value.upper == upper,
            Self::Unknown => value.truth() == Truth::Unknown,
        }
    }

    pub(super) fn negated_if(self, negated: bool) -> Self {
        match self {
            Self::Lower(lower) if negated => Self::Upper(!lower),
            Self::Upper(upper) if negated => Self::Lower(!upper),
            aim => aim,
        }
    }
}

pub(super) fn negated_if(negated: bool, value: Interval) -> Interval {
    if negated { Interval { lower: !value.upper, upper: !value.lower } } else { value }
}

/// Where a descent ended.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub(super) aim: Aim,
    pub(super) place: FormulaAt,
    /// The outermost temporal operator on the way.
    pub(super) within: Option<FormulaAt>,
    /// The values that the atom reads.
    pub(super) values: Vec<(ValueId, f64)>,
    /// If one of them is unknown: when it next is not.
    pub(super) known_again: Option<i64>,
    /// An until or a since on the way that is false, and would be true if it were exclusive.
    pub(super) exclusive: Option<FormulaAt>,
    /// If the atom is a premise, and the conclusion is false: why that is.
    pub(super) guarded: Option<Box<Found>>,
}

impl Found {
    pub(super) fn at(place: FormulaAt, aim: Aim) -> Self {
        Self {
            aim,
            place,
            within: None,
            values: Vec::new(),
            known_again: None,
            exclusive: None,
            guarded: None,
        }
    }

    /// The slot of the value that is unknown there, until it has been seen to be known again.
    pub(super) fn awaited(&self, witness: &Witness) -> Option<usize> {
        let unknown = self.values.iter().find(|(_, number)| !Symbol::is_known(*number));
        unknown.filter(|_| self.known_again.is_none()).map(|(value, _)| witness.values[value])
    }

    pub(super) fn look_for_recovery(&mut self, steps: impl IntoIterator<Item = (i64, f64)>) {
        self.known_again =
            steps.into_iter().find(|(_, number)| Symbol::is_known(*number)).map(|(time, _)| time);
    }
}

/// The operands of a Boolean operator, each with whether it counts negated. A conclusion comes
/// before its premise, since it says more when the two tie.
pub(super) fn operands(formula: Formula) -> Vec<(FormulaId, bool)> {
    match formula {
        Formula::Not(p) => vec![(p, true)],
        Formula::And(p, q) | Formula::Or(p, q) => vec![(p, false), (q, false)],
        Formula::Implies(p, q) => vec![(q, false), (p, true)],
        Formula::Iff(p, q) => vec![(q, false), (p, false), (p, true), (q, true)],
        _ => Vec::new(),
    }
}

/// A property's sub-formulas on a trace, as far as they are kept.
pub(super) struct Scene<'a> {
    pub(super) program: &'a Program,
    pub(super) settings: &'a Settings,
    pub(super) point: &'a [f64],
    pub(super) witness: &'a Witness,
    pub(super) history: &'a History,
    /// The trace's latest instant.
    pub(super) now: i64,
}

impl Scene<'_> {
    pub(super) fn over(&self, id: FormulaId, negated: bool, (from, to): (i64, i64)) -> Vec<(i64, Interval)> {
        let (slot, stored_negated) = self.witness.formulas[&id];
        let mut steps = self.history.intervals(slot, from, to);
        steps.iter_mut().for_each(|(_, value)| *value = negated_if(negated != stored_negated, *value));
        steps
    }

    /// The first and last instants of a future window that is placed at `time`.
    pub(super) fn ahead(&self, bounds: Bounds, time: i64) -> (i64, i64) {
        let unbounded = if self.settings.at_end == AtEnd::Hold { FOREVER } else { self.now };
        let to = bounds.to.map_or(unbounded, |to| time.saturating_add(to.nanos(self.point)));
        (time.saturating_add(bounds.from.nanos(self.point)), to)
    }

    fn window(&self, FormulaAt { id, time, .. }: FormulaAt) -> Option<(i64, i64)> {
        let formula = self.program.terms[id];
        let behind = |Bounds { from, to }| {
            let start = self.history.latest(self.witness.formulas[&id].0).start;
            let cut = if time >= start { start } else { 0 };
            (to.map_or(cut, |to| cut.max(time - to.nanos(self.point))), time - from.nanos(self.point))
        };
        formula.future().map(|bounds| self.ahead(bounds, time)).or(formula.past().map(behind))
    }

    pub(super) fn descend(&self, start: FormulaAt, aim: Aim) -> Found {
        let (mut found, mut conclusion) = (Found::at(start, aim), None);
        while let Some(next) = self.step(found.place, aim) {
            let (place, formula) = (found.place, self.program.terms[found.place.id]);
            if self.window(place).is_some() {
                found.within.get_or_insert(place);
            }
            let truth = |mode| self.until(place, mode).truth();
            if matches!(formula, Formula::Until(..) | Formula::Since(..))
                && [self.settings.until, UntilMode::Exclusive].map(truth) == [Truth::False, Truth::True]
            {
                found.exclusive = Some(place);
            }
            if let Formula::Implies(premise, id) = formula
                && next.id == premise
                && !place.negated
            {
                conclusion = Some(FormulaAt { id, ..place });
            }
            found.place = next;
        }
        let is_comparison = matches!(self.program.terms[found.place.id], Formula::Compare(..));
        if let Some(place) =
            conclusion.filter(|_| is_comparison && matches!(aim, Aim::Upper(margin) if !margin.holds()))
        {
            let value = self.over(place.id, false, (place.time, place.time)).first().map(|(_, value)| *value);
            found.guarded = value.map(|value| Box::new(self.descend(place, Aim::of(value, true))));
        }
        let (FormulaAt { id, time, .. }, terms) = (found.place, &self.program.terms);
        let mut pending = terms[id].values();
        while let Some(value) = pending.pop() {
            let Some(&slot) = self.witness.values.get(&value) else {
                pending.extend(
                    terms[value]
                        .operands()
                        .into_iter()
                        .filter(|operand| !pending.contains(operand))
                        .collect::<Vec<_>>(),
                );
                pending.sort_unstable();
                continue;
            };
            if let Some(&(_, number)) = self.history.numbers(slot, time, time).first() {
                found.values.push((value, number));
            }
        }
        found.values.sort_by_key(|(value, _)| *value);
        found.values.dedup_by_key(|(value, _)| *value);
        if let Some(slot) = found.awaited(self.witness) {
            found.look_for_recovery(self.history.numbers(slot, time, self.now));
        }
        found
    }

    /// The operand, at the first instant, that has the value in question. An unknown is not
    /// followed past the end of the trace.
    fn step(&self, place: FormulaAt, aim: Aim) -> Option<FormulaAt> {
        let FormulaAt { id, negated, time } = place;
        let find = |(id, flip): (FormulaId, bool), (from, to): (i64, i64)| {
            let (negated, to) = (negated != flip, if aim == Aim::Unknown { to.min(self.now) } else { to });
            let fitting = self.over(id, negated, (from, to)).into_iter().find(|&(_, value)| aim.fits(value));
            fitting.map(|(time, _)| FormulaAt { id, negated, time })
        };
        match (self.program.terms[id], self.window(place)) {
            (Formula::Rise(p), _) => {
                find((p, false), (time, time)).or_else(|| find((p, true), (time - 1, time - 1)))
            }
            (Formula::Until(_, p, q) | Formula::Since(_, p, q), Some(window)) => {
                let held = || find((p, false), (window.0.min(time), window.1.max(time)));
                let witness = || find((q, false), window);
                match aim.negated_if(negated) {
                    Aim::Lower(bound) | Aim::Upper(bound) if bound.holds() => witness().or_else(held),
                    _ => held().or_else(witness),
                }
            }
            (formula, Some(window)) => find((formula.operands()[0], false), window),
            (formula, None) => operands(formula).into_iter().find_map(|operand| find(operand, (time, time))),
        }
    }

    /// An until or a since, not negated, worked out from its operands.
    pub(super) fn until(&self, place: FormulaAt, mode: UntilMode) -> Interval {
        let (formula, (from, to)) = (self.program.terms[place.id], self.window(place).unwrap_or_default());
        let reach = (from.min(place.time), to.max(place.time));
        let [p, q] = [0, 1].map(|operand| self.over(formula.operands()[operand], false, reach));
        // The window's near end is made a step, so that every step is wholly in or out.
        let near = if formula.future().is_some() { from } else { to + 1 };

        let mut steps = zip(&p, &q, |p, q| (p, q));
        let after = steps.partition_point(|&(time, _)| time <= near);
        if after > 0 && near > steps[after - 1].0 && near <= reach.1 {
            steps.insert(after, (near, steps[after - 1].1));
        }
        if formula.past().is_some() {
            steps.reverse();
        }
        let bound = |pick: fn(Interval) -> Margin| {
            let (mut held, mut best) = (Margin::TRUE, Margin::FALSE);
            for &(time, (p, q)) in &steps {
                let before = if mode == UntilMode::Inclusive { held.min(pick(p)) } else { held };
                if (from..=to).contains(&time) {
                    best = best.max(before.min(pick(q)));
                }
                held = held.min(pick(p));
            }
            best
        };
        Interval { lower: bound(|value| value.lower), upper: bound(|value| value.upper) }
    }
}
