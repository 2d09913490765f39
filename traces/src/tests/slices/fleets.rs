//! A fleet's recording.

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::messages::{Entry, Message, Receipt, Timing, What};
use crate::recording::Recorder;
use crate::{Encoding, Entity, Ties};

const MINUTE: i64 = 60_000_000_000;
const TOPICS: [&str; 9] =
    ["r/a/pose", "r/b/pose", "r/c/pose", "r/d/pose", "r/a/cell", "r/e/cell", "gate", "gate", "unread"];
const PAYLOADS: [&str; 8] = [
    r#"{"x": 1, "mode": "on"}"#,
    r#"{"x": 2, "q": [3, 4]}"#,
    r#"{"x": null, "q": []}"#,
    r#"{"mode": "off", "parts": [{"name": "arm", "at": 1}]}"#,
    r#"{"x": "far", "parts": [{"name": "leg", "at": 2}]}"#,
    r#"{"x": 3}"#,
    "5",
    "{",
];
/// `{"x": 1.5}` in CBOR, with 32 bits and with 64.
const CELLS: [&[u8]; 2] = [b"\xa1\x61x\xfa\x3f\xc0\0\0", b"\xa1\x61x\xfb\x3f\xf8\0\0\0\0\0\0"];

fn fleet() -> Request {
    let entity = |name: &str, topic: &str| Entity {
        name: name.into(),
        topic: Some(topic.into()),
        ..Entity::default()
    };
    let mut request = request(&["r.x", "r.mode$", "min(r.q)", "r.parts[0].at", "cell.x", "gate.x"]);
    request.entities = vec![
        entity("r", "r.{id}.pose"),
        Entity { payload: Encoding::Cbor, ..entity("cell", "r.{id}.cell") },
        Entity { broker: Some("lab".into()), ..entity("gate", "gate") },
    ];
    request
}

fn record(timing: &Timing, entries: &[Entry<'_>]) -> TempDir {
    let directory = TempDir::new().unwrap();
    let mut recorder = Recorder::create(directory.path(), timing).unwrap();
    for entry in entries {
        recorder.append(entry, &Receipt::default());
        recorder.commit().unwrap();
    }
    recorder.finish().unwrap();
    directory
}

fn entries() -> impl Strategy<Value = Vec<Entry<'static>>> {
    let pause = prop_oneof![4 => 0..3i64, 4 => Just(1_000), 1 => Just(5 * MINUTE)];
    let step = (pause, 0..24usize, 0..PAYLOADS.len(), prop::sample::select(&["lab", "lab", "yard"]));
    prop::collection::vec(step, 1..40).prop_map(|steps| {
        let mut arrival = 0;
        let entry = |(pause, kind, payload, broker): (i64, usize, usize, _)| {
            arrival += pause;
            let what = match (kind, TOPICS[kind % TOPICS.len()]) {
                (0, _) => What::Outage { cause: "gone", heard: arrival - payload as i64 },
                (1, _) => What::Restored,
                (2, _) => What::Garbled(b"?"),
                (3, _) => What::Stop,
                (_, topic) if topic.ends_with("cell") => {
                    What::Message(Message::new(topic, CELLS[payload % 2]))
                }
                (_, topic) => What::Message(Message::new(topic, PAYLOADS[payload].as_bytes())),
            };
            Entry { arrival, broker, what }
        };
        steps.into_iter().map(entry).collect()
    })
}

fn says(arrival: i64, topic: &str) -> Entry<'_> {
    Entry { arrival, broker: "lab", what: What::Message(Message::new(topic, PAYLOADS[0].as_bytes())) }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_cut_and_every_division_of_the_keys_gives_the_same_traces(
        entries in entries(),
        cut in (1..12usize, 1..4usize),
        ties in prop::sample::select(&[None, Some(Ties::Last), Some(Ties::Each)]),
    ) {
        let directory = record(&Timing::Arrival, &entries);
        let (input, options) = (Input::file(directory.path()), options(|options| options.ties = ties));
        let expected = whole(&input, &options, &fleet()).unwrap();
        prop_assert_eq!(sliced(&input, &options, &fleet(), cut), Some(expected));
    }
}

#[test]
fn what_ties_the_keys_together_is_read_from_the_start() {
    let is_cut = |timing: &Timing, topic| {
        let directory = record(timing, &[says(1, "r/a/pose"), says(2, topic)]);
        sliced(&Input::file(directory.path()), &Options::default(), &fleet(), (1, 2)).is_some()
    };
    let stamped =
        Timing::Payload { field: "x".into(), unit: None, lateness: 0, max_jump: None, is_shared: false };
    assert!(is_cut(&Timing::Arrival, "r/b/pose"));
    assert!(!is_cut(&Timing::Arrival, "r/b/c/pose"));
    assert!(!is_cut(&stamped, "r/b/pose"));
}

#[test]
fn a_part_is_held_to_its_checksum_however_it_is_cut() {
    let directory =
        record(&Timing::Arrival, &Vec::from_iter((0..9).map(|arrival| says(arrival, "r/a/pose"))));
    let (input, part) = (Input::file(directory.path()), directory.path().join("part-000000.parquet"));
    assert!(sliced(&input, &Options::default(), &fleet(), (2, 2)).is_some());
    let mut bytes = std::fs::read(&part).unwrap();
    let digit = bytes.windows(15).position(|key| key == b"tracegate.crc32").unwrap() + 17;
    bytes[digit] = if bytes[digit] == b'0' { b'1' } else { b'0' };
    std::fs::write(part, bytes).unwrap();
    for rows in [2, 100] {
        assert_eq!(sliced(&input, &Options::default(), &fleet(), (rows, 2)), None);
    }
}
