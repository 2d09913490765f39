//! A run that stands for long: resuming, reloading, and what it tells an operator.
#![cfg(unix)]

mod alerts;
mod reload;
mod retain;
mod view;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

pub(crate) const RESUME: [&str; 3] = ["--record", "rec", "--resume"];

const MISSION: &str = "
[params]
limit = 2
[properties]
speed = 'G(robot.speed < $limit)'
docks = 'F(robot.x > 9)'
[goals.out]
type = 'condition'
when = 'robot.x > 4'
[goals.dock]
type = 'condition'
when = 'robot.x > 9'
[scenarios.mission]
run = 'sequential'
goals = ['out', 'dock']
";

fn spec(rest: &str) -> String {
    format!("[brokers.pipe]\nurl = 'stdin:'\n[entities.robot]\ntopic = 'lab.{{id}}'\n{rest}")
}

fn scratch(rest: &str) -> Scratch {
    Scratch::with(&[("spec.toml", &spec(rest))])
}

fn moves(run: &mut Watching, id: &str, speed: f64, x: f64) {
    run.say(&format!("lab.{id}"), &json!({"speed": speed, "x": x}).to_string());
}

/// The announcements about one id, a few words each.
pub(crate) fn told(events: &[Value], id: &str) -> Vec<String> {
    let words = |event: &Value| {
        let words = ["event", "name", "state", "verdict"].into_iter().filter_map(|key| event[key].as_str());
        Vec::from_iter(words).join(" ")
    };
    events.iter().filter(|event| event["key"] == id).map(words).collect()
}

fn suspend(run: &mut Watching) -> (Value, i32) {
    run.end_input();
    run.result()
}

#[test]
fn a_stop_closes_nothing_and_the_missions_go_on_when_it_is_resumed() {
    let scratch = scratch(MISSION);
    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 1.0, 5.0);
    moves(&mut run, "dead", 1.0, 0.0);
    moves(&mut run, "fast", 3.0, 0.0);
    run.wait_for("violation");
    run.signal("TERM");
    let (result, status) = run.result();
    assert_eq!(told(&run.events, "a"), ["goal out running", "goal out completed", "goal dock running"]);
    let a = &result["runs"][0];
    let (mission, properties) = (&a["scenarios"]["mission"], &a["properties"]);
    assert_eq!(
        json!([
            status,
            mission["verdict"],
            mission["score"],
            mission["goals"]["dock"]["state"],
            properties["docks"]["verdict"]
        ]),
        json!([1, "inconclusive", 0.5, "running", "inconclusive"])
    );
    assert_replays(&scratch, "rec", &result);

    let mut run = Watching::start(&scratch, &RESUME);
    assert_eq!(run.wait_for("resumed")["standings"][0]["violated"], 1);
    assert_eq!(run.wait_for("outage")["cause"], "the monitor was not running");
    moves(&mut run, "a", 1.0, 10.0);
    moves(&mut run, "fast", 1.0, 0.0);
    let (result, _) = suspend(&mut run);
    assert_eq!(told(&run.events, "a"), ["goal dock completed", "scenario mission satisfied"]);
    assert_eq!(
        (told(&run.events, "fast"), told(&run.events, "dead")),
        (vec!["cleared speed".into()], vec![])
    );
    let verdicts = result["runs"].as_array().unwrap().iter().map(|run| {
        json!([run["key"], run["properties"]["speed"]["verdict"], run["scenarios"]["mission"]["verdict"]])
    });
    assert_eq!(
        (verdicts.collect::<Value>(), &result["messages"]),
        (
            json!([
                ["a", "inconclusive", "satisfied"],
                ["dead", "inconclusive", "inconclusive"],
                ["fast", "violated", "inconclusive"]
            ]),
            &json!(5)
        )
    );
    assert_replays(&scratch, "rec", &result);
}

#[test]
fn what_was_recorded_and_not_announced_is_announced_on_resuming() {
    let scratch = scratch(MISSION);
    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 3.0, 0.0);
    suspend(&mut run);
    let marks = std::fs::read(scratch.path("rec/_announced.jsonl")).unwrap();

    let mut run = Watching::start(&scratch, &RESUME);
    [(1.0, 5.0), (4.0, 5.0), (1.0, 10.0)].into_iter().for_each(|(speed, x)| moves(&mut run, "a", speed, x));
    suspend(&mut run);
    let mut first = told(&run.events, "a");
    assert_eq!(first.len(), 7, "{first:?}");

    // As if it had been killed before it printed any of that, and in the middle of a line and of a record.
    scratch.write("rec/_announced.jsonl", [&marks[..], br#"{"mark":[{"ke"#].concat());
    scratch.write("rec/_part-000002.journal", [7; 11]);
    let mut run = Watching::start(&scratch, &RESUME);
    let (result, _) = suspend(&mut run);
    let mut again = told(&run.events, "a");
    [&mut first, &mut again].into_iter().for_each(|events| events.sort());
    assert_eq!(again, first);
    assert_replays(&scratch, "rec", &result);
}

#[test]
fn a_deadline_that_passes_while_it_is_down_is_announced_once() {
    let scratch = scratch(
        "[goals.soon]\ntype = 'condition'\nwhen = 'robot.x > 4'\nmax_duration = '1s'\n[scenarios.trip]\ngoals = ['soon']\n",
    );
    let mut run = Watching::start(&scratch, &RESUME);
    moves(&mut run, "a", 0.0, 0.0);
    run.wait_for("goal");
    let mut events = run.kill();
    std::thread::sleep(std::time::Duration::from_secs(1));
    for _ in 0..2 {
        let mut run = Watching::start(&scratch, &RESUME);
        suspend(&mut run);
        events.append(&mut run.events);
    }
    assert_eq!(told(&events, "a").iter().filter(|it| *it == "goal soon failed").count(), 1, "{events:#?}");
}

#[test]
fn two_monitors_cannot_write_one_directory() {
    let scratch = scratch(MISSION);
    for first in [&RESUME[..2], &RESUME] {
        let mut run = Watching::start(&scratch, first);
        scratch
            .run(&[&["watch", "-s", "spec.toml"], &RESUME[..]].concat())
            .assert_refused(&["another tracegate", "rec"]);
        moves(&mut run, "a", 3.0, 0.0);
        let (result, _) = suspend(&mut run);
        assert_replays(&scratch, "rec", &result);
    }
    scratch.run(&["watch", "-s", "spec.toml", "--resume"]).assert_refused(&["--record"]);
    scratch.run(&["watch", "-s", "spec.toml", "--resume", "--record", "."]).assert_refused(&["not empty"]);
    assert!(!scratch.path("_lock").exists());
}

#[test]
fn a_recording_of_the_first_version_is_resumed() {
    let scratch = Scratch::with(&[(
        "spec.toml",
        "[brokers.pipe]\nurl = 'stdin:'\n[entities.robot]\ntopic = 'robots.{id}.pose'\n[properties]\nany = 'F(true)'\n",
    )]);
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/decoder/recording-v1-fleet");
    for name in ["_recording.json", "part-000000.parquet"] {
        scratch.write(&format!("rec/{name}"), std::fs::read(format!("{fixture}/{name}")).unwrap());
    }
    let before = scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json"]).json();
    let mut run = Watching::start(&scratch, &RESUME);
    run.say("robots.newcomer.pose", "{}");
    let (result, _) = suspend(&mut run);
    let ids = |report: &Value| {
        Vec::from_iter(report["runs"].as_array().unwrap().iter().map(|run| run["key"].clone()))
    };
    assert!(!ids(&before).is_empty());
    assert_eq!(ids(&result), [ids(&before), vec![json!("newcomer")]].concat());
    assert_replays(&scratch, "rec", &result);
}
