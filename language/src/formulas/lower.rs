//! Operators, from the tree to typed terms.
//!
//! Every operand is lowered before a failure is passed on, so that all problems are found at once.

use tracegate_vocabulary::math::{Binary, Unary};
use tracegate_vocabulary::{Comparison, Time};

use super::Level;
use super::checker::{Checker, Term};
use super::kinds::Uses;
use super::lists::{is_reduction, unreduced};
use super::tree::{Bound, Expr, Interval, Op, Temporal};
use crate::diagnostics::{Place, Problem, quoted};
use crate::program::{Bounds, Formula, FormulaId, Length, Rule, Value, ValueId};

impl Checker<'_> {
    /// `place` holds the formula of which `expr` is a part.
    pub(super) fn term(&mut self, expr: &Expr, place: &Place) -> Option<Term> {
        let here = place.part(&expr.head);
        // A list of operands becomes a balanced tree.
        let list = expr.operands.len().next_power_of_two().ilog2() as usize;
        let levels = match expr.op {
            _ if expr.operands.is_empty() => 0,
            Op::Compare(_) => list - 1,
            Op::In => list + 2,
            _ => list.max(1),
        };
        self.nested(levels, &here, |this| match &expr.op {
            Op::Name(name) => this.name(name, &here),
            Op::Elements(list) => this.diagnostics.fail(&here, unreduced(list)),
            Op::Call(name) => this.call(name, expr, place),
            Op::Compare(comparisons) => this.chain(comparisons, expr, place).map(Term::Formula),
            Op::In => this.membership(expr, place).map(Term::Formula),
            op if op.level() > Level::Compare => this.arithmetic(expr, &here).map(Term::Value),
            _ => this.logic(expr, &here).map(Term::Formula),
        })
    }

    /// Lowers each of `exprs`, even after one has failed.
    pub(super) fn each<T>(
        &mut self,
        exprs: &[Expr],
        place: &Place,
        lower: fn(&mut Self, &Expr, &Place) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut lowered = Vec::new();
        for expr in exprs {
            lowered.extend(lower(self, expr, place));
        }
        (lowered.len() == exprs.len()).then_some(lowered)
    }

    /// Something that must be a formula.
    pub(super) fn condition(&mut self, expr: &Expr, place: &Place) -> Option<FormulaId> {
        match self.term(expr, place)? {
            Term::Formula(formula) => Some(formula),
            Term::Value(value) => self.bare(value, expr, &place.part(&expr.span)),
        }
    }

    pub(super) fn bare(&mut self, value: ValueId, expr: &Expr, place: &Place) -> Option<FormulaId> {
        self.steady(value, place)?;
        match (&self.program.terms[value], self.type_of(value)) {
            (&Value::Boolean(truth), _) => return Some(self.formula(Formula::Constant(truth))),
            (_, Ok(signal)) => self.use_as(&signal, Uses::BOOLEAN, place)?,
            (_, Err(uses)) if uses.number && matches!(&expr.op, Op::Name(name) if !is_reduction(name)) => {}
            // `G(x - 5)` has lost its comparison, and would be satisfied by nearly any trace.
            (_, Err(uses)) => {
                let found = if uses.number { "a number" } else { "text" };
                let help =
                    "compare it with something, as in `x > 0`; a signal's name takes backticks, not quotes";
                let problem = Problem::new(format!("expected a formula, found {found}"), help);
                return self.diagnostics.fail(place, problem);
            }
        }
        Some(self.formula(Formula::NonZero(value)))
    }

    /// Something that must be a number, a Boolean or text.
    pub(super) fn operand(&mut self, expr: &Expr, place: &Place) -> Option<ValueId> {
        if expr.op.level() > Level::Compare
            && let Term::Value(value) = self.term(expr, place)?
        {
            return Some(value);
        }
        let help = "formulas are combined with `&&`, `||`, `->` and `<->`";
        self.diagnostics
            .fail(&place.part(&expr.span), Problem::new("expected a value, found a formula", help))
    }

    pub(super) fn numeric_operand(&mut self, expr: &Expr, place: &Place) -> Option<ValueId> {
        let value = self.operand(expr, place)?;
        self.numeric(value, &place.part(&expr.span))
    }

    fn arithmetic(&mut self, expr: &Expr, place: &Place) -> Option<ValueId> {
        if let (Op::Negate, [Expr { op: Op::Number(number), .. }]) = (&expr.op, &expr.operands[..]) {
            return Some(self.number(-number));
        }
        let operands = self.each(&expr.operands, place, Self::numeric_operand)?;
        let value = match &expr.op {
            Op::Number(number) => return Some(self.number(*number)),
            Op::Nanos(nanos) => return Some(self.number(Time::from_nanos(*nanos).seconds())),
            Op::Boolean(truth) => Value::Boolean(*truth),
            Op::Text(text) => Value::Text(text.clone()),
            Op::Param(name) => self.param(name, place)?,
            Op::Arithmetic(function) => Value::Binary(*function, operands[0], operands[1]),
            _ => Value::Unary(Unary::Negate, operands[0]),
        };
        Some(self.value(value))
    }

    fn chain(&mut self, comparisons: &[Comparison], expr: &Expr, place: &Place) -> Option<FormulaId> {
        let values = self.each(&expr.operands, place, Self::operand)?;
        let mut links = Vec::new();
        for (at, &comparison) in comparisons.iter().enumerate() {
            let sides = [at, at + 1].map(|side| (values[side], &expr.operands[side]));
            links.push(self.compare(comparison, sides, place));
        }
        let links: Vec<_> = links.into_iter().collect::<Option<_>>()?;
        Some(balance(&links, &mut |p, q| self.formula(Formula::And(p, q))))
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        sides: [(ValueId, &Expr); 2],
        place: &Place,
    ) -> Option<FormulaId> {
        let [(a, left), (b, right)] = sides;
        if [a, b].iter().any(|side| self.growing.contains_key(side)) {
            return self.lasts(comparison, sides, place);
        } else if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            let [a, b] = sides.map(|(value, expr)| self.numeric(value, &place.part(&expr.span)));
            return Some(self.formula(Formula::Compare(comparison, a?, b?)));
        }
        if self.comparable(a, b, &place.part(&(left.span.start..right.span.end)))? {
            return Some(self.formula(Formula::Compare(comparison, a, b)));
        }
        let same = self.formula(Formula::Same(a, b));
        Some(if comparison == Comparison::Equal { same } else { self.formula(Formula::Not(same)) })
    }

    /// One atom with an infinite robustness for numbers, and one for each member otherwise.
    fn membership(&mut self, expr: &Expr, place: &Place) -> Option<FormulaId> {
        let values = self.each(&expr.operands, place, Self::operand)?;
        let (x, mut are_numbers) = (self.steady(values[0], &place.part(&expr.operands[0].span))?, true);
        for (&member, written) in values.iter().zip(&expr.operands).skip(1) {
            let place = place.part(&written.span);
            if !self.program.terms[member].operands().is_empty() || self.sampled.contains(&member) {
                let help = "list numbers, text or parameters; compare two signals with `==`";
                return self.diagnostics.fail(&place, Problem::new("a set holds constants", help));
            }
            are_numbers &= self.comparable(x, member, &place)?;
        }
        if !are_numbers {
            let matches = Vec::from_iter(values[1..].iter().map(|&it| self.formula(Formula::Same(x, it))));
            return Some(balance(&matches, &mut |p, q| self.formula(Formula::Or(p, q))));
        }
        let mut gaps = Vec::new();
        for &member in &values[1..] {
            let difference = self.binary(Binary::Subtract, x, member);
            gaps.push(self.unary(Unary::Abs, difference));
        }
        let least = balance(&gaps, &mut |a, b| self.binary(Binary::Min, a, b));
        let is_member = self.unary(Unary::IsZero, least);
        self.program.sets.insert(is_member, (x, values[1..].to_vec()));
        Some(self.formula(Formula::NonZero(is_member)))
    }

    fn logic(&mut self, expr: &Expr, place: &Place) -> Option<FormulaId> {
        let operands = self.each(&expr.operands, place, Self::condition);
        let formula = match (&expr.op, operands.as_deref()) {
            (Op::Temporal(temporal, interval), _) => {
                let (bounds, operands) = (self.bounds(interval, place)?, operands?);
                match temporal {
                    Temporal::Always => Formula::Always(bounds, operands[0]),
                    Temporal::Eventually => Formula::Eventually(bounds, operands[0]),
                    Temporal::Historically => Formula::Historically(bounds, operands[0]),
                    Temporal::Once => Formula::Once(bounds, operands[0]),
                    Temporal::Until => Formula::Until(bounds, operands[0], operands[1]),
                    Temporal::Unless => {
                        let until = self.formula(Formula::Until(bounds, operands[0], operands[1]));
                        let throughout = Bounds { from: Length::Nanos(0), ..bounds };
                        Formula::Or(until, self.formula(Formula::Always(throughout, operands[0])))
                    }
                    Temporal::Since => Formula::Since(bounds, operands[0], operands[1]),
                }
            }
            (Op::And, all) => return Some(balance(all?, &mut |p, q| self.formula(Formula::And(p, q)))),
            (Op::Or, any) => return Some(balance(any?, &mut |p, q| self.formula(Formula::Or(p, q)))),
            (Op::Implies, sides) => Formula::Implies(sides?[0], sides?[1]),
            (Op::Iff, sides) => Formula::Iff(sides?[0], sides?[1]),
            (_, negated) => Formula::Not(negated?[0]),
        };
        Some(self.formula(formula))
    }

    /// `place` is the operator with its window.
    fn bounds(&mut self, interval: &Interval, place: &Place) -> Option<Bounds> {
        let from = self.bound(&interval.from, place);
        let Some(to) = &interval.to else { return Some(Bounds { from: from?.0, to: None }) };
        let ((to, end), (from, start)) = (self.bound(to, place)?, from?);
        if start > end {
            let written = place.formula.as_ref().map(|(text, head)| &text[head.clone()])?;
            let message = format!("the window of {} ends before it begins", quoted(written));
            return self.diagnostics.fail(place, Problem::new(message, "a window [a,b] needs 0 <= a <= b"));
        }
        Some(Bounds { from, to: Some(to) })
    }

    /// A bound, and its nanoseconds at the parameters' own values.
    fn bound(&mut self, bound: &Bound, place: &Place) -> Option<(Length, i64)> {
        let name = match bound {
            Bound::Nanos(nanos) => return Some((Length::Nanos(*nanos), *nanos)),
            Bound::Param(name) => name,
        };
        let (param, seconds) = self.numeric_param(name, place)?;
        match Rule::Duration.check(&format!("the window's bound {}", quoted(name)), seconds) {
            Ok(()) => Some((Length::Param(param), crate::program::nanos(seconds))),
            Err(problem) => self.diagnostics.fail(place, problem),
        }
    }
}

/// Joins one or more operands of an associative operator into a tree of the least height.
pub(super) fn balance<T: Copy>(operands: &[T], join: &mut impl FnMut(T, T) -> T) -> T {
    if let [only] = operands {
        return *only;
    }
    let (left, right) = operands.split_at(operands.len().div_ceil(2));
    let (left, right) = (balance(left, join), balance(right, join));
    join(left, right)
}
