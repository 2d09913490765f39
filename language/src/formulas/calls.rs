//! Functions, from the tree to typed terms.

use tracegate_vocabulary::Aggregate;
use tracegate_vocabulary::math::{Binary, Unary};

use super::checker::{Checker, Term};
use super::lower::balance;
use super::tree::{Expr, Op};
use crate::diagnostics::{Place, Problem, listed, quoted};
use crate::program::{Formula, Rule, Value, ValueId};

/// The most samples that `last` keeps.
const MAX_LAST: usize = 1_000_000;

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Atan2,
    Hypot,
    /// Of `last(x, n)`, or else of several numbers.
    Extreme(Aggregate, Binary),
    Summary(Aggregate),
    /// The parser has made a signal of each right use.
    Len,
    Last,
    Prev,
    Rate,
    Known,
    Rise,
    Fall,
}

const FUNCTIONS: [(&str, Function); 22] = [
    ("abs", Function::Unary(Unary::Abs)),
    ("fabs", Function::Unary(Unary::Abs)),
    ("sqrt", Function::Unary(Unary::Sqrt)),
    ("exp", Function::Unary(Unary::Exp)),
    ("ln", Function::Unary(Unary::Ln)),
    ("sin", Function::Unary(Unary::Sin)),
    ("cos", Function::Unary(Unary::Cos)),
    ("atan2", Function::Atan2),
    ("hypot", Function::Hypot),
    ("min", Function::Extreme(Aggregate::Min, Binary::Min)),
    ("max", Function::Extreme(Aggregate::Max, Binary::Max)),
    ("mean", Function::Summary(Aggregate::Mean)),
    ("sum", Function::Summary(Aggregate::Sum)),
    ("std", Function::Summary(Aggregate::Std)),
    ("var", Function::Summary(Aggregate::Var)),
    ("len", Function::Len),
    ("last", Function::Last),
    ("prev", Function::Prev),
    ("rate", Function::Rate),
    ("known", Function::Known),
    ("rise", Function::Rise),
    ("fall", Function::Fall),
];

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &str, call: &Expr, place: &Place) -> Option<Term> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            self.unknown_function(name, &place.part(&call.head));
            return None;
        };
        let value = match (function, &call.operands[..]) {
            (Function::Known, [value]) => {
                let known = Formula::Known(self.operand(value, place)?);
                return Some(Term::Formula(self.formula(known)));
            }
            (Function::Rise | Function::Fall, [p]) => {
                let p = self.condition(p, place)?;
                let p = if let Function::Fall = function { self.formula(Formula::Not(p)) } else { p };
                return Some(Term::Formula(self.formula(Formula::Rise(p))));
            }
            (Function::Unary(unary), [x]) => Value::Unary(unary, self.numeric_operand(x, place)?),
            (Function::Prev, [x]) => Value::Prev(self.samples(x, place, Self::operand)?),
            (Function::Rate, [x]) => Value::Rate(self.samples(x, place, Self::numeric_operand)?),
            (Function::Extreme(aggregate, _) | Function::Summary(aggregate), [last])
                if matches!(&last.op, Op::Call(name) if name == "last") && last.operands.len() == 2 =>
            {
                self.summary(aggregate, &last.operands, place)?
            }
            (Function::Atan2, all @ [_, _]) => return self.fold(Binary::Atan2, all, place),
            (Function::Hypot, all @ [_, _, ..]) => return self.fold(Binary::Hypot, all, place),
            (Function::Extreme(_, binary), all @ [_, _, ..]) => return self.fold(binary, all, place),
            _ => return self.diagnostics.fail(&place.part(&call.span), misuse(name, function)),
        };
        Some(Term::Value(self.value(value)))
    }

    fn unknown_function(&mut self, name: &str, place: &Place) {
        let names = FUNCTIONS.map(|(name, _)| name);
        let operators =
            ["G", "F", "H", "O", "always", "globally", "eventually", "historically", "once", "not"];
        let remedy = format!("the functions are {}", listed(names));
        self.diagnostics.unknown(place, ("function", name), names.into_iter().chain(operators), &remedy);
    }

    fn fold(&mut self, function: Binary, operands: &[Expr], place: &Place) -> Option<Term> {
        let operands = self.each(operands, place, Self::numeric_operand)?;
        Some(Term::Value(balance(&operands, &mut |a, b| self.binary(function, a, b))))
    }

    /// An operand whose samples are read, so that it must have some.
    fn samples(
        &mut self,
        expr: &Expr,
        place: &Place,
        lower: fn(&mut Self, &Expr, &Place) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let value = lower(self, expr, place)?;
        if self.sampled.contains(&value) {
            return Some(value);
        }
        self.diagnostics.fail(&place.part(&expr.span), "expected a signal: a constant has no samples")
    }

    fn summary(&mut self, aggregate: Aggregate, last: &[Expr], place: &Place) -> Option<Value> {
        let value = self.samples(&last[0], place, Self::numeric_operand);
        let fewest = if matches!(aggregate, Aggregate::Std | Aggregate::Var) { 2 } else { 1 };
        let problem = match last[1].op {
            Op::Number(n) => match Rule::Count(fewest, MAX_LAST).check("the number of samples", n) {
                Ok(()) => return Some(Value::Last(aggregate, value?, n as usize)),
                Err(problem) => problem,
            },
            _ => "the number of samples must be written out, as in `last(x, 5)`".into(),
        };
        self.diagnostics.fail(&place.part(&last[1].span), problem)
    }
}

fn misuse(name: &str, function: Function) -> Problem {
    let usage = match function {
        Function::Atan2 => "`atan2(y, x)`".into(),
        Function::Hypot => "`hypot(x, y)` or `hypot(x, y, z)`".into(),
        Function::Extreme(..) => {
            format!("`{name}(a, b)`, `{name}(last(x, 5))` or, of a list, `{name}(x[*])`")
        }
        Function::Summary(Aggregate::Mean | Aggregate::Sum) => {
            format!("`{name}(last(x, 5))` or, of a list, `{name}(x[*])`")
        }
        Function::Len => "`len(x)`, where `x` names a list and has no `[*]`".into(),
        Function::Summary(_) => format!("`{name}(last(x, 5))`"),
        Function::Last => "`mean(last(x, 5))`, or the same with `min`, `max`, `sum`, `std` or `var`".into(),
        Function::Rise | Function::Fall => format!("`{name}(x > 0)`"),
        _ => format!("`{name}(x)`"),
    };
    Problem::new(format!("{} cannot be used like this", quoted(name)), format!("write {usage}"))
}
