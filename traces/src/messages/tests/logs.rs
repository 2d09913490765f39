//! Logs: their clocks, their order and their damage.

use super::*;
use crate::{Input, Options, open};

/// A message's time, topic and payload, or with no topic where damage begins and what it is.
type Line = (i64, &'static str, String);

fn read(lines: Vec<Line>, is_ordered: bool, options: &Options) -> Result<Seen, String> {
    let about = About { clock: "the log time", clock_names: &["log_time"], is_ordered, applies: &[] };
    let mut lines = lines.into_iter();
    let feed = move |decoder: &mut Decoder| {
        let Some((time, topic, payload)) = lines.next() else { return Ok(false) };
        match decoder.topic(topic) {
            _ if topic.is_empty() => decoder.damage(time, &payload)?,
            topic if topic.is_wanted() => decoder.log(time, topic, &Json(payload.as_bytes()))?,
            _ => decoder.pass(time)?,
        }
        Ok(true)
    };
    let request = Request { batch_rows: 2, ..request(&[], &["r.x", "s.mode"]) };
    let events = read_log(about, options, &request, feed).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    Ok(seen(events.map_err(|error| error.to_string())?).remove(0))
}

fn by(field: &str) -> Options {
    Options::default().with(|it| (it.time, it.time_unit) = (Some(field.into()), Some(TimeUnit::Nanos)))
}

fn x(time: i64, stamp: impl std::fmt::Display) -> Line {
    (time, "r", format!(r#"{{"t": {stamp}, "x": {time}}}"#))
}

fn mode(time: i64, mode: &str) -> Line {
    (time, "s", format!(r#"{{"mode": "{mode}"}}"#))
}

#[test]
fn a_log_in_any_order_is_sorted_and_unwanted_topics_move_its_clock() {
    let lines = vec![
        x(5, 0),
        (9, "camera", "?".into()),
        mode(3, "é"),
        (4, "r", "{".into()),
        mode(3, "on"),
        (1, "camera", "?".into()),
    ];
    assert!(read(lines.clone(), true, &Options::default()).unwrap_err().contains("--sort"));
    for (is_ordered, sort) in [(true, true), (false, false)] {
        let seen = read(lines.clone(), is_ordered, &Options::default().with(|it| it.sort = sort)).unwrap();
        assert_eq!(seen.rows, "1, 3 s.mode=on, 4 r.x=?, 5 r.x=5, 9");
        assert_eq!(seen.asides, "Unheard r.x 4..4, Replaced 3 s.mode=é");
    }
}

#[test]
fn a_field_of_the_payloads_is_the_clock_whatever_the_disorder() {
    let lines = vec![x(1, 900), x(2, 10), (3, "camera", "?".into()), x(4, 500)];
    let live = Options::default()
        .with(|it| (it.live_time, it.live_time_unit) = (Some("t".into()), Some(TimeUnit::Nanos)));
    for options in [by("t"), live] {
        let seen = read(lines.clone(), true, &options).unwrap();
        assert_eq!((&*seen.rows, &*seen.asides), ("10 r.x=2, 500 r.x=4, 900 r.x=1", ""));
        assert_eq!((&*seen.summary.clock, seen.summary.late), ("the field `t` of each message", 0));
    }
    let seen = read(lines.clone(), true, &by("log_time")).unwrap();
    assert_eq!(seen.rows, "1 r.x=1, 2 r.x=2, 4 r.x=4");
    assert!(seen.summary.warnings[0].contains("--time-unit does not apply"));
    assert!(read(lines, true, &by("nonsense")).unwrap_err().contains("usable time in `nonsense`"));
}

#[test]
fn a_topic_that_lacks_the_field_is_left_out_and_one_that_stops_early_is_silent() {
    let seen =
        read(vec![x(1, 10), mode(2, "on"), x(3, 20), (70, "camera", "?".into())], true, &by("t")).unwrap();
    assert_eq!((&*seen.rows, &*seen.asides), ("10 r.x=1 s.mode=?, 20 r.x=3", "Untimed s.mode 9.."));
    assert_eq!(seen.silence, [(20, 67)]);
    assert!(seen.summary.warnings[0].contains("No message of `s` has a usable time in `t`"));
}

#[test]
fn a_stamp_of_zero_is_a_time_only_where_the_log_begins_there() {
    let ros = |time: i64, sec: i64| x(time, format!(r#"{{"sec": {sec}, "nanosec": 0}}"#));
    let (hour, is_time) = (3600 * SECOND, |lines| read(lines, true, &by("t")).unwrap().gaps.is_empty());
    assert!(
        is_time(vec![x(1, 0), x(2, hour)]) && is_time(vec![x(1, hour), x(2, 0)]) && is_time(vec![x(1, 0)])
    );
    assert!(!is_time(vec![x(1, 0), x(2, hour + 1)]) && !is_time(vec![x(1, hour + 1), x(2, 0)]));
    assert!(!is_time(vec![x(1, 0), x(2, hour + 1), x(3, 1)]));
    assert!(is_time(vec![ros(1, 0), ros(2, 10)]));
    assert!(!is_time(vec![ros(1, 0), ros(2, 11)]) && !is_time(vec![ros(1, 1), ros(2, 0)]));
    assert_eq!(
        read(vec![x(1, 2 * hour), x(2, 0)], true, &by("t")).unwrap().asides,
        format!("Untimed r.x {}..", 2 * hour + 1)
    );
    assert!(read(vec![ros(1, 0), ros(2, 0)], true, &by("t")).unwrap_err().contains("never set"));
}

#[test]
fn ten_thousand_zeros_wait_for_another_stamp_and_the_rest_are_dropped() {
    let mut run = Run::of(Decoder::in_order(&request(&[("r", "r")], &[]), stamped(0), Order::Any));
    run.stamps("r", &[0; 10_002]).stamps("r", &[1]);
    assert_eq!(run.decoder.counts().dropped, 2);
}

#[test]
fn an_entity_with_no_message_is_not_said_to_lack_the_field() {
    let request = request(&[("r", "r"), ("s", "s")], &["r.x"]);
    let mut run = Run::of(Decoder::in_order(&request, stamped(0), Order::Any));
    assert_eq!(run.stamps("r", &[10]).only().summary.warnings, [""; 0]);
}

#[test]
fn a_fleet_wants_its_own_topics_and_those_whose_id_does_not_fit() {
    let mut decoder = Decoder::new(&request(&[("r", "r.{id}")], &["r.x"]), Timing::Arrival);
    assert_eq!(["r.a", "r.a.b", "camera"].map(|topic| decoder.topic(topic).is_wanted()), [true, true, false]);
}

#[test]
fn a_decoder_stands_in_for_a_later_parts_if_that_keeps_time_in_the_same_way() {
    let request = request(&[], &["r.x"]);
    let decoder = |timing, order, ties| {
        let mut decoder = Decoder::in_order(&request, timing, order);
        decoder.ties(ties);
        decoder
    };
    let mut run = Run::new(&request, Timing::Arrival);
    assert!(!run.decoder.take_over(decoder(stamped(0), Order::AsGiven, None)));
    assert!(!run.decoder.take_over(decoder(Timing::Arrival, Order::Any, None)));
    assert!(!run.decoder.take_over(decoder(Timing::Arrival, Order::AsGiven, Some(Ties::Last))));
    let mut alike = decoder(Timing::Arrival, Order::AsGiven, None);
    alike.warn("It is cut short.".into());
    run.decoder.name_part(Some("second.mcap"));
    assert!(run.decoder.take_over(alike));
    assert_eq!(run.stamps("r", &[1]).only().summary.warnings, ["second.mcap: It is cut short."]);
}

#[test]
fn stamps_that_are_no_seconds_are_refused_and_a_reset_is_told() {
    let options = Options::default().with(|it| it.time = Some("t".into()));
    assert!(read(vec![x(1, 4000), x(2, 8000)], true, &options).unwrap_err().contains("--time-unit"));
    for (next, step) in [("4999", 999 * SECOND), ("8000.5", 4000 * SECOND + SECOND / 2)] {
        let seen = read(vec![x(1, 4000), x(2, next)], true, &options).unwrap();
        assert_eq!(seen.summary.assumed_step, Some(step));
    }
    let resets = |count| {
        let lines = [x(0, 100)].into_iter().chain((1..=count).map(|step| x(step, step))).collect();
        read(lines, true, &options).unwrap().summary.warnings[0].contains("seems to have been reset")
    };
    assert!(resets(20) && !resets(19));
}

#[test]
fn damage_is_an_outage() {
    for is_ordered in [true, false] {
        let lines = vec![x(1, 0), x(2, 0), (3, "", "byte 7 is wrong".into()), mode(2, "on"), x(9, 0)];
        let seen = read(lines, is_ordered, &Options::default()).unwrap();
        assert_eq!(seen.rows, "1 r.x=1, 2 r.x=2 s.mode=on, 3 r.x=? s.mode=?, 9 r.x=9");
        assert!(!seen.gaps.is_empty() && seen.summary.warnings[0].contains("byte 7 is wrong"), "{seen:?}");
    }
    let early = vec![x(1, 0), x(2, 0), (0, "", "5".into()), x(9, 0), (10, "", "5".into())];
    let rows = read(early, true, &Options::default()).unwrap().rows;
    assert_eq!(rows, "1 r.x=1, 2 r.x=2, 3 r.x=? s.mode=?, 9 r.x=9, 10 r.x=? s.mode=?");
}

fn read_lines(text: &str, options: &Options) -> Result<Seen, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let events = open(&Input::file(file.path()), options, &request(&[], &["r.x", "r.mode", "mode.value"]));
    let events =
        events.and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(|error| error.to_string())?;
    Ok(seen(events).remove(0))
}

#[test]
fn lines_need_no_time_of_their_own_beside_their_payloads() {
    let text = "{\"topic\": \"r\", \"payload\": {\"t\": 7, \"x\": 1}}\n{\"topic\": \"r\", \"payload\": {\"t\": 5, \"x\": 2}}\n";
    assert_eq!(read_lines(text, &by("t")).unwrap().rows, "5 r.x=2, 7 r.x=1");
    assert!(read_lines(text, &Options::default()).unwrap_err().contains("--time"));
    assert!(read_lines(text, &by("t").with(|it| it.by = Some("x".into()))).unwrap_err().contains("--by"));
}

#[test]
fn lines_tell_their_topics_and_the_usual_step_of_times_with_no_unit() {
    let line = |time, topic| format!(r#"{{"time": {time}, "topic": "{topic}", "payload": {{"x": 1}}}}"#);
    let text = [line(0, "r"), line(20, "/lab/door"), line(40, "r")].join("\n");
    let summary = read_lines(&text, &Options::default()).unwrap().summary;
    assert_eq!(summary.topics, ["/lab/door", "r"]);
    assert_eq!(summary.assumed_step, Some(20 * SECOND));
}

#[test]
fn mosquitto_subs_payloads_are_read_quoted_or_not() {
    let line = |time: &str, topic: &str, length: usize, payload: &str| {
        format!(
            r#"{{"tst":{time},"topic":"{topic}","qos":0,"retain":0,"payloadlen":{length},"payload":{payload}}}"#
        ) + "\n"
    };
    let (first, second) = (r#""1970-01-01T01:00:00.000001Z+0100""#, r#""1970-01-01T01:00:00.000002+0100""#);
    let quoted = line(first, "r", 8, r#""{\"x\": 1}""#) + &line(second, "mode", 3, r#""1.5""#);
    let plain = line(first, "r", 8, r#"{"x":1}"#) + &line(second, "mode", 3, "1.5");
    for text in [quoted, plain] {
        assert_eq!(read_lines(&text, &Options::default()).unwrap().rows, "1000 r.x=1, 2000 mode.value=1.5");
    }
    let lost = line("1", "r", 8, r#"{"x":1}"#) + "\n" + &line("2", "r", 8, r#"{"x":2}"#);
    let seen = read_lines(&(lost.clone() + "\n"), &Options::default()).unwrap();
    assert!(seen.rows.contains("2000000000 r.x=2, 2000000001 r.x=?"), "{seen:?}");
    let seen = read_lines(&lost, &Options::default()).unwrap();
    assert!(seen.asides.contains("Unheard r.x 1000000001..1999999999"), "{seen:?}");
    assert!(seen.rows.ends_with("2000000000 r.x=2") && seen.summary.warnings[0].contains("line 2 is empty"));
    // A payload with a zero byte in it is cut there.
    let cut = line("1", "mode", 2, r#""12""#) + &line("2", "mode", 9, r#""12""#);
    assert_eq!(
        read_lines(&cut, &Options::default()).unwrap().rows,
        "1000000000 mode.value=12, 2000000000 mode.value=?"
    );
    let text = line("1", "mode", 4, r#""12""#);
    assert_eq!(read_lines(&text, &Options::default()).unwrap().rows, "1000000000 mode.value=12");
}
