//! Functions, from the tree to typed terms.

use tracegate_vocabulary::math::{Binary, Unary};
use tracegate_vocabulary::{Aggregate, Comparison};

use super::checker::{Checker, Term};
use super::lower::balance;
use super::tree::{Expr, Op};
use crate::diagnostics::{Place, Problem, quoted};
use crate::program::{Formula, Measure, Rule, Value, ValueId};

/// The most samples that `last` keeps.
const MAX_LAST: usize = 1_000_000;

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Atan2,
    Hypot,
    /// Of `last(x, n)` or `past(x, d)`, or else of several numbers.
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
    Past,
    Integral,
    Ago,
    Latch,
    Count,
    Duration,
    Elapsed,
    If,
    Bit,
    Distance,
    Inside,
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", Function::Unary(Unary::Abs)),
    ("fabs", Function::Unary(Unary::Abs)),
    ("sqrt", Function::Unary(Unary::Sqrt)),
    ("exp", Function::Unary(Unary::Exp)),
    ("ln", Function::Unary(Unary::Ln)),
    ("sin", Function::Unary(Unary::Sin)),
    ("cos", Function::Unary(Unary::Cos)),
    ("tan", Function::Unary(Unary::Tan)),
    ("asin", Function::Unary(Unary::Asin)),
    ("acos", Function::Unary(Unary::Acos)),
    ("floor", Function::Unary(Unary::Floor)),
    ("ceil", Function::Unary(Unary::Ceil)),
    ("round", Function::Unary(Unary::Round)),
    ("sign", Function::Unary(Unary::Sign)),
    ("radians", Function::Unary(Unary::Radians)),
    ("degrees", Function::Unary(Unary::Degrees)),
    ("wrap", Function::Unary(Unary::Wrap)),
    ("atan2", Function::Atan2),
    ("hypot", Function::Hypot),
    ("min", Function::Extreme(Aggregate::Min, Binary::Min)),
    ("max", Function::Extreme(Aggregate::Max, Binary::Max)),
    ("mean", Function::Summary(Aggregate::Mean)),
    ("sum", Function::Summary(Aggregate::Sum)),
    ("std", Function::Summary(Aggregate::Std)),
    ("var", Function::Summary(Aggregate::Var)),
    ("rms", Function::Summary(Aggregate::Rms)),
    ("integral", Function::Integral),
    ("past", Function::Past),
    ("len", Function::Len),
    ("last", Function::Last),
    ("prev", Function::Prev),
    ("rate", Function::Rate),
    ("known", Function::Known),
    ("rise", Function::Rise),
    ("fall", Function::Fall),
    ("ago", Function::Ago),
    ("latch", Function::Latch),
    ("count", Function::Count),
    ("duration", Function::Duration),
    ("elapsed", Function::Elapsed),
    ("if", Function::If),
    ("bit", Function::Bit),
    ("distance", Function::Distance),
    ("inside", Function::Inside),
];

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &str, call: &Expr, place: &Place) -> Option<Term> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            self.unknown_function(name, &place.part(&call.head));
            return None;
        };
        let value = match (function, &call.operands[..]) {
            (Function::Known, [value]) => {
                let known = Formula::Known(self.steady_operand(value, place)?);
                return Some(Term::Formula(self.formula(known)));
            }
            (Function::Bit, [x, position]) => return self.bit(x, position, place),
            (Function::Distance, all @ [_, _, _]) => return self.distance(all, place).map(Term::Value),
            (Function::Inside, all @ [_, _, _]) => {
                let (distance, zero) = (self.distance(all, place)?, self.number(0.0));
                let inside = Formula::Compare(
                    Comparison::AtMost,
                    self.steady(distance, &place.part(&call.span))?,
                    zero,
                );
                return Some(Term::Formula(self.formula(inside)));
            }
            (Function::Extreme(..) | Function::Summary(_) | Function::Last | Function::Integral, all)
                if all.iter().any(|it| matches!(it.op, Op::Nanos(_))) =>
            {
                return self.diagnostics.fail(&place.part(&call.span), over_time(name));
            }
            (Function::Extreme(aggregate, _) | Function::Summary(aggregate), [past]) if is_past(past) => {
                self.past(Some(aggregate), &past.operands, place)?
            }
            (Function::Integral, [past]) if is_past(past) => self.past(None, &past.operands, place)?,
            (Function::Ago, [x, length]) => {
                let (x, length) =
                    (self.samples(x, place, Self::steady_operand), self.span(Some(length), place)??);
                Value::Measure(Measure::Ago(x?, length))
            }
            (Function::Latch, [x, p]) => {
                let (x, p) = (self.steady_operand(x, place), self.truth(name, p, place)?);
                Value::Measure(Measure::Latch(x?, p))
            }
            (Function::Count | Function::Duration, all @ ([_] | [_, _])) => {
                let (p, length) = (self.truth(name, &all[0], place), self.span(all.get(1), place)?);
                let measure = if let Function::Count = function { Measure::Count } else { Measure::Duration };
                Value::Measure(measure(p?, length))
            }
            (Function::Elapsed, []) => {
                let always = self.formula(Formula::Constant(true));
                Value::Measure(Measure::Duration(self.value(self.program.truth_of(always)), None))
            }
            (Function::If, [p, choices @ ..]) if choices.len() == 2 => {
                let (p, choices) =
                    (self.truth(name, p, place), self.each(choices, place, Self::numeric_operand)?);
                Value::If(p?, choices[0], choices[1])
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
        let names = FUNCTIONS.iter().map(|(name, _)| *name);
        let operators =
            ["G", "F", "H", "O", "always", "globally", "eventually", "historically", "once", "not"];
        let remedy = format!("the functions are {}", Vec::from_iter(names.clone().map(quoted)).join(", "));
        self.diagnostics.unknown(place, ("function", name), names.chain(operators), &remedy);
    }

    fn fold(&mut self, function: Binary, operands: &[Expr], place: &Place) -> Option<Term> {
        let operands = self.each(operands, place, Self::numeric_operand)?;
        Some(Term::Value(balance(&operands, &mut |a, b| self.binary(function, a, b))))
    }

    fn steady_operand(&mut self, expr: &Expr, place: &Place) -> Option<ValueId> {
        let value = self.operand(expr, place)?;
        self.steady(value, &place.part(&expr.span))
    }

    fn bit(&mut self, x: &Expr, position: &Expr, place: &Place) -> Option<Term> {
        let (number, at) = (self.numeric_operand(x, place), place.part(&position.span));
        let (value, written) = match position.op {
            Op::Number(written) => (self.number(written), written),
            Op::Param(ref name) => {
                self.numeric_param(name, &at).map(|(id, it)| (self.value(Value::Param(id)), it))?
            }
            _ => {
                return self
                    .diagnostics
                    .fail(&at, "the bit's position must be written out, as in `bit(flags, 3)`");
            }
        };
        Rule::Count(0, 63)
            .check("the bit's position", written)
            .map_err(|it| self.diagnostics.add(&at, it))
            .ok()?;
        let number = self.steady(number?, &place.part(&x.span))?;
        let bit = self.binary(Binary::Bit, number, value);
        Some(Term::Formula(self.formula(Formula::NonZero(bit))))
    }

    /// An operand whose samples are read, so that it must have some.
    pub(super) fn samples(
        &mut self,
        expr: &Expr,
        place: &Place,
        lower: fn(&mut Self, &Expr, &Place) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let value = lower(self, expr, place)?;
        // A duration is right at the samples of its own signals.
        if self.growing.get(&value) != Some(&value) {
            self.steady(value, &place.part(&expr.span))?;
        }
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
            Op::Nanos(_) => {
                return self
                    .diagnostics
                    .fail(&place.part(&last[1].span), over_time(&format!("{aggregate:?}").to_lowercase()));
            }
            _ => "the number of samples must be written out, as in `last(x, 5)`".into(),
        };
        self.diagnostics.fail(&place.part(&last[1].span), problem)
    }
}

fn is_past(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Call(name) if name == "past") && matches!(expr.operands.len(), 1 | 2)
}

/// What is wrong with a length of time where samples are counted, or numbers are compared.
fn over_time(name: &str) -> Problem {
    let name = if name == "last" { "mean" } else { name };
    Problem::new(
        "a length of time cannot stand here",
        format!("for the samples in a span of time use `past`, as in `{name}(past(x, 5s))`"),
    )
}

fn misuse(name: &str, function: Function) -> Problem {
    let usage = match function {
        Function::Atan2 => "`atan2(y, x)`".into(),
        Function::Hypot => "`hypot(x, y)` or `hypot(x, y, z)`".into(),
        Function::Extreme(..) => {
            format!(
                "`{name}(a, b)`, `{name}(past(x, 5s))`, `{name}(last(x, 5))` or, of a list, `{name}(x[*])`"
            )
        }
        Function::Summary(Aggregate::Mean | Aggregate::Sum) => {
            format!("`{name}(past(x, 5s))`, `{name}(last(x, 5))` or, of a list, `{name}(x[*])`")
        }
        Function::Len => "`len(x)`, where `x` names a list and has no `[*]`".into(),
        Function::Summary(_) => format!("`{name}(past(x, 5s))` or `{name}(last(x, 5))`"),
        Function::Past => {
            "`mean(past(x, 5s))`, or the same with `min`, `max`, `sum`, `std`, `var`, `rms` or `integral`"
                .into()
        }
        Function::Integral => "`integral(past(x, 5s))` or, for all so far, `integral(past(x))`".into(),
        Function::Ago => "`ago(x, 5s)`".into(),
        Function::Latch => "`latch(x, rise(trigger))`".into(),
        Function::Count | Function::Duration => {
            format!("`{name}(x > 0, 5s)` or, for all so far, `{name}(x > 0)`")
        }
        Function::Elapsed => "`elapsed() < 5s`".into(),
        Function::If => "`if(x > 0, a, b)`".into(),
        Function::Bit => "`bit(flags, 3)`".into(),
        Function::Distance | Function::Inside => format!("`{name}(region, x, y)`"),
        Function::Last => {
            "`mean(last(x, 5))`, or the same with `min`, `max`, `sum`, `std`, `var` or `rms`".into()
        }
        Function::Rise | Function::Fall => format!("`{name}(x > 0)`"),
        _ => format!("`{name}(x)`"),
    };
    Problem::new(format!("{} cannot be used like this", quoted(name)), format!("write {usage}"))
}
