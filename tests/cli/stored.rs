//! What an earlier release wrote is still what this one writes, or a part of it.

use serde_json::Value;

use crate::support::{Scratch, example};

/// The keys that hold words for people, or a path.
const FREE: [&str; 4] = ["text", "reason", "clock", "trace"];

fn assert_within(old: &Value, new: &Value) {
    match old {
        Value::Object(entries) => entries.iter().for_each(|(key, old)| match FREE.contains(&key.as_str()) {
            true => assert!(new[key].is_string(), "{key}"),
            false => assert_within(old, new.get(key).expect(key)),
        }),
        Value::Array(items) => {
            assert_eq!(items.len(), new.as_array().unwrap().len());
            items.iter().enumerate().for_each(|(index, old)| assert_within(old, &new[index]));
        }
        _ => assert_eq!(old, new),
    }
}

#[test]
fn results_of_version_1_keep_their_keys_columns_and_digest() {
    let (scratch, spec) = (Scratch::with(&[]), example("delivery.toml"));
    scratch.write("delivery.parquet", include_bytes!("../../examples/delivery.parquet"));
    scratch.write("eval.parquet", include_bytes!("../fixtures/results-v1/eval.parquet"));

    let report = scratch.run(&["check", "-s", &spec, "delivery.parquet", "--format", "json"]).json();
    assert_within(&serde_json::from_str(include_str!("../fixtures/results-v1/check.json")).unwrap(), &report);

    let rows = scratch.run(&["sweep", "-s", &spec, "delivery.parquet", "--param", "reaction=1,2"]).stdout;
    assert_eq!(rows, include_str!("../fixtures/results-v1/sweep.csv"));

    let eval = |more: &[&str]| scratch.run(&[&["eval", "--semantics", "delayed-qualitative"], more].concat());
    let stored = eval(&["-f", "value", "eval.parquet", "--time", "time_ns"]);
    assert_eq!(
        (stored.status, stored.stdout),
        (0, eval(&["-f", "F[0,1](speed < 0.5)", "delivery.parquet"]).stdout)
    );
}

#[test]
fn a_recording_of_version_1_gives_the_verdict_that_its_run_did_or_should_have() {
    let fixture = |name: &str| format!("{}/tests/fixtures/decoder/{name}", env!("CARGO_MANIFEST_DIR"));
    let check = |spec: &str, recording: &str| {
        Scratch::with(&[])
            .run(&["check", "-s", &fixture(spec), &fixture(recording), "--format", "json"])
            .json()
    };
    let fleet = check("late-shared-entity.toml", "recording-v1-fleet");
    assert_eq!(fleet["digest"], "7066ae0eb50011acb2d6257719e526e5");
    // One id's stamp ended this run.
    assert_eq!(check("ancient-stamp.toml", "recording-v1-ancient")["verdict"], "violated");
}
