//! Small runs in which one lost message would reverse a verdict. The random ones are in `src/testing/tests`.

use std::io::Write;

use crate::support::{Ran, Scratch};

const LIVE: &str = "[brokers.lab]\nurl = 'stdin:'\n[entities.s]\ntopic = 's'\n[entities.u]\ntopic = 'u'\n[live]\ntime = 'at'\n";

/// A message's topic, its `at` and its `x`. With no topic it is a line that cannot be read.
type Said = (&'static str, &'static str, &'static str);

/// The exit status of a live run, which must be that of its recording.
fn status(checks: &str, messages: &[Said]) -> i32 {
    let scratch = Scratch::with(&[("spec.toml", &format!("{LIVE}{checks}"))]);
    let mut child = scratch.spawn(&["watch", "-s", "spec.toml", "--record", "rec"]);
    for (topic, at, x) in messages {
        let line = format!(r#"{{"topic": "{topic}", "payload": {{"at": {at}, "x": {x}}}}}"#);
        writeln!(child.stdin.as_mut().unwrap(), "{}", if topic.is_empty() { "{" } else { &line }).unwrap();
    }
    let live = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(scratch.run(&["check", "-s", "spec.toml", "rec"]).status, live.status, "{live:?}");
    live.status
}

/// The messages violate the checks. With `heard` in place of the one at `position`, that is in doubt.
#[track_caller]
fn assert_doubted(checks: &str, messages: &[Said], position: usize, heard: &[Said]) {
    let troubled = [&messages[..position], heard, &messages[position + 1..]].concat();
    assert_eq!([status(checks, messages), status(checks, &troubled)], [1, 3], "{checks}");
}

fn goal(name: &str, when: &str) -> String {
    format!("[goals.{name}]\ntype = 'condition'\nwhen = '{when}'\n")
}

const EARLY_SPIKE: [Said; 4] = [("s", "0", "9"), ("s", "1", "1"), ("u", "2", "1"), ("s", "3", "1")];
const GARBLED_SPIKE: [Said; 1] = [("s", "0", "\"9?\"")];

#[test]
fn a_garbled_message_before_a_propertys_start_is_no_pass() {
    assert_doubted("[properties]\np = 'G(s.x < 5 && u.x > 0)'", &EARLY_SPIKE, 0, &GARBLED_SPIKE);
    let garbled = [&GARBLED_SPIKE, &EARLY_SPIKE[1..]].concat();
    assert_eq!(status("[properties]\np = 'F(s.x < 5 && u.x > 0)'", &garbled), 0);
}

#[test]
fn a_garbled_first_message_hides_nothing_that_must_not_happen() {
    let goals = goal("good", "u.x > 0") + &goal("bad", "s.x > 5");
    for rest in [
        "[scenarios.trial]\ngoals = ['good']\nanti_goals = ['bad']",
        "[scenarios.trial]\ngoals = ['good']\nfatal_goals = ['bad']",
        "tag = 'avoid'\n[scenarios.trial]\ngoals = ['bad']",
    ] {
        assert_doubted(&format!("{goals}{rest}"), &EARLY_SPIKE, 0, &GARBLED_SPIKE);
    }
}

#[test]
fn an_unreadable_line_does_not_start_a_formula_early() {
    let messages = [
        ("u", "0", "0"),
        ("s", "1", "0"),
        ("s", "2", "1"),
        ("s", "3", "2"),
        ("s", "4", "1"),
        ("s", "5", "2"),
    ];
    assert_doubted("[properties]\np = 'G[2,2](rate(s.x) > 0)'", &messages, 0, &[messages[0], ("", "", "")]);
}

#[test]
fn a_lost_first_or_last_message_of_another_entity_moves_no_deadline() {
    let trial = "[scenarios.trial]\ngoals = ['g']\n[properties]\nkeeps_going = 'true'";
    let soon = format!("{}max_duration = 2\n{trial}", goal("g", "s.x > 0"));
    assert_doubted(&soon, &[("u", "0", "0"), ("s", "3", "0"), ("s", "4", "1")], 0, &[("u", "null", "0")]);
    assert_eq!(status(&soon, &[("s", "3", "0"), ("s", "4", "1"), ("u", "0", "0")]), 3);
    let brief = format!("{}tag = 'avoid'\nfor_duration = 2\n{trial}", goal("g", "s.x > 5"));
    let messages = [("s", "0", "0"), ("s", "1", "9"), ("u", "5", "1")];
    assert_doubted(&brief, &messages, 2, &[("u", "null", "1")]);
    assert_doubted("[properties]\np = 'G(!H[0,2](s.x > 5))'", &messages, 2, &[("u", "null", "1")]);
}

#[test]
fn another_entitys_lost_message_leaves_a_pass_that_it_could_not_change() {
    let lost = ("u", "null", "1");
    let messages = [lost, ("s", "0", "0"), ("s", "1", "1"), lost];
    assert_eq!(status("[properties]\np = 'G(s.x < 5 && F[0,1](s.x > 0))'", &messages), 0);
    let brief = goal("g", "s.x > 5") + "tag = 'avoid'\nfor_duration = 2\n[scenarios.trial]\ngoals = ['g']";
    assert_eq!(
        status(&brief, &[("u", "0", "0"), ("s", "0", "0"), lost, ("s", "1", "9"), ("u", "2", "1")]),
        0
    );
}
