//! Text to tokens. No word is reserved: the parser tells operators from signals by their place.

use std::ops::Range;

use crate::diagnostics::{Problem, quoted};

/// Longer ones come before their prefixes.
const SYMBOLS: [&str; 27] = [
    "<->", "->", "<=", ">=", "==", "!=", "&&", "||", "**", "<", ">", "!", "+", "-", "*", "/", "^", "(", ")",
    "[", "]", ",", ":", ".", "%", "{", "}",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(&'a str),
    /// A keyword, or a name with its dots and indices.
    Word(&'a str),
    /// A name in backticks.
    Quoted(String),
    Text(String),
    Param(String),
    Symbol(&'static str),
    End,
}

/// Why text is no formula, and the bytes that show it.
pub(super) type SyntaxError = Box<(Range<usize>, Problem)>;

/// The tokens and their bytes. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (token, length) =
            token(first, rest).map_err(|problem| (start..start + first.len_utf8(), problem))?;
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn token(first: char, text: &str) -> Result<(Token<'_>, usize), Problem> {
    if let length @ 1.. = number_length(text) {
        return Ok((Token::Number(&text[..length]), length));
    }
    if let length @ 1.. = name_length(text) {
        return Ok((Token::Word(&text[..length]), length));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    let help = match first {
        '"' | '\'' => return enclosed(first, text).map(|(text, length)| (Token::Text(text), length)),
        '`' => return enclosed(first, text).map(|(name, length)| (Token::Quoted(name), length)),
        '$' => return param(text),
        '=' => "write `==`, `<=` or `>=` to compare, and `->` for implication",
        '&' => "write `&&` or `and`",
        '|' => "write `||` or `or`, and `abs(x)` for a magnitude",
        '“' | '”' | '‘' | '’' => "write text between straight quotes",
        _ => "a signal with such a name goes between backticks",
    };
    Err(Problem::new(format!("unexpected character {}", quoted(&first.to_string())), help))
}

fn param(text: &str) -> Result<(Token<'_>, usize), Problem> {
    let rest = text[1..].trim_start();
    let (name, length) = match name_length(rest) {
        0 if rest.starts_with('`') => enclosed('`', rest)?,
        0 => return Err(Problem::new("`$` has no name after it", "write a parameter as `$limit`")),
        length => (rest[..length].into(), length),
    };
    Ok((Token::Param(name), text.len() - rest.len() + length))
}

/// What lies between two quotes, in which a doubled quote stands for one.
fn enclosed(quote: char, text: &str) -> Result<(String, usize), Problem> {
    let mut content = String::new();
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, char)) = chars.next() {
        if char == quote && chars.next_if(|&(_, next)| next == quote).is_none() {
            return Ok((content, at + 1));
        }
        content.push(char);
    }
    Err(Problem::new("this quote is never closed", format!("end it with another {quote}")))
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|char| !belongs(char)).unwrap_or(text.len())
}

fn digits(text: &str) -> usize {
    run(text, |char| char.is_ascii_digit())
}

fn number_length(text: &str) -> usize {
    let whole = digits(text);
    let fraction = text[whole..].strip_prefix('.').map(digits);
    if whole + fraction.unwrap_or(0) == 0 {
        return 0;
    }
    let length = whole + fraction.map_or(0, |digits| digits + 1);
    let exponent = text[length..].strip_prefix(['e', 'E']).map(|e| e.strip_prefix(['+', '-']).unwrap_or(e));
    match exponent {
        Some(exponent) if digits(exponent) > 0 => text.len() - exponent.len() + digits(exponent),
        _ => length,
    }
}

/// The length of the name, such as `arm.joints[2].angle`, with which the text begins.
pub(super) fn name_length(text: &str) -> usize {
    if !text.starts_with(|char: char| char.is_alphabetic() || char == '_') {
        return 0;
    }
    let word = |text: &str| run(text, |char| char.is_alphanumeric() || char == '_');
    let mut length = word(text);
    loop {
        let rest = &text[length..];
        length += match (rest.strip_prefix('.').map(word), rest.strip_prefix('[').map(digits)) {
            (Some(field @ 1..), _) => field + 1,
            (_, Some(index @ 1..)) if rest[index + 1..].starts_with(']') => index + 2,
            _ => return length,
        };
    }
}
