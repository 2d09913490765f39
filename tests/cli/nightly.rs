//! One run of `check` over many traces, and every file that it writes.

use serde_json::json;

use crate::support::Scratch;

const SPEC: &str = r#"
[properties]
low = { formula = "G(x < 5)", description = "=Stays | <low>", tags = ["safety", "fast"] }
answers = "G(x > 3 -> F[0,1](x < 1))"

[metrics]
peak = "max(past(x))"
"#;

/// Run `n` has a wind of `n`, and a peak of `n` one second after its start at 100 s.
pub(crate) fn runs(count: usize) -> Scratch {
    let scratch = Scratch::with(&[("spec.toml", SPEC)]);
    for n in 0..count {
        let rows = format!("time,x,wind\n100,0,{n}\n101,{n},{n}\n102,0,{n}\n104,0,{n}\n");
        scratch.write(&format!("logs/site={}/{n:02}.csv", ["north", "south"][n % 2]), rows);
    }
    scratch
}

#[test]
fn one_run_writes_every_file() {
    let scratch = runs(7);
    let files = "--json r.json --junit r.xml --markdown r.md --out r.csv --html r.html";
    let ran = scratch.line(&format!("check -s spec.toml logs --keep wind,site {files}"));
    ran.assert_says(1, &["of 7 traces, 2 violated, 5 satisfied", "3 of 7"]);
    for (format, file) in [("json", "r.json"), ("junit", "r.xml")] {
        let printed = scratch.line(&format!("check -s spec.toml logs --keep wind,site --format {format}"));
        assert_eq!(printed.stdout, scratch.read(file));
    }
    let table = scratch.read("r.csv");
    assert_eq!(table, include_str!("../fixtures/results-v1/check.csv"));
    let row = "logs/site=north/06.csv,,low,violated,-1.0,-1.0,,1,1.0,101.0,101000000000,,error,\"safety,fast\",'=Stays | <low>,6.0,north,6.0";
    assert!(table.lines().any(|line| line == row), "{table}");
    assert!(scratch.read("r.md").contains(r"=Stays \| \<low\>"));
    assert!(scratch.read("r.xml").contains(r#"<property name="tag" value="safety"/>"#));
    assert!(scratch.read("r.html").contains("=Stays | &#60;low&#62;"));

    scratch.line("check -s spec.toml logs --keep wind --out r.parquet");
    let rows = scratch.line("check -f G(upper==5-wind) r.parquet --time peak --sort --by name --format json");
    assert_eq!(rows.json()["runs"][0]["verdict"], "satisfied", "{rows:?}");
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_any_work() {
    let scratch = runs(1);
    for (flags, words) in [
        ("--out r.xlsx", ".parquet"),
        ("--json r --junit ./r", "two results"),
        ("--json r --junit logs/../r", "two results"),
        ("--json spec.toml", "is read by this run"),
        ("--markdown nowhere/r.md", "nowhere"),
        ("--out logs/site=north/00.csv", "00.csv"),
    ] {
        let ran = scratch.line(&format!("check -s spec.toml logs {flags}"));
        ran.assert_refused(&[words]);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn an_unreadable_trace_has_a_row() {
    let scratch = runs(1);
    scratch.write("logs/bad.csv", "time,y\n0,1\n");
    assert_eq!(scratch.line("check -s spec.toml logs --out r.csv").status, 2);
    assert!(scratch.read("r.csv").contains("logs/bad.csv,,,unreadable,"));
}

#[test]
fn only_what_is_constant_is_kept() {
    let scratch = runs(2);
    let ran = scratch.line("check -s spec.toml logs --keep x --format json");
    let runs = &ran.json()["runs"];
    assert_eq!([&runs[0]["kept"], &runs[1]["kept"]], [&json!({"x": 0.0}), &json!({"x": null})]);
    assert!(ran.stderr.contains("`x` is not constant"), "{ran:?}");
    scratch.line("check -s spec.toml logs --keep wnid").assert_refused(&["`wnid`"]);

    scratch.write("fleet.csv", "time,id,x,mode\n0,007,1,slow\n0,8,2,fast\n1,007,1,\n");
    let report = scratch.line("check -s spec.toml fleet.csv --by id --keep mode,id --format json").json();
    assert_eq!(report["runs"][0]["kept"], json!({"mode": "slow", "id": "007"}));
}

#[test]
fn the_worst_runs_come_first() {
    let text = runs(40).line("check -s spec.toml logs").stdout;
    let titles = text.lines().filter_map(|line| line.strip_prefix("logs/site=")?.get(6..8)?.parse().ok());
    assert_eq!(Vec::<usize>::from_iter(titles), Vec::from_iter((20..40).rev()));
}

#[test]
fn two_parameters_give_the_boundary_of_tightest_pairs() {
    let scratch = Scratch::with(&[("run.csv", "time,x\n0,0\n1,3\n2,2\n4,1\n7,0\n20,0\n")]);
    let mine = |more: &str| scratch.line(&format!("mine -f G(x>2.5->F[0,$w](x<=$c)) run.csv {more}"));
    let ran = mine("--param c=0:3:1 --param w=0:5 --out pairs.csv --html pairs.html");
    ran.assert_says(0, &["For each c, the least w", "0 none in the range"]);
    assert_eq!(
        scratch.read("pairs.csv"),
        "c,w,trace\n0.0,,run.csv\n1.0,3.0,run.csv\n2.0,1.0,run.csv\n3.0,0.0,\n"
    );
    assert!(scratch.read("pairs.html").contains("<svg"));

    let pairs = mine("--param w=0:10 --param c=0:5 --format json").json();
    assert_eq!(pairs["pairs"].as_array().unwrap().len(), 21);
    assert_eq!(
        [&pairs["pairs"][1]["values"], &pairs["pairs"][6]["values"]],
        [&json!([0.5, 3.0]), &json!([3.0, 1.0])]
    );
    mine("--param c=-2:-1 --param w=0:5").assert_refused(&["no pair"]);
}
