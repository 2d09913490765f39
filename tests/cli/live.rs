//! `watch` and `record` on standard input, and `check` on message logs. None needs a broker.

use serde_json::json;

use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

const LIMIT: &str = "[properties]\nlimit = 'G(robot.speed < 2)'\n";

fn scratch(topic: &str, rest: &str) -> Scratch {
    let spec = format!("[brokers.pipe]\nurl = 'stdin:'\n[entities.robot]\ntopic = '{topic}'\n{rest}");
    Scratch::with(&[("spec.toml", &spec)])
}

#[test]
fn a_violation_is_told_while_the_run_goes_on_and_its_recording_agrees() {
    let scratch = scratch("lab.robot", LIMIT);
    let mut run = Watching::spawn(
        scratch.command(&["watch", "-s", "spec.toml", "--record", "rec"]).env("GOAL_TICK_FREQ_HZ", "0.01"),
    );
    run.say("lab.robot", r#"{"speed": 1, "tilt": 9}"#);
    run.say("lab/robot", r#"{"speed": "2.5"}"#);
    let violation = run.wait_for("violation");
    run.end_input();
    let (result, status) = run.result();
    assert_eq!((status, &result["messages"], &result["dropped"]), (1, &json!(2), &json!(0)));
    assert_eq!(result["runs"][0]["properties"]["limit"]["violations"][0]["start"], violation["time"]);
    assert_replays(&scratch, "rec", &result);

    assert_eq!(scratch.run(&["check", "-f", "G(lab.robot.tilt < 5)", "rec"]).status, 1);
    scratch.run(&["watch", "-s", "spec.toml", "--record", "rec"]).assert_refused(&["rec", "not empty"]);
    assert_replays(&scratch, "rec", &result);
}

#[test]
fn a_bad_message_is_counted_and_shown_and_is_no_pass() {
    for bad in [r#"{"topic": "robot", "payload": {"speed": "\u001b[2Jfast"}}"#, "\u{1b}[2J"] {
        let scratch = scratch("robot", LIMIT);
        let mut run = Watching::start(&scratch, &["--record", "rec"]);
        run.say("robot", r#"{"speed": 1}"#);
        run.write(bad);
        assert!(run.wait_for("warning")["message"].as_str().unwrap().contains(r"\u{1b}[2J"));
        run.say("robot", r#"{"speed": 1}"#);
        run.end_input();
        let (result, status) = run.result();
        assert_eq!((status, &result["messages"], &result["dropped"]), (3, &json!(3), &json!(1)));
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
fn a_deadline_passes_in_silence_and_the_run_ends_with_its_scenario() {
    let goal = "[goals.moves]\ntype = 'condition'\nwhen = 'robot.speed > 0'\nmax_duration = '200ms'\n";
    let scratch = scratch("robot", &format!("{goal}[scenarios.trial]\ngoals = ['moves']\n"));
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    let (result, status) = run.result();
    let goals = run.events.iter().filter(|event| event["event"] == "goal");
    let changes: Vec<_> = goals.map(|event| json!([event["name"], event["state"], event["time"]])).collect();
    assert_eq!(changes, [json!(["moves", "running", 0.0]), json!(["moves", "failed", 0.2])]);
    assert_eq!(status, 1);
    assert_replays(&scratch, "rec", &result);
}

#[test]
fn it_ends_at_its_duration_or_at_the_first_violation() {
    let scratch = scratch("robot", LIMIT);
    let (result, status) = Watching::start(&scratch, &["--duration", "100ms"]).result();
    assert!(status == 3 && result["runs"][0]["duration"].as_f64().unwrap() >= 0.1, "{result}");

    let mut run = Watching::start(&scratch, &["--fail-fast"]);
    run.say("robot", r#"{"speed": 3}"#);
    assert_eq!(run.result().1, 1);
}

#[cfg(unix)]
#[test]
fn a_signal_closes_the_trace() {
    for signal in ["INT", "TERM"] {
        let scratch = scratch("robot", LIMIT);
        let mut run = Watching::start(&scratch, &["--record", "rec"]);
        run.signal(signal);
        let (result, status) = run.result();
        assert_eq!(status, 3);
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
fn a_killed_run_has_recorded_all_that_it_announced() {
    let scratch = scratch("robot", "[properties]\nanswers = 'G(robot.asks -> F[0,150ms] !robot.asks)'\n");
    let mut run = Watching::start(&scratch, &["--record", "rec"]);
    run.say("robot", r#"{"asks": true}"#);
    let violation = run.wait_for("violation");
    drop(run);
    let checked = scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json"]);
    assert_eq!(
        checked.json()["runs"][0]["properties"]["answers"]["violations"][0]["start"],
        violation["time"]
    );
    assert!(checked.status == 1 && checked.stderr.contains("cut short"), "{checked:?}");
}

#[cfg(unix)]
#[test]
fn a_recording_that_cannot_grow_is_an_error_and_nothing_unrecorded_is_announced() {
    let scratch = scratch("robot", LIMIT);
    let padding = "x".repeat(100_000);
    scratch
        .write("input", format!(r#"{{"topic": "robot", "payload": {{"speed": 3, "note": "{padding}"}}}}"#));
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" watch -s spec.toml --record rec < input";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tracegate")]).current_dir(scratch.path(""));
    crate::support::confine(&mut command);
    let ran = crate::support::Ran::from(command.output().unwrap());
    ran.assert_refused(&["cannot record to rec", "free space"]);
    assert_eq!(ran.stdout, "ready\n");
    assert_eq!(scratch.run(&["check", "-s", "spec.toml", "rec"]).status, 3);
}

#[test]
fn messages_are_ordered_by_their_own_time_and_a_late_one_is_no_pass() {
    let rest = "[properties]\nrises = 'G(robot.n > prev(robot.n))'\n[live]\ntime = 'at'\nlateness = 2\n";
    for (times, expected) in [(&[1, 3, 2, 5, 4][..], 0), (&[1, 3, 5, 2], 3)] {
        let scratch = scratch("robot", rest);
        let mut run = Watching::start(&scratch, &["--record", "rec", "--start-grace", "10"]);
        times.iter().for_each(|time| run.say("robot", &format!(r#"{{"at": {time}, "n": {time}}}"#)));
        run.end_input();
        let (result, status) = run.result();
        assert_eq!((status, &result["late"]), (expected, &json!(expected.min(1))));
        assert_eq!(
            (&result["runs"][0]["start_ns"], &result["runs"][0]["duration"]),
            (&json!(1_000_000_000), &json!(4.0))
        );
        assert_replays(&scratch, "rec", &result);
    }
}

#[test]
fn a_scenario_is_not_announced_as_passed_while_a_message_may_be_late() {
    let rest =
        "[properties]\nany = 'G(robot.n > 0)'\n[goals.one]\ntype = 'condition'\nwhen = 'robot.n == 1'\n";
    for (times, verdict) in [(&[1, 5, 6][..], "satisfied"), (&[1, 5, 6, 2], "inconclusive")] {
        let scratch = scratch("robot", &format!("{rest}[live]\ntime = 'at'\n"));
        let mut run = Watching::start(&scratch, &[]);
        times.iter().for_each(|time| run.say("robot", &format!(r#"{{"at": {time}, "n": {time}}}"#)));
        run.end_input();
        assert_eq!(run.wait_for("scenario")["verdict"], verdict);
        assert_eq!(run.result().0["verdict"], verdict);
    }
}

#[test]
fn a_fleet_has_a_trace_for_each_key_and_with_none_is_inconclusive() {
    let scratch = scratch("robots.{id}.pose", LIMIT);
    let mut run = Watching::start(&scratch, &["--record", "rec", "--workers", "3"]);
    for (key, speed) in [("c", 1), ("a", 1), ("b", 1), ("a", 5), ("d", 0)] {
        run.say(&format!("robots.{key}.pose"), &format!(r#"{{"speed": {speed}}}"#));
    }
    assert_eq!(run.wait_for("violation")["key"], "a");
    run.say("robots.10.0.0.7.pose", r#"{"speed": 9}"#);
    assert!(run.wait_for("warning")["message"].as_str().unwrap().contains("not one segment"));
    run.end_input();
    let (result, _) = run.result();
    let verdicts: Vec<_> =
        result["runs"].as_array().unwrap().iter().map(|run| json!([run["key"], run["verdict"]])).collect();
    assert_eq!(
        json!(verdicts),
        json!([
            ["c", "satisfied"],
            ["a", "violated"],
            ["b", "satisfied"],
            ["d", "satisfied"],
            [".../other keys", "inconclusive"]
        ])
    );
    assert_replays(&scratch, "rec", &result);

    let empty = scratch.run(&["watch", "-s", "spec.toml", "--record", "none", "--format", "json"]);
    assert_eq!(empty.status, 3);
    assert_replays(&scratch, "none", &serde_json::from_str(empty.stdout.lines().last().unwrap()).unwrap());
}

#[test]
fn record_needs_nothing_to_judge() {
    let scratch = scratch("robot", "");
    let mut run = Watching::spawn(&mut scratch.command(&["record", "-s", "spec.toml", "logs/rec"]));
    run.say("robot", r#"{"speed": 3}"#);
    run.end_input();
    assert_eq!(run.result(), (json!({"event": "result", "messages": 1, "dropped": 0, "late": 0}), 0));
    assert_eq!(scratch.run(&["check", "-f", "G(robot.speed < 2)", "logs"]).status, 1);
}

#[test]
fn a_spec_that_cannot_run_live_is_refused() {
    let two = "[brokers.a]\nurl = 'stdin:'\n[brokers.b]\nurl = 'stdin:'\n[entities.robot]\ntopic = 'robot'\n";
    for (spec, words) in [
        ("", &["no broker"][..]),
        ("[brokers.a]\nurl = 'stdin:'\n[entities.robot]\n", &["[entities.robot]", "`topic`"]),
        (two, &["[entities.robot]", "`broker`"]),
        ("[brokers.a]\nurl = 'stdin:'\n[live]\nlateness = 1\n", &["`lateness`", "`time`"]),
        ("[brokers.a]\nurl = 'stdin:'\n[live]\nmax_jump = 1\n", &["`max_jump`", "`time`"]),
        ("[brokers.a]\nurl = 'stdin:'\n[live]\nclock = 'shared'\n", &["`clock`", "`time`"]),
    ] {
        let scratch = Scratch::with(&[("spec.toml", &format!("{spec}{LIMIT}"))]);
        scratch.run(&["watch", "-s", "spec.toml"]).assert_refused(words);
    }
}

#[test]
fn it_warns_of_a_formula_whose_memory_can_grow() {
    let scratch = scratch(
        "robot",
        "[properties]\nsome_day = 'G(robot.a -> F robot.b)'\nalways = 'G robot.a && F robot.b'\n",
    );
    let stderr = scratch.run(&["watch", "-s", "spec.toml"]).stderr;
    assert!(stderr.contains("`some_day` has an unbounded") && !stderr.contains("`always` has"), "{stderr}");
}

#[test]
fn it_names_the_keys_that_it_does_not_use() {
    let keys = "[trace]\ntime = 'at'\nties = 'last'\nsort = true\n[live]\ntime = 't'\nclock = 'shared'\n";
    let scratch = scratch("robot", &format!("{keys}[properties]\np = 'G robot.a'\n"));
    let stderr = scratch.run(&["watch", "-s", "spec.toml"]).stderr;
    assert!(
        stderr.contains("use `time`, `sort` under [trace]") && stderr.contains("`clock` under"),
        "{stderr}"
    );
}

#[test]
fn a_message_log_is_refused_out_of_order_unless_it_is_sorted() {
    let line = |(time, flow)| {
        format!("{{\"time_ms\": {time}, \"topic\": \"lab/pump\", \"payload\": {{\"flow\": {flow}}}}}\n")
    };
    let log = [(0, 1), (2000, 1), (500, 7)].map(line).concat() + "{\"time_ms\": 3000, \"top";
    let scratch = Scratch::with(&[("log.jsonl", &log)]);
    let check = ["check", "-f", "G(lab.pump.flow < 5)", "log.jsonl", "--format", "json"];
    scratch.run(&check).assert_refused(&["line 3", "--sort"]);
    let sorted = scratch.run(&[&check[..], &["--sort"]].concat());
    assert_eq!(
        sorted.json()["runs"][0]["properties"]["formula"]["violations"],
        json!([{"start": 0.5, "end": 2.0}])
    );
    assert!(sorted.stderr.contains("line 4"), "{sorted:?}");
}
