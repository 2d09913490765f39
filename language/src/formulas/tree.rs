//! A formula as it was written.

use std::ops::Range;

use tracegate_vocabulary::Comparison;
use tracegate_vocabulary::math::Binary;

use super::Level;

/// An operator or an atom, with its operands. Equality ignores where it was written.
#[derive(Debug)]
pub(super) struct Expr {
    pub(super) op: Op,
    pub(super) operands: Vec<Expr>,
    /// All of it.
    pub(super) span: Range<usize>,
    /// Its operator with any window, or its function's name.
    pub(super) head: Range<usize>,
    /// The most operators, other than comparisons, from here to an atom.
    pub(super) height: usize,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.operands == other.operands
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Op {
    Number(f64),
    /// A number with a unit of time.
    Nanos(i64),
    Boolean(bool),
    Text(String),
    Param(String),
    /// A signal or a named expression.
    Name(String),
    /// A name with `[*]` in it, which nothing has reduced to a signal.
    Elements(String),
    Call(String),
    Negate,
    Arithmetic(Binary),
    /// A chain such as `a < x <= b`, with one more operand than comparisons.
    Compare(Vec<Comparison>),
    /// A value, and then the members of a set.
    In,
    Not,
    /// `And` and `Or` have any number of operands, so that a long list is not a deep tree.
    And,
    Or,
    Implies,
    Iff,
    Temporal(Temporal, Box<Interval>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Temporal {
    Always,
    Eventually,
    Historically,
    Once,
    Until,
    Unless,
    Since,
}

/// A window. `to` is `None` for `inf`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Interval {
    pub(super) from: Bound,
    pub(super) to: Option<Bound>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Bound {
    Nanos(i64),
    Param(String),
}

impl Op {
    pub(super) fn level(&self) -> Level {
        match self {
            Self::Implies | Self::Iff => Level::Implies,
            Self::Or => Level::Or,
            Self::And => Level::And,
            Self::Temporal(Temporal::Until | Temporal::Unless | Temporal::Since, _) => Level::Until,
            Self::Temporal(..) | Self::Not => Level::Prefix,
            Self::Compare(_) | Self::In => Level::Compare,
            Self::Arithmetic(Binary::Add | Binary::Subtract) => Level::Sum,
            Self::Arithmetic(Binary::Power) => Level::Power,
            Self::Arithmetic(_) => Level::Product,
            Self::Negate => Level::Negate,
            _ => Level::Atom,
        }
    }

    /// What it adds to the nesting of its operands.
    pub(super) fn weight(&self) -> usize {
        usize::from(!matches!(self, Self::Compare(_)))
    }
}

impl Expr {
    pub(super) fn new(op: Op, head: Range<usize>) -> Box<Self> {
        Box::new(Self { op, operands: Vec::new(), span: head.clone(), head, height: 0 })
    }

    pub(super) fn push(&mut self, operand: Self) {
        self.span = self.span.start.min(operand.span.start)..self.span.end.max(operand.span.end);
        self.height = self.height.max(operand.height + self.op.weight());
        self.operands.push(operand);
    }
}
