use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use proptest::prelude::*;

use super::*;
use crate::{Entity, Event, Kind, Request, Summary, Wanted, column};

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

fn stamped(lateness: i64) -> Timing {
    Timing::Payload {
        field: "t".into(),
        unit: Some(TimeUnit::Nanos),
        lateness,
        max_jump: None,
        is_shared: false,
    }
}

/// Each trace's rows as `time name=value…`, less the rows within it that only move the clock.
fn traces(events: impl Iterator<Item = Event>) -> Vec<(String, Summary)> {
    let (mut rows, mut ended) = (BTreeMap::<usize, Vec<(i64, String)>>::new(), Vec::new());
    for event in events {
        let (trace, batch) = match event {
            Event::Rows { trace, batch } => (trace, batch),
            Event::Aside { .. } => continue,
            Event::End { trace, summary } => {
                let rows = &rows[&trace];
                assert!(rows.is_sorted_by(|a, b| a.0 < b.0));
                let shown = rows
                    .iter()
                    .enumerate()
                    .filter(|(at, row)| !row.1.is_empty() || [0, rows.len() - 1].contains(at));
                ended.push((
                    shown.map(|(_, (time, row))| format!("{time}{row}")).collect::<Vec<_>>().join(", "),
                    summary,
                ));
                continue;
            }
        };
        assert!(trace <= rows.len());
        let mut new: Vec<_> = batch
            .column(0)
            .as_primitive::<Int64Type>()
            .values()
            .iter()
            .map(|&t| (t, String::new()))
            .collect();
        for (field, cells) in batch.schema().fields().iter().zip(batch.columns()).skip(1) {
            let cells: Vec<_> = match cells.as_primitive_opt::<Float64Type>() {
                Some(numbers) => {
                    numbers.iter().map(|cell| cell.map(|x| x.to_string().replace("NaN", "?"))).collect()
                }
                None => {
                    column::texts(cells).map(|cell| cell.map(|text| text.unwrap_or("?").to_owned())).collect()
                }
            };
            for (row, cell) in new.iter_mut().zip(cells) {
                row.1.extend(cell.map(|cell| format!(" {}={cell}", field.name())));
            }
        }
        rows.entry(trace).or_default().extend(new);
    }
    ended
}

/// Entry `i` arrives at instant `i`.
fn decode(request: &Request, timing: Timing, entries: &[What<'_>]) -> (Vec<(String, Summary)>, Counts) {
    let mut decoder = Decoder::new(request, timing);
    for (&what, arrival) in entries.iter().zip(0..) {
        decoder.push(&Entry { arrival, broker: "lab", what }).unwrap();
    }
    decoder.finish("arrival");
    (traces(std::iter::from_fn(|| decoder.next_event())), decoder.counts())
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
    let entries = [says("r", r#"{"x": 1}"#), says("s", r#"{"x": 1}"#), What::Lost("gone"), What::Restored];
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
    let entries = [
        says("r", r#"{"p": {"x": 1, "on": true}}"#),
        says("r", r#"{"p": {"x": 2}, "seq": 1}"#),
        What::Lost(""),
    ];
    assert_eq!(
        rows(&request, Timing::Arrival, &entries),
        ["0 r.p.x=1 r.p.on=true, 1 r.p.x=2, 2 r.p.x=? r.p.on=?"]
    );
    request.entities[0].strict = true;
    let (traces, counts) = decode(&request, Timing::Arrival, &entries);
    assert_eq!((&*traces[0].0, counts.dropped), ("0 r.p.x=1 r.p.on=true, 2 r.p.x=? r.p.on=?", 1));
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
        [("b", "2 r.value=5 gate.value=1, 4 gate.value=0, 6"), ("10.0.0.1", "5 r.value=6 gate.value=0, 6")]
    );
    assert!(rows(&request, Timing::Arrival, &entries[..2]).is_empty());
}

#[test]
fn keys_past_the_limit_share_one_trace_in_which_nothing_is_known() {
    let topics: Vec<_> = (0..MAX_FLEET_KEYS + 2).map(|key| format!("r.{key}")).collect();
    let entries: Vec<_> = topics.iter().map(|topic| says(topic, "1")).collect();
    let (traces, counts) = decode(&request(&[("r", "r.{id}")], &["r.value"]), Timing::Arrival, &entries);
    assert_eq!((traces.len(), counts.dropped), (MAX_FLEET_KEYS + 1, 2));
    assert_eq!(traces[MAX_FLEET_KEYS].0, "10000 r.value=?, 10001 r.value=?");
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
    let entries = [retained, first, says("r", r#"{"x": 9}"#), second, What::Lost("gone")];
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
    ] {
        assert_eq!(time(stamp), Ok(1_700_000_000_123_456_789), "{stamp}");
    }
    assert!(time("1700000000123").unwrap_err().contains("time_unit"));
    assert!(time("NaN").unwrap_err().contains("no time"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rows_do_not_depend_on_ticks_flushes_or_batch_sizes(
        script in prop::collection::vec((0..8usize, 0..12i64, any::<bool>()), 1..60),
        lateness in prop::option::of(0..8i64),
        is_fleet: bool,
        batch_rows in 1..5usize,
    ) {
        let mut request = request(&[("r", if is_fleet { "r.{id}" } else { "r.a" }), ("g", "g")], &["r.x", "g.x"]);
        let run = |request: &Request, is_live: bool| {
            let mut decoder = Decoder::new(request, lateness.map_or(Timing::Arrival, stamped));
            for (&(choice, jitter, pause), step) in script.iter().zip(0..) {
                let payload = format!(r#"{{"t": {}, "x": {step}}}"#, step + jitter);
                let what = match choice {
                    0 => What::Lost("gone"),
                    1 => says("r.b", "{"),
                    2 => says("g", "{"),
                    _ => says(["r.a", "r.b", "g"][choice % 3], &payload),
                };
                if is_live && pause && step > 0 {
                    decoder.push(&Entry { arrival: 2 * step - 1, broker: "", what: What::Clock }).unwrap();
                    decoder.flush();
                }
                decoder.push(&Entry { arrival: 2 * step, broker: "lab", what }).unwrap();
            }
            decoder.finish("arrival");
            traces(std::iter::from_fn(|| decoder.next_event()))
        };
        let replayed = run(&request, false);
        request.batch_rows = batch_rows;
        prop_assert_eq!(run(&request, true), replayed);
    }
}
