//! `--retain`, and the checkpoints that stand for what it deletes.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{MISSION, RESUME, scratch, spec, suspend, told};
use crate::support::Scratch;
use crate::watching::{Watching, assert_replays};

const RETAIN: [&str; 5] = ["--record", "rec", "--resume", "--retain", "1s"];

fn stamped(rest: &str) -> String {
    format!("{rest}[live]\ntime = 't'\n")
}

fn say(run: &mut Watching, id: &str, second: u32, speed: f64, x: f64) {
    run.say(&format!("lab.{id}"), &json!({"t": second, "speed": speed, "x": x}).to_string());
}

/// The number of the first part that is left.
fn first_part(scratch: &Scratch) -> u64 {
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(scratch.path("rec/_recording.json")).unwrap()).unwrap();
    manifest["first_part"].as_u64().unwrap_or(0)
}

/// A run in which `fast` was too fast twice and `a` got half way, of which no message is left but the latest.
fn pruned() -> (Scratch, Watching) {
    let scratch = scratch(&stamped(MISSION));
    let mut run = Watching::start(&scratch, &RETAIN);
    for second in 0..200 {
        say(
            &mut run,
            "a",
            second,
            if second == 50 { 1.75 } else { 1.0 },
            if second == 30 { 5.0 } else { 0.0 },
        );
        say(&mut run, "fast", second, if [20, 40].contains(&second) { 3.0 } else { 1.0 }, 0.0);
    }
    say(&mut run, "last", 0, 3.0, 0.0);
    (1..3).for_each(|second| say(&mut run, "last", second, 3.0, 0.0));
    while run.wait_for("violation")["key"] != "last" {}
    let parts = std::fs::read_dir(scratch.path("rec")).unwrap().filter_map(|file| {
        file.unwrap()
            .file_name()
            .to_str()?
            .strip_prefix("_part-")?
            .strip_suffix(".journal")?
            .parse::<u64>()
            .ok()
    });
    let (latest, deadline) = (parts.max().unwrap(), Instant::now() + Duration::from_secs(120));
    while first_part(&scratch) <= latest {
        assert!(Instant::now() < deadline, "nothing was deleted");
        std::thread::sleep(Duration::from_millis(50));
    }
    (scratch, run)
}

fn of(result: &Value, run: usize, property: &str) -> Value {
    let property = &result["runs"][run]["properties"][property];
    json!([property["verdict"], property["violation_count"], property["robustness"]["upper"]])
}

#[test]
fn verdicts_counts_and_progress_outlast_their_messages() {
    let (scratch, mut run) = pruned();
    let (result, _) = suspend(&mut run);
    assert!(!scratch.path("rec/part-000000.parquet").exists());
    let checked =
        scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json", "--html", "page.html"]).json();
    assert_eq!(checked["digest"], result["digest"]);
    assert_eq!(
        [of(&checked, 0, "speed"), of(&checked, 1, "speed")],
        [json!(["satisfied", 0, 0.25]), json!(["violated", 2, -1.0])]
    );

    let mut run = Watching::start(&scratch, &RESUME);
    let standing = run.wait_for("resumed")["standings"][0].clone();
    assert_eq!(json!([standing["violations"], standing["violated"], standing["raised"]]), json!([3, 2, 1]));
    (300..303).for_each(|second| say(&mut run, "a", second, 1.0, 10.0));
    let (result, _) = suspend(&mut run);
    assert_eq!(told(&run.events, "a"), ["goal dock completed", "scenario mission satisfied"]);
    assert!(told(&run.events, "fast").is_empty() && told(&run.events, "last").is_empty());
    let out = &result["runs"][0]["scenarios"]["mission"]["goals"]["out"];
    assert_eq!(json!([out["end"], result["messages"], result["runs"][0]["rows"]]), json!([30.0, 406, 203]));
    assert_replays(&scratch, "rec", &result);

    // Whatever does not read the checkpoint finds no pass either.
    let swept = scratch.run(&[
        "sweep",
        "-s",
        "spec.toml",
        "-f",
        "G(robot.speed < $limit)",
        "--param",
        "limit=9,10",
        "rec",
    ]);
    assert!(swept.stderr.contains("--retain") && !swept.stdout.contains("satisfied"), "{swept:?}");
}

#[test]
fn a_changed_check_says_from_when_it_was_judged_and_does_not_pass() {
    let (scratch, mut run) = pruned();
    scratch.write(
        "spec.toml",
        spec(&stamped(&MISSION.replace("[properties]", "[properties]\nslow = 'G(robot.speed < 1.5)'"))),
    );
    run.signal("HUP");
    assert!(run.wait_for("warning")["message"].as_str().unwrap().starts_with("`slow` is new or changed"));
    run.wait_for("reloaded");
    (200..203).for_each(|second| say(&mut run, "fast", second, 1.75, 0.0));
    (0..3).for_each(|second| say(&mut run, "new", second, 1.0, 0.0));
    let (result, _) = suspend(&mut run);
    assert_eq!(
        [0, 1, 3].map(|run| of(&result, run, "slow")[0].clone()),
        ["inconclusive", "violated", "satisfied"]
    );
    assert_eq!(of(&result, 1, "speed"), json!(["violated", 2, -1.0]));
    let doubt = result["runs"][0]["properties"]["slow"]["doubts"][0].as_str().unwrap();
    assert!(doubt.contains("judged only from 188.9"), "{doubt}");
    assert_eq!(
        scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json"]).json()["digest"],
        result["digest"]
    );

    scratch.write("spec.toml", spec(&stamped("[properties]\nfew = 'G(count(robot.speed > 2) < 2)'\n")));
    for flags in [&RESUME[..], &["--record", "new", "--resume", "--retain", "7d"]] {
        scratch.run(&[&["watch", "-s", "spec.toml"], flags].concat()).assert_refused(&[
            "`few`",
            "without a bound",
            "--retain",
        ]);
    }
    let checked = scratch.run(&["check", "-s", "spec.toml", "rec", "--format", "json"]).json();
    assert_eq!(of(&checked, 1, "few")[0], "inconclusive");
}

/// The fixture was made by the first release with checkpoints. Its id `gone` was forgotten.
#[test]
fn a_checkpoint_of_the_first_version_opens_whole_and_a_damaged_one_is_refused() {
    let (scratch, fixture) =
        (Scratch::with(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/checkpoint-v1"));
    let mut checkpoints = Vec::new();
    for file in std::fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        let name = format!("rec/{}", file.file_name().to_str().unwrap());
        scratch.write(&name, std::fs::read(file.path()).unwrap());
        checkpoints.extend(name.contains("_checkpoint-").then_some(name));
    }
    let check = || scratch.run(&["check", "-s", "rec/_spec.toml", "rec", "--format", "json"]);
    let expected: Value =
        serde_json::from_slice(&std::fs::read(scratch.path("rec/_result.json")).unwrap()).unwrap();
    assert_eq!(check().json()["digest"], expected["digest"]);

    assert_eq!(checkpoints.len(), 2);
    for name in &checkpoints {
        let bytes = std::fs::read(scratch.path(name)).unwrap();
        let mut damaged = bytes.clone();
        damaged[bytes.len() / 2] ^= 1;
        scratch.write(name, damaged);
        check().assert_refused(&["checkpoint"]);
        std::fs::remove_file(scratch.path(name)).unwrap();
        check().assert_refused(&["checkpoint"]);
        scratch.write(name, bytes);
    }
}
