//! Signals as goalee's condition strings spell them. They are parsed, never executed.

use super::lexer::{SyntaxError, Token};
use super::parser::{Parsed, Parser};
use super::tree::{Expr, Op};

impl Parser<'_> {
    /// `entities["E"]`, and then `["a"]`, `[0]`, `.attributes`, `.get_attr("a")` or `.get_buffer("a", 5)`.
    pub(super) fn entity_lookup(&mut self) -> Parsed {
        let start = self.advance().start;
        self.require("[")?;
        let mut name = self.key()?;
        self.require("]")?;
        loop {
            if self.is_pick(0) && !matches!(self.peek(1), Token::Text(_)) {
                return self.parts(name, start);
            } else if self.take("[") {
                if let Token::Number(index) = *self.peek(0) {
                    self.advance();
                    name += &format!("[{index}]");
                } else {
                    name += &format!(".{}", self.key()?);
                }
                self.require("]")?;
            } else if !self.take(".") {
                return Ok(Expr::new(Op::Name(name), self.since(start)));
            } else if self.take("get_attr") {
                self.require("(")?;
                name += &format!(".{}", self.key()?);
                self.require(")")?;
            } else if self.take("get_buffer") {
                return self.buffer(&name, start);
            } else if !self.take("attributes") {
                return Err(self.expected("`attributes`, `get_attr` or `get_buffer`"));
            }
        }
    }

    /// `("a", 5)`, which is `last(entity.a, 5)`.
    fn buffer(&mut self, entity: &str, start: usize) -> Parsed {
        self.require("(")?;
        let signal = Expr::new(Op::Name(format!("{entity}.{}", self.key()?)), self.since(start));
        self.require(",")?;
        let Token::Number(size) = *self.peek(0) else { return Err(self.expected("the buffer's size")) };
        let size = Expr::new(Op::Number(size.parse().unwrap_or(f64::NAN)), self.advance());
        self.require(")")?;
        let mut last = Expr::new(Op::Call("last".into()), self.since(start));
        last.push(*signal);
        last.push(*size);
        Ok(last)
    }

    fn key(&mut self) -> Result<String, SyntaxError> {
        let Token::Text(key) = self.peek(0).clone() else { return Err(self.expected("a name in quotes")) };
        self.advance();
        Ok(key)
    }
}
