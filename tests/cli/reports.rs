//! Explanations, pages and JUnit.

use std::fs;
use std::process::Command;

use crate::support::{Ran, Scratch, example};

const LOG: (&str, &str) = ("run.csv", "time,z,ack\n0,1,0\n1,-3.05,0\n2.5,0.5,1\n4,0.25,0\n");
const MARKUP: &str = r#"
[properties]
"<img src=x>&\"" = "G(z > -3)"
waits = "G[0,9](z < 2)"
holds = "G(z < 2)"
"#;

#[test]
fn the_bundled_example_has_one_violation() {
    let arguments = ["check", "-s", &example("delivery.toml"), &example("delivery.parquet"), "--cross-check"];
    let ran = Scratch::with(&[]).run(&arguments);
    assert_eq!(ran.status, 1);
    let readme = include_str!("../../README.md");
    assert!(
        ran.stdout.lines().skip(1).all(|line| readme.contains(line)),
        "the README should show {}",
        ran.stdout
    );
}

#[test]
fn each_verdict_says_why() {
    let scratch = Scratch::with(&[LOG]);
    for (formula, words) in [
        ("G(z > -3)", "at 1 s, `z` = -3.05, wanted `> -3`"),
        ("G(ack -> F[0,3](z > 5))", "still open"),
        ("G(z > 7 -> F[0,1] ack)", "never"),
        ("!ack U ack", "exclusive"),
        ("G(z < -3 -> ack > 1)", "at 1 s, `ack` = 0, wanted `> 1`, while `z < -3` at 1 s"),
    ] {
        let Ran { stdout, stderr, .. } = scratch.run(&["check", "-f", formula, "run.csv"]);
        assert!(stdout.contains(words) || stderr.contains(words), "{formula}: {stdout}{stderr}");
    }
}

/// What Chromium makes of a file or a URL.
pub(crate) fn rendered(scratch: &Scratch, name: &str) -> String {
    let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --dump-dom";
    let mut chromium = Command::new("chromium");
    chromium.args(flags.split(' ')).arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    let ran = Ran::from(chromium.arg(name).current_dir(scratch.path("")).output().expect("chromium"));
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_shows_the_pages() {
    let scratch = Scratch::with(&[LOG, ("spec.toml", MARKUP)]);
    let page = |arguments: &[&str], parts: &[&str]| {
        scratch.run(&[arguments, &["--html", "page.html"]].concat());
        let page = rendered(&scratch, "page.html");
        parts.iter().for_each(|part| assert!(page.contains(part), "{part} is not in {page}"));
        assert!(
            ["<img", "<script", "<link", "http"]
                .iter()
                .all(|it| !page.replace("http-equiv", "").contains(it))
        );
        page
    };
    let (spec, log) = (example("delivery.toml"), example("delivery.parquet"));
    let report = page(&["check", "-s", &spec, &log], &["✗ violated", "truth of", "Close-up", "dock", "<svg"]);
    assert!(report.find("slows_for_people") < report.find("speed_limit"), "failures come first");
    let sweep = ["sweep", "-s", &spec, &log, "--param", "near=1:3:0.5", "--param", "reaction=0.5:3:0.5"];
    page(&sweep, &["of 30 combinations pass", "reaction", "<svg"]);
    page(&["check", "-s", "spec.toml", "run.csv"], &["&lt;img src=x&gt;&amp;\""]);
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_sorts_and_filters_ten_thousand_runs() {
    let rows = (0..10_000).map(|n| format!("0,<b>{n},{},{}\n", n % 1000, n % 7));
    let scratch = Scratch::with(&[("runs.csv", &("time,id,x,wind\n".to_owned() + &String::from_iter(rows)))]);
    scratch.line("check -f G(x<990) runs.csv --by id --keep wind --html page.html");
    // Each step notes how many rows match, and the first one's wind and margin.
    let user = r#"<script>
        const seen = [], [box, grid] = ["filter", "runs"].map((id) => document.getElementById(id));
        const look = () => seen.push([document.getElementById("count").textContent,
            ...[2, 3].map((at) => grid.tBodies[0].rows[0].cells[at].textContent)].join());
        const type = (text) => { box.value = text; box.dispatchEvent(new Event("input")); look(); };
        const sort = (at) => { grid.tHead.querySelectorAll("button")[at].click(); look(); };
        look(); sort(3); sort(3); type("violated"); type("violated wind >= 6"); type("<b>9999");
        document.title = seen.join("|") + "|" + grid.querySelectorAll("b").length;
    </script>"#;
    scratch.write("page.html", scratch.read("page.html") + user);
    let page = rendered(&scratch, "page.html");
    let seen = "100 shown of 10000 that match,5,✗ -9|100 shown of 10000 that match,5,✗ -9|\
        100 shown of 10000 that match,0,✓ 990|100 shown of 100 that match,3,✗ 0|\
        13 shown of 13 that match,6,✗ 0|1 shown of 1 that match,3,✗ -9|0";
    assert_eq!(page.split(['<', '>']).skip_while(|it| *it != "title").nth(1), Some(seen));
    assert!(page.len() < 1_000_000 && page.contains("Margins against what was kept"));
}

#[test]
fn a_page_stays_small_and_details_the_worst_traces() {
    let scratch = Scratch::with(&[]);
    for trace in 0..6 {
        let rows = (0..20_000).map(|row| format!("{row},{}\n", row * 7919 % 101 + trace));
        scratch.write(&format!("logs/{trace}.csv"), "time,x\n".to_owned() + &rows.collect::<String>());
    }
    scratch.run(&["check", "-f", "G(x < 102)", "logs", "--html", "page.html"]);
    let page = fs::read_to_string(scratch.path("page.html")).unwrap();
    assert!(page.len() < 300_000 && page.contains("The 3 worst of 6 traces"));
    assert!(page.contains("logs/3.csv</h2>") && !page.contains("logs/2.csv</h2>"));
}

#[test]
fn junit_has_a_case_for_each_check_and_keeps_names_as_text() {
    let scratch = Scratch::with(&[LOG, ("spec.toml", MARKUP)]);
    let junit = |more: &[&str]| {
        scratch.run(&[&["check", "-s", "spec.toml", "run.csv", "--format", "junit"], more].concat()).stdout
    };
    let strict = junit(&[]);
    assert!(
        strict.contains(r#"<testsuites name="tracegate" tests="3" failures="2" errors="0">"#),
        "{strict}"
    );
    assert!(
        strict.contains(r#"<testcase name="&#60;img src=x&#62;&#38;&#34;" classname="run.csv""#),
        "{strict}"
    );
    assert!(junit(&["--allow-inconclusive"]).contains(r#"failures="1" errors="0" skipped="1""#));
    assert!(junit(&["missing.csv"]).contains(r#"tests="4" failures="2" errors="1""#));
}

#[test]
fn junit_has_warnings_and_doubts_and_no_two_cases_with_one_name() {
    let spec = "properties.low = 'G(x < 5)'\ngoals.one = { type = 'condition', when = 'x == 1' }\n\
                scenarios.low.goals = ['one']";
    let scratch = Scratch::with(&[("run.csv", "time,x\n0,1\n1,9\n1,2\n2,1\n"), ("spec.toml", spec)]);
    let check = ["check", "-s", "spec.toml", "run.csv", "run.csv", "--include-late", "--format"];
    let [junit, json] = ["junit", "json"].map(|format| scratch.run(&[&check[..], &[format]].concat()));
    for (name, class) in
        [("low", "run.csv"), ("low (2)", "run.csv"), ("low", "run.csv (2)"), ("low (2)", "run.csv (2)")]
    {
        assert_eq!(
            junit.stdout.matches(&format!(r#"name="{name}" classname="{class}""#)).count(),
            1,
            "{junit:?}"
        );
    }
    assert!(junit.stdout.contains("warning: --include-late was not used"), "{junit:?}");
    let report = json.json();
    let doubt = report["runs"][0]["properties"]["low"]["doubts"][0].as_str().unwrap();
    let failure = junit.stdout.lines().find(|line| line.contains("<failure")).unwrap();
    assert!(doubt.split(['<', '>', '&', '"', '\'']).all(|words| failure.contains(words)), "{junit:?}");
}
