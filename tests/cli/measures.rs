//! Measures, regions and metrics.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const LOG: (&str, &str) = (
    "run.csv",
    "time,g,mode,speed,count,W\n0,0,2,9,1,1\n1,2,3,1,1,1\n2,0,3,2.5,1,1\n3,2,3,4,1,1\n4,0,4,0,1,1\n",
);

fn check(formula: &str) -> Ran {
    Scratch::with(&[LOG]).run(&["check", "-f", formula, "run.csv", "--cross-check"])
}

#[test]
fn explanations_speak_of_the_measure() {
    let spec = "properties.jolts = 'G(count(g > 1, 5s) <= 1)'";
    let ran = Scratch::with(&[LOG, ("spec.toml", spec)]).run(&["check", "-s", "spec.toml", "run.csv"]);
    assert!(ran.stdout.contains("2 jolts in the 5 s up to 3 s, wanted at most 1"), "{ran:?}");
    for (formula, words) in [
        (
            "G(duration(g > 1, 3s) <= 1500ms)",
            "`g > 1` held for more than 1.5 s in the 3 s up to 3.500000001 s",
        ),
        (
            "G(mean(past(speed, 2s)) > 2)",
            "the mean of `speed` in the 2 s up to 2 s is 1.75, wanted more than 2",
        ),
        ("G(mode == 3 -> speed < 1.5)", "`speed` = 2.5, wanted `< 1.5`, while `mode == 3`"),
        ("G(mode == 3 -> speed < 1.5)", "write `mode in {3}`"),
        ("G(mode in {3, 4} -> speed < 1.5)", "robustness -2.5"),
        ("G(mode in {2, 3})", "at 4 s, `mode in {2, 3}` is false, wanted true (`mode` = 4)"),
        ("G(bit(mode, 1))", "at 4 s, `bit(mode, 1)` is false"),
    ] {
        let ran = check(formula);
        assert!(ran.status == 1 && ran.stdout.contains(words), "{formula}: {ran:?}");
    }
}

#[test]
fn no_word_is_reserved() {
    for formula in ["G(count > 0 && W > 0)", "G W > 0", "W W count", "G(count(W) == count)", "G W U count"] {
        assert_eq!(check(formula).status, 0, "{formula}: {:?}", check(formula));
    }
}

#[test]
fn a_misuse_is_refused_with_its_fix() {
    for (formula, fix) in [
        ("G(count(F[0,1](g > 1)) < 2)", "`O` for `F`"),
        ("G(duration(g > 1, 10s) / 10 < 0.3)", "move the arithmetic"),
        ("G(duration(g > 1) == 1)", "whole side"),
        ("G(latch(elapsed(), g > 1) < 1)", "whole side"),
        ("G(mean(last(g, 5s)) < 1)", "`mean(past(x, 5s))`"),
        ("G(mean(g, 5s) < 1)", "`mean(past(x, 5s))`"),
        ("G(max(g, 5s) < 1)", "`max(past(x, 5s))`"),
        ("G(rms(past(g, 0)) < 1)", "above zero"),
        ("G(mode in [3, 4])", "`mode in {3, 4}`"),
        ("G(mode in {speed})", "constants"),
        ("G(bit(mode, 64))", "0 to 63"),
        ("G(inside(fence, g, speed))", "[regions]"),
    ] {
        check(formula).assert_refused(&[fix]);
    }
    let spec = "regions.fence.polygon = [[0, 0], [1, 1]]\nproperties.p = 'G(inside(fence, g, speed))'";
    let ran = Scratch::with(&[LOG, ("spec.toml", spec)]).run(&["check", "-s", "spec.toml", "run.csv"]);
    ran.assert_refused(&["three different corners", "`path`"]);
}

#[test]
fn a_spec_may_have_only_metrics_and_they_are_columns_of_a_sweep() {
    let spec =
        "params.d = 2\n[metrics]\nname = 'max(past(speed, $d))'\nshare = 'duration(g > 1) / elapsed()'";
    let scratch = Scratch::with(&[LOG, ("spec.toml", spec)]);
    let ran = scratch.run(&["check", "-s", "spec.toml", "run.csv", "--format", "json", "--slice-size", "2"]);
    assert_eq!((ran.status, &ran.json()["runs"][0]["metrics"]), (0, &json!({"name": 4.0, "share": 0.5})));
    assert_eq!(
        scratch.run(&["sweep", "-s", "spec.toml", "run.csv", "--param", "d=1,9"]).stdout,
        "trace,d,name,verdict,lower,upper,score,metrics.name,share\nrun.csv,1.0,,,,,,0.0,0.5\nrun.csv,9.0,,,,,,9.0,0.5\n"
    );
}

#[test]
fn a_replaced_sample_puts_in_doubt_only_what_it_could_have_changed() {
    let spec = "[properties]\ncalm = 'G(count(x > 8, 2s) < 1)'\nlow = 'G(count(x > 20) < 1)'\n\
        level = 'G(mean(past(x, 2s)) < 4)'\nlater = 'G(max(past(x, 2s)) < 2)'\n\
        [metrics]\npeak = 'max(past(x))'\nlately = 'max(past(x, 2s))'";
    let rows: String = (2..12).map(|time| format!("{time},{}\n", if time == 10 { 3 } else { 1 })).collect();
    let scratch =
        Scratch::with(&[("run.csv", &format!("time,x\n0,1\n1,9\n1,1\n{rows}")), ("spec.toml", spec)]);
    let run = &scratch.run(&["check", "-s", "spec.toml", "run.csv", "--format", "json"]).json()["runs"][0];
    let verdicts = ["calm", "low", "level", "later"].map(|name| &run["properties"][name]["verdict"]);
    assert_eq!(verdicts, ["inconclusive", "satisfied", "inconclusive", "violated"]);
    assert_eq!(run["metrics"], json!({"peak": null, "lately": 3.0}));
}

#[test]
fn eval_prints_a_number_and_picks_a_key() {
    let log = ("fleet.csv", "time,robot,x\n0,a,1\n0,b,2\n1,a,5\n2,b,4\n");
    let scratch = Scratch::with(&[log, ("spec.toml", "signals.twice = '2 * x'")]);
    let eval = |more: &[&str]| scratch.run(&[&["eval", "fleet.csv", "--by", "robot"], more].concat());
    assert_eq!(
        eval(&["-f", "sum(past(x))", "--key", "b", "--cross-check"]).stdout,
        "time,value\n0,2.0\n2,6.0\n"
    );
    assert_eq!(
        eval(&["-s", "spec.toml", "--signal", "twice", "--key", "a"]).stdout,
        "time,value\n0,2.0\n1,10.0\n"
    );
    assert_eq!(eval(&["--signal", "x", "--key", "a"]).stdout, "time,value\n0,1.0\n1,5.0\n");
    assert!(eval(&["-s", "spec.toml", "-f", "twice", "--key", "a"]).stderr.contains("--signal"));
    eval(&["-f", "x + 1"]).assert_refused(&["--key"]);
    eval(&["-f", "x + 1", "--key", "c"]).assert_refused(&["`a`, `b`"]);
}

/// The distances are geodesics on WGS 84, from GeographicLib.
#[test]
fn distances_on_the_earth_are_good_to_a_thousandth() {
    for ([lat, lon], [to_lat, to_lon], metres) in [
        ([47.4962, 8.7326], [47.55, 8.83], 9464.914055),
        ([47.4962, 8.7326], [47.49621, 8.73261], 1.343078),
        ([-33.9, 151.2], [-33.98, 151.16], 9613.414246),
        ([0.01, 179.97], [-0.02, -179.95], 9503.314518),
        ([89.96, 10.0], [89.97, -150.0], 7702.239197),
        ([69.6, 18.9], [69.6, 19.15], 9729.360295),
    ] {
        let spec = format!(
            "regions.spot = {{ path = [[{lat}, {lon}], [{lat}, {lon}]], geo = true }}\nmetrics.m = 'distance(spot, lat, lon)'"
        );
        let scratch = Scratch::with(&[
            ("run.csv", &format!("time,lat,lon\n0,{to_lat},{to_lon}\n")),
            ("spec.toml", &spec),
        ]);
        let report: Value = scratch.run(&["check", "-s", "spec.toml", "run.csv", "--format", "json"]).json();
        let found = report["runs"][0]["metrics"]["m"].as_f64().unwrap();
        assert!((found / metres - 1.0).abs() < 1e-5, "{found} m, and not {metres}");
    }
}

#[test]
fn a_page_plots_the_measure_and_draws_the_region() {
    let spec = "regions.'<yard>'.polygon = [[0, 0], [3, 0], [0, 5]]\n[properties]\n\
        fenced = 'G(inside(`<yard>`, g, speed))'\nhot = 'G(duration(g > 1) < 1)'";
    let scratch = Scratch::with(&[LOG, ("spec.toml", spec)]);
    scratch.run(&["check", "-s", "spec.toml", "run.csv", "--html", "page.html"]);
    let page = std::fs::read_to_string(scratch.path("page.html")).unwrap();
    for part in
        ["<h4>Map</h4>", ">&#60;yard&#62;</text>", r#"<div class="label"><code>duration(g &#62; 1)</code>"#]
    {
        assert!(page.contains(part), "{part}");
    }
}
