//! ROS messages and their definitions.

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

fn ros2(name: &str, text: &str, payloads: &[Vec<u8>]) -> Vec<u8> {
    one_topic(["cdr", name, "ros2msg"], text.as_bytes(), payloads)
}

/// A little-endian message of these values, each aligned to its size.
fn cdr(values: &[&[u8]]) -> Vec<u8> {
    let mut body = Vec::new();
    for value in values {
        body.resize(body.len().next_multiple_of(value.len()), 0);
        body.extend(*value);
    }
    [&[0, 1, 0, 0], &body[..]].concat()
}

fn hex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn cdr_gives_every_field_in_either_byte_order_with_a_plan_or_without() {
    let file = file(ros2("nav_msgs/msg/Odometry", ODOMETRY, &[odometry(false), odometry(true)]));
    for strict in [false, true] {
        let mut request = request(&[
            "r.header.frame_id$",
            "r.moving?",
            "r.pose.orientation.w",
            "r.ticks[1]",
            "r.ranges[0]",
        ]);
        request.entities.push(Entity {
            name: "r".into(),
            topic: Some("/t".into()),
            strict,
            ..Entity::default()
        });
        let traces = read(&Input::file(file.path()), &Options::default(), &request).unwrap();
        assert_eq!(traces[0].rows, ["1 map 1 0.8 -2 2.5", "2 map 1 0.8 -2 2.5"]);
    }
}

#[test]
fn a_message_that_does_not_fit_is_unknown_even_if_the_wanted_field_comes_first() {
    let (short, long) = (odometry(false)[..30].to_vec(), [odometry(false), vec![0; 8]].concat());
    let bytes = ros2("nav_msgs/msg/Odometry", ODOMETRY, &[odometry(false), short, long]);
    let trace = only(&bytes, &["t.moving?"]);
    assert_eq!(trace.rows, ["1 1", "2 NaN", "3 NaN"]);
    assert_warns(&trace, &["shorter than its definition"]);
}

#[test]
fn lists_are_picked_from_by_meaning() {
    let word = |count: u32| count.to_le_bytes();
    let joints = |names: [&[u8]; 2]| {
        let (stamp, [first, second]) = (word(0), names);
        let values = [1.5f64, -2.0].map(f64::to_le_bytes);
        cdr(&[
            &stamp,
            &stamp,
            &word(0),
            &word(2),
            &word(2),
            first,
            &word(2),
            second,
            &word(2),
            &values[0],
            &values[1],
            &word(0),
            &word(0),
        ])
    };
    let bytes = ros2("sensor_msgs/msg/JointState", "", &[joints([b"a\0", b"b\0"]), joints([b"b\0", b"a\0"])]);
    let signals = [r#"t.position["b"]"#, "min(t.position[*])", "len(t.effort)", "t.position[2]"];
    assert_eq!(rows(bytes, &signals), ["1 -2 -2 0 NaN", "2 1.5 -2 0 NaN"]);
}

const XCDR2: &str = "uint8 mode\nfloat64 speed\nstring[] names\nP[] points\nint16[2] pair\nP last\n===\nMSG: a/P\nuint8 id\nfloat64 x";

/// As Cyclone DDS writes one message: final and appendable, in each byte order.
fn xcdr2() -> [Vec<u8>; 4] {
    [
        "0007000003000000000000000000f83f1300000002000000020000006100000003000000626300001c0000000200000001000000\
        000000000000d03f0200000000000000000010c00500feff090000000000000000002040",
        "00060000030000003ff80000000000000000001300000002000000026100000000000003626300000000001c0000000201000000\
        3fd000000000000002000000c0100000000000000005fffe090000004020000000000000",
        "000900006000000003000000000000000000f83f13000000020000000200000061000000030000006263000024000000020000000c\
        00000001000000000000000000d03f0c0000000200000000000000000010c00500feff0c000000090000000000000000002040",
        "0008000000000060030000003ff800000000000000000013000000020000000261000000000000036263000000000024000000020\
        000000c010000003fd00000000000000000000c02000000c0100000000000000005fffe0000000c090000004020000000000000",
    ]
    .map(hex)
}

#[test]
fn xcdr2_is_read_plain_or_delimited_and_refused_if_mutable() {
    let bytes = ros2("a/msg/M", XCDR2, &xcdr2());
    let all = rows(&bytes, &["t.speed", "t.names[1]$", "t.points[1].x", "t.pair[1]", "t.last.x"]);
    assert_eq!(all, [1, 2, 3, 4].map(|time| format!("{time} 1.5 bc -4 -2 8")));
    assert_eq!(rows(&bytes, &["t.last.x"]), ["1 8", "2 8", "3 8", "4 8"]);
    let trace = only(ros2("a/msg/M", "uint8 mode", &[hex("000b0000080000000000000003000000")]), &["t.mode"]);
    assert_eq!(trace.rows, ["1 NaN"]);
    assert_warns(&trace, &["mutable"]);
}

#[test]
fn a_wstring_is_read_as_each_middleware_writes_it() {
    let units: Vec<_> = "né🙂xy".encode_utf16().collect();
    let message = |count: u32, width: usize| {
        let (count, bytes) =
            (count.to_le_bytes(), Vec::from_iter(units.iter().map(|&unit| u32::from(unit).to_le_bytes())));
        let (text, last) = (bytes.iter().map(|unit| &unit[..width]), 2.5f64.to_le_bytes());
        cdr(&Vec::from_iter([&count[..]].into_iter().chain(text).chain([&last[..]])))
    };
    let bytes =
        ros2("a/msg/W", "wstring<=9 note\nfloat64 x", &[message(6, 4), message(6, 2), message(12, 2)]);
    assert_eq!(rows(bytes, &["t.note$", "t.x"]), [1, 2, 3].map(|time| format!("{time} né🙂xy 2.5")));
}

const IDL: &str = r#"
================
IDL: a/msg/Arm
#include "b/msg/Tool.idl"
module a { module msg {
  typedef double double__2[2];
  module Arm_Constants { const uint8 IDLE = 0; const string NAME = "a;}"; };
  enum Mode { OFF, ON };
  const long COUNT = 2;
  @verbatim (language="comment", text="An \"arm\" (" "\n" "with a tool.")
  struct Arm {
    @default (value=1) boolean ready; // a comment
    double__2 angles;
    /* another; */ unsigned long long ticks;
    sequence<b::msg::Tool, 3> tools;
    Mode mode;
    short a, b[COUNT];
  };
  union Unused switch (long) { case 1: long x; };
}; };
================
IDL: b/msg/Tool
module b { module msg { struct Tool { string<8> name; }; }; };
"#;

fn arm() -> Vec<u8> {
    let (one, angle, short) = (1u32.to_le_bytes(), 0.5f64.to_le_bytes(), (-3i16).to_le_bytes());
    cdr(&[
        &[1],
        &[0; 8],
        &angle,
        &7u64.to_le_bytes(),
        &one,
        &2u32.to_le_bytes(),
        b"x\0",
        &one,
        &[0; 2],
        &[0; 2],
        &short,
    ])
}

#[test]
fn idl_is_read_with_its_files_in_any_order() {
    let bytes = one_topic(["cdr", "a/msg/Arm", "ros2idl"], IDL.as_bytes(), &[arm()]);
    let signals = ["t.ready?", "t.angles[1]", "t.ticks", "t.tools[0].name$", "t.mode", "t.b[1]"];
    assert_eq!(rows(bytes, &signals), ["1 1 0.5 7 x 1 -3"]);
}

#[test]
fn a_service_event_is_read_from_the_definition_of_its_service() {
    let (zero, one, half) = ([0; 4], 1u32.to_le_bytes(), [0; 4]);
    let info: [&[u8]; 8] = [&[2], &zero, &zero, &half, &half, &half, &half, &9i64.to_le_bytes()];
    let event = cdr(&[&info[..], &[&zero[..], &one, &5i64.to_le_bytes()]].concat());
    let service = "int64 a\nint64 b\n---\nint64 sum\n";
    for text in [service.to_owned(), format!("=====\nSRV: my_pkg/srv/Add\n{service}")] {
        let bytes = ros2("my_pkg/srv/Add_Event", &text, std::slice::from_ref(&event));
        let signals = ["t.info.sequence_number", "len(t.request)", "t.response[0].sum"];
        assert_eq!(rows(bytes, &signals), ["1 9 0 5"]);
    }
}

#[test]
fn a_type_that_the_bag_lacks_comes_from_the_message_path() {
    let values = [1.0f64, 2.0, 3.0].map(f64::to_le_bytes);
    let message = cdr(&[&values[0], &values[1], &values[2], &4.5f32.to_le_bytes()]);
    let longer = [&message[..], &[0; 4]].concat();
    let bytes = one_topic(["cdr", "my_msgs/msg/Goal", ""], b"", &[message, longer]);
    assert_warns(&only(&bytes, &["t.speed"]), &["`my_msgs/Goal`", "--msg-path"]);
    let text = "\u{feff}# Where to\r\ngeometry_msgs/Point at\r\nfloat32\tspeed 1.0\r\n";
    let manifest = ("checkout/package.xml", "<package><name>my_msgs</name></package>");
    for files in [
        &[("src/my_msgs/msg/Goal.msg", text), ("src/else/msg/Goal.msg", "bool other")][..],
        &[("checkout/msg/Goal.msg", text), manifest],
        &[("Goal.msg", text), ("Point.msg", "bool other")],
    ] {
        let root = directory(files);
        let options = options(|options| options.msg_path.push(root.path().into()));
        assert_eq!(rows_with(&bytes, &options, &["t.at.z", "t.speed"]), ["1 3 4.5", "2 NaN NaN"]);
    }
    let nowhere = options(|options| options.msg_path.push("nowhere".into()));
    assert_refused(read_bytes(&bytes, &nowhere, &["t.speed"]), &["--msg-path `nowhere`"]);
}

#[test]
fn a_built_in_definition_replaces_one_that_the_messages_do_not_fit() {
    let vector = [1.0f64, 2.0, 3.0].map(f64::to_le_bytes);
    let trace = only(
        ros2("geometry_msgs/msg/Point", "float64 z", &[cdr(&[&vector[0], &vector[1], &vector[2]])]),
        &["t.z"],
    );
    assert_eq!(trace.rows, ["1 3"]);
    assert_warns(&trace, &["`/t` do not fit"]);
    assert_eq!(rows(ros2("std_msgs/msg/Float64", "float64 own", &[float64(4)]), &["t.own"]), ["1 4"]);
}

#[test]
fn definitions_that_never_end_are_refused_quickly() {
    let doubling =
        String::from_iter((0..50).map(|level| format!("T{0} a\nT{0} b\n===\nMSG: a/T{0}\n", level + 1)));
    for (text, words) in
        [("M again", "nested"), (&doubling, "empty structures"), ("E[4000000000] a\n===\nMSG: a/E", "empty")]
    {
        let bytes = one_topic(["ros1", "a/M", "ros1msg"], text.as_bytes(), &[vec![0]]);
        assert_warns(&only(bytes, &["t.x"]), &[words]);
    }
}

#[test]
fn reading_every_field_leaves_out_images() {
    let image = [cdr(&[&[0; 8], &[0; 4], &[0; 4], &20_000u32.to_le_bytes()]), vec![7; 20_000]].concat();
    let bytes = ros2("sensor_msgs/msg/CompressedImage", "", &[image]);
    let trace = only(&bytes, &["*"]);
    assert!(trace.rows[0].contains("t.header.stamp.sec=0") && !trace.rows[0].contains("data"), "{trace:?}");
    assert_warns(&trace, &["left out of `/t`"]);
    assert_eq!(rows(&bytes, &["t.data[19999]"]), ["1 7"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_damage_to_a_message_or_its_definition(case in 0..3usize, in_text: bool, changes in changes()) {
        let (kind, text, mut message) = [
            (["cdr", "nav_msgs/msg/Odometry", "ros2msg"], ODOMETRY, odometry(true)),
            (["cdr", "a/msg/Arm", "ros2idl"], IDL, arm()),
            (["cdr", "a/msg/M", "ros2msg"], XCDR2, xcdr2()[2].clone()),
        ][case].clone();
        let mut text = text.as_bytes().to_vec();
        change(if in_text { &mut text } else { &mut message }, &changes);
        let bytes = one_topic(kind, &text, &[message]);
        prop_assert_eq!(only(&bytes, &["*"]).rows.len(), 1);
        prop_assert_eq!(only(&bytes, &["t.ticks", "t.last.x", "t.ranges[0]"]).rows.len(), 1);
    }
}
