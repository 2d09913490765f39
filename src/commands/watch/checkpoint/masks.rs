//! Properties that are judged on a stretch of their trace only.
//!
//! `G p` becomes `G(p || outside)`, and `F p` becomes `F(p && !outside)`. Whether an instant is
//! outside is read from signals that the [seam](super::seam) adds. Each has an initial value and one
//! unknown sample, so `known` of it is true until then and false afterwards, whatever goes stale.

use foldhash::HashMap;
use tracegate_operators::kernels::Extreme::{self, Max, Min};
use tracegate_traces::{Kind, Wanted};

use super::Demands;
use super::demands::Reach;
use crate::AtEnd;
use crate::program::{
    Bounds, Formula, FormulaId, Length, Literal, Program, Property, SignalId, Terms, Value,
};

struct Masking<'a> {
    program: &'a Program,
    terms: &'a mut Terms,
    outside: FormulaId,
    /// Whether the whole is the worst of its stretches. Only then may a window have an end, since it
    /// is placed twice and the worse of the two counts.
    is_worst: bool,
    /// The formulas that were masked.
    operands: Vec<FormulaId>,
    done: HashMap<(FormulaId, Extreme, Option<bool>), Option<FormulaId>>,
}

fn opposite(extreme: Extreme) -> Extreme {
    if extreme == Min { Max } else { Min }
}

impl Masking<'_> {
    /// The masked form of a formula, if it is the `extreme` of its stretches.
    fn top(&mut self, id: FormulaId, extreme: Extreme) -> Option<FormulaId> {
        if let Some(&done) = self.done.get(&(id, extreme, None)) {
            return done;
        }
        let is_bounded = |id| Reach::of(self.program, id).is_some();
        let formula = match (self.program.terms[id], extreme) {
            (Formula::Always(bounds, p), Min) if (self.is_worst || bounds.to.is_none()) && is_bounded(p) => {
                Formula::Always(bounds, self.operand(p, Min))
            }
            (Formula::Eventually(bounds @ Bounds { to: None, .. }, p), Max) if is_bounded(p) => {
                Formula::Eventually(bounds, self.operand(p, Max))
            }
            (_, Min) if self.is_worst && is_bounded(id) => {
                Formula::Always(Bounds::NOW, self.operand(id, Min))
            }
            (Formula::Not(p), _) => Formula::Not(self.top(p, opposite(extreme))?),
            (Formula::And(p, q), Min) => Formula::And(self.top(p, Min)?, self.top(q, Min)?),
            (Formula::Or(p, q), Max) => Formula::Or(self.top(p, Max)?, self.top(q, Max)?),
            _ => return None,
        };
        *self.done.entry((id, extreme, None)).or_insert(Some(self.terms.formula(formula)))
    }

    fn operand(&mut self, id: FormulaId, extreme: Extreme) -> FormulaId {
        self.operands.push(id);
        self.part(id, false, extreme)
    }

    /// A formula or its negation, but with no say in the `extreme` outside. The parts of a conjunction
    /// under `G` are masked one by one, so that a doubt about one leaves a violation of another standing.
    fn part(&mut self, id: FormulaId, negated: bool, extreme: Extreme) -> FormulaId {
        if let Some(&Some(done)) = self.done.get(&(id, extreme, Some(negated))) {
            return done;
        }
        let both = if extreme == Min { Formula::And } else { Formula::Or };
        let formula = match (self.program.terms[id], negated == (extreme == Max)) {
            (Formula::Not(p), _) => return self.part(p, !negated, extreme),
            (Formula::And(p, q), true) | (Formula::Or(p, q), false) => {
                both(self.part(p, negated, extreme), self.part(q, negated, extreme))
            }
            (Formula::Implies(p, q), false) => {
                both(self.part(p, !negated, extreme), self.part(q, negated, extreme))
            }
            _ => {
                let id = if negated { self.terms.formula(Formula::Not(id)) } else { id };
                match extreme {
                    Min => Formula::Or(id, self.outside),
                    Max => Formula::And(id, self.terms.formula(Formula::Not(self.outside))),
                }
            }
        };
        let done = self.terms.formula(formula);
        self.done.insert((id, extreme, Some(negated)), Some(done));
        done
    }
}

fn mask(
    program: &Program,
    terms: &mut Terms,
    id: FormulaId,
    extreme: Extreme,
    outside: FormulaId,
) -> Option<(FormulaId, Vec<FormulaId>)> {
    let mut masking = Masking {
        program,
        terms,
        outside,
        is_worst: extreme == Min,
        operands: Vec::new(),
        done: HashMap::default(),
    };
    Some((masking.top(id, extreme)?, masking.operands))
}

/// If a property's result follows from those of stretches of its trace: whether as their worst or
/// their best, and the formulas that it then reads at every instant. `scratch` is a copy of the terms.
pub(super) fn split(
    program: &Program,
    scratch: &mut Terms,
    formula: FormulaId,
) -> Option<(Extreme, Vec<FormulaId>)> {
    [Min, Max]
        .into_iter()
        .find_map(|extreme| Some((extreme, mask(program, scratch, formula, extreme, formula)?.1)))
}

/// Adds a signal, and gives whether its sample is still to come.
fn awaited(program: &mut Program) -> (String, FormulaId) {
    let name = format!("\0checkpoint {}", program.signals.len());
    let signal = program.terms.value(Value::Signal(SignalId(program.signals.len())));
    program.signals.push(Wanted::new(name.clone(), Kind::Number));
    let known = program.terms.formula(Formula::Known(signal));
    program.formula_names.insert(known, "checkpointed".into());
    (name, known)
}

/// The program with a further signal for each property, before whose sample that is not judged.
///
/// With a `margin`, there is one more signal, and nothing is judged from that long before its sample.
/// Each property then comes a second time without that, for the traces that close by themselves.
pub(super) fn masked(program: &Program, demands: &Demands, margin: Option<i64>) -> Program {
    let mut masked = program.clone();
    let starts = Vec::from_iter(program.properties.iter().map(|_| awaited(&mut masked)));
    let end = margin.map(|margin| {
        let (name, awaited) = awaited(&mut masked);
        let (bounds, has_come) = (
            Bounds { to: Some(Length::Nanos(margin)), ..Bounds::NOW },
            masked.terms.formula(Formula::Not(awaited)),
        );
        (name, masked.terms.formula(Formula::Eventually(bounds, has_come)))
    });
    // All get the same initial values, so that those with the same settings still share their kernels.
    let init = Vec::from_iter(
        starts.iter().chain(&end).map(|(name, _)| (name.clone(), Value::Number(Literal(1.0)))),
    );
    masked.settings.init.extend(init.clone());
    masked.properties.clear();
    for end in end.iter().map(Some).chain([None]) {
        for ((property, extreme), (_, start)) in program.properties.iter().zip(&demands.extremes).zip(&starts)
        {
            let outside = end.map_or(*start, |(_, end)| masked.terms.formula(Formula::Or(*start, *end)));
            masked.formula_names.insert(outside, "checkpointed".into());
            let formula = extreme
                .and_then(|extreme| mask(program, &mut masked.terms, property.formula, extreme, outside));
            let mut property =
                Property { formula: formula.map_or(property.formula, |it| it.0), ..property.clone() };
            property.settings.init.extend(init.clone());
            let is_endless =
                masked.terms[property.formula].future() == Some(Bounds { to: None, ..Bounds::NOW });
            if end.is_some() && !is_endless {
                // Its window may reach past the last row, and is outside there too.
                property.settings.at_end = AtEnd::Hold;
            }
            masked.properties.push(property);
        }
    }
    masked
}
