//! Goals and scenarios, as `check` reports them.

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// Checks a spec with both algorithms, a row at a time and all at once.
fn check(spec: &str, trace: &str, flags: &[&str]) -> Ran {
    let scratch = Scratch::with(&[("spec.toml", spec), ("trace.csv", trace)]);
    let run = |way: &[&str]| scratch.run(&[&["check", "-s", "spec.toml", "trace.csv"], flags, way].concat());
    let [whole, by_row] = [run(&[]), run(&["--batch-size", "1"])];
    assert_eq!(whole.stdout, by_row.stdout);
    let digest = |way: &[&str]| {
        scratch.run(&[&["check", "-s", "spec.toml", "trace.csv", "--format", "json"], way].concat()).json()["digest"].clone()
    };
    if whole.status != 2 {
        assert_eq!(digest(&[]), digest(&["--algorithm", "naive"]));
    }
    whole
}

/// How a goal with these lines ends, in a scenario of its own.
#[track_caller]
fn ending(lines: &str, trace: &str) -> String {
    let report = check(&format!("[goals.it]\n{lines}"), trace, &["--format", "json"]).json();
    let goal = &report["runs"][0]["scenarios"]["default"]["goals"]["it"];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    format!("{} at {}: {}", text(&goal["state"]), goal["end"].as_f64().unwrap(), text(&goal["reason"]))
}

#[test]
fn rate_counts_messages_whether_or_not_they_differ() {
    let rate = |more: &str, times: &[f64]| {
        let rows: String = times.iter().map(|time| format!("{time},1,\n")).collect();
        let lines = format!("type = 'rate'\nentity = 'imu'\ninterval = 1\nwindow = 3\n{more}");
        ending(&lines, &format!("time,imu.x,other\n{rows}20,,1\n"))
    };
    let apart = |mean| format!("the latest 3 messages of imu came {mean} s apart on average");
    assert_eq!(rate("tolerance = 0", &[0.0, 3.0, 4.0, 5.0]), format!("completed at 5: {}", apart("1")));
    assert_eq!(rate("tolerance = 0.1", &[0.0, 1.0, 2.2]), format!("completed at 2.2: {}", apart("1.1")));
    assert_eq!(
        rate("tolerance = 0.1", &[0.0, 1.0, 2.3]),
        format!("failed at 20: the trace ended: {}", apart("1.15"))
    );
    assert_eq!(
        rate("tolerance = 0\nmax_duration = 1.5", &[0.0, 1.0, 2.0]),
        "failed at 1.5: timed out after 1.5 s: imu sent 2 of the 3 messages needed"
    );
    // Spacings of 0.5 and 1.5 have a sample standard deviation of 0.7071.
    assert_eq!(
        rate("tolerance = 0\njitter = 0.708", &[0.0, 0.5, 2.0]),
        format!("completed at 2: {}", apart("1"))
    );
    assert_eq!(
        rate("tolerance = 0\njitter = 0.707", &[0.0, 0.5, 2.0]),
        format!("failed at 20: the trace ended: {}, but too unevenly", apart("1"))
    );
}

#[test]
fn a_message_is_an_instant_with_any_sample_of_the_entity() {
    let lines = "type = 'rate'\nentity = 'imu'\ninterval = 1\ntolerance = 0\nwindow = 4";
    let trace = "time,imu.x,imu.y,imu2.x\n0,1,1,\n0.5,,,1\n1,1,,\n2,,NaN,\n3,1,1,\n";
    assert!(ending(lines, trace).starts_with("completed at 3:"));
}

#[test]
fn latency_runs_from_the_first_trigger() {
    let latency = |more: &str| {
        let trace = "time,stop,speed\n0,0,0\n1,0,2\n2,1,2\n3,0,2\n4,1,1\n5,1,0\n6,1,0\n";
        ending(&format!("type = 'latency'\n{more}"), trace)
    };
    let braking = |more| latency(&format!("trigger = 'stop'\nresponse = 'speed == 0'\n{more}"));
    assert_eq!(braking("max_latency = 3"), "completed at 5: triggered at 2 s, and answered after 3 s");
    assert_eq!(
        braking("max_latency = 2.5"),
        "failed at 4.5: triggered at 2 s, and not answered within 2.5 s"
    );
    assert_eq!(
        braking("max_latency = 3\nmax_duration = 4"),
        "failed at 4: timed out after 4 s: triggered at 2 s, and not answered"
    );
    assert_eq!(
        latency("trigger = 'stop'\nresponse = 'speed > 0'\nmax_latency = 0"),
        "completed at 2: triggered at 2 s, and answered after 0 s"
    );
    assert_eq!(
        latency("trigger = 'speed > 5'\nresponse = 'stop'\nmax_latency = 1"),
        "failed at 6: the trace ended: never triggered"
    );
}

#[test]
fn deadline_goes_by_the_wall_clock() {
    let deadline = |times: &str| {
        let trace = "time,home\n2024-07-01T22:59:00Z,1\n2024-07-01T22:59:10Z,0\n2024-07-01T23:00:00Z,1\n2024-07-01T23:01:00Z,1\n";
        ending(&format!("type = 'deadline'\nwhen = 'home'\n{times}"), trace)
    };
    let in_time = |at| format!("completed at {at}: the condition was true at {at} s, in time");
    assert_eq!(deadline("by = '23:00'"), in_time(0));
    assert_eq!(deadline("after = '22:59:05'\nby = '23:00'"), in_time(5));
    assert_eq!(deadline("after = '22:59:10'\nby = '2024-07-02T01:00:00+02:00'"), in_time(60));
    assert_eq!(
        deadline("after = '22:59:10'\nby = '22:59:59'"),
        "failed at 59: the condition was not true in time, by 59 s"
    );
    assert_eq!(deadline("by = '22:00'"), "failed at 0: its `by` had passed before it started");
    // The trace's first day there is the second of July.
    assert_eq!(deadline("after = '00:59:30'\nby = '01:00'\nzone = 'Europe/Berlin'"), in_time(60));
}

#[test]
fn a_change_of_text_is_seen_although_a_formula_reads_it_too() {
    let spec = "[settings]\ninit = { 'arm.mode' = 'a' }\n[properties]\np = \"G(arm.mode != 'off')\"\n\
                [goals.it]\ntype = 'change'\nentity = 'arm'";
    let report = check(spec, "time,arm.mode\n0,\n1,a\n2,b\n3,c\n", &["--format", "json"]).json();
    assert_eq!(report["runs"][0]["scenarios"]["default"]["goals"]["it"]["end"], 2.0);
    let spec = spec.replace("init = { 'arm.mode' = 'a' }", "");
    let report = check(&spec, "time,arm.mode\n0,b\n1,b\n2,c\n", &["--format", "json"]).json();
    assert_eq!(report["runs"][0]["scenarios"]["default"]["goals"]["it"]["end"], 2.0);
}

const PATROL: &str = "
[goals.route]
type = 'waypoints'
entity = 'robot'
waypoints = [{ x = 1, y = 0 }, { x = 2, y = 0 }, { x = 9, y = 9 }]
max_duration = 4

[goals.dock]
type = 'circle'
entities = ['robot']
center = { x = 0, y = 0 }
radius = 0.5

[goals.visits]
type = 'repeat'
goal = 'dock'
times = 5
fresh = true

[goals.pit]
type = 'rectangle'
entities = ['robot']
corner = { x = 5, y = -1 }
length_x = 2
length_y = 2
for_duration = 0.5

[goals.rest]
type = 'condition'
when = 'robot.position.x == 0'

[scenarios.patrol]
run = 'sequential'
goals = ['route', 'visits', 'rest']
fatal_goals = ['pit']
";

#[test]
fn the_text_report_shows_the_tree() {
    let xs = [0, 1, 2, 1, 0, 1, 0, 1, 0, 1, 0, 6, 6];
    let rows: String = xs.iter().enumerate().map(|(time, x)| format!("{time},{x},0\n")).collect();
    let ran = check(PATROL, &format!("time,robot.position.x,robot.position.y\n{rows}"), &[]);
    let tree = "
                route        failed      0 to 4 s      timed out after 4 s: never reached waypoint 3 of 3; came within 9 of it, at 2 s
                  waypoints reached at 1 s, 2 s
                visits       terminated  4 to 11.5 s   the scenario ended first
                  dock #1    completed   4 to 4 s      robot was inside from the start
                  dock #2    completed   5 to 6 s      robot entered at 6 s
                  dock #3    completed   7 to 8 s      robot entered at 8 s
                  dock #5    terminated  11 to 11.5 s  the scenario ended first; came within 5.5 of it, at 11 s
                  … --format json has 1 more round
                rest         idle                      never started
                pit (fatal)  completed   0 to 11.5 s   robot entered at 11 s, and stayed inside for 0.5 s
";
    assert!(ran.stdout.contains("score 0: the fatal goal `pit` completed at 11.5 s"), "{}", ran.stdout);
    assert!(ran.status == 1 && ran.stdout.contains(tree), "{}", ran.stdout);
}

#[test]
fn a_pass_that_saw_nothing_names_the_signal() {
    let spec = "[goals.cool]\ntype = 'condition'\nwhen = 'heat > 90'\ntag = 'avoid'";
    let ran = check(spec, "time,heat\n0,20\n1,NaN\n2,20\n", &[]);
    assert!(ran.status == 3 && ran.stdout.contains("`heat` turned unknown at 1 s"), "{ran:?}");
}

#[test]
fn every_mistake_in_the_goals_is_reported_at_once_with_its_line() {
    let spec = "[goals.a]
type = 'complex'
goals = ['b', 'dokc']
[goals.b]
type = 'repeat'
goal = 'b'
times = 2
[goals.dock]
type = 'circle'
entities = ['robot']
center = { x = 0, y = 0 }
radius = -1
max_duration = -2
length_x = 3
[goals.soon]
type = 'condition'
when = 'F[0,1](x > 0)'
[goals.some]
type = 'stream'
signal = 'x'
values = [1, 2]
strategy = 'exactly_x'
x = 3
[scenarios.s]
goals = ['a', 'dock', 'soon', 'some']
weights = [1]
";
    let lines = [3, 6, 12, 13, 14, 17, 23, 26].map(|line| format!("spec.toml:{line}:"));
    check(spec, "time,x\n0,1\n", &[]).assert_refused(&lines.each_ref().map(String::as_str));
}

#[test]
fn a_tree_that_is_too_deep_or_too_large_is_refused() {
    let tower = |levels: usize, parent: fn(usize) -> String| {
        let parents: String =
            (0..levels).map(|level| format!("[goals.g{}]\n{}\n", level + 1, parent(level))).collect();
        check(&format!("[goals.g0]\ntype = 'condition'\nwhen = 'x > 0'\n{parents}"), "time,x\n0,1\n", &[])
    };
    tower(5000, |below| format!("type = 'complex'\ngoals = ['g{below}']")).assert_refused(&["deep"]);
    tower(30, |below| format!("type = 'complex'\ngoals = ['g{below}', 'g{below}']"))
        .assert_refused(&["goals"]);
    tower(5, |below| format!("type = 'repeat'\ngoal = 'g{below}'\ntimes = 1000")).assert_refused(&["goals"]);
}

#[test]
fn a_stamp_is_no_change() {
    let spec = "trace.time = 'at'\ngoals.moves = { type = 'change', entity = 'a' }\n\
        goals.beats = { type = 'rate', entity = 'a', interval = 1, tolerance = 0.1, window = 3 }";
    let lines = ["\"at\": 0, \"x\": 1", "\"at\": 1, \"x\": 1", "\"at\": 2"]
        .map(|it| format!("{{\"topic\": \"a\", \"payload\": {{{it}}}}}\n"));
    let scratch = Scratch::with(&[("spec.toml", spec), ("log.jsonl", &lines.concat())]);
    scratch.line("check -s spec.toml log.jsonl").assert_says(1, &["moves failed", "beats completed"]);
}
