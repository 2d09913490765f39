//! Terms as text, for reports.

use tracegate_vocabulary::Time;
use tracegate_vocabulary::math::{Binary, Unary};

use super::{Bounds, Formula, FormulaId, Length, Measure, Program, Value, ValueId};
use crate::formulas::{Level, spell_name, spell_number, spell_text};

/// The most bytes shown. A graph of terms can expand to text of any length.
const MAX_SHOWN: usize = 400;

impl Program {
    /// A formula in the language's syntax, with named expressions by their names and parameters by
    /// their values. A long one ends in an ellipsis.
    pub fn show(&self, formula: FormulaId, point: &[f64]) -> String {
        self.print(Piece::Formula(formula, Level::Implies), point)
    }

    /// A value, as [`show`](Self::show) has it. With an empty point, parameters go by their names.
    pub fn show_value(&self, value: ValueId, point: &[f64]) -> String {
        self.print(Piece::Value(value, Level::Implies), point)
    }

    /// In seconds.
    fn show_length(&self, length: Length, point: &[f64]) -> String {
        match length {
            Length::Param(param) if point.is_empty() => format!("${}", self.params[param.0].name),
            _ => Time::from_nanos(length.nanos(point)).to_string(),
        }
    }

    fn print(&self, root: Piece, point: &[f64]) -> String {
        let (mut text, mut pending) = (String::new(), vec![root]);
        while let Some(piece) = pending.pop() {
            let ((level, pieces), loosest) = match piece {
                Piece::Formula(id, loosest) => (self.formula_pieces(id, point), loosest),
                Piece::Value(id, loosest) => (self.value_pieces(id, point), loosest),
                Piece::Text(more) if text.len() + more.len() > MAX_SHOWN => {
                    return text + &more[..more.floor_char_boundary(MAX_SHOWN / 10)] + "…";
                }
                Piece::Text(more) => {
                    text += &more;
                    continue;
                }
            };
            pending.extend((level < loosest).then(|| ")".into()));
            pending.extend(pieces.into_iter().rev());
            pending.extend((level < loosest).then(|| "(".into()));
        }
        text
    }

    fn formula_pieces(&self, id: FormulaId, point: &[f64]) -> Layout {
        if let Some(name) = self.formula_names.get(&id) {
            return atom(spell_name(name));
        }
        let windowed = |operator: &str, Bounds { from, to }| match (
            self.show_length(from, point),
            to.map(|to| self.show_length(to, point)),
        ) {
            (from, None) if from == "0" => operator.to_string(),
            (from, None) => format!("{operator}[{from},inf]"),
            (from, Some(to)) => format!("{operator}[{from},{to}]"),
        };
        let whole = |p| [Piece::Formula(p, Level::Implies)];
        let temporal = |operator, bounds, p| (Level::Prefix, call(&windowed(operator, bounds), whole(p)).1);
        let logic = |p, operator: &str, level, q| infix(Piece::Formula, p, operator, level, q);
        let compare = |a, operator, b| infix(Piece::Value, a, operator, Level::Compare, b);
        // `&&` and `||` are associative, so how a list of them was balanced is not shown.
        let list = |p, operator: &str, level, q| {
            (level, vec![Piece::Formula(p, level), operator.into(), Piece::Formula(q, level)])
        };
        match self.terms[id] {
            Formula::Constant(truth) => atom(truth.to_string()),
            Formula::Compare(comparison, a, b) => compare(a, comparison.symbol(), b),
            Formula::Same(a, b) => compare(a, "==", b),
            Formula::NonZero(value) => self.value_pieces(value, point),
            Formula::Known(value) => call("known", [Piece::Value(value, Level::Implies)]),
            Formula::Not(p) => match self.terms[p] {
                Formula::Same(a, b) if !self.formula_names.contains_key(&p) => compare(a, "!=", b),
                Formula::Compare(..) => (Level::Prefix, vec!["!".into(), Piece::Formula(p, Level::Atom)]),
                _ => (Level::Prefix, vec!["!".into(), Piece::Formula(p, Level::Prefix)]),
            },
            Formula::And(p, q) => list(p, " && ", Level::And, q),
            Formula::Or(p, q) => list(p, " || ", Level::Or, q),
            Formula::Implies(p, q) => logic(p, "->", Level::Implies, q),
            Formula::Iff(p, q) => logic(p, "<->", Level::Implies, q),
            Formula::Rise(p) => match self.terms[p] {
                Formula::Not(negated) => call("fall", whole(negated)),
                _ => call("rise", whole(p)),
            },
            Formula::Always(bounds, p) => temporal("G", bounds, p),
            Formula::Eventually(bounds, p) => temporal("F", bounds, p),
            Formula::Historically(bounds, p) => temporal("H", bounds, p),
            Formula::Once(bounds, p) => temporal("O", bounds, p),
            Formula::Until(bounds, p, q) => logic(p, &windowed("U", bounds), Level::Until, q),
            Formula::Since(bounds, p, q) => logic(p, &windowed("S", bounds), Level::Until, q),
        }
    }

    fn is_always_true(&self, truth: ValueId) -> bool {
        matches!(self.terms[truth], Value::Truth(p, _) if self.terms[p] == Formula::Constant(true))
    }

    fn value_pieces(&self, id: ValueId, point: &[f64]) -> Layout {
        if let Some(name) = self.value_names.get(&id) {
            return atom(spell_name(name));
        }
        let number = |number| {
            let (text, level) = spell_number(number);
            (level, vec![text.into()])
        };
        let whole = |value| Piece::Value(value, Level::Implies);
        let list = |values: &[ValueId]| {
            Vec::from_iter(values.iter().flat_map(|&it| [", ".into(), whole(it)]).skip(1))
        };
        let over = |function: &str, a, length: Option<Length>| {
            let length = length.map(|length| match self.show_length(length, point) {
                param if param.starts_with('$') => format!(", {param}").into(),
                seconds => format!(", {seconds}s").into(),
            });
            call(function, [whole(a)].into_iter().chain(length))
        };
        if let Some((x, members)) = self.sets.get(&id) {
            let head = [Piece::Value(*x, Level::Sum), " in {".into()];
            return (Level::Compare, head.into_iter().chain(list(members)).chain(["}".into()]).collect());
        }
        match self.terms[id] {
            Value::If(p, a, b) => call("if", list(&[p, a, b])),
            Value::Distance(region, x, y) => {
                let name = format!("{}, ", spell_name(&self.regions[region.0].0));
                call("distance", [name.into()].into_iter().chain(list(&[x, y])))
            }
            Value::Truth(p, _) => self.formula_pieces(p, point),
            Value::Past(aggregate, a, length) => call(&lower_case(aggregate), over("past", a, length).1),
            Value::Integral(a, length) => call("integral", over("past", a, length).1),
            Value::Measure(Measure::Ago(a, length)) => over("ago", a, Some(length)),
            Value::Measure(Measure::Latch(x, p)) => call("latch", list(&[x, p])),
            Value::Measure(Measure::Count(p, length)) => over("count", p, length),
            Value::Measure(Measure::Duration(p, None)) if self.is_always_true(p) => call("elapsed", []),
            Value::Measure(Measure::Duration(p, length)) => over("duration", p, length),
            Value::Measure(Measure::Lasts(comparison, a, b)) => {
                infix(Piece::Value, a, comparison.symbol(), Level::Compare, b)
            }
            Value::Number(literal) => number(literal.0),
            Value::Param(param) if point.is_empty() => atom(format!("${}", self.params[param.0].name)),
            Value::Param(param) => number(point[param.0]),
            Value::Boolean(truth) => atom(truth.to_string()),
            Value::Text(ref text) => atom(spell_text(text)),
            Value::Signal(signal) => atom(spell_name(&self.signals[signal.0].name)),
            Value::Unary(Unary::Negate, a) => {
                (Level::Negate, vec!["-".into(), Piece::Value(a, Level::Negate)])
            }
            Value::Unary(Unary::ShortWay | Unary::ShortWayDegrees, a) => call("short_way", [whole(a)]),
            Value::Unary(function, a) => call(&lower_case(function), [whole(a)]),
            Value::Binary(function, a, b) => {
                let (operator, level) = match function {
                    Binary::Add => ("+", Level::Sum),
                    Binary::Subtract => ("-", Level::Sum),
                    Binary::Multiply => ("*", Level::Product),
                    Binary::Divide => ("/", Level::Product),
                    Binary::Remainder => ("%", Level::Product),
                    Binary::Power => ("^", Level::Power),
                    _ => return call(&lower_case(function), [whole(a), ", ".into(), whole(b)]),
                };
                infix(Piece::Value, a, operator, level, b)
            }
            Value::Prev(a) => call("prev", [whole(a)]),
            Value::Rate(a) => call("rate", [whole(a)]),
            Value::Last(aggregate, a, n) => {
                call(&lower_case(aggregate), ["last(".into(), whole(a), format!(", {n})").into()])
            }
        }
    }
}

/// Text, or a term with the loosest level that it may have there without brackets.
enum Piece {
    Text(String),
    Formula(FormulaId, Level),
    Value(ValueId, Level),
}

impl<T: Into<String>> From<T> for Piece {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// A term's level, and its pieces from left to right.
type Layout = (Level, Vec<Piece>);

fn atom(text: String) -> Layout {
    (Level::Atom, vec![text.into()])
}

fn call(function: &str, arguments: impl IntoIterator<Item = Piece>) -> Layout {
    (Level::Atom, [format!("{function}(").into()].into_iter().chain(arguments).chain([")".into()]).collect())
}

fn infix<T>(piece: fn(T, Level) -> Piece, left: T, operator: &str, level: Level, right: T) -> Layout {
    let sides = level.sides();
    (level, vec![piece(left, sides.0), format!(" {operator} ").into(), piece(right, sides.1)])
}

/// A function is spelt as its variant is named.
fn lower_case(function: impl std::fmt::Debug) -> String {
    format!("{function:?}").to_lowercase()
}
