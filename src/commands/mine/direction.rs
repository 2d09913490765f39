//! Whether raising a parameter can only help a formula, or only harm it.

use foldhash::HashMap;
use tracegate_operators::math::{Binary, Unary};
use tracegate_operators::{Aggregate, Comparison};

use crate::program::{Bounds, Formula, FormulaId, Length, Measure, ParamId, Program, Value, ValueId};

/// Which ways something can move: as the parameter rises, or, for a sign, away from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Ways {
    pub(super) up: bool,
    pub(super) down: bool,
}

const NEITHER: Ways = Ways { up: false, down: false };
const UP: Ways = Ways { up: true, down: false };
const BOTH: Ways = Ways { up: true, down: true };

impl Ways {
    fn or(self, other: Self) -> Self {
        Self { up: self.up || other.up, down: self.down || other.down }
    }

    fn reversed(self) -> Self {
        Self { up: self.down, down: self.up }
    }

    fn times(self, other: Self) -> Self {
        let scaled = |by: bool, ways: Self| if by { ways } else { NEITHER };
        scaled(other.up, self).or(scaled(other.down, self.reversed()))
    }

    /// The signs of the numbers from `low` to `high`.
    fn of(low: f64, high: f64) -> Self {
        Self { up: high > 0.0, down: low < 0.0 }
    }
}

/// How the truth of `root` moves as `param` goes from `low` to `high`.
pub(super) fn of(program: &Program, root: FormulaId, param: ParamId, (low, high): (f64, f64)) -> Ways {
    // For each value: how it moves, and its sign.
    let mut values = Vec::<(Ways, Ways)>::new();
    for value in program.terms.values() {
        let widens = if value.span() == Some(Some(Length::Param(param))) { UP } else { NEITHER };
        let operands: Vec<_> = value.operands().iter().map(|operand| values[operand.0]).collect();
        let [(a, a_sign), (b, b_sign)] = [0, 1].map(|index| operands.get(index).copied().unwrap_or_default());
        let anyhow = operands.iter().fold(widens, |all, (ways, _)| all.or(*ways)).times(BOTH);
        values.push(match *value {
            Value::Param(other) if other == param => (UP, Ways::of(low, high)),
            Value::Param(other) => {
                (NEITHER, Ways::of(program.params[other.0].value, program.params[other.0].value))
            }
            Value::Number(number) => (NEITHER, Ways::of(number.0, number.0)),
            Value::Unary(Unary::Negate, _) => (a.reversed(), a_sign.reversed()),
            Value::Unary(Unary::Abs, _) => (a.times(a_sign), UP),
            Value::Unary(Unary::Exp, _) => (a, UP),
            Value::Unary(Unary::Sqrt, _) => (if a_sign.down { anyhow } else { a }, UP),
            Value::Unary(Unary::Ln, _) => (if a_sign.down { anyhow } else { a }, BOTH),
            Value::Binary(Binary::Add | Binary::Min | Binary::Max, ..) => (a.or(b), a_sign.or(b_sign)),
            Value::Binary(Binary::Subtract, ..) => (a.or(b.reversed()), a_sign.or(b_sign.reversed())),
            Value::Binary(Binary::Multiply, ..) => {
                (a.times(b_sign).or(b.times(a_sign)), a_sign.times(b_sign))
            }
            Value::Binary(Binary::Divide, ..) if b == NEITHER || !b_sign.down => {
                (a.times(b_sign).or(b.reversed().times(a_sign)), a_sign.times(b_sign))
            }
            Value::Binary(Binary::Power, ..) if b == NEITHER && !a_sign.down => (a.times(b_sign), UP),
            Value::Binary(Binary::Hypot, ..) => (a.times(a_sign).or(b.times(b_sign)), UP),
            Value::Unary(
                Unary::Floor | Unary::Ceil | Unary::Round | Unary::Sign | Unary::Radians | Unary::Degrees,
                _,
            ) => (a, a_sign),
            _ if value.needs_pairs() && value.source().is_none() => {
                (anyhow, if let Value::Rate(_) = value { BOTH } else { UP })
            }
            Value::Last(Aggregate::Rms, ..) | Value::Past(Aggregate::Rms, ..) => {
                (a.times(a_sign).or(widens.times(BOTH)), UP)
            }
            Value::Past(Aggregate::Max, ..) => (a.or(widens), a_sign),
            Value::Past(Aggregate::Min, ..) => (a.or(widens.reversed()), a_sign),
            Value::Past(Aggregate::Sum, ..) | Value::Integral(..) => (a.or(widens.times(a_sign)), a_sign),
            Value::Prev(_) | Value::Last(..) | Value::Past(..) | Value::Measure(Measure::Ago(..)) => {
                (a.or(widens.times(BOTH)), a_sign)
            }
            Value::Truth(p, _) => (truth(program, p, param, &values), UP),
            Value::If(..) => (a.times(BOTH).or(b).or(operands[2].0), b_sign.or(operands[2].1)),
            Value::Measure(Measure::Latch(..)) => (a.or(b.times(BOTH)), a_sign),
            Value::Measure(Measure::Count(..)) => (a.times(BOTH).or(widens), UP),
            Value::Measure(Measure::Duration(..)) => (a.or(widens), UP),
            Value::Measure(Measure::Lasts(comparison, a, b)) => (compared(comparison, a, b, &values), UP),
            _ => (anyhow, BOTH),
        });
    }
    truth(program, root, param, &values)
}

fn compared(comparison: Comparison, a: ValueId, b: ValueId, values: &[(Ways, Ways)]) -> Ways {
    let difference = values[a.0].0.or(values[b.0].0.reversed());
    match comparison {
        Comparison::Greater | Comparison::AtLeast => difference,
        Comparison::Less | Comparison::AtMost => difference.reversed(),
        Comparison::Equal | Comparison::NotEqual => difference.times(BOTH),
    }
}

/// How the truth of `root` moves, given how its values do.
fn truth(program: &Program, root: FormulaId, param: ParamId, values: &[(Ways, Ways)]) -> Ways {
    let moves = |length| if length == Length::Param(param) { UP } else { NEITHER };
    let widens = |Bounds { from, to }| moves(from).reversed().or(to.map_or(NEITHER, moves));
    let mut formulas = HashMap::<FormulaId, Ways>::default();
    for id in program.formulas_of(root) {
        let (formula, of) = (program.terms[id], |p| formulas[&p]);
        let ways = match formula {
            Formula::Compare(comparison, a, b) => compared(comparison, a, b, values),
            Formula::NonZero(a) if matches!(program.terms[a], Value::Measure(Measure::Lasts(..))) => {
                values[a.0].0
            }
            Formula::Not(p) => of(p).reversed(),
            Formula::And(p, q) | Formula::Or(p, q) => of(p).or(of(q)),
            Formula::Implies(p, q) => of(p).reversed().or(of(q)),
            Formula::Always(bounds, p) | Formula::Historically(bounds, p) => {
                of(p).or(widens(bounds).reversed())
            }
            Formula::Eventually(bounds, p) | Formula::Once(bounds, p) => of(p).or(widens(bounds)),
            Formula::Until(bounds, p, q) | Formula::Since(bounds, p, q) => of(p).or(of(q)).or(widens(bounds)),
            _ => {
                let inside = formula.values().into_iter().map(|value| values[value.0].0);
                inside.chain(formula.operands().into_iter().map(of)).fold(NEITHER, Ways::or).times(BOTH)
            }
        };
        formulas.insert(id, ways);
    }
    formulas[&root]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Spec;

    #[test]
    fn the_direction_comes_from_the_formula() {
        let cases = [
            ("G(x <= $c)", UP),
            ("G(-2 * $c > x)", UP.reversed()),
            ("G(x > $c -> y)", UP),
            ("G(y -> F[0,$c] y)", UP),
            ("G[0,$c] y", UP.reversed()),
            ("G[$c,9] y", UP),
            ("y U[$c,9] y", UP.reversed()),
            ("G(x < $c ^ 2 / 3 + abs(y) * $c)", UP),
            ("G(x < 1 / $c)", UP.reversed()),
            ("G(x * $c < 1)", BOTH),
            ("G(abs(x - $c) < 1)", BOTH),
            ("G(x < $c && y > $c)", BOTH),
            ("F rise(x > $c)", BOTH),
            ("F(x == $c)", BOTH),
            ("F[$c,$c] y", BOTH),
            ("G(duration(x > $c, 9) <= 1)", UP),
            ("G(duration(y) <= $c)", UP),
            ("G(count(y, $c) <= 3)", UP.reversed()),
            ("G(count(x > $c, 9) <= 3)", BOTH),
            ("G(max(past(x, $c)) < 1)", UP.reversed()),
            ("G(mean(past(x, $c)) < 1)", BOTH),
        ];
        for (formula, ways) in cases {
            let mut spec = Spec::from_formula(formula);
            spec.set_param("c", "1");
            let program = spec.compile().unwrap();
            assert_eq!(
                of(&program, program.properties[0].formula, ParamId(0), (1.0, 5.0)),
                ways,
                "{formula}"
            );
        }
    }
}
