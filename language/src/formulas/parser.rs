//! Tokens to a tree, by precedence climbing.

use std::ops::Range;

use super::duration::nanos_per;
use super::lexer::{SyntaxError, Token, tokens};
use super::lists::{self, reduced};
use super::syntax::{boolean, comparison, infix, prefix, yields_to_signals};
use super::tree::{Bound, Expr, Interval, Op};
use super::{Level, MAX_NESTING, parse_duration, too_deep};
use crate::diagnostics::{Problem, quoted};

/// Boxed on both sides, to keep the frames of the recursion small.
pub(super) type Parsed = Result<Box<Expr>, SyntaxError>;

pub(super) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, brackets: 0, operators: 0 };
    let expr = parser.expression(Level::Implies)?;
    if *parser.peek(0) == Token::End { Ok(expr) } else { Err(parser.expected("an operator")) }
}

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    /// The brackets that are open, and the operators that wait for an operand.
    brackets: usize,
    operators: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn peek(&self, ahead: usize) -> &Token<'a> {
        self.tokens.get(self.next + ahead).map_or(&Token::End, |(token, _)| token)
    }

    /// A word or a symbol as it is spelt, and nothing for any other token.
    pub(super) fn spelling(&self, ahead: usize) -> &'a str {
        match *self.peek(ahead) {
            Token::Word(spelling) | Token::Symbol(spelling) => spelling,
            _ => "",
        }
    }

    pub(super) fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    /// From `start` to the end of the last token taken.
    pub(super) fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].1.end
    }

    /// Takes a token other than the end.
    pub(super) fn advance(&mut self) -> Range<usize> {
        self.next += 1;
        self.tokens[self.next - 1].1.clone()
    }

    pub(super) fn take(&mut self, spelling: &str) -> bool {
        let found = self.spelling(0) == spelling;
        self.next += usize::from(found);
        found
    }

    pub(super) fn require(&mut self, symbol: &str) -> Result<(), SyntaxError> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&quoted(symbol))) }
    }

    pub(super) fn mismatch(&self, what: &str) -> String {
        let found = match self.peek(0) {
            Token::End => "the end of the formula".into(),
            _ => quoted(&self.text[self.span()]),
        };
        format!("expected {what}, found {found}")
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        let message = self.mismatch(what);
        let before = self.next.checked_sub(1).map(|before| &self.tokens[before].0);
        let help = match (before, self.peek(0)) {
            (_, Token::Symbol("{")) => "a set follows `in`, as in `mode in {3, 4}`",
            (_, Token::Word(word)) if infix(&word.to_lowercase()).is_some() => {
                "words such as `and` and `until` are in lower case"
            }
            (Some(Token::Word(word)), Token::Symbol("(")) if word.ends_with(']') => {
                "a window has two bounds, as in `F[0,5]`"
            }
            (Some(Token::Word(_)), Token::Symbol("[")) if !matches!(self.spelling(2), "," | ":") => {
                lists::USAGE
            }
            (Some(Token::Word(_)), Token::Word(_)) => "a name with spaces goes between backticks",
            (Some(Token::Number(_)), Token::Symbol(",")) => "a fraction is written with a point, as in 1.5",
            _ => return Box::new((self.span(), message.into())),
        };
        Box::new((self.span(), Problem::new(message, help)))
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: Level) -> Parsed {
        let mut left = self.operand(loosest)?;
        // Whether `left` is a comparison with no brackets round it, which another one continues.
        let mut chain = false;
        while let Some(op) = infix(self.spelling(0)).filter(|op| op.level() >= loosest) {
            if op == Op::In {
                (left, chain) = (self.membership(*left)?, false);
                continue;
            }
            let level = op.level();
            left = self.join(left, op, chain)?;
            self.complete(&mut left, level.sides().1)?;
            chain = level == Level::Compare;
        }
        Ok(left)
    }

    /// Takes `in` and a set.
    fn membership(&mut self, value: Expr) -> Parsed {
        let mut node = Expr::new(Op::In, self.advance());
        node.push(value);
        if !self.take("{") {
            let problem = Problem::new(self.mismatch("`{`"), "a set is written as in `mode in {3, 4}`");
            return Err(Box::new((self.span(), problem)));
        }
        while node.operands.len() == 1 || self.take(",") && self.spelling(0) != "}" {
            self.complete(&mut node, Level::Sum)?;
        }
        self.require("}")?;
        node.span = self.since(node.span.start);
        Ok(node)
    }

    /// Takes an infix operator, and gives the node that awaits its right operand.
    fn join(&mut self, mut left: Box<Expr>, op: Op, chain: bool) -> Parsed {
        let mut node = self.operator(op)?;
        match (&mut left.op, &mut node.op) {
            (Op::And, Op::And) | (Op::Or, Op::Or) => {}
            (Op::Compare(earlier), Op::Compare(next)) if chain => earlier.append(next),
            _ => {
                node.push(*left);
                return Ok(node);
            }
        }
        Ok(left)
    }

    /// Parses a node's next operand.
    fn complete(&mut self, node: &mut Expr, loosest: Level) -> Result<(), SyntaxError> {
        self.operators += node.op.weight();
        if self.operators <= MAX_NESTING {
            node.push(*self.expression(loosest)?);
        }
        if self.operators.max(node.height) > MAX_NESTING {
            return Err(Box::new((node.head.clone(), too_deep())));
        }
        self.operators -= node.op.weight();
        Ok(())
    }

    fn operand(&mut self, loosest: Level) -> Parsed {
        self.take("+");
        if self.spelling(0) == "(" {
            return self.group();
        }
        let Some(op) = prefix(self.spelling(0)).filter(|_| self.is_prefix(loosest)) else {
            let is_call = matches!(self.peek(0), Token::Word(word) if !word.ends_with(']'));
            return if is_call && self.spelling(1) == "(" { self.call() } else { self.atom() };
        };
        let level = op.level();
        let mut node = self.operator(op)?;
        self.complete(&mut node, level)?;
        Ok(node)
    }

    fn group(&mut self) -> Parsed {
        if self.brackets == MAX_NESTING {
            return Err(Box::new((self.span(), too_deep())));
        }
        let start = self.advance().start;
        self.brackets += 1;
        let mut inner = self.expression(Level::Implies)?;
        self.brackets -= 1;
        self.require(")")?;
        inner.span = self.since(start);
        Ok(inner)
    }

    fn call(&mut self) -> Parsed {
        let mut call = Expr::new(Op::Call(self.spelling(0).into()), self.advance());
        self.advance();
        while self.spelling(0) != ")" && (call.operands.is_empty() || self.take(",")) {
            self.complete(&mut call, Level::Implies)?;
        }
        self.require(")")?;
        call.span = self.since(call.span.start);
        Ok(reduced(call))
    }

    fn atom(&mut self) -> Parsed {
        let compared = comparison(self.spelling(1)).is_some();
        let op = match self.peek(0) {
            Token::Word("entities") if self.spelling(1) == "[" && matches!(self.peek(2), Token::Text(_)) => {
                return self.entity_lookup();
            }
            Token::Word(word) => match boolean(word) {
                // Python's spellings are names in mstlo.
                Some(_) if word.starts_with(['T', 'F']) && compared && self.is_threshold(2) => {
                    Op::Name((*word).into())
                }
                Some(value) => Op::Boolean(value),
                None => Op::Name((*word).into()),
            },
            Token::Quoted(name) => Op::Name(name.clone()),
            Token::Number(_) if matches!(self.peek(1), Token::Word(unit) if nanos_per(unit).is_some()) => {
                let start = self.span().start;
                let nanos = self.length("the length")?;
                return Ok(Expr::new(Op::Nanos(nanos), self.since(start)));
            }
            Token::Number(number) => Op::Number(number.parse().map_err(|_| self.expected("a number"))?),
            Token::Text(text) => Op::Text(text.clone()),
            Token::Param(name) => Op::Param(name.clone()),
            Token::Symbol(_) | Token::End => return Err(self.expected("a signal, a number or a formula")),
        };
        let span = self.advance();
        if let Op::Name(name) = op { self.parts(name, span.start) } else { Ok(Expr::new(op, span)) }
    }

    fn is_threshold(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Token::Number(_) | Token::Param(_) | Token::Symbol("-"))
    }

    /// Whether the next token, which is spelt like a prefix operator, is one and not a signal.
    fn is_prefix(&self, loosest: Level) -> bool {
        if self.is_pick(1) {
            return matches!(self.peek(0), Token::Symbol(_));
        }
        if matches!(self.peek(0), Token::Symbol(_)) || matches!(self.spelling(1), "(" | "[") {
            return true;
        }
        if yields_to_signals(self.spelling(1)) {
            let follows =
                matches!(self.spelling(2), "(" | "{") || self.spelling(2) == "[" && !self.is_pick(2);
            return loosest <= Level::Prefix && !follows;
        }
        // In `F U x` the `U` has an operand, and in `F U > 3` it is one.
        let joined = infix(self.spelling(1)).is_some()
            && matches!(self.peek(1), Token::Word(_))
            && (self.spelling(2) == "[" && !self.is_pick(2)
                || self.has_operand(1) && infix_word(self.spelling(2)).is_none());
        loosest <= Level::Prefix && self.has_operand(0) && !joined
    }

    /// Whether an operand could begin after this word. After a single letter, a minus subtracts.
    fn has_operand(&self, word: usize) -> bool {
        match self.peek(word + 1) {
            Token::Symbol("-") => self.spelling(word).len() > 1,
            Token::Symbol(symbol) => matches!(*symbol, "(" | "!"),
            Token::End => false,
            _ => true,
        }
    }

    /// Takes an operator, and its window if it has one.
    fn operator(&mut self, mut op: Op) -> Parsed {
        let start = self.advance().start;
        if let Op::Temporal(_, interval) = &mut op
            && self.take("[")
        {
            let from = self.bound()?;
            if !self.take(":") {
                self.require(",")?;
            }
            let to = if self.take("inf") { None } else { Some(self.bound()?) };
            self.require("]")?;
            **interval = Interval { from, to };
        }
        Ok(Expr::new(op, self.since(start)))
    }

    fn bound(&mut self) -> Result<Bound, SyntaxError> {
        if let Token::Param(name) = self.peek(0).clone() {
            self.advance();
            return Ok(Bound::Param(name));
        }
        self.length("the window's bound").map(Bound::Nanos)
    }

    /// Takes a number and any unit after it, and gives the nanoseconds.
    fn length(&mut self, subject: &str) -> Result<i64, SyntaxError> {
        let start = self.span().start;
        self.take("-");
        if !matches!(self.peek(0), Token::Number(_)) {
            return Err(self.expected("a duration or a `$parameter` as the window's bound"));
        }
        self.advance();
        if matches!(self.peek(0), Token::Word(_)) {
            self.advance();
        }
        match parse_duration(&self.text[self.since(start)]) {
            Ok(time) => Ok(time.nanos()),
            Err(error) => Err(Box::new((self.since(start), format!("{subject} {error}").into()))),
        }
    }
}

/// The infix operator that a word of several letters is. A single letter may well be a signal.
fn infix_word(spelling: &str) -> Option<Op> {
    let is_word = spelling.len() > 1 && spelling.starts_with(char::is_alphabetic);
    infix(spelling).filter(|_| is_word && !yields_to_signals(spelling))
}
