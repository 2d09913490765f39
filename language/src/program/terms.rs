//! The checked syntax tree of formulas and values.
//!
//! Terms live in an arena in which equal terms are one term, so a named expression is stored once
//! however often it is used. A term's operands always have smaller ids than the term itself.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use foldhash::HashMap;
use tracegate_vocabulary::math::{Binary, Unary};
use tracegate_vocabulary::{Aggregate, Comparison};

use super::Measure;

/// A [`Formula`] in [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormulaId(pub usize);

/// A [`Value`] in [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(pub usize);

/// A position in [`Program::signals`](super::Program::signals).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SignalId(pub usize);

/// A position in [`Program::params`](super::Program::params), and so in a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParamId(pub usize);

/// A position in [`Program::regions`](super::Program::regions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionId(pub usize);

/// A float that is compared and hashed by its bits.
#[derive(Clone, Copy, Debug)]
pub struct Literal(pub f64);

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Literal {}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// A length of time: nanoseconds, or a parameter that holds seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Nanos(i64),
    Param(ParamId),
}

impl Length {
    /// In nanoseconds, at a point that [`Program::validate`](super::Program::validate) accepts.
    pub fn nanos(self, point: &[f64]) -> i64 {
        match self {
            Self::Nanos(nanos) => nanos,
            Self::Param(param) => super::nanos(point[param.0]),
        }
    }
}

/// The bounds of a temporal operator. `to` is `None` for `inf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub from: Length,
    pub to: Option<Length>,
}

impl Bounds {
    /// `[0,0]`.
    pub const NOW: Self = Self { from: Length::Nanos(0), to: Some(Length::Nanos(0)) };
}

/// Something with a number, a Boolean or text at each instant, or unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number(Literal),
    Boolean(bool),
    Text(String),
    Param(ParamId),
    Signal(SignalId),
    Unary(Unary, ValueId),
    Binary(Binary, ValueId, ValueId),
    /// The second if the first is 1, and the third if it is 0.
    If(ValueId, ValueId, ValueId),
    Distance(RegionId, ValueId, ValueId),
    /// 1 or 0, as a formula with no future operator is true or false. Its operands are the values
    /// that the formula's atoms read.
    Truth(FormulaId, Vec<ValueId>),
    Measure(Measure),
    /// These five read their operand's samples. An operand other than a signal has a sample
    /// wherever a signal that it reads has one.
    Prev(ValueId),
    Rate(ValueId),
    Last(Aggregate, ValueId, usize),
    /// With no length, these two go over all the samples so far.
    Past(Aggregate, ValueId, Option<Length>),
    Integral(ValueId, Option<Length>),
}

/// Something with a truth and a robustness interval at each instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Constant(bool),
    /// Of two numbers.
    Compare(Comparison, ValueId, ValueId),
    /// `==` with text, a Boolean, or signals of [`Kind::Any`](tracegate_vocabulary::Kind::Any). The
    /// robustness is infinite, unless both sides turn out to be numbers of `Kind::Any`. A Boolean
    /// equals the number 0 or 1. Never interpolated. `!=` is its negation.
    Same(ValueId, ValueId),
    /// A bare value: true unless it is zero. Never interpolated.
    NonZero(ValueId),
    Known(ValueId),
    Not(FormulaId),
    And(FormulaId, FormulaId),
    Or(FormulaId, FormulaId),
    Implies(FormulaId, FormulaId),
    Iff(FormulaId, FormulaId),
    /// `fall(p)` is `rise(!p)`.
    Rise(FormulaId),
    Always(Bounds, FormulaId),
    Eventually(Bounds, FormulaId),
    Historically(Bounds, FormulaId),
    Once(Bounds, FormulaId),
    Until(Bounds, FormulaId, FormulaId),
    Since(Bounds, FormulaId, FormulaId),
}

/// The arena.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    values: Vec<Value>,
    formulas: Vec<Formula>,
    value_ids: HashMap<Value, ValueId>,
    formula_ids: HashMap<Formula, FormulaId>,
}

impl Terms {
    pub fn value(&mut self, value: Value) -> ValueId {
        *self.value_ids.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            ValueId(self.values.len() - 1)
        })
    }

    pub fn formula(&mut self, formula: Formula) -> FormulaId {
        *self.formula_ids.entry(formula).or_insert_with(|| {
            self.formulas.push(formula);
            FormulaId(self.formulas.len() - 1)
        })
    }

    /// Every value, by id.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Every formula, by id.
    pub fn formulas(&self) -> &[Formula] {
        &self.formulas
    }
}

impl Index<ValueId> for Terms {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.0]
    }
}

impl Index<FormulaId> for Terms {
    type Output = Formula;

    fn index(&self, id: FormulaId) -> &Formula {
        &self.formulas[id.0]
    }
}

impl Value {
    pub fn operands(&self) -> Vec<ValueId> {
        match *self {
            Self::Number(_) | Self::Boolean(_) | Self::Text(_) | Self::Param(_) | Self::Signal(_) => vec![],
            Self::Unary(_, a) | Self::Prev(a) | Self::Rate(a) | Self::Last(_, a, _) => vec![a],
            Self::Past(_, a, _) | Self::Integral(a, _) => vec![a],
            Self::Binary(_, a, b) | Self::Distance(_, a, b) => vec![a, b],
            Self::If(p, a, b) => vec![p, a, b],
            Self::Truth(_, ref read) => read.clone(),
            Self::Measure(measure) => measure.operands(),
        }
    }

    /// The operand whose values it only passes on, whatever their type.
    pub fn source(&self) -> Option<ValueId> {
        match *self {
            Self::Prev(a) | Self::Measure(Measure::Ago(a, _) | Measure::Latch(a, _)) => Some(a),
            _ => None,
        }
    }
}

impl Formula {
    /// Its direct sub-formulas.
    pub fn operands(&self) -> Vec<FormulaId> {
        match *self {
            Self::Constant(_) | Self::Compare(..) | Self::Same(..) | Self::NonZero(_) | Self::Known(_) => {
                vec![]
            }
            Self::Not(p)
            | Self::Rise(p)
            | Self::Always(_, p)
            | Self::Eventually(_, p)
            | Self::Historically(_, p)
            | Self::Once(_, p) => vec![p],
            Self::And(p, q)
            | Self::Or(p, q)
            | Self::Implies(p, q)
            | Self::Iff(p, q)
            | Self::Until(_, p, q)
            | Self::Since(_, p, q) => vec![p, q],
        }
    }

    /// Whether it is `!`, `&&`, `||`, `->` or `<->`.
    pub fn is_boolean(&self) -> bool {
        matches!(self, Self::Not(_) | Self::And(..) | Self::Or(..) | Self::Implies(..) | Self::Iff(..))
    }

    /// The values that it reads directly.
    pub fn values(&self) -> Vec<ValueId> {
        match *self {
            Self::Compare(_, a, b) | Self::Same(a, b) => vec![a, b],
            Self::NonZero(a) | Self::Known(a) => vec![a],
            _ => vec![],
        }
    }

    /// Its window, if it looks ahead.
    pub fn future(&self) -> Option<Bounds> {
        match *self {
            Self::Always(bounds, _) | Self::Eventually(bounds, _) | Self::Until(bounds, ..) => Some(bounds),
            _ => None,
        }
    }

    /// Its window, if it looks back.
    pub fn past(&self) -> Option<Bounds> {
        match *self {
            Self::Historically(bounds, _) | Self::Once(bounds, _) | Self::Since(bounds, ..) => Some(bounds),
            _ => None,
        }
    }
}

impl Bounds {
    /// At a point that [`Program::validate`](crate::program::Program::validate) accepts.
    pub fn window(self, point: &[f64]) -> tracegate_vocabulary::Window {
        let from = crate::Time::from_nanos(self.from.nanos(point));
        let window = match self.to {
            Some(to) => tracegate_vocabulary::Window::new(from, crate::Time::from_nanos(to.nanos(point))),
            None => tracegate_vocabulary::Window::starting(from),
        };
        window.expect("points are validated before they are evaluated")
    }
}
