//! What ULog's names and types mean.

use super::writers::{Ulog, padded};
use super::{assert_refused, options, read, read_as, read_with, refuses, request};
use crate::{Entity, Options, TimeUnit};

/// Two messages with nested types, lists, text and padding, which the second leaves out.
pub(super) fn motors() -> Ulog {
    let status =
        "esc_status:uint64_t timestamp;esc[2] esc;char[6] name;bool armed;int64_t id;uint8_t[3] _padding0;";
    let mut log = Ulog::new(1.0, &[status, "esc:float rpm;uint8_t address;uint8_t[3] _padding0;"]);
    let esc = |rpm: f32, address: u8| [&rpm.to_le_bytes()[..], &[address, 9, 9, 9]].concat();
    let id = 9_007_199_254_740_993_i64.to_le_bytes();
    log.subscribe(7, "esc_status", 0);
    log.data(7, 1.0, &[&esc(1.5, 3), &esc(2.5, 4), &padded("quad", 6), &[1], &id, &[0; 3]]);
    log.data(7, 2.0, &[&esc(4.0, 4), &esc(-1.0, 5), b"hexcop", &[0], &id]);
    log
}

#[test]
fn nested_types_lists_and_text_are_signals() {
    let trace =
        read(&motors(), &["esc_status.esc[1].rpm", "esc_status.name$", "esc_status.armed", "esc_status.id$"]);
    assert_eq!(trace.rows, ["1 2.5 quad 1 9007199254740993", "2 -1 hexcop 0 9007199254740993"]);
    assert_eq!((trace.narrow, trace.summary.warnings), (vec![0], vec![]));
}

#[test]
fn a_topic_read_whole_has_no_padding_and_no_stamp() {
    let first = "1 esc_status.esc[0].rpm=1.5 esc_status.esc[0].address=3 esc_status.esc[1].rpm=2.5 \
        esc_status.esc[1].address=4 esc_status.name=quad esc_status.armed=true esc_status.id=9007199254740992";
    for prefixes in [&["*"][..], &["esc_status*"], &["esc_status*", "*"]] {
        let trace = read(&motors(), prefixes);
        assert_eq!((&*trace.rows[0], trace.summary.replaced), (first, 0));
    }
}

#[test]
fn lists_are_reduced_and_picked_from() {
    let signals = ["max(esc_status.esc[*].rpm)", "len(esc_status.esc)", "esc_status.esc[address == 3].rpm"];
    let trace = read(&motors(), &signals);
    assert_eq!((trace.rows, trace.narrow), (vec!["1 2.5 2 1.5".into(), "2 4 2 -".into()], vec![0, 2]));
    read(&motors(), &["esc_status.esc[address == 8].rpm"]).assert_warns(&["no message has such an element"]);
}

#[test]
fn a_wrong_name_gets_the_nearest() {
    for (name, words) in [
        ("esc_statsu.armed", "did you mean `esc_status`?"),
        ("esc_status.armd", "did you mean `armed`?"),
        ("esc_status.esc[2].rpm", "did you mean `esc[0].rpm`?"),
        ("esc_status.esc", "no single value"),
        ("max(esc_status.armed[*])", "no list"),
        ("esc_status.name", "text where a number is needed"),
    ] {
        read(&motors(), &[name]).assert_warns(&[name, words]);
    }
}

#[test]
fn instances_are_numbered_and_a_topic_keeps_its_own_name() {
    let mut log = Ulog::simple(1.0);
    log.put(b'F', &[b"a_2:uint64_t timestamp;double x;"]);
    log.subscribe(2, "a", 1).subscribe(3, "a", 2).subscribe(4, "a_2", 0);
    for number in [0, 2, 3, 4] {
        log.data(number, 1.0, &[&f64::from(number).to_le_bytes()]);
    }
    assert_eq!(read(&log, &["a.x", "a_0.x", "a_1.x", "a[2].x", "a_2.x"]).rows, ["1 0 0 2 3 4"]);
    assert_eq!(read(&log, &["*"]).rows, ["1 a.x=0 a_1.x=2 a[2].x=3 a_2.x=4"]);
    assert_eq!(read(&log, &["a*"]).rows, ["1 a.x=0"]);
}

#[test]
fn parameters_and_printed_lines_are_signals() {
    let mut log = Ulog::simple(1.0);
    log.parameter("float V_MAX", 2.5f32.to_le_bytes()).parameter("int32_t MODE", (-3i32).to_le_bytes());
    log.a(1.0, 0.0).a(2.0, 0.0).parameter("float V_MAX", 4f32.to_le_bytes()).print(2.5, b'3', "Failsafe");
    log.put(b'C', &[b"6\x01\x00", &3_000_000u64.to_le_bytes(), b"Landed"]);
    let trace = read(
        &log,
        &["parameters.V_MAX", "parameters.MODE", "logged_messages.level", "logged_messages.text$"],
    );
    assert_eq!(trace.rows, ["1 2.5 -3 - -", "2 4 - - -", "2.5 - - 3 Failsafe", "3 - - 6 Landed"]);
}

#[test]
fn an_entity_reads_its_topic() {
    let entity = |topic: &str, strict| Entity {
        name: "drone".into(),
        topic: Some(topic.into()),
        attributes: vec!["armed".into()],
        strict,
        ..Entity::default()
    };
    let with = |entity, signals: &[&str]| {
        let mut request = request(signals);
        request.entities.push(entity);
        read_with(&motors(), &Options::default(), &request)
    };
    for prefix in ["drone*", "*"] {
        let rows = with(entity("esc_status_0", false), &["drone.armed", prefix]).unwrap().rows;
        assert_eq!(rows, ["1 1 drone.armed=true", "2 0 drone.armed=false"]);
    }
    assert_refused(with(entity("esc_status", true), &["drone.armed"]), &["`name`", "strict"]);
    assert_refused(with(entity("{id}.esc_status", false), &["drone.armed"]), &["placeholder"]);
}

#[test]
fn time_may_be_another_field() {
    let mut log = Ulog::simple(1.0);
    log.put(b'F', &[b"imu:uint64_t timestamp;uint64_t timestamp_sample;int8_t x;"]).subscribe(2, "imu", 0);
    log.data(2, 2.0, &[&1_500_000u64.to_le_bytes(), &[1]]).a(2.2, 7.0);
    log.data(2, 3.0, &[&2_500_000u64.to_le_bytes(), &[2]]);
    let sampled = |options: &mut Options| options.time = Some("timestamp_sample".into());
    let trace = read_as(&log, &["imu.x", "a.x"], sampled);
    assert_eq!(trace.rows, ["1.5 1 -", "2.2 - 7", "2.5 2 -"]);
    trace.assert_warns(&["`a`", "`timestamp_sample`", "usual stamps"]);
    let in_millis = read_as(&log, &["imu.x"], |it| {
        (it.live_time, it.live_time_unit) = (Some("timestamp_sample".into()), Some(TimeUnit::Millis))
    });
    assert_eq!(in_millis.rows, ["1500 1", "2500 2"]);
    let misspelt = options(|it| it.time = Some("timestamp_sampel".into()));
    assert_refused(read_with(&log, &misspelt, &request(&["imu.x"])), &["did you mean `timestamp_sample`?"]);
}

#[test]
fn no_flag_is_ignored() {
    read_as(&motors(), &[], |it| it.time_zone = Some("UTC".into())).assert_warns(&["--time-zone"]);
    read_as(&motors(), &[], |it| it.time_unit = Some(TimeUnit::Millis)).assert_warns(&["--time-unit"]);
    assert_refused(read_with(&motors(), &options(|it| it.by = Some("id".into())), &request(&[])), &["--by"]);
}

#[test]
fn appended_data_follows_a_message_that_was_cut() {
    let mut log = Ulog::simple(1.0);
    log.a(1.0, 1.0).a(2.0, 2.0);
    log.0.truncate(log.len() - 3);
    let appended = log.len() as u64;
    log.0[27] = 1;
    log.0[35..43].copy_from_slice(&appended.to_le_bytes());
    log.put(b'Z', &[b"from a later version"]).a(3.0, 3.0);
    let trace = read(&log, &["a.x"]);
    assert_eq!(trace.rows, ["1 1", "3 3"]);
    trace.assert_warns(&["cut short"]);
    log.0[27] = 2;
    refuses(&log, &["a.x"], &["incompatible flags"]);
}

#[test]
fn a_type_that_cannot_be_understood_stops_only_those_who_read_it() {
    let wide = "wide:uint64_t timestamp;double[9000] x;";
    let mut log = Ulog::new(1.0, &["a:uint64_t timestamp;double x;", "loop:loop inner;", wide]);
    log.subscribe(0, "a", 0).subscribe(1, "loop", 0).subscribe(2, "wide", 0).subscribe(3, "lost", 0);
    log.a(1.0, 1.0).b(1.5, 0.0).a(2.0, 2.0);
    assert_eq!(read(&log, &["a.x"]).rows, ["1 1", "2 2"]);
    refuses(&log, &["loop.x"], &["`loop`", "nest more than 64"]);
    refuses(&log, &["wide_1.x"], &["65535 bytes"]);
    read(&log, &["*"]).assert_warns(&["`lost` is not defined"]);
}
