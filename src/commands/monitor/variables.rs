//! Turns variables into signals, so that both evaluators can follow their changes.
//!
//! A variable that stands beside some signals becomes a *follower*: a hidden signal that takes the
//! variable's value whenever one of those has a sample later than all before.

use foldhash::HashMap;
use tracegate_traces::{Kind, Wanted};

use crate::program::{Formula, FormulaId, ParamId, Program, SignalId, Value, ValueId};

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
    let root = program.properties[0].formula;
    let mut rewriter =
        Rewriter { signals: program.signals.len(), program, followers: Vec::new(), done: HashMap::default() };
    let mut formulas = HashMap::<FormulaId, FormulaId>::default();
    for id in rewriter.program.formulas_of(root) {
        let (formula, new) = (rewriter.program.terms[id], |p| formulas[&p]);
        let leaders = rewriter.leaders(&formula.values());
        let mut value = |id| rewriter.value(id, &leaders);
        let formula = match formula {
            Formula::Constant(_) => formula,
            Formula::Compare(comparison, a, b) => Formula::Compare(comparison, value(a), value(b)),
            Formula::Same(a, b) => Formula::Same(value(a), value(b)),
            Formula::NonZero(a) => Formula::NonZero(value(a)),
            Formula::Known(a) => Formula::Known(value(a)),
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
        formulas.insert(id, rewriter.program.terms.formula(formula));
    }
    rewriter.program.properties[0].formula = formulas[&root];
    rewriter.followers
}

struct Rewriter<'a> {
    program: &'a mut Program,
    /// How many signals the formula has of its own.
    signals: usize,
    followers: Vec<Follower>,
    done: HashMap<(ValueId, Vec<usize>), ValueId>,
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

    fn value(&mut self, id: ValueId, leaders: &[usize]) -> ValueId {
        if let Some(&done) = self.done.get(&(id, leaders.to_vec())) {
            return done;
        }
        let value = match self.program.terms[id].clone() {
            Value::Param(param) => Value::Signal(self.follower(param, leaders)),
            Value::Unary(function, a) => Value::Unary(function, self.value(a, leaders)),
            Value::Binary(function, a, b) => {
                Value::Binary(function, self.value(a, leaders), self.value(b, leaders))
            }
            // A follower must not give these a sample that they would not have had.
            Value::Prev(a) => Value::Prev(self.value(a, &self.leaders(&[a]))),
            Value::Rate(a) => Value::Rate(self.value(a, &self.leaders(&[a]))),
            Value::Last(aggregate, a, size) => {
                Value::Last(aggregate, self.value(a, &self.leaders(&[a])), size)
            }
            other => other,
        };
        let new = self.program.terms.value(value);
        self.done.insert((id, leaders.to_vec()), new);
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
