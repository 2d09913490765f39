//! `sweep` and `mine`.

use serde_json::json;

use crate::support::{Scratch, keep_busy};

const LOGS: [(&str, &str); 2] =
    [("logs/a.csv", "time,speed\n0,1\n1,1.75\n3,0.5\n9,0.5\n"), ("logs/b.csv", "time,speed\n0,1\n9,1.25\n")];
const LIMIT: &str = "G(speed <= $limit)";

#[test]
fn rows_go_by_trace_and_then_by_parameter() {
    let ran = Scratch::with(&LOGS).run(&["sweep", "-f", LIMIT, "--param", "limit=1.5:2:0.5", "logs"]);
    let rows = "trace,limit,name,verdict,lower,upper,score\n\
        logs/a.csv,1.5,formula,violated,-0.25,-0.25,\n\
        logs/a.csv,2.0,formula,satisfied,0.25,0.25,\n\
        logs/b.csv,1.5,formula,satisfied,0.25,0.25,\n\
        logs/b.csv,2.0,formula,satisfied,0.75,0.75,\n";
    assert_eq!((ran.status, ran.stdout.as_str()), (0, rows));
    assert!(ran.stderr.contains("1 of 2 combinations pass on all 2 traces"), "{ran:?}");
}

#[test]
fn flags_the_spec_and_a_table_give_the_same_sweep() {
    let scratch = Scratch::with(&LOGS);
    scratch.write("spec.toml", format!("[properties]\nformula = '{LIMIT}'\n[sweep]\nlimit = [1.5, 2]\n"));
    scratch.write("cases.csv", "\u{feff}limit\r\n1.5\r\n2\r\n");
    let rows = |more: &[&str]| scratch.run(&[&["sweep", "logs"], more].concat()).stdout;
    let by_flag = rows(&["-f", LIMIT, "--param", "limit=1.5,2"]);
    assert_eq!(by_flag.lines().count(), 5);
    assert_eq!(rows(&["-s", "spec.toml"]), by_flag);
    assert_eq!(rows(&["-f", LIMIT, "--params-from", "cases.csv"]), by_flag);
    scratch.write("cases.csv", "limit;wait\n2.000,5;1\n1.250;3\n");
    scratch
        .run(&["sweep", "logs", "-f", LIMIT, "--params-from", "cases.csv"])
        .assert_refused(&["1.250", "thousands"]);
}

#[test]
fn shards_together_are_the_whole() {
    let scratch = Scratch::with(&LOGS);
    let rows = |more: &[&str]| {
        let ran = scratch.run(&[&["sweep", "-f", LIMIT, "--param", "limit=1:2:0.1", "logs"], more].concat());
        ran.stdout.lines().skip(1).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(rows(&[]).len(), 22);
    assert_eq!(["0/3", "1/3", "2/3"].map(|shard| rows(&["--shard", shard])).concat(), rows(&[]));
}

#[test]
fn the_plan_shows_what_is_shared() {
    let formula = "G(speed > $c -> F[0,$w](speed < 0))";
    let arguments = ["sweep", "-f", formula, "--param", "c=1:7:1", "--param", "w=1:5:1", "--explain"];
    let plan = Scratch::with(&[]).run(&arguments).stdout;
    assert!(plan.contains("5  instants that can decide ||") && plan.contains("35  that fold at"), "{plan}");
    assert!(plan.contains("(once per w)") && !plan.contains("speed <= $c"), "{plan}");

    let both = arguments.map(|it| if it == formula { "G(speed > $c && F[0,$w](speed < 0))" } else { it });
    let plan = Scratch::with(&[]).run(&both).stdout;
    assert!(plan.contains("7  speed > $c"), "{plan}");
}

#[test]
fn a_long_trace_is_shared_by_time_or_by_combinations_with_the_same_rows() {
    let rows =
        (0..400_000).map(|row| format!("{row},{},{}\n", row % 2, f64::from(row * 7 % 1009 - 9) / 1000.0));
    let scratch = Scratch::with(&[]);
    scratch.write("log.csv", format!("time,run,x\n{}", String::from_iter(rows)));
    let (response, until) = ("G(x > $c -> F[0,$w](x < 0))", "G((x < $c) U[0,$w] (x < 0.9))");
    let sweep = |(formula, thresholds), more: &[&str]| {
        let arguments = ["sweep", "log.csv", "-f", formula, "--param", thresholds, "--param", "w=30:150:30"];
        scratch.run(&[&arguments, more].concat()).stdout
    };
    for (job, way) in [
        ((response, "c=0.002:1:0.002"), "Cut in time"),
        ((until, "c=0.5,1"), "Cut in time"),
        ((until, "c=0.02:1:0.02"), "judged in 2 blocks"),
    ] {
        let plan = sweep(job, &["--workers", "2", "--explain"]);
        assert!(plan.contains(way), "{plan}");
        let alone = sweep(job, &["--workers", "1"]);
        assert!(alone.contains("violated") && alone.contains("satisfied"), "{alone}");
        assert_eq!(sweep(job, &["--workers", "2"]), alone);
    }
    let by_run = |workers| sweep((response, "c=0.5,0.7,1"), &["--by", "run", "--workers", workers]);
    assert_eq!((by_run("1").lines().count(), by_run("3")), (31, by_run("1")));

    // One slice would leave a worker idle.
    let short = String::from_iter((0..200_000).map(|row| format!("{row},0,0.125\n")));
    scratch.write("log.csv", format!("time,run,x\n{short}"));
    assert!(sweep((response, "c=0.5,1"), &["--workers", "2", "--explain"]).contains("judged in 2 blocks"));
}

#[test]
fn bad_combinations_are_refused_before_any_work() {
    let scratch = Scratch::with(&[]);
    let sweep = |formula, param| scratch.run(&["sweep", "-f", formula, "--param", param, "missing.csv"]);
    sweep(LIMIT, "limit=1:2:0").assert_refused(&["step"]);
    sweep(LIMIT, "limit=2:1:0.1").assert_refused(&["backwards"]);
    sweep(LIMIT, "limit=0:1:1e-9").assert_refused(&["1000000"]);
    sweep("G(speed < 2)", "limt=1,2").assert_refused(&["limt"]);
    sweep("F[2,$w](speed < 2)", "w=3,1").assert_refused(&["w=1"]);
}

#[test]
fn a_spreadsheet_runs_no_name() {
    let scratch =
        Scratch::with(&[("=1+1.csv", LOGS[0].1), ("spec.toml", "[properties]\n'@x' = 'G(speed < $l)'")]);
    let ran = scratch.run(&["sweep", "-s", "spec.toml", "--param", "l=-1,2", "=1+1.csv"]);
    assert!(ran.stdout.contains("\n'=1+1.csv,-1.0,'@x,violated,-2.75"), "{ran:?}");
}

#[test]
#[cfg(unix)]
fn an_interrupted_sweep_leaves_no_file() {
    let scratch = Scratch::with(&[]);
    let mut child = scratch.spawn(&["sweep", "-f", LIMIT, "--param", "limit=1,2", "-", "--out", "rows.csv"]);
    keep_busy(&mut child);
    crate::support::signal(&child, "INT");
    let _still_open = child.stdin.take();
    crate::support::Ran::from(child.wait_with_output().unwrap()).assert_refused(&["interrupted"]);
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn mining_finds_the_bound_and_what_binds_it() {
    let scratch = Scratch::with(&LOGS);
    let mine =
        |formula, range| scratch.run(&["mine", "-f", formula, "--param", range, "logs", "--format", "json"]);
    let found =
        |formula, range| ["value", "trace", "time"].map(|key| mine(formula, range).json()[key].clone());
    assert_eq!(found(LIMIT, "limit=0:10"), [json!(1.75), json!("logs/a.csv"), json!(1.0)]);
    assert_eq!(found("G(speed >= $floor)", "floor=0:10"), [json!(0.5), json!("logs/a.csv"), json!(3.0)]);
    assert_eq!(found("G(speed > 1.5 -> F[0,$w](speed < 1))", "w=0:5")[0], 2.0);

    mine("G(abs(speed - $x) < 1)", "x=0:5").assert_refused(&["not monotone"]);
    mine(LIMIT, "limit=0:1").assert_refused(&["no value in the range works"]);
    mine(LIMIT, "limit=2:3").assert_refused(&["widen"]);
}
