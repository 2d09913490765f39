//! Reports as pages that need no network. Only the table of many runs has a script.
//!
//! A page is as wide as its window. So text is placed by percentages and keeps its size, while
//! lines are drawn in a box that stretches.

mod boundary;
mod figure;
mod heat;
mod map;
mod property;
mod report;
mod runs;
mod scenario;
mod spread;
mod sweep;
mod thin;

use tracegate_operators::Verdict;

use crate::words::markup;

/// No more plots are added to a page of this size.
const MOST_BYTES: usize = 1_500_000;

/// What the shaded stretches are filled with.
const PATTERNS: &str = r#"<svg width="0" height="0" class="defs" aria-hidden="true"><defs>
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="6" height="6" class="wash"/><rect width="1.2" height="6" class="stripe"/></pattern>
<pattern id="dots" width="6" height="6" patternUnits="userSpaceOnUse"><circle cx="3" cy="3" r="1" class="dot"/></pattern>
</defs></svg>"#;

/// `title` is text, and `body` is markup.
fn page(title: &str, body: &str) -> String {
    document(title, "", body)
}

/// The same, with more markup in its head.
pub(crate) fn document(title: &str, head: &str, body: &str) -> String {
    let (title, style, version) = (markup(title), include_str!("style.css"), env!("CARGO_PKG_VERSION"));
    let scripts = if body.contains("<script>") { "; script-src 'unsafe-inline'" } else { "" };
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{scripts}">
<title>{title}</title><style>{style}</style>{head}</head>
<body>{PATTERNS}<main>{body}<footer>tracegate {version}</footer></main></body></html>
"#
    )
}

fn badge(verdict: Verdict) -> String {
    let sign = ["✓", "?", "✗"][verdict as usize];
    format!(r#"<span class="badge {verdict}">{sign} {verdict}</span>"#)
}

/// Text in which backticks enclose code.
pub(crate) fn sentence(text: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => markup(piece),
        _ => format!("<code>{}</code>", markup(piece)),
    };
    text.split('`').enumerate().map(piece).collect()
}

fn note(text: &str) -> String {
    format!(r#"<p class="note">{}</p>"#, sentence(text))
}

/// The first few of some warnings or errors.
fn warnings(label: &str, texts: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const MOST: usize = 10;
    let more = (texts.len() > MOST).then(|| note(&format!("And {} more.", texts.len() - MOST)));
    let one = |text: String| format!(r#"<p class="warning"><b>{label}:</b> {}</p>"#, sentence(&text));
    texts.take(MOST).map(|text| one(text.to_string())).chain(more).collect()
}

/// Headings and then rows, all of text.
fn table(lines: &[Vec<String>]) -> String {
    let row = |(index, line): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>",
            line.iter().map(|cell| format!("<{tag}>{}</{tag}>", markup(cell))).collect::<String>()
        )
    };
    format!(
        r#"<div class="wide"><table>{}</table></div>"#,
        lines.iter().enumerate().map(row).collect::<String>()
    )
}
