//! What `mosquitto_sub -F %j` and `-F %J` print.
//!
//! Both have the time in `tst`. With `%j`, each payload is written as a JSON string.

use jiter::Jiter;

use super::member;
use crate::messages::split_line;

pub(super) const TIME_KEY: &str = "tst";

/// Some versions write a `Z` between the local time and its offset.
pub(super) fn mend_time(cell: &mut Vec<u8>) {
    if let [.., b'Z', b'+' | b'-', _, _, _, _] = cell[..] {
        cell.remove(cell.len() - 6);
    }
}

fn stated_length(line: &[u8]) -> Option<usize> {
    str::from_utf8(member(line, "payloadlen")?).ok()?.parse().ok()
}

/// Whether these lines are `%j`'s. With `%J`, a string is the payload itself, quotes and all.
pub(super) fn is_quoted(lines: &[&[u8]]) -> bool {
    let payloads = || lines.iter().filter_map(|line| Some((*line, split_line(line)?.1)));
    let is_quotation = |(line, payload): (&[u8], &[u8])| {
        let text = Jiter::new(payload).next_str().map(str::len);
        text.is_ok_and(|length| stated_length(line).is_none_or(|stated| stated < length + 2))
            || payload.starts_with(b"\"{")
    };
    payloads().all(|(_, payload)| payload.starts_with(b"\"") || payload == b"null")
        && payloads().any(is_quotation)
}

/// The bytes that were published. The program stops at a zero byte, so bytes that are not text
/// give an empty payload, which cannot be read.
pub(super) fn unquote(line: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut json = Jiter::new(payload);
    let is_whole = |text: &&str| {
        text.starts_with('{') || stated_length(line).is_none_or(|stated| stated <= text.len() + 1)
    };
    json.next_str().ok().filter(is_whole).unwrap_or_default().into()
}

/// What an empty line means among `%J`'s.
pub(super) fn left_out(line: u64) -> String {
    format!(
        "line {line} is empty, as `mosquitto_sub -F %J` leaves it for a payload that is not JSON; log with `-F %j`"
    )
}
