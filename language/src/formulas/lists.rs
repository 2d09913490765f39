//! Signals that pick from a list, or reduce it. Each becomes one name, which readers understand.

use tracegate_vocabulary::lists::{Key, ListSignal, MAX_PICKS, Part, Reduction};

use super::lexer::{SyntaxError, Token};
use super::parser::{Parsed, Parser, parse};
use super::syntax::boolean;
use super::tree::{Expr, Op};
use crate::diagnostics::{Problem, quoted};

pub(super) const USAGE: &str = "a list is read as in `q[0]`, `q[\"elbow\"]`, `q[id == 3].x` or `max(q[*])`";

/// The name of the list signal that `text` spells, if it spells one.
pub(super) fn list_name(text: &str) -> Option<String> {
    match text.contains(['[', '(']).then(|| parse(text))?.ok()?.op {
        Op::Name(name) if ListSignal::parse(&name).is_some() => Some(name),
        _ => None,
    }
}

/// A signal's name as a spec's key or value gives it, in the one spelling that readers know.
pub(super) fn canonical(text: &str) -> String {
    list_name(text).unwrap_or_else(|| text.into())
}

/// Whether a signal is a number that is worked out from a list.
pub(super) fn is_reduction(name: &str) -> bool {
    ListSignal::parse(name).is_some_and(|signal| signal.reduction.is_some())
}

/// A call, or the signal that it is if it reduces a list.
pub(super) fn reduced(call: Box<Expr>) -> Box<Expr> {
    let (Op::Call(function), [list]) = (&call.op, &call.operands[..]) else { return call };
    let name = match (Reduction::named(function), &list.op) {
        (Some(Reduction::Len), Op::Name(list)) if !is_reduction(list) => format!("len({list})"),
        (Some(_), Op::Elements(list)) => format!("{function}({list})"),
        _ => return call,
    };
    if is_reduction(&name) { Expr::new(Op::Name(name), call.span) } else { call }
}

/// What is wrong with `[*]` anywhere else.
pub(super) fn unreduced(list: &str) -> Problem {
    Problem::new(
        format!("{} is a whole list, where one value is needed", quoted(list)),
        "put it alone in `min`, `max`, `mean` or `sum`, as in `min(ranges[*]) > 0.5` for \"all are above 0.5\"",
    )
}

impl Parser<'_> {
    /// Whether a bracket opens so many tokens ahead which can be no window.
    pub(super) fn is_pick(&self, ahead: usize) -> bool {
        self.spelling(ahead) == "["
            && match self.peek(ahead + 1) {
                Token::Text(_) | Token::Symbol("*") => true,
                Token::Word(_) | Token::Quoted(_) => !matches!(self.spelling(ahead + 2), "," | ":"),
                _ => false,
            }
    }

    /// The signal that begins with `name`, which has been taken from `start` on.
    pub(super) fn parts(&mut self, mut name: String, start: usize) -> Parsed {
        let (mut picks, mut is_whole) = (0, false);
        loop {
            let part = match (self.spelling(0), self.peek(1).clone()) {
                _ if self.is_pick(0) => self.pick()?,
                ("[", Token::Number(index)) if self.spelling(2) == "]" => {
                    self.advance();
                    let index = index.parse().map_err(|_| self.expected("a whole number as the index"))?;
                    self.advance();
                    self.advance();
                    Part::Index(index)
                }
                (".", Token::Word(_) | Token::Quoted(_)) if self.touches() => {
                    self.advance();
                    Part::Field(self.field())
                }
                _ => break,
            };
            picks += usize::from(part.is_pick());
            is_whole |= part == Part::Every;
            name += &part.to_string();
        }
        let span = self.since(start);
        if picks > 0
            && ListSignal::parse(&if is_whole { format!("sum({name})") } else { name.clone() }).is_none()
        {
            let help = format!(
                "a signal may have {MAX_PICKS} picks and 64 steps after its first, and a picking field has no brackets"
            );
            return Err(Box::new((span, Problem::new("this is no way to read a list", help))));
        }
        Ok(Expr::new(if is_whole { Op::Elements(name) } else { Op::Name(name) }, span))
    }

    /// Whether the next token follows the last with no space between.
    fn touches(&self) -> bool {
        self.since(0).end == self.span().start
    }

    /// Takes a word, or a name in backticks.
    fn field(&mut self) -> String {
        let field = if let Token::Quoted(name) = self.peek(0) { name } else { self.spelling(0) }.to_owned();
        self.advance();
        field
    }

    fn pick(&mut self) -> Result<Part, SyntaxError> {
        self.advance();
        let part = match self.peek(0).clone() {
            Token::Word(_) | Token::Quoted(_) => {
                let field = self.field();
                if !self.take("==") {
                    return Err(self.misread("`==`", USAGE));
                }
                Part::Where(field, self.picking_key()?)
            }
            token => {
                self.advance();
                if let Token::Text(name) = token { Part::Named(name) } else { Part::Every }
            }
        };
        if self.take("]") { Ok(part) } else { Err(self.misread("`]`", USAGE)) }
    }

    fn picking_key(&mut self) -> Result<Key, SyntaxError> {
        let sign = if self.take("-") { "-" } else { "" };
        let key = match (sign, self.peek(0)) {
            (_, Token::Number(digits)) => format!("{sign}{digits}").parse().ok().map(Key::Integer),
            ("", Token::Text(text)) => Some(Key::Text(text.clone())),
            ("", Token::Word(word)) => boolean(word).map(Key::Boolean),
            _ => None,
        };
        let help = "an element is picked by a constant that is written out, as in `[frame == \"map\"]`";
        let key =
            key.ok_or_else(|| self.misread("text in quotes, a whole number, `true` or `false`", help))?;
        self.advance();
        Ok(key)
    }

    fn misread(&self, expected: &str, help: &str) -> SyntaxError {
        Box::new((self.span(), Problem::new(self.mismatch(expected), help)))
    }
}
