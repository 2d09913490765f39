//! MCAP files.

use std::collections::BTreeMap;
use std::io::Cursor;

use mcap::{Compression, WriteOptions, records::MessageHeader};
use proptest::prelude::*;

use super::*;
use crate::Entity;

const ODOMETRY: &str = "\
# Where the robot is.
uint8 DOCKED = 1
Header header
bool moving true
geometry_msgs/Pose pose
uint8[] image
int16[2] ticks [0, 0]
Empty nothing
float32[<=4] ranges
================
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string<=16 frame_id \"a=b\"
================
MSG: geometry_msgs/Pose
Quaternion orientation
================
MSG: geometry_msgs/Quaternion
float64 z
float64 w 1
================
MSG: nav_msgs/Empty
";

fn odometry(is_big_endian: bool) -> Vec<u8> {
    let mut body = Vec::new();
    let mut put = |little_endian: &[u8]| {
        body.resize(body.len().next_multiple_of(little_endian.len()), 0);
        let start = body.len();
        body.extend(little_endian);
        if is_big_endian {
            body[start..].reverse();
        }
    };
    [7u32, 8, 4].iter().for_each(|word| put(&word.to_le_bytes()));
    b"map\0\x01".chunks(1).for_each(&mut put);
    [0.6f64, 0.8].iter().for_each(|number| put(&number.to_le_bytes()));
    put(&3u32.to_le_bytes());
    [9; 3].chunks(1).for_each(&mut put);
    [5i16, -2].iter().for_each(|number| put(&number.to_le_bytes()));
    put(&[0]);
    put(&1u32.to_le_bytes());
    put(&2.5f32.to_le_bytes());
    [&[0, u8::from(!is_big_endian), 0, 0], &body[..]].concat()
}

/// A bag of `/odom` in CDR, `/pump` in JSON and `/map` in Protobuf, from seconds, topics and payloads.
fn bag(options: WriteOptions, messages: &[(u64, &str, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = options.create(&mut bytes).unwrap();
    let schema = writer.add_schema("nav_msgs/msg/Odometry", "ros2msg", ODOMETRY.as_bytes()).unwrap();
    let channels = [("/odom", schema, "cdr"), ("/pump", 0, "json"), ("/map", 0, "protobuf")].map(
        |(topic, schema, encoding)| {
            (topic, writer.add_channel(schema, topic, encoding, &BTreeMap::new()).unwrap())
        },
    );
    for (seconds, topic, payload) in messages {
        let channel_id = channels.iter().find(|channel| channel.0 == *topic).unwrap().1;
        let header =
            MessageHeader { channel_id, sequence: 0, log_time: seconds * 1_000_000_000, publish_time: 0 };
        writer.write_to_known_channel(&header, payload).unwrap();
    }
    writer.finish().unwrap();
    drop(writer);
    bytes.into_inner()
}

#[test]
fn cdr_gives_every_field_in_either_byte_order() {
    let file = file(bag(WriteOptions::new(), &[(1, "/odom", odometry(false)), (2, "/odom", odometry(true))]));
    let mut request =
        request(&["r.header.frame_id$", "r.moving?", "r.pose.orientation.w", "r.ticks[1]", "r.ranges[0]"]);
    request.entities.push(Entity { name: "r".into(), topic: Some("/odom".into()), ..Entity::default() });
    let traces = read(&Input::file(file.path()), &Options::default(), &request).unwrap();
    assert_eq!(traces[0].rows, ["1 map 1 0.8 -2 2.5", "2 map 1 0.8 -2 2.5"]);
}

#[test]
fn a_message_that_cannot_be_read_is_unknown_with_a_warning() {
    let messages =
        [(1, "/odom", odometry(false)), (2, "/odom", odometry(false)[..30].to_vec()), (3, "/map", vec![8])];
    let bytes = bag(WriteOptions::new(), &messages);
    let [trace] = read_bytes(&bytes, &Options::default(), &["odom.moving?"]).unwrap().try_into().unwrap();
    assert_eq!(trace.rows, ["1 1", "2 NaN", "3 -"]);
    assert!(trace.summary.warnings.concat().contains("shorter than its definition"), "{trace:?}");
    let traces = read_bytes(&bytes, &Options::default(), &["map.width"]).unwrap();
    assert!(traces[0].summary.warnings.concat().contains("`protobuf`"), "{traces:?}");
}

fn flows(seconds: impl Iterator<Item = u64>) -> Vec<(u64, &'static str, Vec<u8>)> {
    let payload = |index| format!(r#"{{"flow": {index}, "padding": "{:200}"}}"#, "").into_bytes();
    seconds.enumerate().map(|(index, seconds)| (seconds, "/pump", payload(index))).collect()
}

#[test]
fn messages_come_in_order_of_log_time_whatever_the_layout() {
    // Every instant comes twice, the second time far from the first.
    let messages = flows((0..3_000).map(|index| if index < 1_500 { index } else { index * 7 % 1_500 }));
    let latest: BTreeMap<_, _> =
        messages.iter().enumerate().map(|(index, message)| (message.0, index)).collect();
    let expected = Vec::from_iter(latest.iter().map(|(seconds, index)| format!("{seconds} {index}")));
    let chunked = |compression| WriteOptions::new().compression(compression).chunk_size(Some(20_000));
    for layout in [
        chunked(None),
        chunked(Some(Compression::Zstd)),
        chunked(Some(Compression::Lz4)),
        WriteOptions::new().use_chunks(false),
    ] {
        assert!(rows(bag(layout, &messages), &["pump.flow"]) == expected);
    }
}

#[test]
fn a_bag_cut_short_is_read_as_far_as_it_goes() {
    let bytes = bag(WriteOptions::new().compression(None).chunk_size(Some(1_000)), &flows(0..100));
    let [trace] = read_bytes(&bytes[..bytes.len() / 2], &Options::default(), &["pump.flow"])
        .unwrap()
        .try_into()
        .unwrap();
    assert!(
        trace.rows.len() > 40 && trace.rows[40] == "40 40" && trace.summary.warnings[0].contains("cut short"),
        "{trace:?}"
    );
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn any_damage(use_chunks: bool, changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let layout = WriteOptions::new().compression(None).use_chunks(use_chunks).emit_summary_records(false);
        let mut bytes = bag(layout, &[(1, "/odom", odometry(false)), (2, "/odom", odometry(true))]);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        prop_assert!(arbitrary::is_sound(&bytes, &Options::default(), &["*"]));
    }
}
