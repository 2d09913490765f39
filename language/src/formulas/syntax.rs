//! What the parser and the printers must agree on: how operators are spelt and how tightly they bind.

use tracegate_vocabulary::Comparison;
use tracegate_vocabulary::math::Binary;

use super::lexer::name_length;
use super::lists::list_name;
use super::tree::{Bound, Interval, Op, Temporal};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Implies,
    Or,
    And,
    Until,
    Prefix,
    Compare,
    Sum,
    Product,
    Negate,
    Power,
    Atom,
}

impl Level {
    /// The loosest operands that a binary operator takes without brackets, on its left and right.
    pub(crate) fn sides(self) -> (Self, Self) {
        match self {
            Self::Implies => (Self::Or, self),
            Self::Or => (self, Self::And),
            Self::And => (self, Self::Until),
            Self::Until => (self, Self::Prefix),
            Self::Compare => (Self::Sum, Self::Sum),
            Self::Sum => (self, Self::Product),
            Self::Product => (self, Self::Negate),
            Self::Power => (Self::Atom, Self::Negate),
            Self::Prefix | Self::Negate | Self::Atom => (self, self),
        }
    }
}

const COMPARISONS: [Comparison; 6] = {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
    [Less, AtMost, Greater, AtLeast, Equal, NotEqual]
};

pub(super) fn comparison(spelling: &str) -> Option<Comparison> {
    COMPARISONS.into_iter().find(|&comparison| comparison.symbol() == spelling)
}

/// The operator that this word or symbol is between two operands. Its window is `[0,inf]`.
pub(super) fn infix(spelling: &str) -> Option<Op> {
    Some(match spelling {
        "->" | "implies" => Op::Implies,
        "<->" | "iff" => Op::Iff,
        "||" | "or" => Op::Or,
        "&&" | "and" => Op::And,
        "U" | "until" => unbounded(Temporal::Until),
        "S" | "since" => unbounded(Temporal::Since),
        "W" | "unless" => unbounded(Temporal::Unless),
        "in" => Op::In,
        "%" => Op::Arithmetic(Binary::Remainder),
        "+" => Op::Arithmetic(Binary::Add),
        "-" => Op::Arithmetic(Binary::Subtract),
        "*" => Op::Arithmetic(Binary::Multiply),
        "/" => Op::Arithmetic(Binary::Divide),
        "^" | "**" => Op::Arithmetic(Binary::Power),
        _ => Op::Compare(vec![comparison(spelling)?]),
    })
}

/// Whether a word is an operator only where no signal can stand.
pub(super) fn yields_to_signals(spelling: &str) -> bool {
    matches!(spelling, "W" | "unless" | "in")
}

/// The operator that this word or symbol is before an operand.
pub(super) fn prefix(spelling: &str) -> Option<Op> {
    Some(match spelling {
        "-" => Op::Negate,
        "!" | "not" => Op::Not,
        "G" | "globally" | "always" => unbounded(Temporal::Always),
        "F" | "eventually" => unbounded(Temporal::Eventually),
        "H" | "historically" => unbounded(Temporal::Historically),
        "O" | "once" => unbounded(Temporal::Once),
        _ => return None,
    })
}

fn unbounded(temporal: Temporal) -> Op {
    Op::Temporal(temporal, Box::new(Interval { from: Bound::Nanos(0), to: None }))
}

pub(super) fn boolean(word: &str) -> Option<bool> {
    match word {
        "true" | "True" => Some(true),
        "false" | "False" => Some(false),
        _ => None,
    }
}

/// A signal's name as a formula has it.
pub(crate) fn spell_name(name: &str) -> String {
    list_name(name).filter(|read| read == name).unwrap_or_else(|| spell_word(name))
}

/// A name, in backticks unless it can be nothing else.
pub(super) fn spell_word(name: &str) -> String {
    let reserved = infix(name).or_else(|| prefix(name)).is_some() || boolean(name).is_some();
    if name.is_empty() || reserved && !yields_to_signals(name) || name_length(name) < name.len() {
        format!("`{}`", name.replace('`', "``"))
    } else {
        name.into()
    }
}

pub(crate) fn spell_text(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// The shortest text that reads back as this number.
pub(crate) fn spell_number(number: f64) -> (String, Level) {
    if !number.is_finite() {
        return (format!("{} / 0", if number.is_nan() { 0.0 } else { number.signum() }), Level::Product);
    }
    let plain = number == 0.0 || (1e-6..1e16).contains(&number.abs());
    let text = if plain { format!("{number}") } else { format!("{number:e}") };
    (text, if number.is_sign_negative() { Level::Negate } else { Level::Atom })
}
