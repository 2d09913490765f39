//! `check --baseline`: what counts as worse than before.

use serde_json::{Value, json};

use crate::support::{Scratch, example};

const SPEC: &str = "properties.low = 'G(x < 5)'\nmetrics.peak = 'max(past(x))'\n";

/// Writes a night's runs, each by its name and its greatest value.
fn night(scratch: &Scratch, directory: &str, peaks: &[(&str, &str)]) {
    for (name, peak) in peaks {
        scratch.write(&format!("{directory}/{name}.csv"), format!("time,x\n0,0\n1,{peak}\n2,0\n"));
    }
}

/// With `old.json` from these runs.
fn after(spec: &str, peaks: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(&[("spec.toml", spec)]);
    night(&scratch, "archive/monday", peaks);
    assert_ne!(scratch.line("check -s spec.toml archive/monday --json old.json").status, 2);
    scratch
}

/// The status, and each change as its kind, trace and name.
fn compared(scratch: &Scratch, more: &str) -> (i32, Value) {
    let ran = scratch.line(&format!("check -s spec.toml --baseline old.json --format json {more}"));
    let changes = ran.json()["baseline"]["changes"].as_array().unwrap().clone();
    let changes = changes.iter().filter(|it| it["kind"] != "metric");
    (ran.status, changes.map(|it| json!([it["kind"], it["trace"], it["name"]])).collect())
}

#[test]
fn only_a_worse_verdict_is_a_regression() {
    let peaks = ["1", "NaN", "9"];
    for (before, was) in peaks.into_iter().enumerate() {
        for (now, is) in peaks.into_iter().enumerate() {
            let scratch = after(SPEC, &[("a", was)]);
            night(&scratch, "new", &[("a", is)]);
            let expected = match now.cmp(&before) {
                std::cmp::Ordering::Greater => (1, json!([["failure", "new/a.csv", "low"]])),
                std::cmp::Ordering::Less if is == "NaN" => (0, json!([["blind", "new/a.csv", "low"]])),
                std::cmp::Ordering::Less => (0, json!([["fix", "new/a.csv", "low"]])),
                std::cmp::Ordering::Equal => (0, json!([])),
            };
            assert_eq!(compared(&scratch, "new"), expected, "from {was} to {is}");
        }
    }
}

#[test]
fn traces_are_matched_by_their_path_under_the_directory_and_by_key() {
    let scratch = after(SPEC, &[("wet/run", "9"), ("dry/run", "1")]);
    night(&scratch, "same", &[("wet/run", "9"), ("dry/run", "1")]);
    for spelling in ["same", "./same/", "same/wet/run.csv same/dry/run.csv"] {
        assert_eq!(compared(&scratch, spelling), (0, json!([])), "{spelling}");
    }
    night(&scratch, "new", &[("wet/run", "1"), ("dry/run", "9")]);
    let swapped = json!([["failure", "new/dry/run.csv", "low"], ["fix", "new/wet/run.csv", "low"]]);
    assert_eq!(compared(&scratch, "new"), (1, swapped));

    scratch.write("monday.csv", "time,id,x\n0,a,9\n0,b,1\n");
    scratch.write("tuesday.csv", "time,id,x\n0,b,9\n0,a,9\n");
    scratch.line("check -s spec.toml monday.csv --by id --json old.json");
    let (status, changes) = compared(&scratch, "tuesday.csv --by id");
    assert!(
        status == 1 && changes.as_array().unwrap().len() == 1 && changes[0][1].to_string().contains('b'),
        "{changes}"
    );
}

#[test]
fn what_is_missing_or_new_and_failing_is_a_regression() {
    let scratch = after(SPEC, &[("a", "1"), ("b", "9")]);
    night(&scratch, "new", &[("a", "1")]);
    assert_eq!(compared(&scratch, "new"), (1, json!([["missing", "archive/monday/b.csv", null]])));
    night(&scratch, "new", &[("b", "9"), ("c", "1")]);
    assert_eq!(compared(&scratch, "new"), (0, json!([["new", "new/c.csv", null]])));
    night(&scratch, "new", &[("c", "NaN")]);
    assert_eq!(compared(&scratch, "new --allow-inconclusive"), (1, json!([["failure", "new/c.csv", "low"]])));
    scratch.write("new/c.csv", "time,y\n0,1\n");
    assert_eq!(compared(&scratch, "new").0, 2);

    scratch.write("spec.toml", "properties.high = 'G(x >= 0)'\nmetrics.peak = 'max(past(x))'");
    assert_eq!(
        compared(&scratch, "archive/monday"),
        (1, json!([["missing", null, "low"], ["new", null, "high"]]))
    );
    scratch.write("spec.toml", format!("{SPEC}properties.high = 'G(x > 0)'"));
    assert_eq!(compared(&scratch, "archive/monday").0, 1);
    assert_eq!(compared(&scratch, "archive/monday --only peak"), (0, json!([])));
}

#[test]
fn a_margin_may_fall_by_the_tolerance() {
    let scratch = after(SPEC, &[("a", "1"), ("b", "8")]);
    night(&scratch, "new", &[("a", "1.5"), ("b", "9")]);
    assert_eq!(compared(&scratch, "new").0, 0);
    assert_eq!(compared(&scratch, "new --tolerance 1").0, 0);
    let changes = json!([["fall", "new/b.csv", "low"], ["margin", "new/a.csv", "low"]]);
    assert_eq!(compared(&scratch, "new --tolerance 0.5"), (1, changes));
    scratch
        .line("check -s spec.toml new --baseline old.json --tolerance -1")
        .assert_refused(&["not negative"]);
    scratch.line("check -s spec.toml new --baseline old.json").assert_says(
        0,
        &[
            "new/a.csv low satisfied, 4 satisfied, 3.5",
            "new/a.csv peak 1 1.5",
            "No regression since old.json",
        ],
    );
}

#[test]
fn a_change_in_the_spec_is_said() {
    let spec = "params.top = 5\nsignals.level = 'x'\nproperties.low = 'G(level < $top)'";
    let scratch = after(spec, &[("a", "1")]);
    for (old, new, words) in [
        ("level <", "level <=", "changed from `G(level < $top)` to `G(level <= $top)`"),
        ("'x'", "'x / 2'", "`low` changed in a named expression"),
        ("top = 5", "top = 6", "`top` changed from 5 to 6"),
        ("low =", "low.severity = 'warning'\nproperties.low.formula =", "`low` has become a warning"),
    ] {
        scratch.write("spec.toml", spec.replace(old, new));
        scratch.line("check -s spec.toml archive/monday --baseline old.json").assert_says(0, &[words]);
    }
    scratch.write("spec.toml", spec.replace("level < ", "level<"));
    assert!(
        !scratch.line("check -s spec.toml archive/monday --baseline old.json").stdout.contains("changed")
    );
}

#[test]
fn a_report_of_the_first_release_is_a_baseline() {
    let scratch = Scratch::with(&[("old.json", include_str!("../fixtures/results-v1/check.json"))]);
    scratch.write("spec.toml", std::fs::read(example("delivery.toml")).unwrap());
    scratch.write("new/delivery.parquet", std::fs::read(example("delivery.parquet")).unwrap());
    for traces in ["new", "new/delivery.parquet"] {
        assert_eq!(compared(&scratch, traces), (0, json!([])));
    }
    let slower = json!([["failure", "new/delivery.parquet", "speed_limit"]]);
    assert_eq!(compared(&scratch, "new --param limit=1"), (1, slower));
}

#[test]
fn a_baseline_may_be_replaced_by_its_run_and_a_broken_one_is_refused() {
    let scratch = after(SPEC, &[("a", "1")]);
    let old = scratch.read("old.json");
    // As Windows PowerShell saves what is redirected.
    scratch.write(
        "old.json",
        Vec::from_iter(format!("\u{feff}{old}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    night(&scratch, "new", &[("a", "9")]);
    assert_eq!([(); 2].map(|()| compared(&scratch, "new --json old.json").0), [1, 0]);

    for (content, words) in [
        (&old[..old.len() / 2], "not a whole report"),
        ("", "not a whole report"),
        ("{\"version\": 1}", "not a whole report"),
        ("{\"version\": 2}", "version 2"),
    ] {
        scratch.write("old.json", content);
        scratch.line("check -s spec.toml new --baseline old.json").assert_refused(&["old.json", words]);
    }
    scratch.line("check -s spec.toml new --baseline none.json").assert_refused(&["none.json"]);
}

#[test]
fn directories_and_merged_runs_keep_what_tells_them_apart() {
    let scratch = after(SPEC, &[("dry/run", "9"), ("wet/run", "1")]);
    scratch.line("check -s spec.toml archive/monday/dry archive/monday/wet --json old.json");
    night(&scratch, "new", &[("dry/run", "1"), ("wet/run", "9")]);
    let swapped = json!([["failure", "new/wet/run.csv", "low"], ["fix", "new/dry/run.csv", "low"]]);
    assert_eq!(compared(&scratch, "new/wet new/dry"), (1, swapped));

    scratch.write("spec.toml", "properties.low = 'G(p.x < 5)'");
    night(&scratch, "first", &[("a_p", "9")]);
    night(&scratch, "second", &[("b_p", "9")]);
    scratch.line("check -s spec.toml --merge p=first/*_p.csv --json old.json");
    assert_eq!(
        compared(&scratch, "--merge p=second/*_p.csv"),
        (1, json!([["failure", "b", "low"], ["missing", "a", null]]))
    );
}

#[test]
fn a_failed_scenario_hides_no_further_goal() {
    let spec = "goals.high = { type = 'condition', when = 'x > 5' }\ngoals.never = { type = 'condition', when = 'x < 0' }";
    let scratch = after(spec, &[("a", "9")]);
    assert_eq!(compared(&scratch, "archive/monday"), (0, json!([])));
    night(&scratch, "new", &[("a", "1")]);
    let changes = json!([["failure", "new/a.csv", "default: high"], ["margin", "new/a.csv", "default"]]);
    assert_eq!(compared(&scratch, "new"), (1, changes));
}

#[test]
fn a_premise_that_no_longer_holds_is_listed_and_an_unreadable_trace_is_not_forgotten() {
    let scratch = after("properties.low = 'G(x > 2 -> x < 5)'", &[("a", "3")]);
    night(&scratch, "new", &[("a", "1")]);
    assert_eq!(compared(&scratch, "new"), (0, json!([["blind", "new/a.csv", "low"]])));

    night(&scratch, "archive/monday", &[("b", "oops")]);
    assert_eq!(scratch.line("check -s spec.toml archive/monday --json old.json").status, 2);
    night(&scratch, "new", &[("a", "3")]);
    assert_eq!(compared(&scratch, "new"), (1, json!([["missing", "b.csv", null]])));
}
