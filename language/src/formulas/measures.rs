//! Measures and regions, from the tree to typed terms.

use tracegate_vocabulary::{Aggregate, Comparison};

use super::checker::{Checker, Term};
use super::tree::{Expr, Op};
use crate::diagnostics::{Place, Problem, quoted};
use crate::program::{Formula, FormulaId, Length, Measure, RegionId, Rule, Value, ValueId, nanos};

/// What the text of a property may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Formula,
    /// A number only if it cannot be a formula. A name alone can.
    Either,
    Number,
}

impl Checker<'_> {
    /// Lowers the metric that a place holds.
    pub(crate) fn check_metric(&mut self, place: &Place) -> Option<ValueId> {
        let expr = self.parse(place)?;
        match self.term(&expr, place)? {
            Term::Value(value) => self.numeric(value, place),
            Term::Formula(_) => {
                let help =
                    "make it a property, or measure it with `duration(…)`, `count(…)` or `if(…, 1, 0)`";
                self.diagnostics
                    .fail(place, Problem::new("a metric is a number, and this is a formula", help))
            }
        }
    }

    /// Lowers a property, and says whether it is a number. A number becomes a formula whose
    /// robustness it is.
    pub(crate) fn check_property(&mut self, place: &Place, purpose: Purpose) -> Option<(FormulaId, bool)> {
        let expr = self.parse(place)?;
        let value = match self.term(&expr, place)? {
            Term::Value(value) => value,
            Term::Formula(formula) if purpose != Purpose::Number => return Some((formula, false)),
            Term::Formula(_) => {
                return self
                    .diagnostics
                    .fail(place, Problem::new("expected a number, found a formula", "give it with -f"));
            }
        };
        let is_computed = self.type_of(value).is_err_and(|uses| uses.number);
        let is_name = matches!(&expr.op, Op::Name(name) if !super::lists::is_reduction(name));
        if purpose == Purpose::Number || purpose == Purpose::Either && is_computed && !is_name {
            if self.growing.get(&value) != Some(&value) {
                self.steady(value, place)?;
            }
            let (value, zero) = (self.numeric(value, place)?, self.number(0.0));
            return Some((self.formula(Formula::Compare(Comparison::AtLeast, value, zero)), true));
        } else if purpose == Purpose::Either && is_computed {
            self.warn(
                "a name alone is a formula, which is true unless it is zero; --signal prints its value"
                    .into(),
            );
        }
        Some((self.bare(value, &expr, &place.part(&expr.span))?, false))
    }

    /// Requires a value not to change between samples.
    pub(super) fn steady(&mut self, value: ValueId, place: &Place) -> Option<ValueId> {
        if !self.growing.contains_key(&value) {
            return Some(value);
        }
        let problem = Problem::new(
            "`duration` and `elapsed` grow between samples, so here one must be a whole side of `<`, `<=`, `>` or `>=`",
            "move the arithmetic to the other side, as in `duration(p, 10s) <= 0.3 * 10s`, or put it under [metrics]",
        );
        self.diagnostics.fail(place, problem)
    }

    /// A comparison in which something grows.
    pub(super) fn lasts(
        &mut self,
        comparison: Comparison,
        [left, right]: [(ValueId, &Expr); 2],
        place: &Place,
    ) -> Option<FormulaId> {
        let (comparison, (duration, written), (limit, other)) = if self.growing.contains_key(&left.0) {
            (comparison, left, right)
        } else {
            (comparison.mirrored(), right, left)
        };
        if self.growing[&duration] != duration
            || matches!(comparison, Comparison::Equal | Comparison::NotEqual)
        {
            self.steady(duration, &place.part(&written.span))?;
        }
        let place = place.part(&other.span);
        let limit = self.steady(limit, &place).and_then(|limit| self.numeric(limit, &place))?;
        let lasts = self.value(Value::Measure(Measure::Lasts(comparison, duration, limit)));
        Some(self.formula(Formula::NonZero(lasts)))
    }

    /// The truth of a formula that can be answered at once.
    pub(super) fn truth(&mut self, function: &str, expr: &Expr, place: &Place) -> Option<ValueId> {
        let formula = self.condition(expr, place)?;
        if self.tenses(formula).future {
            let message =
                format!("the condition of {} has a future operator (`G`, `F`, `U` or `W`)", quoted(function));
            let help = "look back instead: `H` for `G`, `O` for `F`, and `S` for `U`";
            return self.diagnostics.fail(&place.part(&expr.span), Problem::new(message, help));
        }
        Some(self.value(self.program.truth_of(formula)))
    }

    /// The length of a measure's window, if one is written.
    pub(super) fn span(&mut self, written: Option<&Expr>, place: &Place) -> Option<Option<Length>> {
        let Some(expr) = written else { return Some(None) };
        let place = place.part(&expr.span);
        let (length, seconds) = match expr.op {
            Op::Nanos(nanos) => (Length::Nanos(nanos), nanos as f64 / 1e9),
            Op::Number(seconds) => (Length::Nanos(nanos(seconds)), seconds),
            Op::Param(ref name) => {
                self.numeric_param(name, &place).map(|(id, value)| (Length::Param(id), value))?
            }
            _ => {
                let help = "write seconds above zero, a length such as `500ms`, or a `$parameter`";
                return self.diagnostics.fail(&place, Problem::new("expected a length of time", help));
            }
        };
        Rule::Span
            .check("the length", seconds)
            .map_or_else(|problem| self.diagnostics.fail(&place, problem), |()| Some(Some(length)))
    }

    /// An aggregate of `past(…)`, or with none its integral.
    pub(super) fn past(
        &mut self,
        aggregate: Option<Aggregate>,
        past: &[Expr],
        place: &Place,
    ) -> Option<Value> {
        let (x, length) =
            (self.samples(&past[0], place, Self::numeric_operand), self.span(past.get(1), place)?);
        match aggregate {
            Some(aggregate) => Some(Value::Past(aggregate, x?, length)),
            None => Some(Value::Integral(self.steady(x?, &place.part(&past[0].span))?, length)),
        }
    }

    /// `distance(region, x, y)`.
    pub(super) fn distance(&mut self, operands: &[Expr], place: &Place) -> Option<ValueId> {
        let (point, first) =
            (self.each(&operands[1..], place, Self::numeric_operand), place.part(&operands[0].span));
        let (Op::Name(name) | Op::Text(name)) = &operands[0].op else {
            return self
                .diagnostics
                .fail(&first, Problem::new("expected a region", "name a key of [regions]"));
        };
        let (region, point) = (self.region(name, &first)?, point?);
        Some(self.value(Value::Distance(region, point[0], point[1])))
    }

    pub(crate) fn region(&self, name: &str, place: &Place) -> Option<RegionId> {
        *self.scope.regions.get(name).unwrap_or_else(|| {
            let known = self.scope.regions.keys().map(String::as_str);
            self.diagnostics.unknown(place, ("region", name), known, "define it under [regions]");
            &None
        })
    }
}
