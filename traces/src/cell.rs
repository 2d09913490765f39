//! One cell of text, as a number.

use std::borrow::Cow;

use crate::Kind;

/// Which mark a file puts before a fraction. It settles `1,250` and `1.250`, which could each be
/// a fraction or a count of thousands; every other number speaks for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    #[default]
    Point,
    Comma,
    /// Semicolons separate the cells, and no cell shows which mark is in use.
    Either,
}

const NOT_A_NUMBER: &str =
    "is not a number; correct it, leave it empty for no sample, or if it means unknown give it to --missing";
const NOT_A_BOOLEAN: &str = "is not true, false or a number; correct it, or compare the signal with text";
const IS_A_BOOLEAN: &str = "is a Boolean where a number is needed; use the signal without a comparison";
const AMBIGUOUS: &str = "could be a fraction or a count of thousands; save the file without thousands \
    separators, and with one decimal mark throughout";

/// Reads a cell that is not empty as `kind`, or says why not, to follow "`cell` in column `x` ".
#[inline]
pub(crate) fn number(text: &[u8], kind: Kind, mark: DecimalMark) -> Result<f64, &'static str> {
    if mark != DecimalMark::Comma
        && let Ok(value) = fast_float2::parse(text)
    {
        return Ok(value);
    }
    match (boolean(text), kind) {
        (Some(value), Kind::Boolean) => Ok(f64::from(value)),
        (Some(_), _) => Err(IS_A_BOOLEAN),
        (None, _) => fast_float2::parse(plain(text, mark)?)
            .map_err(|_| if kind == Kind::Boolean { NOT_A_BOOLEAN } else { NOT_A_NUMBER }),
    }
}

/// The words `true` and `false`, in any letter case.
pub(crate) fn boolean(text: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| text.eq_ignore_ascii_case(word);
    (is(b"true") || is(b"false")).then_some(text.len() == 4)
}

/// Whether `text` is one of the ways in which tools write that a number is not known.
pub(crate) fn is_missing(text: &[u8]) -> bool {
    const WORDS: &str = "n/a na n.a. <na> null nil none \\n nat unavailable unknown undefined missing - -- --- \
        nan(ind) -nan(ind) 1.#ind -1.#ind 1.#qnan -1.#qnan";
    WORDS.split(' ').any(|word| text.eq_ignore_ascii_case(word.as_bytes())) || is_formula_error(text)
}

/// Whether `text` is what a spreadsheet saves for a formula that has no value.
pub(crate) fn is_formula_error(text: &[u8]) -> bool {
    const ERRORS: [&str; 9] =
        ["#N/A", "#NA", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "#NAME?"];
    ERRORS.iter().any(|error| text.eq_ignore_ascii_case(error.as_bytes()))
}

/// Rewrites a number with a decimal point, an ASCII minus and no thousands separators. Anything
/// else is left for the parser to refuse.
pub(crate) fn plain(text: &[u8], mark: DecimalMark) -> Result<Cow<'_, [u8]>, &'static str> {
    if let Some(rest) =
        text.strip_prefix("−".as_bytes()).filter(|rest| rest.first().is_some_and(u8::is_ascii_digit))
    {
        return Ok([b"-", &*plain(rest, mark)?].concat().into());
    }
    let Some(last) = text.iter().rposition(|byte| matches!(byte, b'.' | b',')) else {
        return Ok(text.into());
    };
    let (separator, other) = if text[last] == b'.' { (b'.', b',') } else { (b',', b'.') };
    let without =
        |text: &[u8], separator| text.iter().copied().filter(|&byte| byte != separator).collect::<Vec<_>>();
    if is_grouped(text, separator) {
        if text[..last].contains(&separator) {
            return Ok(without(text, separator).into());
        }
        if matches!((separator, mark), (b',', DecimalMark::Point) | (b'.', DecimalMark::Comma)) {
            return Err(AMBIGUOUS);
        }
    }
    let (whole, fraction) = (&text[..last], &text[last + 1..]);
    Ok(match is_grouped(whole, other) {
        true => [&without(whole, other), &b"."[..], fraction].concat().into(),
        false if separator == b',' => [whole, b".", fraction].concat().into(),
        false => text.into(),
    })
}

/// Whether `text` is a whole number with `separator` between its thousands.
pub(crate) fn is_grouped(text: &[u8], separator: u8) -> bool {
    let text = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let is_in_place = |(from_end, byte): (usize, &u8)| match from_end % 4 {
        3 => *byte == separator,
        _ => byte.is_ascii_digit(),
    };
    text.len() > 4 && matches!(text[0], b'1'..=b'9') && text.iter().rev().enumerate().all(is_in_place)
}

/// Whether `text` is only the beginning of a number or a Boolean.
pub(crate) fn is_unfinished(text: &[u8]) -> bool {
    let reads = |text: &[u8]| number(text, Kind::Boolean, DecimalMark::Either).is_ok();
    let begins = |word: &&[u8]| word.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
    !text.is_empty()
        && !reads(text)
        && (reads(&[text, b"0"].concat()) || [&b"true"[..], b"false", b"nan", b"inf"].iter().any(begins))
}
