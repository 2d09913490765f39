mod clocks;
mod gaps;
mod limits;
mod logs;
mod run;

use proptest::prelude::*;

use super::*;
use crate::{Entity, Event, Kind, Request, Summary, Ties, Wanted};
use run::{Run, Seen, seen, shown};

const SECOND: i64 = 1_000_000_000;

/// An outage of a broker that was heard until then.
const GONE: What<'static> = What::Outage { cause: "gone", heard: i64::MAX };

fn request(entities: &[(&str, &str)], signals: &[&str]) -> Request {
    let entity = |&(name, topic): &(&str, &str)| Entity {
        name: name.into(),
        topic: Some(topic.into()),
        ..Entity::default()
    };
    let wanted =
        |name: &&str| Wanted::new(*name, if name.ends_with("mode") { Kind::Text } else { Kind::Number });
    Request {
        entities: entities.iter().map(entity).collect(),
        signals: signals.iter().map(wanted).collect(),
        ..Request::default()
    }
}

fn says<'a>(topic: &'a str, payload: &'a str) -> What<'a> {
    What::Message(Message::new(topic, payload.as_bytes()))
}

fn stamped_with(lateness: i64, max_jump: Option<i64>, is_shared: bool) -> Timing {
    Timing::Payload { field: "t".into(), unit: Some(TimeUnit::Nanos), lateness, max_jump, is_shared }
}

fn stamped(lateness: i64) -> Timing {
    stamped_with(lateness, None, false)
}

/// Entry `i` arrives at instant `i`.
fn decode(request: &Request, timing: Timing, entries: &[What<'_>]) -> (Vec<(String, Summary)>, Counts) {
    let mut run = Run::new(request, timing);
    for (&what, arrival) in entries.iter().zip(0..) {
        run.push(arrival, "lab", what);
    }
    (run.finish().into_iter().map(|seen| (seen.rows, seen.summary)).collect(), run.decoder.counts())
}

fn rows(request: &Request, timing: Timing, entries: &[What<'_>]) -> Vec<String> {
    decode(request, timing, entries).0.into_iter().map(|(rows, _)| rows).collect()
}

#[test]
fn values_are_read_as_the_spec_uses_them() {
    let request = request(&[("r", "lab.r")], &["r.x", "r.q[1]", "r.mode"]);
    let entries = [
        What::Start,
        says("lab/r", r#"{"x": " -3", "q": [0, -Infinity], "mode": 12345678901234567890}"#),
        says("lab.r", r#"{"x": "True", "mode": null, "other": {"x": 1}}"#),
        says("lab.r", r#"{"x": NaN, "q": null, "mode": true}"#),
        says("lab.other", "{"),
        What::Stop,
    ];
    let (traces, counts) = decode(&request, Timing::Arrival, &entries);
    assert_eq!(
        traces[0].0,
        "0, 1 r.x=-3 r.q[1]=-inf r.mode=12345678901234567890, 2 r.x=1 r.mode=?, 3 r.x=? r.q[1]=? r.mode=true, 5"
    );
    assert_eq!((counts.messages, counts.dropped), (4, 0));
}

#[test]
fn a_bad_payload_is_counted_and_makes_its_signals_unknown() {
    let request = request(&[("r", "r"), ("s", "s")], &["r.p.x", "s.x"]);
    let deep = format!(r#"{{"p": {{"x": 1}}, "a": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let large = format!(r#"{{"p": {{"x": 1}}, "a": "{}"}}"#, "a".repeat(MAX_PAYLOAD_BYTES));
    for (payload, hint) in [
        ("", "not JSON"),
        (r#"{"p": {"x": 1}} x"#, "not JSON"),
        (r#"{"p": {"x": "fast"}}"#, "`fast`"),
        (r#"{"p": {"x": []}}"#, "a single value is needed"),
        (r#"{"p": 1}"#, "an object or a list is needed"),
        ("7", "an object or a list is needed"),
        ("[7]", "a bare value"),
        (&deep, "64 deep"),
        (&large, "16 MiB"),
    ] {
        let (traces, counts) =
            decode(&request, Timing::Arrival, &[says("s", r#"{"x": 1}"#), says("r", payload)]);
        assert_eq!((&*traces[0].0, counts.dropped), ("0 s.x=1, 1 r.p.x=?", 1), "{hint}");
        assert!(traces[0].1.warnings[0].contains(hint), "{:?}", traces[0].1.warnings);
    }
}

#[test]
fn an_outage_concerns_the_entities_on_its_broker() {
    let mut request = request(&[("r", "r"), ("s", "s")], &["r.x", "s.x"]);
    request.entities[1].broker = Some("hall".into());
    let entries = [says("r", r#"{"x": 1}"#), says("s", r#"{"x": 1}"#), GONE, What::Restored];
    let (traces, _) = decode(&request, Timing::Arrival, &entries);
    assert_eq!(traces[0].0, "0 r.x=1, 2 r.x=?, 3");
    assert!(traces[0].1.warnings[0].contains("outage of broker `lab`"));
    assert!(traces[0].1.warnings[1].contains("arrived for `s.x`"));
}

#[test]
fn undeclared_topics_are_prefixes_and_a_bare_payload_is_a_value() {
    let request = request(&[], &["lab.pump.value", "lab.pump.speed.value[0]"]);
    let entries = [says("/lab/pump", "1"), says("lab/pump/speed", "[3]"), says("lab/pump", "0")];
    let expected = "0 lab.pump.value=1, 1 lab.pump.speed.value[0]=3, 2 lab.pump.value=0";
    assert_eq!(rows(&request, Timing::Arrival, &entries), [expected]);
}

#[test]
fn attributes_bound_an_entity_and_a_strict_one_drops_other_messages() {
    let mut request = request(&[("r", "r")], &[]);
    request.prefixes.push("r".into());
    request.entities[0].attributes = vec!["p".into()];
    let entries =
        [says("r", r#"{"p": {"x": 1, "on": true}}"#), says("r", r#"{"p": {"x": 2}, "seq": 1}"#), GONE];
    assert_eq!(
        rows(&request, Timing::Arrival, &entries),
        ["0 r.p.x=1 r.p.on=true, 1 r.p.x=2, 2 r.p.x=? r.p.on=?"]
    );
    request.entities[0].strict = true;
    let (traces, counts) = decode(&request, Timing::Arrival, &entries);
    assert_eq!(
        (&*traces[0].0, counts.dropped),
        ("0 r.p.x=1 r.p.on=true, 1 r.p.x=? r.p.on=?, 2 r.p.x=? r.p.on=?", 1)
    );
}

#[test]
fn each_key_is_a_trace_that_starts_from_what_the_fleet_shares() {
    let request = request(&[("r", "robots.{id}"), ("gate", "gate")], &["r.value", "gate.value"]);
    let entries = [
        What::Start,
        says("gate", "1"),
        says("robots.b", "5"),
        says("robots.b.heartbeat", "0"),
        says("gate", "0"),
        says("robots/10.0.0.1", "6"),
        What::Stop,
    ];
    let (traces, _) = decode(&request, Timing::Arrival, &entries);
    let seen: Vec<_> =
        traces.iter().map(|(rows, summary)| (summary.key.as_deref().unwrap(), &**rows)).collect();
    assert_eq!(
        seen,
        [
            ("b", "2 r.value=5 gate.value=1, 4 gate.value=0, 6"),
            (".../other keys", "3 r.value=? gate.value=1, 4 gate.value=0, 6"),
            ("10.0.0.1", "5 r.value=6 gate.value=0, 6")
        ]
    );
    assert!(traces[1].1.warnings[0].contains("not one segment"));
    assert!(rows(&request, Timing::Arrival, &entries[..2]).is_empty());
}

#[test]
fn keys_past_the_limit_share_one_trace_in_which_nothing_is_known() {
    let topics: Vec<_> = (0..MAX_FLEET_KEYS + 2).map(|key| format!("r.{key}")).collect();
    let entries: Vec<_> = topics.iter().map(|topic| says(topic, "1")).collect();
    let (traces, counts) = decode(&request(&[("r", "r.{id}")], &["r.value"]), Timing::Arrival, &entries);
    assert_eq!((traces.len(), counts.dropped), (MAX_FLEET_KEYS + 1, 2));
    assert_eq!(traces[MAX_FLEET_KEYS].0, "100000 r.value=?, 100001 r.value=?");
}

#[test]
fn messages_within_the_lateness_are_put_in_order() {
    let payloads = [20, 15, 30, 20, 19].map(|t| format!(r#"{{"t": {t}, "x": {t}}}"#));
    let entries = payloads.each_ref().map(|payload| says("r", payload));
    let (traces, counts) = decode(&request(&[("r", "r")], &["r.x"]), stamped(10), &entries);
    assert_eq!(traces[0].0, "15 r.x=15, 20 r.x=20, 30 r.x=30");
    assert_eq!((counts.late, traces[0].1.late, traces[0].1.replaced), (1, 1, 1));
}

#[test]
fn what_has_no_time_goes_just_after_its_entitys_latest() {
    let request = request(&[("r", "r"), ("gate", "gate")], &["r.x", "gate.value"]);
    let retained = What::Message(Message { retained: true, ..Message::new("gate", b"1") });
    let (first, second) = (says("r", r#"{"t": 10, "x": 1}"#), says("r", r#"{"t": 20, "x": 2}"#));
    let entries = [retained, first, says("r", r#"{"x": 9}"#), second, GONE];
    let expected = "10 r.x=1 gate.value=1, 11 r.x=?, 20 r.x=2 gate.value=?, 21 r.x=?";
    assert_eq!(rows(&request, stamped(0), &entries), [expected]);
}

#[test]
fn a_payloads_time_is_exact_in_every_form() {
    let timing = Timing::Payload {
        field: "header.stamp".into(),
        unit: None,
        lateness: 0,
        max_jump: None,
        is_shared: false,
    };
    let time = |stamp: &str| {
        let payload = format!(r#"{{"header": {{"stamp": {stamp}, "stamped": 1}}}}"#);
        let entry = Entry { arrival: 0, broker: "", what: says("r", &payload) };
        let receipt = Decoder::new(&request(&[("r", "r")], &[]), timing.clone()).push(&entry).unwrap();
        receipt.time.ok_or_else(|| receipt.flaw.unwrap())
    };
    for stamp in [
        "1700000000.123456789",
        "1700000000123456789",
        r#""1700000000.123456789""#,
        r#""2023-11-14T22:13:20.123456789Z""#,
        r#"{"sec": 1700000000, "nanosec": 123456789}"#,
        r#"{"seconds": 1700000000, "nanoseconds": 123456789, "source": 2}"#,
    ] {
        assert_eq!(time(stamp), Ok(1_700_000_000_123_456_789), "{stamp}");
    }
    assert_eq!(time(r#"{"sec": 1, "usec": 5}"#), Ok(1_000_005_000));
    assert_eq!(time(r#"{"sec": 1, "clock": "gps"}"#), Ok(1_000_000_000));
    assert!(time(r#"{"sec": 1, "fraction": 5}"#).unwrap_err().contains("neither `nanosec`"));
    assert!(time("1700000000123").unwrap_err().contains("time_unit"));
    assert!(time("NaN").unwrap_err().contains("no time"));
}

#[test]
fn a_decoder_tells_what_it_has_heard_and_where_each_trace_began() {
    let mut run = Run::new(&request(&[("r", "r.{id}"), ("gate", "gate")], &["r.value"]), Timing::Arrival);
    run.say(3, "r.b", "1").say(4, "gate", "1").say(5, "r.a", "1").push(6, "lab", What::Garbled(b"?"));
    assert_eq!(Vec::from_iter(run.receipts.iter().map(|receipt| receipt.time)), [3, 4, 5, 6].map(Some));
    assert_eq!(run.decoder.counts(), Counts { messages: 4, dropped: 1, late: 0 });
    assert_eq!(Vec::from_iter(run.decoder.entities()), [("r", 2), ("gate", 1)]);
    let origins = [0, 1, 2].map(|trace| run.decoder.origin(trace));
    assert_eq!(origins, [Some((Some("b"), 3)), Some((Some("a"), 5)), None]);
}
