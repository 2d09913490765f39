//! MCAP files, ROS 2 bags and ROS 1 bags, and what their tests share.

mod cdr;
mod chunks;
mod parts;
mod protobuf;
mod ros1;
mod slices;
mod sqlite;

use std::collections::BTreeMap;
use std::io::Cursor;

use mcap::{WriteOptions, records::MessageHeader};
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::TempDir;

use super::*;

const SECOND: u64 = 1_000_000_000;

/// An MCAP file. Each channel is a topic, an encoding, a type and its language, with the definition.
/// Each message is a channel's place among them, its seconds and its payload, and was published at
/// twice that time.
fn mcap(
    options: WriteOptions,
    channels: &[([&str; 4], &[u8])],
    messages: &[(usize, u64, Vec<u8>)],
) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = options.create(&mut bytes).unwrap();
    let mut ids = Vec::new();
    for ([topic, encoding, name, language], text) in channels {
        let schema = if name.is_empty() { 0 } else { writer.add_schema(name, language, text).unwrap() };
        ids.push(writer.add_channel(schema, topic, encoding, &BTreeMap::new()).unwrap());
    }
    for (channel, seconds, payload) in messages {
        let (channel_id, log_time) = (ids[*channel], seconds * SECOND);
        let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time: 2 * log_time };
        writer.write_to_known_channel(&header, payload).unwrap();
    }
    writer.finish().unwrap();
    drop(writer);
    bytes.into_inner()
}

/// An MCAP file of the topic `/t`, with a message each second from 1.
fn one_topic([encoding, name, language]: [&str; 3], text: &[u8], payloads: &[Vec<u8>]) -> Vec<u8> {
    let messages = Vec::from_iter(payloads.iter().zip(1..).map(|(payload, time)| (0, time, payload.clone())));
    mcap(WriteOptions::new().compression(None), &[(["/t", encoding, name, language], text)], &messages)
}

/// A `std_msgs/Float64` in CDR.
fn float64(number: u64) -> Vec<u8> {
    [&[0, 1, 0, 0][..], &(number as f64).to_le_bytes()].concat()
}

/// An MCAP file in which `t.data` is the time, at these seconds.
fn ramp(options: WriteOptions, seconds: impl Iterator<Item = u64>) -> Vec<u8> {
    let messages = Vec::from_iter(seconds.map(|time| (0, time, float64(time))));
    mcap(options, &[(["/t", "cdr", "std_msgs/msg/Float64", "ros2msg"], b"float64 data")], &messages)
}

/// The rows of such a signal.
fn ramp_rows(seconds: impl Iterator<Item = u64>) -> Vec<String> {
    seconds.map(|time| format!("{time} {time}")).collect()
}

fn directory(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    root
}

#[track_caller]
fn only(bytes: impl AsRef<[u8]>, signals: &[&str]) -> Trace {
    let [trace] = read_bytes(bytes, &Options::default(), signals).unwrap().try_into().unwrap();
    trace
}

#[track_caller]
fn assert_warns(trace: &Trace, words: &[&str]) {
    let warnings = trace.summary.warnings.concat();
    assert!(words.iter().all(|word| warnings.contains(word)), "{warnings:?} lacks one of {words:?}");
}

/// Asserts that each start of `bytes` gives a
/// start of the whole file's rows and a warning, once it has any, and that `most` of them come in the end.
#[track_caller]
fn assert_read_when_cut(bytes: &[u8], step: usize, most: usize) {
    let (whole, mut longest) = (rows(bytes, &["t.data"]), 0);
    for length in (1..bytes.len()).step_by(step) {
        match read_bytes(&bytes[..length], &Options::default(), &["t.data"]).as_deref() {
            Ok([trace]) => {
                assert!(whole.starts_with(&trace.rows) && trace.rows.len() >= longest, "{length}: {trace:?}");
                assert_warns(trace, &["cut short"]);
                longest = trace.rows.len();
            }
            other => assert!(longest == 0, "{length}: {other:?}"),
        }
    }
    assert!(longest >= most, "only {longest} rows");
}

fn changes() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec(any::<(Index, u8)>(), 1..4)
}

fn change(bytes: &mut [u8], changes: &[(Index, u8)]) {
    changes.iter().for_each(|(place, byte)| *place.get_mut(bytes) = *byte);
}

/// The trace of a damaged file, unless that gives an error or a warning.
fn unremarked(bytes: &[u8]) -> Option<Trace> {
    assert!(arbitrary::is_sound(bytes, &Options::default(), &["*"]));
    read_bytes(bytes, &Options::default(), &["t.data"])
        .ok()?
        .pop()
        .filter(|trace| trace.summary.warnings.is_empty())
}
