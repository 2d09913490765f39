//! Descriptions, tags, severities, `include`, `--only`, `lint` and `init`.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, example};

const LOG: (&str, &str) = ("run.csv", "time,x\n0,1\n1,7\n2,1\n");
const SPEC: &str = r#"
[params]
top = 9

[properties]
hard = { formula = "G(x < $top)", tags = "safety" }
soft = { formula = "G(x < 5)", severity = "warning", description = "Saves wear", tags = ["comfort"] }

[goals]
rises = { type = "condition", when = "x > 5", tags = ["safety"], description = "Gets going" }
soars = { type = "condition", when = "x > 50", severity = "warning" }
"#;

/// The names of the first run's properties and scenarios.
fn judged(ran: &Ran) -> Vec<String> {
    let run = &ran.json()["runs"][0];
    let names = |table: &Value| Vec::from_iter(table.as_object().unwrap().keys().cloned());
    [names(&run["properties"]), names(&run["scenarios"])].concat()
}

#[test]
fn a_warning_is_reported_and_changes_no_status() {
    let scratch = Scratch::with(&[LOG, ("spec.toml", SPEC)]);
    let ran = scratch.line("check -s spec.toml run.csv --junit r.xml --cross-check");
    ran.assert_says(
        0,
        &[
            "violated soft",
            "Saves wear [warning only, comfort]",
            "Gets going",
            "violated default (warnings)",
            "satisfied, with 2 warnings",
        ],
    );
    assert!(scratch.read("r.xml").contains(r#"failures="0" errors="0" skipped="2""#));
    let sweep = scratch.line("sweep -s spec.toml run.csv --param top=6,9 --out rows.csv");
    sweep.assert_says(0, &["1 of 2 combinations pass"]);
    assert_eq!(scratch.line("check -s spec.toml run.csv --param top=6").status, 1);

    scratch.write("spec.toml", format!("{SPEC}[scenarios.s]\ngoals = ['rises']\nfatal_goals = ['soars']"));
    scratch.line("lint spec.toml").assert_refused(&["a warning cannot be fatal"]);
    scratch.write("spec.toml", SPEC.replace("\"warning\"", "\"warn\""));
    scratch.line("lint spec.toml").assert_refused(&["warn", "warning"]);
}

#[test]
fn a_scenario_is_judged_as_if_its_warnings_were_not_there() {
    let goals = "[goals]\nsoars = { type = 'condition', when = 'x > 50', severity = 'warning' }\n\
        blind = { type = 'condition', when = 'y > 0', tag = 'avoid', severity = 'warning' }\n\
        rises = { type = 'condition', when = 'x > 5' }\ncrash = { type = 'condition', when = 'x < 0' }\n";
    let scratch = Scratch::with(&[("run.csv", "time,x,y\n0,1,NaN\n1,7,\n2,-1,\n")]);
    for (keys, names) in [
        ("goals = ['soars', 'rises']\nrun = 'sequential'", &["s", "s (warnings)"][..]),
        ("goals = ['soars', 'rises']\nfatal_goals = ['crash']", &["s", "s (warnings)"]),
        ("goals = ['blind', 'rises']", &["s", "s (warnings)"]),
        ("goals = ['soars']", &["s"]),
    ] {
        scratch.write("spec.toml", format!("{goals}[scenarios.s]\n{keys}"));
        scratch.line("check -s spec.toml run.csv").assert_says(0, &["satisfied, with 1 warning"]);
        assert_eq!(judged(&scratch.line("check -s spec.toml run.csv --format json")), names);
    }
}

#[test]
fn only_picks_by_name_or_tag() {
    let spec = SPEC.replace("[properties]\n", "[properties]\nother = 'G(absent > 0)'\n");
    let scratch = Scratch::with(&[LOG, ("spec.toml", &spec)]);
    let only =
        |words: &str| scratch.line(&format!("check -s spec.toml run.csv --format json --only {words}"));
    assert_eq!(judged(&only("safety")), ["hard", "default"]);
    assert_eq!(judged(&only("hard,comfort")), ["hard", "soft"]);
    only("safty").assert_refused(&["`safty`", "`safety`"]);
    only("other").assert_refused(&["absent"]);
    let rows = scratch.line("sweep -s spec.toml run.csv --param top=6,8 --only hard").stdout;
    assert_eq!(
        Vec::from_iter(rows.lines().skip(1)),
        ["run.csv,6.0,hard,violated,-1.0,-1.0,", "run.csv,8.0,hard,satisfied,1.0,1.0,"]
    );
}

#[test]
fn a_live_run_goes_on_after_a_warning() {
    let spec = "brokers.in.url = 'stdin:'\nentities.a.topic = 'a'\nlive.time = 't'\n[properties]\n\
        soft = { formula = 'G(a.x < 5)', severity = 'warning' }\nhard = 'G(a.x < 9)'\nnever = 'G(a.x < 0)'";
    let scratch = Scratch::with(&[("spec.toml", spec)]);
    let mut child = scratch.spawn(&[
        "watch",
        "-s",
        "spec.toml",
        "--fail-fast",
        "--only",
        "soft,hard",
        "--format",
        "json",
    ]);
    let (mut input, output) =
        (child.stdin.take().unwrap(), std::io::BufReader::new(child.stdout.take().unwrap()));
    let mut events =
        std::io::BufRead::lines(output).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    for (from, x, name, severity) in [(0, 7, "soft", "warning"), (5, 10, "hard", "error")] {
        let message = |t: i32| format!("{}\n", json!({"topic": "a", "payload": {"t": t, "x": x}}));
        input.write_all(String::from_iter((from..from + 5).map(message)).as_bytes()).unwrap();
        let event = events.find(|event| event["event"] == "violation").unwrap();
        assert_eq!([&event["name"], &event["severity"]], [name, severity]);
    }
    assert_eq!(events.last().unwrap()["verdict"], "violated");
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn include_shares_parts_and_replaces_no_requirement() {
    let scratch = Scratch::with(&[
        LOG,
        ("specs/empty.toml", "# properties.low = 'G(x < 5)'"),
        ("specs/common/base.toml", "params.top = 5\nproperties.low = 'G(x < $top)'"),
        ("specs/common/more.json", r#"{"include": "base.toml", "properties": {"high": "G(x > 0)"}}"#),
        ("specs/main.toml", "include = ['common/base.toml', 'common/more.json']\nparams.top = 8"),
    ]);
    let ran = scratch.line("check -s specs/main.toml run.csv --format json");
    assert_eq!((judged(&ran), ran.status), (vec!["low".into(), "high".into()], 0));

    for (main, words) in [
        ("include = 'common/base.toml'\nproperties.low = 'G(true)'", &["low", "twice"][..]),
        ("include = 'main.toml'", &["includes itself"]),
        ("include = 'common/none.toml'", &["none.toml", "main.toml:1"]),
        ("[params]\ninclude = 'common/base.toml'", &["above the first table"]),
        ("include = 'empty.toml'\nproperties.p = 'G(true)'", &["empty.toml", "is empty"]),
    ] {
        scratch.write("specs/main.toml", main);
        scratch.line("check -s specs/main.toml run.csv").assert_refused(words);
    }
    scratch.write("specs/main.toml", "include = 'common/base.toml'");
    scratch.write("specs/common/base.toml", "\n\nproperties.low = 'G(x <)'");
    scratch.line("lint specs/main.toml").assert_refused(&["base.toml:3"]);
}

#[test]
fn lint_needs_no_trace() {
    let scratch = Scratch::with(&[("good.toml", SPEC), ("bad.toml", "properties.p = 'G(x < $c)'")]);
    scratch
        .line("lint good.toml")
        .assert_says(0, &["good.toml: 4 checks, 2 goals and 0 metrics, which read 1 signal"]);
    let both = scratch.line("lint bad.toml good.toml");
    both.assert_refused(&["bad.toml:1"]);
    assert!(both.stdout.contains("good.toml"));
    assert_eq!(scratch.line("lint bad.toml --param c=1").status, 0);
    for key in ["trace.time_zone = 'Mars/X'", "trace.encoding = 'Mars/X'", "brokers.b.url = 'mars://x'"] {
        scratch.write("bad.toml", format!("{key}\n{SPEC}"));
        assert_eq!(scratch.line("lint bad.toml").status, 2, "{key}");
    }
}

#[test]
fn a_log_satisfies_its_starter_spec() {
    let awkward = "t;Motor \"temp\" (°C);mode;on\n0;20,5;a'b;true\n500;21;\"c\nd\";true\n";
    let scratch = Scratch::with(&[("awkward.csv", awkward)]);
    let fixture = |name: &str| format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    let logs = [
        example("delivery.parquet"),
        fixture("flight/two-batteries.ulg"),
        fixture("ros/sqlite-bag"),
        "awkward.csv".into(),
    ];
    for log in &logs {
        let flags: &[&str] = if log == "awkward.csv" { &["--time", "t", "--time-unit", "ms"] } else { &[] };
        let spec = scratch.run(&[&["init", log], flags].concat());
        scratch.write("spec.toml", &spec.stdout);
        let ran = scratch.run(&["check", "-s", "spec.toml", log, "--format", "json"]);
        assert!(ran.status == 0 && !judged(&ran).is_empty(), "{spec:?} {ran:?}");
    }
    scratch.write("keys.csv", "time,id,x,mode\n0,a,1,on\n0,b,50,off\n1,a,2,on\n");
    scratch.line("init keys.csv --by id --out keys.toml");
    assert_eq!(scratch.line("check -s keys.toml keys.csv").status, 0);
    scratch.line("init awkward.csv --out spec.toml").assert_refused(&["exists already"]);
}
