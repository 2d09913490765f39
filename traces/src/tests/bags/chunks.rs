//! The layouts of an MCAP file.

use mcap::Compression;

use super::*;

fn layouts(chunk_bytes: u64) -> [WriteOptions; 4] {
    let chunked = |compression| WriteOptions::new().compression(compression).chunk_size(Some(chunk_bytes));
    let [zstd, lz4] = [Compression::Zstd, Compression::Lz4].map(Some).map(chunked);
    [chunked(None), zstd, lz4, WriteOptions::new().use_chunks(false)]
}

#[test]
fn messages_come_in_order_of_log_time_whatever_the_layout() {
    // Every instant comes twice, the second time far from the first.
    let seconds = (0..3_000).map(|index| if index < 1_500 { index } else { index * 7 % 1_500 });
    let payload = |index| format!(r#"{{"flow": {index}, "padding": "{:200}"}}"#, "").into_bytes();
    let messages = Vec::from_iter(seconds.enumerate().map(|(index, time)| (0, time, payload(index))));
    let latest: BTreeMap<_, _> =
        messages.iter().enumerate().map(|(index, message)| (message.1, index)).collect();
    let expected = Vec::from_iter(latest.iter().map(|(seconds, index)| format!("{seconds} {index}")));
    for layout in layouts(20_000) {
        assert!(
            rows(mcap(layout, &[(["/pump", "json", "", ""], b"")], &messages), &["pump.flow"]) == expected
        );
    }
    assert_eq!(rows(ramp(WriteOptions::new(), [3, 1, 2].into_iter()), &["t.data"]), ramp_rows(1..4));
}

#[test]
fn the_publish_time_can_be_the_clock() {
    let bytes = ramp(WriteOptions::new(), 1..3);
    let by =
        |time: &str| rows_with(&bytes, &options(|options| options.time = Some(time.into())), &["t.data"]);
    assert_eq!(by("publish_time"), ["2 1", "4 2"]);
    assert_eq!(by("log_time"), ["1 1", "2 2"]);
}

#[test]
fn an_unused_topic_only_moves_the_clock_and_its_chunks_are_not_read() {
    let channels: [(_, &[u8]); 2] = [
        (["/t", "cdr", "std_msgs/msg/Float64", ""], b""),
        (["/camera", "flatbuffer", "Image", "flatbuffer"], b"?"),
    ];
    let messages = [(0, 2, float64(2)), (1, 1, vec![9; 500]), (1, 3, vec![9; 500]), (1, 4, vec![7; 500])];
    let mut bytes = mcap(layouts(100)[0].clone(), &channels, &messages);
    let pixel = bytes.windows(100).position(|run| run == [7; 100]).unwrap();
    bytes[pixel] = 0;
    let trace = only(&bytes, &["t.data"]);
    assert_eq!(trace.rows, ["1 -", "2 2", "4 -"]);
    assert!(trace.summary.warnings.is_empty(), "{trace:?}");
    refuses(&bytes, &["camera.width"], &["at byte", "checksum"]);
    assert_warns(
        &only(mcap(WriteOptions::new(), &channels, &messages), &["camera.width"]),
        &["`flatbuffer`"],
    );
}

#[test]
fn a_file_cut_short_is_read_as_far_as_it_goes() {
    for layout in layouts(300) {
        assert_read_when_cut(&ramp(layout, 1..30), 13, 29);
    }
}

#[test]
fn zeros_that_a_crash_left_are_no_values() {
    let mut bytes = ramp(layouts(1 << 20)[0].clone(), 1..30);
    let value = bytes.windows(12).position(|payload| payload == float64(20)).unwrap();
    bytes.truncate(value + 6);
    bytes.resize(value + 4096, 0);
    let trace = only(bytes, &["t.data"]);
    assert_eq!(trace.rows, ramp_rows(1..20));
    assert_warns(&trace, &["cut short"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damage_never_changes_a_trace_in_silence(layout in 0..4usize, has_summary: bool, changes in changes()) {
        let mut bytes = ramp(layouts(150)[layout].clone().emit_summary_records(has_summary), 1..9);
        change(&mut bytes, &changes);
        if let Some(trace) = unremarked(&bytes) {
            prop_assert_eq!(trace.rows, ramp_rows(1..9));
        }
    }
}
