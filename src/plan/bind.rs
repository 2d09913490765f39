//! Fills in a node's numbers at one parameter point.

use foldhash::HashMap;
use tracegate_operators::kernels::{Expression, History, Holding, Lookback, Measure, Op, Term, Test};
use tracegate_traces::Kind;

use super::values::reach;
use super::{Atom, Block, NodeId, Plan, Points, Task};
use crate::program::{Value, ValueId};

impl Plan {
    /// The operator of a node that is not a signal.
    pub(crate) fn bind(&self, node: NodeId, point: &[f64]) -> Op {
        match self.nodes[node].task {
            Task::Signal(_) => unreachable!("signals come from the source"),
            Task::Start(needed) => Op::Start(needed),
            Task::Samples(needed) => Op::Samples(needed),
            Task::Hold { ref init, stale_after, at_end, needed } => {
                let loose = matches!(self.nodes[self.nodes[node].inputs[0]].task,
                    Task::Signal(signal) if self.program.signals[signal.0].kind == Kind::Any);
                let init = init.as_ref().map(|value| self.constant(value, loose, point));
                Op::Hold(Holding { init, stale_after, at_end }, needed)
            }
            Task::Resample => Op::Resample(self.nodes[node].inputs.len()),
            Task::History(history, length) => {
                Op::History(match (history, length.map(|it| it.nanos(point))) {
                    (History::Past(aggregate, lookback), width) => {
                        History::Past(aggregate, Lookback { width, ..lookback })
                    }
                    (History::Integral(lookback), width) => History::Integral(Lookback { width, ..lookback }),
                    _ => history,
                })
            }
            Task::Truths => Op::Truths,
            Task::Measure(measure, length, at_end) => {
                let measure = match (measure, length.map(|it| it.nanos(point))) {
                    (Measure::Ago(_), Some(delay)) => Measure::Ago(delay),
                    (Measure::Count(_), width) => Measure::Count(width),
                    (Measure::Duration(_), width) => Measure::Duration(width),
                    (Measure::Lasts(comparison, _), width) => Measure::Lasts(comparison, width),
                    _ => measure,
                };
                Op::Measure(measure, self.nodes[node].inputs.len(), at_end)
            }
            Task::Compute(value, ref leaves) => Op::Compute(self.expression(&[value], leaves, point).0),
            Task::Test(atom, ref leaves, detail) => {
                let (expression, test) = self.test(atom, leaves, point);
                Op::Predicate(expression, test, detail)
            }
            Task::Linear { comparison, sides: (a, b), ref leaves, eager } => {
                let (expression, sides) = self.expression(&[a, b], leaves, point);
                let runs = leaves.iter().map(|&leaf| matches!(self.program.terms[leaf], Value::Signal(_)));
                Op::Linear {
                    expression,
                    comparison,
                    sides: (sides[0], sides[1]),
                    runs: runs.collect(),
                    eager,
                }
            }
            Task::Known(at_end) => Op::Known(at_end),
            Task::Threshold(limit) => Op::Threshold(limit.at(point)),
            Task::Not => Op::Not,
            Task::Connective(extreme) => Op::Connective(extreme),
            Task::Future(extreme, bounds, at_end) => Op::Future(extreme, bounds.window(point), at_end),
            Task::Past(extreme, bounds) => Op::Past(extreme, bounds.window(point)),
            Task::Until(bounds, mode, at_end) => Op::Until(bounds.window(point), mode, at_end),
            Task::Since(bounds, mode) => Op::Since(bounds.window(point), mode),
            Task::Nested(nested, at_end) => Op::Nested(nested, at_end),
            Task::Fold(folded, bounds, at_end) => Op::Fold(folded, bounds.window(point), at_end),
            Task::FoldFronts(limit, extreme, bounds, at_end) => {
                Op::FoldFronts(vec![limit.at(point)], extreme, bounds.window(point), at_end)
            }
            Task::Pick(limit) => Op::Pick(limit.at(point)),
        }
    }

    /// The same for each of its lanes in a block.
    pub(crate) fn bind_lanes(&self, node: NodeId, block: &Block, points: &Points) -> Vec<Op> {
        let mut ops =
            Vec::from_iter(block.lanes(node).points.iter().map(|&at| self.bind(node, points.get(at))));
        if let Task::FoldFronts(limit, ..) = self.nodes[node].task {
            for at in block.points.clone() {
                if let Op::FoldFronts(thresholds, ..) = &mut ops[block.lane(node, at)] {
                    thresholds.push(limit.at(points.get(at)));
                }
            }
        }
        ops
    }

    /// An atom, over inputs that give `leaves`.
    pub(crate) fn test(&self, atom: Atom, leaves: &[ValueId], point: &[f64]) -> (Expression, Test) {
        let (mut expression, terms) = self.expression(&atom.values(), leaves, point);
        let test = match atom {
            Atom::Constant(holds) => Test::NonZero(expression.push(Term::Constant(f64::from(holds)))),
            Atom::Compare(comparison, ..) => Test::Compare(comparison, terms[0], terms[1]),
            Atom::Same(a, b) if self.program.is_loose(a) && self.program.is_loose(b) => {
                Test::SameOrNear(terms[0], terms[1])
            }
            Atom::Same(..) => Test::Same(terms[0], terms[1]),
            Atom::NonZero(_) => Test::NonZero(terms[0]),
            Atom::Known(_) => Test::Known(terms[0]),
            Atom::Level(_) => Test::Level(terms[0]),
        };
        (expression, test)
    }

    /// The arithmetic from `leaves` up to `roots`, and the positions of the roots in it.
    fn expression(&self, roots: &[ValueId], leaves: &[ValueId], point: &[f64]) -> (Expression, Vec<usize>) {
        let (mut expression, mut positions) = (Expression::default(), HashMap::<ValueId, usize>::default());
        let loose = roots.iter().any(|&root| self.program.is_loose(root));
        for id in reach(&self.program, roots, |id| leaves.binary_search(&id).is_ok()) {
            let term = match (leaves.binary_search(&id), &self.program.terms[id]) {
                (Ok(input), _) => Term::Input(input),
                (_, Value::Unary(function, x)) => Term::Unary(*function, positions[x]),
                (_, Value::Binary(function, a, b)) => Term::Binary(*function, positions[a], positions[b]),
                (_, Value::If(p, a, b)) => Term::If(positions[p], positions[a], positions[b]),
                (_, Value::Distance(region, x, y)) => {
                    Term::Distance(self.program.regions[region.0].1.clone(), positions[x], positions[y])
                }
                (_, constant) => Term::Constant(self.constant(constant, loose, point)),
            };
            positions.insert(id, expression.push(term));
        }
        (expression, roots.iter().map(|root| positions[root]).collect())
    }

    /// If `loose`, it stands beside a signal whose type only its samples tell.
    pub(crate) fn constant(&self, value: &Value, loose: bool, point: &[f64]) -> f64 {
        match value {
            Value::Number(number) => number.0,
            Value::Boolean(holds) => f64::from(*holds),
            Value::Param(param) => point[param.0],
            Value::Text(text) => self.symbols.constant(text, loose),
            _ => unreachable!("{value:?} is not a constant"),
        }
    }
}
