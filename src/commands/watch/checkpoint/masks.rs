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

/// Where a formula stands: among the Boolean operators at the top, or under a window.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level {
    Top,
    Operand,
}

struct Masking<'a> {
    program: &'a Program,
    terms: &'a mut Terms,
    outside: FormulaId,
    /// The whole is this extreme of its stretches.
    extreme: Extreme,
    /// The formulas that were masked.
    operands: Vec<FormulaId>,
    done: HashMap<(FormulaId, bool, Level), FormulaId>,
}

impl Masking<'_> {
    /// A formula or its negation, in which no instant that is outside has any say. The parts of a
    /// conjunction are masked one by one, so that a doubt about one leaves a violation of another standing.
    fn mask(&mut self, id: FormulaId, negated: bool, level: Level) -> Option<FormulaId> {
        if let Some(&done) = self.done.get(&(id, negated, level)) {
            return Some(done);
        }
        let (is_worst, program) = (self.extreme == Min, self.program);
        let both = if is_worst { Formula::And } else { Formula::Or };
        let throughout = if is_worst { Formula::Always } else { Formula::Eventually };
        // A window with an end is placed twice, and the worse of the two counts.
        let fits = |bounds: Bounds, p| (is_worst || bounds.to.is_none()) && Reach::of(program, p).is_some();
        let formula = match (program.terms[id], negated != is_worst) {
            (Formula::Not(p), _) => return self.mask(p, !negated, level),
            (Formula::And(p, q), true) | (Formula::Or(p, q), false) => {
                both(self.mask(p, negated, level)?, self.mask(q, negated, level)?)
            }
            (Formula::Implies(p, q), false) => {
                both(self.mask(p, !negated, level)?, self.mask(q, negated, level)?)
            }
            _ if level == Level::Operand => {
                self.operands.push(id);
                let id = if negated { self.terms.formula(Formula::Not(id)) } else { id };
                if is_worst {
                    Formula::Or(id, self.outside)
                } else {
                    Formula::And(id, self.terms.formula(Formula::Not(self.outside)))
                }
            }
            (Formula::Always(bounds, p), true) | (Formula::Eventually(bounds, p), false)
                if fits(bounds, p) =>
            {
                throughout(bounds, self.mask(p, negated, Level::Operand)?)
            }
            _ if fits(Bounds::NOW, id) => throughout(Bounds::NOW, self.mask(id, negated, Level::Operand)?),
            _ => return None,
        };
        Some(*self.done.entry((id, negated, level)).or_insert(self.terms.formula(formula)))
    }
}

/// The masked form of a property and the formulas that were masked, if it is the `extreme` of its stretches.
fn mask(
    program: &Program,
    terms: &mut Terms,
    id: FormulaId,
    extreme: Extreme,
    outside: FormulaId,
) -> Option<(FormulaId, Vec<FormulaId>)> {
    let mut masking =
        Masking { program, terms, outside, extreme, operands: Vec::new(), done: HashMap::default() };
    Some((masking.mask(id, false, Level::Top)?, masking.operands))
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

/// Whether a property is judged at every instant, wherever its start is.
pub(super) fn is_endless(program: &Program, formula: FormulaId) -> bool {
    let (mut pending, mut seen) = (vec![formula], foldhash::HashSet::default());
    while let Some(id) = pending.pop() {
        match program.terms[id] {
            Formula::Always(Bounds { to: None, .. }, _) | Formula::Eventually(Bounds { to: None, .. }, _) => {
            }
            formula if formula.is_boolean() => {
                pending.extend(formula.operands().into_iter().filter(|&it| seen.insert(it)))
            }
            _ => return false,
        }
    }
    true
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
            // A window with an end may reach past the last row, where `known` alone would be unknown.
            let ever = Formula::Historically(Bounds { to: None, ..Bounds::NOW }, *start);
            let start =
                if is_endless(program, property.formula) { *start } else { masked.terms.formula(ever) };
            let outside = end.map_or(start, |(_, end)| masked.terms.formula(Formula::Or(start, *end)));
            masked.formula_names.insert(outside, "checkpointed".into());
            let formula = extreme
                .and_then(|extreme| mask(program, &mut masked.terms, property.formula, extreme, outside));
            let original = property.formula;
            let mut property =
                Property { formula: formula.map_or(property.formula, |it| it.0), ..property.clone() };
            property.settings.init.extend(init.clone());
            let is_plain =
                masked.terms[property.formula].future() == Some(Bounds { to: None, ..Bounds::NOW });
            if end.is_some() && !is_plain {
                // Its window may reach past the last row, and is outside there too.
                property.settings.at_end = AtEnd::Hold;
            }
            if !matches!(program.terms[original], Formula::Always(..)) {
                // Only an outermost `G` has violations of its own, and this must not become one.
                let negation = masked.terms.formula(Formula::Not(property.formula));
                property.formula = masked.terms.formula(Formula::Not(negation));
            }
            masked.properties.push(property);
        }
    }
    masked
}
