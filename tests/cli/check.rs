//! `check` and `eval`.

use serde_json::json;

use crate::support::Scratch;

const LOG: (&str, &str) = ("run.csv", "time,speed,ack\n0,1,0\n1,1.75,0\n2.5,0.5,1\n4,0.25,0\n");

#[test]
fn the_exit_status_follows_the_verdict() {
    let scratch = Scratch::with(&[LOG]);
    let status =
        |formula, more: &[&str]| scratch.run(&[&["check", "run.csv", "-f", formula], more].concat()).status;
    assert_eq!(status("G(speed < 2)", &[]), 0);
    assert_eq!(status("G(speed < 1.5)", &[]), 1);
    assert_eq!(status("G[0,10](speed < 2)", &[]), 3);
    assert_eq!(status("G[0,10](speed < 2)", &["--allow-inconclusive"]), 0);
    assert_eq!(status("G(speed < 1.5)", &["--allow-inconclusive"]), 1);
}

#[test]
fn the_report_has_the_margin_and_the_violations() {
    let scratch = Scratch::with(&[LOG]);
    let text = scratch.run(&["check", "-f", "G(speed < 1.5)", "run.csv"]).stdout;
    for part in ["run.csv: 4 s, 4 rows", "seconds", "robustness -0.25", "1 violation: 1 to 2.5 s"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    let report = scratch.run(&["check", "-f", "G(speed < 1.5)", "run.csv", "--format", "json"]).json();
    let property = &report["runs"][0]["properties"]["formula"];
    assert_eq!(property["robustness"], json!({"lower": -0.25, "upper": -0.25}));
    assert_eq!(property["violations"], json!([{"start": 1.0, "end": 2.5}]));
    assert!(text.contains(report["digest"].as_str().unwrap()));
}

#[test]
fn the_digest_follows_the_results_and_nothing_else() {
    let scratch = Scratch::with(&[LOG, ("other/name.csv", LOG.1)]);
    let digest = |formula, more: &[&str]| {
        scratch.run(&[&["check", "--format", "json", "-f", formula], more].concat()).json()["digest"].clone()
    };
    let formula = "G(speed > 1.5 -> F[0,2] ack)";
    let first = digest(formula, &["run.csv"]);
    assert_eq!(digest(formula, &["other", "--workers", "3", "--batch-size", "1"]), first);
    assert_eq!(digest(formula, &["run.csv", "--algorithm", "naive"]), first);
    assert_eq!(digest(formula, &["run.csv", "--cross-check"]), first);
    assert_ne!(digest("G(speed > 1.5 -> F[0,1] ack)", &["run.csv"]), first);
}

#[test]
fn an_unreadable_file_does_not_stop_the_others() {
    let scratch = Scratch::with(&[("a.csv", LOG.1), ("b.csv", "time,speed\n1,0\n0,0\n"), ("c.csv", LOG.1)]);
    let ran = scratch.run(&["check", "-f", "G(speed < 2)", "a.csv", "b.csv", "c.csv", "--format", "json"]);
    ran.assert_refused(&["b.csv", "line 3", "--sort"]);
    let report = ran.json();
    assert_eq!([&report["runs"][0]["trace"], &report["runs"][1]["trace"]], ["a.csv", "c.csv"]);
    assert_eq!(report["verdict"], "inconclusive");
}

#[test]
fn bad_input_is_refused_with_the_cause() {
    let scratch = Scratch::with(&[LOG, ("empty.csv", ""), ("cut.parquet", "PAR1abcdefgh")]);
    let check = |formula: &str, trace| scratch.run(&["check", "-f", formula, trace]);
    check("G(speed < 2)", "missing.csv").assert_refused(&["missing.csv"]);
    check("G(speed < 2)", "empty.csv").assert_refused(&["empty.csv"]);
    check("G(speed < 2)", "cut.parquet").assert_refused(&["cut.parquet"]);
    check("G(sped < 2)", "run.csv").assert_refused(&["sped", "speed"]);
    check("G[2,1](speed < 2)", "run.csv").assert_refused(&["window"]);
    check(&format!("{}ack", "!".repeat(300)), "run.csv").assert_refused(&["256"]);
    scratch.run(&["check", "-f", "G ack"]).assert_refused(&["no trace"]);
}

#[test]
fn a_late_signal_and_a_single_instant_are_warned_of() {
    let scratch = Scratch::with(&[LOG, ("late.csv", "time,x,y\n0,1,\n60,1,1\n70,1,1\n")]);
    let late = scratch.run(&["check", "-f", "G(x > 0 && y > 0)", "late.csv"]);
    assert!(late.status == 3 && late.stderr.contains("at 60 s, when `y` began"), "{late:?}");
    assert!(scratch.run(&["check", "-f", "speed < 2", "run.csv"]).stderr.contains("instant"));
}

#[test]
fn eval_gives_the_start_the_changes_and_the_end() {
    let scratch = Scratch::with(&[LOG]);
    let eval = |more: &[&str]| scratch.run(&[&["eval", "-f", "F[0,1](speed < 1)", "run.csv"], more].concat());
    assert_eq!(eval(&[]).stdout, "time,value\n0,0.0\n1,-0.75\n1.5,0.5\n3,0.75\n");
    assert_eq!(eval(&["--semantics", "eager-qualitative"]).stdout, "time,value\n0,false\n1.5,true\n4,true\n");
    assert!(eval(&["--semantics", "rosi"]).stdout.ends_with("3.000000001,0.75,inf\n4,0.75,inf\n"));
    eval(&["--interpolation", "linear"]).assert_refused(&["linear", "delayed-qualitative"]);

    assert_eq!(eval(&["--out", "out.parquet"]).status, 0);
    let back = scratch.run(&["eval", "-f", "value > 0", "out.parquet", "--time", "time_ns"]);
    assert_eq!(back.stdout, eval(&[]).stdout);
    eval(&["--out", "run.csv"]).assert_refused(&["one of the traces"]);
    let merged = ["eval", "-f", "a.speed < 1", "--merge", "a=run.csv", "--merge", "b=out.parquet"];
    scratch.run(&[&merged[..], &["--out", "run.csv"]].concat()).assert_refused(&["one of the traces"]);
    scratch.write("folder.csv/file", "");
    eval(&["--out", "folder.csv"]).assert_refused(&["not a regular file"]);
    eval(&["--out", "out.txt"]).assert_refused(&[".parquet"]);
}

#[test]
fn names_cannot_drive_the_terminal() {
    let spec = "[properties]\n\"a\\u001b[2Jb\" = \"G(speed < 2)\"\n";
    let ran = Scratch::with(&[LOG, ("spec.toml", spec)]).run(&["check", "-s", "spec.toml", "run.csv"]);
    assert!(ran.stdout.contains("a\\u{1b}[2Jb") && !ran.stdout.contains('\u{1b}'), "{ran:?}");
}

#[test]
fn explain_says_which_way_each_check_is_shared() {
    let spec = "[properties]\nsoon = 'G(x > 0 -> F[0,2](x < 0))'\never = 'G(x > 0 -> F(x < 0))'\n";
    let rows = format!("t,x\n{}", String::from_iter((100..200).map(|time| format!("{time},1\n"))));
    let scratch = Scratch::with(&[("spec.toml", spec), ("run.csv", &rows)]);
    let explain = |more: &[&str]| {
        scratch.run(&[&["check", "-s", "spec.toml", "run.csv", "--explain"], more].concat()).stdout
    };
    assert!(explain(&[]).ends_with("Read and judged whole, on one worker each: 1 input.\n"));
    let ways =
        "run.csv is read in 4 slices.\nCut in time, for all workers: soon.\nIn order, on one worker: ever.\n";
    assert!(explain(&["--slice-size", "30"]).ends_with(ways), "{}", explain(&["--slice-size", "30"]));
}
