//! Bags read in slices.

use mcap::Compression;

use super::*;
use crate::Ties;
use crate::tests::slices::{sliced, whole};

const CHANNELS: [([&str; 4], &[u8]); 4] = [
    (["/t", "cdr", "std_msgs/msg/Float64", "ros2msg"], b"float64 data"),
    (["/f", "cdr", "std_msgs/msg/Float32", "ros2msg"], b"float32 data"),
    (["/j", "json", "", ""], b""),
    (["/unread", "json", "", ""], b""),
];
const SIGNALS: [&str; 5] = ["t.data", "f.data", "j.mode$", "min(j.q)", "j.parts[0].at"];
/// The first three mean the same wherever they are.
const PAYLOADS: [&str; 6] = [
    r#"{"mode": "on", "q": [1, 2]}"#,
    r#"{"mode": null, "q": []}"#,
    r#"{"parts": [{"name": "arm", "at": 1}]}"#,
    r#"{"parts": [{"name": "leg", "at": 2}]}"#,
    "null",
    "{",
];

type Messages = Vec<(usize, u64, Vec<u8>)>;

/// Messages with ties and pauses, each up to `disorder` seconds out of its place.
fn messages(payloads: usize, disorder: u64) -> impl Strategy<Value = Messages> {
    let pause = prop_oneof![8 => 0..3u64, 1 => Just(50)];
    prop::collection::vec((0..CHANNELS.len(), pause, 0..=disorder, 0..payloads), 1..40).prop_map(|steps| {
        let mut now = 10;
        let message = |(index, (channel, pause, behind, payload)): (usize, (usize, u64, u64, usize))| {
            now += pause;
            let payload = match channel {
                0 => float64(index as u64),
                1 => [[0, 1, 0, 0], [0.1, f32::NAN][payload % 2].to_le_bytes()].concat(),
                _ => PAYLOADS[payload].into(),
            };
            (channel, now - behind, payload)
        };
        steps.into_iter().enumerate().map(message).collect()
    })
}

fn layout() -> impl Strategy<Value = WriteOptions> {
    (0..3usize, 60..600u64).prop_map(|(kind, bytes)| match kind {
        0 => WriteOptions::new().use_chunks(false),
        _ => WriteOptions::new().compression((kind == 1).then_some(Compression::Lz4)).chunk_size(Some(bytes)),
    })
}

/// Says whether it was read in slices, and asserts that if so it gave what one reading does.
#[track_caller]
fn is_cut_exactly(path: &std::path::Path, options: &Options, rows: usize) -> bool {
    let (input, request) = (Input::file(path), Request { spare_threads: rows % 3, ..request(&SIGNALS) });
    let Some(mut found) = sliced(&input, options, &request, (rows, 1)) else { return false };
    let mut expected = whole(&input, options, &request).expect("what is read in slices can be read whole");
    for (trace, _) in found.iter_mut().chain(&mut expected) {
        trace.summary.topics.clear();
    }
    assert_eq!(found, expected);
    true
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_cut_gives_the_same_trace_though_chunks_overlap(
        messages in prop_oneof![messages(3, 0), messages(3, 2)],
        layout in layout(),
        rows in 1..20usize,
        ties in prop::sample::select(&[None, Some(Ties::Last)]),
    ) {
        let bag = file(mcap(layout, &CHANNELS, &messages));
        prop_assert!(is_cut_exactly(bag.path(), &options(|options| options.ties = ties), rows));
    }

    #[test]
    fn odd_messages_and_damage_give_the_same_trace_or_no_slices(
        messages in prop_oneof![messages(3, 9), messages(4, 2), messages(5, 0), messages(6, 0)],
        layout in layout(),
        rows in 1..20usize,
        changes in prop::option::of(changes()),
    ) {
        let mut bytes = mcap(layout, &CHANNELS, &messages);
        change(&mut bytes, &changes.unwrap_or_default());
        is_cut_exactly(file(bytes).path(), &Options::default(), rows);
    }
}

#[test]
fn ros_1_bags_and_bags_in_parts_are_cut_too() {
    let part = |seconds| ramp(WriteOptions::new().compression(None).chunk_size(Some(100)), seconds);
    let root = directory(&[
        ("run/run_0.mcap", part(1..10)),
        ("run/run_1.mcap", part(9..20)),
        ("old.bag", ros1::bag("lz4", &[&[2, 1, 4], &[3, 5], &[5, 9]], true)),
    ]);
    for name in ["run", "run/run_1.mcap", "old.bag"] {
        assert!([1, 3, 100].iter().all(|&rows| is_cut_exactly(
            &root.path().join(name),
            &Options::default(),
            rows
        )));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn so_are_those_in_sqlite(
        steps in prop::collection::vec((0..3u64, 0..3u64), 1..1500),
        rows in 20..400usize,
        changes in prop::option::of(changes()),
    ) {
        let seconds = steps.iter().scan(10, |now, (pause, behind)| {
            *now += pause;
            Some(*now - behind)
        });
        let mut bytes = sqlite::db3(seconds);
        change(&mut bytes, changes.as_deref().unwrap_or_default());
        prop_assert!(is_cut_exactly(file(bytes).path(), &Options::default(), rows) || changes.is_some());
    }
}

#[test]
fn what_depends_on_earlier_messages_is_read_from_the_start() {
    let is_cut = |bytes: &[u8], options: &Options| is_cut_exactly(file(bytes).path(), options, 1);
    let (bag, usual) = (ramp(WriteOptions::new(), 1..9), Options::default());
    assert!(is_cut(&bag, &usual));
    assert!(!is_cut(&bag[..bag.len() - 9], &usual));
    assert!(!is_cut(&bag, &options(|options| options.ties = Some(Ties::Each))));
    for time in ["publish_time", "data"] {
        assert!(!is_cut(&bag, &options(|options| options.time = Some(time.into()))));
    }
    // The signal has 64 bits and then 32.
    let channels = [CHANNELS[0], (["/t", "cdr", "std_msgs/msg/Float32", "ros2msg"], b"float32 data")];
    let messages = [(0, 1, float64(1)), (1, 2, vec![0, 1, 0, 0, 0, 0, 0, 0])];
    assert!(!is_cut(&mcap(WriteOptions::new(), &channels, &messages), &usual));
}
