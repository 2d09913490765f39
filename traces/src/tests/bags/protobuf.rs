//! Protobuf messages.

use super::*;

/// A field that is bytes, text or a message.
fn sized(number: u8, body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, length) = (body.as_ref(), body.as_ref().len());
    let length =
        if length < 128 { vec![length as u8] } else { vec![length as u8 | 128, (length >> 7) as u8] };
    [&[number << 3 | 2], &length[..], body].concat()
}

fn double(number: u8, value: f64) -> Vec<u8> {
    [&[number << 3 | 1][..], &value.to_le_bytes()].concat()
}

/// ```proto
/// enum Mode { IDLE = 0; RUN = 1; }
/// message M {
///   double volts = 1; Mode mode = 2; P at = 3; repeated sint32 steps = 4; map<string, double> gains = 5;
///   oneof power { double ac = 6; double dc = 7; }
///   M next = 8;
/// }
/// message P { double x = 1; double y = 2; }
/// ```
fn schema() -> Vec<u8> {
    let field = |name: &str, number, kind, other: &str, rest: &[u8]| {
        let other = if other.is_empty() { Vec::new() } else { sized(6, other) };
        sized(2, [&sized(1, name)[..], &[3 << 3, number, 5 << 3, kind], &other, rest].concat())
    };
    let (repeated, in_oneof) = ([4 << 3, 3], [9 << 3, 0]);
    let entry = [
        sized(1, "GainsEntry"),
        field("key", 1, 9, "", &[]),
        field("value", 2, 1, "", &[]),
        sized(7, [7 << 3, 1]),
    ];
    let message = [
        sized(1, "M"),
        field("volts", 1, 1, "", &[]),
        field("mode", 2, 14, ".Mode", &[]),
        field("at", 3, 11, ".P", &[]),
        field("steps", 4, 17, "", &repeated),
        field("gains", 5, 11, ".M.GainsEntry", &repeated),
        field("ac", 6, 1, "", &in_oneof),
        field("dc", 7, 1, "", &in_oneof),
        field("next", 8, 11, ".M", &[]),
        sized(3, entry.concat()),
        sized(8, sized(1, "power")),
    ];
    let point = [sized(1, "P"), field("x", 1, 1, "", &[]), field("y", 2, 1, "", &[])];
    let name = |name, number| sized(2, [sized(1, name), vec![2 << 3, number]].concat());
    let mode = [sized(1, "Mode"), name("IDLE", 0), name("RUN", 1)];
    let file = [
        sized(1, "m.proto"),
        sized(4, message.concat()),
        sized(4, point.concat()),
        sized(5, mode.concat()),
        sized(12, "proto3"),
    ];
    sized(1, file.concat())
}

fn full() -> Vec<u8> {
    [
        double(1, 3.0),
        double(1, 12.5),
        vec![2 << 3, 1],
        sized(3, double(1, 4.0)),
        sized(3, double(2, 5.0)),
        sized(4, [1, 4]),
        vec![4 << 3, 5],
        sized(5, [sized(1, "p"), double(2, 0.5)].concat()),
        double(6, 230.0),
        double(7, 24.0),
        sized(15, "unknown"),
    ]
    .concat()
}

fn bag(schema: &[u8], payloads: &[Vec<u8>]) -> Vec<u8> {
    one_topic(["protobuf", "M", "protobuf"], schema, payloads)
}

#[test]
fn an_absent_field_is_its_zero_with_a_plan_or_without() {
    let (bytes, single) =
        (bag(&schema(), &[full(), Vec::new()]), ["t.volts", "t.mode", "t.mode$", "t.at.x", "t.at.y"]);
    assert_eq!(rows(&bytes, &single), ["1 12.5 1 RUN 4 5", "2 0 0 IDLE 0 0"]);
    let with_a_list = [&single[..], &["len(t.steps)"]].concat();
    assert_eq!(rows(&bytes, &with_a_list), ["1 12.5 1 RUN 4 5 3", "2 0 0 IDLE 0 0 0"]);
}

#[test]
fn lists_maps_and_oneofs_are_read() {
    let bytes = bag(&schema(), &[full(), Vec::new()]);
    let signals = ["t.steps[0]", "t.steps[2]", "t.gains.p", "t.ac", "t.dc"];
    assert_eq!(rows(&bytes, &signals), ["1 -1 -3 0.5 NaN 24", "2 NaN NaN - NaN NaN"]);
    assert!(only(&bytes, &["*"]).rows[1].contains("t.next.volts=0"));
}

#[test]
fn a_message_that_is_not_of_its_schema_is_unknown() {
    let trace = only(bag(&schema(), &[full(), full()[..12].to_vec(), vec![1 << 3, 5]]), &["t.volts"]);
    assert_eq!(trace.rows, ["1 12.5", "2 NaN", "3 NaN"]);
    assert_warns(&trace, &["not valid protobuf"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_damage_to_a_message_or_its_schema(in_schema: bool, changes in changes()) {
        let (mut schema, mut message) = (schema(), full());
        change(if in_schema { &mut schema } else { &mut message }, &changes);
        let bytes = bag(&schema, &[message]);
        prop_assert_eq!(only(&bytes, &["*"]).rows.len() + only(&bytes, &["t.at.x"]).rows.len(), 2);
    }
}
