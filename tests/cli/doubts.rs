//! Data that supports no verdict, and data that must still support one.

use std::fs::File;
use std::sync::Arc;

use parquet::arrow::ArrowWriter;
use serde_json::Value;
use tracegate::arrow_array::{ArrayRef, Float32Array, Float64Array, RecordBatch};

use crate::support::Scratch;

/// The verdict of the only check, which every way of running it must agree on, and what was said.
fn judge(scratch: &Scratch, arguments: &[&str]) -> (String, String) {
    let run = |way: &[&str]| scratch.run(&[&["check", "--format", "json"], arguments, way].concat());
    let [usual, others @ ..] =
        [&["--cross-check"][..], &["--batch-size", "1"], &["--algorithm", "naive"]].map(run);
    let report = |stdout: &str| serde_json::from_str::<Value>(stdout).unwrap_or_else(|_| panic!("{usual:?}"));
    for other in others {
        assert_eq!(report(&other.stdout)["digest"], report(&usual.stdout)["digest"], "{arguments:?}");
    }
    (report(&usual.stdout)["verdict"].as_str().unwrap().into(), usual.stdout.clone())
}

fn verdict(formula: &str, table: &str) -> String {
    judge(&Scratch::with(&[("t.csv", table)]), &["-f", formula, "t.csv"]).0
}

#[test]
fn a_replaced_sample_matters_only_where_it_changes_a_truth() {
    let table = "time,x,y\n0,1,0\n1,55,\n1,2,\n2,1,7\n3,1,0\n9,1,0\n";
    for (formula, wanted) in [
        ("G(x < 30)", "inconclusive"),
        ("G(x < 60)", "satisfied"),
        ("G(y < 30)", "satisfied"),
        ("G(x > y - 10)", "satisfied"),
        ("G(x < y + 10)", "inconclusive"),
        // These fail for want of the replaced sample.
        ("F(x > 50)", "inconclusive"),
        ("G(y > 5 -> O[0,2](x > 50))", "inconclusive"),
        // These fail whatever it was.
        ("F(x > 60)", "violated"),
        ("G(x < 30 && y < 5)", "violated"),
        ("G(x < 30) && F[0,1](y > 5)", "violated"),
        ("G(y > 5 -> O[0,0.5](x > 50))", "violated"),
        ("F[2,5](x > 50)", "violated"),
        // The sample after a replaced one reads it too.
        ("G(prev(x) < 30)", "inconclusive"),
        ("G(rate(x) > -10)", "inconclusive"),
        ("G(abs(rate(x)) < 60)", "satisfied"),
        ("G(mean(last(x - y, 3)) < 20)", "inconclusive"),
        ("G(mean(last(x - y, 3)) < 30)", "satisfied"),
        ("G(max(last(x, 1000)) < 30)", "inconclusive"),
    ] {
        assert_eq!(verdict(formula, table), wanted, "{formula}");
    }
}

#[test]
fn replaced_samples_that_matter_only_together_are_a_doubt() {
    let table = |rows: &str| format!("time,x,y\n0,0,0\n{rows}1,0,0\n2,0,0\n");
    let (far, near) = ("1,0.8,0.8\n", "1,0.8,0\n1,0,0.8\n".repeat(10));
    for (rows, wanted) in [
        (far.to_owned(), "inconclusive"),
        ("1,0.7,0.7\n".into(), "satisfied"),
        (format!("1,0.1,\n{far}1,,0.1\n"), "inconclusive"),
        // With this many, only whole rows are tried.
        (near.clone(), "satisfied"),
        (format!("{near}{far}{near}"), "inconclusive"),
        (format!("1,0.1,\n{near}{far}"), "inconclusive"),
    ] {
        for formula in ["G(hypot(x, y) < 1)", "G(hypot(rate(x), rate(y)) < 1)", "G(prev(x) + prev(y) < 1.5)"]
        {
            assert_eq!(verdict(formula, &table(&rows)), wanted, "{formula} on {rows}");
        }
    }
    let line =
        |(time, x)| format!(r#"{{"time": {time}, "topic": "r", "payload": {{"x": {x}, "y": {x}}}}}"#) + "\n";
    assert_eq!(verdict("G(r.x + r.y < 2)", &[(0, 1), (0, 0), (1, 0)].map(line).concat()), "inconclusive");
}

#[test]
fn a_violation_that_outlasts_a_replaced_sample_stands() {
    assert_eq!(verdict("G(x < 30)", "time,x\n0,1\n1,2\n1,55\n2,1\n"), "violated");
    assert_eq!(verdict("G(x < 30)", "time,x\n0,1\n1,2\n1,55\n"), "inconclusive");
    assert_eq!(verdict("G(mode != 'off')", "time,mode\n0,on\n1,off\n1,on\n2,on\n"), "inconclusive");
    assert_eq!(verdict("G(mode != 'off')", "time,mode\n0,on\n1,idle\n1,on\n2,on\n"), "satisfied");
}

#[test]
fn a_sweep_doubts_each_point_by_itself() {
    let scratch = Scratch::with(&[("t.csv", "time,x\n0,1\n1,55\n1,2\n2,9\n3,1\n")]);
    let ran = scratch.run(&["sweep", "-f", "G(x < $c)", "--param", "c=5,30,60", "t.csv", "--out", "out.csv"]);
    let table = std::fs::read_to_string(scratch.path("out.csv")).unwrap();
    let verdicts: Vec<_> = table.lines().skip(1).map(|row| row.split(',').nth(3).unwrap()).collect();
    assert_eq!(verdicts, ["violated", "inconclusive", "satisfied"]);
    assert!(ran.stderr.contains("--ties"), "{ran:?}");
}

#[test]
fn a_scenario_is_in_doubt_only_if_a_replaced_sample_could_turn_it() {
    let table = "time,x,y\n0,1,0\n1,55,0\n1,2,0\n2,1,7\n3,1,0\n";
    for (goals, wanted) in [
        ("goals = ['high']", "inconclusive"),
        ("goals = ['calm']", "inconclusive"),
        ("goals = ['high', 'never']", "violated"),
        ("goals = ['other']", "satisfied"),
        ("goals = ['never']\nfatal_goals = ['other']", "violated"),
        // Had `high` completed, the scenario would have been over by then.
        ("goals = ['high']\nfatal_goals = ['other']", "inconclusive"),
    ] {
        let goal =
            |name, when, tag| format!("[goals.{name}]\ntype = 'condition'\nwhen = '{when}'\ntag = '{tag}'\n");
        let all = [
            ("high", "x > 50", "enter"),
            ("calm", "x > 50", "avoid"),
            ("never", "x > 99", "enter"),
            ("other", "y > 5", "enter"),
        ];
        let spec = all.map(|(name, when, tag)| goal(name, when, tag)).concat() + "[scenarios.s]\n" + goals;
        let scratch = Scratch::with(&[("t.csv", table), ("s.toml", &format!("[params]\nc = 1\n{spec}"))]);
        assert_eq!(judge(&scratch, &["-s", "s.toml", "t.csv"]).0, wanted, "{goals}");
        scratch.run(&["sweep", "-s", "s.toml", "--param", "c=1,2", "t.csv", "--out", "out.csv"]);
        let swept = std::fs::read_to_string(scratch.path("out.csv")).unwrap();
        assert_eq!(swept.matches(wanted).count(), 2, "{goals}: {swept}");
    }
}

#[test]
fn waiting_for_further_samples_is_not_lateness() {
    let steady = "time,x,y\n0,0,\n1,1,1\n2,2,2\n3,3,3\n4,4,4\n";
    for formula in
        ["G(mean(last(rate(x), 3)) < 2)", "G(mean(last(x - y, 3)) < 1)", "G(std(last(rate(x), 3)) < 1)"]
    {
        assert_eq!(verdict(formula, steady), "satisfied", "{formula}");
    }
    let formula = "G(abs(rate(x)) < 1 && y < 3)";
    assert_eq!(verdict(formula, "time,x,y\n0,0,1\n60,0,1\n120,0,1\n"), "satisfied");
    assert_eq!(verdict(formula, "time,x,y\n0,0,1\n1,,NaN\n60,0,1\n120,0,1\n"), "inconclusive");
    assert_eq!(verdict(formula, "time,x,y\n0,,1\n30,0,\n60,0,1\n120,0,1\n"), "inconclusive");
}

#[test]
fn a_32_bit_float_equals_the_constant_that_rounds_to_it() {
    let scratch = Scratch::with(&[]);
    let columns: [(_, ArrayRef); 3] = [
        ("time", Arc::new(Float64Array::from(vec![0.0, 1.0, 2.0]))),
        ("x", Arc::new(Float32Array::from(vec![0.5, 0.8, -0.8]))),
        ("wide", Arc::new(Float64Array::from(vec![0.5, f64::from(0.8f32), 0.5]))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer =
        ArrowWriter::try_new(File::create(scratch.path("t.parquet")).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();
    for (formula, wanted) in [
        ("G(x <= 0.8)", "satisfied"),
        ("G(-0.8 <= x)", "satisfied"),
        ("F(x == 0.8)", "satisfied"),
        ("G(abs(prev(x)) <= 0.8)", "satisfied"),
        ("G(max(last(x, 2)) - 0.8 <= 0)", "satisfied"),
        ("F(x > 0.8)", "violated"),
        ("G(x <= 0.7999999)", "violated"),
        ("G(wide <= 0.8)", "violated"),
    ] {
        for interpolation in ["hold", "linear"] {
            let (verdict, _) =
                judge(&scratch, &["-f", formula, "--interpolation", interpolation, "t.parquet"]);
            assert_eq!(verdict, wanted, "{formula}, {interpolation}");
        }
    }
    scratch.run(&["sweep", "-f", "G(x <= $c)", "--param", "c=0.7,0.8", "t.parquet", "--out", "out.csv"]);
    let table = std::fs::read_to_string(scratch.path("out.csv")).unwrap();
    assert!(
        table.contains("0.8,formula,satisfied,0.0,0.0,") && table.contains("0.7,formula,violated"),
        "{table}"
    );
}

#[test]
fn near_misses_get_a_warning() {
    let scratch = Scratch::with(&[("t.csv", "time,mode\n0,idle\n100,Auto\n200,auto\n")]);
    let (_, said) = judge(&scratch, &["-f", "G[0,1](mode != 'auto')", "t.csv"]);
    assert!(said.contains(r#"\"Auto\""#) && said.contains("--time-unit"), "{said}");
    let (_, said) =
        judge(&scratch, &["-f", "G[0,1](mode != 'auto' && mode != 'Auto')", "--time-unit", "s", "t.csv"]);
    assert!(said.matches(r#""warnings":[]"#).count() == 2, "{said}");
}
