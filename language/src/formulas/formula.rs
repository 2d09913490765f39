//! Formulas built in code.

use std::str::FromStr;
use std::{fmt, ops};

use tracegate_vocabulary::{Comparison, Time, Window};

use super::parser::parse;
use super::syntax::spell_word;
use super::tree::Op;
use super::{Level, spell_name, spell_number, spell_text};
use crate::diagnostics::{Place, Source, SpecError};

/// A formula, or a value inside one, parsed from text or built from its parts.
///
/// It is accepted wherever a formula's text is, and its types are checked there. It prints as text
/// that parses to an equal formula. `!`, `-`, `+`, `*`, `/` and `%` work on it, and numbers, Booleans
/// and lengths of time convert into it.
///
/// ```
/// use tracegate_language::{Formula, Time};
/// use tracegate_vocabulary::Window;
///
/// let soon = Window::new(Time::ZERO, Time::from_millis(500))?;
/// let stops = Formula::signal("speed").less(0.01).eventually(soon);
/// let formula = Formula::signal("estop").implies(stops).always(Window::UNBOUNDED);
/// assert_eq!(formula.to_string(), "G(estop -> F[0,0.5](speed < 0.01))");
/// assert_eq!(formula, "always (estop implies F[0:500ms] speed < .01)".parse()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// It holds text and not a tree, so that one of any depth can be built, dropped and then refused.
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    /// That of its outermost operator.
    level: Level,
}

impl Formula {
    /// The signal or the named expression with this name, whatever characters it has.
    pub fn signal(name: &str) -> Self {
        Self { text: spell_name(name), level: Level::Atom }
    }

    /// `$name`
    pub fn param(name: &str) -> Self {
        Self { text: format!("${}", spell_word(name)), level: Level::Atom }
    }

    /// `"text"`
    pub fn text(text: &str) -> Self {
        Self { text: spell_text(text), level: Level::Atom }
    }

    /// `function(a, b, …)`, such as `abs`, `rate`, `past`, `count` or `rise`. A region is named as a signal is.
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| argument.text).collect();
        Self { text: format!("{}({})", spell_word(function), arguments.join(", ")), level: Level::Atom }
    }

    /// `self < other`, or whichever comparison is given.
    #[must_use]
    pub fn compare(self, comparison: Comparison, other: impl Into<Self>) -> Self {
        self.infix(comparison.symbol(), Level::Compare, other.into())
    }

    /// `self U[a,b] other`
    #[must_use]
    pub fn until(self, window: Window, other: impl Into<Self>) -> Self {
        self.infix(&format!("U{window}"), Level::Until, other.into())
    }

    /// `self W[a,b] other`
    #[must_use]
    pub fn unless(self, window: Window, other: impl Into<Self>) -> Self {
        self.infix(&format!("W{window}"), Level::Until, other.into())
    }

    /// `self in {a, b, …}`
    #[must_use]
    pub fn among(self, members: impl IntoIterator<Item: Into<Self>>) -> Self {
        let members = Vec::from_iter(members.into_iter().map(|member| member.into().text));
        Self {
            text: format!("{} in {{{}}}", self.within(Level::Sum), members.join(", ")),
            level: Level::Compare,
        }
    }

    /// `self S[a,b] other`
    #[must_use]
    pub fn since(self, window: Window, other: impl Into<Self>) -> Self {
        self.infix(&format!("S{window}"), Level::Until, other.into())
    }

    /// The signals and named expressions that it reads, in order of first use.
    pub fn signals(&self) -> Vec<String> {
        self.names().0
    }

    /// Its parameters, in order of first use.
    pub fn params(&self) -> Vec<String> {
        self.names().1
    }

    fn names(&self) -> (Vec<String>, Vec<String>) {
        let (mut signals, mut seen) = (Vec::new(), foldhash::HashSet::default());
        let mut pending: Vec<_> = parse(&self.text).into_iter().map(|root| *root).collect();
        while let Some(expr) = pending.pop() {
            match expr.op {
                Op::Name(name) if seen.insert(name.clone()) => signals.push(name),
                Op::Call(name) if name == "inside" || name == "distance" => {
                    pending.extend(expr.operands.into_iter().skip(1).rev())
                }
                _ => pending.extend(expr.operands.into_iter().rev()),
            }
        }
        seen.clear();
        let tokens = super::lexer::tokens(&self.text).unwrap_or_default();
        let params = tokens.into_iter().filter_map(|(token, _)| match token {
            super::lexer::Token::Param(name) if seen.insert(name.clone()) => Some(name),
            _ => None,
        });
        (signals, params.collect())
    }

    fn within(self, loosest: Level) -> String {
        if self.level < loosest { format!("({})", self.text) } else { self.text }
    }

    fn infix(self, operator: &str, level: Level, right: Self) -> Self {
        let sides = level.sides();
        Self { text: self.within(sides.0) + " " + operator + " " + &right.within(sides.1), level }
    }

    fn temporal(self, operator: &str, window: Window) -> Self {
        let window = if window == Window::UNBOUNDED { String::new() } else { window.to_string() };
        Self { text: format!("{operator}{window}({})", self.text), level: Level::Prefix }
    }
}

macro_rules! operators {
    (infix: $($infix:ident $symbol:literal $level:ident),*; temporal: $($temporal:ident $letter:literal),*;
     overloaded: $($trait:ident $method:ident $sign:literal $binds:ident),*) => {
        impl Formula {
            $(#[doc = concat!("`self ", $symbol, " other`")]
            #[must_use]
            pub fn $infix(self, other: impl Into<Self>) -> Self {
                self.infix($symbol, Level::$level, other.into())
            })*

            $(#[doc = concat!("`", $letter, "[a,b](self)`")]
            #[must_use]
            pub fn $temporal(self, window: Window) -> Self {
                self.temporal($letter, window)
            })*
        }

        $(impl<T: Into<Self>> ops::$trait<T> for Formula {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.infix($sign, Level::$binds, other.into())
            }
        })*
    };
}

operators! {
    infix: less "<" Compare, at_most "<=" Compare, greater ">" Compare, at_least ">=" Compare,
        equal "==" Compare, not_equal "!=" Compare, and "&&" And, or "||" Or, implies "->" Implies,
        iff "<->" Implies, pow "^" Power;
    temporal: always "G", eventually "F", historically "H", once "O";
    overloaded: Add add "+" Sum, Sub sub "-" Sum, Mul mul "*" Product, Div div "/" Product, Rem rem "%" Product
}

impl ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        let loosest = if self.level == Level::Prefix { Level::Prefix } else { Level::Atom };
        Self { text: format!("!{}", self.within(loosest)), level: Level::Prefix }
    }
}

impl ops::Neg for Formula {
    type Output = Self;

    fn neg(self) -> Self {
        Self { text: format!("-{}", self.within(Level::Negate)), level: Level::Negate }
    }
}

impl From<f64> for Formula {
    fn from(number: f64) -> Self {
        let (text, level) = spell_number(number);
        Self { text, level }
    }
}

impl From<i32> for Formula {
    fn from(number: i32) -> Self {
        f64::from(number).into()
    }
}

impl From<Time> for Formula {
    fn from(length: Time) -> Self {
        Self {
            text: format!("{length}s"),
            level: if length < Time::ZERO { Level::Negate } else { Level::Atom },
        }
    }
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Self {
        Self { text: truth.to_string(), level: Level::Atom }
    }
}

impl FromStr for Formula {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let expr = parse(text).map_err(|error| {
            error.1.error(&Place::default().holding(text).part(&error.0), &Source::default())
        })?;
        // Alone, `F` is a signal and `True` a constant. Beside other text they might not be.
        Ok(match expr.op {
            Op::Name(name) => Self::signal(&name),
            Op::Boolean(truth) => truth.into(),
            op => Self { text: text.trim().into(), level: op.level() },
        })
    }
}

/// Formulas are equal if they have the same tree, however they are spelt.
impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text || matches!((parse(&self.text), parse(&other.text)), (Ok(a), Ok(b)) if a == b)
    }
}

impl Eq for Formula {}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl AsRef<str> for Formula {
    fn as_ref(&self) -> &str {
        &self.text
    }
}
