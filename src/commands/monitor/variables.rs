//! Turns variables into signals, so that both evaluators can follow their changes.
//!
//! A variable that stands beside some signals becomes a *follower*: a hidden signal that takes the
//! variable's value whenever one of those has a sample later than all before.

use foldhash::HashMap;
use tracegate_traces::{Kind, Wanted};

use crate::program::{Formula, FormulaId, Measure, ParamId, Program, SignalId, Value, ValueId};

pub(super) struct Follower {
    pub(super) signal: usize,
    pub(super) param: usize,
    pub(super) leaders: Vec<usize>,
}

/// Whether a parameter is absent from the windows, once [`follow`] has replaced it elsewhere.
pub(super) fn can_change(program: &Program, param: usize) -> bool {
    !program.params_of(program.properties[0].formula).contains(&ParamId(param))
}

/// Rewrites the program's property to read followers, which are added to its signals.
pub(super) fn follow(program: &mut Program) -> Vec<Follower> {
    let (root, (values, formulas)) = (program.properties[0].formula, Default::default());
    let mut rewriter =
        Rewriter { signals: program.signals.len(), program, followers: Vec::new(), values, formulas };
    rewriter.program.properties[0].formula = rewriter.formula(root);
    rewriter.followers
}

struct Rewriter<'a> {
    program: &'a mut Program,
    /// How many signals the formula has of its own.
    signals: usize,
    followers: Vec<Follower>,
    /// What has been rewritten.
    values: HashMap<(ValueId, Vec<usize>), ValueId>,
    formulas: HashMap<FormulaId, FormulaId>,
}

impl Rewriter<'_> {
    /// The signals under some values, or all if there is none.
    fn leaders(&self, values: &[ValueId]) -> Vec<usize> {
        let under = self.program.signals_under(values);
        if under.is_empty() {
            (0..self.signals).collect()
        } else {
            under.iter().map(|(signal, _)| signal.0).collect()
        }
    }

    fn formula(&mut self, root: FormulaId) -> FormulaId {
        for id in self.program.formulas_of(root) {
            let formula = self.program.terms[id];
            let leaders = self.leaders(&formula.values());
            let read = Vec::from_iter(formula.values().into_iter().map(|value| self.value(value, &leaders)));
            let new = |p| self.formulas[&p];
            let formula = match formula {
                Formula::Constant(_) => formula,
                Formula::Compare(comparison, ..) => Formula::Compare(comparison, read[0], read[1]),
                Formula::Same(..) => Formula::Same(read[0], read[1]),
                Formula::NonZero(_) => Formula::NonZero(read[0]),
                Formula::Known(_) => Formula::Known(read[0]),
                Formula::Not(p) => Formula::Not(new(p)),
                Formula::And(p, q) => Formula::And(new(p), new(q)),
                Formula::Or(p, q) => Formula::Or(new(p), new(q)),
                Formula::Implies(p, q) => Formula::Implies(new(p), new(q)),
                Formula::Iff(p, q) => Formula::Iff(new(p), new(q)),
                Formula::Rise(p) => Formula::Rise(new(p)),
                Formula::Always(bounds, p) => Formula::Always(bounds, new(p)),
                Formula::Eventually(bounds, p) => Formula::Eventually(bounds, new(p)),
                Formula::Historically(bounds, p) => Formula::Historically(bounds, new(p)),
                Formula::Once(bounds, p) => Formula::Once(bounds, new(p)),
                Formula::Until(bounds, p, q) => Formula::Until(bounds, new(p), new(q)),
                Formula::Since(bounds, p, q) => Formula::Since(bounds, new(p), new(q)),
            };
            self.formulas.insert(id, self.program.terms.formula(formula));
        }
        self.formulas[&root]
    }

    fn value(&mut self, id: ValueId, leaders: &[usize]) -> ValueId {
        if let Some(&done) = self.values.get(&(id, leaders.to_vec())) {
            return done;
        }
        let old = self.program.terms[id].clone();
        // A follower must not give a function of samples one that it would not have had.
        let below = if old.is_history() { self.leaders(&old.operands()) } else { leaders.to_vec() };
        let mut new = |operand| self.value(operand, &below);
        let value = match old {
            Value::Param(param) => Value::Signal(self.follower(param, leaders)),
            Value::Unary(function, a) => Value::Unary(function, new(a)),
            Value::Binary(function, a, b) => Value::Binary(function, new(a), new(b)),
            Value::If(p, a, b) => Value::If(new(p), new(a), new(b)),
            Value::Distance(region, x, y) => Value::Distance(region, new(x), new(y)),
            Value::Prev(a) => Value::Prev(new(a)),
            Value::Rate(a) => Value::Rate(new(a)),
            Value::Last(aggregate, a, size) => Value::Last(aggregate, new(a), size),
            Value::Past(aggregate, a, length) => Value::Past(aggregate, new(a), length),
            Value::Integral(a, length) => Value::Integral(new(a), length),
            Value::Measure(measure) => Value::Measure(match measure {
                Measure::Ago(x, length) => Measure::Ago(new(x), length),
                Measure::Latch(x, p) => Measure::Latch(new(x), new(p)),
                Measure::Count(p, length) => Measure::Count(new(p), length),
                Measure::Duration(p, length) => Measure::Duration(new(p), length),
                Measure::Lasts(comparison, duration, limit) => {
                    Measure::Lasts(comparison, new(duration), new(limit))
                }
            }),
            Value::Truth(p, _) => {
                let p = self.formula(p);
                self.program.truth_of(p)
            }
            Value::Number(_) | Value::Boolean(_) | Value::Text(_) | Value::Signal(_) => old,
        };
        let new = self.program.terms.value(value);
        self.values.insert((id, leaders.to_vec()), new);
        new
    }

    fn follower(&mut self, param: ParamId, leaders: &[usize]) -> SignalId {
        let signal = self.program.signals.len();
        // No formula can name a signal with a backquote in it.
        let name = format!("`{signal}");
        self.program.properties[0].settings.init.insert(name.clone(), Value::Param(param));
        self.program.signals.push(Wanted::new(name, Kind::Number));
        self.followers.push(Follower { signal, param: param.0, leaders: leaders.to_vec() });
        SignalId(signal)
    }
}
