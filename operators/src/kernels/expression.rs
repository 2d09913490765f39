//! Arithmetic over columns, a block at a time.

use std::ops::Range;

use multiversion::multiversion;

use super::ranges;
use super::rows::{Rows, Table};
use super::{Chunk, Clock, Inputs, Kernel, Tick, Ticks};
use crate::Region;
use crate::math::{self, Binary, Unary};

/// Rows in a block: the registers of a large expression then stay in the first cache.
pub(crate) const BLOCK: usize = 256;

/// One step of an [`Expression`]. Its operands are the positions of earlier terms.
#[derive(Clone, Debug)]
pub enum Term {
    /// One of the kernel's inputs.
    Input(usize),
    /// A number or a [`Symbol`](super::Symbol).
    Constant(f64),
    /// A function of a term.
    Unary(Unary, usize),
    /// A function of two.
    Binary(Binary, usize, usize),
    /// The second if the first is 1, and the third if it is 0.
    If(usize, usize, usize),
    /// From a region to the point that two terms give.
    Distance(Region, usize, usize),
}

/// Straight-line arithmetic over a kernel's inputs.
#[derive(Clone, Debug, Default)]
pub struct Expression {
    terms: Vec<Term>,
    /// `stride` values for each term.
    registers: Vec<f64>,
    stride: usize,
    /// One for each term.
    ranges: Vec<ranges::Range>,
    /// How many inputs are known to be 32-bit floats, and which terms are so with them.
    float32_inputs: usize,
    float32: Vec<bool>,
}

impl Expression {
    /// Adds a term, worked out now if its operands are constants, and returns its position.
    pub fn push(&mut self, term: Term) -> usize {
        let constant = |position| self.constant(position);
        let value = match term {
            Term::Unary(function, x) => constant(x).map(|x| function.apply(x)),
            Term::Binary(function, a, b) => constant(a).zip(constant(b)).map(|(a, b)| function.apply(a, b)),
            Term::Distance(ref region, x, y) => {
                constant(x).zip(constant(y)).map(|(x, y)| region.distance(x, y))
            }
            _ => None,
        };
        self.terms.push(value.map_or(term, Term::Constant));
        self.terms.len() - 1
    }

    /// The value of a term, if it is a constant.
    pub fn constant(&self, position: usize) -> Option<f64> {
        match self.terms[position] {
            Term::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_input(&self, position: usize) -> bool {
        matches!(self.terms[position], Term::Input(_))
    }

    /// How many inputs it reads.
    pub(crate) fn inputs(&self) -> usize {
        self.terms
            .iter()
            .filter_map(|term| if let Term::Input(index) = term { Some(index + 1) } else { None })
            .max()
            .unwrap_or(0)
    }

    /// Learns which inputs are 32-bit floats, and says whether there are more than before. From then
    /// on, the difference of such a float and a constant that rounds to it is 0.
    #[inline(always)]
    pub(crate) fn note_float32(&mut self, inputs: Inputs) -> bool {
        let count = inputs.iter().filter(|input| input.is_float32).count();
        let is_new = std::mem::replace(&mut self.float32_inputs, count) != count;
        if is_new {
            self.round_differences(inputs);
        }
        is_new
    }

    #[cold]
    fn round_differences(&mut self, inputs: Inputs) {
        self.float32.clear();
        for position in 0..self.terms.len() {
            let is_float32 = match self.terms[position] {
                Term::Input(index) => inputs.get(index).is_float32,
                Term::Unary(Unary::Negate | Unary::Abs, x) => self.float32[x],
                Term::Binary(Binary::Min | Binary::Max, a, b) => self.float32[a] && self.float32[b],
                Term::Binary(Binary::Subtract, a, b) => {
                    self.terms[position] = Term::Binary(self.subtraction(a, b), a, b);
                    false
                }
                _ => false,
            };
            self.float32.push(is_float32);
        }
    }

    pub(crate) fn is_float32(&self, position: usize) -> bool {
        self.float32.get(position) == Some(&true)
    }

    /// How `b` is subtracted from `a`, if one is a 32-bit float and the other a constant that is not.
    fn subtraction(&self, a: usize, b: usize) -> Binary {
        let is_inexact = |constant: f64| constant.is_finite() && f64::from(constant as f32) != constant;
        let meets = |x, constant| self.is_float32(x) && self.constant(constant).is_some_and(is_inexact);
        match (meets(a, b), meets(b, a)) {
            (true, _) => Binary::SubtractRounded,
            (_, true) => Binary::SubtractFromRounded,
            _ => Binary::Subtract,
        }
    }

    /// The terms to compare in place of `a` and `b`, so that a 32-bit float equals a constant that
    /// rounds to it.
    pub(crate) fn rounded_sides(&mut self, a: usize, b: usize) -> (usize, usize) {
        let subtraction = self.subtraction(a, b);
        if subtraction == Binary::Subtract {
            return (a, b);
        }
        self.stride = 0;
        (self.push(Term::Binary(subtraction, a, b)), self.push(Term::Constant(0.0)))
    }

    /// Works out every term for one row.
    #[inline]
    pub(crate) fn evaluate_row(&mut self, input: impl Fn(usize) -> f64) -> impl Fn(usize) -> f64 {
        self.make_room(1);
        let (registers, stride) = (&mut self.registers, self.stride);
        for (position, term) in self.terms.iter().enumerate() {
            registers[position * stride] = match *term {
                Term::Input(index) => input(index),
                Term::Constant(value) => value,
                Term::Unary(function, x) => function.apply(registers[x * stride]),
                Term::Binary(function, a, b) => function.apply(registers[a * stride], registers[b * stride]),
                Term::If(p, a, b) => {
                    math::choose(registers[p * stride], registers[a * stride], registers[b * stride])
                }
                Term::Distance(ref region, x, y) => {
                    region.distance(registers[x * stride], registers[y * stride])
                }
            };
        }
        move |position| registers[position * stride]
    }

    /// Works out every term for at most [`BLOCK`] rows.
    #[inline]
    pub(crate) fn evaluate<'a>(
        &'a mut self,
        table: Table<'a>,
        rows: Range<usize>,
    ) -> impl Fn(usize) -> &'a [f64] {
        self.make_room(rows.len());
        let (terms, stride) = (&self.terms, self.stride);
        for (position, term) in terms.iter().enumerate() {
            let (earlier, out) = self.registers.split_at_mut(position * stride);
            let operand = |position| column(terms, earlier, stride, table, rows.clone(), position);
            match *term {
                Term::Input(_) | Term::Constant(_) => {}
                Term::Unary(function, x) => unary(function, operand(x), out),
                Term::Binary(function, a, b) => binary(function, operand(a), operand(b), out),
                Term::If(p, a, b) => {
                    for (out, ((&p, &a), &b)) in
                        out.iter_mut().zip(operand(p).iter().zip(operand(a)).zip(operand(b)))
                    {
                        *out = math::choose(p, a, b);
                    }
                }
                Term::Distance(ref region, x, y) => {
                    for (out, (&x, &y)) in out.iter_mut().zip(operand(x).iter().zip(operand(y))) {
                        *out = region.distance(x, y);
                    }
                }
            }
        }
        let registers = &self.registers;
        move |position| column(terms, registers, stride, table, rows.clone(), position)
    }

    /// Bounds every term over a block of rows, unless one has no bounds.
    pub(crate) fn bound(&mut self, table: Table, block: usize) -> Option<&[ranges::Range]> {
        let known = &mut self.ranges;
        known.clear();
        for term in &self.terms {
            known.push(match *term {
                Term::Input(index) => table.range(index, block),
                Term::Constant(value) => ranges::Range::new(value, value),
                Term::Unary(function, x) => known[x].unary(function),
                Term::Binary(function, a, b) => known[a].binary(function, known[b]),
                Term::If(..) | Term::Distance(..) => None,
            }?);
        }
        Some(known)
    }

    #[inline(always)]
    fn make_room(&mut self, rows: usize) {
        if rows > self.stride {
            self.stride = rows.next_power_of_two();
            let fill = |position| std::iter::repeat_n(self.constant(position).unwrap_or(0.0), self.stride);
            self.registers = (0..self.terms.len()).flat_map(fill).collect();
        }
    }
}

#[inline(always)]
fn column<'a>(
    terms: &[Term],
    registers: &'a [f64],
    stride: usize,
    table: Table<'a>,
    rows: Range<usize>,
    position: usize,
) -> &'a [f64] {
    match terms[position] {
        Term::Input(index) => &table.column(index)[rows],
        _ => &registers[position * stride..][..rows.len()],
    }
}

/// Expands to a `match` with a loop of its own for each listed function, so that it can vectorise.
macro_rules! specialise {
    ($function:ident in $kind:ident::{$($name:ident),*} => $body:expr) => {
        match $function {
            $($kind::$name => { let $function = $kind::$name; $body })*
            _ => $body,
        }
    };
}

#[multiversion(targets = "simd")]
fn unary(function: Unary, x: &[f64], out: &mut [f64]) {
    specialise!(function in Unary::{Negate, Abs, Sqrt, Floor, Ceil, IsZero, ShortWay, ShortWayDegrees} => {
        for (out, &x) in out.iter_mut().zip(x) {
            *out = function.apply(x);
        }
    });
}

#[multiversion(targets = "simd")]
fn binary(function: Binary, a: &[f64], b: &[f64], out: &mut [f64]) {
    macro_rules! each {
        ($value:expr) => {
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                *out = $value(a, b);
            }
        };
    }
    match function {
        Binary::Hypot if a.iter().zip(b).fold(true, |all, (&a, &b)| all & math::is_moderate(a, b)) => {
            each!(math::moderate_hypot)
        }
        Binary::Power if b.iter().fold(true, |all, &b| all & (b == 2.0)) => each!(|a: f64, _| a * a),
        _ => {
            specialise!(function in Binary::{Add, Subtract, SubtractRounded, SubtractFromRounded, Multiply, Divide, Min, Max} => {
                each!(|a, b| function.apply(a, b))
            })
        }
    }
}

/// The last term of an expression, as a value of its own.
pub(crate) struct Compute {
    expression: Expression,
    rows: Rows,
}

impl Compute {
    pub(crate) fn new(expression: Expression) -> Self {
        Self { rows: Rows::new(expression.inputs()), expression }
    }
}

impl Kernel for Compute {
    fn step(&mut self, inputs: Inputs, clock: Clock, out: &mut Chunk) {
        let table = self.rows.feed(inputs, clock);
        let last = self.expression.terms.len() - 1;
        self.expression.note_float32(inputs);
        out.is_float32 = self.expression.is_float32(last);
        out.numbers.times.extend_from_slice(table.times);
        out.numbers.values.reserve(table.times.len());
        for from in (0..table.times.len()).step_by(BLOCK) {
            let terms = self.expression.evaluate(table, from..table.times.len().min(from + BLOCK));
            out.numbers.values.extend_from_slice(terms(last));
        }
        (out.start, out.numbers.through) = (inputs.start(), table.through);
    }

    fn tick(&mut self, inputs: Ticks, out: &mut Tick) -> bool {
        let Some((through, row)) = self.rows.tick(inputs) else { return false };
        let last = self.expression.terms.len() - 1;
        (out.through, out.number) =
            (through, row.map(|row| self.expression.evaluate_row(|at| row[at])(last)));
        true
    }

    fn held(&self) -> usize {
        self.rows.held()
    }
}
