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
