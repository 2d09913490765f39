//! The specs in `examples/goals` and in the docs give the results that their comments claim.
//!
//! A claim is a comment such as `# violated at 3 s` or `# completed at 8 s`, after a key or a table's
//! header. In the docs, a spec's trace is the `csv` or `jsonl` block that follows it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::Scratch;

const RESULTS: [&str; 9] =
    ["is ", "satisfied", "violated", "inconclusive", "completed", "failed", "terminated", "idle", "refused:"];

/// Each name, and what is claimed of it.
fn claims(spec: &str) -> Vec<(&str, &str)> {
    let commented = spec.lines().filter_map(|line| line.rsplit_once(" # "));
    (commented.filter(|(_, comment)| RESULTS.iter().any(|word| comment.starts_with(word))))
        .map(|(code, claim)| (code.split([' ', ']']).next().unwrap().rsplit('.').next().unwrap(), claim))
        .collect()
}

fn find_goal<'a>(goal: &'a Value, name: &str) -> Option<&'a Value> {
    let below = || goal["children"].as_array()?.iter().find_map(|child| find_goal(child, name));
    if goal["name"] == name { Some(goal) } else { below() }
}

/// A result in the words of a claim: a goal's end, or a property's first violation.
fn result(run: &Value, name: &str) -> String {
    if let Some(metric) = run["metrics"].get(name) {
        return format!("is {}", metric.as_f64().unwrap());
    }
    let scenarios = run["scenarios"].as_object().unwrap().values();
    let mut goals = scenarios.flat_map(|scenario| scenario["goals"].as_object().unwrap().values());
    let (word, time) = match run["properties"].get(name).or(run["scenarios"].get(name)) {
        Some(judged) => (&judged["verdict"], &judged["violations"][0]["start"]),
        None => goals
            .find_map(|goal| find_goal(goal, name))
            .map(|goal| (&goal["state"], &goal["end"]))
            .expect(name),
    };
    let word = word.as_str().unwrap();
    time.as_f64().map_or(word.into(), |time| format!("{word} at {time} s"))
}

fn verify(spec: &str, trace: &str) {
    let claims = claims(spec);
    assert!(!claims.is_empty(), "this claims nothing:\n{spec}");
    let scratch = Scratch::with(&[("spec.toml", spec), ("trace.csv", trace)]);
    for algorithm in ["incremental", "naive"] {
        let ran = scratch.run(&[
            "check",
            "-s",
            "spec.toml",
            "trace.csv",
            "--format",
            "json",
            "--algorithm",
            algorithm,
        ]);
        for &(name, claim) in &claims {
            match claim.strip_prefix("refused: ") {
                Some(words) => ran.assert_refused(&[words]),
                None => {
                    assert_eq!(result(&ran.json()["runs"][0], name), claim, "{name}, {algorithm}:\n{spec}")
                }
            }
        }
    }
}

#[test]
fn goal_examples_give_their_results() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/goals")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let specs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
    assert!(!specs.is_empty());
    for spec in specs {
        let [spec, trace] =
            [spec.clone(), spec.with_extension("csv")].map(|it| fs::read_to_string(it).unwrap());
        verify(&spec, &trace);
    }
}

#[test]
fn specs_in_the_docs_give_their_results() {
    for page in [
        include_str!("../../docs/formulas.md"),
        include_str!("../../docs/measures.md"),
        include_str!("../../docs/cookbook.md"),
        include_str!("../../docs/spec.md"),
        include_str!("../../docs/goals.md"),
        include_str!("../../docs/from-goalee.md"),
        include_str!("../../docs/live.md"),
        include_str!("../../docs/traces.md"),
        include_str!("../../docs/messages.md"),
    ] {
        let blocks: Vec<_> =
            page.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n')).collect();
        assert!(blocks.iter().any(|(language, _)| *language == "toml"));
        for (at, &(_, spec)) in blocks.iter().enumerate().filter(|(_, (language, _))| *language == "toml") {
            if let Some(("csv" | "jsonl", trace)) = blocks.get(at + 1) {
                verify(spec, trace);
            } else {
                assert_eq!(claims(spec), [], "this has no trace");
                assert_eq!(tracegate::Spec::from_toml(spec).unwrap().check(), Ok(Vec::new()));
            }
        }
    }
}
