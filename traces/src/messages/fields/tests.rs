//! Payloads of the entity `r`, and the samples that they give.

mod encodings;
mod lists;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;

use crate::messages::{Decoder, Entry, Message, Timing, What};
use crate::{Encoding, Entity, Event, Kind, Request, Wanted, column};

/// A signal is text if its name ends in `mode` or `id`.
fn request(signals: &[&str], payload: Encoding) -> Request {
    let is_text = |name: &str| name.ends_with("mode") || name.ends_with("id");
    let wanted = |name: &&str| Wanted::new(*name, if is_text(name) { Kind::Text } else { Kind::Number });
    let entity = Entity { name: "r".into(), topic: Some("r".into()), payload, ..Entity::default() };
    Request { entities: vec![entity], signals: signals.iter().map(wanted).collect(), ..Request::default() }
}

struct Read {
    /// Each message's samples, with `-` for none and `?` for unknown, and then `!` if it has a flaw.
    rows: Vec<String>,
    warnings: String,
}

fn read(request: &Request, payloads: &[impl AsRef<[u8]>]) -> Read {
    let mut decoder = Decoder::new(request, Timing::Arrival);
    let mut flaws = Vec::new();
    for (payload, arrival) in payloads.iter().zip(0..) {
        let what = What::Message(Message::new("r", payload.as_ref()));
        flaws.push(decoder.push(&Entry { arrival, broker: "", what }).unwrap().flaw.is_some());
    }
    decoder.finish("arrival");
    let (mut rows, mut warnings) = (Vec::<Vec<String>>::new(), String::new());
    while let Some(event) = decoder.next_event() {
        match event {
            Event::Rows { batch, .. } => {
                let columns: Vec<_> = batch.columns()[1..].iter().map(cells).collect();
                rows.extend(
                    (0..batch.num_rows()).map(|row| columns.iter().map(|it| it[row].clone()).collect()),
                );
            }
            Event::End { summary, .. } => warnings = summary.warnings.join("\n"),
            Event::Aside { .. } => {}
        }
    }
    assert_eq!(rows.len(), flaws.len());
    let rows =
        rows.iter().zip(flaws).map(|(row, is_flawed)| row.join(" ") + if is_flawed { " !" } else { "" });
    Read { rows: rows.collect(), warnings }
}

fn cells(array: &arrow_array::ArrayRef) -> Vec<String> {
    let shown = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    match array.as_any().is::<arrow_array::Float64Array>() {
        true => {
            let numbers = array.as_primitive::<Float64Type>().iter();
            numbers.map(|cell| shown(cell.map(|x| x.to_string().replace("NaN", "?")))).collect()
        }
        false => {
            column::texts(array).map(|cell| shown(cell.map(|text| text.unwrap_or("?").into()))).collect()
        }
    }
}

/// Asserts what each JSON payload gives, and returns the warnings.
#[track_caller]
fn assert_reads(signals: &[&str], cases: &[(&str, &str)]) -> String {
    let (payloads, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let Read { rows, warnings } = read(&request(signals, Encoding::Json), &payloads);
    assert_eq!(rows, expected);
    warnings
}

#[test]
fn a_value_of_another_shape_leaves_nothing_holding() {
    assert_reads(
        &["r.q[1]", "r.p.x", "r.x"],
        &[
            (r#"{"q": [1, 2], "p": {"x": 3}, "x": 4}"#, "2 3 4"),
            (r#"{"q": {"a": 1}}"#, "? - - !"),
            (r#"{"p": [1]}"#, "- ? - !"),
            (r#"{"x": {}}"#, "- - ? !"),
            (r#"{"q": {}, "p": []}"#, "? ? -"),
            (r#"{"p": {}, "q[1]": 5}"#, "5 - -"),
            (r#"{"p.x": 6}"#, "- 6 -"),
            ("[]", "? ? ? !"),
        ],
    );
    let cases = [("7", "7 ? !"), ("[7]", "? 7 !"), ("[]", "? ? !"), ("null", "? ?"), ("{}", "- -")];
    assert_reads(&["r.value", "r.value[0]"], &cases);
}

#[test]
fn two_values_for_one_field_are_none() {
    let warnings = assert_reads(
        &["r.x", "r.p.mode", "len(r.q)"],
        &[
            (r#"{"x": 99, "x": 1, "x": 1}"#, "? - - !"),
            (r#"{"x": 1, "x": 1.0}"#, "1 - -"),
            (r#"{"p": {"mode": "a"}, "p.mode": "b", "x": 2}"#, "2 ? - !"),
            (r#"{"q": [1], "q": []}"#, "? ? ? !"),
        ],
    );
    assert!(warnings.contains("two values for `r.x`"), "{warnings}");
    assert_eq!(crate::messages::split_line(br#"{"topic": "r", "payload": 99, "payload": 1}"#), None);
}

#[test]
fn attributes_hide_nothing_that_the_spec_reads() {
    let mut request = request(&["r.tx", "r.pose.x", r#"r.q["a"]"#], Encoding::Json);
    request.prefixes.push("r".into());
    request.entities[0].attributes = vec!["q".into(), "pose.y".into()];
    let payload = r#"{"tx": 1, "pose": {"x": 2, "y": 3, "z": 9}, "q": [4], "name": ["a"]}"#;
    let stranger = r#"{"tx": 5, "seq": 9}"#;
    assert_eq!(read(&request, &[payload, stranger]).rows, ["1 2 4 3 4", "5 - - - -"]);
    request.entities[0].strict = true;
    let rows = read(&request, &[payload, stranger]).rows;
    assert!(rows[0] == "1 2 4 3 4" && rows[1].ends_with('!') && !rows[1].contains('5'), "{rows:?}");
}
