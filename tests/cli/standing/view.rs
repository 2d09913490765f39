//! `--http`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{MISSION, moves, scratch};
use crate::reports::rendered;
use crate::support::{Ran, Scratch};
use crate::watching::Watching;

const MARKUP: &str = "<img src=x>&amp;'";

/// A run with a view, and the view's address.
fn serve(scratch: &Scratch) -> (Watching, String) {
    let mut child = scratch.spawn(&["watch", "-s", "spec.toml", "--http", "0", "--format", "json"]);
    let mut line = String::new();
    BufReader::new(child.stderr.take().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("the view is at http://").unwrap().trim_end_matches('/');
    assert!(address.starts_with("127.0.0.1:"), "{line}");
    (Watching::of(child), address.into())
}

fn ask(address: &str, request: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{request} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
}

fn status(address: &str, query: &str) -> Value {
    serde_json::from_str(&ask(address, &format!("GET /status{query}")).1).unwrap()
}

/// It has ids that are fine, and one that is each of violated, cleared and missing.
fn fleet(fine: usize) -> (Scratch, Watching, String) {
    let rest = MISSION.replace("[properties]", "[properties]\n'a \"b\" \\' = 'G(robot.x < 99)'");
    let scratch = scratch(&format!("{rest}[live]\nexpect = ['lost']\n"));
    let (mut run, address) = serve(&scratch);
    (0..fine).for_each(|id| moves(&mut run, &format!("r{id:05}"), 1.0, 5.0));
    moves(&mut run, "was", 3.0, 0.0);
    moves(&mut run, "was", 1.0, 0.0);
    moves(&mut run, MARKUP, 4.0, 0.0);
    let (deadline, expected) = (Instant::now() + Duration::from_secs(120), json!([fine + 3, 2, 1, 1]));
    let seen = |it: Value| {
        json!([
            it["messages"],
            it["standings"][1]["violations"],
            it["standings"][1]["raised"],
            it["conditions"]["cleared"]
        ])
    };
    while seen(status(&address, "?page=1")) != expected {
        assert!(Instant::now() < deadline, "{}", status(&address, "?page=1"));
        std::thread::sleep(Duration::from_millis(50));
    }
    (scratch, run, address)
}

#[test]
fn the_status_has_each_id_worst_first_and_the_metrics_have_none() {
    let (scratch, _run, address) = fleet(150);
    let all = status(&address, "");
    let ids = all["ids"].as_array().unwrap();
    let worst = ids[..4].iter().map(|id| json!([id["key"], id["condition"], id["heard"].is_string()]));
    assert_eq!(
        (worst.collect::<Value>(), ids.len()),
        (
            json!([
                [MARKUP, "violated", true],
                ["lost", "missing", false],
                ["was", "cleared", true],
                ["r00000", "ok", true]
            ]),
            153
        )
    );
    assert_eq!(
        json!([ids[0]["violations"][0]["values"], ids[0]["checks"]["speed"]["margin"]]),
        json!([{"robot.speed": 4.0}, -2.0])
    );
    assert_eq!(status(&address, "?page=2")["ids"][0]["key"], ids[100]["key"]);
    assert_eq!(status(&address, "?id=%3Cimg+src")["matches"], 1);

    let (_, metrics) = ask(&address, "GET /metrics");
    for line in [
        r#"tracegate_verdicts{check="speed",verdict="violated"} 2"#,
        r#"tracegate_raised{check="speed"} 1"#,
        r#"tracegate_margin{check="speed"} -2"#,
        r#"tracegate_violations{check="a \"b\" \\"} 0"#,
        r#"tracegate_ids{condition="missing"} 1"#,
        "tracegate_messages_total 153",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("r000") && !metrics.contains("img"));
    let codes = ["GET /healthz", "POST /", "GET /spec.toml", "GET /?page=0", "GET /?page=999"]
        .map(|it| ask(&address, it).0);
    assert_eq!(codes, [200, 405, 404, 400, 200]);
    scratch
        .run(&["watch", "-s", "spec.toml", "--http", &address, "--record", "rec"])
        .assert_refused(&["--http", "cannot listen"]);
    assert!(!scratch.path("rec").exists());
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics_and_the_rules_in_the_manual() {
    let (scratch, _run, address) = fleet(1);
    let metrics = ask(&address, "GET /metrics").1;
    let manual = include_str!("../../../docs/standing.md");
    let rules = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let named = Vec::from_iter(
        rules.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| it.starts_with("tracegate_")),
    );
    assert!(
        !named.is_empty() && named.iter().all(|name| metrics.contains(&format!("# TYPE {name} "))),
        "{named:?}"
    );
    scratch.write("metrics", &metrics);
    scratch.write("rules.yml", rules);
    for arguments in [&["check", "metrics"][..], &["check", "rules", "rules.yml"]] {
        let (mut promtool, input) =
            (Command::new("promtool"), std::fs::File::open(scratch.path("metrics")).unwrap());
        let ran = Ran::from(
            promtool.args(arguments).current_dir(scratch.path("")).stdin(input).output().expect("promtool"),
        );
        assert_eq!(ran.status, 0, "{ran:?}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_browser_shows_a_page_of_the_fleet_with_ids_as_text() {
    let (scratch, _run, address) = fleet(150);
    let page = rendered(&scratch, &format!("http://{address}/"));
    for part in [
        "&lt;img src=x&gt;&amp;amp;'",
        "1 to 100 of 153",
        "<code>robot.speed</code> = 4",
        "▸ dock",
        "never",
        r#"http-equiv="refresh""#,
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert_eq!(page.matches(r#"scope="row""#).count(), 100);
    let found = rendered(&scratch, &format!("http://{address}/?pause=1&id=%22%3E%3Cimg"));
    assert!(found.contains("No id with") && !found.contains(r#"http-equiv="refresh""#), "{found}");
    assert!(!page.contains("<img") && !found.contains("\"><img"));
}
