//! What a formula reads, and how far it looks ahead.
//!
//! The arena is a graph, whose expansion may be exponential, so each term is visited once.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use tracegate_vocabulary::Kind;
use tracegate_vocabulary::math::choose;

use super::{FormulaId, Length, ParamId, Program, Property, SignalId, Value, ValueId};

impl Program {
    /// The sum of the finite upper bounds of `G`, `F` and `U` along the deepest chain, in nanoseconds.
    pub fn horizon(&self, formula: FormulaId, point: &[f64]) -> i64 {
        let mut horizons = HashMap::<FormulaId, i64>::default();
        for id in self.formulas_of(formula) {
            let below = self.terms[id].operands().iter().map(|operand| horizons[operand]).max();
            let own = self.terms[id].future().and_then(|bounds| bounds.to).map(|to| to.nanos(point));
            horizons.insert(id, below.unwrap_or(0).saturating_add(own.unwrap_or(0)));
        }
        horizons[&formula]
    }

    /// The signals that a formula reads, in order, each with the samples that its start waits for.
    pub fn signals_of(&self, formula: FormulaId) -> Vec<(SignalId, usize)> {
        self.signals_under(&self.read_by(formula))
    }

    /// The same for some values.
    pub fn signals_under(&self, values: &[ValueId]) -> Vec<(SignalId, usize)> {
        let signal = |(id, samples)| match self.terms[id] {
            Value::Signal(signal) => Some((signal, samples)),
            _ => None,
        };
        let mut signals: Vec<_> = self.values_under(values).into_iter().filter_map(signal).collect();
        signals.sort_unstable();
        signals
    }

    /// Whether a property that started at `start`, in a trace that ends at `last`, was late. `firsts`
    /// has the instants of each signal's first samples, up to one more than the start waits for.
    ///
    /// A wait for further samples is not lateness, unless a signal's first was late, or one had a
    /// sample before the start that the wait does not need, and which would go unjudged.
    pub fn starts_late(&self, property: &Property, start: i64, last: i64, firsts: &[Vec<i64>]) -> bool {
        let (settings, grace) = (&property.settings, property.settings.grace(last));
        let hides = |(signal, needed): (SignalId, usize)| {
            let firsts = firsts.get(signal.0).map_or(&[][..], Vec::as_slice);
            let is_in_time = firsts.first().is_some_and(|&first| first <= grace)
                || settings.init.contains_key(&self.signals[signal.0].name);
            !is_in_time || firsts.get(needed).is_some_and(|&further| further < start)
        };
        start > grace && self.signals_of(property.formula).into_iter().any(hides)
    }

    /// The parameters in a formula's values and windows, in order.
    pub fn params_of(&self, formula: FormulaId) -> Vec<ParamId> {
        let (mut params, mut formulas) = (BTreeSet::new(), self.formulas_of(formula));
        for (id, _) in self.values_under(&self.read_by(formula)) {
            match (&self.terms[id], self.terms[id].span()) {
                (&Value::Param(param), _) | (_, Some(Some(Length::Param(param)))) => _ = params.insert(param),
                (&Value::Truth(p, _), _) => formulas.extend(self.formulas_of(p)),
                _ => {}
            }
        }
        for id in formulas {
            let bounds = self.terms[id].future().or(self.terms[id].past());
            for bound in bounds.into_iter().flat_map(|bounds| [Some(bounds.from), bounds.to]) {
                if let Some(Length::Param(param)) = bound {
                    params.insert(param);
                }
            }
        }
        params.into_iter().collect()
    }

    /// A formula and all its sub-formulas, operands first.
    pub fn formulas_of(&self, formula: FormulaId) -> BTreeSet<FormulaId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![formula]);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.terms[id].operands());
            }
        }
        found
    }

    /// Whether only its samples tell if a value is a number, a Boolean or text.
    pub fn is_loose(&self, value: ValueId) -> bool {
        match self.terms[value] {
            Value::Signal(signal) => self.signals[signal.0].kind == Kind::Any,
            ref value => value.source().is_some_and(|operand| self.is_loose(operand)),
        }
    }

    /// A number, from those of the signals and the functions of history under it.
    pub fn evaluate(&self, value: ValueId, point: &[f64], given: &[(ValueId, f64)]) -> f64 {
        let mut numbers: HashMap<_, _> = given.iter().copied().collect();
        for (id, _) in self.values_under(&[value]).into_iter().rev() {
            let number = match self.terms[id] {
                Value::Number(number) => number.0,
                Value::Boolean(holds) => f64::from(holds),
                Value::Param(param) => point[param.0],
                Value::Unary(function, x) => function.apply(numbers[&x]),
                Value::Binary(function, a, b) => function.apply(numbers[&a], numbers[&b]),
                Value::If(p, a, b) => choose(numbers[&p], numbers[&a], numbers[&b]),
                Value::Distance(region, x, y) => self.regions[region.0].1.distance(numbers[&x], numbers[&y]),
                _ => f64::NAN,
            };
            numbers.entry(id).or_insert(number);
        }
        numbers[&value]
    }

    /// The values that a formula's atoms read directly.
    pub fn read_by(&self, formula: FormulaId) -> Vec<ValueId> {
        self.formulas_of(formula).into_iter().flat_map(|id| self.terms[id].values()).collect()
    }

    /// `roots` and all under them, each with the number of its samples that their start needs.
    pub fn values_under(&self, roots: &[ValueId]) -> Vec<(ValueId, usize)> {
        let mut pending: BTreeMap<_, _> = roots.iter().map(|&id| (id, 1)).collect();
        let mut found = Vec::new();
        // All that use a value have larger ids, so its need is final when its turn comes.
        while let Some((id, samples)) = pending.pop_last() {
            let value = &self.terms[id];
            let pairs = value.needs_pairs();
            for operand in value.operands() {
                let need = pending.entry(operand).or_default();
                *need = (samples + usize::from(pairs)).max(*need);
            }
            found.push((id, samples));
        }
        found
    }
}
