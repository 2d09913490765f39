//! Clocks, lateness and fleets.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};
use crate::watching::{Watching, assert_replays};

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/decoder/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The spec of an example, with `more` under `[live]`.
fn example(name: &str, more: &str) -> Scratch {
    let spec = fs::read_to_string(fixture(&format!("{name}.toml"))).unwrap();
    Scratch::with(&[("spec.toml", &spec.replace("[live]\n", &format!("[live]\n{more}\n")))])
}

/// Watches these lines, asserts that the recording `rec` agrees, and gives the events.
#[track_caller]
fn watch(scratch: &Scratch, lines: &str) -> Vec<Value> {
    let mut run = Watching::start(scratch, &["--record", "rec"]);
    lines.lines().for_each(|line| run.write(line));
    run.end_input();
    assert_replays(scratch, "rec", &run.result().0);
    std::mem::take(&mut run.events)
}

fn lines(name: &str) -> String {
    fs::read_to_string(fixture(&format!("{name}.jsonl"))).unwrap()
}

fn stamped(topic: &str, time: impl std::fmt::Display, speed: u32) -> String {
    format!("{{\"topic\": \"{topic}\", \"payload\": {{\"t\": {time}, \"speed\": {speed}}}}}\n")
}

/// Each run's key, or `-`, and verdict.
fn verdicts(result: &Value) -> String {
    let verdict =
        |run: &Value| format!("{} {}", run["key"].as_str().unwrap_or("-"), run["verdict"].as_str().unwrap());
    let mut verdicts: Vec<_> = result["runs"].as_array().unwrap().iter().map(verdict).collect();
    verdicts.sort();
    verdicts.join(", ")
}

fn check(scratch: &Scratch, rest: &[&str]) -> Ran {
    scratch.run(&[&["check", "-s", "spec.toml", "--format", "json"], rest].concat())
}

#[test]
fn what_was_not_judged_supports_no_verdict_live_or_recorded() {
    for (name, more, expected) in [
        ("strict", "", "- inconclusive"),
        ("late-answer", "", "- inconclusive"),
        ("late-answer", "lateness = 1", "- satisfied"),
        ("later-answer", "", "- inconclusive"),
        ("dead-robot", "", "a satisfied, b inconclusive"),
        ("dead-robot", "clock = 'shared'", "a satisfied, b violated"),
        ("future-stamp", "", "- violated"),
        ("ancient-stamp", "", "a violated, bad inconclusive"),
        ("late-shared-entity", "", "a inconclusive, b violated"),
    ] {
        // Time that a busy machine takes must not count as silence.
        let scratch = example(name, more);
        let spec = fs::read_to_string(scratch.path("spec.toml")).unwrap();
        scratch.write("spec.toml", spec.replace("stale_after = 2", "stale_after = 40"));
        assert_eq!(verdicts(watch(&scratch, &lines(name)).last().unwrap()), expected, "{name} {more}");
    }
}

#[test]
fn a_late_answer_withdraws_its_violation_and_can_be_judged_in_its_place() {
    let (scratch, lines) = (example("later-answer", ""), lines("later-answer"));
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    lines.lines().take(5).for_each(|line| run.write(line));
    run.wait_for("violation");
    lines.lines().skip(5).for_each(|line| run.write(line));
    assert_eq!(run.wait_for("withdrawn")["name"], "answered");
    run.end_input();
    assert_eq!(run.result().1, 3);
    assert_eq!(check(&scratch, &["rec", "--include-late"]).status, 0);
}

#[test]
fn a_clock_that_resets_is_reported_once_and_is_no_pass() {
    let lines: String = (100..105).chain(0..30).map(|time| stamped("robot", time, 1)).collect();
    let events = watch(&example("future-stamp", ""), &lines);
    let warnings: Vec<_> = events.iter().filter_map(|event| event["message"].as_str()).collect();
    assert_eq!(warnings.iter().filter(|warning| warning.contains("reset")).count(), 1, "{warnings:?}");
    assert!(warnings.len() <= 2 && warnings.last().unwrap().contains("start a new run"), "{warnings:?}");
    assert_eq!(verdicts(events.last().unwrap()), "- inconclusive");
}

#[test]
fn no_stamp_of_one_id_ends_a_fleets_run() {
    let scratch = example("ancient-stamp", "time_unit = 'ns'");
    let mut lines = r#"{"topic": "site", "payload": {"t": 1, "open": true}}"#.to_owned() + "\n";
    for (id, stamp) in [i64::MIN, i64::MAX, i64::MAX - 1].into_iter().enumerate() {
        lines += &stamped(&format!("robots.{id}.pose"), stamp, 1).repeat(2);
        lines += &stamped(&format!("robots.{id}.pose"), "null", 1);
    }
    lines += &stamped("robots.a.pose", 2, 9);
    let expected = "0 inconclusive, 1 inconclusive, 2 inconclusive, a violated";
    assert_eq!(verdicts(watch(&scratch, &lines).last().unwrap()), expected);
}

#[test]
fn a_runs_ties_are_kept_with_its_recording() {
    let lines = stamped("robot", 1, 1) + &stamped("robot", 2, 9) + &stamped("robot", 2, 1);
    for (flags, status) in [(&[][..], 3), (&["--ties", "last"], 0), (&["--ties", "each"], 1)] {
        let scratch = example("future-stamp", "");
        let mut run = Watching::start(&scratch, &[&["--record", "rec"], flags].concat());
        lines.lines().for_each(|line| run.write(line));
        run.end_input();
        let (result, ended) = run.result();
        assert_eq!(ended, status, "{flags:?}");
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
fn a_log_goes_by_the_field_that_the_flag_or_the_spec_names() {
    let (scratch, bag) = (example("later-answer", ""), fixture("header-stamp.mcap"));
    assert_eq!(check(&scratch, &[&fixture("later-answer.jsonl")]).status, 0);

    let rate = ["check", "-f", "G(abs(rate(pos.point.x)) <= 2)", &bag];
    assert_eq!(scratch.run(&rate).status, 0);
    assert_eq!(scratch.run(&[&rate[..], &["--time", "header.stamp"]].concat()).status, 1);
    scratch.run(&[&rate[..], &["--time", "nonsense"]].concat()).assert_refused(&["nonsense", "--time"]);
}

#[test]
fn mosquitto_subs_output_needs_no_flag() {
    let check =
        ["check", "-f", "G(lab.oven.temp < 200)", "--format", "json", &fixture("mosquitto-sub.jsonl")];
    let run = &Scratch::with(&[]).run(&check).json()["runs"][0];
    assert_eq!(run["properties"]["formula"]["violations"], json!([{"start": 5.0, "end": 10.0}]));
    assert_eq!(run["start_ns"], json!(1_740_819_600_000_000_000_i64));
}

#[test]
fn a_log_heeds_the_specs_clock_and_max_jump() {
    let judged = |name, more, log: &str| {
        let scratch = example(name, more);
        scratch.write("log.jsonl", log);
        verdicts(&check(&scratch, &["log.jsonl"]).json())
    };
    assert_eq!(judged("dead-robot", "", &lines("dead-robot")), "a satisfied, b inconclusive");
    assert_eq!(judged("dead-robot", "clock = 'shared'", &lines("dead-robot")), "a satisfied, b violated");
    let stray = [1, 2, 500, 3, 4].map(|time| stamped("robot", time, 1)).concat();
    assert_eq!(judged("future-stamp", "", &stray), "- satisfied");
    assert_eq!(judged("future-stamp", "max_jump = 60", &stray), "- inconclusive");
    assert_eq!(judged("future-stamp", "max_jump = 600", &stray), "- satisfied");
}
