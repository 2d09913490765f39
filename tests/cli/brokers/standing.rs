//! A run that can be resumed, on a real broker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tracegate_sources::{Broker, Publisher};
use tracegate_traces::messages::What;
use tracegate_traces::recording::Recording;

use super::private::{Kind, PASSWORD, Private};
use super::{FLEET, publish, scratch, stop};
use crate::standing::RESUME;
use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

const KILLS: u64 = 12;

const PATROL: &str = "
[entities.robot]
topic = 'lab.{id}.pose'
[live]
time = 't'
[properties]
limit = 'G(robot.speed < 2)'
settles = 'G(robot.speed > 2 -> F[0,2] robot.speed < 2)'
[goals.fast]
type = 'condition'
when = 'robot.speed > 2'
[goals.laps]
type = 'repeat'
goal = 'fast'
times = 1000000
fresh = true
[scenarios.patrol]
goals = ['laps']
";

/// A seeded number that looks random.
fn scatter(seed: u64) -> u64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33
}

/// By id, the stamps at which it turned too fast, worked out from the recorded messages alone.
fn violations(scratch: &Scratch) -> BTreeMap<String, BTreeSet<u64>> {
    let (mut recording, mut found) =
        (Recording::open(&scratch.path("rec")).unwrap(), BTreeMap::<_, BTreeSet<_>>::new());
    let mut latest = BTreeMap::<String, (u64, bool)>::new();
    let mut visit = |entry: &tracegate_traces::messages::Entry<'_>| {
        match entry.what {
            What::Outage { .. } => latest.clear(),
            What::Message(message) => {
                let (id, fields): (_, Value) =
                    (message.topic[4..5].to_owned(), serde_json::from_slice(message.payload).unwrap());
                let (second, is_fast) = (fields["t"].as_u64().unwrap(), fields["speed"] == 3);
                let before = latest.insert(id.clone(), (second, is_fast));
                assert!(
                    before.is_none_or(|before| before.0 + 1 == second),
                    "a message is missing outside an outage"
                );
                found
                    .entry(id)
                    .or_default()
                    .extend((is_fast && before.is_none_or(|before| !before.1)).then_some(second));
            }
            _ => {}
        }
        Ok::<_, tracegate_traces::Error>(())
    };
    while recording.read(&mut visit).unwrap() {}
    found
}

pub(super) fn is_killed_at_random_and_equals_an_unbroken_run(broker: &Private) {
    let (scratch, is_over) = (scratch(&broker.url(), PATROL), AtomicBool::new(false));
    let has_checkpoint = || {
        let mut names = std::fs::read_dir(scratch.path("rec")).unwrap().map(|file| file.unwrap().file_name());
        names.any(|name| {
            name.to_str().is_some_and(|name| name.starts_with("_checkpoint") && name.ends_with(".jsonl"))
        })
    };
    let (mut events, deadline) = (Vec::new(), Instant::now() + Duration::from_secs(300));
    let result = std::thread::scope(|scope| {
        let url = broker.url();
        let (is_over, publisher) =
            (&is_over, Publisher::connect(&Broker::new("lab", &url).unwrap()).unwrap());
        scope.spawn(move || {
            for second in (0..).take_while(|_| !is_over.load(Relaxed) && Instant::now() < deadline) {
                for (robot, id) in ["a", "b", "c"].into_iter().enumerate() {
                    let speed = if scatter(3 * second + robot as u64).is_multiple_of(4) { 3 } else { 1 };
                    publisher
                        .send(
                            &format!("lab.{id}.pose"),
                            json!({"t": second, "speed": speed}).to_string().into(),
                        )
                        .unwrap();
                }
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        for kill in 0..KILLS {
            let mut run = Watching::start(&scratch, &RESUME);
            if kill == 0 {
                run.wait_for("violation");
            }
            // The last few resume from a checkpoint.
            while kill == KILLS - 4 && !has_checkpoint() {
                assert!(Instant::now() < deadline, "there is no checkpoint");
                std::thread::sleep(Duration::from_millis(20));
            }
            std::thread::sleep(Duration::from_millis(scatter(kill) % if kill % 3 == 0 { 10 } else { 400 }));
            events.extend(run.kill());
        }
        let mut run = Watching::start(&scratch, &RESUME);
        run.wait_for("resumed");
        run.wait_for("violation");
        run.signal("TERM");
        let (result, _) = run.result();
        is_over.store(true, Relaxed);
        events.append(&mut run.events);
        result
    });

    // `check` reads every message in one go, and has the naive evaluator agree.
    let unbroken =
        scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json", "--cross-check"]).json();
    assert_eq!(result["digest"], unbroken["digest"], "{result}\n{unbroken}");
    let (expected, mut repeats) = (violations(&scratch), 0);
    assert_eq!(expected.len(), 3);
    for run in result["runs"].as_array().unwrap() {
        let (id, start) = (run["key"].as_str().unwrap(), run["start_ns"].as_u64().unwrap() / 1_000_000_000);
        let is_it =
            |event: &&Value| event["event"] == "violation" && event["name"] == "limit" && event["key"] == id;
        let announced = Vec::from_iter(
            events.iter().filter(is_it).map(|event| start + event["time"].as_f64().unwrap() as u64),
        );
        assert_eq!(BTreeSet::from_iter(announced.iter().copied()), expected[id], "{id}");
        assert_eq!(run["properties"]["limit"]["violation_count"], expected[id].len());
        assert_eq!(run["scenarios"]["patrol"]["goals"]["laps"]["state"], "running");
        repeats += announced.len() - expected[id].len();
    }
    assert!(repeats as u64 <= KILLS, "{repeats} violations were announced again");
    assert_eq!(events.iter().filter(|event| event["event"] == "scenario").count(), 0);
    for file in std::fs::read_dir(scratch.path("rec")).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(PASSWORD));
    }
}

pub(super) fn follows_a_new_entity_and_hears_each_message_once(broker: &Private) {
    let one = "[entities.robot]\ntopic = 'lab.a.pose'\n[properties]\nlimit = 'G(robot.speed < 2)'\n";
    let more = "[entities.robot]\ntopic = 'lab.{id}.pose'\n[entities.gate]\ntopic = 'lab.gate'\n\
                [settings]\ninit = { 'gate.open' = false }\n[properties]\nlimit = 'G(robot.speed < 2)'\nshut = 'G(!gate.open)'\n";
    let scratch = scratch(&broker.url(), one);
    let mut run = Watching::start(&scratch, &RESUME);
    publish(broker, &[("lab.a.pose", r#"{"speed": 3}"#), ("lab.gate", r#"{"open": true}"#)]);
    run.wait_for("violation");
    scratch.write("spec.toml", format!("[brokers.lab]\nurl = '{}'\n{more}", broker.url()));
    run.signal("HUP");
    run.wait_for("reloaded");
    publish(
        broker,
        &[
            ("lab.a.pose", r#"{"speed": 1}"#),
            ("lab.gate", r#"{"open": false}"#),
            ("lab.b.pose", r#"{"speed": 3}"#),
        ],
    );
    while run.wait_for("violation")["key"] != "b" {}
    let (result, _) = stop(run);
    // The gate was open while nobody listened.
    assert_eq!(
        json!([result["messages"], result["runs"][0]["properties"]["shut"]["verdict"]]),
        json!([4, "inconclusive"])
    );
    assert_replays(&scratch, "rec", &result);
}

#[test]
#[ignore = "needs mosquitto"]
fn a_retained_message_is_not_taken_again_on_resuming() {
    let broker = Private::start(Kind::Mqtt);
    broker.retain("lab/a/pose", r#"{"speed": 1}"#);
    let scratch = scratch(&broker.url(), FLEET);
    assert_eq!(stop(Watching::start(&scratch, &RESUME)).0["messages"], 1);
    let mut run = Watching::start(&scratch, &RESUME);
    run.wait_for("resumed");
    let (result, _) = stop(run);
    assert_eq!(result["messages"], 1);
    assert_replays(&scratch, "rec", &result);
}
