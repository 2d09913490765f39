//! Numbers, verdicts and users' text, as they are shown to people.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use tracegate_operators::{Time, Verdict};

/// Text that cannot move a terminal's cursor, change its colours or reverse its direction.
pub(crate) fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(shown, "{}", c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Text that stays text in HTML and XML, in an element or in a quoted attribute.
pub(crate) fn markup(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(c)),
        '\u{fffe}' | '\u{ffff}' => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    inert(text).chars().map(escape).collect()
}

/// Text for a cell of a CSV file. What a spreadsheet would run as a formula gets an apostrophe in front.
pub(crate) fn for_spreadsheet(text: &str) -> std::borrow::Cow<'_, str> {
    let runs = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if runs { format!("'{text}").into() } else { text.into() }
}

/// An input's name, with the key of one of its traces.
pub(crate) fn title(input: &str, key: Option<&str>) -> String {
    key.map_or_else(|| input.to_owned(), |key| format!("{input} [{key}]"))
}

/// To six significant digits, so that 0.3 − 0.1 reads 0.2.
pub(crate) fn rounded(number: f64) -> String {
    // Every explanation has a few, and the formatter is slow. Only it can tell on which side of a half
    // a number lies that is very near one.
    let scales = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
    if let Some(scale) = scales.into_iter().find(|scale| (1e5..1e6).contains(&(number.abs() * scale)))
        && ((number * scale).fract().abs() - 0.5).abs() > 1e-6
        && (1e-4..1e6).contains(&number.abs())
    {
        return zmij::Buffer::new()
            .format((number * scale).round() / scale)
            .trim_end_matches(".0")
            .to_owned();
    }
    rounded_by_formatter(number)
}

fn rounded_by_formatter(number: f64) -> String {
    let short = format!("{number:.5e}").parse().unwrap_or(number);
    match number.abs() {
        0.0 | 1e-4..1e6 => short.to_string(),
        1e6..1e15 => number.round().to_string(),
        _ => format!("{short:e}"),
    }
}

/// An instant since 1970 in RFC 3339, to the millisecond.
pub(crate) fn clock_time(time: Time) -> String {
    let instant =
        jiff::Timestamp::from_nanosecond(time.nanos().into()).expect("292 years from 1970 is in range");
    format!("{instant:.3}")
}

/// "12,000".
pub(crate) fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// "1 row", "12,000 rows".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// The colour of a verdict, if colours are wanted.
pub(crate) fn styled(verdict: Verdict, colours: bool) -> Style {
    match verdict {
        _ if !colours => Style::new(),
        Verdict::Satisfied => AnsiColor::Green.on_default(),
        Verdict::Inconclusive => AnsiColor::Yellow.on_default().bold(),
        Verdict::Violated => AnsiColor::Red.on_default().bold(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_rounded_as_the_formatter_would() {
        assert_eq!(
            [0.3 - 0.1, -12.0, 0.000_123_456_7, 999_999.7].map(rounded),
            ["0.2", "-12", "0.000123457", "1000000"]
        );
        let digits =
            (0..20_000u64).map(|at| at * at * 7_919 % 10_000_000).chain([999_999, 9_999_995, 1_000_005]);
        for digits in digits {
            for number in (-12..3).map(|power| format!("{digits}e{power}").parse::<f64>().unwrap()) {
                assert_eq!([number, -number].map(rounded), [number, -number].map(rounded_by_formatter));
            }
        }
    }
}
