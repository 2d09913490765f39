//! Formulas over time, from their values up.

use std::rc::Rc;

use tracegate_operators::{AtEnd, Comparison, Interpolation};

use super::answer::Answer;
use super::linear;
use super::steps::{FOR_EVER, Memo, Steps};
use super::temporal::{Reading, Temporal, Window};
use super::trace::{Sample, Trace};
use super::values::{Reads, Values, union};
use crate::program::{Bounds, Formula, FormulaId, Program, Settings, ValueId};

/// The formulas of a program on one trace, at one point, under one set of settings.
pub(super) struct Formulas<'a> {
    pub(super) values: Values<'a>,
    steps: Memo<FormulaId, Rc<Steps<Answer>>>,
    answers: Memo<(FormulaId, i64), Answer>,
    reads: Memo<FormulaId, Reads<'a>>,
    starts: Memo<FormulaId, Option<i64>>,
    horizons: Memo<FormulaId, i64>,
}

impl<'a> Formulas<'a> {
    pub(super) fn new(
        program: &'a Program,
        point: &'a [f64],
        settings: &'a Settings,
        trace: &'a Trace,
    ) -> Self {
        Self {
            values: Values::new(program, point, settings, trace),
            steps: Memo::default(),
            answers: Memo::default(),
            reads: Memo::default(),
            starts: Memo::default(),
            horizons: Memo::default(),
        }
    }

    /// A formula at one instant, which spares its outermost temporal operators all the others.
    pub(super) fn at(&self, id: FormulaId, t: i64) -> Answer {
        self.answers.get((id, t), || match self.temporal(id) {
            Some(temporal) => temporal.at(t),
            None if self.formula(id).operands().is_empty() => *self.over_time(id).at(t),
            None => connect(self.formula(id), |p| self.at(p, t)),
        })
    }

    pub(super) fn over_time(&self, id: FormulaId) -> Rc<Steps<Answer>> {
        self.steps.get(id, || {
            let formula = self.formula(id);
            let steps = match self.temporal(id) {
                Some(temporal) => temporal.over_time(),
                None if formula.operands().is_empty() => self.atom(id),
                None => {
                    let operands: Vec<_> =
                        formula.operands().into_iter().map(|p| self.over_time(p)).collect();
                    let instants = operands.iter().flat_map(|p| p.instants());
                    Steps::tabulate(instants, |t| connect(formula, |p| *self.over_time(p).at(t)))
                }
            };
            Rc::new(steps.merged())
        })
    }

    pub(super) fn formula(&self, id: FormulaId) -> Formula {
        self.values.program.terms[id]
    }

    fn atom(&self, id: FormulaId) -> Steps<Answer> {
        let values = &self.values;
        match self.formula(id) {
            Formula::Constant(holds) => Steps::tabulate([], |_| Answer::certain(holds)),
            Formula::Compare(comparison, a, b) if values.settings.interpolation == Interpolation::Linear => {
                linear::compare(values, comparison, a, b)
            }
            Formula::Compare(comparison, a, b) => values.over_time(a).zip(&values.over_time(b), |x, y| {
                let (x, y) = values.rounding.sides((a, x.number()), (b, y.number()));
                Answer::compare(comparison, x, y)
            }),
            Formula::Same(a, b) => self.same(a, b),
            Formula::NonZero(a) => values.over_time(a).map(|a| match a.number() {
                number if number.is_nan() => Answer::UNKNOWN,
                number => Answer::certain(number != 0.0),
            }),
            Formula::Known(a) => {
                let (value, start) = (values.over_time(a), self.start(id));
                let known = Steps::tabulate(value.instants().chain(start), |t| match start {
                    Some(start) if t >= start => Answer::certain(value.at(t).is_known()),
                    _ => Answer::UNKNOWN,
                });
                known.after(values.through(a), Answer::UNKNOWN)
            }
            formula => unreachable!("{formula:?} has operands"),
        }
    }

    fn same(&self, a: ValueId, b: ValueId) -> Steps<Answer> {
        let [loose_a, loose_b] = [a, b].map(|id| self.values.program.is_loose(id));
        self.values.over_time(a).zip(&self.values.over_time(b), |a, b| match (a, b) {
            (Sample::Unknown, _) | (_, Sample::Unknown) => Answer::UNKNOWN,
            (Sample::Text(a), Sample::Text(b)) if !loose_a && !loose_b => Answer::certain(a == b),
            _ => match (a.numeral(), b.numeral()) {
                (Some(a), Some(b)) if loose_a && loose_b => Answer::compare(Comparison::Equal, a, b),
                _ => Answer::certain(a.means(b)),
            },
        })
    }

    /// The operator at the top of a formula with its operands worked out, if it is temporal.
    fn temporal(&self, id: FormulaId) -> Option<Temporal> {
        let formula = self.formula(id);
        let past = |from, to| Window::Past { from, to, start: self.start(id).unwrap_or(0) };
        let point = self.values.point;
        let window = match (formula.future(), formula.past()) {
            (Some(bounds), _) => self.future(bounds),
            (_, Some(Bounds { from, to })) => {
                past(from.nanos(point), to.map_or(FOR_EVER, |to| to.nanos(point)))
            }
            _ if matches!(formula, Formula::Rise(_)) => past(1, 1),
            _ => return None,
        };
        let operand = |p| match window {
            // Whether the trace goes on after its latest instant is not known yet.
            Window::Unbounded { last, end, .. } if last < end => {
                Rc::new(Steps::clone(&self.over_time(p)).after(last, Answer::UNKNOWN))
            }
            _ => self.over_time(p),
        };
        let reading = match formula {
            Formula::Always(_, p) | Formula::Historically(_, p) => Reading::Min(operand(p)),
            Formula::Eventually(_, p) | Formula::Once(_, p) => Reading::Max(operand(p)),
            Formula::Rise(p) => Reading::Rise(operand(p)),
            Formula::Until(_, p, q) | Formula::Since(_, p, q) => {
                Reading::Until(operand(p).zip(&operand(q), |&p, &q| (p, q)), self.values.settings.until)
            }
            _ => unreachable!("{formula:?} has no window"),
        };
        Some(Temporal { window, reading })
    }

    pub(super) fn future(&self, bounds: Bounds) -> Window {
        let Values { point, settings, trace, .. } = self.values;
        let (from, last) = (bounds.from.nanos(point), trace.last());
        match bounds.to {
            Some(to) => Window::Future { from, to: to.nanos(point) },
            None if settings.at_end == AtEnd::Hold => Window::Endless { from },
            None => Window::Unbounded { from, last, end: if trace.is_closed() { last } else { FOR_EVER } },
        }
    }

    pub(super) fn reads(&self, id: FormulaId) -> Reads<'a> {
        self.reads.get(id, || {
            let formula = self.formula(id);
            let own = formula.values().into_iter().map(|value| self.values.reads(value));
            union(own.chain(formula.operands().into_iter().map(|p| self.reads(p))))
        })
    }

    pub(super) fn start(&self, id: FormulaId) -> Option<i64> {
        self.starts.get(id, || {
            let formula = self.formula(id);
            let own = formula.values().into_iter().map(|value| self.values.start(value));
            let mut all = own.chain(formula.operands().into_iter().map(|p| self.start(p)));
            all.try_fold(0, |latest, start| Some(start?.max(latest)))
        })
    }

    /// The sum of the finite upper bounds of future operators along the deepest chain.
    pub(super) fn horizon(&self, id: FormulaId) -> i64 {
        self.horizons.get(id, || {
            let formula = self.formula(id);
            let own =
                formula.future().and_then(|bounds| bounds.to).map_or(0, |to| to.nanos(self.values.point));
            own + formula.operands().into_iter().map(|p| self.horizon(p)).max().unwrap_or(0)
        })
    }
}

/// A Boolean operator, given its operands at the same instant.
fn connect(formula: Formula, at: impl Fn(FormulaId) -> Answer) -> Answer {
    match formula {
        Formula::Not(p) => !at(p),
        Formula::And(p, q) => at(p).min(at(q)),
        Formula::Or(p, q) => at(p).max(at(q)),
        Formula::Implies(p, q) => at(p).implies(at(q)),
        Formula::Iff(p, q) => at(p).implies(at(q)).min(at(q).implies(at(p))),
        _ => unreachable!("{formula:?} is not a Boolean operator"),
    }
}
