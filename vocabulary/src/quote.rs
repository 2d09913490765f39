//! Users' text in a message.

/// So many characters of it are shown.
pub const QUOTED_CHARS: usize = 120;

/// `text` with control characters escaped, so that a terminal shows them and does not obey them.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().collect() } else { c.to_string() }).collect()
}

/// The start of a user's text, in backticks.
pub fn quote(text: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(text.as_ref());
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", printable(&text[..end])),
        None => format!("`{}`", printable(&text)),
    }
}
